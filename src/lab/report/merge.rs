//! Joins folders: shards of one sweep become one sweep, and different sweeps stay side by side.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use geometry::error::Result;

use super::text::printable;
use crate::base::text::{counted, grouped, listed};
use crate::lab::interference::{ADVICE, TOLERATED};
use crate::lab::measure::Measurement;
use crate::lab::sweep::design::Shard;
use crate::lab::sweep::manifest::Sweep;
use crate::lab::sweep::trial::Trial;
use crate::lab::sweep::{folder, inputs};

/// A sweep, and what its reader should know before trusting it.
pub(crate) struct AnnotatedSweep {
    pub sweep: Sweep,
    pub notes: Vec<String>,
    /// The name of the folder that holds it.
    folder: Option<String>,
}

impl AnnotatedSweep {
    pub fn new(sweep: Sweep, folder: &Path, notes: Vec<String>) -> Self {
        // `.` has a name only once it is resolved.
        let resolved = folder.canonicalize().unwrap_or_default();
        let name = folder.file_name().or(resolved.file_name());
        Self { sweep, notes, folder: name.map(|name| name.to_string_lossy().into()) }
    }

    /// Its title, or else its folder's name. A shard's folder does not name the whole sweep, so
    /// the scene does.
    pub fn heading(&self) -> String {
        let Sweep { title, name, runs, .. } = &self.sweep;
        let folder = self.folder.as_ref().filter(|_| runs[0].shard == Shard::WHOLE);
        printable(title.as_ref().or(folder).unwrap_or(name))
    }
}

pub(crate) fn merge(folders: &[PathBuf]) -> Result<Vec<AnnotatedSweep>> {
    let mut merged: Vec<AnnotatedSweep> = Vec::new();
    for path in folders {
        for part in folder::load(path)? {
            let Some(AnnotatedSweep { sweep, notes, .. }) =
                merged.iter_mut().find(|annotated| annotated.sweep.design == part.design)
            else {
                let namesake = merged.iter().any(|annotated| annotated.sweep.name == part.name);
                let note = namesake.then(|| {
                    let mut others = merged.iter().map(|annotated| &annotated.sweep.design);
                    let difference = others
                        .find_map(|other| inputs::replaced(other, &part.design))
                        .map_or("different settings".into(), |file| format!("a different {file}"));
                    format!(
                        "{} has the same name as a sweep above but {difference}, so it is reported separately.",
                        path.display()
                    )
                });
                let mut annotated = AnnotatedSweep::new(part, path, note.into_iter().collect());
                // `fast/octree` and `slow/octree` need more than their names to tell them apart.
                if folders.iter().any(|it| it != path && it.file_name() == path.file_name()) {
                    annotated.folder = Some(path.components().as_path().display().to_string());
                }
                merged.push(annotated);
                continue;
            };
            let known: HashSet<_> =
                sweep.trials.iter().map(|trial| (trial.point, trial.number)).collect();
            let (again, new): (Vec<_>, Vec<_>) = part
                .trials
                .into_iter()
                .partition(|trial| known.contains(&(trial.point, trial.number)));
            let shard = part.runs[0].shard;
            if !again.is_empty() || sweep.runs.iter().any(|run| run.shard == shard) {
                let left_out = counted(again.len() as u64, "trial", "trials");
                notes.push(format!("Shard {shard} is repeated in {}: {left_out} ignored as duplicates of an earlier folder's.", path.display()));
            }
            sweep.trials.extend(new);
            sweep.runs.extend(part.runs);
        }
    }
    for AnnotatedSweep { sweep, notes, .. } in &mut merged {
        sweep.trials.sort_by_key(|trial| (trial.point, trial.number));
        notes.extend(caveats(sweep));
    }
    Ok(merged)
}

pub(crate) fn caveats(sweep: &Sweep) -> Vec<String> {
    let design = &sweep.design;
    let mut notes = Vec::new();
    let count = sweep.runs.iter().map(|run| run.shard.count).max().unwrap_or(1);
    let absent = (1..=count)
        .map(|index| Shard { index, count })
        .filter(|&shard| sweep.runs.iter().all(|run| run.shard != shard));
    let absent: Vec<_> = absent.map(|shard| shard.to_string()).collect();
    if !absent.is_empty() {
        notes.push(format!(
            "{} {} missing.",
            if absent.len() == 1 { "Shard" } else { "Shards" },
            listed(&absent) + if absent.len() == 1 { " is" } else { " are" }
        ));
    }
    let planned = design.distinct_points().count() * design.trials as usize;
    if sweep.trials.len() < planned {
        notes.push(format!(
            "Only {} of {} trials have results.",
            grouped(sweep.trials.len() as u64),
            grouped(planned as u64)
        ));
    }
    let machines =
        groups(sweep.runs.iter().map(|run| (run.machine.to_string(), run.shard.to_string())));
    let versions =
        groups(sweep.runs.iter().map(|run| (run.version.clone(), run.shard.to_string())));
    for (what, kinds) in [("hardware", machines), ("program's version", versions)] {
        if kinds.len() > 1 {
            let each: Vec<_> = kinds
                .iter()
                .map(|(kind, shards)| format!("shard {} on {kind}", listed(shards)))
                .collect();
            notes.push(format!(
                "The {what} differs, so times from different shards may not be comparable: {}.",
                each.join("; ")
            ));
        }
    }
    if design.parallel {
        notes.push(
            "The trials ran in parallel. Their counts are exact, but their times are unreliable."
                .into(),
        );
    }
    let disturbed = sweep
        .trials
        .iter()
        .filter(|it| it.measurement().is_some_and(Measurement::is_disturbed))
        .count();
    // An idle machine disturbs the odd trial too.
    if 20 * disturbed > sweep.trials.len() && !design.parallel {
        notes.push(format!(
            "The machine was disturbed: {} of {} lost more than {}% of the time to other programs, so the times may be too high. For better ones, {ADVICE} in a new folder.",
            grouped(disturbed as u64),
            counted(sweep.trials.len() as u64, "trial", "trials"),
            100.0 * TOLERATED
        ));
    }
    // A sweep that varies a key is meant to show what its poor values do.
    let is_intended = |warning: &str| {
        design.vary.iter().any(|axis| warning.contains(&format!("with {} = ", axis.key)))
    };
    let is_notable = |trial: &&Trial| match trial.status_and_detail() {
        ("ok", warnings) => !warnings.split_terminator("; ").all(is_intended),
        _ => true,
    };
    let remarks = sweep.trials.iter().filter(is_notable).map(|trial| {
        let (status, detail) = trial.status_and_detail();
        let place = design.describe(trial.point, |_| true);
        (
            status.to_owned(),
            if place.is_empty() { detail.into() } else { format!("at {place}: {detail}") },
        )
    });
    for (status, cases) in groups(remarks) {
        let verb = match status.as_str() {
            "ok" => "had a warning",
            "timeout" => "timed out",
            _ => "failed",
        };
        notes.push(format!(
            "{} {verb}, the first {}.",
            counted(cases.len() as u64, "trial", "trials"),
            cases[0]
        ));
    }
    notes
}

/// Gathers the values of equal keys, in order of first appearance.
fn groups(items: impl Iterator<Item = (String, String)>) -> Vec<(String, Vec<String>)> {
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for (key, value) in items {
        match groups.iter_mut().find(|group| group.0 == key) {
            Some(group) => group.1.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}
