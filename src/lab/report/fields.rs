//! The numeric fields that a report can summarise, chart and rank.

use std::fmt::Display;
use std::sync::LazyLock;

use geometry::error::{Error, Result};
use serde_json::Value;

use super::words::Quantity;
use crate::base::text::{duration, grouped, rounded};
use crate::formats::records::{self, Record};
use crate::lab::measure::Measurement;
use crate::lab::statistics::Estimate;

/// A field of `run`, or one that is derived from those.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Field(pub(super) &'static str);

pub(super) const TIME: Field = Field("step_seconds");
pub(super) const BROAD: Field = Field("broad_seconds");
pub(super) const NARROW: Field = Field("narrow_seconds");
pub(super) const MANIFOLD: Field = Field("manifold_seconds");
pub(super) const SOLVER: Field = Field("solver_seconds");
pub(super) const MOTION: Field = Field("motion_seconds");
pub(super) const POSSIBLE: Field = Field("possible_pairs");
pub(super) const CANDIDATES: Field = Field("candidate_pairs");
pub(super) const OVERLAPPING: Field = Field("overlapping_pairs");
pub(super) const CONTACTS: Field = Field("contacts");
pub(super) const TRIANGLES: Field = Field("triangle_tests_per_query");
pub(super) const MEAN_OVERLAP: Field = Field("mean_overlap");
pub(super) const WORST_OVERLAP: Field = Field("worst_overlap");
pub(super) const RATE: Field = Field("steps_per_second");
pub(super) const DRAWING: Field = Field("draw_seconds");
pub(super) const ALIGNMENT: Field = Field("alignment");
const SETUP: Field = Field("setup_seconds");
const ENERGY: Field = Field("energy_change");

/// The first columns of `summary.csv`, which scripts may know by position.
const LEADING: [Field; 16] = [
    TIME,
    BROAD,
    NARROW,
    MOTION,
    SETUP,
    POSSIBLE,
    CANDIDATES,
    OVERLAPPING,
    CONTACTS,
    TRIANGLES,
    ENERGY,
    MEAN_OVERLAP,
    WORST_OVERLAP,
    ALIGNMENT,
    DRAWING,
    RATE,
];

/// A field's name in words, and its unit. Any other is named by its own words.
const WORDS: &[(&str, &str, &str)] = &[
    ("step_seconds", "time per trial", "s"),
    ("broad_seconds", "broad-phase time", "s"),
    ("narrow_seconds", "narrow-phase time", "s"),
    ("manifold_seconds", "manifold time", "s"),
    ("solver_seconds", "solver time", "s"),
    ("motion_seconds", "integration time", "s"),
    ("setup_seconds", "set-up time", "s"),
    ("draw_seconds", "drawing time", "s"),
    ("preempted_seconds", "wait for a processor", "s"),
    ("steps_per_second", "step rate", "steps/s"),
    ("bodies", "number of bodies", ""),
    ("triangles", "number of triangles", ""),
    ("steps", "number of steps", ""),
    ("substeps_taken", "number of sub-steps", ""),
    ("possible_pairs", "number of possible pairs", ""),
    ("candidate_pairs", "number of candidate pairs", ""),
    ("overlapping_pairs", "number of overlapping pairs", ""),
    ("contacts", "number of contacts", ""),
    ("wall_contacts", "number of wall contacts", ""),
    ("missed_contacts", "number of missed contacts", ""),
    ("sleeping_bodies", "number of sleeping bodies", ""),
    ("volume_tests", "number of bounding-volume tests", ""),
    ("triangle_tests", "number of triangle tests", ""),
    ("triangle_tests_per_query", "number of triangle tests per overlapping pair", ""),
    ("energy_start", "initial energy", "J"),
    ("energy_end", "final energy", "J"),
    ("energy_change", "change in energy", "J"),
    ("energy_drift", "energy drift", "J"),
    ("integration_error", "integration error", "m"),
    ("mean_overlap", "mean penetration", "diameters"),
    ("worst_overlap", "deepest penetration", "diameters"),
];

/// Apart from times, a value or a relative difference this small is taken for rounding error.
pub(super) const ROUNDING: f64 = 1e-10;

static BLANK: LazyLock<Record> = LazyLock::new(|| serialised(&Measurement::default()));

/// Every field. One of a measurement's is numeric if it accepts a number.
pub(super) static ALL: LazyLock<Vec<Field>> = LazyLock::new(|| {
    let is_numeric = |name: &&String| {
        let mut record = BLANK.clone();
        record[*name] = 1.into();
        serde_json::from_value::<Measurement>(record.into()).is_ok()
    };
    let measured = BLANK.keys().filter(is_numeric).map(|name| Field(name));
    LEADING.into_iter().chain(measured.filter(|field| !LEADING.contains(field))).collect()
});

