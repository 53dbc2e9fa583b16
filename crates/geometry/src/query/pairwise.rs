//! Queries on two meshes: whether and where they intersect, and how far apart they are.

use std::ops::Deref;
use std::sync::Arc;

use super::context::Context;
use super::distance::best::DistanceGoal;
use super::distance::closest_of_surfaces;
use super::impact::options::{Continuous, Impact};
use super::impact::relative_motion::MovingShape;
use super::impact::time_of_impact;
use super::intersect::{self, Relation};
use super::pair::MeshPair;
use super::penetration::{self, Penetration};
use super::{curves, volume};
use crate::bvh::front::FrontCache;
use crate::math::motion::Motion;
use crate::math::pose::Pose;
use crate::shape::collider::Placed;
use crate::shape::mesh::Mesh;
use crate::triangle::distance::{ClosestPoints, shared_point};

/// The nearest points of two surfaces, both in the first mesh's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Closest {
    /// How far apart the points are: 0 if the surfaces cross.
    pub distance: f64,
    /// The point on the first mesh.
    pub on_a: [f64; 3],
    /// The point on the second mesh.
    pub on_b: [f64; 3],
}

/// Two meshes in place, with a count of the tests that the queries on them have taken.
///
/// ```
/// use collision_lab_geometry::{Mesh, Pose, Query, Relation};
///
/// let triangle = Mesh::new(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], &[[0, 1, 2]])?;
/// let above = Pose::new([0.0, 0.0, 2.0], [0.0, 0.0, 0.0, 1.0])?;
/// let mut query = Query::new(&triangle, &triangle, &above);
/// assert_eq!(query.relation(), Relation::Apart);
/// assert_eq!(query.closest().distance, 2.0);
/// # Ok::<(), collision_lab_geometry::Error>(())
/// ```
pub struct Query<'a> {
    meshes: [MeshRef<'a>; 2],
    pose: Pose,
    context: Context,
    cache: FrontCache,
}

enum MeshRef<'a> {
    Borrowed(&'a Mesh),
    Shared(Arc<Mesh>),
}

impl Deref for MeshRef<'_> {
    type Target = Mesh;

    fn deref(&self) -> &Mesh {
        match self {
            Self::Borrowed(mesh) => mesh,
            Self::Shared(mesh) => mesh,
        }
    }
}

impl Query<'static> {
    /// Like [`new`](Self::new), but it shares the ownership of its meshes and so borrows nothing.
    pub fn owned(a: Arc<Mesh>, b: Arc<Mesh>, pose: &Pose) -> Self {
        Self::of([a, b].map(MeshRef::Shared), pose)
    }
}

impl<'a> Query<'a> {
    /// `a` stays where it is, and `b` is put at `pose`.
    pub fn new(a: &'a Mesh, b: &'a Mesh, pose: &Pose) -> Self {
        Self::of([a, b].map(MeshRef::Borrowed), pose)
    }

