//! A scene's `[sweep]` table: what to vary, how often, and what was published.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::document::{Node, Place, Value};
use super::fields::Fields;
use super::{keys, values};
use crate::base::error::{Error, Result};
use crate::base::named::{Named, named_enum};
use crate::collision::broad_phase::BroadPhaseKind;

#[derive(Clone, Debug)]
pub(crate) struct Experiment {
    pub title: Option<String>,
    /// The names of output fields to chart. The report checks them, since it knows the fields.
    pub plot: Vec<(String, Place)>,
    pub trials: u32,
    /// Seconds for one trial, with its set-up.
    pub time_limit: Option<f64>,
    pub vary: Vec<Varied>,
    pub published: Vec<Published>,
}

#[derive(Clone, Debug)]
pub(crate) struct Varied {
    pub key: String,
    pub values: Vec<Node>,
}

/// Someone else's figures, to draw beside ours.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Published {
    pub name: String,
    pub field: String,
    /// The figures are for the values `at` of the varied `key`.
    pub key: String,
    pub at: String,
    pub values: Vec<f64>,
    /// The series that times are scaled to.
    pub broad_phase: Option<String>,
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

pub(super) fn read(document: &Node) -> Result<Experiment> {
    Fields::of(document, "", &keys::TOP)?.table(&keys::SWEEP, |sweep| {
        sweep.holds("vary", || json!({"type": "object"}));
        let mut vary = Vec::new();
        if let Some(table) = sweep.node.get("vary") {
            if !matches!(table.value, Value::Table(_)) {
                return Err(sweep.error("vary", "expected a table").with_help(
                    "write [sweep.vary], then lines such as bodies.count = \"5..50:5\"",
                ));
            }
            flatten(table, "", &mut vary)?;
        }
        Ok(Experiment {
            title: sweep.text("title", "text in quotes")?,
            plot: plot(sweep)?,
            trials: sweep.whole("trials", 1..=100_000)?.unwrap_or(5) as u32,
            time_limit: sweep.number("time_limit", 1e-3..=1e9)?,
            vary,
            published: sweep
                .node
                .tables("published")
                .iter()
                .map(published)
                .collect::<Result<_>>()?,
        })
    })
}

fn plot(sweep: &Fields) -> Result<Vec<(String, Place)>> {
    sweep.holds("plot", || json!({"type": ["array", "string"], "items": {"type": "string"}}));
    let items = match sweep.node.get("plot") {
        Some(Node { value: Value::List(items), .. }) => items.iter().collect(),
        one => Vec::from_iter(one),
    };
    let name = |item: &Node| match &item.value {
        Value::Text(name) => Ok((name.clone(), item.place.clone())),
        _ => Err(Error::at(
            &item.place,
            format_args!("sweep.plot: expected a field's name in quotes, found {item}"),
        )),
    };
    items.into_iter().map(name).collect()
}

/// Unquoted, `bodies.count` is a table within a table; quoted, it is one key. Both mean the same.
fn flatten(node: &Node, key: &str, vary: &mut Vec<Varied>) -> Result<()> {
    let Value::Table(entries) = &node.value else {
        if vary.iter().any(|varied| varied.key == key) {
            return Err(Error::at(&node.place, format_args!("{key}: the key is varied twice")));
        }
        vary.push(Varied { key: key.into(), values: values::of(node)? });
        return Ok(());
    };
    let dot = if key.is_empty() { "" } else { "." };
    entries
        .iter()
        .try_for_each(|entry| flatten(&entry.node, &format!("{key}{dot}{}", entry.key), vary))
}

fn published(node: &Node) -> Result<Published> {
    let fields = Fields::of(node, "sweep.published", &keys::PUBLISHED)?;
    let missing = |key| fields.error(key, "the key is missing");
    let text = |key| fields.text(key, "text in quotes")?.ok_or_else(|| missing(key));
    fields.holds("values", || json!({"type": "array", "items": {"type": "number", "minimum": 0}}));
    let at = text("at")?;
    let count = values::parse(&at, &node.get("at").unwrap_or(node).place)?.len();
    let values = match node.get("values").map(|values| &values.value) {
        Some(Value::List(items)) if items.len() == count => items
            .iter()
            .map(|item| item.number().filter(|number| (0.0..1e30).contains(number)))
            .collect(),
        _ => None,
    };
    let wrong = || {
        fields.error(
            "values",
            format_args!("expected {count} numbers of 0 or more, one for each value of `at`"),
        )
    };
    Ok(Published {
        name: text("name")?,
        field: fields.choice("field")?.unwrap_or(PublishedField::StepSeconds).name().into(),
        key: super::document::plain_key(&text("key")?),
        at,
        values: values.ok_or_else(wrong)?,
        broad_phase: fields
            .choice::<BroadPhaseKind>("broad_phase")?
            .map(|phase| phase.name().into()),
    })
}
