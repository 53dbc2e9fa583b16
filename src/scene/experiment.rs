//! The keys of a `[sweep]` table: what to vary, how often, and what was published.

use geometry::broad_phase::BroadPhaseKind;
use geometry::error::{Error, Result};
use geometry::named::{Named, named_enum};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::document::{Node, Place, Value, normalize_key};
use super::keys::key::ValueType;
use super::keys::reader::Input;
use super::keys::table::{scene_table, table_list};
use super::keys::types::{ChoiceName, Number, Text, choice, integer};
use super::overrides::Override;
use super::values;

scene_table! {
    #[derive(Clone, Debug)]
    pub(crate) struct Experiment {
        /// The report's heading.
        title: Option<String> = Text::ANY.optional("the folder's name"),
        /// A list of output fields to chart, fit and rank, as well as the time.
        plot: Vec<(String, Place)> = FieldNames.or_described("nothing"),
        /// The number of trials per point.
        trials: u32 = integer(1..=100_000).or(5),
        /// The time limit per trial, in seconds, including set-up.
        time_limit: Option<f64> = Number(1e-3..=1e9).optional("none"),
        /// A table of the keys to vary. Each has a TOML list, or a string in the syntax of
        /// `--vary`.
        vary: Vec<Varied> = VariedKeys.or_described("nothing"),
        /// Tables of figures from another source, which `--published` plots beside the results.
        published: Vec<Published> = table_list().or_described("nothing"),
        /// Tables of sweeps that make one report together.
        sections: Vec<Section> = table_list().numbered().or_described("none"),
    }
}

