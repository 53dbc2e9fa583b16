use std::collections::HashMap;
use std::process::Stdio;

use super::{Lab, wait_until};

pub(super) type Row = HashMap<String, String>;

const SMALL: &str =
    "sweep demo --steps 30 --trials 3 --vary bodies.count=0..40:10 --vary broad_phase=none,octree";

pub(super) fn rows(lab: &Lab, file: &str) -> Vec<Row> {
    csv::Reader::from_path(lab.path(file)).unwrap().deserialize().map(Result::unwrap).collect()
}

/// The rows without the fields that change from run to run.
fn repeatable(lab: &Lab, folder: &str) -> Vec<Row> {
    let mut rows = rows(lab, &format!("{folder}/results.csv"));
    rows.iter_mut()
        .for_each(|row| row.retain(|name, _| !name.ends_with("_seconds") && name != "timing"));
    rows
}

#[test]
fn rivals_share_seeds_a_trial_is_a_run_and_the_summary_is_their_mean() {
    let lab = Lab::new();
    let (said, _) = lab.expect(0, &format!("{SMALL} -o out"));
    assert!(said.contains("With 40 bodies") && said.contains("report.html"), "{said}");
    let results = rows(&lab, "out/results.csv");
    assert!(
        results.len() == 30
            && results
                .iter()
                .all(|row| row["status"] == "ok" && row["bodies"] == row["bodies.count"])
    );
    let hashes: Vec<_> = results[24..].iter().map(|row| row["state_hash"].as_str()).collect();
    assert!(hashes[..3] == hashes[3..] && hashes[0] != hashes[1]);
    let run = lab.json(&format!(
        "run demo --steps 30 --set bodies.count=40 --set seed={}",
        results[29]["trial_seed"]
    ));
    assert_eq!(run["state_hash"], hashes[5]);

    let mean =
        results[27..].iter().map(|row| row["step_seconds"].parse::<f64>().unwrap()).sum::<f64>()
            / 3.0;
    assert_eq!(rows(&lab, "out/summary.csv")[9]["step_seconds_mean"].parse(), Ok(mean));
    let page = lab.read("out/report.html");
    assert_eq!(page.matches("<svg viewBox=").count(), 7);
    assert!(
        page.contains(lab.read("out/charts/time.svg").trim())
            && page.contains("same state hash")
            && !page.contains("NaN")
            && !page.contains("src=")
    );
}

#[test]
fn the_saved_scene_repeats_the_sweep_and_parallel_trials_count_the_same() {
    let lab = Lab::new();
    lab.expect(
        0,
        "sweep demo --steps 20 --trials 2 --vary threads=1,2 --vary bodies.count=3,9 -o x",
    );
    let (said, warned) = lab.expect(0, "sweep x/sweep.toml --parallel -o again");
    assert_eq!(repeatable(&lab, "again"), repeatable(&lab, "x"));
    assert!(said.contains("No verdict") && warned.contains("in parallel"));
    assert!(rows(&lab, "again/results.csv").iter().all(|row| row["timing"] == "parallel"));
}

#[test]
fn one_bad_combination_stops_the_sweep_before_anything_is_written() {
    let lab = Lab::new();
    lab.refuses(
        "sweep demo --vary bodies.radius=1,2 --vary box=10,4 -o out",
        "at bodies.radius = 2, box = 4",
    );
    lab.refuses("sweep demo --vary bodies.cuont=1,2 -o out", "did you mean `count`?");
    lab.refuses("sweep demo --vary threads=0..2 -o out", "threads: expected");
    lab.refuses("sweep demo --vary seed=1,1.0 -o out", "twice");
    lab.refuses("sweep demo --vary seed=1..1000 --vary steps=1..1000 -o out", "1,000,000 points");
    lab.refuses("sweep demo --trials 0 -o out", "--trials");
    lab.refuses("sweep demo --shard 0/4 -o out", "from 1 to N");
    assert!(!lab.path("out").exists());
}

