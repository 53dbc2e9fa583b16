use super::Lab;

const FIFTY: &str = "demo --set bodies.count=50 --set bodies.radius=1";

#[test]
fn every_complete_broad_phase_misses_nothing_on_the_frames_of_run() {
    let lab = Lab::new();
    let (run, rows) = (lab.json(&format!("run {FIFTY}")), lab.json(&format!("compare {FIFTY}")));
    assert!(rows.as_array().unwrap().len() >= 4);
    for row in rows.as_array().unwrap() {
        assert_ne!(row["broad_phase"], "adjacent-sap");
        assert_eq!(
            [&row["possible_pairs"], &row["missed_pairs"], &row["duplicate_pairs"]],
            [1_225_000, 0, 0]
        );
        assert_eq!(row["overlapping_pairs"], run["overlapping_pairs"]);
        assert_eq!(row["candidate_pairs"] == 1_225_000, row["broad_phase"] == "none");
    }
}

#[test]
fn a_miss_names_its_step_and_pair_and_exits_with_1() {
    let lab = Lab::new();
    // The third body is between the other two along x. Their boxes first meet in step 11.
    let body = |position, speed| {
        format!(
            "[[bodies]]\nradius = 1\njaggedness = 0\nposition = {position}\nvelocity = [{speed}, 0, 0]\n"
        )
    };
    lab.write(
        "miss.toml",
        [
            "version = 1\nsteps = 12\n".into(),
            body("[-1.105, 0, 0]", 2),
            body("[0, 4, 4]", 0),
            body("[1.105, 0, 0]", 0),
        ]
        .concat(),
    );
    let (table, error) = lab.expect(1, "compare miss.toml --broad-phase cube-sap,adjacent-sap");
    assert!(table.contains("adjacent-sap (lossy)"), "{table}");
    assert!(
        error.starts_with("adjacent-sap missed 2 pairs; the first at step 11: bodies 0 and 2"),
        "{error}"
    );
    lab.refuses("compare demo --broad-phase octtree", "did you mean `octree`?");
}
