//! What the queries need to know about a convex shape.

use super::feature::Feature;
use crate::bvh::swept_box::SweptBox;
use crate::math::Vec3;
use crate::shape::mesh::Mesh;

/// Stands for an infinite length. Its square is still finite.
pub const UNBOUNDED: f64 = 1e100;

/// Where a point lies relative to a surface.
#[derive(Clone, Copy)]
pub struct Projection {
    /// Negative inside.
    pub distance: f64,
    /// The outward unit normal at the closest point.
    pub normal: Vec3,
}

/// How a solid that is symmetric about its origin and axes fills space.
#[derive(Clone, Copy)]
pub struct Measures {
    pub volume: f64,
    pub area: f64,
    /// The mean of the square of each coordinate.
    pub spread: Vec3,
}

/// A convex set, in its own coordinates.
pub trait ConvexCore: Copy {
    /// Whether it has only flat faces and straight edges.
    fn is_polytope(&self) -> bool {
        true
    }

    /// Whether a rotation about the z axis leaves it unchanged.
    fn is_axisymmetric(&self) -> bool {
        false
    }

    /// A point that is farthest in a direction, which may have any length.
    fn support(&self, direction: &Vec3) -> Vec3;

    fn project(&self, point: &Vec3) -> Projection;

    /// The face, edge or point that faces a unit direction most nearly.
    fn feature(&self, direction: &Vec3) -> Feature;

    /// The directions of its straight edges. The rest are zero.
    fn edges(&self) -> [Vec3; 3];

    /// Visits the start and the end of each edge, if it is a polytope.
    fn each_edge(&self, _visit: &mut dyn FnMut([Vec3; 2])) {}

    /// The point of it at which a convex function is greatest.
    fn maximize(&self, function: &dyn Fn(&Vec3) -> f64) -> Vec3;

    fn bounds(&self) -> SweptBox;

    /// Scaled about its origin, and then with its faces moved inwards by `inset`.
    fn resized(&self, scale: f64, inset: f64) -> Self;

    /// The solid that it makes with its shape's radius, if that can be a moving body: its measures, and
    /// a mesh to draw it with, which has this many segments around any axis.
    fn solid(&self, _radius: f64, _segments: u32) -> Option<(Measures, Mesh)> {
        None
    }
}

/// The one of some points at which a function is greatest.
pub(super) fn best_of(
    points: impl IntoIterator<Item = Vec3>,
    function: &dyn Fn(&Vec3) -> f64,
) -> Vec3 {
    let scored = points.into_iter().map(|point| (function(&point), point));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
}

/// A generated mesh, with its axis turned from y to z.
pub(super) fn along_z(mesh: Mesh) -> Mesh {
    mesh.mapped(|vertex| Vec3::new(vertex.x, -vertex.z, vertex.y))
}
