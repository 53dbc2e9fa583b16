//! Looks up keys in one table of a document, and makes errors that name their place and path.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use geometry::error::{Error, Result};
use geometry::shape::mesh::Mesh;

use super::info::KeyInfo;
use crate::scene::document::{Node, Value};

/// Meshes in memory, by the names that `mesh` keys use.
pub(crate) type Meshes = BTreeMap<String, Arc<Mesh>>;

/// What reading a value may depend on, besides the document.
pub(crate) struct ReadContext<'a> {
    /// The folder that relative paths start from.
    pub folder: &'a Path,
    pub meshes: &'a Meshes,
    /// The top-level keys, which are searched for the table that a misplaced key belongs in.
    pub top_level: &'static [KeyInfo],
}

impl ReadContext<'_> {
    /// For tables that name no files.
    pub fn without_files(top_level: &'static [KeyInfo]) -> Self {
        static NO_MESHES: Meshes = Meshes::new();
        Self { folder: Path::new(""), meshes: &NO_MESHES, top_level }
    }
}

pub(crate) struct TableReader<'a> {
    pub node: &'a Node,
    /// The table's name in errors, such as `bodies.1`. Empty for the top level.
    path: String,
}

impl<'a> TableReader<'a> {
    pub fn top_level(document: &'a Node) -> Self {
        Self { node: document, path: String::new() }
    }

    /// The table under `key`, if there is one.
    pub fn child(&self, key: &str) -> Option<Self> {
        self.node.get(key).map(|node| Self { node, path: self.path_of(key) })
    }

    /// The tables under `key`, whether written as `[[key]]` or once as `[key]`.
    pub fn children(&self, key: &str) -> Vec<Self> {
        self.node.tables(key).iter().map(|node| Self { node, path: self.path_of(key) }).collect()
    }

    /// Like [`children`](Self::children), but if there are several, errors give their indices.
    pub fn numbered_children(&self, key: &str) -> Vec<Self> {
        let mut children = self.children(key);
        if children.len() > 1 {
            for (index, child) in children.iter_mut().enumerate() {
                child.path = format!("{}.{index}", child.path);
            }
        }
        children
    }

    pub fn has(&self, key: &str) -> bool {
        self.node.get(key).is_some()
    }

    /// An error at the key's value, or at the table if the key was left to its default.
    pub fn error(&self, key: &str, cause: impl Display) -> Error {
        let place = &self.node.get(key).unwrap_or(self.node).place;
        Error::at(place, format_args!("{}: {cause}", self.path_of(key)))
    }

    fn path_of(&self, key: &str) -> String {
        if self.path.is_empty() { key.into() } else { format!("{}.{key}", self.path) }
    }

    /// Rejects anything but a table whose keys are all `known`.
    pub fn check_keys(&self, known: &[KeyInfo], context: &ReadContext) -> Result<()> {
        let Value::Table(entries) = &self.node.value else {
            let cause = format_args!("{}: expected a table, found {}", self.path, self.node);
            return Err(Error::at(&self.node.place, cause));
        };
        let Some(unknown) = entries.iter().find(|entry| !declares(known, &entry.key)) else {
            return Ok(());
        };
        let key = unknown.key.as_str();
        let path = self.path_of(&key.escape_debug().to_string());
        let error = Error::at(&unknown.place, format_args!("{path}: unknown key"));
        if declares(context.top_level, key) {
            let help = format_args!("`{key}` is a top-level key: it goes above the first table");
            return Err(error.with_help(help));
        }
        // If several tables have the key, prefer one that the scene uses.
        let owners = || context.top_level.iter().filter(|table| declares(table.children, key));
        Err(match owners().find(|table| self.has(table.name)).or(owners().next()) {
            Some(KeyInfo { name, .. }) => error.with_help(format_args!(
                "did you mean `{name}.{key}`? It goes in the `{name}` table"
            )),
            None => error.suggesting(key, &Vec::from_iter(known.iter().map(|known| known.name))),
        })
    }
}

fn declares(keys: &[KeyInfo], name: &str) -> bool {
    keys.iter().any(|key| key.name == name)
}

/// One key's value as a scene gives it, before it is checked.
pub(crate) struct Input<'a> {
    pub table: &'a TableReader<'a>,
    pub key: &'a str,
    pub node: &'a Node,
    pub context: &'a ReadContext<'a>,
}

impl Input<'_> {
    pub fn error(&self, cause: impl Display) -> Error {
        self.table.error(self.key, cause)
    }

    /// The error for a value of the wrong type or out of range, with help for common mistakes.
    pub fn mismatch(&self, expected: impl Display) -> Error {
        let found: String = self.node.to_string().chars().take(60).collect();
        let error = self.error(format_args!("expected {expected}, found {found}"));
        match &self.node.value {
            Value::List(items) if items.len() > 3 => {
                error.with_help("if those are decimal commas, write points: 0.5")
            }
            Value::Text(text) if text.replace(',', ".").parse::<f64>().is_ok() => {
                error.with_help("write a number without quotes, and decimals with a point: 0.5")
            }
            _ => error,
        }
    }

    pub fn text(&self, expected: impl Display) -> Result<&str> {
        self.node.text().ok_or_else(|| self.mismatch(expected))
    }
}
