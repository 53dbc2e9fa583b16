//! A panel's standings in words: who leads over each range of x, and who overtakes whom.

use super::fields::{Field, RATE, TIME};
use super::panels::Panel;
use super::scale::Scale;
use super::standings::{Standing, standings};
use super::words::capitalised;
use crate::base::text::listed;
use crate::lab::statistics::Estimate;
use crate::lab::statistics::paired::{Difference, equal_within};

/// The standings on one field, with the names that the sentences need.
pub(super) struct Leaderboard<'a> {
    pub field: Field,
    pub standings: Vec<Standing>,
    pub names: Vec<&'a str>,
    /// The keys and values that each name stands for.
    keys: Vec<&'a str>,
    scale: &'a Scale<'a>,
    labels: Vec<&'a str>,
    /// Whether there are algorithms to rank, and enough trials to rank them.
    pub can_rank: bool,
}

impl<'a> Leaderboard<'a> {
    pub fn of(panel: &'a Panel, scale: &'a Scale, field: Field) -> Self {
        Self {
            field,
            standings: standings(panel, field),
            names: panel.series.iter().map(|series| series.name.as_str()).collect(),
            keys: panel.series.iter().map(|series| series.keys.as_str()).collect(),
            scale,
            labels: panel.series[0].cells.iter().map(|cell| cell.label.as_str()).collect(),
            can_rank: panel.ranked().count() > 1
                && (panel.design().trials > 1 || !field.is_timed()),
        }
    }

    /// A clause on who leads at the last x that has a result, and on where the lead began.
    pub fn headline(&self) -> Option<String> {
        let at = self.standings.iter().rposition(|it| !it.places.is_empty());
        let at = at.filter(|_| self.can_rank)?;
        let standing = &self.standings[at];
        let mut text = format!("{}, {}", self.scale.at(self.labels[at]), self.outcome(at, at));
        if let ([leader], Some((next, _))) = (&standing.leading_series()[..], standing.runner_up())
            && let Some((_, span)) = self.overtakings(*leader, next).last()
        {
            text += &format!(", which it overtakes between {span}");
        }
        Some(text)
    }

    /// One sentence for each range of x that has the same leaders.
    pub fn leaders(&self) -> Vec<String> {
        let state = |at: usize| {
            (self.standings[at].leading_series(), self.standings[at].runner_up().is_some())
        };
        let all: Vec<_> = (0..self.labels.len()).collect();
        let sentence = |run: &[usize]| {
            let from = run[0];
            let to = run[run.len() - 1];
            let place = match from == to {
                true => capitalised(&self.scale.at(self.labels[from])),
                false => format!("From {}", self.span(from, "to", to)),
            };
            format!("{place}, {}.", self.outcome(from, to))
        };
        all.chunk_by(|&a, &b| state(a) == state(b)).map(sentence).collect()
    }

    fn span(&self, from: usize, word: &str, to: usize) -> String {
        self.scale.phrase(&format!("{} {word} {}", self.labels[from], self.labels[to]))
    }

    fn outcome(&self, from: usize, to: usize) -> String {
        let last = &self.standings[to];
        let field = self.field.quantity().name;
        let leaders = last.leading_series();
        let name = |&series: &usize| match self.keys[series] {
            keys if keys.is_empty() || leaders.len() > 1 => self.names[series].to_owned(),
            keys => format!("{} (`{keys}`)", self.names[series]),
        };
        let is_speed = matches!(self.field, TIME | RATE);
        let best = match field.strip_prefix("number of ") {
            _ if is_speed => "fastest".into(),
            Some(things) => format!("the fewest {things}"),
            None => format!("the lowest {field}"),
        };
        let there = if from == to { "" } else { " at the end" };
        let runner_up = last.runner_up();
        let lead = runner_up.map(|(series, comparison)| {
            let next = self.names[series];
            let mean = |series| self.field.show(Estimate::with_margin(last.mean(series), None));
            match comparison.ratio {
                Some(ratio) if is_speed => format!(", {ratio} as fast{there} as {next}"),
                Some(ratio) => {
                    let factor = ratio.to_string().replace('×', "");
                    format!(", by a factor of {factor}{there} over {next}")
                }
                None => format!(
                    ", at {} against {}{there} for {next}",
                    mean(last.places[0].0),
                    mean(series)
                ),
            }
        });
        let lead = lead.unwrap_or_default();
        let names = listed(&Vec::from_iter(leaders.iter().map(name)));
        let tie = self.tie(from, to);
        match (leaders.len(), runner_up.is_some()) {
            (0, _) => "there is no result".into(),
            (1, false) => format!("only {names} has a result"),
            (1, true) if is_speed => format!("{names} is {best}{lead}"),
            (1, true) => format!("{names} has {best}{lead}"),
            (_, false) if is_speed => format!("{names} are tied on speed ({tie})"),
            (_, false) => format!("{names} are tied on the {field} ({tie})"),
            (_, true) => format!("{names} are tied for {best} ({tie}){lead}"),
        }
    }

