//! `scenes`: the built-in scenes.

use geometry::error::Result;

use super::format::{FormatOption, print_verbatim};
use super::outcome::Outcome;
use crate::base::text::columns;
use crate::scene::builtin;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The scene to print
    name: Option<String>,
    #[command(flatten)]
    format: FormatOption,
}

#[derive(serde::Serialize)]
struct Listing {
    name: &'static str,
    description: &'static str,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    if let Some(name) = &args.name {
        print_verbatim(builtin::text(name)?)?;
    } else {
        let list: Vec<_> = builtin::ALL
            .iter()
            .map(|(name, text)| Listing { name, description: builtin::description(text) })
            .collect();
        args.format.print(&list, || {
            columns("l", list.iter().map(|scene| [scene.name, scene.description]))
                + "\nTo start from one: collision-lab scenes demo > mine.toml\n"
        })?;
    }
    Ok(Outcome::Done)
}
