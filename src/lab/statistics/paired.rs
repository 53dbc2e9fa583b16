//! Comparisons of two algorithms that were measured on the same workloads.
//!
//! Workloads differ from each other far more than two timings of one workload do. A ratio within
//! each pair cancels that, which a comparison of two separate intervals cannot.

use super::{Estimate, mean};
use crate::base::text::rounded;
use crate::formats::records::Record;

/// A tie counts as equality if its interval excludes any difference larger than this fraction.
const EQUAL_WITHIN: f64 = 0.1;
/// The fewest trials for the sign test. By chance, five trials all agree one time in 16.
const MIN_SIGN_TEST_TRIALS: usize = 5;
/// Neighbouring frames are alike, and some algorithms work in cycles, so frames are not independent
/// samples. The sums of this many batches of consecutive frames nearly are.
const BATCHES: usize = 10;
/// A frame is a spike if its ratio is this many times off the median frame's.
const SPIKE_FACTOR: f64 = 8.0;

/// One algorithm's measurement divided by another's, with a 95% interval on the logarithm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ratio {
    value: f64,
    interval: Option<[f64; 2]>,
}

/// What a [`Ratio`] says about its numerator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Difference {
    Lower,
    Higher,
    /// The two differ by at most this fraction.
    Equal(f64),
    /// The interval allows both no difference and a large one.
    Undecided,
}

impl Difference {
    /// The `tie` field of a table.
    pub fn tie(self) -> Option<&'static str> {
        match self {
            Self::Equal(_) => Some("equal"),
            Self::Undecided => Some("undecided"),
            Self::Lower | Self::Higher => None,
        }
    }

    /// The bound on the difference within a group, if each of its comparisons is an equality.
    pub fn all_equal(outcomes: impl IntoIterator<Item = Self>) -> Option<f64> {
        outcomes.into_iter().try_fold(0.0, |widest: f64, outcome| match outcome {
            Self::Equal(within) => Some(widest.max(within)),
            _ => None,
        })
    }
}

/// "equal within 3%". The bound is rounded up, so that it stays true.
pub(crate) fn equal_within(fraction: f64) -> String {
    format!("equal within {}%", (100.0 * fraction).ceil().max(1.0))
}

/// An algorithm's position in a ranking by time.
#[derive(Clone, Copy)]
pub(crate) enum Rank<'a> {
    /// From 0, which is the fastest.
    Place(usize),
    /// With the text for its `verdict` field, if there is any.
    Unranked(Option<&'a str>),
}

/// The fields that say where an algorithm stands on time. `rivals` compares each algorithm after
/// the first with the fastest.
pub(crate) fn ranking_fields(rank: Rank, rivals: &[(Difference, Option<Ratio>)]) -> Record {
    let mut ties =
        rivals.iter().map(|rival| rival.0).filter(|it| *it != Difference::Higher).peekable();
    let (verdict, tie) = match rank {
        Rank::Unranked(unranked) => (unranked, None),
        Rank::Place(0) if rivals.is_empty() => (Some("complete"), None),
        Rank::Place(0) if ties.peek().is_none() => (Some("fastest"), None),
        Rank::Place(0) => (
            Some("tied"),
            Difference::all_equal(ties).map_or(Difference::Undecided, Difference::Equal).tie(),
        ),
        Rank::Place(place) if rivals[place - 1].0 == Difference::Higher => (Some("slower"), None),
        Rank::Place(place) => (Some("tied"), rivals[place - 1].0.tie()),
    };
    let ratio = match rank {
        Rank::Unranked(_) => None,
        Rank::Place(0) => Some(Ratio { value: 1.0, interval: Some([1.0; 2]) }),
        Rank::Place(place) => rivals[place - 1].1,
    };
    let interval = ratio.and_then(Ratio::interval);
    Record::from_iter([
        ("verdict".into(), verdict.into()),
        ("tie".into(), tie.into()),
        ("time_ratio".into(), ratio.map(Ratio::value).into()),
        ("time_ratio_low".into(), interval.map(|ends| ends[0]).into()),
        ("time_ratio_high".into(), interval.map(|ends| ends[1]).into()),
    ])
}

