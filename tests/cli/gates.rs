//! `check` as a gate: baselines, sets, names, units and the report.

use collision_lab::{Check, Verdict};
use serde_json::{Value, json};

use super::Lab;
use super::assemblies::gltf;
use super::check::{block, is_about, rows, stl, verdicts, with_parts};

/// A plate with a sub-assembly `arm` of bolts on it, each sunk by some depth at some x.
fn write_machine(lab: &Lab, bolts: &[(f64, f64)]) {
    let (mut root, bytes) = gltf(json!("cube.bin"));
    let bolt = |&(x, sunk): &(f64, f64)| json!({"name": "bolt", "mesh": 0, "translation": [x, 0, 1.0 - sunk]});
    let mut nodes = vec![
        json!({"name": "plate", "mesh": 0, "scale": [20, 1, 1]}),
        json!({"name": "arm", "children": Vec::from_iter(2..2 + bolts.len())}),
    ];
    nodes.extend(bolts.iter().map(bolt));
    (root["nodes"], root["scenes"]) = (nodes.into(), json!([{"nodes": [0, 1]}]));
    lab.write("cube.bin", bytes);
    lab.write("machine.gltf", root.to_string());
}

fn statuses(rows: &[Value]) -> Vec<String> {
    let words =
        |row: &Value| ["b", "status"].map(|key| row[key].as_str().unwrap().to_owned()).join(" ");
    let mut all = Vec::from_iter(rows.iter().map(words));
    all.sort();
    all
}

#[test]
fn a_baseline_follows_its_instances_and_fails_on_what_is_new_or_worse() {
    let lab = Lab::new();
    write_machine(&lab, &[(2.0, 0.25), (6.0, 0.0)]);
    lab.write("accepted.csv", lab.expect(1, "check machine.gltf --format csv").0);
    for (bolts, status, expected) in [
        (&[(2.0, 0.25), (6.0, 0.0)][..], 0, &["arm/bolt accepted", "arm/bolt#2 accepted"][..]),
        (
            &[(10.0, 0.0), (2.0, 0.25), (6.0, 0.0)],
            0,
            &["arm/bolt new", "arm/bolt#2 accepted", "arm/bolt#3 accepted"],
        ),
        (
            &[(10.0, 0.25), (6.0, 0.0)],
            1,
            &["arm/bolt new", "arm/bolt resolved", "arm/bolt#2 accepted"],
        ),
        (&[(2.0, 0.5), (6.0, 0.0)], 1, &["arm/bolt worse", "arm/bolt#2 accepted"]),
        (&[(2.0, 0.0), (6.0, 0.125)], 1, &["arm/bolt resolved", "arm/bolt#2 worse"]),
    ] {
        write_machine(&lab, bolts);
        for unit in ["m", "mm"] {
            let found =
                rows(&lab, status, &format!("machine.gltf --baseline accepted.csv --unit {unit}"));
            assert_eq!(statuses(&found), expected, "{bolts:?}");
        }
    }
}

#[test]
fn patterns_and_sub_assemblies_name_several_parts() {
    let lab = Lab::new();
    write_machine(&lab, &[(2.0, 0.25), (6.0, 0.25)]);
    for name in ["bolt*", "ARM", "machine/arm/*"] {
        lab.write("skip.csv", format!("a,b\nplate,{name}\n"));
        assert!(rows(&lab, 0, "machine.gltf --ignore skip.csv").is_empty());
    }
    // A part's pose applies within that of its sub-assembly, and a table's unit is converted.
    lab.write(
        "poses.csv",
        "frame,part,x (mm),y (mm),z (mm)\n0,arm,0,0,500\n1,arm/bolt#2,0,0,-750\n2,plate,0,0,0\n",
    );
    let found = rows(&lab, 1, "machine.gltf --poses poses.csv");
    assert_eq!(verdicts(&found), ["plate arm/bolt#2 interfering"; 2]);
    assert!(found[0]["frame"] == 1 && is_about(&found[0]["thickness"], 0.5), "{found:?}");
    let table = lab.expect(1, "check machine.gltf --poses poses.csv").0;
    assert_eq!(table.matches("  interfering").count(), 1, "{table}");
}

#[test]
fn what_cannot_be_checked_is_refused() {
    let lab = with_parts(&[("a", block([0.0; 3], 1.0)), ("b", block([2.0; 3], 1.0))]);
    lab.write("metres.csv", "frame,part,x [m],y [m],z [m]\n0,a,0,0,0\n");
    lab.write("bad.step", "ISO-10303-21;\nHEADER;\nENDSEC;\nDATA;\n#1=(;\n");
    for (arguments, words) in [
        ("parts/a.stl", "--split"),
        ("parts --against parts/b.stl", "both sides"),
        ("parts --poses metres.csv", "--unit"),
        ("parts --baseline metres.csv", "--format csv"),
        ("parts --report a.pdf", ".html"),
        ("parts bad.step", "bad.step:5"),
    ] {
        lab.refuses(&format!("check {arguments}"), words);
    }
    for name in ["shaft.SLDPRT", "shaft.prt.3", "shaft.stl.gz"] {
        lab.write(&format!("parts/{name}"), "?");
        lab.refuses("check parts", name);
    }
}

#[test]
fn each_shell_is_a_part_with_its_cavity() {
    let cavity = block([1.0; 3], 2.0).into_iter().map(|[a, b, c]| [a, c, b]).collect();
    let bodies = [
        block([0.0; 3], 4.0),
        cavity,
        block([1.5; 3], 1.0),
        block([4.0, 0.0, 0.0], 4.0),
        block([7.0, 1.0, 1.0], 2.0),
    ];
    let lab = Lab::new();
    lab.write("all.stl", stl(&bodies.concat()));
    assert_eq!(
        verdicts(&rows(&lab, 1, "all.stl --split")),
        ["all#3 all#4 interfering", "all all#3 touching"]
    );
}

#[test]
fn the_library_gives_the_commands_rows_and_a_report_in_which_names_stay_text() {
    let lab = with_parts(&[("a&lt;b", block([0.0; 3], 1.0)), ("c", block([0.5; 3], 1.0))]);
    let mut check = Check::new([lab.path("parts")]);
    check.report = Some(lab.path("report.html"));
    let result = check.run().unwrap();
    assert!(!result.passed && result.rows[0].result == Verdict::Interfering);
    assert_eq!(result.to_csv(), lab.expect(1, "check parts --format csv").0);

    let page = std::fs::read_to_string(lab.path("report.html")).unwrap();
    assert!(page.contains("Failed") && page.contains("a&amp;lt;b") && !page.contains("a&lt;b"));
    let pictures = page.split("base64,").skip(1).map(|rest| {
        let data = base64::Engine::decode(
            &base64::prelude::BASE64_STANDARD,
            rest.split('"').next().unwrap(),
        );
        image::load_from_memory(&data.unwrap()).unwrap().into_rgb8()
    });
    let shows_all = |picture: image::RgbImage| {
        let count = |is_of: fn([i32; 3]) -> bool| {
            picture.pixels().filter(|it| is_of(it.0.map(i32::from))).count()
        };
        let (blue, orange) =
            (count(|[r, _, b]| b > r + 30), count(|[r, g, b]| g > b + 40 && r > g));
        blue.min(orange).min(count(|[r, g, _]| r > g + 80)) > 1000
    };
    assert_eq!(Vec::from_iter(pictures.map(shows_all)), [true; 2]);
}
