//! Ranks a panel's algorithms on one field at each x, trial against trial.

use super::fields::{Field, RATE, ROUNDING, TIME};
use super::panels::Panel;
use super::summary::Summary;
use crate::formats::records::Record;
use crate::lab::statistics::paired::{Difference, Rank, Ratio, ranking_fields};
use crate::lab::statistics::{self, Estimate};

/// An algorithm's trial numbers and values at one x.
type Samples = Vec<(u32, f64)>;

/// One algorithm against another. `Higher` means worse.
#[derive(Clone, Copy)]
pub(super) struct PairedComparison {
    pub outcome: Difference,
    /// There is none if a value is zero or negative.
    pub ratio: Option<Ratio>,
}

/// The ranking at one x.
pub(super) struct Standing {
    /// The index of each series that is ranked here, best mean first, and how it compares with the
    /// best.
    pub places: Vec<(usize, PairedComparison)>,
    field: Field,
    /// By series. Empty for one that is not ranked here.
    samples: Vec<Samples>,
}

fn average(samples: &Samples) -> f64 {
    samples.iter().map(|sample| sample.1).sum::<f64>() / samples.len() as f64
}

fn compare(field: Field, ours: &Samples, theirs: &Samples) -> PairedComparison {
    let partner =
        |trial| theirs.binary_search_by_key(&trial, |it| it.0).ok().map(|at| theirs[at].1);
    let pair = |&(trial, ours): &(u32, f64)| {
        let theirs = partner(trial)?;
        let is_same = (ours - theirs).abs() <= ROUNDING * ours.abs().max(1.0) && !field.is_timed();
        Some(if is_same { (theirs, theirs) } else { (ours, theirs) })
    };
    let mut pairs: Vec<_> = ours.iter().filter_map(pair).collect();
    // A field that is not a time is deterministic, so one trial counts as two identical ones.
    if pairs.len() == 1 && !field.is_timed() {
        pairs.push(pairs[0]);
    }
    let ratio = Ratio::of_trials(&pairs);
    let differences: Vec<_> = pairs.iter().map(|(ours, theirs)| ours - theirs).collect();
    let difference = statistics::mean(&differences).filter(|mean| mean.margin.is_some());
    let outcome =
        ratio.map_or_else(|| difference.map_or(Difference::Undecided, sign), Ratio::outcome);
    // A lead in most trials is no win if the other trials outweigh it.
    let is_contradicted = match outcome {
        Difference::Lower => average(ours) > average(theirs),
        Difference::Higher => average(ours) < average(theirs),
        _ => false,
    };
    PairedComparison {
        outcome: if is_contradicted { Difference::Undecided } else { outcome },
        ratio,
    }
}

fn sign(difference: Estimate) -> Difference {
    match (difference.low(), difference.high()) {
        (0.0, 0.0) => Difference::Equal(0.0),
        (low, _) if low > 0.0 => Difference::Higher,
        (_, high) if high < 0.0 => Difference::Lower,
        _ => Difference::Undecided,
    }
}

/// One for each x.
pub(super) fn standings(panel: &Panel, field: Field) -> Vec<Standing> {
    // Turns a value into one of which less is better.
    let cost = |summary: &Summary, (trial, value): (u32, f64)| match value {
        _ if summary.is_rounding(field, value) => (trial, 0.0),
        _ if field == RATE => (trial, 1.0 / value),
        _ => (trial, value),
    };
    let standing = |at: usize| {
        let samples = panel.series.iter().map(|series| {
            let summary = series.cells[at].summary;
            let is_fair = !(summary.design.parallel && field.is_timed());
            match series.inexact.is_none() && summary.is_unbiased() && is_fair {
                true => summary.samples(field).into_iter().map(|it| cost(summary, it)).collect(),
                false => Vec::new(),
            }
        });
        Standing::of(field, samples.collect())
    };
    (0..panel.series[0].cells.len()).map(standing).collect()
}

impl Standing {
    pub fn of(field: Field, samples: Vec<Samples>) -> Self {
        let mut order: Vec<_> = (0..samples.len()).filter(|&it| !samples[it].is_empty()).collect();
        order.sort_by(|&a, &b| average(&samples[a]).total_cmp(&average(&samples[b])));
        let place =
            |&series: &usize| (series, compare(field, &samples[series], &samples[order[0]]));
        Self { places: order.iter().map(place).collect(), field, samples }
    }

