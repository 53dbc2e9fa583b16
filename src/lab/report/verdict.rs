//! All that a panel's measurements say, algorithm by algorithm, and what to beware of.

use geometry::named::Named;

use super::fields::{CANDIDATES, Field, OVERLAPPING, RATE, TIME};
use super::growth::Growth;
use super::leaders::Leaderboard;
use super::panels::{Panel, Series};
use super::scale::Scale;
use super::words::capitalised;
use crate::base::text::rounded;
use crate::lab::sweep::pipeline::Pipeline;

/// The sentences on one field.
pub(super) struct FieldVerdict {
    pub field: Field,
    pub sentences: Vec<String>,
}

/// One verdict for each plotted field, then one on time and one on the candidate pairs.
pub(super) fn verdicts(panel: &Panel, scale: &Scale, plotted: &[Field]) -> Vec<FieldVerdict> {
    let others = [TIME].into_iter().chain(panel.compares_candidates().then_some(CANDIDATES));
    let fields = plotted.iter().copied().chain(others.filter(|it| !plotted.contains(it)));
    let verdict = |field| {
        let mut sentences = obstacle(panel, field)
            .map_or_else(|| sentences(panel, scale, field), |reason| vec![reason]);
        sentences.extend(agreement(panel).filter(|_| field == TIME));
        FieldVerdict { field, sentences }
    };
    fields.map(verdict).collect()
}

/// Why there is nothing to conclude about a field, if that is so.
pub(super) fn obstacle(panel: &Panel, field: Field) -> Option<String> {
    let name = field.quantity().name;
    if panel.design().parallel && field.is_timed() {
        Some("No verdict on speed: the trials ran in parallel.".into())
    } else if !panel.has(field) {
        Some(format!("No trial measured the {name}."))
    } else {
        panel.is_zero(field).then(|| format!("The {name} is 0 in every trial."))
    }
}

/// What a reader of the panel's chart could mistake.
pub(super) fn remarks(panel: &Panel) -> Vec<String> {
    let unranked = panel.series.iter().filter(|series| !series.is_alone).filter_map(|series| {
        let reason = series.inexact?.reason();
        Some(format!("{} is not ranked, because {reason}.", capitalised(&series.name)))
    });
    let mut remarks: Vec<_> = unranked.collect();
    if panel.pipeline == Some(Pipeline::Published) {
        remarks.push("This is the pipeline as published: with no AABB test, every candidate pair goes straight to binary OBB trees, as in PQP.".into());
    }
    if panel.design().trials == 1 && panel.ranked().count() > 1 {
        remarks.push("One trial gives no confidence interval, so the algorithms' times cannot be ranked. Use --trials 5 or more.".into());
    }
    if panel.compares_candidates() && panel.series.iter().any(filters_by_aabb) {
        remarks.push("Brute force passes on every pair, but each pair's AABBs are tested before the narrow phase (`aabb_test = true`), so a distant pair costs little.".into());
    }
    remarks
}

/// Whether a series is brute force among rigid bodies, with the AABB test after it.
fn filters_by_aabb(series: &Series) -> bool {
    let summary = series.cells[0].summary;
    let design = summary.design;
    let varied = ["aabb_test", Pipeline::KEY].map(|key| design.choice_of(key, summary.point));
    let has_test = match varied.into_iter().flatten().next() {
        Some(choice) => choice == "true" || choice == Pipeline::Fast.name(),
        None => design.scene.contains("\naabb_test = true"),
    };
    series.broad_phase == "none" && has_test && summary.mean(OVERLAPPING).is_some()
}

fn sentences(panel: &Panel, scale: &Scale, field: Field) -> Vec<String> {
    let leaderboard = Leaderboard::of(panel, scale, field);
    let mut sentences = Vec::new();
    if leaderboard.can_rank {
        sentences.extend(leaderboard.leaders());
        sentences.extend(leaderboard.crossovers());
    }
    for (index, series) in panel.series.iter().enumerate() {
        let description = describe_series(&leaderboard, index, series, scale);
        sentences.push(format!("{}: {description}", capitalised(&series.name)));
    }
    sentences
}

/// One series' value at its last x, its ratio to the best there, and its growth.
fn describe_series(
    leaderboard: &Leaderboard,
    index: usize,
    series: &Series,
    scale: &Scale,
) -> String {
    let field = leaderboard.field;
    let mut cells =
        series.cells.iter().enumerate().rev().filter(|(_, it)| it.summary.is_unbiased());
    let Some((at, cell, mean)) = cells.find_map(|(at, it)| Some((at, it, it.summary.mean(field)?)))
    else {
        return "no point has a value from every trial.".into();
    };
    let growth = Growth::of(series, field, scale);
    if growth.is_zero {
        return "0 throughout, up to rounding.".into();
    }
    let mut text = format!("{} {}", field.show(mean), scale.at(&cell.label));
    let standing = &leaderboard.standings[at];
    if let Some(ratio) =
        standing.comparison(index).and_then(|it| it.ratio).filter(|it| it.value() != 1.0)
    {
        let what = if matches!(field, TIME | RATE) { "the time" } else { "that" };
        text += &format!(", {ratio} {what} of {}", leaderboard.names[standing.places[0].0]);
        // Large trials dominate the total but not the geometric mean, so give both if they differ.
        let overall = standing.ratio_of_means(index);
        if (overall / ratio.value()).ln().abs() > 0.2 {
            text += &format!(" per trial and {}× in total", rounded(overall));
        }
    }
    text.push('.');
    text.extend(growth.sentence(field, scale).map(|sentence| format!(" {sentence}")));
    text
}

/// Whether the ranked algorithms did the same work, by their state hashes. Different integrators
/// are meant to differ, so they are not compared.
fn agreement(panel: &Panel) -> Option<String> {
    let ranked: Vec<_> = panel.ranked().collect();
    let integrator = |series: &Series| {
        let summary = series.cells[0].summary;
        summary.design.choice_of("integrator", summary.point)
    };
    let mut matches = Vec::new();
    for (index, series) in ranked.iter().enumerate() {
        let peer = ranked[..index].iter().find(|peer| integrator(peer) == integrator(series));
        matches.extend(peer.into_iter().flat_map(|peer| hash_matches(peer, series)));
    }
    let which = match ranked.iter().all(|series| integrator(series) == integrator(ranked[0])) {
        true => "ranked algorithms",
        false => "ranked algorithms with the same integrator",
    };
    (!matches.is_empty()).then(|| match matches.iter().all(|same| *same) {
        true => format!("In every trial the {which} ended with the same state hash."),
        false => format!("The {which} ended in different states, so their workloads were similar but not identical."),
    })
}

/// For each trial that two series both finished, whether they ended in the same state.
pub(super) fn hash_matches(ours: &Series, theirs: &Series) -> Vec<bool> {
    let cells = ours.cells.iter().zip(&theirs.cells);
    cells
        .flat_map(|(a, b)| a.summary.trials.iter().zip(b.summary.trials))
        .filter(|(a, b)| a.number == b.number)
        .filter_map(|(a, b)| Some(a.measurement()?.state_hash == b.measurement()?.state_hash))
        .collect()
}
