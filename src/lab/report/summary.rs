//! Each point's trials, summarised as means with intervals.

use crate::lab::measure::Measurement;
use crate::lab::records::Record;
use crate::lab::statistics::{self, Estimate};
use crate::lab::sweep::design::Design;
use crate::lab::sweep::manifest::Sweep;
use crate::lab::sweep::results::point_fields;
use crate::lab::sweep::trial::Trial;

#[derive(Clone, Copy)]
pub(super) struct Metric {
    pub name: &'static str,
    of: fn(&Measurement) -> Option<f64>,
}

pub(super) const TIME: Metric = Metric { name: "step_seconds", of: |m| Some(m.step_seconds) };
pub(super) const BROAD: Metric = Metric { name: "broad_seconds", of: |m| Some(m.broad_seconds) };
pub(super) const NARROW: Metric = Metric { name: "narrow_seconds", of: |m| Some(m.narrow_seconds) };
pub(super) const MOTION: Metric = Metric {
    name: "motion_seconds",
    of: |m| Some(m.step_seconds - m.broad_seconds - m.narrow_seconds),
};
pub(super) const POSSIBLE: Metric =
    Metric { name: "possible_pairs", of: |m| Some(m.possible_pairs as f64) };
pub(super) const CANDIDATES: Metric =
    Metric { name: "candidate_pairs", of: |m| Some(m.candidate_pairs as f64) };
pub(super) const OVERLAPPING: Metric =
    Metric { name: "overlapping_pairs", of: |m| Some(m.overlapping_pairs? as f64) };
pub(super) const CONTACTS: Metric = Metric { name: "contacts", of: |m| Some(m.contacts as f64) };
/// A query is one pair of overlapping AABBs, passed to the narrow phase.
pub(super) const TRIANGLES: Metric = Metric {
    name: "triangle_tests_per_query",
    of: |m| Some(m.triangle_tests? as f64 / m.overlapping_pairs.filter(|&pairs| pairs > 0)? as f64),
};
pub(super) const MEAN_OVERLAP: Metric = Metric { name: "mean_overlap", of: |m| m.mean_overlap };
pub(super) const WORST_OVERLAP: Metric = Metric { name: "worst_overlap", of: |m| m.worst_overlap };
/// With the drawing, if there is any.
pub(super) const RATE: Metric = Metric {
    name: "steps_per_second",
    of: |m| {
        (m.steps > 0).then(|| m.steps as f64 / (m.step_seconds + m.draw_seconds.unwrap_or(0.0)))
    },
};
pub(super) const DRAWING: Metric = Metric { name: "draw_seconds", of: |m| m.draw_seconds };
pub(super) const ALIGNMENT: Metric = Metric { name: "alignment", of: |m| m.alignment };
const SETUP: Metric = Metric { name: "setup_seconds", of: |m| Some(m.setup_seconds) };
const ENERGY: Metric =
    Metric { name: "energy_change", of: |m| Some(m.energy_end - m.energy_start) };

pub(super) struct Summary<'a> {
    pub design: &'a Design,
    pub point: usize,
    pub trials: &'a [Trial],
}

/// One for every point of the design, run or not. The sweep's trials must be sorted.
pub(super) fn summaries(sweep: &Sweep) -> Vec<Summary<'_>> {
    let first = |point| sweep.trials.partition_point(|trial| trial.point < point);
    let summary = |point| Summary {
        design: &sweep.design,
        point,
        trials: &sweep.trials[first(point)..first(point + 1)],
    };
    (0..sweep.design.points()).map(summary).collect()
}

impl Summary<'_> {
    /// The mean over the trials that finished.
    pub fn mean(&self, metric: Metric) -> Option<Estimate> {
        statistics::mean(
            &self
                .trials
                .iter()
                .filter_map(Trial::measurement)
                .filter_map(metric.of)
                .collect::<Vec<_>>(),
        )
    }

    /// The time, unless a trial failed or timed out: the rest would be the lucky ones.
    pub fn unbiased_time(&self) -> Option<Estimate> {
        self.mean(TIME).filter(|_| self.count("ok") == self.trials.len())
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
        for metric in [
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
        ] {
            let mean = self.mean(metric);
            let interval = mean.filter(|mean| mean.margin.is_some());
            let parts = [
                ("mean", mean.map(|m| m.value)),
                ("low", interval.map(Estimate::low)),
                ("high", interval.map(Estimate::high)),
            ];
            record.extend(
                parts.map(|(part, value)| (format!("{}_{part}", metric.name), value.into())),
            );
        }
        record
    }
}
