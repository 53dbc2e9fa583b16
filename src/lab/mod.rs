//! The instruments: measuring a run, recording it, and auditing broad phases.

pub(crate) mod audit;
pub(crate) mod measure;
pub(crate) mod output;
pub(crate) mod records;
mod reference;
pub(crate) mod trajectory;
