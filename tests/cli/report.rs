//! What a report concludes and draws. Times are written into `results.csv`, so no test depends on a
//! clock.

use super::Lab;
use super::sweep::{Row, rows};

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// Gives each trial in the folder `out` new values in one column.
fn rewrite(lab: &Lab, column: &str, value: impl Fn(&Row) -> f64) {
    let mut all = rows(lab, "out/results.csv");
    let header: Vec<_> = all[0].keys().cloned().collect();
    let mut writer = csv::Writer::from_path(lab.path("out/results.csv")).unwrap();
    writer.write_record(&header).unwrap();
    for row in &mut all {
        row.insert(column.into(), value(row).to_string());
        writer.write_record(header.iter().map(|name| &row[name])).unwrap();
    }
}

fn assert_says(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "{phrase}: {text}"));
}

/// The labels of a chart, in the order that they are drawn.
fn labels(lab: &Lab, chart: &str) -> Vec<String> {
    let svg = lab.read(&format!("out/charts/{chart}.svg"));
    svg.split("</text>").map(|part| part.rsplit('>').next().unwrap().into()).collect()
}

#[test]
fn paired_trials_give_a_win_where_the_intervals_overlap_and_no_time_is_negative() {
    let lab = Lab::new();
    lab.expect(0, "sweep demo --steps 1 --vary narrow_phase=mesh,parry,brute,sphere -o out");
    rewrite(&lab, "step_seconds", |row| {
        let trial = number(row, "trial");
        let factor = match row["narrow_phase"].as_str() {
            "mesh" => 1.0,
            "parry" => 22.0,
            "brute" => 1.0 + 0.01 * (trial - 2.0),
            _ => 0.1,
        };
        factor * 10f64.powf(trial - 5.0)
    });
    rewrite(&lab, "preempted_seconds", |_| 0.0);
    let (said, warned) = lab.expect(0, "report out");
    assert_says(
        &said,
        &[
            "mesh and brute are tied for fastest (equal within 3%), 22.0× the speed of parry",
            "mesh takes 222 ms (0 to ",
            "sphere (conservative) is not ranked",
        ],
    );
    let summary = rows(&lab, "out/summary.csv");
    assert!(summary.iter().map(|row| &row["verdict"]).eq([
        "tied",
        "slower",
        "tied",
        "conservative"
    ]));
    assert!(
        (number(&summary[1], "time_ratio") - 22.0).abs() < 1e-9 && summary[0]["tie"] == "equal"
    );
    assert!(summary.iter().all(|row| number(row, "step_seconds_low") == 0.0) && warned.is_empty());

    rewrite(&lab, "preempted_seconds", |row| number(row, "step_seconds") / 2.0);
    assert_says(
        &lab.expect(0, "report out").1,
        &["disturbed: 20 of 20 trials", "close other programs"],
    );
}

#[test]
fn any_field_is_charted_fitted_and_ranked() {
    let lab = Lab::new();
    let line = "sweep demo --steps 1 --trials 2 --vary bodies.count=2..64:x2 --vary broad_phase=none,sap,grid,bvh";
    lab.expect(0, &format!("{line} -o out"));
    rewrite(&lab, "energy_end", |row| {
        let count = number(row, "bodies.count");
        match row["broad_phase"].as_str() {
            "none" => 1e-9 * count.powi(4),
            "sap" => 5.0,
            "grid" => 50.0 + count * count,
            _ => 1e-15 * (count % 3.0 - 1.0),
        }
    });
    assert_says(
        &lab.expect(0, "report out --plot energy_end").0,
        &[
            "From bodies.count = 2 to 64, bvh has the lowest energy_end.",
            "this scales as bodies.count to the power 4.00.",
            "sap has energy_end = 5 at bodies.count = 64; this is flat",
            "grid has energy_end = 4,146 at bodies.count = 64; this is no power law",
            "bvh has energy_end = 0 throughout.",
            "none has 2,016 candidate pairs at bodies.count = 64",
        ],
    );
    assert_says(
        &labels(&lab, "energy_end").join("|"),
        &["|1e-12|", "2|5|10|20|50|", "fitted curve"],
    );
    assert_says(&labels(&lab, "candidates").join("|"), &["|none|sap|grid|bvh|"]);
    let ticks = |chart| {
        labels(&lab, chart).into_iter().filter(|it| it.starts_with(|c: char| c.is_ascii_digit()))
    };
    assert!(ticks("stages-1").eq(ticks("stages-4")));

    assert_says(
        &lab.expect(0, "report out --plot alignment").0,
        &["No trial has a value of alignment"],
    );
    lab.refuses("report out --plot contatcs", "did you mean `contacts`?");
    lab.refuses("sweep demo --plot state_hash -o other", "not a number");
    assert!(!lab.path("other").exists());
}