    /// What kind of tie the leaders have over a range.
    fn tie(&self, from: usize, to: usize) -> String {
        let run = &self.standings[from..=to];
        let open = run.iter().filter(|it| Difference::all_equal(it.ties()).is_none()).count();
        match Difference::all_equal(run.iter().flat_map(Standing::ties)) {
            Some(0.0) => "identical in every trial".into(),
            Some(within) => equal_within(within),
            None if open == run.len() => "too few trials to tell".into(),
            None => format!("too few trials to tell at {open} of these {} values", run.len()),
        }
    }

    /// Where one of two algorithms goes from clearly behind the other to clearly ahead, and which.
    fn overtakings(&self, a: usize, b: usize) -> Vec<([usize; 2], String)> {
        let outcomes = self.standings.iter().map(|it| it.compared(a, b).outcome).enumerate();
        let clear: Vec<_> = outcomes.filter(|(_, outcome)| outcome.tie().is_none()).collect();
        let changes =
            clear.windows(2).filter(|it| it[0].1 != it[1].1 && self.scale.amounts.is_some());
        let overtaking = |change: &[(usize, Difference)]| {
            let order = if change[1].1 == Difference::Lower { [a, b] } else { [b, a] };
            (order, self.span(change[0].0, "and", change[1].0))
        };
        changes.map(overtaking).collect()
    }

    pub fn crossovers(&self) -> Vec<String> {
        let pairs = (0..self.names.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let sentence = |(order, span): ([usize; 2], String)| {
            let [winner, loser] = order.map(|series| self.names[series]);
            format!("{} overtakes {loser} between {span}.", capitalised(winner))
        };
        pairs.flat_map(|(a, b)| self.overtakings(a, b)).map(sentence).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::report::words::Quantity;
    use crate::lab::sweep::design::Axis;

    #[test]
    fn leads_ties_and_overtakings_are_told_apart() {
        let b = [10.0, 20.0, 40.0];
        let a: [&[f64]; 7] = [
            &[2.5, 5.0, 10.0],
            &[5.0, 10.0, 20.0],
            &[10.1, 20.0, 39.6],
            &[30.0, 60.0, 120.0],
            &[5.0, 40.0, 40.0],
            &[],
            &[10.0, 20.0, 40.0],
        ];
        let samples = |values: &[f64]| (1..).zip(values.iter().copied()).collect();
        let axis = Axis { key: "bodies.count".into(), values: Vec::new() };
        let scale = Scale {
            axis: Some(&axis),
            quantity: Quantity::of(&axis.key),
            amounts: Some(Vec::new()),
            is_logarithmic: false,
        };
        let mut leaderboard = Leaderboard {
            field: TIME,
            standings: a.map(|a| Standing::of(TIME, vec![samples(a), samples(&b)])).into(),
            names: vec!["a", "b"],
            keys: vec!["", "k = 2"],
            scale: &scale,
            labels: vec!["1", "2", "3", "4", "5", "6", "7"],
            can_rank: true,
        };
        let expected = [
            "From 1 to 2 bodies, a is fastest, 2.00× as fast at the end as b.",
            "With 3 bodies, a and b are tied on speed (equal within 3%).",
            "With 4 bodies, b (`k = 2`) is fastest, 3.00× as fast as a.",
            "With 5 bodies, a and b are tied on speed (too few trials to tell).",
            "With 6 bodies, only b (`k = 2`) has a result.",
            "With 7 bodies, a and b are tied on speed (identical in every trial).",
        ];
        assert_eq!(leaderboard.leaders(), expected);
        assert_eq!(leaderboard.crossovers(), ["B overtakes a between 2 and 4 bodies."]);
        leaderboard.standings.truncate(4);
        let headline = leaderboard.headline().unwrap();
        assert!(headline.ends_with("as fast as a, which it overtakes between 2 and 4 bodies"));
    }
}
