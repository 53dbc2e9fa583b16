//! `gjk`: parry's GJK on the meshes' convex hulls. It is conservative: a hull holds its mesh, so no
//! contact is missed, but the hulls of two non-convex meshes can meet while the meshes do not.

use geometry::math::Vec3;
use geometry::query::context::Context;
use geometry::query::pair::MeshPair;
use geometry::shape::mesh::Mesh;
use geometry::shape::placed::PlacedMesh;
use parry3d::math::{Pose, Vector};
use parry3d::query::gjk::{self, CsoPoint, GJKResult, VoronoiSimplex};
use parry3d::shape::SupportMap;
use parry3d::transformation::try_convex_hull;

use super::model::Model;
use super::parry::vector;

/// Hulls this near count as touching, as a fraction of the larger radius. It covers f32 rounding.
const MARGIN: f32 = 2e-5;

/// The hull's vertices, in the mesh's unit frame.
pub(super) struct Hull(Vec<Vector>);

/// A hull's support function, after a rotation and scaling.
struct Support<'a> {
    hull: &'a Hull,
    matrix: parry3d::glamx::Mat3,
    shift: Vector,
}

impl SupportMap for Support<'_> {
    fn local_support_point(&self, direction: Vector) -> Vector {
        let local = self.matrix.transpose() * direction;
        let (mut farthest, mut extent) = (Vector::ZERO, f32::NEG_INFINITY);
        for &vertex in &self.hull.0 {
            if vertex.dot(local) > extent {
                (farthest, extent) = (vertex, vertex.dot(local));
            }
        }
        self.matrix * farthest + self.shift
    }
}

impl Model for Hull {
    fn new(mesh: &Mesh, _scale: f64) -> Self {
        let points: Vec<_> = mesh
            .vertices
            .iter()
            .map(|vertex| vector((vertex - mesh.center) / mesh.radius))
            .collect();
        // All the vertices have the same support function as their hull, and serve if it fails.
        let hull = try_convex_hull(&points).ok().filter(|(_, faces)| faces.len() >= 4);
        Self(hull.map_or(points, |(vertices, _)| vertices))
    }

    fn touches([ours, theirs]: [&Self; 2], [a, b]: [&PlacedMesh; 2], _: &mut Context) -> bool {
        // parry's tolerances are absolute, so lengths are in units of the larger radius.
        let pair = MeshPair::new(a, b);
        let (radius_a, radius_b) = (a.mesh.radius, b.mesh.radius * pair.scale);
        let unit = radius_a.max(radius_b);
        let support = |hull, matrix: nalgebra::Matrix3<f64>, shift: Vec3| Support {
            hull,
            matrix: parry3d::glamx::Mat3::from_cols_slice((matrix / unit).cast::<f32>().as_slice()),
            // Beyond 2 units the hulls are apart, and the limit keeps f32 from overflowing.
            shift: vector((shift / unit).map(|part| part.clamp(-4.0, 4.0))),
        };
        let first = support(ours, nalgebra::Matrix3::identity() * radius_a, Vec3::zeros());
        let between = pair.to_a(&b.mesh.center) - a.mesh.center;
        let second = support(theirs, pair.rotation * radius_b, between);

        // The f64 rounding of the exact test shows only for a mesh far from its own origin.
        let extent = a.mesh.radius_about_origin + b.mesh.radius_about_origin * pair.scale;
        let margin = MARGIN + (1e-14 * extent / unit) as f32;
        let mut simplex = VoronoiSimplex::new();
        let towards = second.shift.try_normalize().unwrap_or(Vector::X);
        simplex.reset(CsoPoint::from_shapes(&Pose::IDENTITY, &first, &second, towards));
        match gjk::closest_points(&Pose::IDENTITY, &first, &second, margin, false, &mut simplex) {
            // GJK can stall, so the separating axis that it gives is checked.
            GJKResult::NoIntersection(axis) | GJKResult::Proximity(axis) => {
                let gap = second.local_support_point(-axis) - first.local_support_point(axis);
                gap.dot(axis) <= margin
            }
            GJKResult::Intersection | GJKResult::ClosestPoints(..) => true,
        }
    }
}
