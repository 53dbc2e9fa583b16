//! The instruments: measuring a run, recording it, sweeping its keys, and auditing algorithms.

pub(crate) mod assembly;
pub(crate) mod compare;
pub(crate) mod contacts;
mod integration_error;
mod interference;
pub(crate) mod measure;
pub(crate) mod output;
pub(crate) mod poses;
pub(crate) mod records;
pub(crate) mod report;
mod statistics;
pub(crate) mod sweep;
mod table;
pub(crate) mod trace;
pub(crate) mod trajectory;
