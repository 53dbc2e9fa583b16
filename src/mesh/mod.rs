//! Triangle meshes, and what is worked out once for each to make queries fast.

mod fit;
mod fold;
pub(crate) mod jagged;
mod support;
mod topology;
pub(crate) mod tree;

use nalgebra::Vector3;

use crate::aabb::Aabb;
use support::SupportMap;
pub(crate) use topology::{Closure, Topology};
use tree::Tree;

pub(crate) type Point = Vector3<f64>;
pub(crate) type Triangle = [Point; 3];

/// A triangle mesh, ready for queries.
///
/// The f64 vertices decide every answer. `tree` and `support` only cull; they hold f32 values in
/// the mesh's *unit frame*, in which its bounding sphere is the unit ball.
pub(crate) struct Mesh {
    pub vertices: Vec<Point>,
    pub faces: Vec<[u32; 3]>,
    /// The centre of the bounding sphere.
    pub center: Point,
    /// The radius of the bounding sphere.
    pub radius: f64,
    /// How far the farthest vertex is from the mesh's own origin.
    pub reach: f64,
    pub topology: Topology,
    pub tree: Tree,
    pub support: SupportMap,
}

impl Mesh {
    /// Takes at least one face, indices in range and finite vertices.
    pub fn build(vertices: Vec<Point>, faces: Vec<[u32; 3]>) -> Self {
        let radius_about = |center: Point| {
            vertices.iter().map(|v| (v - center).norm_squared()).fold(0.0, f64::max).sqrt()
        };
        let middle = Point::from(Aabb::around(vertices.iter().map(|&v| v.into())).center());
        let reach = radius_about(Point::zeros());
        let (center, radius) = match radius_about(middle) {
            radius if radius < reach => (middle, radius),
            _ => (Point::zeros(), reach),
        };
        // Any sphere bounds a mesh that is one point.
        let radius = if radius > 0.0 { radius } else { 1.0 };
        let unit: Vec<Vector3<f32>> =
            vertices.iter().map(|v| ((v - center) / radius).cast()).collect();
        Self {
            topology: Topology::of(vertices.len(), &faces),
            tree: fold::tree(&unit, &faces),
            support: SupportMap::build(&unit),
            vertices,
            faces,
            center,
            radius,
            reach,
        }
    }

    #[inline]
    pub fn triangle(&self, face: u32) -> Triangle {
        let [a, b, c] = self.faces[face as usize];
        [self.vertices[a as usize], self.vertices[b as usize], self.vertices[c as usize]]
    }

    pub fn triangles(&self) -> impl Iterator<Item = Triangle> {
        (0..self.faces.len() as u32).map(|face| self.triangle(face))
    }
}
