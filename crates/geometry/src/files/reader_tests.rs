//! The readers on files as exporters really write them.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::math::Vec3;

type Triangles = Vec<[[f64; 3]; 3]>;

const POINTS: [[f64; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, -3.0]];
const FACES: [[usize; 3]; 4] = [[0, 1, 2], [2, 1, 3], [2, 3, 0], [0, 3, 1]];
/// The same four triangles, as one strip.
const STRIP: [i64; 6] = [0, 1, 2, 3, 0, 1];

fn tetrahedron() -> Triangles {
    FACES.map(|face| face.map(|corner| POINTS[corner])).into()
}

fn triangles(soup: &Soup) -> Triangles {
    soup.faces.iter().map(|face| face.map(|at| soup.vertices[at as usize].into())).collect()
}

/// The file must hold the tetrahedron, and have one note with `words`, or none if they are empty.
#[track_caller]
fn reads(format: &str, bytes: impl AsRef<[u8]>, words: &str) {
    let soup = parser(format).unwrap()(bytes.as_ref(), Path::new("")).unwrap();
    assert_eq!(triangles(&soup), tetrahedron());
    let notes = soup.notes.join("; ");
    assert!(notes.contains(words) && notes.is_empty() == words.is_empty(), "{notes}");
}

#[track_caller]
fn refuses(format: &str, bytes: impl AsRef<[u8]>, line: usize, words: &str) {
    let error = parser(format).unwrap()(bytes.as_ref(), Path::new("")).err().expect("an error");
    assert!(error.0 == line && error.1.contains(words), "{error:?}");
}

fn obj() -> String {
    POINTS.map(|[x, y, z]| format!("v {x} {y} {z}\n")).concat()
        + &FACES.map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1)).concat()
}

fn ply_header(format: &str, vertex_properties: &str, rest: &str) -> String {
    let axes = "property float x\nproperty float y\nproperty float z\n";
    format!(
        "ply\nformat {format} 1.0\nelement vertex 4\n{axes}{vertex_properties}{rest}end_header\n"
    )
}

/// Each vertex line ends in `tails[0]`, and each face line in `tails[1]`.
fn ply(vertex_properties: &str, tails: [&str; 2]) -> String {
    ply_header(
        "ascii",
        vertex_properties,
        "element face 4\nproperty list uchar int vertex_indices\n",
    ) + &POINTS.map(|[x, y, z]| format!("{x} {y} {z}{}\n", tails[0])).concat()
        + &FACES.map(|[a, b, c]| format!("3 {a} {b} {c}{}\n", tails[1])).concat()
}

fn binary_stl(count: u32, triangles: &[[[f64; 3]; 3]], tail: &[u8]) -> Vec<u8> {
    let mut bytes = [&[0; 80][..], &count.to_le_bytes()].concat();
    for triangle in triangles {
        let corners = triangle.as_flattened().iter().flat_map(|&it| (it as f32).to_le_bytes());
        bytes.extend([0; 12].into_iter().chain(corners).chain([0; 2]));
    }
    [&bytes, tail].concat()
}

#[test]
fn obj_skips_what_cannot_shape_the_mesh() {
    reads("obj", obj() + "f 1 2\nf 3\nf\n", "3 faces with fewer than 3 vertices were skipped");
    reads("obj", obj() + "l 1 2\np 3\n", "2 line or point elements");
    for vertex in ["nan nan nan", "-nan(ind) 0 0", "0 0 1.#INF", "1e99 0 0", "0 0"] {
        reads("obj", format!("{}v {vertex}\n", obj()), "1 unused vertex with no valid position");
        refuses("obj", format!("{}v {vertex}\nf 1 2 5\n", obj()), 9, "vertex 5: ");
    }
    reads(
        "obj",
        format!("v x y z\n{}f -4 -3 -2\nf -2 -3 -1\nf -2 -1 -4\nf -4 -1 -3", &obj()[..33]),
        "1 unused",
    );
    refuses("obj", obj() + "f 1 2", 9, "truncated");
    refuses("obj", obj() + "v 1 2 -", 9, "expected a number");
    refuses("obj", obj() + "f 1 2 x\n", 9, "expected a vertex index");
}

#[test]
fn obj_tells_a_continued_name_from_a_path_that_ends_in_a_backslash() {
    for start in
        ["g a \\\nf b\n", "g a \\\nv b \\\n c\n", "o a \\\nb \\\nf\n", "mtllib C:\\maps\\\n"]
    {
        reads("obj", start.to_owned() + &obj(), "");
    }
    reads("obj", obj().replace("f 3 2 4", "usemtl a\\\nF 3.0 \\\n2.0 4.0"), "");
    reads("obj", obj().replace("v 0 2 0", "v 0.0, 0.2D+01, 0.0"), "");
}

