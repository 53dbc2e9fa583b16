//! A lab for 3D collision detection: bodies bounce in an arena, under the broad phase, narrow
//! phase, integrator and response that a [`Scene`] names.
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
//! Its collision detection is a library too. [`Query`] answers questions about two meshes,
//! [`CollisionWorld`] about many, and [`PairFinder`] runs a broad phase on any AABBs. [`audit()`]
//! checks a [`BroadPhase`] of your own, and [`audit_narrow_phase`] a [`NarrowPhase`].
//! Everything shown here stays compatible in later releases.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod base;
mod check;
mod cli;
mod collision;
mod formats;
#[doc(hidden)]
pub mod internal;
mod lab;
mod scene;
mod sim;
#[cfg(test)]
mod testing;
mod viewer;

pub use base::aabb::Aabb;
pub use base::error::{Error, ErrorKind};
pub use collision::broad_phase::{BroadPhase, BroadPhaseKind, PairFinder, Pairs};
pub use collision::impact::{Continuous, Impact};
pub use collision::mesh::Mesh;
pub use collision::motion::Motion;
pub use collision::narrow_phase::Relation;
pub use collision::pose::Pose;
pub use collision::probe::{Ray, SurfacePoint};
pub use collision::query::{Closest, Penetration, Query};
pub use collision::world::{Against, Batch, CollisionWorld, Filter, Handle, Object, Proximity};
pub use lab::compare::narrow::{NarrowComparison, NarrowPhase, audit_narrow_phase};
pub use lab::compare::{Comparison, Workload, audit};
pub use scene::Scene;
pub use sim::mass::MassProperties;
pub use sim::state::{BodyState, ParticleState};
pub use sim::stats::StepStats;
pub use sim::world::World;
