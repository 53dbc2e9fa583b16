//! What `run` reports of the `impulse` response.

use std::collections::HashMap;

use super::Lab;

#[test]
fn the_contacts_of_a_stack_carry_the_weight_above_them() {
    let lab = Lab::new();
    lab.expect(0, "run stack --steps 10 --set substeps=5 --contacts c.csv");
    let text = lab.read("c.csv");
    let mut carried = [0.0; 10];
    for row in csv::Reader::from_reader(text.as_bytes()).into_deserialize() {
        let row: HashMap<String, String> = row.unwrap();
        let number = |column: &str| row[column].parse::<f64>().unwrap();
        if row["step"] == "10" && row["substep"] == "5" {
            let (upper, up) = if row["wall"] == "y_min" { (0.0, -1.0) } else { (number("b"), 1.0) };
            assert!((number("normal_y") - up).abs() < 1e-6 && number("separation").abs() < 1e-4);
            assert!(
                (number("y") - (0.05 * upper - 0.3)).abs() < 1e-3 && number("time") == 0.1,
                "{row:?}"
            );
            carried[upper as usize] += number("impulse");
        }
    }
    for (upper, impulse) in (0..10).zip(carried) {
        let weight = f64::from(10 - upper) * 9.81 * 0.05f64.powi(3);
        assert!((impulse / (weight * 0.002) - 1.0).abs() < 1e-3, "{carried:?}");
    }
    lab.refuses("run demo --contacts c.csv", "response=impulse");
    lab.refuses("run stack --contacts c.txt", "must end in .csv");
    lab.refuses("run stack --contacts c.csv --trajectory ./c.csv", "the same file");
    assert_eq!(lab.read("c.csv"), text);
}

#[test]
fn the_impulses_of_automatic_substeps_add_up_to_the_change_of_momentum() {
    let lab = Lab::new();
    let ball = "radius = 0.01\njaggedness = 0\nmass = 2\nat_rest = true\nposition = [0, -4.9, 0]";
    lab.write("drop.toml", format!("version = 1\nresponse = 'impulse'\ngravity = [0, -10, 0]\nsteps = 100\n[[bodies]]\n{ball}"));
    assert_eq!(lab.json("run drop.toml --contacts c.csv")["sleeping_bodies"], 1);
    let text = lab.read("c.csv");
    let rows =
        csv::Reader::from_reader(text.as_bytes()).into_deserialize::<HashMap<String, String>>();
    let total: f64 = rows.map(|row| row.unwrap()["impulse"].parse::<f64>().unwrap()).sum();
    assert!((total - 20.0).abs() < 0.2, "{total}");
}

#[test]
fn run_reports_momentum_sleep_and_the_stages_of_the_solver() {
    let lab = Lab::new();
    let run = lab.json("run cradle --steps 80");
    let number = |field: &str| run[field].as_f64().unwrap();
    let momentum = number("momentum_start_x");
    assert!((momentum - 0.17 * 0.4).abs() < 1e-12);
    assert!((number("momentum_end_x") / momentum - 1.0).abs() < 1e-9);
    assert!((number("angular_momentum_start_z") / momentum - 0.0714).abs() < 1e-9);
    assert!(run["substeps_taken"].as_u64() > Some(80));
    let stages =
        ["broad", "narrow", "manifold", "solver"].map(|it| number(&format!("{it}_seconds")));
    assert!(
        stages.iter().all(|&it| it > 0.0) && stages.iter().sum::<f64>() < number("step_seconds")
    );
    assert_eq!(lab.json("run stack")["sleeping_bodies"], 10);
    assert_eq!(lab.json("run stack --set sleep=false")["sleeping_bodies"], 0);
    assert!(lab.json("run demo").get("solver_seconds").is_none());
}

#[test]
fn a_large_island_has_one_hash_on_any_threads_simd_level_and_broad_phase() {
    let lab = Lab::new();
    let shapes = ["box", "cylinder", "capsule"].map(|shape| {
        format!("[[bodies]]\nshape = '{shape}'\nscale = 0.5\ndegree = 4\ncount = 130\n")
    });
    let top =
        "version = 1\nbox = [9, 14, 9]\nsteps = 130\ngravity = [0, -20, 0]\nresponse = 'impulse'";
    lab.write("s.toml", format!("{top}\n{}", shapes.concat()));
    let hash = lab.one_hash("run s.toml");
    for phase in ["octree", "bvh"] {
        assert_eq!(lab.json(&format!("run s.toml --set broad_phase={phase}"))["state_hash"], *hash);
    }
}

#[test]
fn a_size_that_does_not_suit_the_shape_is_refused() {
    let lab = Lab::new();
    for (keys, words) in [
        ("size = 2", "a sphere or a mesh file has no size"),
        ("shape = 'torus'\nsize = 2", "twice as wide"),
        ("shape = 'capsule'\nsize = [2, 1, 2]", "at least as high as it is wide"),
        ("shape = 'cylinder'\nradius = 2", "use size"),
        ("shape = 'box'\nsize = [1, 0, 1]", "bodies.size"),
        ("shape = 'box'\nsize = 9", "lower size"),
    ] {
        lab.write("s.toml", format!("version = 1\n[[bodies]]\n{keys}"));
        lab.refuses("run s.toml", words);
    }
}