#[test]
fn text_ply_reads_values_that_its_header_does_not_describe() {
    reads("ply", ply("property float nx\n", [" -nan(ind)", ""]), "4 unreadable values");
    reads("ply", ply("", [" 0 0 0", ""]), "12 undeclared values");
    reads("ply", ply("", ["", " 3 1 2 0"]), "16 undeclared values");
    reads("ply", ply("property uchar red\n", ["", ""]), "");
    reads("ply", ply("property float scalar_my field\n", [" 1", ""]), "");
    reads("ply", ply("", ["", ""]).replace("vertex_indices", "corners"), "");
    reads("ply", ply("", ["", ""]) + "# the end\nwritten by hand\n", "1 line after the declared");
    reads("ply", ply("", ["", ""]).replace("face 4", "face 5") + "2 0 1\n", "1 face with fewer");
    // One item may take several lines, and one line may hold several.
    reads("ply", ply("property float nx\n", ["\n0.5", ""]).replace("2\n3 2", "2 3 2"), "");
    refuses(
        "ply",
        ply("", ["", ""]).replace("0 2 0", "0 nan 0"),
        12,
        "vertex 2: a coordinate is NaN",
    );
    refuses("ply", ply("", ["", ""]).replace("0 2 0", "0 2"), 12, "too few values");
    refuses(
        "ply",
        ply("", ["", ""]).replace("vertex 4", "vertex 3"),
        15,
        "index 3 is out of range",
    );
    let coloured = ply("", [" 0 0 0", ""]);
    for length in 0..coloured.len() - 1 {
        assert!(ply::parse(&coloured.as_bytes()[..length]).is_err(), "cut at {length}");
    }
}

#[test]
fn ply_strips_alternate_their_winding_and_restart() {
    let restarted = [0, 1, 2, 3, -1, 2, 3, 0, 1, -1];
    let stitched = [0, 1, 2, 3, 3, 2, 2, 3, 0, 1];
    for strip in [&STRIP[..], &restarted, &stitched] {
        let element = |of| format!("element tristrips 1\nproperty list int {of} vertex_indices\n");
        let text = ply_header("ascii", "", &element("int"))
            + &POINTS.map(|[x, y, z]| format!("{x} {y} {z}\n")).concat()
            + &format!(
                "{}{}",
                strip.len(),
                String::from_iter(strip.iter().map(|i| format!(" {i}")))
            );
        reads("ply", text, "");
        for (of, size) in [("int", 4), ("uint", 4), ("ushort", 2)] {
            let mut bytes = ply_header("binary_little_endian", "", &element(of)).into_bytes();
            bytes.extend(POINTS.as_flattened().iter().flat_map(|&it| (it as f32).to_le_bytes()));
            bytes.extend((strip.len() as i32).to_le_bytes());
            bytes.extend(strip.iter().flat_map(|it| it.to_le_bytes().into_iter().take(size)));
            reads("ply", &bytes, "");
            reads("ply", [&bytes[..], &[0; 9]].concat(), "9 bytes after the declared data");
            refuses("ply", &bytes[..bytes.len() - 1], 0, "truncated");
        }
    }
}

#[test]
fn binary_ply_reads_half_floats() {
    let faces = "element face 4\nproperty list uchar uchar vertex_indices\n";
    let mut bytes =
        ply_header("binary_big_endian", "", faces).replace("float", "float16").into_bytes();
    let halves: [u16; 12] = [0, 0, 0, 0x3C00, 0, 0, 0, 0x4000, 0, 0, 0, 0xC200];
    bytes.extend(halves.iter().flat_map(|it| it.to_be_bytes()));
    bytes.extend(FACES.iter().flat_map(|&[a, b, c]| [3, a, b, c].map(|it| it as u8)));
    reads("ply", bytes, "");
}

#[test]
fn binary_stl_is_read_by_its_contents_unless_it_is_truncated() {
    let (whole, mut thumbnail) = (tetrahedron(), [0; 400]);
    ChaCha8Rng::seed_from_u64(1).fill(&mut thumbnail[..]);
    for count in [0, 1, 3, 5, 12, u32::MAX] {
        reads("stl", binary_stl(count, &whole, &[]), "but the file holds 4");
    }
    for tail in [&[0; 7][..], &[0; 740], &[b' '; 100], &[0xFF; 60], &b"endsolid part\n".repeat(5)] {
        for count in [0, 2, 4] {
            let note = format!("{} bytes after the last triangle", tail.len());
            reads("stl", binary_stl(count, &whole, tail), &note);
        }
    }
    reads("stl", binary_stl(4, &whole, &thumbnail), "400 bytes after");
    refuses("stl", binary_stl(4, &whole[..3], &[]), 0, "declares 4 triangles, and it holds 3");
    for count in [0, 2] {
        refuses("stl", &binary_stl(count, &whole, &[])[..280], 0, "truncated within triangle 4");
    }
}

