//! Many objects behind handles, and queries about all of them.
//!
//! A query about pairs has three parts. A `PairDomain` says which pairs it is about, and filters them.
//! `CandidateSearch` finds those that may be near. `QueryEngine` then runs the narrow phase on each.

mod batch;
mod candidates;
mod collision_world;
mod depths;
mod domain;
mod engine;
mod filter;
mod fronts;
mod handle;
mod impacts;
pub mod narrow_phase;
mod object;
mod overlaps;
mod probes;
mod queries;
mod set;
mod stop;
mod subset;
mod tree;

pub use batch::Batch;
pub use collision_world::CollisionWorld;
pub use filter::Filter;
pub use handle::Handle;
pub use object::Object;
pub use queries::{Against, Proximity};
