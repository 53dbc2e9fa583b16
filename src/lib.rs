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
//! Its collision detection is a library too. [`Query`] answers questions about two shapes,
//! [`CollisionWorld`] about many, and [`PairFinder`] runs a broad phase on any AABBs. [`audit()`]
//! checks a [`BroadPhase`] of your own, and [`audit_narrow_phase`] a [`NarrowPhase`].
//! [`Check`] tests an assembly's parts against each other, and a [`RobotChecker`] a robot's motions.
//! Everything shown here stays compatible in later releases.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod base;
mod check;
mod cli;
mod contenders;
mod formats;
#[doc(hidden)]
pub mod internal;
mod lab;
mod robot;
mod scene;
mod sim;
#[cfg(test)]
mod testing;
mod viewer;

pub use check::{BaselineStatus, Check, CheckResult, CheckRow, Unit, UpAxis, Verdict};
pub use geometry::{
    Aabb, Against, Batch, BroadPhase, BroadPhaseKind, Closest, CollisionWorld, Contact, Continuous,
    Error, ErrorKind, Filter, Handle, Impact, MassProperties, Mesh, Motion, Object, PairFinder,
    Pairs, Penetration, Pose, Proximity, Query, Ray, Relation, Shape, SurfacePoint,
};
pub use lab::compare::narrow::{NarrowComparison, NarrowPhase, audit_narrow_phase};
pub use lab::compare::{Comparison, Workload, audit};
pub use robot::{Clearance, MotionCheck, Robot, RobotChecker, RobotOptions, RobotPart};
pub use scene::Scene;
pub use sim::driving::WorldOptions;
pub use sim::new_body::NewBody;
pub use sim::state::{BodyState, ParticleState};
pub use sim::stats::StepStats;
pub use sim::world::World;

/// The manual's Rust example is compiled and run as a test.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
