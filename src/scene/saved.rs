//! The saved form of a scene: a scene file with every default written out.

use serde_json::{Map, Value as Json};

use super::document::Node;
use super::keys::info::KeyInfo;
use super::keys::table::Table;
use super::spec::Spec;

impl Spec {
    pub fn to_toml(&self) -> String {
        write(self.save()).expect("checked values fit in TOML")
    }
}

/// Migrates a saved scene to the current saved form, by adding the keys that it lacks at their
/// defaults. Sweeps compare their scenes as text, so a stored scene must be migrated first.
///
/// The scene is not checked, because the files that it names may be gone. Text that is not TOML is
/// returned as it is, and unknown keys are kept.
pub(crate) fn migrate(saved: &str) -> String {
    let Ok(Json::Object(mut table)) = Node::parse("", saved).map(|document| document.to_json())
    else {
        return saved.into();
    };
    add_defaults(&mut table, Spec::keys());
    write(table).unwrap_or_else(|_| saved.into())
}

/// Also puts the keys in the order of their declarations.
fn add_defaults(table: &mut Map<String, Json>, keys: &[KeyInfo]) {
    let mut stored = std::mem::take(table);
    for key in keys {
        let value = stored.shift_remove(key.name).or_else(|| key.constant_default().cloned());
        let Some(mut value) = value else { continue };
        let items = match &mut value {
            Json::Array(items) => items.as_mut_slice(),
            single => std::slice::from_mut(single),
        };
        for child in items.iter_mut().filter_map(Json::as_object_mut) {
            add_defaults(child, key.children);
        }
        table.insert(key.name.into(), value);
    }
    table.extend(stored);
}

fn write(mut table: Map<String, Json>) -> Result<String, toml::ser::Error> {
    // `steps` is computed from `duration`, and a file may not have both.
    if table.contains_key("duration") {
        table.shift_remove("steps");
    }
    toml::to_string(&table)
}
