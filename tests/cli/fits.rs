//! `check` on fits whose true surfaces are known: faceted, rounded, far away and pivoted.

use nalgebra::{Point3, UnitQuaternion, Vector3};
use serde_json::Value;

use super::Lab;
use super::check::{Triangles, block, polygon, prism, rows, stl, verdicts, with_parts};

fn moved(triangles: &Triangles, change: impl Fn(Point3<f64>) -> Point3<f64>) -> Triangles {
    triangles.iter().map(|it| it.map(|at| change(at.into()).into())).collect()
}

fn shifted(triangles: &Triangles, by: [f64; 3]) -> Triangles {
    moved(triangles, |at| at + Vector3::from(by))
}

fn obj(triangles: &Triangles, print: impl Fn(f64) -> String) -> String {
    let vertex = |at: [f64; 3]| format!("v {}\n", at.map(&print).join(" "));
    triangles.iter().map(|it| it.map(vertex).concat() + "f -3 -2 -1\n").collect()
}

fn bush(sides: u32, bore: f64) -> Triangles {
    prism(&polygon(sides, 15.0, 0.0), Some(&polygon(sides, bore, 0.0)), [0.0, 10.0])
}

#[track_caller]
fn assert_thickness(row: &Value, expected: f64) {
    assert!((row["thickness"].as_f64().unwrap() / expected - 1.0).abs() < 0.1, "{row}");
}

/// A table of poses that turns one part about the z axis through `[x, 0, 0]`, in one step.
fn turn(part: &str, x: f64, degrees: f64) -> String {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    let [x, y] = [x - x * cosine, -x * sine];
    format!("frame,part,x,y,z,yaw_deg\n0,{part},0,0,0,0\n1,{part},{x},{y},0,{degrees}\n")
}

#[test]
fn a_pin_of_its_holes_size_touches_however_the_facets_fall_and_a_larger_one_interferes() {
    for (hole, pin, degrees) in
        [(32, 32, 0.0), (32, 32, 5.0), (16, 40, 0.0), (40, 12, 3.0), (12, 20, 9.0)]
    {
        let parts = |press: f64| {
            let pin = prism(&polygon(pin, 5.0 + press, degrees), None, [-5.0, 15.0]);
            with_parts(&[("bush", bush(hole, 5.0)), ("pin", pin)])
        };
        assert_eq!(verdicts(&rows(&parts(0.0), 0, "parts")), ["bush pin touching"]);
        assert_thickness(&rows(&parts(0.05), 1, "parts")[0], 0.05);
    }
    let hexagon = prism(&polygon(6, 5.0, 3.0), None, [-5.0, 15.0]);
    rows(&with_parts(&[("key", hexagon), ("socket", bush(6, 5.0))]), 1, "parts");
}

#[test]
fn a_flat_floor_between_fillets_gets_no_allowance() {
    let corner = |k: usize, radius: f64| {
        let center = [[40.0, 20.0], [-40.0, 20.0], [-40.0, -20.0], [40.0, -20.0]][k / 5];
        let (sine, cosine) = (22.5 * (k - k / 5) as f64).to_radians().sin_cos();
        [center[0] + radius * cosine, center[1] + radius * sine]
    };
    let outline = |radius| Vec::from_iter((0..20).map(|k| corner(k, radius)));
    let pocket = prism(&outline(15.0), Some(&outline(5.0)), [0.0, 10.0]);
    let lab = with_parts(&[("pocket", pocket), ("tab", block([-1.0, 23.01, 4.0], 2.0))]);
    assert_thickness(&rows(&lab, 1, "parts")[0], 0.01);
}

