//! Continuous collision detection, in `query` and in scenes.

use serde_json::{Value, json};

use super::Lab;

const RESPONSES: [&str; 2] = ["reflect", "impulse"];

/// Each body's last row of the trajectory, and the run's fields.
fn ends(lab: &Lab, line: &str, steps: u32) -> (Vec<Vec<f64>>, Value) {
    let run = lab.json(&format!("run {line} --steps {steps} --every {steps} --trajectory t.csv"));
    let text = lab.read("t.csv");
    let rows = text.lines().filter(|row| row.starts_with(&format!("{steps},")));
    (rows.map(|row| row.split(',').map(|it| it.parse().unwrap()).collect()).collect(), run)
}

#[test]
fn each_row_of_a_query_has_the_motion_to_the_next() {
    let lab = Lab::new();
    lab.write("sheet.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    lab.write("p.csv", format!("x,y,z\n{}0,0,1\n0,0,-3\n", "0,0,2\n".repeat(31)));
    let line = "query sheet.obj sheet.obj --poses p.csv --continuous";
    let rows = lab.json(&format!("{line} --margin 0.5"));
    assert_eq!(
        [30, 31, 32].map(|row| rows[row]["hit"].clone()),
        [json!(false), json!(true), json!(null)]
    );
    assert!((0.124_999..=0.125).contains(&rows[31]["time_of_impact"].as_f64().unwrap()));
    assert!(rows[31]["normal_z"] == 1.0 && rows[32]["time_of_impact"].is_null());
    lab.refuses(&format!("{line} --margin -1"), "--margin");
}

#[test]
fn thin_bodies_stay_on_their_side_of_a_thin_wall_at_any_speed_and_spin() {
    let lab = Lab::new();
    lab.write("sheet.obj", "v 0 -9 -9\nv 0 9 -9\nv 0 9 9\nv 0 -9 9\nf 1 2 3 4\n");
    let groups = [
        "shape = 'box'\nsize = [0.02, 1, 1]",
        "shape = 'cylinder'\nsize = [0.02, 1.2, 0.02]\ndegree = 3",
        "radius = 0.2\ndegree = 4",
        "mesh = 'sheet.obj'\nscale = 0.04",
    ];
    let walls = ["shape = 'box'\nsize = [0.01, 18, 18]", "mesh = 'sheet.obj'"];
    for (speed, spin) in [(10, 0), (10, 300), (800, 0), (1_000_000, 2000)] {
        for (wall, response) in walls.into_iter().flat_map(|wall| RESPONSES.map(|it| (wall, it))) {
            let keys = format!("count = 4\nspeed = {speed}\nspin = {spin}\nrestitution = 1");
            let bodies: String = groups.map(|it| format!("[[bodies]]\n{it}\n{keys}\n")).concat();
            let top = format!("version = 1\nbox = 6\nresponse = '{response}'");
            lab.write("s.toml", format!("{top}\n{bodies}[[bodies]]\nfixed = true\n{wall}"));
            let crossed = |line: &str| {
                let (last, run) = ends(&lab, line, 100);
                let first = lab.read("t.csv");
                let starts = first.lines().skip(1).map(|row| row.split(',').nth(3).unwrap());
                let sides = starts.zip(&last).map(|(x, end)| x.parse::<f64>().unwrap() * end[3]);
                assert!(last.iter().all(|row| row[3..6].iter().all(|it| it.abs() < 3.01)));
                (sides.filter(|&product| product < 0.0).count(), run)
            };
            let (count, run) =
                crossed(if spin == 300 { "s.toml --set continuous=true" } else { "s.toml" });
            let gain = run["energy_end"].as_f64().unwrap() / run["energy_start"].as_f64().unwrap();
            let is_kept =
                if response == "reflect" { (gain - 1.0).abs() < 1e-9 } else { gain < 1.000_001 };
            assert!(count == 0 && is_kept, "{speed} {spin} {wall} {response}: {count} {gain}");
            assert!(
                response == "impulse"
                    || speed != 800
                    || crossed("s.toml --set continuous=false").0 > 0
            );
        }
    }
}

#[test]
fn a_fast_crowd_has_one_hash_keeps_its_energy_and_misses_nothing() {
    let lab = Lab::new();
    lab.write(
        "s.toml",
        "version = 1\nsteps = 60\nbox = 7\ngravity = [0, -9.81, 0]\nintegrator = 'midpoint'\n\
         continuous = true\n[[bodies]]\ncount = 60\nradius = 0.3\nspeed = [5, 60]\n\
         [[bodies]]\nshape = 'box'\nsize = [0.05, 1, 0.5]\ncount = 20\nspeed = 30\nspin = 20",
    );
    for response in RESPONSES {
        let line = format!("run s.toml --set response={response}");
        let (hash, run) = (lab.one_hash(&line), lab.json(&format!("{line} --audit-tunnelling")));
        assert!(run["state_hash"] == *hash && run["missed_contacts"] == 0, "{run}");
        for phase in ["none", "octree", "sap", "bvh"] {
            assert_eq!(lab.json(&format!("{line} --set broad_phase={phase}"))["state_hash"], *hash);
        }
        let drift = run["energy_drift"].as_f64().unwrap() / run["energy_start"].as_f64().unwrap();
        assert!(response == "impulse" || drift < 1e-9, "{run}");
    }
}

#[test]
fn a_box_slides_on_a_tiled_floor_without_stalling() {
    let lab = Lab::new();
    let tile =
        |x: i32| format!("{{ shape = 'box', size = 4, fixed = true, position = [{x}, -2, 0] }},");
    let slider = "{ shape = 'box', size = [1, 0.05, 1], at_rest = true, friction = 0, \
                  position = [-9, 0.025, 0], velocity = [8, 0, 0] }";
    let top = "version = 1\nbox = 30\ngravity = [0, -9.81, 0]\ncontinuous = true";
    lab.write(
        "s.toml",
        format!("{top}\nbodies = [{slider},{}]", [-8, -4, 0, 4, 8].map(tile).concat()),
    );
    let end = &ends(&lab, "s.toml --set response=impulse", 200).0[0];
    assert!((end[3] - 7.0).abs() < 0.01, "{end:?}");
    let end = &ends(&lab, "s.toml --set integrator=midpoint --set bodies.1.size=[60,4,9]", 15).0[0];
    assert!(end[3] > -8.4 && end[4] > 0.0, "{end:?}");
}

#[test]
fn the_audit_names_the_first_missed_contact_and_the_warning_offers_the_remedy() {
    let (lab, line) = (Lab::new(), "run bullet --steps 10 --set continuous=false");
    let run = lab.json(&format!("{line} --audit-tunnelling"));
    assert!(
        run["missed_contacts"] == 1 && run["first_missed_a"] == 0 && run["first_missed_b"] == 1
    );
    // The bullet's tip starts 4.79 from the wall's face.
    assert!((run["first_missed_time"].as_f64().unwrap() - 4.79 / 75.0).abs() < 1e-5, "{run}");
    assert_eq!(lab.json(line)["state_hash"], run["state_hash"]);
    let (table, warned) = lab.expect(0, &format!("{line} --audit-tunnelling"));
    assert!(
        table.contains("bodies 0 and 1, in step 7") && warned.contains("continuous = \"auto\"")
    );
    assert_eq!(lab.expect(0, "run bullet").1, "");
    let spinning = "--set bodies.1.velocity=[0,0,0] --set bodies.1.angular_velocity=[0,90,0]";
    assert!(lab.expect(0, &format!("{line} {spinning}")).1.contains("tunnel"));
}
