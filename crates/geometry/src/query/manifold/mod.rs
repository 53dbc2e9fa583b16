//! Contact manifolds: the few points at which two shapes touch, or are about to.
//!
//! `features` finds candidate points between two meshes, and `pieces` between any other pair. `reduce`
//! keeps those that span each patch. `contacts` is the public query, and `persistent` is the manifold
//! that a solver keeps from step to step.

mod approach;
pub mod contacts;
mod descent;
mod features;
mod mesh_pair;
pub mod persistent;
mod pieces;
mod reduce;