    fn of(meshes: [MeshRef<'a>; 2], pose: &Pose) -> Self {
        Self { meshes, pose: *pose, context: Context::default(), cache: FrontCache::default() }
    }

    /// Runs a query on the two meshes in place.
    #[inline]
    fn ask<T>(&mut self, query: impl FnOnce(&Placed, &Placed, &mut Context) -> T) -> T {
        let [a, b] = placed(&self.meshes, &self.pose);
        query(&a, &b, &mut self.context)
    }

    fn nearest(&mut self, goal: DistanceGoal) -> Option<ClosestPoints> {
        let [a, b] = placed(&self.meshes, &self.pose);
        closest_of_surfaces(&MeshPair::new(&a, &b), goal, &mut self.cache, &mut self.context)
    }

    /// Moves `b`. For many poses this is faster than a new query each, as the buffers are kept.
    /// After a small move, a distance query also starts from where the last one ended.
    pub fn set_pose(&mut self, pose: &Pose) {
        self.pose = *pose;
    }

    /// Makes the next distance query start from the roots of the trees, as a new `Query` would.
    pub fn forget(&mut self) {
        self.cache.clear();
    }

    /// Stops at the first contact.
    pub fn relation(&mut self) -> Relation {
        self.ask(intersect::relation)
    }

    /// Every pair of a triangle of `a` and one of `b` that cross or touch, in order. Triangles are
    /// numbered from 0 as they were given.
    pub fn crossing_pairs(&mut self) -> Vec<[u32; 2]> {
        let mut pairs = Vec::new();
        self.ask(|a, b, context| {
            intersect::crossing_faces(&MeshPair::new(a, b), context, &mut pairs)
        });
        pairs
    }

    /// Each of the [`crossing_pairs`](Self::crossing_pairs), with a point on both its triangles, in
    /// `a`'s coordinates.
    pub fn crossing_points(&mut self) -> Vec<([u32; 2], [f64; 3])> {
        let faces = self.crossing_pairs();
        let [a, b] = placed(&self.meshes, &self.pose);
        let pair = MeshPair::new(&a, &b);
        let point = |[a, b]: [u32; 2]| {
            shared_point(&pair.a.triangle(a), &pair.b.triangle(b).map(|at| pair.to_a(&at))).into()
        };
        faces.into_iter().map(|faces| (faces, point(faces))).collect()
    }

    /// The distance between the surfaces, even if one is inside the other.
    pub fn closest(&mut self) -> Closest {
        let nearest = self.nearest(DistanceGoal { limit: f64::INFINITY, any: false });
        let [a, b] = nearest.expect("any two triangles are within an infinite distance");
        Closest { distance: (a - b).norm(), on_a: a.into(), on_b: b.into() }
    }

    /// Whether the surfaces come within `tolerance`. It is faster than [`closest`](Self::closest).
    pub fn within(&mut self, tolerance: f64) -> bool {
        tolerance >= 0.0 && self.nearest(DistanceGoal { limit: tolerance, any: true }).is_some()
    }

    /// A translation of `b`, in `a`'s coordinates, that separates the meshes. It is the shortest if
    /// both are convex. Otherwise it is the best of several that are each locally shortest.
    pub fn penetration(&mut self) -> Penetration {
        self.ask(penetration::penetration)
    }

    /// The volume that the two solids share, exact up to rounding, if both meshes are closed.
    pub fn overlap_volume(&mut self) -> Option<f64> {
        self.ask(volume::overlap_volume)
    }

    /// The curves along which the surfaces cross, as polylines in `a`'s coordinates. A closed curve
    /// ends at its first point. Where the surfaces only touch or coincide, `b` is taken as moved an
    /// infinitesimal way along x, less along y, and less still along z.
    pub fn crossing_curves(&mut self) -> Vec<Vec<[f64; 3]>> {
        let curves = self.ask(curves::crossing_curves).into_iter();
        curves.map(|curve| curve.into_iter().map(Into::into).collect()).collect()
    }

    /// The first time of impact as `a` and `b` make these motions, which take the place of the
    /// query's pose. It is 0 if they start in contact, which includes one inside the other.
    ///
    /// ```
    /// use collision_lab_geometry::{Continuous, Mesh, Motion, Pose, Query};
    ///
    /// let sheet = Mesh::new(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], &[[0, 1, 2]])?;
    /// let [above, below] = [[0.0, 0.0, 1.0], [0.0, 0.0, -3.0]].map(Pose::from_position);
    /// let motions = [Motion::default(), Motion::between(&above?, &below?)];
    /// let mut query = Query::new(&sheet, &sheet, &Pose::default());
    /// let time = query.time_of_impact(motions, Continuous::default()).map(|impact| impact.time);
    /// assert!(time.is_some_and(|time| time <= 0.25 && time > 0.249_999));
    /// # Ok::<(), collision_lab_geometry::Error>(())
    /// ```
    pub fn time_of_impact(&mut self, motions: [Motion; 2], options: Continuous) -> Option<Impact> {
        let shapes = [0, 1].map(|side| MovingShape::of_mesh(&self.meshes[side], motions[side]));
        time_of_impact(shapes, options, 1.0, &mut self.context)
    }

    /// The bounding volumes tested so far.
    pub fn volume_tests(&self) -> u64 {
        self.context.counts.volumes
    }

    /// The pairs of triangles tested so far.
    pub fn triangle_tests(&self) -> u64 {
        self.context.counts.triangles
    }
}

#[inline]
fn placed<'a>([a, b]: &'a [MeshRef; 2], pose: &Pose) -> [Placed<'a>; 2] {
    let at =
        |mesh, &Pose { position, rotation }: &Pose| Placed { mesh, scale: 1.0, rotation, position };
    [at(a, &Pose::default()), at(b, pose)]
}
