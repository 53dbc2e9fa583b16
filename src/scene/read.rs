//! Turns a scene's document into its [`Spec`], refusing whatever could not run.

use std::path::Path;

use geometry::error::{Error, Result};
use geometry::named::Named;

use super::document::Node;
use super::experiment::Experiment;
use super::keys::reader::{Meshes, ReadContext, TableReader};
use super::keys::table::Table;
use super::limits::MAX_STEPS;
use super::spec::{KINDS, Spec, VERSION};
use super::{body_checks, boids, particles};
use crate::base::text::grouped;

/// `folder` is where relative paths start from.
pub(super) fn spec(document: &Node, folder: &Path, meshes: &Meshes) -> Result<Spec> {
    let top = TableReader::top_level(document);
    let context = ReadContext { folder, meshes, top_level: Spec::keys() };
    // A newer file may have keys that are unknown here, so its version is the error to report.
    reject_newer_version(document)?;
    top.check_keys(Spec::keys(), &context)?;
    if !top.has("version") {
        return Err(top
            .error("version", "the key is missing")
            .with_help("start the file with `version = 1`"));
    }
    check_one_kind(&top)?;

    let mut spec = Spec::read_values(&top, &context)?;
    if let Some(duration) = spec.duration {
        spec.steps = steps_in(duration, spec.dt, &top)?;
    }
    if let (Some(table), Some(settings)) = (top.child("particles"), &mut spec.particles) {
        particles::resolve(&table, settings, &spec.sides)?;
    } else if let (Some(table), Some(settings)) = (top.child("boids"), &spec.boids) {
        boids::check(&table, settings, &spec.settings())?;
    } else {
        body_checks::check(&top, &spec)?;
    }
    check_broad_phase(&top, &spec)?;
    Ok(spec)
}

/// The `[sweep]` table. It is not part of a [`Spec`], which a sweep reads again at every point.
pub(super) fn experiment(document: &Node) -> Result<Experiment> {
    let context = ReadContext::without_files(Spec::keys());
    Experiment::read_child(&TableReader::top_level(document), "sweep", &context)
}

fn reject_newer_version(document: &Node) -> Result<()> {
    match document.get("version") {
        Some(node) if node.number().is_some_and(|version| version > VERSION as f64) => {
            let cause = format_args!(
                "version: the file is version {node}, and this program reads up to {VERSION}"
            );
            Err(Error::at(&node.place, cause).with_help("install a newer collision-lab"))
        }
        _ => Ok(()),
    }
}

fn check_one_kind(top: &TableReader) -> Result<()> {
    let mut kinds = KINDS.into_iter().filter(|kind| top.has(kind));
    let (Some(first), Some(second)) = (kinds.next(), kinds.next()) else { return Ok(()) };
    Err(top
        .error(second, format_args!("a scene cannot have both {first} and {second}"))
        .with_help("keep one of the two tables, and set only its keys"))
}

fn steps_in(duration: f64, dt: f64, top: &TableReader) -> Result<u64> {
    let needed = (duration / dt).round();
    if top.has("steps") {
        Err(top
            .error("duration", "a scene cannot have both duration and steps")
            .with_help("remove one of the two"))
    } else if needed > MAX_STEPS as f64 {
        let cause = format_args!(
            "it would take {needed:e} steps of {dt:?} s, and the limit is {}",
            grouped(MAX_STEPS)
        );
        Err(top.error("duration", cause).with_help("lower duration or raise dt").past_limit())
    } else {
        Ok(needed as u64)
    }
}

fn check_broad_phase(top: &TableReader, spec: &Spec) -> Result<()> {
    if spec.broad_phases().contains(&spec.broad_phase) {
        return Ok(());
    }
    let cause = format_args!("{} does not support {}", spec.broad_phase.name(), spec.nouns()[1]);
    let supported = Vec::from_iter(spec.broad_phases().iter().map(|phase| phase.name()));
    Err(top
        .error("broad_phase", cause)
        .with_help(format_args!("choose from: {}", supported.join(", "))))
}