scene_table! {
    /// One of several sweeps of a scene.
    #[derive(Clone, Debug)]
    pub(crate) struct Section {
        /// The section's heading.
        title: String = Text::ANY.required(),
        /// A table of the scene keys that this section changes, as `--set` does.
        set: Vec<Override> = HeldKeys.or_described("nothing"),
        /// A table of the keys that this section varies, as `--vary` does.
        vary: Vec<Varied> = VariedKeys.or_described("nothing"),
        /// A list of further output fields for this section, as `--plot` gives.
        plot: Vec<(String, Place)> = FieldNames.or_described("nothing"),
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Varied {
    pub key: String,
    pub values: Vec<Node>,
}

scene_table! {
    /// Figures from another source, to plot beside a sweep's results.
    #[derive(Clone, Debug, Serialize, Deserialize)]
    pub(crate) struct Published {
        /// The label of the series.
        name: String = Text::ANY.required(),
        /// What was measured: `step_seconds`, `possible_pairs` or `candidate_pairs`.
        field: String =
            ChoiceName(choice::<PublishedField>()).or(PublishedField::StepSeconds.name().into()),
        /// The varied key that the figures are plotted against.
        key: String = Text(|input| Ok(normalize_key(&Text::ANY.read(input)?))).required(),
        /// The values of `key` that have figures, as a string in the syntax of `--vary`.
        at: String = Text::ANY.required(),
        /// The figure at each value in `at`.
        values: Vec<f64> = Figures.required(),
        /// The broad phase of the series that times are scaled to.
        broad_phase: Option<String> =
            ChoiceName(choice::<BroadPhaseKind>()).optional("the first series"),
    }
}

/// The name is only a label, so a sweep still resumes and merges after it has changed.
impl PartialEq for Published {
    fn eq(&self, other: &Self) -> bool {
        let Self { name: _, field, key, at, values, broad_phase } = self;
        (field, key, at, values, broad_phase)
            == (&other.field, &other.key, &other.at, &other.values, &other.broad_phase)
    }
}

named_enum! {
    pub(crate) enum PublishedField {
        StepSeconds = "step_seconds",
        PossiblePairs = "possible_pairs",
        CandidatePairs = "candidate_pairs",
    }
}

/// One name of an output field, or a list. The report checks the names, since it knows the fields,
/// so each keeps its place.
struct FieldNames;

impl ValueType for FieldNames {
    type Value = Vec<(String, Place)>;

    fn read(&self, input: &Input) -> Result<Self::Value> {
        let name = |item: &Node| match item.text() {
            Some(name) => Ok((name.into(), item.place.clone())),
            None => Err(input
                .error(format_args!("expected a field's name in quotes, found {item}"))
                .placed(&item.place)),
        };
        input.node.items().iter().map(name).collect()
    }

    fn schema(&self) -> Json {
        json!({"type": ["array", "string"], "items": {"type": "string"}})
    }

    fn save(&self, names: &Self::Value) -> Json {
        names.iter().map(|(name, _)| name.as_str()).collect()
    }
}

/// A table from the paths of keys to the values that each takes.
struct VariedKeys;

impl ValueType for VariedKeys {
    type Value = Vec<Varied>;

    fn read(&self, input: &Input) -> Result<Self::Value> {
        if !matches!(input.node.value, Value::Table(_)) {
            return Err(input
                .error("expected a table")
                .with_help("write [sweep.vary], then lines such as bodies.count = \"5..50:5\""));
        }
        let mut entries = Vec::new();
        flatten(input.node, "", &mut entries)?;
        let varied = |Override { key, node }| Ok(Varied { key, values: values::of(&node)? });
        entries.into_iter().map(varied).collect()
    }

    fn schema(&self) -> Json {
        json!({"type": "object"})
    }

    fn save(&self, vary: &Self::Value) -> Json {
        let values = |varied: &Varied| Json::from_iter(varied.values.iter().map(Node::to_json));
        vary.iter().map(|varied| (varied.key.clone(), values(varied))).collect()
    }
}

/// A table from the paths of keys to one value each.
struct HeldKeys;

impl ValueType for HeldKeys {
    type Value = Vec<Override>;

    fn read(&self, input: &Input) -> Result<Self::Value> {
        if !matches!(input.node.value, Value::Table(_)) {
            return Err(input
                .error("expected a table")
                .with_help("write lines such as set.bodies.count = 20"));
        }
        let mut entries = Vec::new();
        flatten(input.node, "", &mut entries)?;
        Ok(entries)
    }

    fn schema(&self) -> Json {
        json!({"type": "object"})
    }

    fn save(&self, set: &Self::Value) -> Json {
        set.iter().map(|held| (held.key.clone(), held.node.to_json())).collect()
    }
}

/// Unquoted, `bodies.count` is a table within a table; quoted, it is one key. Both mean the same.
fn flatten(node: &Node, key: &str, flat: &mut Vec<Override>) -> Result<()> {
    let Value::Table(entries) = &node.value else {
        if flat.iter().any(|known| known.key == key) {
            return Err(Error::at(&node.place, format_args!("{key}: the key is given twice")));
        }
        flat.push(Override { key: key.into(), node: node.clone() });
        return Ok(());
    };
    let dot = if key.is_empty() { "" } else { "." };
    entries
        .iter()
        .try_for_each(|entry| flatten(&entry.node, &format!("{key}{dot}{}", entry.key), flat))
}

/// A list with one number for each value in the same table's `at`.
struct Figures;

impl ValueType for Figures {
    type Value = Vec<f64>;

    fn read(&self, input: &Input) -> Result<Vec<f64>> {
        let at = input.table.node.get("at").expect("`at` is required, and is read first");
        let count = values::parse(at.text().unwrap_or(""), &at.place)?.len();
        let figures = match &input.node.value {
            Value::List(items) if items.len() == count => items
                .iter()
                .map(|item| item.number().filter(|number| (0.0..1e30).contains(number)))
                .collect(),
            _ => None,
        };
        figures.ok_or_else(|| {
            input.error(format_args!(
                "expected {count} numbers of 0 or more, one for each value of `at`"
            ))
        })
    }

    fn schema(&self) -> Json {
        json!({"type": "array", "items": {"type": "number", "minimum": 0}})
    }

    fn save(&self, figures: &Vec<f64>) -> Json {
        figures.as_slice().into()
    }
}
