//! A key's declaration as plain data, for code that handles all keys alike.

use serde_json::Value as Json;

pub(crate) struct KeyInfo {
    pub name: &'static str,
    pub description: String,
    pub default: KeyDefault,
    /// The JSON Schema of the value, without the default and the description.
    pub schema: Json,
    /// The keys inside, if the value is a table or a list of tables.
    pub children: &'static [KeyInfo],
    /// The kinds of scene, such as `"boids"`, in which the key has no effect.
    pub ignored_by: &'static [&'static str],
}

/// What a key means when a scene leaves it out.
pub(crate) enum KeyDefault {
    Required,
    /// A value, in its saved form.
    Constant(Json),
    /// Words for a default that is not a value, or that depends on other keys.
    Described(&'static str),
}

impl KeyInfo {
    pub fn constant_default(&self) -> Option<&Json> {
        match &self.default {
            KeyDefault::Constant(value) => Some(value),
            KeyDefault::Required | KeyDefault::Described(_) => None,
        }
    }

    pub fn is_table(&self) -> bool {
        !self.children.is_empty()
    }
}
