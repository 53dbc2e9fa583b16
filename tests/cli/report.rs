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

/// The text of the page in the folder `out`, folded parts included.
fn page_text(lab: &Lab) -> String {
    let page = lab.read("out/report.html").replace("&quot;", "\"");
    page.split('<').map(|part| part.split_once('>').map_or(part, |it| it.1)).collect()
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
            "the eight-wide OBB tree and the all-triangles test are tied for fastest (equal within 3%), 22.0× as fast as the parry library.",
            "The bounding-sphere test (conservative) is not ranked",
        ],
    );
    assert_says(&page_text(&lab), &["The eight-wide OBB tree: 222 ms (0 to "]);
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
            "With 64 bodies, the dynamic BVH (`broad_phase = \"bvh\"`) has the lowest final energy, at 0 J against 0.0168 J for brute force.",
            "to the power 4.00 for brute force, 0.00 for one-axis sweep and prune and ",
            "AABBs are tested before the narrow phase",
        ],
    );
    assert_says(
        &page_text(&lab),
        &[
            "From 2 to 64 bodies, the dynamic BVH (broad_phase = \"bvh\") has the lowest",
            "sweep and prune: 5 J with 64 bodies. It hardly depends on the number of bodies",
            "The uniform grid: 4,146 J with 64 bodies. It follows no single power",
            "The dynamic BVH: 0 throughout",
            "Brute force: 2,016 with 64 bodies",
        ],
    );
    assert_says(
        &labels(&lab, "energy_end").join("|"),
        &["|1e-12|", "2|5|10|20|50|", "fitted curve", "|final energy (J)", "|number of bodies|"],
    );
    assert_says(
        &labels(&lab, "candidates").join("|"),
        &["|brute force|one-axis sweep and prune|uniform grid|dynamic BVH|"],
    );
    let ticks = |chart| {
        labels(&lab, chart).into_iter().filter(|it| it.starts_with(|c: char| c.is_ascii_digit()))
    };
    assert!(ticks("stages-1").eq(ticks("stages-4")));

    assert_says(
        &lab.expect(0, "report out --plot alignment").0,
        &["No trial measured the alignment"],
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
    assert_says(
        &labels(&lab, "time").join("|"),
        &[
            "|brute force|uniform grid with the scattered layout|uniform grid with the coherent layout|",
        ],
    );
    assert!(
        !said.contains("brute force with the") && !warned.contains("have results"),
        "{said}{warned}"
    );
    assert_says(&lab.expect(0, line).1, &["resuming: 12 of 12"]);

    // Along x, the one run stands for every value.
    let line =
        "sweep demo --steps 1 --trials 2 --vary octree.depth=1..3 --vary broad_phase=none,octree";
    assert_eq!(lab.json(&format!("{line} -o depth")).as_array().unwrap().len(), 4);
    assert_says(
        &lab.expect(0, "report depth").0,
        &["octree depth to the power 0.00 for brute force"],
    );
}

#[test]
fn many_algorithms_are_split_between_panels_and_integrators_may_end_differently() {
    let lab = Lab::new();
    let (said, _) = lab.expect(0, "sweep demo --steps 1 --trials 2 --vary narrow_phase=mesh,parry,sphere --vary broad_phase=none,sap,grid -o out");
    assert_says(
        &said,
        &["out, with the parry library\n", "out, with the bounding-sphere test (conservative)\n"],
    );
    assert!(!said.contains("not ranked"), "{said}");
    let (_, warned) =
        lab.expect(0, "sweep gravity --steps 9 --trials 2 --vary integrator=euler,midpoint -o two");
    assert!(!lab.read("two/report.html").contains("different states"));
    assert!(!warned.contains("gain energy"), "{warned}");
}

#[test]
fn the_integrators_get_their_textbook_orders() {
    let lab = Lab::new();
    let (said, _) = lab.expect(0, "sweep integrators --trials 2 --set bodies.density=1e4 -o out");
    let (_, orders) = said.split_once("The measured order of accuracy is").unwrap();
    let orders = orders.lines().next().unwrap().split(" for ");
    let order = |part: &str| part.split(" (").next()?.rsplit(' ').next()?.parse::<f64>().ok();
    let orders: Vec<_> = orders.filter_map(order).map(|it| (10.0 * it).round() / 10.0).collect();
    assert_eq!(orders, [1.0, 1.0, 2.0, 4.0], "{said}");
    assert_says(&page_text(&lab), &["RK4: 0 throughout, up to rounding."]);
}

