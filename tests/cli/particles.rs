use super::Lab;

const PILE: &str = "version = 1\nsteps = 40\ndt = 0.016\nsubsteps = 8\nbox = [90, 60, 1]\n\
    gravity = [0, -60, 0]\n[particles]\ncount = 4000\nradius = 0.5\ndimensions = 2\n";

#[test]
fn a_pile_has_one_hash_on_any_threads_and_instructions_and_only_the_fields_that_apply() {
    let lab = Lab::new();
    lab.write("pile.toml", PILE);
    lab.one_hash("run pile.toml");
    lab.one_hash("run pile.toml --steps 20 --set particles.dimensions=3 --set box=[30,20,8]");
    let run = lab.json("run pile.toml --trajectory t.csv --every 40");
    assert!(
        run["mean_overlap"].as_f64() < run["worst_overlap"].as_f64()
            && run.get("triangles").is_none()
    );
    assert_eq!(run["possible_pairs"], 40 * 8 * 4000 * 3999_u64 / 2);
    assert_eq!(lab.read("t.csv").lines().count(), 1 + 2 * 4000);
}

#[test]
fn a_sweep_shows_sub_steps_reducing_the_overlap() {
    let lab = Lab::new();
    let rows = lab.json("sweep pile-substeps --set particles.count=600 --set box=[10,70,1] --steps 200 --vary substeps=2,4,8 --trials 1 -o out");
    let overlaps: Vec<_> = rows
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["mean_overlap_mean"].as_f64().unwrap())
        .collect();
    assert!(overlaps.len() == 3 && overlaps.is_sorted_by(|a, b| *a > 2.0 * b), "{overlaps:?}");
    lab.expect(0, "report out -o again");
    assert_eq!(lab.read("again/summary.csv"), lab.read("out/summary.csv"));
    assert!(lab.read("again/charts/overlap.svg").contains("maximum"));
}

#[test]
fn what_particles_cannot_do_is_refused_and_what_they_ignore_is_said() {
    let lab = Lab::new();
    lab.write("pile.toml", PILE);
    lab.write("words.png", "no picture");
    for (options, words) in [
        ("--set broad_phase=octree", "none, grid"),
        ("--set bodies.count=3", "both bodies and particles"),
        ("--set particles.count=9000", "cannot fit"),
        ("--set particles.count=5500", "emit_rate"),
        ("--set particles.radius=40", "the arena is only 60"),
        ("--set particles.radius=1e-5", "limit is 16,384"),
        ("--set particles.dimensions=4", "from 2 to 3"),
        ("--set particles.picture=lost.png", "cannot read lost.png"),
        ("--set particles.picture=words.png", "not a PNG or JPEG"),
        ("--trace t.csv", "needs [[bodies]]"),
    ] {
        lab.refuses(&format!("run pile.toml {options}"), words);
    }
    lab.refuses("compare pile.toml", "needs [[bodies]]");
    let (_, warnings) =
        lab.expect(0, "run pile.toml --steps 0 --set integrator=midpoint --set substeps=1");
    assert!(
        warnings.contains("integrator has no effect") && warnings.contains("set substeps"),
        "{warnings}"
    );
}

#[test]
#[cfg(feature = "viewer")]
#[ignore = "needs an adapter"]
fn the_picture_assembles_itself() {
    use super::render::{mostly, pixel_stats, render};
    let lab = Lab::new();
    let halves = |x, _| image::Rgb(if x < 20 { [255, 0, 0] } else { [0, 0, 255] });
    image::RgbImage::from_fn(40, 30, halves).save(lab.path("halves.jpg")).unwrap();
    lab.write("pile.toml", format!("{PILE}emit_rate = 1000\npicture = 'halves.jpg'"));
    // The red and the blue in the left half, and in the right.
    let halves = |step: u32| {
        let (picture, _) =
            render(&lab, &format!("pile.toml --set steps=400 --steps {step} --size 360x240"));
        [0, 184].map(|left| {
            let half = image::imageops::crop_imm(&picture, left, 0, 176, 240).to_image();
            [0, 2].map(|channel| pixel_stats(&half, mostly(channel)).0)
        })
    };
    let ([[red, misplaced_blue], [misplaced_red, blue]], early) = (halves(400), halves(100));
    assert!(
        red.min(blue) > 15_000 && misplaced_blue + misplaced_red == 0,
        "{red} {blue} {misplaced_red} {misplaced_blue}"
    );
    assert!((2000..red * 2 / 3).contains(&(early[0][0] + early[1][0])), "{early:?}");
}