#[test]
fn a_scenes_title_and_plots_stay_with_its_folder() {
    let lab = Lab::new();
    let scene = |plot| {
        format!("version = 1\nsteps = 2\n[[bodies]]\n[sweep]\ntitle = 'A <b>'\nplot = {plot}")
    };
    lab.write("s.toml", scene("['contacts']"));
    lab.expect(0, "sweep s.toml --plot volume_tests -o out");
    let page = lab.read("out/report.html");
    lab.expect(0, "report out");
    assert!(lab.read("out/report.html") == page && page.contains("<h1>A &lt;b&gt;</h1>"));
    lab.expect(0, "sweep out/sweep.toml --title Again -o again");
    assert!(
        lab.path("again/charts/contacts.svg").exists()
            && lab.path("again/charts/volume_tests.svg").exists()
    );

    lab.expect(0, "sweep demo --steps 1 -o plain");
    lab.expect(0, "report again plain -o both");
    lab.expect(0, "report both --title Homework");
    assert_says(
        &lab.read("both/report.html"),
        &["<h1>Homework</h1>", "<h2>Again</h2>", "<h2>plain</h2>"],
    );
    lab.expect(0, "sweep demo --steps 2 -o longer/plain");
    lab.expect(0, "report plain longer/plain/ -o alike");
    assert_says(&lab.read("alike/report.html"), &["<h2>plain</h2>", "<h2>longer/plain</h2>"]);

    lab.write("s.toml", scene("['contacts', 'bodeis']"));
    lab.refuses(
        "sweep s.toml -o bad",
        "s.toml:6:21: sweep.plot: \"bodeis\" is not an output field",
    );
    lab.write("s.toml", scene("[3]"));
    lab.refuses("sweep s.toml -o bad", "s.toml:6:9: sweep.plot: expected a field's name");
}

#[test]
fn a_point_whose_key_has_no_effect_runs_once() {
    let lab = Lab::new();
    let line = "sweep flock-count --steps 1 --trials 2 --vary boids.count=10,20 -o out";
    let (said, warned) = lab.expect(0, line);
    assert_eq!((rows(&lab, "out/results.csv").len(), rows(&lab, "out/summary.csv").len()), (12, 6));
    assert_says(&labels(&lab, "time").join("|"), &["|none|grid + scattered|grid + coherent|"]);
    assert!(!said.contains("none +") && !warned.contains("have results"), "{said}{warned}");
    assert_says(&lab.expect(0, line).1, &["resuming: 12 of 12"]);

    // Along x, the one run stands for every value.
    let line =
        "sweep demo --steps 1 --trials 2 --vary octree.depth=1..3 --vary broad_phase=none,octree";
    assert_eq!(lab.json(&format!("{line} -o depth")).as_array().unwrap().len(), 4);
    assert_says(&lab.expect(0, "report depth").0, &["flat in octree.depth: the exponent is 0.00."]);
}

#[test]
fn many_algorithms_are_split_between_panels_and_integrators_may_end_differently() {
    let lab = Lab::new();
    let (said, _) = lab.expect(0, "sweep demo --steps 1 --trials 2 --vary narrow_phase=mesh,parry,sphere --vary broad_phase=none,sap,grid -o out");
    assert_says(
        &said,
        &["out, narrow_phase = parry\n", "out, narrow_phase = sphere (conservative)\n"],
    );
    assert!(!said.contains("not ranked"), "{said}");
    let (said, _) =
        lab.expect(0, "sweep gravity --steps 9 --trials 2 --vary integrator=euler,midpoint -o two");
    assert!(!said.contains("different states"), "{said}");
}

#[test]
fn the_integrators_get_their_textbook_orders() {
    let (said, _) =
        Lab::new().expect(0, "sweep integrators --trials 2 --set bodies.density=1e4 -o out");
    for (method, order) in [("euler", 1.0), ("midpoint", 2.0), ("rk4", 4.0)] {
        let line = said.lines().find(|line| line.trim().starts_with(method)).unwrap();
        let (_, rest) = line.split_once("measured order in dt is ").unwrap();
        assert!((rest[..4].parse::<f64>().unwrap() - order).abs() < 0.05, "{line}");
    }
    assert_says(&said, &["midpoint and rk4 are exact up to rounding in energy_drift."]);
}

#[test]
fn control_characters_reach_neither_the_svg_nor_the_page() {
    let lab = Lab::new();
    let published = "[[sweep.published]]\nname = \"a\\u0001\\u001b\\uFFFFb\"\nkey = 'steps'\nat = '1,2'\nvalues = [1, 2]";
    lab.write("s.toml", format!("version = 1\n[[bodies]]\n[sweep]\ntitle = \"\\u001b[2J\"\nvary.steps = [1, 2]\n{published}"));
    let (said, _) = lab.expect(0, "sweep s.toml -o out");
    for text in [said, lab.read("out/charts/time.svg"), lab.read("out/report.html")] {
        assert!(text.contains('\u{fffd}') && !text.contains(['\u{1}', '\u{1b}', '\u{ffff}']));
    }
}
