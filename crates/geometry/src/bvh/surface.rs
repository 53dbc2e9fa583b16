//! Triangles with their BVH and bounds: what every traversal works on.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use nalgebra::Vector3;

use super::support::SupportMap;
use super::tree::{self, Tree};
use super::vertex_lanes::VertexLanes;
use super::{build, points};
use crate::math::aabb::Aabb;
use crate::math::simd::Lanes;
use crate::math::{Triangle, Vec3};

/// A mesh's tree is refined after one test for contact per this many faces. By then the tests have lost
/// about a tenth of what refining takes.
const FACES_PER_UNREFINED_TEST: usize = 4;

/// How much work goes into a mesh's tree.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    /// A generated shape has regular triangles, so a quick build is enough.
    Generated,
    /// The same quick build, for a user's mesh that will be queried only a few times.
    Quick,
    /// The OBBs are fitted to irregular triangles. For a small mesh that takes about ten times as long, so
    /// it is put off until a query needs it.
    Refined,
}

/// The vertices and faces decide every answer. The trees, `support` and `lanes` only cull; they hold f32 values
/// in the surface's *unit frame*, in which its bounding sphere is the unit ball.
pub struct Surface {
    pub vertices: Vec<Vec3>,
    pub faces: Vec<[u32; 3]>,
    /// The centre and radius of the bounding sphere.
    pub center: Vec3,
    pub radius: f64,
    /// How far the farthest vertex is from the mesh's own origin.
    pub radius_about_origin: f64,
    /// The tree that was built with it.
    first_tree: Tree,
    refinement: Option<Box<Refinement>>,
    pub(crate) support: SupportMap,
    pub(super) lanes: Option<VertexLanes>,
    pub(crate) fit: Fit,
    /// Whether it is generated, or all its vertices are near its bounding sphere. Few triangles of
    /// such a mesh lie near its farthest point in any direction.
    pub(crate) is_round: bool,
    /// Whether it is a point cloud, each of whose triangles is one vertex.
    pub(crate) is_points: bool,
}

/// A refined tree that is built when it is first needed.
#[derive(Default)]
struct Refinement {
    tree: OnceLock<Tree>,
    /// The tests for contact that have done without it.
    tests: AtomicUsize,
}

fn in_unit_frame(vertices: &[Vec3], center: Vec3, radius: f64) -> Vec<Vector3<f32>> {
    vertices.iter().map(|v| ((v - center) / radius).cast()).collect()
}

impl Surface {
    /// It requires at least one face, indices in range and finite vertices. `beside` runs on the
    /// vertices and faces in parallel with the build of the tree.
    pub(crate) fn build<T: Send>(
        vertices: Vec<Vec3>,
        faces: Vec<[u32; 3]>,
        fit: Fit,
        beside: impl FnOnce(&[Vec3], &[[u32; 3]]) -> T + Send,
    ) -> (Self, T) {
        let is_put_off = fit == Fit::Refined && faces.len() <= build::MAX_WHOLLY_REFINED;
        let (surface, result) = Self::assemble(vertices, faces, fit, |vertices, faces, unit| {
            let (tree, (support, result)) = rayon::join(
                || build::tree(unit, faces, fit == Fit::Refined && !is_put_off, true),
                || (SupportMap::build(unit), beside(vertices, faces)),
            );
            (tree, support, result)
        });
        (Self { refinement: is_put_off.then(Box::default), ..surface }, result)
    }

    /// The same without rayon, for use while a lock is held.
    pub(crate) fn on_one_thread(vertices: Vec<Vec3>, faces: Vec<[u32; 3]>, fit: Fit) -> Self {
        let (surface, ()) = Self::assemble(vertices, faces, fit, |_, faces, unit| {
            (build::tree(unit, faces, fit == Fit::Refined, false), SupportMap::build(unit), ())
        });
        surface
    }

    pub(crate) fn of_points(vertices: Vec<Vec3>) -> Self {
        let faces = (0..vertices.len() as u32).map(|index| [index; 3]).collect();
        let (surface, ()) = Self::assemble(vertices, faces, Fit::Quick, |_, _, unit| {
            let tree = points::tree(unit);
            let support = SupportMap::build(&points::hull_corners(&tree));
            (tree, support, ())
        });
        Self { is_round: false, is_points: true, ..surface }
    }

