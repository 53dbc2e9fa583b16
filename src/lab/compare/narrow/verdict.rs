//! A comparison of narrow phases in words, as a table, and as records.

use std::fmt::{self, Display};

use super::NarrowComparison;
use super::score::NarrowScore;
use crate::base::text::{columns, counted, duration, grouped, rounded};
use crate::formats::records::Record;
use crate::lab::compare::ranking::Ranking;

impl NarrowComparison {
    /// Only those that gave every true answer are ranked.
    fn ranking(&self) -> Ranking {
        Ranking::of(self.scores.iter().map(|score| {
            let is_ranked =
                score.status() == "ok" && !score.is_conservative && score.seconds().is_some();
            is_ranked.then_some((score.name.as_str(), &score.batch_seconds[..]))
        }))
        .timed_on_queries()
        .with_interference(self.interference)
    }

    /// A warning with advice, if other programs disturbed the timings.
    pub fn warning(&self) -> Option<String> {
        self.ranking().warning()
    }

    pub(crate) fn records(&self) -> Vec<Record> {
        let ranking = self.ranking();
        let record = |(index, score): (usize, &NarrowScore)| {
            let unranked = match score.status() {
                "wrong" => "wrong answers",
                "skipped" => "skipped",
                _ if score.is_conservative => "conservative",
                _ => "complete",
            };
            let mut record = score.record(self.queries, self.contacts);
            ranking.add_fields(index, unranked, &mut record);
            record
        };
        self.scores.iter().enumerate().map(record).collect()
    }

    fn row(&self, score: &NarrowScore) -> [String; 7] {
        let per_query = |total: f64| total / self.queries as f64;
        let tests = |kind: usize| score.test_counts.map(|it| rounded(per_query(it[kind] as f64)));
        let mark = if score.is_conservative { " (conservative)" } else { "" };
        [
            Some(format!("{}{mark}", score.name)),
            Some(grouped(score.false_positives)),
            Some(grouped(score.false_negatives)),
            tests(0),
            tests(1),
            score.seconds().map(per_query).map(duration),
            score.build_seconds.map(duration),
        ]
        .map(|cell| cell.unwrap_or("-".into()))
    }
}

impl Display for NarrowComparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let queries = counted(self.queries, "query", "queries");
        writeln!(f, "{queries}, of which {} in contact\n", counted(self.contacts, "is", "are"))?;
        let headers = [
            ["", "false", "false", "volume tests", "triangle tests", "time", "build"],
            [
                "narrow phase",
                "positives",
                "negatives",
                "per query",
                "per query",
                "per query",
                "time",
            ],
        ];
        let ran = || self.scores.iter().filter(|score| score.skipped.is_none());
        if ran().next().is_some() {
            let headers = headers.into_iter().map(|header| header.map(String::from));
            writeln!(f, "{}", columns("lr", headers.chain(ran().map(|score| self.row(score)))))?;
        }
        for score in &self.scores {
            if let Some(reason) = &score.skipped {
                writeln!(f, "{} was skipped: {reason}.", score.name)?;
            }
        }
        self.wrong_reports().try_for_each(|what| writeln!(f, "{what}."))?;
        if ran().next().is_some() && self.wrong_answers() == 0 {
            writeln!(f, "No answer was wrong.")?;
        }
        f.write_str(&self.ranking().sentences())
    }
}
