//! The JSON Schema of a scene file.

use serde_json::{Value as Json, json};

use super::keys::table::Table;
use super::spec::{KINDS, Spec};

pub(crate) fn schema() -> Json {
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A collision-lab scene",
    });
    for (keyword, value) in Spec::schema().as_object().into_iter().flatten() {
        schema[keyword] = value.clone();
    }
    schema["oneOf"] = KINDS.map(|kind| json!({"required": [kind]})).into();
    schema
}
