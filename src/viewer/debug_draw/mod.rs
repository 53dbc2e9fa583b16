//! What there is to draw of a world, worked out with no graphics library.
//!
//! Overlays are found from scratch from the bodies as they stand, so a paused scene shows at once
//! what another algorithm makes of it, and looking never disturbs a run.

pub(crate) mod assembly;
mod bodies;
mod broad;
mod coloring;
mod drawer;
mod drawing;
mod framing;
mod manifolds;
mod motion;
mod narrow;
pub(crate) mod palette;
mod particles;
mod recent;
mod style;
mod sweep;
#[cfg(test)]
mod tests;
mod traversal;
mod tree_diagram;

pub(crate) use bodies::pick;
pub(crate) use drawer::DebugDrawer;
#[cfg_attr(not(feature = "viewer"), allow(unused_imports, reason = "for the viewer"))]
pub(crate) use drawing::{Diagram, Drawing, Instance, Model};
#[cfg_attr(not(feature = "viewer"), allow(unused_imports, reason = "for the viewer"))]
pub(crate) use framing::Framing;
#[cfg_attr(not(feature = "viewer"), allow(unused_imports, reason = "for the viewer"))]
pub(crate) use motion::vector_text;
pub(crate) use style::{Coloring, DrawStyle, Look, Overlay, Viewpoint};
