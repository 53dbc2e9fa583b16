//! A panel's standings in words: who leads over each range of x, and who overtakes whom.

use super::fields::{CANDIDATES, Field, RATE, TIME};
use super::standings::Standing;
use crate::base::text::listed;
use crate::lab::statistics::paired::{Difference, equal_within};

/// The standings on one field, with the names that the sentences need.
pub(super) struct Leaderboard<'a> {
    pub field: Field,
    pub standings: Vec<Standing>,
    pub names: Vec<&'a str>,
    /// The key along x, if there is one, and its values.
    pub key: Option<&'a str>,
    pub labels: Vec<&'a str>,
}

impl Leaderboard<'_> {
    /// One sentence for each range of x that has the same leaders.
    pub fn leaders(&self) -> Vec<String> {
        let state = |at: usize| {
            (self.standings[at].leading_series(), self.standings[at].runner_up().is_some())
        };
        let all: Vec<_> = (0..self.labels.len()).collect();
        let sentence = |run: &[usize]| {
            let from = run[0];
            let to = run[run.len() - 1];
            let outcome = self.outcome(from, to);
            let labels = &self.labels;
            match self.key {
                None => format!("On this scene, {outcome}."),
                Some(key) if from == to => format!("At {key} = {}, {outcome}.", labels[from]),
                Some(key) => format!("From {key} = {} to {}, {outcome}.", labels[from], labels[to]),
            }
        };
        all.chunk_by(|&a, &b| state(a) == state(b)).map(sentence).collect()
    }

    fn outcome(&self, from: usize, to: usize) -> String {
        let last = &self.standings[to];
        let field = self.field.name();
        let leading_series: Vec<_> =
            last.leading_series().iter().map(|&series| self.names[series].to_owned()).collect();
        let best = match self.field {
            TIME => "fastest".into(),
            CANDIDATES => "the fewest candidate pairs".into(),
            RATE => format!("the highest {field}"),
            _ => format!("the lowest {field}"),
        };
        let there = if from == to { String::new() } else { format!(" at {}", self.labels[to]) };
        let runner_up = last.runner_up();
        let lead = runner_up.and_then(|(series, comparison)| {
            let next = self.names[series];
            let ratio = comparison.ratio?;
            Some(match self.field {
                TIME | RATE => format!("{ratio} the speed of {next}{there}"),
                CANDIDATES => format!("and {next} has {ratio} as many{there}"),
                _ => format!("and that of {next} is {ratio} as high{there}"),
            })
        });
        let lead = lead.map(|lead| format!(", {lead}")).unwrap_or_default();
        let names = listed(&leading_series);
        let tie = self.tie(from, to);
        match (leading_series.len(), runner_up.is_some()) {
            (0, _) => "there is no result".into(),
            (1, false) => format!("only {names} has a result"),
            (1, true) if self.field == TIME => format!("{names} is {best}{lead}"),
            (1, true) => format!("{names} has {best}{lead}"),
            (_, false) if self.field == TIME => format!("{names} are tied ({tie})"),
            (_, false) => format!("{names} are tied on {field} ({tie})"),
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

    /// Where one algorithm goes from clearly behind another to clearly ahead.
    pub fn crossovers(&self) -> Vec<String> {
        let Some(key) = self.key else { return Vec::new() };
        let on = match self.field {
            TIME => String::new(),
            field => format!(" on {}", field.name()),
        };
        let mut sentences = Vec::new();
        for (a, b) in (0..self.names.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let outcomes = self
                .labels
                .iter()
                .zip(&self.standings)
                .map(|(label, it)| (label, it.between(a, b)));
            let clear: Vec<_> = outcomes.filter(|(_, outcome)| outcome.tie().is_none()).collect();
            for change in clear.windows(2).filter(|pair| pair[0].1 != pair[1].1) {
                let [winner, loser] =
                    if change[1].1 == Difference::Lower { [a, b] } else { [b, a] };
                sentences.push(format!(
                    "{} overtakes {}{on} between {key} = {} and {}.",
                    self.names[winner], self.names[loser], change[0].0, change[1].0
                ));
            }
        }
        sentences
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let leaderboard = Leaderboard {
            field: TIME,
            standings: a.map(|a| Standing::of(TIME, vec![samples(a), samples(&b)])).into(),
            names: vec!["a", "b"],
            key: Some("n"),
            labels: vec!["1", "2", "3", "4", "5", "6", "7"],
        };
        let expected = [
            "From n = 1 to 2, a is fastest, 2.00× the speed of b at 2.",
            "At n = 3, a and b are tied (equal within 3%).",
            "At n = 4, b is fastest, 3.00× the speed of a.",
            "At n = 5, a and b are tied (too few trials to tell).",
            "At n = 6, only b has a result.",
            "At n = 7, a and b are tied (identical in every trial).",
        ];
        assert_eq!(leaderboard.leaders(), expected);
        assert_eq!(leaderboard.crossovers(), ["b overtakes a between n = 2 and 4."]);
        let leaderboard = Leaderboard { field: CANDIDATES, ..leaderboard };
        assert_eq!(
            leaderboard.crossovers(),
            ["b overtakes a on candidate_pairs between n = 2 and 4."]
        );
    }
}
