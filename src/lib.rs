//! A lab for 3D collision detection: bodies bounce in a box, under the broad phase, narrow phase,
//! integrator and response that a [`Scene`] names.
//!
//! ```
//! use collision_lab::{Scene, World};
//!
//! let mut scene = Scene::load("demo")?;
//! scene.set("bodies.count", 50)?;
//! let mut world = World::new(&scene)?;
//! let stats = world.step()?;
//! assert_eq!(stats.possible_pairs, 50 * 49 / 2);
//! # Ok::<(), collision_lab::Error>(())
//! ```
//!
//! [`Query`] answers questions about two meshes, and [`audit()`] checks a [`BroadPhase`] of your own.
//! Everything shown here stays compatible in later releases.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod aabb;
mod boids;
mod broad_phase;
mod cli;
#[cfg_attr(
    not(feature = "viewer"),
    allow(dead_code, reason = "built and tested without its only user")
)]
mod control;
#[cfg_attr(
    not(feature = "viewer"),
    allow(dead_code, reason = "built and tested without its only user")
)]
mod depict;
mod error;
mod gpu;
mod grid;
#[doc(hidden)]
pub mod internal;
mod lab;
mod mesh;
mod mote;
mod named;
mod narrow_phase;
mod particles;
mod query;
mod rigid;
mod scene;
mod simd;
mod stats;
#[cfg(test)]
mod testing;
mod text;
#[cfg(feature = "viewer")]
mod viewer;
mod world;

pub use aabb::Aabb;
pub use broad_phase::{BroadPhase, Pairs};
pub use error::Error;
pub use lab::compare::{Comparison, Workload, audit};
pub use mesh::Mesh;
pub use narrow_phase::Relation;
pub use query::{Closest, Pose, Query};
pub use scene::Scene;
pub use stats::StepStats;
pub use world::World;
