//! What a panel's measurements say, in plain words.

use super::fields::{CANDIDATES, Field, RATE, TIME};
use super::growth::{Growth, is_error};
use super::leaders::Leaderboard;
use super::panels::{Cell, Panel, Series};
use super::scale::Scale;
use super::standings::standings;
use crate::base::text::{listed, rounded};

/// Singular and plural.
type Verb = [&'static str; 2];
const IS: Verb = ["is", "are"];
const HAS: Verb = ["has", "have"];
const TAKES: Verb = ["takes", "take"];

/// The sentences on one field.
pub(super) struct FieldVerdict {
    pub field: Field,
    pub sentences: Vec<String>,
}

/// One verdict for each plotted field, then one on time and one on the candidate pairs.
pub(super) fn verdicts(panel: &Panel, scale: &Scale, plotted: &[Field]) -> Vec<FieldVerdict> {
    let mut verdicts: Vec<_> = plotted.iter().map(|&field| verdict(panel, scale, field)).collect();
    let mut time = verdict(panel, scale, TIME);
    if panel.series.len() > 1 {
        time.sentences.extend(merge_sentences(panel.series.iter().filter_map(|series| {
            let why = format!("not ranked, because of {}", series.inexact?.reason());
            Some((&series.name, IS, why))
        })));
        time.sentences.extend(agreement(panel));
    }
    verdicts.push(time);
    if panel.compares_candidates() && !plotted.contains(&CANDIDATES) {
        verdicts.push(verdict(panel, scale, CANDIDATES));
    }
    verdicts
}

fn verdict(panel: &Panel, scale: &Scale, field: Field) -> FieldVerdict {
    let first = &panel.series[0];
    let design = first.cells[0].summary.design;
    let only = |sentence| FieldVerdict { field, sentences: vec![sentence] };
    if design.parallel && field.is_timed() {
        return only("No verdict on speed: the trials ran in parallel.".into());
    }
    if field != TIME && !panel.has(field) {
        return only(format!("No trial has a value of {}.", field.name()));
    }
    let leaderboard = Leaderboard {
        field,
        standings: standings(panel, field),
        names: panel.series.iter().map(|series| series.name.as_str()).collect(),
        key: scale.key(),
        labels: first.cells.iter().map(|cell| cell.label.as_str()).collect(),
    };
    let mut sentences = Vec::new();
    if panel.series.iter().filter(|series| series.inexact.is_none()).count() > 1 {
        if design.trials == 1 && field.is_timed() {
            sentences.push("One trial gives no confidence interval, so the algorithms' times cannot be ranked. Use --trials 5 or more.".into());
        } else {
            sentences.extend(leaderboard.leaders());
            sentences.extend(scale.amounts.iter().flat_map(|_| leaderboard.crossovers()));
        }
    }
    let each = panel.series.iter().enumerate();
    sentences.extend(merge_sentences(each.map(|(index, series)| {
        let (verb, rest) = describe_series(&leaderboard, index, series, scale);
        (&series.name, verb, rest)
    })));
    FieldVerdict { field, sentences }
}

/// A sentence for each subject, verb and rest. Subjects of which the same is said share one.
fn merge_sentences<'a>(parts: impl Iterator<Item = (&'a String, Verb, String)>) -> Vec<String> {
    let mut groups: Vec<(Vec<String>, Verb, String)> = Vec::new();
    for (name, verb, rest) in parts {
        match groups.iter_mut().find(|group| group.1 == verb && group.2 == rest) {
            Some(group) => group.0.push(name.clone()),
            None => groups.push((vec![name.clone()], verb, rest)),
        }
    }
    let sentence = |(names, verb, rest): &(Vec<String>, Verb, String)| {
        format!("{} {} {rest}.", listed(names), verb[usize::from(names.len() > 1)])
    };
    groups.iter().map(sentence).collect()
}

/// One series' value at its last x, its ratio to the best there, and its growth.
fn describe_series(
    leaderboard: &Leaderboard,
    index: usize,
    series: &Series,
    scale: &Scale,
) -> (Verb, String) {
    let field = leaderboard.field;
    let name = leaderboard.field.name();
    let mut cells =
        series.cells.iter().enumerate().rev().filter(|(_, it)| it.summary.is_unbiased());
    let Some((at, cell, mean)) = cells.find_map(|(at, it)| Some((at, it, it.summary.mean(field)?)))
    else {
        return (HAS, format!("no point with a value of {name} from every trial"));
    };
    let growth = Growth::of(series, field, scale);
    if growth.is_zero {
        return match is_error(field) {
            true => (IS, format!("exact up to rounding in {name}")),
            false => (HAS, format!("{name} = 0 throughout")),
        };
    }
    let (verb, mut text) = match field {
        TIME => (TAKES, field.show(mean)),
        CANDIDATES => (HAS, format!("{} candidate pairs", field.show(mean))),
        _ => (HAS, format!("{name} = {}", field.show(mean))),
    };
    text.extend(leaderboard.key.map(|key| format!(" at {key} = {}", cell.label)));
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
    text.extend(growth.clause(field, scale).map(|clause| format!("; {clause}")));
    (verb, text)
}

/// Whether the ranked algorithms did the same work, by their state hashes. Different integrators
/// are meant to differ, so they are not compared.
fn agreement(panel: &Panel) -> Option<String> {
    let ranked: Vec<_> = panel.series.iter().filter(|series| series.inexact.is_none()).collect();
    let integrator = |series: &Series| {
        let summary = series.cells[0].summary;
        summary.design.choice_of("integrator", summary.point)
    };
    let mut matches = Vec::new();
    for (index, series) in ranked.iter().enumerate() {
        let peer = ranked[..index].iter().find(|peer| integrator(peer) == integrator(series));
        let cells = peer.into_iter().flat_map(|peer| peer.cells.iter().zip(&series.cells));
        matches.extend(cells.flat_map(|(ours, theirs)| same_hashes(ours, theirs)));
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

fn same_hashes<'a>(ours: &Cell<'a>, theirs: &Cell<'a>) -> impl Iterator<Item = bool> + use<'a> {
    let pairs = ours.summary.trials.iter().zip(theirs.summary.trials);
    pairs
        .filter(|(a, b)| a.number == b.number)
        .filter_map(|(a, b)| Some(a.measurement()?.state_hash == b.measurement()?.state_hash))
}
