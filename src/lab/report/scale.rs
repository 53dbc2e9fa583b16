//! Chooses the varied key that runs along x, and where its values stand.

use serde_json::Value;

use super::words::{self, Quantity};
use crate::lab::sweep::design::{Axis, Design};

pub(super) struct Scale<'a> {
    /// Absent if only algorithms are varied, or nothing.
    pub axis: Option<&'a Axis>,
    pub quantity: Quantity,
    /// Each value's place along x, if the values are amounts. If not, they are numbered from 1.
    pub amounts: Option<Vec<f64>>,
    pub is_logarithmic: bool,
}

impl<'a> Scale<'a> {
    /// Prefers a key of the workload to one of the algorithm, and amounts to names.
    pub fn of(design: &'a Design) -> Self {
        let varied = || design.vary.iter().filter(|axis| axis.values.len() > 1);
        let amount = |algorithm| {
            varied().find(|axis| axis.is_algorithm() == algorithm && amounts(axis).is_some())
        };
        let named = varied().find(|axis| !axis.is_algorithm());
        let axis = amount(false).or(named).or(amount(true)
            .filter(|_| varied().count() > 1 || varied().any(|axis| axis.values.len() > 3)));
        let quantity = axis.map_or_else(Quantity::default, |axis| Quantity::of(&axis.key));
        let quantity = match axis.filter(|axis| amounts(axis).is_some()) {
            Some(axis) if axis.key.ends_with(".degree") => {
                Quantity { name: "number of triangles per body".into(), unit: "" }
            }
            Some(axis) if axis.values[0].as_array().is_some_and(|ends| ends.len() == 2) => {
                Quantity { name: format!("mean {}", quantity.name), ..quantity }
            }
            _ => quantity,
        };
        let amounts = axis.and_then(amounts);
        // A degree is judged as it was given, not by its triangles.
        let given = axis.and_then(|axis| axis.values.iter().map(Value::as_f64).collect());
        let is_logarithmic = amounts.clone().is_some_and(|all| is_geometric(given.unwrap_or(all)));
        Self { axis, quantity, amounts, is_logarithmic }
    }

    pub fn key(&self) -> Option<&'a str> {
        self.axis.map(|axis| axis.key.as_str())
    }

    /// One of the key's values: an amount without its unit, or else a name.
    pub fn label(&self, choice: usize) -> String {
        let Some(axis) = self.axis else { return String::new() };
        let value = &axis.values[choice];
        let is_derived =
            axis.key.ends_with(".degree") || value.as_array().is_some_and(|it| it.len() == 2);
        let place = self.amounts.as_ref().filter(|_| is_derived);
        // Rounded, so that the middle of 0.1 and 1.1 reads 0.6.
        let place = place.and_then(|all| format!("{:.9e}", all[choice]).parse::<f64>().ok());
        words::amount(&place.map_or_else(|| value.clone(), Value::from))
            .unwrap_or_else(|| words::setting(&axis.key, value))
    }

    /// A label, or a span of them, for a sentence: "5 to 50 bodies".
    pub fn phrase(&self, label: &str) -> String {
        match label.starts_with(|c: char| c.is_ascii_digit() || "−(".contains(c)) {
            true => self.quantity.phrase(label),
            false => label.into(),
        }
    }

    /// Where a point is, for a sentence: "with 50 bodies".
    pub fn at(&self, label: &str) -> String {
        match self.axis {
            Some(_) => format!("with {}", self.phrase(label)),
            None => "on this scene".into(),
        }
    }

    /// The heading of a table's first column.
    pub fn column(&self) -> String {
        self.quantity.label().trim_start_matches("number of ").into()
    }

    pub fn position(&self, value: &Value) -> Option<f64> {
        let choice = self.axis?.values.iter().position(|known| known == value)?;
        Some(self.amounts.as_ref().map_or(choice as f64 + 1.0, |amounts| amounts[choice]))
    }
}

/// A number for each value, all different. A range stands at its middle, a vector at its length,
/// and a degree at its triangles.
fn amounts(axis: &Axis) -> Option<Vec<f64>> {
    let amount = |value: &Value| match value {
        Value::Array(parts) => {
            match parts.iter().map(Value::as_f64).collect::<Option<Vec<_>>>()?[..] {
                [low, high] => Some((low + high) / 2.0),
                ref parts => Some(parts.iter().map(|part| part * part).sum::<f64>().sqrt()),
            }
        }
        _ if axis.key.ends_with(".degree") => {
            value.as_f64().map(|degree| 2.0 * degree * (degree - 1.0))
        }
        _ => value.as_f64().filter(|_| axis.key != "seed"),
    };
    let amounts: Vec<f64> = axis.values.iter().map(amount).collect::<Option<_>>()?;
    let mut sorted = amounts.clone();
    sorted.sort_by(f64::total_cmp);
    sorted.windows(2).all(|pair| pair[0] < pair[1]).then_some(amounts)
}

/// Whether the values are more evenly spaced on a logarithmic axis than on a linear one.
fn is_geometric(mut values: Vec<f64>) -> bool {
    values.sort_by(f64::total_cmp);
    let widest_gap = |place: fn(f64) -> f64| {
        let gaps = values.windows(2).map(|pair| place(pair[1]) - place(pair[0]));
        gaps.clone().fold(0.0, f64::max) / gaps.sum::<f64>()
    };
    values[0] > 0.0 && widest_gap(f64::ln) < widest_gap(|value| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_roughly_geometric_sequence_gets_a_logarithmic_axis() {
        let is = |values: &[f64]| is_geometric(values.into());
        assert!(
            is(&[1.0, 2.0, 4.0]) && is(&[0.1, 0.05, 0.025]) && is(&[1e2, 3e2, 1e3, 5e3, 2e4, 5e4])
        );
        assert!(!is(&[5.0, 10.0, 15.0]) && !is(&[3.0, 4.0, 6.0, 8.0, 10.0]));
        assert!(!is(&[0.0, 1.0, 10.0, 100.0]) && !is(&[1.0, 9.0]));
    }
}
