//! A scene's TOML as a tree in which every key and value remembers where it was written.

use std::fmt::{self, Display};
use std::sync::Arc;

use geometry::error::{Error, Result};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

#[derive(Debug)]
struct Source {
    name: String,
    /// The contents of a file, for counting lines. `None` for a command-line argument.
    text: Option<String>,
}

/// A place in a file, or a command-line argument.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    source: Arc<Source>,
    offset: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub value: Value,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Text(String),
    Integer(i128),
    Float(f64),
    Boolean(bool),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// In lower case, with `_` between words.
    pub key: String,
    pub place: Place,
    pub node: Node,
}

/// A key in lower case, with `_` between words.
pub(crate) fn normalize_key(key: &str) -> String {
    key.trim().to_lowercase().replace('-', "_")
}

impl Place {
    pub fn argument(name: impl Display) -> Self {
        Self { source: Arc::new(Source { name: name.to_string(), text: None }), offset: 0 }
    }

    /// The whole text of the file that it is in.
    pub fn file_text(&self) -> Option<&str> {
        self.source.text.as_deref()
    }

    fn at_offset(&self, offset: usize) -> Self {
        Self { source: self.source.clone(), offset }
    }

    /// The text before this place, and the whole of its line.
    fn context(&self) -> Option<(&str, &str)> {
        let text = self.file_text()?;
        let before = &text[..text.floor_char_boundary(self.offset)];
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Some((before, text[start..].lines().next().unwrap_or("")))
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source.name)?;
        let Some((before, _)) = self.context() else { return Ok(()) };
        let column = before.chars().rev().take_while(|&c| c != '\n').count();
        write!(f, ":{}:{}", before.matches('\n').count() + 1, column + 1)
    }
}

impl Node {
    pub fn empty_table() -> Self {
        Self { value: Value::Table(Vec::new()), place: Place::argument("") }
    }

    /// Parses a whole file, which errors will call `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        // Text pasted from a web page or a word processor often has no-break spaces and U+2212
        // minus signs.
        let text = text.replace(['\u{a0}', '\u{202f}'], " ").replace('\u{2212}', "-");
        let source = Arc::new(Source { name: name.into(), text: Some(text.clone()) });
        let file = Place { source, offset: 0 };
        let table = DeTable::parse(&text).map_err(|error| {
            syntax_error(
                &file.at_offset(error.span().map_or(0, |span| span.start)),
                error.message(),
            )
        })?;
        Self::convert(Spanned::new(0..0, DeValue::Table(table.into_inner())), &file)
    }

    /// Parses one value from the command line: TOML, or else a bare word.
    pub fn parse_value(text: &str, place: &Place) -> Result<Self> {
        match DeValue::parse(text.trim()) {
            Ok(value) => Self::convert(value, place),
            Err(_) => Ok(Self { value: Value::Text(text.trim().into()), place: place.clone() }),
        }
    }

    fn convert(value: Spanned<DeValue>, file: &Place) -> Result<Self> {
        let place = file.at_offset(value.span().start);
        let value = match value.into_inner() {
            DeValue::String(text) => Value::Text(text.into_owned()),
            DeValue::Datetime(date) => Value::Text(date.to_string()),
            DeValue::Boolean(boolean) => Value::Boolean(boolean),
            DeValue::Float(number) => Value::Float(number.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                .map_or_else(
                    |_| Value::Float(number.as_str().parse().unwrap_or(f64::INFINITY)),
                    Value::Integer,
                ),
            DeValue::Array(items) => Value::List(
                items.into_iter().map(|item| Self::convert(item, file)).collect::<Result<_>>()?,
            ),
            DeValue::Table(table) => {
                let mut pairs: Vec<_> = table.into_iter().collect();
                pairs.sort_by_key(|(key, _)| key.span().start);
                let mut seen = std::collections::HashSet::new();
                let entries = pairs.into_iter().map(|(key, value)| {
                    let place = file.at_offset(key.span().start);
                    let key = normalize_key(key.get_ref());
                    if !seen.insert(key.clone()) {
                        return Err(Error::at(
                            &place,
                            format_args!("{key}: the key is given twice, spelt two ways"),
                        ));
                    }
                    Ok(Entry { key, place, node: Self::convert(value, file)? })
                });
                Value::Table(entries.collect::<Result<_>>()?)
            }
        };
        Ok(Self { value, place })
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Table(entries) = &self.value else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    /// A copy of this table, without one key.
    pub fn without(&self, key: &str) -> Self {
        let Value::Table(entries) = &self.value else { return self.clone() };
        let kept = entries.iter().filter(|entry| entry.key != key).cloned().collect();
        Self { value: Value::Table(kept), place: self.place.clone() }
    }

    /// The tables under `key`, whether written as `[[key]]` or once as `[key]`.
    pub fn tables(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// The items of a list. Any other value counts as a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Text(text) => text.clone().into(),
            Value::Integer(number) => {
                i64::try_from(*number).map_or((*number as f64).into(), Into::into)
            }
            Value::Float(number) => (*number).into(),
            Value::Boolean(boolean) => (*boolean).into(),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Table(entries) => {
                entries.iter().map(|entry| (entry.key.clone(), entry.node.to_json())).collect()
            }
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<f64> {
        match self.value {
            Value::Integer(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        }
    }
}

/// The value as it would be written in TOML.
impl Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Value::Text(text) => write!(f, "{text:?}"),
            Value::Integer(number) => write!(f, "{number}"),
            Value::Float(number) if number.is_nan() => f.write_str("nan"),
            Value::Float(number) => write!(f, "{number:?}"),
            Value::Boolean(boolean) => write!(f, "{boolean}"),
            Value::List(items) => {
                write!(f, "[{}]", items.iter().map(Node::to_string).collect::<Vec<_>>().join(", "))
            }
            Value::Table(_) => f.write_str("a table"),
        }
    }
}

/// Adds the key, and a guess at the mistake, to the parser's own message.
fn syntax_error(place: &Place, message: &str) -> Error {
    let line = place.context().map_or("", |(_, line)| line);
    let line = line.split('#').next().unwrap_or("").trim();
    let Some((key, value)) = line.split_once('=').map(|(key, value)| (key.trim(), value.trim()))
    else {
        let error = Error::at(place, message);
        return match line.starts_with(['[', ']']) {
            true => error,
            false => error
                .with_help("a line is `key = value`, a `[table]`, or a comment that starts with #"),
        };
    };
    let error =
        Error::at(place, format_args!("{}: {message}", key.chars().take(40).collect::<String>()));
    let decimal_comma =
        |three: &[u8]| three[0].is_ascii_digit() && three[1] == b',' && three[2].is_ascii_digit();
    if value.contains(['“', '”', '‘', '’', '„']) {
        error.with_help("use straight quotes: \"")
    } else if value.contains(';') {
        error.with_help("separate a list's items with commas, write decimals with a point, and end no line with `;`")
    } else if !value.starts_with('[') && value.as_bytes().windows(3).any(decimal_comma) {
        error.with_help("write decimals with a point (0.5), thousands with no comma (1000), and a list in brackets")
    } else if ["true", "false"].contains(&value.to_lowercase().as_str())
        && value != value.to_lowercase()
    {
        error.with_help(format_args!("write it in lower case: {}", value.to_lowercase()))
    } else if value.starts_with(char::is_alphabetic) && message.contains("quot") {
        error.with_help(format_args!("put a word in quotes: {key} = {value:?}"))
    } else {
        error
    }
}
