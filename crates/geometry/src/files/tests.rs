use rand::RngExt;

use super::*;
use crate::math::Vec3;
use crate::testing::{cuboid, rng};

fn load(format: &str, bytes: &[u8]) -> Result<Mesh, ParseError> {
    parser(format).unwrap()(bytes, Path::new(""))
        .and_then(|soup| soup.not_empty().map_err(|cause| (0, cause)))
        .map(|soup| Mesh::of_soup(soup, Fit::Refined))
}

/// A 1 × 2 × 3 box in every format.
fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let mesh = cuboid([0.5, 1.0, 1.5]);
    let place = |v: &Vec3| format!("{} {} {}", v.x, v.y, v.z);
    let floats = |v: &Vec3| [0, 1, 2].map(|k| v[k] as f32);
    let mut obj: String =
        mesh.vertices.iter().map(|v| format!("v {} # corner\n", place(v))).collect();
    obj.extend(
        mesh.faces
            .iter()
            .map(|&[a, b, c]| format!("f {}/1/1 {}//2 \\\n {}\n", a + 1, b + 1, i64::from(c) - 8)),
    );
    let facets = mesh.corners().map(|t| {
        format!(
            "facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n",
            t.map(|v| format!("vertex {}\n", place(&v))).concat()
        )
    });
    let stl = format!("solid my vertex\n{}endsolid\n", facets.collect::<String>());
    let mut binary_stl = [&b"solid"[..], &[b' '; 75], &12u32.to_le_bytes()].concat();
    for triangle in mesh.corners() {
        binary_stl.extend(
            [[0.0; 3]]
                .into_iter()
                .chain(triangle.iter().map(floats))
                .flatten()
                .flat_map(f32::to_le_bytes)
                .chain([0; 2]),
        );
    }
    let header = |format: &str| {
        format!(
            "ply\r\nformat {format} 1.0\r\nelement vertex 8\r\nproperty float x\r\nproperty float y\r\nproperty float z\r\nproperty uchar red\r\nelement face 12\r\nproperty list uchar short vertex_index\r\nend_header\r\n"
        )
    };
    let mut ply = header("ascii");
    ply.extend(
        mesh.vertices
            .iter()
            .map(|v| place(v) + " 255\n")
            .chain(mesh.faces.iter().map(|[a, b, c]| format!("3 {a} {b} {c}\n"))),
    );
    let mut binary_ply = header("binary_big_endian").into_bytes();
    binary_ply.extend(
        mesh.vertices
            .iter()
            .flat_map(|v| floats(v).into_iter().flat_map(f32::to_be_bytes).chain([10])),
    );
    binary_ply.extend(mesh.faces.iter().flat_map(|face| {
        [3].into_iter().chain(face.iter().flat_map(|&i| (i as i16).to_be_bytes()))
    }));
    let saved = format!("\u{feff}{}", stl.to_uppercase().replace('\n', "\r\n").replace('.', ","));
    vec![
        ("obj", obj.into()),
        ("stl", stl.into()),
        ("stl", saved.into()),
        ("stl", binary_stl),
        ("ply", ply.into()),
        ("ply", binary_ply),
    ]
}

#[test]
fn every_format_gives_the_same_closed_box() {
    for (format, bytes) in samples() {
        let mesh = load(format, &bytes).unwrap();
        assert_eq!((mesh.vertices.len(), mesh.is_closed()), (8, true), "{format}");
        assert!(mesh.corners().eq(cuboid([0.5, 1.0, 1.5]).corners()), "{format}");
    }
}

#[test]
fn a_truncated_stl_or_ply_is_an_error_wherever_it_is_cut() {
    for (format, bytes) in samples().into_iter().skip(1) {
        for length in 0..bytes.len() - 2 {
            assert!(load(format, &bytes[..length]).is_err(), "{format} cut at {length}");
        }
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    let ply = "ply\nformat ascii 1.0\nelement vertex 4000000000\nproperty float x\nproperty float y\nproperty float z\nend_header\n1 2 3\n";
    for (format, text, line, words) in [
        ("obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 4", 4, "index 4 is out of range"),
        ("obj", "v 0 0 0\nf 1 1 -2", 2, "index -2 is out of range"),
        ("obj", "\nv 0 nan 0", 2, "NaN"),
        ("obj", "v 0 0", 1, "truncated"),
        ("obj", "", 0, "empty"),
        ("ply", &ply.replace("4000000000", "0"), 8, "more than its header"),
        ("ply", ply, 8, "vertex 2 of the 4000000000 that the header declares"),
    ] {
        let parse_error = load(format, text.as_bytes()).err().unwrap();
        assert!(parse_error.0 == line && parse_error.1.contains(words), "{parse_error:?}");
    }
}

#[test]
fn a_concave_face_keeps_its_area_and_its_side() {
    let mesh = load("obj", b"v 0 0 0\nv 2 0 1\nv 4 0 0\nv 2 0 3\nf 1 2 3 4\n").unwrap();
    let areas: Vec<f64> = mesh.corners().map(|[a, b, c]| (b - a).cross(&(c - a)).y / 2.0).collect();
    assert_eq!(areas, [-2.0, -2.0]);
}

#[test]
fn a_hairline_crack_is_welded_and_a_wider_one_is_filled_each_with_a_note() {
    for (gap, vertices) in [(1e-8, 8), (1e-4, 9)] {
        let mut corners: Vec<[f64; 3]> =
            cuboid([1.0; 3]).corners().flatten().map(Into::into).collect();
        corners[0][0] += gap;
        let mesh = Mesh::new(
            &corners,
            &Vec::from_iter((0..12).map(|face| [0, 1, 2].map(|k| 3 * face + k))),
        )
        .unwrap();
        assert_eq!(
            (mesh.is_closed(), mesh.notes().len(), mesh.vertices.len()),
            (true, 1, vertices)
        );
    }
}

#[test]
fn triangles_that_face_the_wrong_way_are_turned_with_a_note() {
    let mut cube = cuboid([1.0; 3]);
    [0, 5, 7].into_iter().for_each(|face| cube.surface.faces[face].swap(0, 1));
    let mesh =
        Mesh::new(&Vec::from_iter(cube.vertices.iter().map(|&vertex| vertex.into())), &cube.faces)
            .unwrap();
    assert!(
        (mesh.moments().signed_volume.unwrap() - 8.0).abs() < 1e-12
            && mesh.notes()[0].contains("3 triangles face inwards")
    );
}

#[test]
fn no_mutation_of_a_valid_file_panics_or_outgrows_the_file() {
    let (rng, mut loaded) = (&mut rng(1), 0);
    let words: [&[u8]; 8] = [
        b"99999999999999999999",
        b"-1",
        b"1e29",
        b"1e-310",
        b"nan",
        b"\n",
        &[255; 4],
        b" 4000000000 ",
    ];
    for (format, valid) in samples() {
        for _ in 0..2500 {
            let mut bytes = valid.clone();
            for _ in 0..rng.random_range(1..4) {
                let at = rng.random_range(0..bytes.len() - 8);
                match rng.random_range(0..3) {
                    0 => bytes[at] = rng.random(),
                    1 => drop(bytes.drain(at..at + rng.random_range(1..8))),
                    _ => drop(bytes.splice(
                        at..at + rng.random_range(0..5),
                        words[rng.random_range(0..8)].iter().copied(),
                    )),
                }
            }
            if let Ok(mesh) = load(format, &bytes) {
                assert!(mesh.faces.len() < bytes.len() && mesh.moments().area.is_finite());
                loaded += 1;
            }
        }
    }
    assert!(loaded > 1000, "{loaded}");
}
