//! `check` on a robot's path.

use super::Lab;
use super::check::{block, is_about, rows, stl, verdicts};

/// A base on a table, and an arm whose ball of radius 0.1 swings at a radius of 1 past a post.
fn cell(scale: f64) -> Lab {
    let lab = Lab::new();
    let link = |name: &str, at: &str, shape: &str| {
        format!(
            "<link name='{name}'><collision><origin xyz='{at}'/><geometry><{shape}/></geometry></collision></link>"
        )
    };
    let links = link("base", "0 0 0", "box size='0.5 0.5 0.5'")
        + &link("arm", "1 0 0", "sphere radius='0.1'");
    let joint = "<joint name='turn' type='revolute'><parent link='base'/><child link='arm'/><axis xyz='0 0 1'/>\
        <limit lower='-3.2' upper='3.2'/></joint>";
    lab.write("robot.urdf", format!("<robot name='r'>{links}{joint}</robot>"));
    lab.write("table.stl", stl(&block([-0.5, -0.5, -1.25].map(|it| it * scale), scale)));
    lab.write("post.stl", stl(&block([-0.5, 0.75, -0.25].map(|it| it * scale), 0.5 * scale)));
    lab
}

#[test]
fn the_arc_between_two_clear_waypoints_is_checked_in_any_unit() {
    for (scale, unit) in [(1.0, ""), (1000.0, "--unit mm")] {
        let lab = cell(scale);
        lab.write("path.csv", "time;Turn (deg)\n0;0\n0,5;180\n");
        let line = format!("robot.urdf table.stl post.stl --joints path.csv {unit}");
        let found = rows(&lab, 1, &format!("{line} --report report.html"));
        assert_eq!(
            verdicts(&found),
            ["arm post interfering", "base table touching", "base table touching"]
        );
        assert!(
            is_about(&found[0]["time_of_impact"], 0.1_f64.acos() / std::f64::consts::PI),
            "{found:?}"
        );
        assert!(std::fs::read_to_string(lab.path("report.html")).unwrap().contains("collide"));

        lab.write("path.csv", "turn\n0\n1\n");
        lab.write("skip.csv", "a,b\nbase,*\n");
        rows(&lab, 0, &line);
        let near = rows(&lab, 1, &format!("{line} --ignore skip.csv --clearance {}", 0.5 * scale));
        let gap = near.iter().find(|it| it["b"] == "post").unwrap()["distance"].as_f64().unwrap();
        assert!((gap / scale - (1_f64.cos() - 0.1)).abs() < 1e-3, "{near:?}");
    }
}

#[test]
fn a_doubtful_unit_is_refused() {
    let lab = cell(1000.0);
    lab.write("degrees.csv", "turn\n0\n90\n");
    lab.write("other.csv", "elbow\n0\n");
    for (arguments, words) in [
        ("robot.urdf post.stl", "--unit"),
        ("robot.urdf post.stl --unit mm --joints degrees.csv", "degrees.csv:3"),
        ("robot.urdf post.stl --unit mm --joints other.csv", "turn"),
        ("robot.urdf", "no obstacle"),
        ("table.stl post.stl --joints degrees.csv", ".urdf"),
    ] {
        lab.refuses(&format!("check {arguments}"), words);
    }
}
