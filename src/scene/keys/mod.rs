//! The machinery for declaring scene keys.
//!
//! A key is declared once, in a [`scene_table!`](table::scene_table), with its name, type, limits,
//! default and description. Parsing, the JSON Schema, the saved form and the suggestions for an
//! unknown key are all derived from that declaration. To add a key, add it to its table and add its
//! row to `docs/scenes.md`, which a test compares with the declarations. To add a new type of value,
//! implement [`ValueType`](key::ValueType).

pub(super) mod info;
pub(super) mod key;
pub(super) mod reader;
pub(super) mod table;
pub(super) mod types;
