//! Each point's trials, summarised as means with intervals.

use super::fields::{self, Field};
use crate::formats::records::Record;
use crate::lab::statistics::{self, Estimate};
use crate::lab::sweep::design::Design;
use crate::lab::sweep::manifest::Sweep;
use crate::lab::sweep::results::point_fields;
use crate::lab::sweep::trial::Trial;

pub(super) struct Summary<'a> {
    pub design: &'a Design,
    pub point: usize,
    pub trials: &'a [Trial],
    /// Whether the point was left out as a repeat of another, whose trials these are.
    pub is_repeat: bool,
    /// Each finished trial's number, and its value of each field.
    values: Vec<(u32, Vec<f64>)>,
}

/// One for every point of the design, run or not. The sweep's trials must be sorted.
pub(super) fn summaries(sweep: &Sweep) -> Vec<Summary<'_>> {
    let first = |point| sweep.trials.partition_point(|trial| trial.point < point);
    let trials = |point| &sweep.trials[first(point)..first(point + 1)];
    let summary = |point| {
        // A point that repeats another takes that one's trials, unless the folder has its own.
        let source = if trials(point).is_empty() { sweep.design.original(point) } else { point };
        let values = |trial: &Trial| Some((trial.number, fields::values(trial.measurement()?)));
        Summary {
            design: &sweep.design,
            point,
            trials: trials(source),
            is_repeat: source != point,
            values: trials(source).iter().filter_map(values).collect(),
        }
    };
    (0..sweep.design.points()).map(summary).collect()
}

impl Summary<'_> {
    /// The number and the value of each trial that has one.
    pub fn samples(&self, field: Field) -> Vec<(u32, f64)> {
        let column = fields::ALL.iter().position(|known| *known == field);
        let samples = self.values.iter().filter_map(|(trial, all)| Some((*trial, all[column?])));
        samples.filter(|sample| !sample.1.is_nan()).collect()
    }

    /// The mean over the trials that finished.
    pub fn mean(&self, field: Field) -> Option<Estimate> {
        let values: Vec<_> = self.samples(field).iter().map(|sample| sample.1).collect();
        let is_signed = field.can_be_negative() || values.iter().any(|value| *value < 0.0);
        statistics::mean(&values).map(|mean| if is_signed { mean } else { mean.non_negative() })
    }

    /// Whether a value of the field at this point may be only rounding error.
    pub fn is_rounding(&self, field: Field, value: f64) -> bool {
        let first = self.trials.iter().find_map(Trial::measurement);
        value.abs() <= field.rounding(first.map_or(0.0, |first| first.energy_start.abs()))
    }

    /// Whether no trial failed or timed out. Otherwise the means would have survivorship bias.
    pub fn is_unbiased(&self) -> bool {
        self.values.len() == self.trials.len()
    }

    pub fn count(&self, status: &str) -> usize {
        self.trials.iter().filter(|trial| trial.status_and_detail().0 == status).count()
    }

    pub fn status(&self) -> &'static str {
        let worst = ["failed", "timeout"].into_iter().find(|status| self.count(status) > 0);
        worst.unwrap_or(if self.trials.len() < self.design.trials as usize {
            "missing"
        } else {
            "ok"
        })
    }

    pub fn record(&self) -> Record {
        let mut record = point_fields(self.design, self.point);
        record.insert("status".into(), self.status().into());
        record.extend(
            ["ok", "failed", "timeout"]
                .map(|status| (format!("trials_{status}"), self.count(status).into())),
        );
        record.insert(
            "timing".into(),
            if self.design.parallel { "parallel" } else { "serial" }.into(),
        );
        let device = self.trials.iter().find_map(|trial| trial.measurement()?.device.clone());
        record.insert("device".into(), device.into());
        for &field in fields::ALL.iter() {
            let mean = self.mean(field);
            let interval = mean.filter(|mean| mean.margin.is_some());
            let parts = [
                ("mean", mean.map(|m| m.value)),
                ("low", interval.map(Estimate::low)),
                ("high", interval.map(Estimate::high)),
            ];
            record.extend(
                parts.map(|(part, value)| (format!("{}_{part}", field.name()), value.into())),
            );
        }
        record
    }
}
