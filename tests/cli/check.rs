//! `check` on boxes and prisms, whose answers have closed forms.

use nalgebra::{Isometry3, Point3, Vector3};
use serde_json::Value;

use super::Lab;

pub type Triangles = Vec<[[f64; 3]; 3]>;

/// Along z, from a convex outline, or from the band between two outlines.
pub fn prism(outer: &[[f64; 2]], inner: Option<&[[f64; 2]]>, [low, high]: [f64; 2]) -> Triangles {
    let (at, mut triangles) = (|[x, y]: [f64; 2], z| [x, y, z], Vec::new());
    for (k, next) in (0..outer.len()).map(|k| (k, (k + 1) % outer.len())) {
        let mut quad = |[a, b, c, d]: [[f64; 3]; 4]| triangles.extend([[a, b, c], [a, c, d]]);
        let ([a, b], [c, d]) =
            ([outer[k], outer[next]], inner.map_or([outer[0]; 2], |it| [it[next], it[k]]));
        quad([at(a, low), at(b, low), at(b, high), at(a, high)]);
        quad([a, b, c, d].map(|it| at(it, high)));
        quad([b, a, d, c].map(|it| at(it, low)));
        if inner.is_some() {
            quad([at(c, low), at(d, low), at(d, high), at(c, high)]);
        }
    }
    triangles.retain(|[a, b, c]| a != b && b != c && a != c);
    triangles
}

pub fn block([x, y, z]: [f64; 3], side: f64) -> Triangles {
    prism(&[[x, y], [x + side, y], [x + side, y + side], [x, y + side]], None, [z, z + side])
}

fn circle(radius: f64) -> Vec<[f64; 2]> {
    polygon(24, radius, 0.0)
}

/// A regular polygon, turned by `degrees`.
pub fn polygon(sides: u32, radius: f64, degrees: f64) -> Vec<[f64; 2]> {
    let angles =
        (0..sides).map(|k| (360.0 * f64::from(k) / f64::from(sides) + degrees).to_radians());
    angles.map(|angle| [radius * angle.cos(), radius * angle.sin()]).collect()
}

pub fn stl(triangles: &Triangles) -> Vec<u8> {
    let mut bytes = [&[0; 80][..], &(triangles.len() as u32).to_le_bytes()].concat();
    for triangle in triangles {
        let numbers = [0.0; 3].iter().chain(triangle.as_flattened());
        bytes.extend(numbers.flat_map(|&it| (it as f32).to_le_bytes()).chain([0, 0]));
    }
    bytes
}

pub fn with_parts(parts: &[(&str, Triangles)]) -> Lab {
    let lab = Lab::new();
    std::fs::create_dir(lab.path("parts")).unwrap();
    parts.iter().for_each(|(name, it)| lab.write(&format!("parts/{name}.stl"), stl(it)));
    lab
}

pub fn rows(lab: &Lab, status: i32, arguments: &str) -> Vec<Value> {
    serde_json::from_str(&lab.expect(status, &format!("check {arguments} --format json")).0)
        .unwrap()
}

pub fn verdicts(rows: &[Value]) -> Vec<String> {
    let words = |row: &Value| {
        ["a", "b", "result"].map(|key| row[key].as_str().unwrap().to_owned()).join(" ")
    };
    rows.iter().map(words).collect()
}

pub fn is_about(value: &Value, expected: f64) -> bool {
    (value.as_f64().unwrap() - expected).abs() < 1e-4
}

#[test]
fn pairs_are_ranked_and_measured_and_the_status_follows_the_clearance() {
    let lab = with_parts(&[
        ("base", block([0.0; 3], 4.0)),
        ("buried", block([1.0; 3], 1.0)),
        ("dent", block([3.75, 1.0, 1.0], 1.0)),
        ("gap", block([-1.5, 1.0, 1.0], 1.0)),
        ("lid", block([0.0, 0.0, 4.0], 4.0)),
    ]);
    let found = rows(&lab, 1, "parts --clearance 0.6");
    let expected =
        ["base buried interfering", "base dent interfering", "base lid touching", "base gap near"];
    assert_eq!(verdicts(&found), expected);
    for (row, figures) in
        found.iter().zip([[0.0, 2.0, 1.0], [0.0, 0.25, 0.25], [0.0; 3], [0.5, 0.0, 0.0]])
    {
        let fields = ["distance", "depth", "overlap_volume"];
        assert!(fields.iter().zip(figures).all(|(field, it)| is_about(&row[field], it)), "{row}");
    }
    assert!(
        (3.75..=4.0).contains(&found[1]["x"].as_f64().unwrap()) && is_about(&found[3]["x"], -0.25)
    );

    lab.write("skip.csv", "A;B\r\nBuried;base.stl\r\n");
    assert_eq!(
        verdicts(&rows(&lab, 0, "parts --ignore skip.csv --tolerance 0.3")),
        ["base dent touching", "base lid touching"]
    );
    lab.write("known.csv", lab.expect(1, "check parts --format csv").0);
    lab.refuses("check parts --ignore known.csv", "--baseline");
}

