//! A comparison in words, as a table, and as records.

use std::fmt::{self, Display};

use super::Comparison;
use super::ranking::Ranking;
use super::score::Score;
use crate::base::text::{columns, counted, duration, grouped, size};

/// Whether the algorithm ran to the end, missed no pair, and is not lossy.
fn is_ranked(score: &Score) -> bool {
    score.status() == "ok" && !score.lossy
}

impl Comparison {
    /// A warning with advice, if other programs disturbed the timings.
    pub fn warning(&self) -> Option<String> {
        self.ranking().warning()
    }

    fn ranking(&self) -> Ranking {
        let contenders = self.scores.iter().map(|score| {
            is_ranked(score).then_some((score.name.as_str(), &score.frame_seconds[..]))
        });
        Ranking::of(contenders).with_interference(self.interference)
    }

    pub(crate) fn records(&self) -> Vec<serde_json::Value> {
        let ranking = self.ranking();
        let record = |(index, score): (usize, &Score)| {
            let unranked = match score.status() {
                "missed" => "misses pairs",
                status @ ("skipped" | "failed") => status,
                _ if score.lossy => "lossy",
                _ => "complete",
            };
            let mut record = score.record();
            ranking.add_fields(index, unranked, &mut record);
            record.into()
        };
        self.scores.iter().enumerate().map(record).collect()
    }

    fn verdict(&self) -> String {
        let ranking = self.ranking();
        let ran = self.scores.iter().any(|score| score.skipped.is_none());
        let mut text = String::from(if ran && self.missed_pairs() == 0 {
            "No pairs were missed (no false negatives).\n"
        } else {
            ""
        });
        text += &ranking.sentences();
        let ranked = || self.scores.iter().filter(|score| is_ranked(score));
        let Some(best) = ranked().find(|score| ranking.first() == Some(&score.name)) else {
            return text;
        };
        let p99 = |score: &Score| score.frame_times()[1].unwrap_or(0.0);
        let steadiest = ranked().min_by(|a, b| p99(a).total_cmp(&p99(b)));
        if let Some(steadiest) =
            steadiest.filter(|score| self.frames >= 100 && 1.2 * p99(score) < p99(best))
        {
            text += &format!(
                "For a fixed frame budget, {} has the lowest 99th-percentile frame time.\n",
                steadiest.name
            );
        }
        text
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (skipped, ran): (Vec<_>, Vec<_>) =
            self.scores.iter().partition(|score| score.skipped.is_some());
        if let Some(first) = ran.first() {
            let frames = counted(self.frames, "frame", "frames");
            writeln!(
                f,
                "{frames}: {} possible pairs, of which {} overlap\n",
                grouped(first.possible),
                grouped(first.overlapping)
            )?;
            let header = [
                "broad phase",
                "candidates",
                "missed",
                "duplicates",
                "total",
                "median",
                "p99",
                "max",
                "memory",
            ];
            let rows = ran.iter().map(|score| {
                let name = format!("{}{}", score.name, if score.lossy { " (lossy)" } else { "" });
                let counts = [score.candidates, score.missed, score.duplicates].map(grouped);
                let times = [score.seconds()]
                    .into_iter()
                    .chain(score.frame_times())
                    .map(|time| time.map_or("-".into(), duration));
                [name]
                    .into_iter()
                    .chain(counts)
                    .chain(times)
                    .chain([score.memory_bytes.map_or("-".into(), size)])
                    .collect::<Vec<_>>()
            });
            writeln!(
                f,
                "{}",
                columns("lr", [header.map(String::from).to_vec()].into_iter().chain(rows))
            )?;
        }
        for score in skipped.iter().filter(|score| !score.failed) {
            writeln!(f, "{} was skipped: {}.", score.name, score.skipped.as_deref().unwrap_or(""))?;
        }
        self.failures().try_for_each(|failure| writeln!(f, "{failure}."))?;
        self.misses.iter().try_for_each(|miss| writeln!(f, "{}.", miss.description))?;
        f.write_str(&self.verdict())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_lead_wins_a_wavering_one_ties_and_a_miss_never_wins() {
        let verdicts = |second: fn(u32) -> f64| {
            let score = |missed, time: fn(u32) -> f64| Score {
                missed,
                frame_seconds: (0..20).map(time).collect(),
                ..Score::default()
            };
            let scores =
                vec![score(0, |frame| f64::from(frame + 1)), score(0, second), score(1, |_| 1e-9)];
            Comparison { frames: 20, interference: 0.0, scores, misses: Vec::new() }
                .records()
                .iter()
                .map(|row| row["verdict"].clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(
            verdicts(|frame| 1.1 * f64::from(frame + 1)),
            ["fastest", "slower", "misses pairs"]
        );
        assert_eq!(
            verdicts(|frame| [0.8, 1.4][frame as usize / 2 % 2] * f64::from(frame + 1)),
            ["tied", "tied", "misses pairs"]
        );
    }
}
