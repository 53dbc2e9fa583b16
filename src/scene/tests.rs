use serde_json::{Value as Json, json};

use super::document::{Node, Place};
use super::keys::info::{KeyDefault, KeyInfo};
use super::keys::table::Table;
use super::spec::Spec;
use super::*;
use crate::sim::settings::Integrator;

fn refusal(text: &str) -> String {
    Scene::parse(text).unwrap_err().to_string()
}

fn resolved(scene: &Scene) -> String {
    scene.spec.to_toml()
}

#[test]
fn an_error_gives_the_line_the_key_and_a_way_out() {
    let top = |line: &str| refusal(&format!("version = 1\n{line}\n[[bodies]]"));
    let group = |line: &str| refusal(&format!("version = 1\n[[bodies]]\n{line}"));
    let cases = [
        (group("raduis = 1"), "scene:3:1: bodies.raduis: unknown key", "did you mean `radius`?"),
        (group("steps = 5"), "scene:3:1: bodies.steps: unknown key", "above the first table"),
        (top("count = 5"), "scene:2:1: count: unknown key", "`bodies.count`"),
        (top("broad_phase = 'octtree'"), "scene:2:15: broad_phase: unknown choice", "`octree`"),
        (top("broad_phase = octree"), "scene:2:15: broad_phase:", "in quotes"),
        (top("dt = nan"), "scene:2:6: dt: expected a number", "found nan"),
        (top("dt = 0"), "scene:2:6: dt: expected a number", "found 0"),
        (top("dt = 0,01"), "scene:2:", "with a point"),
        (top("gravity = [0, -inf, 0]"), "scene:2:11: gravity:", "-inf"),
        (top("gravity = [0, -9,81, 0]"), "scene:2:11: gravity:", "decimal commas"),
        (top("box = [10; 10; 10]"), "scene:2:", "with commas"),
        (top("My first scene"), "scene:2:", "starts with #"),
        (top("Seed = 1\nseed = 2"), "scene:3:1: seed:", "twice"),
        (group("count = -1"), "scene:3:9: bodies.count:", "from 0 to 5,000,000"),
        (group("count = 1e30"), "scene:3:9: bodies.count:", "found 1e30"),
        (group("degree = 2"), "scene:3:10: bodies.degree:", "from 3"),
        (group("degree = 1000"), "scene:3:10: bodies.degree:", "limit is 20,000,000"),
        (group("radius = [1, 0.5]"), "scene:3:10: bodies.radius:", "[0.5, 1]"),
        (group("radius = 0"), "scene:3:10: bodies.radius:", "may start at 0"),
        (group("radius = 4.8"), "scene:3:10: bodies.radius:", "enlarge box"),
        (group("position = [0, 6, 0]"), "scene:3:12: bodies.position:", "outside the arena"),
        (group("orientation = [0, 0, 0, 0]"), "scene:3:15: bodies.orientation:", "[0, 0, 0, 1]"),
        (group("color = '#12345g'"), "scene:3:9: bodies.color:", "#e69f00"),
        (group("[[bodies]]\nspin = -1"), "scene:4:8: bodies.1.spin:", "from 0"),
        (refusal("version = 2\nnovelty = 1"), "scene:1:11: version:", "newer"),
        (refusal("[[bodies]]"), "scene:1:1: version:", "`version = 1`"),
        (refusal("version = 1"), "scene:1:1: bodies:", "[[bodies]]"),
    ];
    for (message, start, hint) in cases {
        assert!(message.starts_with(start) && message.contains(hint), "{message}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "version = 1\nbroad_phase = \"cube-sap\"\n[[bodies]]\ncount = 1000\n";
    let messy =
        "\u{feff}Version = 1\r\n\r\nBroad-Phase =\u{a0}'Cube_SAP' # é\r[Bodies]\r\n\tCOUNT = 1e3";
    let utf16: Vec<u8> = messy.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [clean.as_bytes(), b"# caf\xe9"].concat();
    let folder = tempfile::tempdir().unwrap();
    for bytes in [messy.as_bytes(), &utf16, &latin1] {
        let path = folder.path().join("scene.toml");
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(resolved(&Scene::load(path).unwrap()), resolved(&Scene::parse(clean).unwrap()));
    }
}

#[test]
fn set_changes_every_group_or_one_and_a_refused_change_leaves_no_trace() {
    let mut scene = Scene::parse("version = 1\n[[bodies]]\n[[bodies]]").unwrap();
    scene.set("bodies.count", 7).unwrap();
    scene.set("bodies.1.count", 9).unwrap();
    scene.set("octree.depth", 3).unwrap();
    scene.set("integrator", "midpoint").unwrap();
    for (key, value) in
        [("bodies.2.count", "1"), ("bodies.count", "many"), ("octree.depth.x", "1"), ("", "1")]
    {
        assert!(scene.set(key, value).is_err(), "{key}");
    }
    let spec = &scene.spec;
    assert_eq!((spec.bodies[0].count, spec.bodies[1].count, spec.octree.depth), (7, 9, 3));
    assert_eq!(spec.integrator, Some(Integrator::Midpoint));
}

#[test]
fn every_scene_in_the_folder_is_built_in_and_its_resolved_form_reads_back() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/scenes")).unwrap();
    assert_eq!(files.count(), builtin::ALL.len());
    for (name, text) in builtin::ALL {
        let text = resolved(&Scene::parse(text).unwrap_or_else(|error| panic!("{name}: {error}")));
        assert_eq!(resolved(&Scene::parse(&text).unwrap()), text);
    }
}

#[test]
fn a_key_that_a_kind_of_scene_ignores_causes_a_warning_only_if_it_is_changed() {
    let warnings = |tables: &str| {
        let top = "version = 1\nsleep = true\ncontinuous = true\ngrid.neighbors = 8";
        let scene = Scene::parse(&format!("{top}\n{tables}\ncount = 5")).unwrap();
        scene.spec.warnings(&crate::sim::world::World::new(&scene).unwrap())
    };
    assert_eq!(warnings("[boids]"), ["continuous has no effect on boids"]);
    assert_eq!(
        warnings("[particles]"),
        ["continuous has no effect on particles", "grid has no effect on particles"]
    );
}

#[test]
fn a_scene_stored_with_fewer_keys_migrates_to_the_current_saved_form() {
    let manifest = include_str!("../../tests/fixtures/v1/sweep/manifest.json");
    let manifest: Json = serde_json::from_str(manifest).unwrap();
    let stored = manifest["sweeps"][0]["scene"].as_str().unwrap();
    let current = resolved(&Scene::parse(stored).unwrap());
    assert_ne!(stored, current);
    assert_eq!(saved::migrate(stored), current);
    assert!(saved::with_first_defaults(stored).contains("continuous = false"));

    for (name, text) in builtin::ALL {
        let current = resolved(&Scene::parse(text).unwrap());
        assert_eq!(saved::migrate(&current), current, "{name}");
    }
    let migrated = saved::migrate("duration = 2.0\nnovelty = 1\n[[bodies]]\nmesh = 'gone.obj'");
    assert!(migrated.contains("novelty = 1") && migrated.contains("gone.obj"), "{migrated}");
    assert!(!migrated.contains("\nsteps"), "{migrated}");
    assert_eq!(saved::migrate("not = = TOML"), "not = = TOML");
}

/// The key, default and meaning in each row of the manual's section on one table.
fn manual_rows(path: &str) -> Vec<[&'static str; 3]> {
    let heading = if path.is_empty() { "Top-level".into() } else { format!("[{path}]") };
    let section = include_str!("../../docs/scenes.md")
        .split("\n## ")
        .find(|section| section.lines().next().unwrap().contains(&heading))
        .unwrap_or_else(|| panic!("the manual has no section on {heading}"));
    let rows = section.lines().filter(|line| line.starts_with("| `"));
    rows.map(|row| Vec::from_iter(row.split('|').map(str::trim))[1..4].try_into().unwrap())
        .collect()
}

/// Replaces each `[text](target)` with its text.
fn without_links(markdown: &str) -> String {
    let Some((before, after)) = markdown.split_once("](") else { return markdown.into() };
    let (start, text) = before.rsplit_once('[').unwrap();
    format!("{start}{text}{}", without_links(after.split_once(')').unwrap().1))
}

/// Makes every number a float, so that 1 equals 1.0.
fn as_floats(value: &Json) -> Json {
    match value {
        Json::Array(items) => items.iter().map(as_floats).collect(),
        _ => value.as_f64().map_or_else(|| value.clone(), Json::from),
    }
}

fn compare_with_manual(path: &str, keys: &[KeyInfo]) {
    let mut rows = manual_rows(path);
    for key in keys {
        let name = format!("{path}.{}", key.name).trim_start_matches('.').to_owned();
        if key.is_table() {
            compare_with_manual(&name, key.children);
        }
        let Some(row) = rows.iter().position(|row| row[0].trim_matches('`') == key.name) else {
            assert!(key.is_table(), "docs/scenes.md has no row for {name}");
            continue;
        };
        let [_, default, meaning] = rows.remove(row);
        assert_eq!(without_links(meaning), key.description, "{name}");
        match &key.default {
            KeyDefault::Required => assert_eq!(default, "required", "{name}"),
            KeyDefault::Described(words) => assert_eq!(default, *words, "{name}"),
            KeyDefault::Constant(value) => {
                let written = Node::parse_value(default.trim_matches('`'), &Place::argument(&name));
                assert_eq!(as_floats(&written.unwrap().to_json()), as_floats(value), "{name}");
            }
        }
    }
    assert!(rows.is_empty(), "docs/scenes.md has rows for undeclared keys: {rows:?}");
}

#[test]
fn the_manuals_tables_agree_with_the_declarations() {
    compare_with_manual("", Spec::keys());
}

#[test]
fn the_schema_has_the_declared_limits_defaults_and_descriptions() {
    let schema = schema::schema();
    assert_eq!(schema["required"], json!(["version"]));
    let top = &schema["properties"];
    let degree = &top["bodies"]["anyOf"][0]["items"]["properties"]["degree"];
    assert!(degree["minimum"] == 3 && degree["maximum"] == 1000);
    assert_eq!(top["dt"]["default"], 0.01);
    assert_eq!(top["boids"]["properties"]["device"]["enum"], json!(["cpu", "gpu"]));
    for table in ["particles", "boids", "grid", "octree", "sweep"] {
        for (key, shape) in top[table]["properties"].as_object().unwrap() {
            assert!(shape["description"].as_str().is_some_and(|words| words.len() > 5), "{key}");
        }
    }
}
