//! What later releases must keep: the files of format version 1, and the words that scripts use.
//! Nothing in `tests/fixtures` may ever be changed.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::Lab;

fn with_fixtures() -> Lab {
    with_copies("v1", &["", "sweep"])
}

fn with_copies(set: &str, folders: &[&str]) -> Lab {
    let (lab, from) =
        (Lab::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(set));
    for folder in folders {
        std::fs::create_dir_all(lab.path(folder)).unwrap();
        for file in std::fs::read_dir(from.join(folder)).unwrap().map(Result::unwrap) {
            if file.path().is_file() {
                std::fs::copy(file.path(), lab.path(folder).join(file.file_name())).unwrap();
            }
        }
    }
    lab
}

#[test]
fn a_stored_assembly_and_its_tables_give_the_rows_that_they_gave() {
    let lab = with_copies("assembly", &[""]);
    let stored: Vec<Value> = serde_json::from_str(&lab.read("rows.json")).unwrap();
    for file in ["parts.obj", "parts.gltf", "parts.glb", "parts.3mf"] {
        let line =
            format!("{file} --poses poses.csv --ignore ignore.csv --clearance 1 --continuous");
        let now = super::check::rows(&lab, 1, &line);
        assert_eq!((now.len(), stored.len()), (3, 3), "{file}");
        for (then, now) in stored.iter().zip(&now) {
            assert!(then.as_object().unwrap().keys().all(|field| now.get(field).is_some()));
            assert!(["frame", "result"].iter().all(|it| then[it] == now[it]), "{file}: {now}");
            let lasts = |it: &&str| super::check::is_about(&now[it], then[it].as_f64().unwrap());
            assert!(["distance", "time_of_impact"].iter().all(lasts), "{file}: {now}");
        }
    }
}

#[test]
fn a_stored_scene_of_rigid_bodies_records_the_columns_that_it_did() {
    let lab = with_copies("dynamics", &[""]);
    lab.expect(0, "run scene.toml --contacts now.csv --trajectory now.xyz");
    let line = |file: &str, number| lab.read(file).lines().nth(number).unwrap().to_owned();
    assert!(line("now.csv", 0).starts_with(&line("contacts.csv", 0)));
    let columns =
        |file| line(file, 1).split(' ').find(|it| it.starts_with("Properties")).unwrap().to_owned();
    assert!(columns("now.xyz").starts_with(&columns("path.xyz")));
    assert_eq!(lab.read("now.xyz").lines().count(), lab.read("path.xyz").lines().count());
}

#[test]
fn scenes_of_version_1_give_the_fields_and_the_motion_that_they_gave() {
    let lab = with_fixtures();
    let stored: Value = serde_json::from_str(&lab.read("runs.json")).unwrap();
    assert_eq!(stored.as_object().unwrap().len(), 3);
    for (scene, then) in stored.as_object().unwrap() {
        let now = lab.json(&format!("run {scene}"));
        let lasts = ["bodies", "triangles", "steps", "possible_pairs", "contacts", "state_hash"];
        // Its motion under `impulse` was wrong.
        let lasts = if scene == "bodies.toml" { &lasts[..4] } else { &lasts };
        for (field, value) in then.as_object().unwrap() {
            assert!(
                now.get(field).is_some_and(|now| now == value || !lasts.contains(&field.as_str())),
                "{scene}: {field}"
            );
        }
    }
}

#[test]
fn traces_of_version_1_hold_the_pairs_that_they_held() {
    let lab = with_fixtures();
    for trace in ["trace.csv", "trace.aabbs"] {
        let row = &lab.json(&format!("compare {trace} --broad-phase grid"))[0];
        assert!(row["overlapping_pairs"] == 53 && row["missed_pairs"] == 0, "{trace}: {row}");
    }
}