impl Ratio {
    fn from_logarithm(mean: Estimate) -> Self {
        let interval = mean.margin.map(|_| [mean.low().exp(), mean.high().exp()]);
        Self { value: mean.value.exp(), interval }
    }

    /// The geometric mean of the pairs' ratios. There is none unless every value is positive.
    ///
    /// Student's interval is symmetric, so one very large win can stretch it down to include 1. If
    /// every pair is a clear win, the sign test decides, and the interval stops at the least win.
    pub fn of_trials(pairs: &[(f64, f64)]) -> Option<Self> {
        let logarithm = |&(a, b): &(f64, f64)| (a > 0.0 && b > 0.0).then(|| (a / b).ln());
        let logarithms = pairs.iter().map(logarithm).collect::<Option<Vec<_>>>()?;
        let mut ratio = Self::from_logarithm(mean(&logarithms)?);
        if let Some([low, high]) =
            ratio.interval.as_mut().filter(|_| pairs.len() >= MIN_SIGN_TEST_TRIALS)
        {
            let ratios = pairs.iter().map(|(a, b)| a / b);
            let least = ratios.clone().fold(f64::INFINITY, f64::min);
            let most = ratios.fold(0.0, f64::max);
            if *low <= 1.0 && least > 1.0 + EQUAL_WITHIN {
                *low = least;
            } else if *high >= 1.0 && 1.0 / most > 1.0 + EQUAL_WITHIN {
                *high = most;
            }
        }
        Some(ratio)
    }

    /// The ratio of the total times, in which every frame counts in full.
    ///
    /// A spike, such as a rebuild, is part of an algorithm's cost and not an error of measurement,
    /// so it is clipped when the width of the interval is estimated. The caller must therefore have
    /// removed preemptions, by timing each frame more than once.
    pub fn of_frames(ours: &[f64], theirs: &[f64]) -> Option<Self> {
        let typical = Self::without_spikes(ours, theirs)?;
        let value = total_ratio(&frame_pairs(ours, theirs));
        let interval = typical.interval.map(|ends| ends.map(|end| value * (end / typical.value)));
        Some(Self { value, interval })
    }

    /// The geometric mean of the batches' ratios, with the spikes clipped.
    pub fn without_spikes(ours: &[f64], theirs: &[f64]) -> Option<Self> {
        let mut frames = frame_pairs(ours, theirs);
        let mut ratios: Vec<f64> = frames.iter().map(|(a, b)| a / b).collect();
        ratios.sort_unstable_by(f64::total_cmp);
        let median = (ratios[ratios.len().checked_sub(1)? / 2] * ratios[ratios.len() / 2]).sqrt();
        for (a, b) in &mut frames {
            (*a, *b) = (a.min(*b * median * SPIKE_FACTOR), b.min(*a / median * SPIKE_FACTOR));
        }
        let count = frames.len();
        let batches = BATCHES.min(frames.len());
        let batch = |index| &frames[index * count / batches..(index + 1) * count / batches];
        let logarithms: Vec<_> = (0..batches).map(|index| total_ratio(batch(index)).ln()).collect();
        mean(&logarithms).map(Self::from_logarithm)
    }

    pub fn value(self) -> f64 {
        self.value
    }

    /// There is none from a single pair.
    pub fn interval(self) -> Option<[f64; 2]> {
        self.interval
    }

    pub fn outcome(self) -> Difference {
        match self.interval() {
            Some([low, _]) if low > 1.0 => Difference::Higher,
            Some([_, high]) if high < 1.0 => Difference::Lower,
            Some([low, high]) if high.max(1.0 / low) <= 1.0 + EQUAL_WITHIN => {
                Difference::Equal(high.max(1.0 / low) - 1.0)
            }
            _ => Difference::Undecided,
        }
    }
}

