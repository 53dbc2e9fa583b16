//! Collision detection: meshes, broad phases, narrow phases, and queries on two objects or many.
//! Nothing here knows of mass, velocity or scenes.

mod aabb_tree;
pub(crate) mod broad_phase;
pub(crate) mod collider;
pub(crate) mod impact;
pub(crate) mod mesh;
pub(crate) mod motion;
pub(crate) mod narrow_phase;
pub(crate) mod pose;
mod predicates;
pub(crate) mod probe;
pub(crate) mod query;
pub(crate) mod world;
