//! A comparison in words, as a table, and as records.

use std::fmt::{self, Display};

use super::Comparison;
use super::score::Score;
use crate::base::text::{columns, counted, duration, grouped, listed, rounded, size};
use crate::lab::statistics::mean;

/// Frame times vary with the workload and with each algorithm's rebuild cycle, so the frames are
/// summed in this many batches, and two algorithms are compared batch by batch.
const BATCHES: usize = 10;

/// Whether the 95% interval of `slower`'s extra time lies above zero.
fn clearly_slower(slower: &Score, faster: &Score) -> bool {
    let length = slower.frame_seconds.len().div_ceil(BATCHES);
    let batches = slower.frame_seconds.chunks(length).zip(faster.frame_seconds.chunks(length));
    let ratios: Vec<f64> =
        batches.map(|(a, b)| (a.iter().sum::<f64>() / b.iter().sum::<f64>()).ln()).collect();
    mean(&ratios).is_some_and(|ratio| ratio.margin.is_some() && ratio.low() > 0.0)
}

impl Comparison {
    /// Those that ran to the end with no miss, fastest first, with their total times.
    fn ranked(&self) -> Vec<(&Score, f64)> {
        let valid = self.scores.iter().filter(|score| score.status() == "ok" && !score.lossy);
        let mut ranked: Vec<_> =
            valid.filter_map(|score| Some((score, score.seconds()?))).collect();
        ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
        ranked
    }

    /// The fastest, and those that cannot be told from it.
    fn leaders(&self) -> Vec<&Score> {
        let ranked = self.ranked();
        ranked
            .iter()
            .map(|rank| rank.0)
            .filter(|score| !clearly_slower(score, ranked[0].0))
            .collect()
    }

    pub(crate) fn records(&self) -> Vec<serde_json::Value> {
        let (ranked, leaders) = (self.ranked(), self.leaders());
        let verdict = |score: &Score| match (
            score.status(),
            leaders.iter().any(|leader| std::ptr::eq(*leader, score)),
        ) {
            ("missed", _) => "misses pairs",
            ("skipped", _) => "skipped",
            _ if score.lossy => "lossy",
            _ if ranked.len() < 2 => "complete",
            (_, true) if leaders.len() == 1 => "fastest",
            (_, true) => "tied",
            (_, false) => "slower",
        };
        self.scores.iter().map(|score| score.record(verdict(score))).collect()
    }

    fn verdict(&self) -> String {
        let (ranked, leaders) = (self.ranked(), self.leaders());
        let ran = self.scores.iter().any(|score| score.skipped.is_none());
        let mut text = String::from(if ran && self.missed_pairs() == 0 {
            "No pairs were missed (no false negatives).\n"
        } else {
            ""
        });
        let [(best, least), (next, more), ..] = ranked[..] else { return text };
        text += &match &leaders[..] {
            [_] => format!(
                "{} is fastest, {}× the speed of {}.\n",
                best.name,
                rounded(more / least),
                next.name
            ),
            _ => format!(
                "{} are tied for fastest.\n",
                listed(&leaders.iter().map(|score| score.name.clone()).collect::<Vec<_>>())
            ),
        };
        let p99 = |score: &Score| score.frame_times()[1].unwrap_or(0.0);
        let steadiest = ranked.iter().map(|rank| rank.0).min_by(|a, b| p99(a).total_cmp(&p99(b)));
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
        for score in skipped {
            writeln!(f, "{} was skipped: {}.", score.name, score.skipped.as_deref().unwrap_or(""))?;
        }
        self.misses.iter().try_for_each(|(_, what, _)| writeln!(f, "{what}."))?;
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
            Comparison { frames: 20, scores, misses: Vec::new() }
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