#[test]
fn failed_and_timed_out_points_stay_in_the_results_and_the_charts() {
    let lab = Lab::new();
    let (_, warned) =
        lab.expect(0, "sweep demo --steps 5 --trials 2 --vary bodies.count=10,20,900 -o full");
    let statuses =
        |file| rows(&lab, file).into_iter().map(|row| row["status"].clone()).collect::<Vec<_>>();
    assert_eq!(statuses("full/summary.csv"), ["ok", "ok", "failed"]);
    assert!(
        warned.contains("cannot be placed apart")
            && lab.read("full/charts/time.svg").contains("failed")
    );

    // One step of this would take many minutes.
    let huge = "--set placement=random --set box=1000 --set broad_phase=none --set bodies.shapes=1 --set bodies.count=900000";
    lab.expect(0, &format!("sweep demo --trials 1 --time-limit 0.5 {huge} -o slow"));
    assert_eq!(statuses("slow/results.csv"), ["timeout"]);
    assert!(lab.read("slow/charts/time.svg").contains("timeout"));
}

#[test]
fn a_killed_sweep_resumes_to_the_same_rows() {
    let (lab, line) =
        (Lab::new(), "sweep dense --trials 20 --vary bodies.count=40,80 --vary steps=50,60");
    let mut child = lab.command(&format!("{line} -o cut")).stdout(Stdio::null()).spawn().unwrap();
    wait_until("some trials", || {
        std::fs::read_to_string(lab.path("cut/results.csv"))
            .is_ok_and(|text| text.lines().count() > 4)
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    let cut = lab.read("cut/results.csv");
    // As if the kill had come in the middle of a write.
    lab.write("cut/results.csv", &cut[..cut.len() - 30]);
    assert!(lab.expect(0, &format!("{line} -o cut")).1.contains("resuming"));
    lab.expect(0, &format!("{line} -o whole"));
    assert_eq!(repeatable(&lab, "cut"), repeatable(&lab, "whole"));
    assert!(lab.read("cut/results.csv").contains(cut.lines().nth(2).unwrap()));
}

#[test]
fn no_command_overwrites_other_results() {
    let lab = Lab::new();
    lab.expect(0, &format!("{SMALL} -o out"));
    let before = lab.read("out/results.csv");
    lab.refuses(&format!("{SMALL} --set seed=2 -o out"), "`seed = 1`, not `seed = 2`");
    lab.refuses(&format!("{SMALL} --shard 1/2 -o out"), "shard 1/1, not 1/2");
    lab.refuses(&format!("{SMALL} --parallel -o out"), "different sweep");
    lab.expect(0, "sweep demo --steps 1 -o other");
    lab.refuses("report other -o out", "would overwrite");
    lab.expect(0, "report out");
    lab.expect(0, &format!("{SMALL} -o out"));
    assert_eq!(lab.read("out/results.csv"), before);
    lab.write("report.html", "mine");
    lab.refuses("sweep demo -o .", "report.html");
}

#[test]
fn shards_merge_to_the_whole_and_what_is_amiss_is_named() {
    let lab = Lab::new();
    lab.expect(0, &format!("{SMALL} -o whole"));
    (1..=3)
        .for_each(|shard| drop(lab.expect(0, &format!("{SMALL} --shard {shard}/3 -o s{shard}"))));
    let (_, warned) = lab.expect(0, "report s3 s1 s2 -o all");
    assert!(warned.lines().all(|line| line.contains("machine was disturbed")), "{warned}");
    assert_eq!(repeatable(&lab, "all"), repeatable(&lab, "whole"));

    lab.write(
        "s3/manifest.json",
        lab.read("s3/manifest.json").replace("\"cpu\": \"", "\"cpu\": \"<Other> "),
    );
    let (_, warned) = lab.expect(0, "report s1 s3 s1 -o some");
    let page = lab.read("some/report.html");
    for words in ["Shard 2/3 is missing", "Shard 1/3 is repeated", "hardware differs"] {
        assert!(warned.contains(words) && page.contains(words), "{words}: {warned}");
    }
    assert_eq!(rows(&lab, "some/results.csv").len(), 18);
    assert!(page.contains("&lt;Other&gt;") && !page.contains("<Other>"));
}

#[test]
fn the_eight_experiments_run_and_join_into_one_page() {
    let lab = Lab::new();
    let points = [
        ("count-small", 22),
        ("degree-fine", 28),
        ("radius-few", 26),
        ("octree", 40),
        ("count-large", 20),
        ("degree-coarse", 20),
        ("radius-many", 20),
        ("sweep-and-prune", 60),
    ];
    for (name, points) in points {
        let summary =
            lab.json(&format!("sweep {name} --trials 1 --steps 2 --set bodies.shapes=1 -o {name}"));
        assert_eq!(summary.as_array().unwrap().len(), points, "{name}");
    }
    lab.expect(0, &format!("report {} -o all", points.map(|(name, _)| name).join(" ")));
    lab.expect(0, "report all --published -o copy");
    assert_eq!(lab.read("copy/results.csv"), lab.read("all/results.csv"));
    let page = lab.read("copy/report.html");
    for name in ["published time ÷", "published possible", "published candidates"] {
        assert!(page.contains(name), "{name}");
    }
}

#[test]
fn the_homework_is_one_report_that_resumes_and_shards() {
    let lab = Lab::new();
    let line = "sweep homework --steps 2 --trials 1 --set bodies.shapes=1";
    lab.expect(0, &format!("{line} -o out"));
    let page = lab.read("out/report.html");
    assert_eq!(page.matches("<h2>").count(), 6);
    assert!(page.contains("<h1>Collision detection") && page.contains("Candidate pairs</th>"));
    let radii = rows(&lab, "out/3-radius/results.csv");
    assert!(radii.len() == 14 && radii.iter().all(|row| row["bodies"] == "15"));
    assert!(lab.expect(0, &format!("{line} -o out")).1.contains("resuming: 104 of 104"));
    lab.expect(0, "report out");
    assert_eq!(lab.read("out/report.html"), page);
    lab.refuses(&format!("{line} --set seed=2 -o out"), "different sweep");
    lab.refuses(&format!("{line} -o out/3-radius"), "would overwrite");

    (1..=2).for_each(|it| drop(lab.expect(0, &format!("{line} --shard {it}/2 -o s{it}"))));
    lab.expect(0, "report s1 s2 -o all");
    assert_eq!(repeatable(&lab, "all"), repeatable(&lab, "out"));
}

#[test]
fn every_section_is_checked_before_any_runs_and_its_folder_stays_inside() {
    let lab = Lab::new();
    let scene = |key| {
        let sections = "[[sweep.sections]]\ntitle = '../A b'\n[[sweep.sections]]\ntitle = 'c'";
        format!("version = 1\nsteps = 1\n[[bodies]]\n{sections}\nset.bodies.{key} = 3")
    };
    lab.write("s.toml", scene("cuont"));
    lab.refuses("sweep s.toml -o out", "s.toml:8:");
    assert!(!lab.path("out").exists());
    lab.write("s.toml", scene("count"));
    let summary = lab.json("sweep s.toml -o out");
    assert!(summary[0]["bodies_mean"] == 30.0 && summary[1]["bodies_mean"] == 3.0);
    assert!(lab.path("out/1-a-b/results.csv").exists());
}

#[test]
fn a_sweep_resumes_under_new_published_names_but_not_new_figures() {
    let lab = Lab::new();
    let line = "sweep count-large --trials 1 --steps 2 --set bodies.shapes=1 --published -o out";
    lab.expect(0, line);
    let manifest = lab.read("out/manifest.json");
    lab.write("out/manifest.json", manifest.replace("published time", "an older name"));
    let (said, warned) = lab.expect(0, line);
    assert!(warned.contains("resuming: 20 of 20") && said.contains("The time per trial goes"));
    assert!(lab.read("out/charts/time.svg").contains("published time"));
    lab.write("out/manifest.json", manifest.replace("7.914", "8.914"));
    lab.refuses(line, "published figures differ");
}

#[test]
fn a_users_text_stays_text() {
    let lab = Lab::new();
    let published =
        "[[sweep.published]]\nname = '<script>&'\nkey = 'steps'\nat = '1,2'\nvalues = [1, 2]";
    lab.write(
        "=a&b.toml",
        format!("version = 1\n[[bodies]]\n[sweep.vary]\nsteps = [1, 2]\n{published}"),
    );
    lab.expect(0, "sweep =a&b.toml -o one");
    lab.expect(0, "sweep demo --steps 1 -o two");
    lab.expect(0, "report one two --published");
    let page = lab.read("report/report.html");
    assert!(
        page.contains("=a&amp;b")
            && page.contains("&lt;script&gt;&amp; ÷")
            && !page.contains("<script>")
    );
    assert_eq!(rows(&lab, "report/results.csv")[0]["sweep"], "'=a&b");
}
