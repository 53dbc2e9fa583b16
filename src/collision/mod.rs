//! Collision detection: meshes, broad phases, narrow phases, and queries on two objects or many.
//! Nothing here knows of mass, velocity or scenes.

pub(crate) mod broad_phase;
pub(crate) mod collider;
pub(crate) mod mesh;
pub(crate) mod narrow_phase;
pub(crate) mod pose;
pub(crate) mod query;
pub(crate) mod world;
