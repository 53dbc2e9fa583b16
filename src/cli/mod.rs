//! The command line: one file per command.

mod check;
mod compare;
mod completions;
mod format;
mod inspect;
mod interrupt;
mod messages;
mod options;
mod outcome;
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

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use geometry::error::{ErrorKind, Result};

use crate::base::text::printable;
use crate::lab::sweep::worker;
use messages::tell;
use outcome::Outcome;

#[cfg(feature = "viewer")]
use crate::viewer::graphics::trial_renderer;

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
    /// Render a scene to a PNG, a GIF or an animated glTF model, without a display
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
    /// Check an assembly or a path for parts that interfere, touch or come too near
    Check(check::Args),
    /// Report a mesh's size, mass properties and defects
    Inspect(inspect::Args),
    /// List the built-in scenes, or print one to start from
    Scenes(scenes::Args),
    /// Print the JSON Schema of a scene file, for an editor
    Schema,
    /// Print a shell completion script
    Completions(completions::Args),
}

/// Runs the program on the process's arguments.
pub fn main() -> ExitCode {
    exit_status(std::env::args_os().collect()).into()
}

/// Runs the program inside another, such as Python, and gives its exit status. `command` starts it
/// again, as a sweep must. It takes over Ctrl-C and the global thread pool, so call it only once.
pub fn main_hosted(command: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    worker::PROGRAM.get_or_init(|| command);
    exit_status(std::iter::once("collision-lab".into()).chain(arguments).collect())
}

fn exit_status(arguments: Vec<OsString>) -> u8 {
    match execute(arguments) {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::CheckFailed) => 1,
        Err(error) if error.is_closed_pipe() => 0,
        Err(error) if error.kind() == ErrorKind::Interrupted => {
            tell(error);
            interrupt::STATUS
        }
        Err(error) => {
            tell(format_args!("error: {error}"));
            2
        }
    }
}

/// Exits on a usage error. That quotes the arguments, so it is worded from their printable forms.
fn parse(arguments: &[OsString]) -> Command {
    Command::try_parse_from(arguments).unwrap_or_else(|error| {
        let shown = arguments.iter().map(|it| printable(&it.to_string_lossy()).into_owned());
        Command::try_parse_from(shown).err().unwrap_or(error).exit()
    })
}

fn execute(arguments: Vec<OsString>) -> Result<Outcome> {
    geometry::math::simd::chosen()?;
    interrupt::listen();
    // The parser does not know this command, so it stays out of the help and the completions.
    if arguments.get(1).is_some_and(|word| word == worker::COMMAND) {
        return worker::serve(trial_renderer).map(|()| Outcome::Done);
    }
    match parse(&arguments) {
        Command::View(args) => view::execute(&args),
        Command::Render(args) => render::execute(&args),
        Command::Run(args) => run::execute(&args),
        Command::Compare(args) => compare::execute(&args),
        Command::Sweep(args) => sweep::execute(&args),
        Command::Report(args) => report::execute(&args),
        Command::Schema => schema::execute(),
        Command::Completions(args) => completions::execute(&args, Command::command()),
        Command::Query(args) => query::execute(&args),
        Command::Check(args) => check::execute(&args),
        Command::Inspect(args) => inspect::execute(&args),
        Command::Scenes(args) => scenes::execute(&args),
    }
}

#[cfg(not(feature = "viewer"))]
fn trial_renderer(
    _: &crate::scene::Scene,
    _: &crate::sim::world::World,
) -> Result<worker::TrialRenderer> {
    Err(messages::no_viewer())
}
