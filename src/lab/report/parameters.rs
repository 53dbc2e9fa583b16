//! What a sweep held constant, for a reader who has only the page.

use serde_json::Value;

use super::words::{self, Quantity, capitalised};
use crate::lab::sweep::manifest::Sweep;
use crate::lab::sweep::pipeline::Pipeline;
use crate::scene::document::Node;
use crate::scene::saved;

/// The keys that are listed even at their defaults, in any scene and in one of rigid bodies.
const ALWAYS: [&str; 7] = ["seed", "steps", "dt", "box", "broad_phase", "count", "dimensions"];
const WITH_BODIES: [&str; 8] =
    ["aabb_test", "narrow_phase", "response", "shape", "jaggedness", "radius", "speed", "spin"];
/// Keys that are saved with every group, although they seldom say anything about it.
const NEVER: [&str; 2] = ["version", "shapes"];
/// More groups than this are only counted.
const MAX_GROUPS: usize = 2;

/// Each parameter's name and value.
pub(super) fn parameters(sweep: &Sweep) -> Vec<[String; 2]> {
    let design = &sweep.design;
    let scene = settings(&design.scene);
    let defaults = settings(&saved::migrate("bodies = [{density = 1.0}]\n[particles]\n[boids]"));
    let group_of = |key: &str| key.split('.').find_map(|part| part.parse::<usize>().ok());
    let groups = scene.iter().filter_map(|(key, _)| group_of(key)).max().map_or(0, |it| it + 1);
    let is_varied = |key: &str| {
        design.vary.iter().any(|axis| {
            [key, &without_group(key)].contains(&axis.key.as_str())
                || (axis.key == Pipeline::KEY && Pipeline::SETS.contains(&key))
        })
    };
    let is_listed = |(key, value): &&(String, Value)| {
        let (table, name) = key.rsplit_once('.').unwrap_or(("", key));
        let has = |other| scene.iter().any(|it| it.0 == format!("{table}.{other}"));
        let is_replaced = ["shape", "jaggedness", "radius"].contains(&name) && has("mesh")
            || ["jaggedness", "radius"].contains(&name) && has("size");
        let is_default =
            defaults.iter().any(|it| without_group(&it.0) == without_group(key) && it.1 == *value);
        (ALWAYS.contains(&name) || (groups > 0 && WITH_BODIES.contains(&name)) || !is_default)
            && !(NEVER.contains(&name) || is_replaced || is_varied(key))
            && (groups <= MAX_GROUPS || group_of(key).is_none())
    };
    let row = |(key, value): &(String, Value)| {
        let key = if groups == 1 { without_group(key) } else { key.clone() };
        [capitalised(&Quantity::of(&key).name), words::value(&key, value)]
    };
    let mut rows: Vec<_> = scene.iter().filter(is_listed).map(row).collect();
    let held = design.vary.iter().filter(|axis| axis.values.len() == 1);
    rows.extend(held.map(|axis| row(&(axis.key.clone(), axis.values[0].clone()))));
    if groups > MAX_GROUPS {
        rows.push(["Groups of bodies".into(), groups.to_string()]);
    }
    rows.push(["Trials per point".into(), design.trials.to_string()]);
    rows.extend(design.threads.map(|threads| row(&("threads".into(), threads.into()))));
    rows
}

fn without_group(key: &str) -> String {
    Vec::from_iter(key.split('.').filter(|part| part.parse::<usize>().is_err())).join(".")
}

/// Each value of a saved scene under its whole key, such as `bodies.0.count`.
fn settings(saved: &str) -> Vec<(String, Value)> {
    fn flatten(key: &str, value: Value, all: &mut Vec<(String, Value)>) {
        let children: Vec<_> = match value {
            Value::Object(table) => table.into_iter().collect(),
            Value::Array(tables) if tables.iter().all(Value::is_object) => {
                (0..).map(|index: usize| index.to_string()).zip(tables).collect()
            }
            value => return all.push((key.into(), value)),
        };
        for (name, child) in children {
            flatten(format!("{key}.{name}").trim_start_matches('.'), child, all);
        }
    }
    let mut all = Vec::new();
    if let Ok(document) = Node::parse("", saved) {
        flatten("", document.to_json(), &mut all);
    }
    all
}