fn serialised(measurement: &Measurement) -> Record {
    records::of(measurement).swap_remove(0)
}

/// The value of each of [`ALL`], or NaN where it does not apply.
pub(super) fn values(m: &Measurement) -> Vec<f64> {
    let record = serialised(m);
    let value = |field: &Field| match *field {
        MOTION => Some(m.motion_seconds()),
        // Only a query whose AABBs overlap can get as far as the triangles.
        TRIANGLES => Some(m.triangle_tests? as f64 / m.overlapping_pairs? as f64),
        RATE => {
            (m.steps > 0).then(|| m.steps as f64 / (m.step_seconds + m.draw_seconds.unwrap_or(0.0)))
        }
        ENERGY => Some(m.energy_end - m.energy_start),
        Field(name) => record.get(name).and_then(Value::as_f64),
    };
    ALL.iter().map(|field| value(field).filter(|it| it.is_finite()).unwrap_or(f64::NAN)).collect()
}

impl Field {
    /// The field that a user names at `place`, in any letter case and with `-` or `_`.
    pub fn named(word: &str, place: impl Display) -> Result<Self> {
        let plain = word.trim().to_lowercase().replace('-', "_");
        ALL.iter().copied().find(|field| field.0 == plain).ok_or_else(|| {
            let names: Vec<_> = ALL.iter().map(|field| field.0).collect();
            let error = |cause| Error::at(place, format_args!("{word:?} {cause}"));
            match BLANK.contains_key(&plain) {
                true => error("is not a number, so it cannot be plotted").suggesting("", &names),
                false => error("is not an output field").suggesting(&plain, &names),
            }
        })
    }

    pub fn name(self) -> &'static str {
        self.0
    }

    fn is_duration(self) -> bool {
        self.0.ends_with("_seconds")
    }

    /// Whether it comes from a clock, and so varies even with the seed fixed.
    pub(super) fn is_timed(self) -> bool {
        self.is_duration() || self == RATE
    }

    pub(super) fn can_be_negative(self) -> bool {
        [ENERGY.0, "energy_start", "energy_end"].contains(&self.0) || self.0.contains("momentum")
    }

    /// The largest value that may be only rounding error, in a run with about this much energy.
    pub(super) fn rounding(self, energy: f64) -> f64 {
        match self.0 {
            _ if self.is_timed() => 0.0,
            "energy_drift" | "energy_change" => ROUNDING * energy.max(1.0),
            _ => ROUNDING,
        }
    }

    pub(super) fn quantity(self) -> Quantity {
        match WORDS.iter().find(|words| words.0 == self.0) {
            Some(&(_, name, unit)) => Quantity { name: name.into(), unit },
            None => Quantity { name: self.0.replace('_', " "), unit: "" },
        }
    }

    /// What a table's column holds, and the factor that converts a value to that unit.
    pub(super) fn in_table(self) -> (Quantity, f64) {
        let Quantity { name, unit } = self.quantity();
        let name = name.trim_start_matches("number of ").trim_end_matches(" per trial").into();
        match self.is_duration() {
            true => (Quantity { name, unit: "ms" }, 1e3),
            false => (Quantity { name, unit }, 1.0),
        }
    }

    /// A mean, and its interval if that has any width.
    pub(super) fn show(self, mean: Estimate) -> String {
        let [value, low, high] = [mean.value, mean.low(), mean.high()].map(|value| match value {
            0.0 => "0".into(),
            _ if self.is_duration() => duration(value),
            _ if (100.0..1e15).contains(&value)
                || (value.fract() == 0.0 && (0.0..100.0).contains(&value)) =>
            {
                grouped(value.round() as u64)
            }
            _ => rounded(value),
        });
        let value = if self.is_duration() { value } else { self.quantity().with_unit(&value) };
        if low == high { value } else { format!("{value} ({low} to {high})") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_of_a_measurement_is_a_field_and_no_text_is() {
        let measurement =
            Measurement { volume_tests: Some(7), bodies: 3, ..Measurement::default() };
        let value = |name| {
            let field = Field::named(name, "--plot").unwrap();
            values(&measurement)[ALL.iter().position(|it| *it == field).unwrap()]
        };
        assert_eq!(["volume_tests", "Bodies", "energy-change"].map(value), [7.0, 3.0, 0.0]);
        assert!(value("wall_contacts").is_nan() && value("triangle_tests_per_query").is_nan());
        for text in ["state_hash", "adapter"] {
            assert!(
                Field::named(text, "--plot")
                    .is_err_and(|error| error.message().contains("not a number"))
            );
        }
    }
}
