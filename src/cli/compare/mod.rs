//! `compare`: times several broad or narrow phases on the same work, and audits each one.

mod args;
mod broad;
mod narrow;
mod output;

use geometry::error::{Error, Result};

use super::outcome::Outcome;
use crate::lab::compare::Workload;
pub(super) use args::Args;

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    if args.time_limit.is_nan() || args.time_limit <= 0.0 {
        return Err(Error::at("--time-limit", "expected a number of seconds above 0, or inf"));
    }
    let of_queries = args.answers.is_some() || Workload::is_queries(&args.options.scene);
    let is_broad = args.pairs.is_some() || !args.broad_phase.is_empty();
    match !is_broad && (of_queries || args.narrow_phase.is_some()) {
        true => narrow::execute(args),
        false => broad::execute(args),
    }
}
