//! What the lab's layers share beyond the geometry crate: the GPU device, and text for people.

pub(crate) mod gpu;
pub(crate) mod text;
