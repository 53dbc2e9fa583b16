//! `completions`: a shell completion script for the commands and their options.

use clap::CommandFactory;
use clap_complete::Shell;

use super::format::print;
use super::{Command, Outcome};
use crate::base::error::Result;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell to generate completions for
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), "collision-lab", &mut script);
    print(&String::from_utf8_lossy(&script))?;
    Ok(Outcome::Done)
}
