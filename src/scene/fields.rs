//! Reads checked values out of one table of a scene.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::Path;

use serde_json::json;

use super::document::{Node, Value};
use super::keys::{self, TableKeys};
use crate::base::error::{Error, ErrorKind, Result, closest};
use crate::base::named::Named;
use crate::base::text::grouped;

/// The lower and upper end of a range that values are sampled from uniformly.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) struct Span(pub [f64; 2]);

pub(super) struct Fields<'a> {
    pub node: &'a Node,
    /// What goes before a key's name in an error, such as `bodies.`.
    prefix: String,
}

impl<'a> Fields<'a> {
    /// Rejects anything but a table whose keys are all `known`.
    pub fn of(node: &'a Node, path: &str, known: &TableKeys) -> Result<Self> {
        let Value::Table(entries) = &node.value else {
            return Err(Error::at(
                &node.place,
                format_args!("{path}: expected a table, found {node}"),
            ));
        };
        let prefix = if path.is_empty() { String::new() } else { format!("{path}.") };
        let Some(unknown) = entries.iter().find(|entry| !known.keys.contains(&entry.key.as_str()))
        else {
            return Ok(Self { node, prefix });
        };
        let key = unknown.key.as_str();
        let error =
            Error::at(&unknown.place, format_args!("{prefix}{}: unknown key", key.escape_debug()));
        let homes = || {
            keys::TABLES
                .iter()
                .filter(|table| table.keys.contains(&key) && !table.name.contains('.'))
        };
        let home = homes().find(|table| node.get(table.name).is_some()).or(homes().next());
        Err(match (home, closest(key, known.keys)) {
            (Some(home), _) if home.name.is_empty() => error.with_help(format_args!(
                "`{key}` is a top-level key: it goes above the first table"
            )),
            (Some(home), _) => error.with_help(format_args!(
                "did you mean `{}.{key}`? It goes in the `{0}` table",
                home.name
            )),
            _ => error.suggesting(key, known.keys),
        })
    }

    /// The table under `known.name`, read by `read`, or nothing if it is absent.
    pub fn table<T>(
        &self,
        known: &TableKeys,
        read: impl FnOnce(&Fields) -> Result<T>,
    ) -> Result<T> {
        let empty = Node { value: Value::Table(Vec::new()), place: self.node.place.clone() };
        read(&Fields::of(self.node.get(known.name).unwrap_or(&empty), known.name, known)?)
    }

    /// An error at the key's value, or at the table if the key was left to its default.
    pub fn error(&self, key: &str, cause: impl Display) -> Error {
        let place = &self.node.get(key).unwrap_or(self.node).place;
        Error::at(place, format_args!("{}{key}: {cause}", self.prefix))
    }

    /// Tells the schema what a key may hold.
    pub fn holds(&self, key: &str, shape: impl FnOnce() -> serde_json::Value) {
        super::key_types::note(&self.prefix, key, shape);
    }

    fn read<T>(
        &self,
        key: &str,
        expected: impl Display,
        read: impl FnOnce(&Node) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(node) = self.node.get(key) else { return Ok(None) };
        read(node).map(Some).ok_or_else(|| {
            let found: String = node.to_string().chars().take(60).collect();
            let error = self.error(key, format_args!("expected {expected}, found {found}"));
            match &node.value {
                Value::List(items) if items.len() > 3 => {
                    error.with_help("if those are decimal commas, write points: 0.5")
                }
                Value::Text(text) if text.replace(',', ".").parse::<f64>().is_ok() => {
                    error.with_help("write a number without quotes, and decimals with a point: 0.5")
                }
                _ => error,
            }
        })
    }

    pub fn whole(&self, key: &str, range: RangeInclusive<u64>) -> Result<Option<u64>> {
        self.holds(
            key,
            || json!({"type": "integer", "minimum": range.start(), "maximum": range.end()}),
        );
        let expected = format_args!(
            "a whole number from {} to {}",
            grouped(*range.start()),
            grouped(*range.end())
        );
        self.read(key, expected, |node| {
            let whole = match node.value {
                Value::Integer(number) => number,
                Value::Float(number) if number.fract() == 0.0 => number as i128,
                _ => return None,
            };
            u64::try_from(whole).ok().filter(|whole| range.contains(whole))
        })
    }

