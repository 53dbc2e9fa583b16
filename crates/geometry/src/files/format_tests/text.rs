use super::reading::{has_parts, read, refuses};

const LOW: [f64; 3] = [0.0; 3];
const OBJ: &str = "v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n";

/// Some faces of a tetrahedron with its corner at `x`.
fn solid(name: &str, x: i32, faces: std::ops::Range<usize>) -> String {
    let points = [[x, 0, 0], [x + 1, 0, 0], [x, 1, 0], [x, 0, 1]];
    let facets = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]].map(|face| {
        let corners = face.map(|at| points[at]).map(|[x, y, z]| format!("vertex {x} {y} {z}\n"));
        format!("facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n", corners.concat())
    });
    format!("solid {name}\n{}endsolid {name}\n", facets[faces].concat())
}

#[test]
fn stl_solids_are_parts_unless_they_are_patches_of_one_body() {
    let (first, second) = (solid("left arm", 0, 0..4), solid("b", 5, 0..4));
    let far = ("b", [5.0, 0.0, 0.0], [6.0, 1.0, 1.0]);
    has_parts("stl", first.clone() + &second, &[("left arm", LOW, [1.0; 3]), far]);
    has_parts("stl", second.repeat(2), &[far, far]);
    has_parts("stl", first, &[("", LOW, [1.0; 3])]);
    let patches = solid("inlet", 0, 0..1) + &solid("wall", 0, 1..4);
    has_parts("stl", patches + &second, &[far, ("", LOW, [1.0; 3])]);
}

#[test]
fn line_endings_may_be_mixed() {
    let text = "v 0 0 0\rv 1 0 0\r\nv 0 1 1\nf 1 2 3\r";
    has_parts("obj", text, &[("", LOW, [1.0; 3])]);
    assert_eq!(refuses("obj", format!("{text}f 1 2 9\n"), "out of range"), 5);
}

#[test]
fn bytes_that_are_not_text_are_reported_where_they_matter() {
    has_parts("obj", [b"# Geh\xe4use\n", OBJ.as_bytes()].concat(), &[("", LOW, [1.0; 3])]);
    assert_eq!(refuses("obj", [OBJ.as_bytes(), b"f\xa01 3 2\n"].concat(), "not valid UTF-8"), 5);
    let utf16 = Vec::from_iter(OBJ.encode_utf16().flat_map(u16::to_le_bytes));
    refuses("obj", utf16, "not valid UTF-8");
    let mut soup = read("obj", [b"o Geh\xe4use\n", OBJ.as_bytes()].concat()).unwrap();
    crate::files::plain_text::note_invalid_name(&mut soup);
    assert!(soup.notes[0].contains("not valid UTF-8"));
}

#[test]
fn control_characters_in_a_name_are_escaped() {
    has_parts("obj", format!("o a\x1b[2Jb\n{OBJ}"), &[("a\\u{1b}[2Jb", LOW, [1.0; 3])]);
}
