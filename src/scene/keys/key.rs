//! One key's declaration: a type of value, with a default.

use geometry::error::Result;
use serde_json::Value as Json;

use super::info::{KeyDefault, KeyInfo};
use super::reader::{Input, ReadContext, TableReader};

/// A type of value with its limits: how it is parsed, described in the schema, and saved.
pub(crate) trait ValueType: Sized {
    type Value;

    fn read(&self, input: &Input) -> Result<Self::Value>;

    fn schema(&self) -> Json;

    /// The form that [`read`](Self::read) turns back into `value`. Null leaves the key out.
    fn save(&self, value: &Self::Value) -> Json;

    /// The keys inside, if the value is a table or a list of tables.
    fn children(&self) -> &'static [KeyInfo] {
        &[]
    }

    /// A key that every scene must give.
    fn required<T>(self) -> Key<Self, T> {
        Key::new(self, None, None)
    }

    /// A key with a constant default.
    fn or<T>(self, default: Self::Value) -> Key<Self, T> {
        Key::new(self, Some(default), None)
    }

    /// A key whose default is described in `words`. It is read as zero or empty, unless it is
    /// [`derived`](Key::derived).
    fn or_described<T>(self, words: &'static str) -> Key<Self, T>
    where
        Self::Value: Default,
    {
        Key::new(self, Some(Self::Value::default()), Some(words))
    }

    /// A key that is read as `None` when it is left out. `words` say what that means.
    fn optional<T>(self, words: &'static str) -> Key<Optional<Self>, T> {
        Optional(self).or_described(words)
    }
}

/// The declaration of a key in a table that is read into a `T`.
pub(crate) struct Key<V: ValueType, T> {
    value_type: V,
    default: Option<V::Value>,
    default_words: Option<&'static str>,
    derive: Option<fn(&T) -> V::Value>,
    ignored_by: &'static [&'static str],
}

impl<V: ValueType, T> Key<V, T> {
    fn new(value_type: V, default: Option<V::Value>, default_words: Option<&'static str>) -> Self {
        Self { value_type, default, default_words, derive: None, ignored_by: &[] }
    }

    /// Computes the default from the table's other keys, once they have all been read. Derived
    /// defaults are computed in the order of their declarations.
    pub fn derived(self, derive: fn(&T) -> V::Value) -> Self {
        Self { derive: Some(derive), ..self }
    }

    /// Names the kinds of scene that warn if the key is changed, because it has no effect in them.
    pub fn ignored_by(self, kinds: &'static [&'static str]) -> Self {
        Self { ignored_by: kinds, ..self }
    }

    pub fn read(self, key: &str, table: &TableReader, context: &ReadContext) -> Result<V::Value> {
        match table.node.get(key) {
            Some(node) => self.value_type.read(&Input { table, key, node, context }),
            None => self.default.ok_or_else(|| table.error(key, "the key is missing")),
        }
    }

    /// The derived default, if the key has one and `table` leaves the key out.
    pub fn derived_default(self, key: &str, table: &TableReader, others: &T) -> Option<V::Value> {
        self.derive.filter(|_| !table.has(key)).map(|derive| derive(others))
    }

    pub fn save(self, value: &V::Value) -> Json {
        self.value_type.save(value)
    }

    pub fn info(self, name: &'static str, doc_lines: &[&str]) -> KeyInfo {
        let default = match (self.default_words, &self.default) {
            (Some(words), _) => KeyDefault::Described(words),
            (None, Some(value)) => KeyDefault::Constant(self.value_type.save(value)),
            (None, None) => KeyDefault::Required,
        };
        KeyInfo {
            name,
            description: Vec::from_iter(doc_lines.iter().map(|line| line.trim())).join(" "),
            default,
            schema: self.value_type.schema(),
            children: self.value_type.children(),
            ignored_by: self.ignored_by,
        }
    }
}

/// Ties a key to the types of its table and its field, so that a declaration need not repeat them.
pub(crate) fn typed<T, F, V: ValueType<Value = F>>(key: Key<V, T>) -> Key<V, T> {
    key
}

pub(crate) struct Optional<V>(V);

impl<V: ValueType> ValueType for Optional<V> {
    type Value = Option<V::Value>;

    fn read(&self, input: &Input) -> Result<Self::Value> {
        self.0.read(input).map(Some)
    }

    fn schema(&self) -> Json {
        self.0.schema()
    }

    fn save(&self, value: &Self::Value) -> Json {
        value.as_ref().map_or(Json::Null, |value| self.0.save(value))
    }

    fn children(&self) -> &'static [KeyInfo] {
        self.0.children()
    }
}