impl std::fmt::Display for Ratio {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}×", rounded(self.value()))?;
        match self.interval().map(|ends| ends.map(rounded)) {
            Some([low, high]) if low != high => write!(f, " ({low} to {high})"),
            _ => Ok(()),
        }
    }
}

/// A frame that was too short for the clock counts as one nanosecond.
fn frame_pairs(ours: &[f64], theirs: &[f64]) -> Vec<(f64, f64)> {
    ours.iter().zip(theirs).map(|(a, b)| (a.max(1e-9), b.max(1e-9))).collect()
}

fn total_ratio(frames: &[(f64, f64)]) -> f64 {
    frames.iter().map(|frame| frame.0).sum::<f64>()
        / frames.iter().map(|frame| frame.1).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::testing::rng;

    /// The ratios are 2, 4 and 8, so their logarithms have the mean ln 4 and the deviation ln 2.
    #[test]
    fn a_ratio_has_the_interval_of_the_t_table() {
        let ratio = Ratio::of_trials(&[(2.0, 1.0), (400.0, 100.0), (0.8, 0.1)]).unwrap();
        let factor = 2f64.powf(4.302_653 / 3f64.sqrt());
        let [low, high] = ratio.interval().unwrap();
        assert!((low * factor - 4.0).abs() < 1e-4 && (high / factor - 4.0).abs() < 1e-4);
        assert_eq!(ratio.to_string(), "4.00× (0.715 to 22.4)");
        assert_eq!(Ratio::of_trials(&[(2.0, 1.0)]).unwrap().outcome(), Difference::Undecided);
        assert!(Ratio::of_trials(&[(1.0, 0.0)]).is_none() && Ratio::of_frames(&[], &[]).is_none());
    }

    #[test]
    fn five_clear_wins_decide_however_unequal_they_are() {
        let wins = [1.3, 1.4, 2.0, 9.0, 90.0];
        let of = |pairs: &[(f64, f64)]| Ratio::of_trials(pairs).unwrap();
        assert_eq!(of(&wins.map(|win| (win, 1.0))).interval().unwrap()[0], 1.3);
        assert_eq!(of(&wins.map(|win| (1.0, win))).outcome(), Difference::Lower);
        assert_eq!(of(&wins.map(|win| (win, 1.0))[1..]).outcome(), Difference::Undecided);
        assert_eq!(of(&wins.map(|win| (win, 1.25))).outcome(), Difference::Undecided);
    }

    /// How often five trials give a win, an equality and no decision. The workloads span a factor
    /// of 50, and each time is off by up to `noise`.
    fn rates(truth: f64, noise: f64) -> [f64; 3] {
        let (rng, mut rates) = (&mut rng(2), [0.0; 3]);
        for _ in 0..2000 {
            let pairs = [(); 5].map(|()| {
                let work = 50f64.powf(rng.random());
                let mut timed =
                    || work * (1.0 + noise * (rng.random::<f64>() - rng.random::<f64>()));
                (truth * timed(), timed())
            });
            rates[match Ratio::of_trials(&pairs).unwrap().outcome() {
                Difference::Lower | Difference::Higher => 0,
                Difference::Equal(_) => 1,
                Difference::Undecided => 2,
            }] += 1.0 / 2000.0;
        }
        println!("truth {truth}, noise {noise}: win, equal, undecided {rates:.4?}");
        rates
    }

    #[test]
    fn false_wins_are_one_in_twenty_and_false_ties_are_rare() {
        let [wins, equal, _] = rates(1.0, 0.05);
        assert!((0.035..0.065).contains(&wins) && equal > 0.9);
        let [wins, _, undecided] = rates(1.0, 0.5);
        assert!((0.035..0.065).contains(&wins) && undecided > 0.9);
        assert!(rates(1.5, 0.2)[0] > 0.99 && rates(4.0, 0.5)[0] > 0.99);
        // A difference that the noise hides is not passed off as an equality.
        assert!(rates(1.15, 0.2)[1] < 0.01);
    }
}
