//! Lower bounds on the distance between two shapes, from planes that separate their convex hulls.

use nalgebra::{Matrix3, Rotation3};

use super::context::Context;
use super::convex::gjk;
use crate::math::Vec3;
use crate::shape::any::Core;
use crate::shape::convex::piece::Piece;
use crate::shape::mesh::Mesh;

/// A shape's convex hull, in place.
#[derive(Clone, Copy)]
pub struct Hull<'a> {
    core: HullCore<'a>,
    /// The radius that the core is grown by.
    radius: f64,
}

#[derive(Clone, Copy)]
enum HullCore<'a> {
    Convex(Piece),
    Mesh { mesh: &'a Mesh, scale: f64, rotation: Matrix3<f64>, position: Vec3 },
}

/// The second of two shapes lies at least `gap` beyond the first, along a unit normal. If that is negative,
/// moving it back by so much separates them.
#[derive(Clone, Copy)]
pub struct SeparatingPlane {
    pub normal: Vec3,
    pub gap: f64,
}

impl<'a> Hull<'a> {
    /// As for a [`Placed`](crate::shape::placed::Placed) shape.
    #[inline(always)]
    pub fn new(
        core: Core<'a>,
        [radius, scale]: [f64; 2],
        rotation: &Matrix3<f64>,
        position: Vec3,
    ) -> Self {
        let core = match core {
            Core::Mesh(mesh) => HullCore::Mesh { mesh, scale, rotation: *rotation, position },
            Core::Convex(it) => HullCore::Convex(it.piece(
                scale,
                &Rotation3::from_matrix_unchecked(*rotation),
                position,
            )),
        };
        Self { core, radius }
    }

    /// A quick lower bound on its coordinates along a unit direction. For a half-space, that must be its
    /// inward normal.
    #[inline(always)]
    pub fn least_along(&self, direction: &Vec3) -> f64 {
        let least = match &self.core {
            HullCore::Convex(piece) if piece.core.is_half_space() => piece.position.dot(direction),
            HullCore::Convex(piece) => {
                let local = piece.rotation.tr_mul(direction);
                piece.position.dot(direction) + piece.core.support(&-local).dot(&local)
            }
            HullCore::Mesh { mesh, scale, rotation, position, .. } => {
                position.dot(direction) - scale * mesh.support_bound(&-rotation.tr_mul(direction))
            }
        };
        least - self.radius
    }

    /// A point of its core that is farthest along a unit direction, to within [`rounding`](Self::rounding).
    #[inline]
    fn support(&self, direction: &Vec3, context: &mut Context) -> Vec3 {
        match &self.core {
            HullCore::Convex(piece) => piece.support(direction),
            HullCore::Mesh { mesh, scale, rotation, position } => {
                let local = rotation.tr_mul(direction);
                let index = context.traverser.support_vertex(mesh, &local);
                position + rotation * mesh.vertices[index as usize] * *scale
            }
        }
    }

    #[inline]
    fn rounding(&self) -> f64 {
        match &self.core {
            HullCore::Convex(piece) => 1e-14 * (piece.position.amax() + piece.size()),
            HullCore::Mesh { mesh, scale, position, .. } => {
                1e-14 * position.amax() + 1e-6 * scale * mesh.radius
            }
        }
    }

    /// A point of its core that is roughly the nearest to another, and the outward normal there.
    #[inline(always)]
    pub fn facing(&self, point: &Vec3) -> (Vec3, Vec3) {
        match &self.core {
            HullCore::Convex(piece) => {
                let found = piece.project(point);
                (point - found.normal * found.distance, found.normal)
            }
            HullCore::Mesh { mesh, scale, rotation, position, .. } => {
                let (local, bounds) =
                    (rotation.tr_mul(&(point - position)) / *scale, mesh.bounds());
                let nearest = local.sup(&bounds.min.into()).inf(&bounds.max.into());
                let outwards = if nearest == local { local - mesh.center } else { local - nearest };
                (
                    position + rotation * nearest * *scale,
                    rotation * outwards.try_normalize(0.0).unwrap_or(Vec3::x()),
                )
            }
        }
    }

    /// A plane that is no worse than `start`. The search ends once its gap is over `enough`, or no gap can
    /// be over `futile`, or the gap is nearly the greatest.
    pub fn improved_plane(
        &self,
        other: &Self,
        start: SeparatingPlane,
        [futile, enough]: [f64; 2],
        context: &mut Context,
    ) -> SeparatingPlane {
        let growth = self.radius + other.radius + self.rounding() + other.rounding();
        let found = match &other.core {
            HullCore::Convex(piece) if piece.core.is_half_space() => (
                start.normal,
                (piece.position - self.support(&start.normal, context)).dot(&start.normal),
            ),
            _ => {
                let support = |it: &Vec3| other.support(&-it, context) - self.support(it, context);
                gjk::separation(support, start.normal, [futile + growth, enough + growth], growth)
            }
        };
        if found.1 - growth > start.gap {
            SeparatingPlane { normal: found.0, gap: found.1 - growth }
        } else {
            start
        }
    }
}
