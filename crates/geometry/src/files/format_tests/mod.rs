//! Each feature of a format that shapes the mesh is applied, or is refused by name.

mod collada;
mod gltf;
mod reading;
mod text;
mod threemf;
