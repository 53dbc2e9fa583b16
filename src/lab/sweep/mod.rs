//! Sweeps: every combination of some keys' values, several trials each, kept in a folder.

mod dependent;
pub(crate) mod design;
pub(crate) mod folder;
pub(crate) mod inputs;
pub(crate) mod manifest;
pub(crate) mod pipeline;
pub(crate) mod plan;
pub(crate) mod request;
pub(crate) mod results;
pub(crate) mod runner;
pub(crate) mod trial;
pub(crate) mod worker;
