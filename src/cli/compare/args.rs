//! The arguments of `compare`.

use std::path::PathBuf;

use geometry::error::{Error, Result};
use geometry::named::Named;

use crate::cli::format::FormatOption;
use crate::cli::options::SceneOptions;
use crate::lab::compare::TIME_LIMIT;

#[derive(clap::Args)]
#[command(mut_arg("scene", |arg| arg.value_name("SCENE|TRACE|DIR").help("A scene file, a built-in scene, a trace as .csv or .aabbs, or a folder of queries")))]
pub(crate) struct Args {
    #[command(flatten)]
    pub(super) options: SceneOptions,
    /// The broad phases to compare [default: all that are not lossy, and the scene's own]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    pub(super) broad_phase: Vec<String>,
    /// Audit another program's pairs for the trace instead, from a table with the columns frame,a,b
    #[arg(long, value_name = "FILE", conflicts_with_all = ["broad_phase", "time_limit"])]
    pub(super) pairs: Option<PathBuf>,
    /// Compare narrow phases instead [default: all but parry and brute]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', num_args = 0..=1, conflicts_with_all = ["broad_phase", "pairs"])]
    pub(super) narrow_phase: Option<Vec<String>>,
    /// Audit another program's answers to a folder of queries, from a table with the columns
    /// query,contact
    #[arg(long, value_name = "FILE", conflicts_with_all = ["broad_phase", "pairs", "narrow_phase", "time_limit"])]
    pub(super) answers: Option<PathBuf>,
    /// Allow false positives among the answers
    #[arg(long, requires = "answers")]
    pub(super) conservative: bool,
    /// Skip or stop any algorithm whose predicted or actual total time exceeds this limit
    #[arg(long, value_name = "SECONDS", default_value_t = TIME_LIMIT, allow_negative_numbers = true)]
    pub(super) time_limit: f64,
    /// The folder for the small failing case that is saved after a wrong answer
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    pub(super) output: PathBuf,
    #[command(flatten)]
    pub(super) format: FormatOption,
}

/// The algorithms that a flag names, each once.
pub(super) fn distinct<K: Named + PartialEq>(flag: &str, names: &[String]) -> Result<Vec<K>> {
    let mut chosen = Vec::new();
    for name in names {
        let algorithm = K::from_name(name, |cause| Error::at(flag, cause))?;
        chosen.extend((!chosen.contains(&algorithm)).then_some(algorithm));
    }
    Ok(chosen)
}
