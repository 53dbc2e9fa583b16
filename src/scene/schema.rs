//! A JSON Schema of the scene file. Types and ranges are noted as the reader asks for each key,
//! defaults are what it then fills in, and descriptions are the manual's. So none can drift.

use serde_json::{Map, Value, json};

use super::checked::Scene;
use super::keys::{self, TableKeys};

const MANUAL: &str = include_str!("../../docs/scenes.md");
/// Between them, these make the reader ask for every key.
const SAMPLES: [&str; 4] = [
    "[[bodies]]",
    "[particles]",
    "[boids]",
    "[[bodies]]\n[[sweep.published]]\nname = ''\nkey = ''\nat = '1'\nvalues = [1]",
];
/// Their defaults depend on other keys.
const DERIVED: [&str; 4] = ["bodies.count", "bodies.shapes", "particles.radius", "boids.min_speed"];

pub(crate) fn schema() -> Value {
    let parse =
        |tables| Scene::parse(&format!("version = 1\n{tables}")).expect("the sample is valid");
    let (scenes, mut shapes) = super::key_types::recording(|| SAMPLES.map(parse));
    let specs = scenes.map(|scene| serde_json::to_value(scene.spec).expect("a spec is plain data"));
    for (path, shape) in shapes.iter_mut().filter(|(path, _)| !DERIVED.contains(&path.as_str())) {
        let pointer = format!("/{}", path.replace("bodies.", "bodies.0.").replace('.', "/"));
        if let Some(default) =
            specs.iter().find_map(|spec| spec.pointer(&pointer).filter(|value| !value.is_null()))
        {
            shape["default"] = default.clone();
        }
    }
    for key in ["aabb_test", "sleep", "continuous", "audit_tunnelling", "bodies.at_rest"] {
        shapes[key]["default"] = ["aabb_test", "sleep"].contains(&key).into();
    }
    let mut schema = json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "A collision-lab scene"});
    if let (Some(schema), Value::Object(top)) = (schema.as_object_mut(), table(&keys::TOP, &shapes))
    {
        schema.extend(top);
    }
    schema["required"] = json!(["version"]);
    schema["oneOf"] = keys::KINDS.map(|kind| json!({"required": [kind]})).into();
    schema
}

fn table(known: &TableKeys, shapes: &Map<String, Value>) -> Value {
    let property = |&key: &&str| {
        let path = if known.name.is_empty() { key.into() } else { format!("{}.{key}", known.name) };
        let mut shape = match keys::TABLES.iter().find(|inner| inner.name == path) {
            Some(inner) if ["bodies", "published"].contains(&key) => {
                json!({"anyOf": [{"type": "array", "items": table(inner, shapes)}, table(inner, shapes)]})
            }
            Some(inner) => table(inner, shapes),
            None => shapes.get(&path).unwrap_or_else(|| panic!("{path} is never read")).clone(),
        };
        if let Some(meaning) = meaning(known.name, key) {
            shape["description"] = meaning.into();
        }
        (key.to_owned(), shape)
    };
    json!({"type": "object", "additionalProperties": false, "properties": Map::from_iter(known.keys.iter().map(property))})
}

/// The last cell of the key's row, in the manual's section on its table.
fn meaning(table: &str, key: &str) -> Option<&'static str> {
    let heading = if table.is_empty() { "Top-level".into() } else { format!("[{table}]") };
    let section = MANUAL
        .split("\n## ")
        .find(|section| section.lines().next().is_some_and(|line| line.contains(&heading)))?;
    let mut rows = section.lines().map(|row| row.split('|').map(str::trim).collect::<Vec<_>>());
    rows.find(|cells| cells.len() == 5 && cells[1].contains(&format!("`{key}`")))
        .map(|cells| cells[3])
}