#[test]
fn exact_fits_only_touch_after_rounding_wherever_they_lie_and_a_tight_one_interferes() {
    for (turn, (shift, scale)) in
        [(0.0, 1.0), (3.0, 1e-3), (900.0, 1.0), (2e4, 40.0), (7.0, 1.0)].into_iter().enumerate()
    {
        let axis = Vector3::new(0.3, -0.5, 0.4) * turn as f64;
        let place = Isometry3::new(
            Vector3::new(1.0, -0.7, 0.3) * shift * if scale < 1.0 { scale } else { 1.0 },
            axis,
        );
        let placed = |triangles: Triangles| -> Triangles {
            triangles
                .iter()
                .map(|it| it.map(|at| (place * (Point3::from(at) * scale)).into()))
                .collect()
        };
        for (radius, status, result) in [(1.0, 0, "touching"), (1.02, 1, "interfering")] {
            let lab = with_parts(&[
                ("bush", placed(prism(&circle(3.0), Some(&circle(1.0)), [0.0, 4.0]))),
                ("lid", placed(prism(&circle(2.5), None, [4.0, 5.0]))),
                ("pin", placed(prism(&circle(radius), None, [-1.0, 3.5]))),
            ]);
            let mut found = verdicts(&rows(&lab, status, "parts"));
            found.sort();
            assert_eq!(
                found,
                ["bush lid touching".into(), format!("bush pin {result}")],
                "case {turn}"
            );
        }
    }
}

#[test]
fn a_path_is_checked_in_its_frames_and_between_them() {
    let lab = with_parts(&[("cart", block([0.0; 3], 1.0)), ("post", block([0.0; 3], 1.0))]);
    let path =
        |y: f64| format!("frame,part,x,y,z\n20,cart,6,{y},0\n10,cart,-4,{y},0\n30,cart,6,9,0\n");
    for (y, arguments, status, expected) in [
        (0.25, "", 0, None),
        (0.25, "--continuous", 1, Some(("interfering", 0.3, 0.0))),
        (1.0, "--continuous", 0, Some(("touching", 0.3, 0.0))),
        (1.3, "--continuous --clearance 0.5", 1, Some(("near", 0.26, 0.3))),
        (1.6, "--continuous --clearance 0.5", 0, None),
    ] {
        lab.write("path.csv", path(y));
        let found = rows(&lab, status, &format!("parts --poses path.csv {arguments}"));
        assert_eq!(found.len(), expected.iter().len(), "{y}: {found:?}");
        for (row, (result, time, distance)) in found.iter().zip(expected) {
            assert!(row["frame"] == 10 && row["result"] == result, "{row}");
            assert!(
                is_about(&row["time_of_impact"], time) && is_about(&row["distance"], distance),
                "{row}"
            );
        }
    }
    // A part keeps its last pose, and a pair that no longer moves is still reported.
    lab.write(
        "path.csv",
        "frame,part,x,y,z\n0,cart,5,0,0\n1,post,5.5,0,0\n2,cart,5,0,0\n3,cart,0,0,0\n",
    );
    let frames: Vec<_> =
        rows(&lab, 1, "parts --poses path.csv").iter().map(|it| it["frame"].clone()).collect();
    assert_eq!(frames, [1, 2]);
}

fn opened(mut triangles: Triangles) -> Triangles {
    triangles.remove(0);
    triangles
}

