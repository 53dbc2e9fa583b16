//! Tables of keys, the macro that declares one, and tables as the values of other keys.

use std::marker::PhantomData;

use geometry::error::Result;
use serde_json::{Map, Value as Json, json};

use super::info::{KeyDefault, KeyInfo};
use super::key::ValueType;
use super::reader::{Input, ReadContext, TableReader};
use crate::scene::document::Node;

/// A struct with one field for each key of a table. [`scene_table!`] implements it.
pub(crate) trait Table: Sized {
    fn keys() -> &'static [KeyInfo];

    /// Reads each declared key, without looking for unknown ones.
    fn read_values(table: &TableReader, context: &ReadContext) -> Result<Self>;

    /// The saved form of each key, in the order of [`keys`](Self::keys).
    fn saved_values(&self) -> Vec<Json>;

    fn read(table: &TableReader, context: &ReadContext) -> Result<Self> {
        table.check_keys(Self::keys(), context)?;
        Self::read_values(table, context)
    }

    /// Reads the table under `key`, or gives the defaults if there is none.
    fn read_child(parent: &TableReader, key: &str, context: &ReadContext) -> Result<Self> {
        parent.child(key).map_or_else(|| Ok(Self::defaults()), |table| Self::read(&table, context))
    }

    /// Panics if the table has a required key.
    fn defaults() -> Self {
        let empty = Node::empty_table();
        Self::read_values(&TableReader::top_level(&empty), &ReadContext::without_files(&[]))
            .expect("every key has a default")
    }

    fn save(&self) -> Map<String, Json> {
        let names = Self::keys().iter().map(|key| key.name.to_owned());
        names.zip(self.saved_values()).filter(|(_, value)| !value.is_null()).collect()
    }

    fn schema() -> Json {
        let property = |key: &KeyInfo| {
            let mut schema = key.schema.clone();
            schema["description"] = key.description.as_str().into();
            match &key.default {
                _ if key.is_table() => {}
                KeyDefault::Constant(value) => schema["default"] = value.clone(),
                KeyDefault::Described(words) => {
                    schema["description"] = format!("{} Default: {words}.", key.description).into();
                }
                KeyDefault::Required => {}
            }
            (key.name.to_owned(), schema)
        };
        let properties = Map::from_iter(Self::keys().iter().map(property));
        let mut schema =
            json!({"type": "object", "additionalProperties": false, "properties": properties});
        let required =
            Self::keys().iter().filter(|key| matches!(key.default, KeyDefault::Required));
        let required: Vec<_> = required.map(|key| key.name).collect();
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        schema
    }
}

/// Declares the keys of a table, and implements [`Table`] for the struct that holds their values.
///
/// Each key is a doc comment, which is its description, then `field: Type = declaration,`. Write
/// `field as "name"` if the key's name is not the field's. With `struct Name { … }` the macro also
/// defines the struct. With `impl Name { … }` the struct belongs to a lower layer.
macro_rules! scene_table {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $table:ident {
            $($(#[doc = $doc:literal])+ $field:ident $(as $name:literal)?: $type:ty = $key:expr,)+
        }
    ) => {
        $(#[$attribute])*
        $visibility struct $table {
            $($(#[doc = $doc])+ pub $field: $type,)+
        }

        scene_table!(impl $table { $($(#[doc = $doc])+ $field $(as $name)?: $type = $key,)+ });
    };
    (
        impl $table:ident {
            $($(#[doc = $doc:literal])+ $field:ident $(as $name:literal)?: $type:ty = $key:expr,)+
        }
    ) => {
        const _: () = {
            use std::sync::LazyLock;

            use geometry::error::Result;
            use $crate::scene::keys::info::KeyInfo;
            use $crate::scene::keys::key::typed;
            use $crate::scene::keys::reader::{ReadContext, TableReader};

            impl $crate::scene::keys::table::Table for $table {
                fn keys() -> &'static [KeyInfo] {
                    static KEYS: LazyLock<Vec<KeyInfo>> = LazyLock::new(|| vec![$(
                        typed::<$table, $type, _>($key)
                            .info(scene_table!(@name $field $($name)?), &[$($doc),+])
                    ),+]);
                    &KEYS
                }

                fn read_values(table: &TableReader, context: &ReadContext) -> Result<Self> {
                    let mut values = Self {$(
                        $field: typed::<Self, $type, _>($key)
                            .read(scene_table!(@name $field $($name)?), table, context)?
                    ),+};
                    $(if let Some(value) = typed::<Self, $type, _>($key)
                        .derived_default(scene_table!(@name $field $($name)?), table, &values)
                    {
                        values.$field = value;
                    })+
                    Ok(values)
                }

                fn saved_values(&self) -> Vec<serde_json::Value> {
                    vec![$(typed::<Self, $type, _>($key).save(&self.$field)),+]
                }
            }
        };
    };
    (@name $field:ident) => { stringify!($field) };
    (@name $field:ident $name:literal) => { $name };
}
pub(crate) use scene_table;

pub(crate) struct Subtable<T>(PhantomData<T>);

/// A table within a table: `[key]`.
pub(crate) fn subtable<T>() -> Subtable<T> {
    Subtable(PhantomData)
}

impl<T: Table> ValueType for Subtable<T> {
    type Value = T;

    fn read(&self, input: &Input) -> Result<T> {
        T::read_child(input.table, input.key, input.context)
    }

    fn schema(&self) -> Json {
        T::schema()
    }

    fn save(&self, value: &T) -> Json {
        value.save().into()
    }

    fn children(&self) -> &'static [KeyInfo] {
        T::keys()
    }
}

pub(crate) struct TableList<T> {
    is_numbered: bool,
    table: PhantomData<T>,
}

/// Any number of tables: `[[key]]`, or `[key]` for one.
pub(crate) fn table_list<T>() -> TableList<T> {
    TableList { is_numbered: false, table: PhantomData }
}

impl<T> TableList<T> {
    /// Makes errors give the index of the table, if there are several.
    pub fn numbered(self) -> Self {
        Self { is_numbered: true, ..self }
    }
}

impl<T: Table> ValueType for TableList<T> {
    type Value = Vec<T>;

    fn read(&self, input: &Input) -> Result<Vec<T>> {
        let tables = match self.is_numbered {
            true => input.table.numbered_children(input.key),
            false => input.table.children(input.key),
        };
        tables.iter().map(|table| T::read(table, input.context)).collect()
    }

    fn schema(&self) -> Json {
        json!({"anyOf": [{"type": "array", "items": T::schema()}, T::schema()]})
    }

    fn save(&self, tables: &Vec<T>) -> Json {
        if tables.is_empty() { Json::Null } else { tables.iter().map(T::save).collect() }
    }

    fn children(&self) -> &'static [KeyInfo] {
        T::keys()
    }
}

pub(crate) struct Deferred<T>(PhantomData<T>);

/// A table that is known to the schema and to suggestions, but that its user reads separately.
pub(crate) fn deferred<T>() -> Deferred<T> {
    Deferred(PhantomData)
}

impl<T: Table> ValueType for Deferred<T> {
    type Value = ();

    fn read(&self, _: &Input) -> Result<()> {
        Ok(())
    }

    fn schema(&self) -> Json {
        T::schema()
    }

    fn save(&self, (): &()) -> Json {
        Json::Null
    }

    fn children(&self) -> &'static [KeyInfo] {
        T::keys()
    }
}
