use super::Lab;

#[test]
fn a_flock_has_one_hash_for_every_search_thread_count_and_instruction_set() {
    let (lab, line) = (Lab::new(), "run flock --steps 8 --set boids.count=3001 --set box=12");
    let hashes = ["broad_phase=none", "grid.layout=scattered", "grid.neighbors=8"]
        .map(|search| lab.one_hash(&format!("{line} --set {search}")));
    let run = lab.json(line);
    assert!(hashes.iter().all(|hash| run["state_hash"] == *hash));
    assert!(run["alignment"].is_number() && run["device"] == "cpu" && run.get("adapter").is_none());
}

#[test]
fn a_flock_that_makes_no_sense_is_refused() {
    let lab = Lab::new();
    for (change, words) in [
        ("boids.min_speed=3", "more than max_speed"),
        ("boids.max_speed=900", "quarter of the arena"),
        ("boids.alignment_distance=0", "expected a number"),
        ("boids.device=tpu", "unknown choice"),
        ("broad_phase=sap", "none, grid"),
        ("particles.count=1", "both particles and boids"),
    ] {
        lab.refuses(&format!("run flock --set {change}"), words);
    }
    lab.refuses("sweep flock --vary draw=maybe -o out", "true or false");
}

#[cfg(feature = "gpu")]
mod gpu {
    use super::super::{Lab, texts};

    /// Each boid's position and velocity at each step, and the run's fields.
    fn trajectory(lab: &Lab, options: &str) -> (Vec<Vec<f64>>, serde_json::Value) {
        let run = lab.json(&format!("run flock {options} --trajectory t.csv"));
        let numbers = |row: &str| {
            let cells = row.split(',').enumerate().filter(|(at, _)| matches!(at, 3..6 | 10..13));
            cells.map(|(_, cell)| cell.parse().unwrap()).collect()
        };
        (lab.read("t.csv").lines().skip(1).map(numbers).collect(), run)
    }

    #[test]
    #[ignore = "needs an adapter"]
    fn a_step_agrees_with_the_cpus_for_every_search_and_odd_counts() {
        let lab = Lab::new();
        // The second has more workgroups than one row holds, and a prefix sum of three levels.
        for (count, sides, group, steps) in [
            (1001, "8", 128, 3),
            (70_001, "45", 1, 1),
            (2300, "1", 33, 1),
            (333, "[3,9,2]", 256, 3),
            (1, "8", 64, 1),
            (0, "8", 64, 1),
        ] {
            let options = format!(
                "--steps {steps} --set boids.count={count} --set box={sides} --set boids.workgroup_size={group}"
            );
            let (cpu, on_cpu) = trajectory(&lab, &options);
            let searches = [
                "grid.layout=coherent",
                "grid.layout=scattered",
                "grid.neighbors=8",
                "broad_phase=none",
            ];
            for search in &searches[..if count > 10_000 { 2 } else { 4 }] {
                let (gpu, on_gpu) =
                    trajectory(&lab, &format!("{options} --set {search} --set boids.device=gpu"));
                let differs = |(a, b): &(&Vec<f64>, &Vec<f64>)| {
                    a.iter().zip(*b).any(|(a, b)| (a - b).abs() > 2e-5)
                };
                // A neighbour within rounding of a rule's distance may fall on either side of it.
                assert!(
                    cpu.len() == gpu.len()
                        && cpu.iter().zip(&gpu).filter(differs).count() <= count / 1000,
                    "{options} {search}"
                );
                let [a, b] = [&on_cpu, &on_gpu].map(|run| run["contacts"].as_u64().unwrap());
                assert!(a.abs_diff(b) <= a / 100_000, "{options} {search}: {a} {b}");
            }
        }
    }

    #[test]
    #[ignore = "needs an adapter"]
    fn the_adapter_is_named_with_its_kind_and_its_limits_are_kept() {
        let (lab, line) =
            (Lab::new(), "flock --steps 2 --set boids.count=300 --set boids.device=gpu");
        let run = lab.json(&format!("run {line}"));
        let name = run["adapter"].as_str().unwrap();
        assert_eq!(run["device"], if name.contains("llvmpipe") { "software" } else { "gpu" });
        let sweep = lab
            .expect(0, &format!("sweep {line} --vary boids.workgroup_size=8,64 --trials 1 -o out"))
            .0;
        lab.expect(0, "report out -o again");
        for text in [lab.expect(0, &format!("run {line}")).0, sweep, lab.read("again/report.html")]
        {
            assert!(
                text.contains(name)
                    && text.contains("software adapter") == (run["device"] == "software"),
                "{text}"
            );
        }
        assert!(
            lab.expect(2, &format!("run {line} --set boids.workgroup_size=60000"))
                .1
                .contains("exceeds the limit of")
        );
        for command in ["run", "sweep -o none"] {
            let (_, error) = texts(2, lab.without_adapter(&format!("{command} {line}")));
            assert!(error.contains("Vulkan driver") && !error.contains("panicked"), "{error}");
        }
    }
}

#[test]
#[cfg(feature = "viewer")]
#[ignore = "needs an adapter"]
fn a_boid_points_along_its_velocity_and_a_sweep_times_its_drawing() {
    use super::render::{pixel_stats, render};
    let lab = Lab::new();
    let one = "flock --set boids.count=1 --set box=4 --set boids.cohesion_distance=2 --set seed=3";
    let seen = |step: u32| {
        let (picture, _) =
            render(&lab, &format!("{one} --steps {step} --no-box --camera 0,0 --size 400x400"));
        let lit: Vec<_> = picture
            .enumerate_pixels()
            .filter(|at| at.2.0.iter().any(|&level| level > 60))
            .collect();
        let middle = pixel_stats(&picture, |pixel| pixel.iter().any(|&level| level > 60))
            .1
            .map(|fraction| 400.0 * fraction);
        let offsets =
            lit.iter().map(|at| [f64::from(at.0) - middle[0], f64::from(at.1) - middle[1]]);
        // A dart's tip is the part farthest from its middle.
        (middle, offsets.max_by(|a, b| a[0].hypot(a[1]).total_cmp(&b[0].hypot(b[1]))).unwrap())
    };
    let ((from, tip), (to, _)) = (seen(0), seen(2));
    let way = [to[0] - from[0], to[1] - from[1]];
    assert!(
        tip[0] * way[0] + tip[1] * way[1] > 0.9 * tip[0].hypot(tip[1]) * way[0].hypot(way[1]),
        "{tip:?} {way:?}"
    );

    let rows = lab.json(
        "sweep flock --steps 2 --set boids.count=50 --vary draw=false,true --trials 3 --threads 1 -o out",
    );
    assert_eq!(rows[1]["trials_ok"], 3);
    let rate = |row: usize| rows[row]["steps_per_second_mean"].as_f64().unwrap();
    assert!(
        rows[0]["draw_seconds_mean"].is_null() && rows[1]["draw_seconds_mean"].as_f64() > Some(0.0)
    );
    assert!(
        rate(0) > 0.0 && rate(1) > 0.0 && lab.read("out/report.html").contains("drawing times")
    );
}
