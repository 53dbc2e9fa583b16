//! Scene files: reading, overriding and checking them, and building a world from one.

pub(crate) mod bodies;
mod body_checks;
mod boids;
mod build;
pub(crate) mod builtin;
mod checked;
pub(crate) mod document;
pub(crate) mod experiment;
mod file;
mod keys;
mod limits;
mod overrides;
mod particles;
pub(crate) mod picture;
mod read;
pub(crate) mod saved;
pub(crate) mod schema;
pub(crate) mod spec;
#[cfg(test)]
mod tests;
mod trace_settings;
pub(crate) mod values;
mod warnings;

pub use checked::Scene;
pub(crate) use limits::MAX_SEED;
pub(crate) use overrides::Override;
pub(crate) use trace_settings::broad_settings;
