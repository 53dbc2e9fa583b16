//! Narrow phases: as scene keys, compared, exported and audited.

use serde_json::Value;

use super::Lab;

const NESTED: &str = "version = 1\nsteps = 3\n[[bodies]]\nradius = 2\nposition = [0, 0, 0]\n\
                      [[bodies]]\nradius = 0.3\nposition = [0.5, 0, 0]";

#[test]
fn every_exact_narrow_phase_gives_one_hash_with_or_without_the_aabb_test() {
    let lab = Lab::new();
    lab.write("nested.toml", NESTED);
    for scene in ["dense --steps 25", "tori --steps 120 --set bodies.count=12", "nested.toml"] {
        let plain = lab.json(&format!("run {scene}"));
        assert!(plain["contacts"].as_u64() > Some(0), "{scene}");
        for phase in ["mesh", "sphere-tree", "aabb-tree", "obb-tree"] {
            for broad in ["auto", "none --set aabb_test=false", "bvh --set aabb_test=false"] {
                let line =
                    format!("run {scene} --set narrow_phase={phase} --set broad_phase={broad}");
                let run = lab.json(&line);
                for field in ["state_hash", "contacts", "overlapping_pairs"] {
                    assert_eq!(run[field], plain[field], "{line}: {field}");
                }
                // Each pair that reaches a narrow phase costs it at least one test.
                let tests = run["volume_tests"].as_u64();
                assert!(broad == "auto" || tests >= run["candidate_pairs"].as_u64(), "{line}");
            }
        }
    }
}

#[test]
fn a_comparison_counts_what_the_run_did_and_only_conservative_phases_have_false_positives() {
    let lab = Lab::new();
    let run = lab.json("run dense --steps 40 --queries q");
    for source in ["dense --steps 40 --narrow-phase", "q"] {
        let rows = lab.json(&format!("compare {source}"));
        let rows = rows.as_array().unwrap();
        assert_eq!(rows.len(), 6);
        for row in rows {
            assert_eq!(
                [&row["queries"], &row["contacts"]],
                [&run["overlapping_pairs"], &run["contacts"]]
            );
            assert_eq!(row["false_negatives"], 0);
            assert_eq!(row["false_positives"] != 0, row["conservative"] == true, "{row}");
            assert_eq!(row["verdict"] == "conservative", row["conservative"] == true);
        }
        let of = |name, field| {
            rows.iter().find(|row| row["narrow_phase"] == name).unwrap()[field].as_u64().unwrap()
        };
        assert!(of("gjk", "false_positives") < of("sphere", "false_positives"));
        assert!(of("obb-tree", "triangle_tests") < of("aabb-tree", "triangle_tests"));
        assert!(of("aabb-tree", "triangle_tests") < of("sphere-tree", "triangle_tests"));
    }
    lab.refuses("run dense --queries q", "not empty");
    lab.refuses("run pile --queries p", "needs [[bodies]]");
    lab.refuses("compare q --steps 3", "folder of queries");
    lab.refuses("compare q --broad-phase grid", "no frames");
    lab.refuses("compare dense --narrow-phase obb", "did you mean `obb-tree`");
    lab.refuses("compare dense --steps 0 --narrow-phase", "no queries");
    lab.expect(0, "run dense --steps 0 --queries none");
    lab.refuses("compare none", "queries.csv: the table has no queries");
    lab.refuses("compare dense --answers a.csv", "run SCENE --queries");
}

#[test]
fn a_wrong_answer_is_saved_as_a_case_that_fails_again() {
    let lab = Lab::new();
    lab.write("nested.toml", NESTED);
    let (_, error) = lab.expect(1, "compare nested.toml --narrow-phase mesh,parry");
    assert!(
        error.contains("3 false negatives") && error.contains("step 1, bodies 0 and 1"),
        "{error}"
    );
    assert!(lab.expect(1, "compare wrong-parry --narrow-phase parry").1.contains("wrong-parry-2"));
    let rows = lab.json(
        "query wrong-parry/mesh-0.obj wrong-parry/mesh-1.obj --poses wrong-parry/queries.csv",
    );
    assert_eq!(rows[0]["result"], "inside");
}

/// The stored folder holds a tetrahedron, and four poses of it against itself.
#[test]
fn answers_from_another_program_are_audited() {
    let lab = Lab::new();
    std::fs::create_dir(lab.path("q")).unwrap();
    lab.write("q/mesh-0.obj", include_str!("../fixtures/queries/mesh-0.obj"));
    lab.write("q/queries.csv", include_str!("../fixtures/queries/queries.csv"));
    let audit = |status, answers: &str, flags: &str| {
        lab.write("a.csv", answers);
        let (out, error) =
            lab.expect(status, &format!("compare q --answers a.csv --format json {flags}"));
        let row =
            serde_json::from_str::<Value>(&out).map(|rows| rows[0].clone()).unwrap_or_default();
        (["false_positives", "false_negatives"].map(|field| row[field].as_u64()), error)
    };
    assert_eq!(audit(0, "query,contact\n0,1\n1,0\n2,1\n3,0\n", "").0, [Some(0); 2]);
    assert_eq!(
        audit(0, "\u{feff}Mine\r\nContact;Query\r\nFALSE;3\r\nTRUE;2\r\n\r\nno;1\r\nyes;0", "").0,
        [Some(0); 2]
    );
    let eager = "query,contact\n0,1\n1,1\n2,1\n3,0\n";
    let (counts, error) = audit(1, eager, "");
    assert!(
        counts == [Some(1), Some(0)] && error.contains("query 1, the meshes are 2.00 apart"),
        "{error}"
    );
    assert_eq!(audit(0, eager, "--conservative").0, [Some(1), Some(0)]);
    assert_eq!(
        audit(1, "query,contact\n0,1\n1,0\n2,0\n3,0\n", "--conservative").0,
        [Some(0), Some(1)]
    );
    for (answers, words) in [
        ("0,1\n1,0\n", "2 queries have no answer; the first is query 2"),
        ("0,1\n0,1\n", "a.csv:3: query 0 is answered twice"),
        ("9,1\n", "a.csv:2: query: the folder has no query 9"),
        ("0,maybe\n", "a.csv:2: contact: expected 1 or 0"),
    ] {
        let error = audit(2, &format!("query,contact\n{answers}"), "").1;
        assert!(error.contains(words), "{error}");
    }
}
