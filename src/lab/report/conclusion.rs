//! What a panel shows about one field, in two or three sentences.

use super::fields::{BROAD, CANDIDATES, Field, NARROW, POSSIBLE, SOLVER, TIME};
use super::growth::{Growth, is_order, power};
use super::leaders::Leaderboard;
use super::panels::{Panel, Series};
use super::scale::Scale;
use super::standings::{Standing, standings};
use super::verdict::{self, hash_matches};
use super::words::capitalised;
use crate::base::text::{listed, rounded};
use crate::lab::statistics::Estimate;
use crate::lab::statistics::paired::{Difference, equal_within};
use crate::lab::statistics::trend::Trend;

/// A sentence with a figure for more algorithms than this is too long to read.
const MAX_NAMED: usize = 4;

/// Who leads or how large the field is, how it grows, and what explains the time.
pub(super) fn conclusion(panel: &Panel, scale: &Scale, field: Field) -> String {
    if let Some(reason) = verdict::obstacle(panel, field) {
        return reason;
    }
    let sentences = [
        Some(result(panel, scale, field)),
        growth(panel, scale, field),
        cause(panel, scale, field),
    ];
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}

/// How a panel on the fast path differs from its twin as published.
pub(super) fn fast_path(published: &Panel, fast: &Panel, scale: &Scale) -> String {
    let twins = || published.series.iter().zip(&fast.series);
    let matches: Vec<_> = twins().flat_map(|(a, b)| hash_matches(a, b)).collect();
    let motion = match !matches.is_empty() && matches.iter().all(|same| *same) {
        true => ", with the same motion in every trial",
        false => "",
    };
    let mut sentences = vec![format!(
        "The fast path tests each pair's AABBs first and descends eight-wide OBB trees{motion}."
    )];
    if verdict::obstacle(fast, TIME).is_none() {
        sentences.extend(twins().next().and_then(|(a, b)| speed_up(a, b, scale)));
        let has_brute_force = fast.series.iter().any(|series| series.broad_phase == "none");
        if fast.compares_candidates() && has_brute_force {
            sentences.push(
                "Brute force then spends only an AABB test on a distant pair, so a broad phase has \
                 less to save."
                    .into(),
            );
        }
        sentences
            .extend(Leaderboard::of(fast, scale, TIME).headline().map(|it| capitalised(&it) + "."));
    }
    sentences.join(" ")
}

fn speed_up(published: &Series, fast: &Series, scale: &Scale) -> Option<String> {
    let mut cells = published.cells.iter().zip(&fast.cells).rev();
    let (slow, quick) = cells.find(|(a, b)| a.summary.is_unbiased() && b.summary.is_unbiased())?;
    let times = vec![slow.summary.samples(TIME), quick.summary.samples(TIME)];
    let comparison = Standing::of(TIME, times).compared(0, 1);
    let ratio = comparison.ratio?;
    let outcome = match comparison.outcome {
        Difference::Higher | Difference::Lower => format!("{ratio} as fast"),
        Difference::Equal(within) => format!("as fast ({})", equal_within(within)),
        Difference::Undecided => format!("{ratio} as fast, but the trials are too few to tell"),
    };
    let subject = if published.is_alone { "it" } else { &published.name };
    Some(format!("{}, that makes {subject} {outcome}.", capitalised(&scale.at(&slow.label))))
}

fn result(panel: &Panel, scale: &Scale, field: Field) -> String {
    if let Some(headline) = Leaderboard::of(panel, scale, field).headline() {
        return capitalised(&headline) + ".";
    }
    let name = field.quantity().name;
    let values = |series: &Series| {
        let cells = series.cells.iter().filter(|cell| cell.summary.is_unbiased());
        Vec::from_iter(cells.filter_map(|it| Some((it.summary.mean(field)?, scale.at(&it.label)))))
    };
    if let [only] = &panel.series[..]
        && let [first, .., last] = &values(only)[..]
    {
        let [first, last] = [first, last].map(|(mean, place)| {
            format!("{} {place}", field.show(Estimate::with_margin(mean.value, None)))
        });
        return format!("The {name} goes from {first} to {last}.");
    }
    let last = |series: &Series| {
        let (mean, place) = values(series).pop()?;
        Some(series.attributed(format!("{} {place}", field.show(mean))))
    };
    match Vec::from_iter(panel.series.iter().filter_map(last).take(MAX_NAMED)) {
        values if values.is_empty() => format!("No point has the {name} of every trial."),
        values => format!("The {name} is {}.", listed(&values)),
    }
}

fn growth(panel: &Panel, scale: &Scale, field: Field) -> Option<String> {
    let name = field.quantity().name;
    let x = &scale.quantity.name;
    if let [only] = &panel.series[..] {
        return Growth::of(only, field, scale).sentence(field, scale);
    }
    let powers = panel.ranked().filter_map(|series| {
        let trend = Growth::of(series, field, scale).trend?;
        (!matches!(trend, Trend::Uncertain(_))).then(|| series.attributed(power(&trend)))
    });
    let powers = Some(Vec::from_iter(powers)).filter(|it| (1..=MAX_NAMED).contains(&it.len()))?;
    Some(match is_order(field, scale) {
        true => format!("The measured order of accuracy is {}.", listed(&powers)),
        false => format!("The {name} scales as the {x} to the power {}.", listed(&powers)),
    })
}

/// The pairs that each broad phase leaves, or else the stage that takes most of the time.
fn cause(panel: &Panel, scale: &Scale, field: Field) -> Option<String> {
    let standings = standings(panel, TIME);
    let at = standings.iter().rposition(|it| !it.places.is_empty()).filter(|_| field == TIME)?;
    let mean = |series: &Series, field| Some(series.cells[at].summary.mean(field)?.value);
    let best = &panel.series[standings[at].places[0].0];
    let place = scale.at(&best.cells[at].label);
    if panel.compares_candidates() {
        let possible = mean(best, POSSIBLE).filter(|pairs| *pairs > 0.0)?;
        let share = |series: &Series| {
            let percent = rounded(100.0 * mean(series, CANDIDATES)? / possible);
            Some(format!("{} passes on {percent}%", series.name))
        };
        let searches = panel.ranked().filter(|series| series.broad_phase != "none");
        let shares = Vec::from_iter(searches.filter_map(share).take(MAX_NAMED));
        let possible = POSSIBLE.show(Estimate::with_margin(possible, None));
        return (!shares.is_empty())
            .then(|| format!("Of the {possible} pairs in a trial {place}, {}.", listed(&shares)));
    }
    let total = mean(best, TIME)?;
    let stages = [("broad phase", BROAD), ("narrow phase", NARROW), ("solver", SOLVER)];
    let (stage, share) = stages.into_iter().find_map(|(stage, field)| {
        Some((stage, 100.0 * mean(best, field)? / total)).filter(|it| it.1 > 50.0)
    })?;
    let share = if share > 99.0 { "over 99".into() } else { format!("{share:.0}") };
    let share = best.attributed(format!("{share}% of the time"));
    Some(format!("{}, the {stage} takes {share}.", capitalised(&place)))
}
