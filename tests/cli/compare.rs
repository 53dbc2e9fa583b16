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
    // The third body is between the other two along x. Their AABBs first meet in step 11.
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

const HEADER: &str = "frame,id,min_x,min_y,min_z,max_x,max_y,max_z\n";
/// Far from the origin: 7 and 900 touch; then 7 has gone, and the point 3 is on the plane 4 and
/// just clear of 900.
const TRACE: &str = "5,7,10000000,0,0,10000001,1,1\n5,900,10000001,0,0,10000002,1,1\n\
                     8,900,10000001,0,0,10000002,1,1\n8,3,10000002.000001,0,0,10000002.000001,0,0\n8,4,-inf,0,-inf,inf,0,inf\n";

#[test]
fn a_recorded_trace_has_the_scenes_pairs_in_both_formats() {
    let lab = Lab::new();
    let overlapping = |line: &str| lab.json(line)[0]["overlapping_pairs"].as_u64().unwrap();
    let run = lab.json("run dense --steps 20 --set substeps=2 --trace t.csv")["overlapping_pairs"]
        .as_u64()
        .unwrap();
    lab.expect(0, "run dense --steps 20 --set substeps=2 --trace t.aabbs");
    lab.expect(0, "run dense --steps 0 --trace start.csv");
    assert_eq!(
        overlapping("compare t.csv --set octree.depth=3"),
        run + overlapping("compare start.csv")
    );
    assert_eq!(overlapping("compare t.aabbs"), overlapping("compare t.csv"));

    let bytes = std::fs::read(lab.path("t.aabbs")).unwrap();
    let word = |at: usize| <[u8; 4]>::try_from(&bytes[at..at + 4]).unwrap();
    assert_eq!([256, 260, 264, 268].map(|at| i32::from_le_bytes(word(at))), [150, 40, 0, 0]);
    assert_eq!((f32::from_le_bytes(word(288)), bytes.len()), (5.0, 304 + 41 * 150 * 32));
    lab.write("cut.aabbs", &bytes[..304 + 7 * 150 * 32 + 5]);
    lab.refuses("compare cut.aabbs", "cut.aabbs: frame 7: the file is truncated");
    let changed = |at: usize, word: [u8; 4]| [&bytes[..at], &word, &bytes[at + 4..]].concat();
    lab.write("nan.aabbs", changed(304 + 152 * 32 + 4, f32::NAN.to_le_bytes()));
    lab.refuses("compare nan.aabbs", "frame 1, object 2: min_y");
    lab.write("huge.aabbs", changed(256, i32::MAX.to_le_bytes()));
    lab.refuses("compare huge.aabbs", "2147483647 objects");
}

#[test]
fn bodies_may_come_and_go_be_points_or_planes_and_lie_far_away() {
    let lab = Lab::new();
    lab.write("t.csv", [HEADER, TRACE].concat());
    for row in lab.json("compare t.csv").as_array().unwrap() {
        assert_eq!(
            [&row["possible_pairs"], &row["overlapping_pairs"], &row["missed_pairs"]],
            [4, 3, 0]
        );
    }
}

#[test]
fn a_bad_row_is_named() {
    let lab = Lab::new();
    for (row, words) in [
        ("8,5,0,NaN,0,1,1,1", "t.csv:7: min_y"),
        ("8,5,0,0,2,1,1,1", "t.csv:7: the AABB is inverted: min_z"),
        ("8,3,0,0,0,1,1,1\n8,6,0,0,0,1,1,1", "t.csv:7: id 3 is repeated in frame 8"),
        ("8,5,0,0,0,1", "t.csv:7: max_y: the row ends"),
        ("5,5,0,0,0,1,1,1", "t.csv:7: frame 5 comes after frame 8"),
    ] {
        lab.write("t.csv", [HEADER, TRACE, row].concat());
        lab.refuses("compare t.csv", words);
    }
    lab.refuses("compare t.csv --steps 3", "a trace has no such setting");
}

#[test]
fn another_programs_pairs_are_audited_and_a_miss_saves_its_two_aabbs() {
    let lab = Lab::new();
    lab.write("t.csv", [HEADER, TRACE].concat());
    lab.write("good.csv", "B;A;Frame\r\n7;900;5\r\n4;3;8\r\n3;4;8\r\n900;4;8\r\n900;3;8\r\n");
    let row = &lab.json("compare t.csv --pairs good.csv")[0];
    assert_eq!(row["broad_phase"], "external");
    assert_eq!([&row["candidate_pairs"], &row["missed_pairs"], &row["duplicate_pairs"]], [5, 0, 1]);

    lab.write("bad.csv", "frame,a,b\n8,3,4\n8,4,900\n");
    lab.write("miss-external.csv", "precious");
    assert!(lab.expect(1, "compare t.csv --pairs bad.csv").1.contains("frame 5: bodies 7 and 900"));
    assert_eq!(
        (lab.read("miss-external.csv").as_str(), lab.read("miss-external-2.csv").lines().count()),
        ("precious", 3)
    );
    for (row, words) in [
        ("8,7,3", "frame 8 of the trace has no id 7"),
        ("6,3,4", "no frame 6"),
        ("9,3,4", "no frame 9"),
        ("8,3,3", "itself"),
    ] {
        lab.write("odd.csv", format!("frame,a,b\n{row}\n"));
        lab.refuses("compare t.csv --pairs odd.csv", words);
    }
}

#[test]
fn a_miss_is_shrunk_to_a_trace_that_still_fails() {
    let lab = Lab::new();
    assert!(
        lab.expect(1, "compare dense --steps 5 --broad-phase adjacent-sap")
            .1
            .contains("3 bodies in 1 frame")
    );
    lab.expect(1, "compare miss-adjacent-sap.csv --broad-phase adjacent-sap");
    lab.expect(0, "compare miss-adjacent-sap.csv");
}

#[test]
fn the_audit_is_exact_on_every_stress_scene_and_says_what_it_skips() {
    let lab = Lab::new();
    let scenes = "uniform mixed-sizes clusters resting plane giants fast nested graded teleporting";
    for scene in scenes.split(' ') {
        let rows =
            lab.json(&format!("compare {scene} --steps 3 --broad-phase none,sap,grid,bvh,auto"));
        for row in rows.as_array().unwrap() {
            match row["broad_phase"].as_str().unwrap() {
                "none" => assert!(row["status"] == "skipped" && row["missed_pairs"].is_null()),
                "grid" | "bvh" | "auto" => assert!(
                    row["missed_pairs"] == 0
                        && row["duplicate_pairs"] == 0
                        && row["overlapping_pairs"].as_u64() > Some(50_000)
                ),
                _ => assert_ne!(row["status"], "missed"),
            }
        }
    }
}