    /// `fit_bounds` also takes the vertices in the unit frame.
    fn assemble<T>(
        vertices: Vec<Vec3>,
        faces: Vec<[u32; 3]>,
        fit: Fit,
        fit_bounds: impl FnOnce(&[Vec3], &[[u32; 3]], &[Vector3<f32>]) -> (Tree, SupportMap, T),
    ) -> (Self, T) {
        let radius_about = |center: Vec3| {
            vertices.iter().map(|v| (v - center).norm_squared()).fold(0.0, f64::max).sqrt()
        };
        let middle = Vec3::from(Aabb::around(vertices.iter().map(|&v| v.into())).center());
        let radius_about_origin = radius_about(Vec3::zeros());
        let (center, radius) = match radius_about(middle) {
            radius if radius < radius_about_origin => (middle, radius),
            _ => (Vec3::zeros(), radius_about_origin),
        };
        // Any sphere bounds a mesh that is one point.
        let radius = if radius > 0.0 { radius } else { 1.0 };
        let unit = in_unit_frame(&vertices, center, radius);
        let (first_tree, support, result) = fit_bounds(&vertices, &faces, &unit);
        let is_round = fit == Fit::Generated || unit.iter().all(|it| it.norm_squared() > 0.5);
        (
            Self {
                vertices,
                faces,
                center,
                radius,
                radius_about_origin,
                first_tree,
                refinement: None,
                support,
                lanes: VertexLanes::of(&unit),
                fit,
                is_round,
                is_points: false,
            },
            result,
        )
    }

    /// Its BVH. It is always the same one, so an answer may depend on the order of a traversal.
    #[inline(always)]
    pub fn tree(&self) -> &Tree {
        let Some(refinement) = &self.refinement else { return &self.first_tree };
        refinement.tree.get_or_init(|| {
            let unit = in_unit_frame(&self.vertices, self.center, self.radius);
            build::tree(&unit, &self.faces, true, false)
        })
    }

    /// A BVH in its unit frame for other triangles, which are given by their corners. It does not use rayon.
    pub(crate) fn tree_of(&self, corners: &[Vec3]) -> Tree {
        let faces = (0..corners.len() as u32).step_by(3).map(|at| [at, at + 1, at + 2]);
        let unit = in_unit_frame(corners, self.center, self.radius);
        build::tree(&unit, &Vec::from_iter(faces), false, false)
    }

    /// A BVH for one test for contact, whose answer is the same with any. The first few such tests do not
    /// wait for refinement.
    #[inline(always)]
    pub(crate) fn tree_for_contact(&self) -> &Tree {
        let is_early = |it: &Refinement| {
            it.tree.get().is_none()
                && it.tests.fetch_add(1, Ordering::Relaxed)
                    <= self.faces.len() / FACES_PER_UNREFINED_TEST
        };
        if self.refinement.as_deref().is_some_and(is_early) {
            &self.first_tree
        } else {
            self.tree()
        }
    }

    /// An upper bound on the support function along a unit direction: the lesser of two quick
    /// bounds, of which the support map suits round shapes and the root OBB suits flat and thin ones.
    #[inline(always)]
    pub(crate) fn support_bound(&self, direction: &Vec3) -> f64 {
        self.support_bounds(direction)[0]
    }

    /// That bound, and the one in the opposite direction.
    #[inline(always)]
    pub(crate) fn support_bounds(&self, direction: &Vec3) -> [f64; 2] {
        let unit = direction.cast::<f32>();
        let whole = &self.first_tree.nodes[0];
        let along = |lanes: &[Lanes; 3]| (0..3).map(|k| lanes[k][0] * unit[k]).sum::<f32>();
        let middle = along(&whole.center);
        let reach = (0..3).map(|k| whole.half[k][0] * along(&whole.axes[k]).abs()).sum::<f32>();
        let ([ahead, behind], center) =
            (self.support.bounds(unit.into()), self.center.dot(direction));
        let in_own_units = |center: f64, bound: f32| {
            center + (f64::from(bound) + 1e-5) * self.radius + 1e-14 * self.radius_about_origin
        };
        [
            in_own_units(center, ahead.min(middle + reach)),
            in_own_units(-center, behind.min(reach - middle)),
        ]
    }

    /// The margin for rounding in its f32 culls, in its own units.
    #[inline(always)]
    pub(crate) fn margin(&self) -> f64 {
        tree::rounding_margin(self.radius, self.radius_about_origin)
    }

    #[inline]
    pub fn triangle(&self, face: u32) -> Triangle {
        let [a, b, c] = self.faces[face as usize];
        [self.vertices[a as usize], self.vertices[b as usize], self.vertices[c as usize]]
    }

    pub fn corners(&self) -> impl Iterator<Item = Triangle> {
        (0..self.faces.len() as u32).map(|face| self.triangle(face))
    }
}
