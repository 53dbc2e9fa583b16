//! The command line: one file per command.

mod compare;
mod completions;
mod format;
mod inspect;
mod interrupt;
mod options;
mod progress;
mod query;
mod render;
mod report;
mod rows;
mod run;
mod scenes;
mod schema;
#[cfg_attr(
    not(feature = "viewer"),
    allow(dead_code, reason = "built and tested without its only user")
)]
mod style;
mod sweep;
mod view;

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use crate::base::error::{ErrorKind, Result};
use crate::lab::sweep::worker;
#[cfg(feature = "viewer")]
use crate::viewer::graphics::painter;

/// A lab for 3D collision detection
#[derive(Parser)]
#[command(
    name = "collision-lab",
    version,
    after_help = "Start with `collision-lab run demo`, or `collision-lab scenes` for the others."
)]
enum Command {
    /// View a scene in an interactive window
    View(view::Args),
    /// Render a scene to a PNG or a GIF, without a display
    Render(render::Args),
    /// Run a scene, and report its pairs, times, energy and state hash
    Run(run::Args),
    /// Time broad or narrow phases on the same work, and audit each for wrong answers
    Compare(compare::Args),
    /// Run a parameter sweep over scene keys, and write a report
    Sweep(sweep::Args),
    /// Merge sweeps, or the shards of one sweep, into one report
    Report(report::Args),
    /// Test two meshes for contact, distance and containment
    Query(query::Args),
    /// Report a mesh's size, mass properties and defects
    Inspect(inspect::Args),
    /// List the built-in scenes, or print one to start from
    Scenes(scenes::Args),
    /// Print the JSON Schema of a scene file, for an editor
    Schema,
    /// Print a shell completion script
    Completions(completions::Args),
}

/// How a command that ran to its end came out.
enum Outcome {
    Done,
    CheckFailed,
}

/// Runs the program on the process's arguments.
pub fn main() -> ExitCode {
    match execute() {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::CheckFailed) => ExitCode::from(1),
        Err(error) if error.is_closed_pipe() => ExitCode::SUCCESS,
        Err(error) => match error.kind() {
            ErrorKind::Interrupted => {
                tell(error);
                ExitCode::from(interrupt::STATUS)
            }
            _ => {
                tell(format_args!("error: {error}"));
                ExitCode::from(2)
            }
        },
    }
}

fn execute() -> Result<Outcome> {
    crate::base::simd::chosen()?;
    interrupt::listen();
    // The parser does not know this command, so it stays out of the help and the completions.
    if std::env::args_os().nth(1).is_some_and(|word| word == worker::COMMAND) {
        return worker::serve(painter).map(|()| Outcome::Done);
    }
    match Command::parse() {
        Command::View(args) => view::execute(&args),
        Command::Render(args) => render::execute(&args),
        Command::Run(args) => run::execute(&args),
        Command::Compare(args) => compare::execute(&args),
        Command::Sweep(args) => sweep::execute(&args),
        Command::Report(args) => report::execute(&args),
        Command::Schema => schema::execute(),
        Command::Completions(args) => completions::execute(&args),
        Command::Query(args) => query::execute(&args),
        Command::Inspect(args) => inspect::execute(&args),
        Command::Scenes(args) => scenes::execute(&args),
    }
}

/// A line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
fn tell(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

fn warn(warnings: impl IntoIterator<Item = impl Display>) {
    warnings.into_iter().for_each(|warning| tell(format_args!("warning: {warning}")));
}

#[cfg(not(feature = "viewer"))]
fn no_viewer() -> crate::base::error::Error {
    crate::base::error::Error::device("this build has no viewer")
        .with_help("install it without --no-default-features, or use `collision-lab run`")
}

#[cfg(not(feature = "viewer"))]
fn painter(_: &crate::scene::Scene, _: &crate::sim::world::World) -> Result<worker::Painter> {
    Err(no_viewer())
}
