//! The limits on what a scene may ask for.

use std::ops::RangeInclusive;

pub(super) const MAX_BODIES: u64 = 5_000_000;
pub(super) const MAX_STEPS: u64 = 1_000_000_000;
/// The limit on distinct shapes in one group.
pub(super) const MAX_SHAPES: u64 = 1024;
/// The limit on distinct shapes in all groups together. A shape costs about 8 kB besides its triangles.
pub(super) const MAX_ALL_SHAPES: u64 = 100_000;
/// The largest whole number that TOML can hold.
pub(crate) const MAX_SEED: u64 = i64::MAX as u64;

/// Within these, no product of lengths, speeds and times leaves the range of f64.
pub(super) const POSITIVE: RangeInclusive<f64> = 1e-9..=1e9;
pub(super) const UNSIGNED: RangeInclusive<f64> = 0.0..=1e9;
pub(super) const SIGNED: RangeInclusive<f64> = -1e9..=1e9;
