//! Ranks algorithms that were timed on the same frames.

use crate::base::text::listed;
use crate::formats::records::Record;
use crate::lab::interference::{ADVICE, TOLERATED};
use crate::lab::statistics::paired::{Difference, Rank, Ratio, equal_within, ranking_fields};

pub(crate) struct Ranking {
    /// By total time, the least first.
    entries: Vec<Entry>,
    /// The share of the time that other programs took, if that was measured.
    interference: Option<f64>,
    /// What was timed, in the plural.
    samples: &'static str,
}

struct Entry {
    /// Its place among the contenders.
    index: usize,
    name: String,
    /// Its total time over the first entry's. The first has none.
    ratio: Option<Ratio>,
    /// Whether it would beat the first entry but for its spikes.
    loses_by_spikes: bool,
}

impl Entry {
    fn outcome(&self) -> Option<Difference> {
        self.ratio.map(Ratio::outcome)
    }

    fn is_slower(&self) -> bool {
        self.outcome() == Some(Difference::Higher)
    }
}

impl Ranking {
    /// Takes each contender's name and seconds per frame, or `None` if it is not to be ranked.
    ///
    /// Every frame counts in full, so each time should be the least of a few repeats: see
    /// [`Interference::keep_minimum`](crate::lab::interference::Interference::keep_minimum).
    pub fn of<'a>(contenders: impl IntoIterator<Item = Option<(&'a str, &'a [f64])>>) -> Self {
        let mut timed: Vec<_> = contenders
            .into_iter()
            .enumerate()
            .filter_map(|(index, contender)| contender.map(|(name, times)| (index, name, times)))
            .filter(|(_, _, times)| !times.is_empty())
            .collect();
        let total = |times: &[f64]| times.iter().sum::<f64>();
        timed.sort_by(|a, b| total(a.2).total_cmp(&total(b.2)));
        let entries = timed.iter().map(|&(index, name, times)| {
            let (first, _, best) = timed[0];
            let typical = Ratio::without_spikes(times, best).map(Ratio::outcome);
            Entry {
                index,
                name: name.into(),
                ratio: Ratio::of_frames(times, best).filter(|_| index != first),
                loses_by_spikes: typical == Some(Difference::Lower),
            }
        });
        Self { entries: entries.collect(), interference: None, samples: "frames" }
    }

    /// Records the share of the time that other programs took, as measured by repeating frames.
    pub fn with_interference(self, share: f64) -> Self {
        Self { interference: Some(share), ..self }
    }

    /// Says that the times are of batches of queries, and not of frames.
    pub fn timed_on_queries(self) -> Self {
        Self { samples: "queries", ..self }
    }

    /// The name of the one with the least total time, if there are at least two.
    pub fn first(&self) -> Option<&str> {
        self.entries.get(1).map(|_| self.entries[0].name.as_str())
    }

    /// The entries that are not significantly slower than the first.
    fn tied(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().skip(1).filter(|entry| !entry.is_slower())
    }

    /// Adds `verdict`, `tie`, `time_ratio` and its interval. `unranked` is the verdict on a
    /// contender that was `None`, or had no frames.
    pub fn add_fields(&self, index: usize, unranked: &str, record: &mut Record) {
        let place = self.entries.iter().position(|entry| entry.index == index);
        let rank = place.map_or(Rank::Unranked(Some(unranked)), Rank::Place);
        let rivals = self.entries.iter().filter_map(|entry| Some((entry.outcome()?, entry.ratio)));
        record.extend(ranking_fields(rank, &rivals.collect::<Vec<_>>()));
    }

    /// The ranking in words. Each line ends in a newline.
    pub fn sentences(&self) -> String {
        let [best, rest @ ..] = &self.entries[..] else { return String::new() };
        let ratios = |slower: bool| {
            let chosen = rest.iter().filter(move |entry| entry.is_slower() == slower);
            chosen.filter_map(|entry| Some((&entry.name, entry.ratio?)))
        };
        let takes = |(name, ratio)| format!("{name} takes {ratio}");
        let mut slower = ratios(true);
        let mut lines = Vec::new();
        if self.tied().next().is_some() {
            let names: Vec<_> =
                [best].into_iter().chain(self.tied()).map(|it| it.name.clone()).collect();
            let why = match Difference::all_equal(self.tied().filter_map(Entry::outcome)) {
                Some(within) => format!("they are {}", equal_within(within)),
                None => format!(
                    "there are too few {} to tell, as {} the time of {}",
                    self.samples,
                    listed(&ratios(false).map(takes).collect::<Vec<_>>()),
                    best.name
                ),
            };
            lines.push(format!("{} are tied for fastest: {why}.", listed(&names)));
        } else if let Some((next, ratio)) = slower.next() {
            lines.push(format!("{} is fastest, {ratio} the speed of {next}.", best.name));
        }
        let others: Vec<_> = slower.map(takes).collect();
        if !others.is_empty() {
            lines.push(format!("{} the time of {}.", listed(&others), best.name));
        }
        lines.extend(rest.iter().filter(|entry| entry.loses_by_spikes).map(|entry| {
            format!(
                "{} is faster than {} in a typical frame, but its slowest frames cancel that.",
                entry.name, best.name
            )
        }));
        lines.into_iter().map(|line| line + "\n").collect()
    }

    /// Says that the machine was disturbed, or may have been, with a line of help.
    pub fn warning(&self) -> Option<String> {
        let cause = match self.interference {
            Some(share) if share > TOLERATED && !self.entries.is_empty() => format!(
                "the machine was disturbed: other programs took about {:.0}% of the time, so the times may be too high",
                100.0 * share
            ),
            None if self.entries.iter().any(|entry| entry.loses_by_spikes) => {
                "a few very slow frames decide the ranking, so the machine may have been disturbed"
                    .into()
            }
            _ => return None,
        };
        Some(format!("{cause}\nhelp: {ADVICE}"))
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand::rngs::ChaCha8Rng;

    use super::*;
    use crate::lab::interference::Interference;
    use crate::testing::rng;

    fn ranking(a: &[f64], b: &[f64]) -> Ranking {
        Ranking::of([Some(("a", a)), Some(("b", b)), None])
    }

    fn fields(ranking: &Ranking, index: usize) -> Record {
        let mut record = Record::new();
        ranking.add_fields(index, "skipped", &mut record);
        record
    }

    #[test]
    fn a_win_an_equality_and_an_open_question_have_their_own_words_and_fields() {
        let wavering = |low, high| [low, high].repeat(5);
        let win = ranking(&[4.0; 10], &[1.0; 10]);
        assert_eq!(win.sentences(), "b is fastest, 4.00× the speed of a.\n");
        assert_eq!(
            [0, 1, 2].map(|index| fields(&win, index)["verdict"].clone()),
            ["slower", "fastest", "skipped"]
        );
        assert!(fields(&win, 0)["time_ratio"] == 4.0 && fields(&win, 2)["time_ratio"].is_null());

        let equal = ranking(&[1.0; 10], &wavering(0.98, 1.03));
        assert_eq!(equal.sentences(), "a and b are tied for fastest: they are equal within 3%.\n");
        let open = ranking(&[1.0; 10], &wavering(0.6, 1.6));
        assert!(
            open.sentences().contains("too few frames to tell, as b takes 1.10× (0.760 to 1.59)")
        );
        let on_queries = ranking(&[1.0], &[9.0]).timed_on_queries();
        assert!(on_queries.sentences().contains("too few queries to tell"));
        for index in [0, 1] {
            assert!(
                fields(&equal, index)["tie"] == "equal"
                    && fields(&open, index)["tie"] == "undecided"
            );
            assert_eq!(fields(&open, index)["verdict"], "tied");
        }
        let alone = ranking(&[1.0], &[]);
        assert!(fields(&alone, 0)["verdict"] == "complete" && alone.sentences().is_empty());
    }

    #[test]
    fn spikes_that_decide_draw_a_warning_unless_repeats_confirmed_them() {
        let mut spiky = [1.0; 500];
        spiky[7] = 5000.0;
        let ranking = || ranking(&spiky, &[4.0; 500]);
        assert!(ranking().sentences().contains("a is faster than b in a typical frame"));
        assert!(ranking().warning().unwrap().contains("may have been disturbed"));
        assert_eq!(ranking().with_interference(0.02).warning(), None);
        assert!(ranking().with_interference(0.5).warning().unwrap().contains("about 50%"));
    }

    /// The least of three timings of 500 frames. The workload drifts, every timing has noise, and a
    /// busy machine preempts for 1 to 7 ms after every 3 ms of work, on average.
    fn timed(rng: &mut ChaCha8Rng, micros: fn(usize) -> f64, busy: bool) -> Vec<f64> {
        let mut interference = Interference::start();
        let frame = |frame: usize| {
            let work = 1e-6 * micros(frame) * (1.0 + frame as f64 / 500.0);
            let mut once = || {
                let preempted = busy && rng.random::<f64>() < work / 3e-3;
                work * rng.random_range(1.0..1.3)
                    + if preempted { rng.random_range(1e-3..7e-3) } else { 0.0 }
            };
            let mut best = once();
            (0..2).for_each(|_| interference.keep_minimum(&mut best, once()));
            best
        };
        (0..500).map(frame).collect()
    }

    /// How often `a` is fastest, tied and slower.
    fn rates(case: &str, a: fn(usize) -> f64, b: fn(usize) -> f64, busy: bool) -> [f64; 3] {
        let rng = &mut rng(3);
        let mut verdict =
            || fields(&ranking(&timed(rng, a, busy), &timed(rng, b, busy)), 0)["verdict"].clone();
        let verdicts: Vec<_> = (0..400).map(|_| verdict()).collect();
        let rates = ["fastest", "tied", "slower"]
            .map(|word| verdicts.iter().filter(|verdict| **verdict == word).count() as f64 / 400.0);
        println!("{case}, busy {busy}: fastest, tied, slower {rates:?}");
        rates
    }

    #[test]
    fn preemptions_cause_neither_wins_nor_ties_and_real_slow_frames_count() {
        for busy in [false, true] {
            assert!(rates("equal", |_| 16.0, |_| 16.0, busy)[1] > 0.92);
            assert!(rates("equal and long", |_| 400.0, |_| 400.0, busy)[1] > 0.9);
            assert_eq!(rates("4x", |_| 4.0, |_| 16.0, busy)[0], 1.0);
            assert!(rates("10%", |_| 10.0, |_| 11.0, busy)[0] > 0.99);
            // Each of these is twice as fast as the other in most frames, and slower in total.
            let rebuilds = |frame| if frame % 4 == 0 { 28.0 } else { 4.0 };
            assert!(rates("rebuilds", rebuilds, |_| 8.0, busy)[2] > 0.99);
            let rare = |frame| if frame % 70 == 69 { 400.0 } else { 4.0 };
            assert!(rates("rare 100x", rare, |_| 8.0, busy)[2] > 0.99);
        }
    }
}