#[test]
fn text_stl_survives_loose_keywords_and_padding() {
    let facets = tetrahedron().into_iter().map(|triangle| {
        let corners = triangle.map(|[x, y, z]| format!("vertex {x} {y} {z}\n")).concat();
        format!("facet normal -nan(ind) 1.#QNAN 0\nouter loop\n{corners}endloop\nendfacet\n")
    });
    let stl = format!("solid a\n{}endsolid", String::from_iter(facets));
    reads("stl", stl.replace("endloop\n", ""), "");
    reads("stl", stl.replace("end", "end "), "");
    reads("stl", stl.replace("solid a", "solid a\0\0\0") + "\0\0\x1a", "");
    let edge = "facet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 1 1\nendloop\nendsolid";
    reads("stl", stl.replace("endsolid", edge), "1 face with fewer than 3 vertices");
}

/// Star-shaped polygons on a coarse lattice have many collinear corners, which warping lifts apart.
#[test]
fn a_polygon_keeps_every_edge_and_its_projected_area() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let rays = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
    for round in 0..3000 {
        let mut ring = Vec::new();
        let tips =
            rays.map(|ray| (ray, rng.random_range(1..4))).map(|(ray, r)| ray.map(|k| 2 * k * r));
        for (at, &[x, y]) in tips.iter().enumerate() {
            let [next_x, next_y] = tips[(at + 1) % 8];
            ring.push([x, y]);
            ring.extend((round % 2 == 1 && rng.random_bool(0.1)).then_some([x, y]));
            ring.extend(rng.random_bool(0.4).then_some([(x + next_x) / 2, (y + next_y) / 2]));
        }
        if round % 4 < 2 {
            ring.reverse();
        }
        let count = ring.len();
        let mut height = || if round % 2 == 1 { rng.random_range(0.0..0.2) } else { 0.0 };
        let vertices =
            Vec::from_iter(ring.iter().map(|&[x, y]| Vec3::new(x.into(), y.into(), height())));
        let mut faces = Vec::new();
        polygon::triangulate(&vertices, &Vec::from_iter(0..count as i64), 0, &mut faces);
        assert_eq!(faces.len(), count - 2, "{vertices:?}");
        for (from, to) in (0..count as u32).map(|at| (at, (at + 1) % count as u32)) {
            let has_edge =
                |face: &[u32; 3]| (0..3).any(|k| [face[k], face[(k + 1) % 3]] == [from, to]);
            assert!(faces.iter().any(has_edge), "{vertices:?}");
        }
        // No triangle is turned over if their unsigned areas add up to the shoelace formula's.
        let shoelace = |corners: &[u32]| {
            let point = |at: usize| ring[corners[at % corners.len()] as usize];
            let term = |at| point(at)[0] * point(at + 1)[1] - point(at)[1] * point(at + 1)[0];
            (0..corners.len()).map(term).sum::<i32>().abs()
        };
        let area: i32 = faces.iter().map(|face| shoelace(face)).sum();
        assert_eq!(area, shoelace(&Vec::from_iter(0..count as u32)), "{vertices:?}");
    }
}

#[test]
fn obj_objects_begin_at_their_names_wherever_the_vertices_are_and_however_lines_are_spaced() {
    let faces = [
        "o a\nf 1 2 3\n",
        "o b\no c\nf 3/1 2/1 4/1\n",
        "f 3//2 4//2 1//2\no d\n",
        "f 1 4 2\no e\n",
    ];
    let vertices = POINTS.map(|[x, y, z]| format!("v {x} {y} {z}\n"));
    for early in 0..=4 {
        let text = vertices[..early].concat() + &faces.concat() + &vertices[early..].concat();
        for text in [text.replace(' ', "\t"), text.replace('\n', " # note\r\r\n"), text] {
            let soup = obj::parse(text.as_bytes()).unwrap();
            assert_eq!(triangles(&soup), tetrahedron());
            assert_eq!(soup.objects, [(0, "a"), (1, "c"), (3, "d")].map(|it| (it.0, it.1.into())));
        }
    }
}
