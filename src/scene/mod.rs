//! Scene files: reading, overriding and checking them, and building a world from one.

mod boids;
mod build;
pub(crate) mod builtin;
mod checked;
pub(crate) mod document;
pub(crate) mod experiment;
mod fields;
mod key_types;
mod keys;
mod limits;
mod overrides;
mod particles;
pub(crate) mod picture;
mod read;
pub(crate) mod schema;
pub(crate) mod spec;
#[cfg(test)]
mod tests;
pub(crate) mod values;
mod warnings;

pub use checked::Scene;
pub(crate) use checked::broad_settings;
pub(crate) use limits::MAX_SEED;
pub(crate) use overrides::Override;