#[test]
fn the_tolerance_follows_the_digits_of_the_files() {
    let rotation = UnitQuaternion::from_euler_angles(0.3, -0.7, 1.1);
    let site = Vector3::new(500_000.0, 5_400_000.0, 100.0);
    let walls = |overlap: f64, origin: Vector3<f64>| {
        [0.0, 4.0 - overlap].map(|x| moved(&block([x, 0.0, 0.0], 4.0), |at| rotation * at + origin))
    };
    let lab = Lab::new();
    for (decimals, origin) in [(3, site), (9, site), (6, Vector3::zeros())] {
        for (overlap, status, result) in [(0.0, 0, "a b touching"), (0.02, 1, "a b interfering")] {
            for (name, wall) in ["a.obj", "b.obj"].iter().zip(walls(overlap, origin)) {
                lab.write(name, obj(&wall, |it| format!("{it:.decimals$}")));
            }
            assert_eq!(verdicts(&rows(&lab, status, "a.obj b.obj")), [result], "{decimals}");
        }
    }
    // There, an f32 is good to half a metre.
    let [a, b] = walls(0.02, site);
    lab.write("a.stl", stl(&a));
    lab.write("b.stl", stl(&b));
    assert_eq!(verdicts(&rows(&lab, 1, "a.stl b.stl")), ["a b undecided"]);
    assert!(lab.expect(1, "check a.stl b.stl").0.contains("nearer the origin"));
}

#[test]
fn parts_turn_about_a_joint_away_from_the_origin() {
    let paddle =
        prism(&[[170.0, -1.0], [200.0, -1.0], [200.0, 1.0], [170.0, 1.0]], None, [0.0, 4.0]);
    let lab = with_parts(&[("paddle", paddle), ("stop", block([171.0, -8.5, 1.0], 2.0))]);
    lab.write("turn.csv", turn("paddle", 200.0, 30.0));
    assert!(rows(&lab, 0, "parts --poses turn.csv").is_empty());
    let found = rows(&lab, 1, "parts --poses turn.csv --continuous");
    // The stop's corner at (173, -6.5) meets the paddle's side, which is 1 from its axis.
    let degrees = (6.5_f64.atan2(27.0) - (1.0 / 6.5_f64.hypot(27.0)).asin()).to_degrees();
    assert!(found[0]["time_of_impact"].as_f64().unwrap() * 30.0 <= degrees, "{found:?}");

    let shaft = prism(&polygon(20, 5.0, 0.0), None, [-5.0, 15.0]);
    let lab = with_parts(&[
        ("bush", shifted(&bush(32, 5.0), [50.0, 0.0, 0.0])),
        ("shaft", shifted(&shaft, [50.0, 0.0, 0.0])),
    ]);
    lab.write("turn.csv", turn("shaft", 50.0, 40.0));
    assert_eq!(
        verdicts(&rows(&lab, 0, "parts --poses turn.csv --continuous")),
        ["bush shaft touching"; 2]
    );
}

#[test]
fn a_slight_press_fit_is_found_on_its_way_through_a_hole() {
    let pin = prism(&polygon(32, 5.01, 0.0), None, [-9.0, -1.0]);
    let lab = with_parts(&[("bush", bush(32, 5.0)), ("pin", pin)]);
    lab.write("push.csv", "frame,part,x,y,z\n0,pin,0,0,0\n1,pin,0,0,20\n");
    assert_thickness(&rows(&lab, 1, "parts --poses push.csv --continuous")[0], 0.01);
}

#[test]
fn a_tolerance_hides_no_foil_that_passes_through_and_fails_no_gap() {
    let foil = prism(&[[-5.0, 2.0], [9.0, 2.0], [9.0, 2.01], [-5.0, 2.01]], None, [1.0, 3.0]);
    let lab = with_parts(&[
        ("block", block([0.0; 3], 4.0)),
        ("foil", foil),
        ("lid", block([0.0, 0.0, 4.25], 4.0)),
    ]);
    let expected = ["block foil interfering", "block lid touching"];
    assert_eq!(verdicts(&rows(&lab, 1, "parts --tolerance 0.3")), expected);
    rows(&lab, 0, "parts/block.stl parts/lid.stl --tolerance 0.3 --clearance 0.2");
    rows(&lab, 1, "parts/block.stl parts/lid.stl --tolerance 0.3 --clearance 0.26");
}

#[test]
fn a_sheet_that_is_buried_in_a_solid_interferes() {
    let sheet = vec![[[1.0, 1.0, 1.0], [2.0, 1.0, 1.0], [1.0, 2.0, 2.0]]];
    let lab = with_parts(&[("block", block([0.0; 3], 4.0)), ("sheet", sheet)]);
    let found = rows(&lab, 1, "parts");
    assert!(found[0]["thickness"].is_null() && found[0]["depth"] == 2.0, "{found:?}");
}