    pub fn number(&self, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>> {
        self.holds(key, || number_shape(&range));
        self.read(key, format_args!("a number {}", between(&range)), |node| within(node, &range))
    }

    pub fn numbers<const N: usize>(
        &self,
        key: &str,
        range: RangeInclusive<f64>,
    ) -> Result<Option<[f64; N]>> {
        self.holds(key, || list_shape(N, &range));
        self.read(key, format_args!("a list of {N} numbers {}", between(&range)), |node| {
            list(node, &range)
        })
    }

    /// Like `numbers`, but one number stands for them all.
    pub fn one_or<const N: usize>(
        &self,
        key: &str,
        range: RangeInclusive<f64>,
    ) -> Result<Option<[f64; N]>> {
        self.holds(key, || json!({"anyOf": [number_shape(&range), list_shape(N, &range)]}));
        let expected = format_args!("one number or a list of {N}, {}", between(&range));
        self.read(key, expected, |node| {
            within(node, &range).map(|one| [one; N]).or_else(|| list(node, &range))
        })
    }

    pub fn span(&self, key: &str, range: RangeInclusive<f64>) -> Result<Option<Span>> {
        match self.one_or(key, range)? {
            Some([low, high]) if low > high => Err(self
                .error(key, format_args!("the range [{low}, {high}] is reversed"))
                .with_help(format_args!("write the lower end first: [{high}, {low}]"))),
            ends => Ok(ends.map(Span)),
        }
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.holds(key, || json!({"type": "boolean"}));
        self.read(key, "true or false", |node| match &node.value {
            Value::Flag(flag) => Some(*flag),
            Value::Text(word) => word.to_lowercase().parse().ok(),
            _ => None,
        })
    }

    pub fn text(&self, key: &str, expected: impl Display) -> Result<Option<String>> {
        self.holds(key, || json!({"type": "string"}));
        self.read(key, expected, |node| match &node.value {
            Value::Text(text) => Some(text.clone()),
            _ => None,
        })
    }

    /// The absolute path of the file that a key names.
    pub fn file_path(&self, key: &str, folder: &Path) -> Result<Option<String>> {
        let Some(name) = self.text(key, "a file name in quotes")? else { return Ok(None) };
        let path = folder.join(name);
        let found = path.canonicalize().map_err(|cause| {
            self.error(key, format_args!("cannot read {}: {cause}", path.display()))
                .of_kind(ErrorKind::Io(cause.kind()))
                .with_help(format_args!("a {key} path is relative to the scene file's folder"))
        })?;
        found
            .to_str()
            .map(|path| Some(path.into()))
            .ok_or_else(|| self.error(key, "the path is not Unicode"))
    }

    pub fn choice<T: Named>(&self, key: &str) -> Result<Option<T>> {
        let names: Vec<_> = T::ALL.iter().map(|choice| choice.name()).collect();
        let word = self.text(key, format_args!("one of {}", names.join(", ")))?;
        self.holds(key, || json!({"enum": names}));
        word.map(|word| T::from_name(&word, |cause| self.error(key, cause))).transpose()
    }
}

fn number_shape(range: &RangeInclusive<f64>) -> serde_json::Value {
    json!({"type": "number", "minimum": range.start(), "maximum": range.end()})
}

fn list_shape(count: usize, range: &RangeInclusive<f64>) -> serde_json::Value {
    json!({"type": "array", "items": number_shape(range), "minItems": count, "maxItems": count})
}

fn between(range: &RangeInclusive<f64>) -> String {
    let short = |end: f64| {
        if end == 0.0 || (1e-3..1e4).contains(&end.abs()) {
            format!("{end}")
        } else {
            format!("{end:e}")
        }
    };
    format!("from {} to {}", short(*range.start()), short(*range.end()))
}

fn within(node: &Node, range: &RangeInclusive<f64>) -> Option<f64> {
    node.number().filter(|number| range.contains(number))
}

fn list<const N: usize>(node: &Node, range: &RangeInclusive<f64>) -> Option<[f64; N]> {
    let Value::List(items) = &node.value else { return None };
    items.iter().map(|item| within(item, range)).collect::<Option<Vec<_>>>()?.try_into().ok()
}
