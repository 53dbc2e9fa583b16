//! The saved form of a scene: a scene file with every default written out.

use geometry::math::Vec3;
use serde_json::{Map, Value as Json, json};

use super::bodies::{DEFAULT_DEGREE, Group};
use super::document::Node;
use super::keys::info::KeyInfo;
use super::keys::table::Table;
use super::spec::Spec;
use crate::sim::settings::Response;

impl Spec {
    pub fn to_toml(&self) -> String {
        write(self.save()).expect("checked values fit in TOML")
    }

    /// Whether it is sure to move as it did under the first revision of the physics, with any seed.
    pub fn has_first_physics(&self) -> bool {
        let settings = self.settings();
        let has_old_steps = self.substeps.is_some() || settings.substeps == 1;
        if self.bodies.is_empty() {
            return has_old_steps;
        }
        let moving = || self.bodies.iter().filter(|group| !group.fixed);
        let speed =
            |it: &Group| it.velocity.map_or(it.speed.0[1], |given| Vec3::from(given).norm());
        let fall: f64 = (0..3).map(|k| 2.0 * self.gravity[k].abs() * self.sides[k]).sum();
        let travel =
            (moving().map(speed).fold(0.0, f64::max).powi(2) + fall).sqrt() * settings.substep();
        let has_old_detection = match self.continuous {
            Some(false) => true,
            Some(true) => self.bodies.iter().all(Group::is_jagged_spheres),
            None => moving().all(|it| it.is_jagged_spheres() && travel <= it.radius.0[0]),
        };
        let is_kinematic = |it: &Group| it.fixed && it.velocity.or(it.angular_velocity).is_some();
        self.response == Response::Reflect
            && (self.integrator.is_some() || self.gravity == [0.0; 3])
            && has_old_detection
            && !self.bodies.iter().any(is_kinematic)
    }
}

/// Migrates a saved scene to the current saved form, by adding the keys that it lacks at their
/// defaults. Sweeps compare their scenes as text, so a stored scene must be migrated first.
///
/// The scene is not checked, because the files that it names may be gone. Text that is not TOML is
/// returned as it is, and unknown keys are kept.
pub(crate) fn migrate(saved: &str) -> String {
    edited(saved, |_| ())
}

/// Like [`migrate`], and gives each key that is left to the lab the value that it had under the first
/// revision of the physics.
pub(crate) fn with_first_defaults(saved: &str) -> String {
    edited(saved, |table| {
        let defaults =
            [("substeps", json!(1)), ("integrator", json!("euler")), ("continuous", json!(false))];
        for (key, value) in defaults {
            if table.get(key).is_none_or(|it| it == "auto") {
                table.insert(key.into(), value);
            }
        }
        let groups = table.get_mut("bodies").and_then(Json::as_array_mut).into_iter().flatten();
        for group in groups.filter_map(Json::as_object_mut) {
            group.entry("degree").or_insert(DEFAULT_DEGREE.into());
        }
    })
}

fn edited(saved: &str, edit: impl FnOnce(&mut Map<String, Json>)) -> String {
    let Ok(Json::Object(mut table)) = Node::parse("", saved).map(|document| document.to_json())
    else {
        return saved.into();
    };
    edit(&mut table);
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
