//! `completions`: a shell completion script for the commands and their options.

use clap_complete::Shell;
use geometry::error::Result;

use super::format::print_verbatim;
use super::outcome::Outcome;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell to generate completions for
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(super) fn execute(args: &Args, mut program: clap::Command) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "collision-lab", &mut script);
    print_verbatim(&String::from_utf8_lossy(&script))?;
    Ok(Outcome::Done)
}
