//! What `run` reports of the `impulse` response.

use std::collections::HashMap;

use super::Lab;

#[test]
fn the_contacts_of_a_stack_carry_the_weight_above_them() {
    let lab = Lab::new();
    lab.expect(0, "run stack --steps 30 --set substeps=2 --contacts c.csv");
    let text = lab.read("c.csv");
    let mut carried = [0.0; 10];
    for row in csv::Reader::from_reader(text.as_bytes()).into_deserialize() {
        let row: HashMap<String, String> = row.unwrap();
        let number = |column: &str| row[column].parse::<f64>().unwrap();
        if row["step"] == "30" && row["substep"] == "2" {
            let (upper, up) = if row["wall"] == "y_min" { (0.0, -1.0) } else { (number("b"), 1.0) };
            assert!((number("normal_y") - up).abs() < 1e-6 && number("separation").abs() < 2e-3);
            assert!((number("y") - (upper - 6.0)).abs() < 0.02 && number("time") == 0.3, "{row:?}");
            carried[upper as usize] += number("impulse");
        }
    }
    for (upper, impulse) in (0..10).zip(carried) {
        let weight = f64::from(10 - upper) * 9.81;
        assert!((impulse / (weight * 0.005) - 1.0).abs() < 1e-3, "{carried:?}");
    }
    lab.refuses("run demo --contacts c.csv", "response=impulse");
    lab.refuses("run stack --contacts c.txt", "must end in .csv");
    lab.refuses("run stack --contacts c.csv --trajectory ./c.csv", "the same file");
    assert_eq!(lab.read("c.csv"), text);
}

#[test]
fn run_reports_momentum_sleep_and_the_stages_of_the_solver() {
    let lab = Lab::new();
    let run = lab.json("run cradle --steps 150");
    let number = |field: &str| run[field].as_f64().unwrap();
    // A ball of radius 0.5 at speed 3, less what its facets cut off.
    let momentum = number("momentum_start_x");
    assert!((momentum / std::f64::consts::FRAC_PI_2 - 0.985).abs() < 0.015);
    assert!((number("momentum_end_x") / momentum - 1.0).abs() < 1e-9);
    assert!((number("angular_momentum_start_z") / momentum - 1.0).abs() < 1e-9);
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
