//! A 16-wide BVH that is built from scratch, top down, in steps that may be spread over frames.
//!
//! It holds the f64 coordinates that it was given, so its answers are exact at any scale. An AABB's
//! *rank* is its place in the order of the leaves. Each node covers 16 consecutive leaves or nodes
//! of the level below, so the tree needs no pointers.

mod build;
mod node;
mod search;
mod split;

pub(super) use build::{Bvh16, grow};