#[test]
fn a_section_has_its_chart_conclusion_parameters_and_data_and_folds_the_rest() {
    let lab = Lab::new();
    let line = "sweep demo --steps 1 --trials 2 --vary bodies.count=2..8:2 --set dt=0.02";
    lab.expect(0, &format!("{line} --plot contacts -o out"));
    rewrite(&lab, "step_seconds", |row| 1e-3 * number(row, "bodies.count").powi(2));
    lab.expect(0, "report out");
    let page = lab.read("out/report.html");
    let (shown, folded) = page.split_once("<details>").unwrap();
    let order = [
        "<svg ",
        "The time per trial goes from 4.00 ms with 2 bodies to 64.0 ms with 8 bodies. It scales as the number of bodies to the power 2.00.",
        "The number of contacts is 0 in every trial.",
        "<dt>Time step</dt><dd>0.02 s</dd>",
        "<dt>Radius</dt><dd>0.5–1 m</dd>",
        "<tr><td>4</td><td>16</td></tr>",
    ];
    assert_says(shown, &order);
    assert!(order.map(|part| shown.find(part)).is_sorted() && shown.matches("<svg ").count() == 1);
    assert!(!shown.contains("bodies.count") && !shown.contains("<dt>Number of bodies"));
    assert!(folded.contains("<svg ") && !folded.contains("clip-contacts"));
}

#[test]
fn the_pipeline_as_published_leads_and_the_fast_path_stands_beside_it() {
    let lab = Lab::new();
    let line = "sweep sweep-and-prune --steps 2 --trials 2 --vary bodies.count=5,10";
    lab.expect(0, &format!("{line} -o out"));
    rewrite(&lab, "step_seconds", |row| match (&row["pipeline"][..], &row["broad_phase"][..]) {
        ("published", "none") => 8.0,
        ("published", _) => 2.0,
        (_, "none") => 0.1,
        _ => 0.2,
    });
    assert_says(
        &lab.expect(0, "report out").0,
        &[
            "With 10 bodies, sweep and prune (`broad_phase = \"cube-sap\"`) is fastest, 4.00× as fast as brute force.",
            "Of the 90 pairs in a trial with 10 bodies, sweep and prune passes on ",
            "with the same motion in every trial. With 10 bodies, that makes brute force 80.0× as fast.",
            "less to save. With 10 bodies, brute force (`broad_phase = \"none\"`) is fastest",
        ],
    );
    assert_says(&labels(&lab, "time").join("|"), &["Time per trial, as published"]);
    assert_says(&labels(&lab, "time-fast").join("|"), &["Time per trial, fast path"]);
    assert!(!lab.read("out/charts/time.svg").contains("published time"));
    // Without the AABB test, every pair costs a test of its two root boxes.
    let brute = rows(&lab, "out/results.csv").into_iter().filter(|it| it["broad_phase"] == "none");
    for row in brute {
        let tests_all = number(&row, "volume_tests") >= number(&row, "possible_pairs");
        assert_eq!(tests_all, row["pipeline"] == "published", "{row:?}");
    }

    for (folder, options) in ["--set pipeline=fast", "--set aabb_test=false"].iter().enumerate() {
        let summary = lab.json(&format!("{line} {options} -o {folder}"));
        assert_eq!(summary.as_array().unwrap().len(), 6, "{options}");
    }
    lab.refuses(&format!("{line} --vary pipeline=fsat -o bad"), "did you mean `fast`?");
    lab.refuses(&format!("{line} --vary pipeline=fast --set aabb_test=false -o bad"), "given too");
}

#[test]
fn control_characters_reach_neither_the_svg_nor_the_page() {
    let lab = Lab::new();
    let published = "[[sweep.published]]\nname = \"a\\u0001\\u001b\\uFFFFb\"\nkey = 'steps'\nat = '1,2'\nvalues = [1, 2]";
    lab.write("s.toml", format!("version = 1\n[[bodies]]\n[sweep]\ntitle = \"\\u001b[2J\"\nvary.steps = [1, 2]\n{published}"));
    let (said, _) = lab.expect(0, "sweep s.toml --published -o out");
    for text in [said, lab.read("out/charts/time.svg"), lab.read("out/report.html")] {
        assert!(text.contains('\u{fffd}') && !text.contains(['\u{1}', '\u{1b}', '\u{ffff}']));
    }
}