#[test]
fn sharp_thin_and_open_fits_only_touch() {
    let turned = |triangles: Triangles| -> Triangles {
        let place = Isometry3::new(Vector3::new(3.0, 1.0, -2.0), Vector3::new(0.4, 0.9, -0.2));
        triangles.iter().map(|it| it.map(|at| (place * Point3::from(at)).into())).collect()
    };
    let (sliver, around) =
        ([[0.0, 0.0], [10.0, 0.0], [10.0, 0.2]], [[-9.0, -0.1], [15.0, -3.0], [15.0, 9.0]]);
    let pin = prism(&circle(1.0), None, [-1.0, 5.0]);
    let bush = |radius| prism(&circle(radius), Some(&circle(1.0)), [0.0, 4.0]);
    for (a, b, arguments) in [
        (prism(&sliver, None, [-1.0, 5.0]), prism(&around, Some(&sliver), [0.0, 4.0]), ""),
        (pin.clone(), bush(1.05), "--tolerance 0.1"),
        (opened(pin), opened(bush(3.0)), ""),
    ] {
        let lab = with_parts(&[("a", turned(a)), ("b", turned(b))]);
        assert_eq!(verdicts(&rows(&lab, 0, &format!("parts {arguments}"))), ["a b touching"]);
    }
}

#[test]
fn sliding_on_a_floor_only_touches_until_a_thin_wall_is_in_the_way() {
    let slab = |[from, to]: [f64; 2], heights| {
        prism(&[[from, -9.0], [to, -9.0], [to, 9.0], [from, 9.0]], None, heights)
    };
    let (floor, cube) = (slab([-9.0, 9.0], [-1.0, 0.0]), block([0.0; 3], 0.03125));
    let walled = [opened(floor.clone()), opened(slab([5.0, 5.03125], [-0.5, 3.0]))].concat();
    for (ground, slider, arguments, result) in [
        (floor.clone(), cube.clone(), "--tolerance 0", "touching"),
        (floor.clone(), cube.clone(), "--tolerance 0.1", "touching"),
        (opened(floor), opened(cube.clone()), "", "touching"),
        (walled, opened(cube), "", "interfering"),
    ] {
        let lab = with_parts(&[("ground", ground), ("slider", slider)]);
        lab.write("path.csv", "frame,part,x,y,z\n0,slider,-8,0,0\n1,slider,12,0,0\n");
        let line = format!("parts --poses path.csv --continuous {arguments}");
        assert_eq!(
            verdicts(&rows(&lab, (result != "touching").into(), &line)),
            [format!("ground slider {result}")]
        );
    }
}

#[test]
fn the_closest_approach_is_found_whatever_the_clearance() {
    let lab = with_parts(&[("cart", block([0.0; 3], 1.0)), ("post", block([0.0; 3], 1.0))]);
    lab.write("path.csv", "frame,part,x,y,z\n0,cart,-4,1.001,0\n1,cart,4,1.001,0\n");
    for clearance in [0.5, 100.0, 1e30] {
        let found =
            rows(&lab, 1, &format!("parts --poses path.csv --continuous --clearance {clearance}"));
        assert!(is_about(&found[0]["distance"], 0.001), "{clearance}: {found:?}");
    }
}

#[test]
fn mistakes_are_named() {
    let lab = with_parts(&[("housing", block([0.0; 3], 1.0)), ("shaft", block([2.0; 3], 1.0))]);
    std::fs::create_dir(lab.path("empty")).unwrap();
    lab.write("typo.csv", "frame,part,x,y,z\n0,shatf,0,0,0\n");
    lab.write("twice.csv", "frame,part,x,y,z\n0,shaft,0,0,0\n0,shaft,1,0,0\n");
    for (arguments, words) in [
        ("parts --poses typo.csv", "did you mean `shaft`?"),
        ("parts --poses twice.csv", "twice.csv:3"),
        ("parts --ignore typo.csv", "typo.csv"),
        ("parts --clearance -1", "--clearance"),
        ("parts --render a.jpg", ".png or .gif"),
        ("empty", "empty: the folder has no"),
        ("none.stl", "none.stl"),
    ] {
        lab.refuses(&format!("check {arguments}"), words);
    }
}

#[test]
#[cfg(feature = "viewer")]
#[ignore = "needs an adapter"]
fn a_picture_shows_the_crossing_curves_of_the_worst_frame() {
    let lab = with_parts(&[("a", block([0.0; 3], 1.0)), ("b", block([0.5; 3], 1.0))]);
    lab.write("path.csv", "frame,part,x,y,z\n0,b,1,0,0\n1,b,0,0,0\n2,b,1,0,0\n");
    lab.write("skip.csv", "a,b\nb,a\n");
    for (status, more) in [(1, ""), (0, "--ignore skip.csv")] {
        lab.expect(status, &format!("check parts --poses path.csv --render a.png {more}"));
        let picture = image::open(lab.path("a.png")).unwrap().into_rgb8();
        let red = picture.pixels().filter(|it| it[0] > 230 && it[1] < 70).count();
        assert_eq!(red > 300, status == 1, "{red}");
    }
}
