//! Measurement: timing a run, sweeping its keys, reporting the results, and auditing algorithms.

pub(crate) mod compare;
mod integration_error;
mod interference;
pub(crate) mod measure;
pub(crate) mod report;
mod statistics;
pub(crate) mod sweep;
