//! The simulation: a world and its three solvers. It takes plain settings, and knows no scene
//! files.

pub(crate) mod boids;
pub(crate) mod driving;
pub(crate) mod new_body;
pub(crate) mod particle;
pub(crate) mod particles;
pub(crate) mod rigid;
pub(crate) mod settings;
pub(crate) mod state;
pub(crate) mod stats;
pub(crate) mod world;