#[test]
fn a_sweep_of_version_1_opens_whole() {
    let lab = with_fixtures();
    lab.expect(0, "report sweep -o again");
    let rows = |name: &str| {
        let text = lab.read(name);
        let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize().map(Result::unwrap);
        rows.collect::<Vec<std::collections::HashMap<String, String>>>()
    };
    for (name, count) in [("results.csv", 8), ("summary.csv", 4)] {
        let (then, now) = (rows(&format!("sweep/{name}")), rows(&format!("again/{name}")));
        assert_eq!((then.len(), now.len()), (count, count));
        for (then, now) in then.iter().zip(&now) {
            // An interval on a time or a count now stops at zero.
            let lasts = |(column, cell): (&String, &String)| {
                let is_cut = column.ends_with("_low")
                    && cell.starts_with('-')
                    && !column.starts_with("energy");
                now[column] == if is_cut { "0.0" } else { cell }
            };
            assert!(then.iter().all(lasts), "{then:?} {now:?}");
        }
    }
}

#[test]
fn a_sweep_of_version_1_resumes() {
    let lab = with_fixtures();
    let rows = lab.read("sweep/results.csv");
    lab.write("sweep/results.csv", rows.split_inclusive('\n').take(6).collect::<String>());
    let (_, warned) = lab.expect(0, "sweep sweep/sweep.toml --plot contacts -o sweep");
    assert!(warned.contains("resuming: 5 of 8"), "{warned}");
    let now = lab.read("sweep/results.csv");
    assert!(now.lines().count() == 9 && now.contains(",0.000015556,"));
}

#[test]
fn a_stored_sweep_is_not_resumed_with_other_physics() {
    let lab = with_fixtures();
    let line = "sweep demo --steps 20 --trials 2 --vary bodies.count=5,20 --vary broad_phase=none,grid -o sweep";
    assert!(lab.expect(0, line).1.contains("8 of 8"));
    let manifest = lab.read("sweep/manifest.json").replace("\\\"reflect", "\\\"impulse");
    lab.write("sweep/manifest.json", manifest);
    let rows = lab.read("sweep/results.csv");
    lab.refuses(&format!("{line} --set response=impulse"), "the physics of another release");
    assert_eq!(lab.read("sweep/results.csv"), rows);
    lab.expect(0, "report sweep -o again");
}

#[test]
fn the_manual_has_every_command_and_option_and_the_completions_offer_them() {
    let (lab, root) = (Lab::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let pages = std::fs::read_dir(root.join("docs")).unwrap();
    let manual: String =
        pages.filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok()).collect();
    let (help, script) = (lab.expect(0, "--help").0, lab.expect(0, "completions bash").0);
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.contains("help"));
    let commands: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(commands.len(), 12);
    for command in commands {
        let help = lab.expect(0, &format!("{command} --help")).0;
        let options =
            help.split([' ', ',', '\n']).filter(|word| word.starts_with("--") && *word != "--help");
        for word in options.chain([command]) {
            assert!(manual.contains(word) && script.contains(word), "{command} {word}");
        }
    }
}

#[test]
#[ignore = "needs Python with jsonschema"]
fn the_schema_accepts_and_refuses_what_the_lab_does() {
    let lab = with_fixtures();
    lab.write("schema.json", lab.expect(0, "schema").0);
    let check = "import json, sys, tomllib, jsonschema\n\
        for name in sys.argv[1:]: jsonschema.validate(tomllib.load(open(name, 'rb')), json.load(open('schema.json')))";
    let accepts = |names: &[String]| {
        let done = Command::new("python3")
            .args(["-c", check])
            .args(names)
            .current_dir(lab.path(""))
            .output()
            .unwrap();
        assert!(
            done.status.success()
                || String::from_utf8_lossy(&done.stderr).contains("ValidationError"),
            "{done:?}"
        );
        done.status.success()
    };
    let mut good = vec!["bodies.toml".to_owned()];
    for scene in lab.json("scenes").as_array().unwrap() {
        let name = scene["name"].as_str().unwrap();
        lab.write(name, lab.expect(0, &format!("scenes {name}")).0);
        good.push(name.into());
    }
    assert!(accepts(&good));
    for bad in [
        "",
        "[[bodies]]\ndegree = 2",
        "[[bodies]]\nraduis = 1",
        "[boids]\n[particles]",
        "box = [1, 2]\n[boids]",
        "[boids]\ndevice = 'tpu'",
    ] {
        lab.write("bad.toml", format!("version = 1\n{bad}"));
        lab.expect(2, "run bad.toml");
        assert!(!accepts(&["bad.toml".into()]), "{bad}");
    }
}