    pub fn compared(&self, ours: usize, theirs: usize) -> PairedComparison {
        compare(self.field, &self.samples[ours], &self.samples[theirs])
    }

    /// The best series and those that are not significantly worse, in the panel's order.
    pub fn leading_series(&self) -> Vec<usize> {
        let leading_series =
            self.places.iter().filter(|place| place.1.outcome != Difference::Higher);
        let mut leading_series: Vec<_> = leading_series.map(|place| place.0).collect();
        leading_series.sort_unstable();
        leading_series
    }

    /// The best of those that are clearly behind.
    pub fn runner_up(&self) -> Option<(usize, PairedComparison)> {
        self.places.iter().copied().find(|place| place.1.outcome == Difference::Higher)
    }

    /// How a series compares with the best, unless it is the best or is not ranked.
    pub fn comparison(&self, series: usize) -> Option<PairedComparison> {
        self.places.iter().skip(1).find(|place| place.0 == series).map(|place| place.1)
    }

    pub fn mean(&self, series: usize) -> f64 {
        average(&self.samples[series])
    }

    /// A series' mean over the best mean.
    pub fn ratio_of_means(&self, series: usize) -> f64 {
        self.mean(series) / self.mean(self.places[0].0)
    }

    /// How the other leaders compare with the best.
    pub fn ties(&self) -> impl Iterator<Item = Difference> + Clone {
        let outcomes = self.places.iter().skip(1).map(|place| place.1.outcome);
        outcomes.filter(|outcome| *outcome != Difference::Higher)
    }
}

/// The verdict on each point's time, as the last columns of its row in `summary.csv`.
pub(super) fn verdict_fields(panel: &Panel) -> Vec<(usize, Record)> {
    let mut rows = Vec::new();
    for (at, standing) in standings(panel, TIME).iter().enumerate() {
        let rivals: Vec<_> =
            standing.places.iter().skip(1).map(|(_, it)| (it.outcome, it.ratio)).collect();
        for (index, series) in panel.series.iter().enumerate() {
            let place = standing.places.iter().position(|place| place.0 == index);
            let unranked = series.inexact.map(|how| how.word());
            rows.push((
                series.cells[at].summary.point,
                ranking_fields(place.map_or(Rank::Unranked(unranked), Rank::Place), &rivals),
            ));
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::report::fields::CANDIDATES;

    fn outcome(field: Field, ours: &[f64], theirs: &[f64]) -> Difference {
        let samples = |values: &[f64]| (1..).zip(values.iter().copied()).collect();
        Standing::of(field, vec![samples(ours), samples(theirs)]).compared(0, 1).outcome
    }

    #[test]
    fn a_win_in_every_trial_is_a_win_however_much_the_workloads_differ() {
        let (ours, theirs) = ([1.0, 9.0, 2.0, 40.0, 3.0], [8.0, 200.0, 30.0, 1000.0, 20.0]);
        assert_eq!(outcome(TIME, &ours, &theirs), Difference::Lower);
        // Twenty small wins do not make up for one loss that is larger than them all.
        let mut ours = [1.0; 21];
        ours[0] = 50.0;
        assert_eq!(outcome(TIME, &ours, &[3.0; 21]), Difference::Undecided);
    }

    #[test]
    fn counts_need_no_second_trial_and_may_be_zero() {
        assert_eq!(outcome(CANDIDATES, &[5.0], &[6.0]), Difference::Lower);
        assert_eq!(outcome(TIME, &[5.0], &[60.0]), Difference::Undecided);
        assert_eq!(outcome(CANDIDATES, &[9.0, 9.0, 9.0], &[0.0, 1.0, 0.0]), Difference::Higher);
        assert_eq!(outcome(CANDIDATES, &[0.0, 4.0], &[0.0, 4.0]), Difference::Equal(0.0));
        assert_eq!(outcome(CANDIDATES, &[0.5], &[0.5 + 1e-13]), Difference::Equal(0.0));
    }
}
