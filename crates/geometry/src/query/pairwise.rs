//! Queries on two shapes: whether and where they intersect, and how far apart they are.

use std::marker::PhantomData;
use std::sync::Arc;

use super::context::Context;
use super::convex::gap::DistanceGoal;
use super::distance::{Separation, surface_distance};
use super::impact::moving::MovingShape;
use super::impact::options::{Continuous, Impact};
use super::impact::time_of_impact;
use super::intersect::{self, Relation};
use super::manifold::contacts::{Contact, manifold};
use super::pair::MeshPair;
use super::penetration::{self, Penetration};
use super::primitive_pair::PrimitivePair;
use super::{curves, volume};
use crate::bvh::front::FrontCache;
use crate::error::Result;
use crate::math::motion::Motion;
use crate::math::pose::Pose;
use crate::shape::any::Shape;
use crate::shape::mesh::Mesh;
use crate::shape::placed::{Placed, PlacedMesh};
use crate::triangle::distance::shared_point;

/// The nearest points of two surfaces, both in the first shape's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Closest {
    /// How far apart the points are: 0 if the surfaces cross. Both are then one point that both shapes contain.
    pub distance: f64,
    /// The point on the first shape.
    pub on_a: [f64; 3],
    /// The point on the second shape.
    pub on_b: [f64; 3],
}

/// Two shapes in place, with a count of the tests that the queries on them have taken. They are meshes,
/// unless it is made by [`of_shapes`](Self::of_shapes).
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
pub struct Query<'a, S = Mesh> {
    shapes: [ShapeRef<'a>; 2],
    pose: Pose,
    context: Context,
    cache: FrontCache,
    kind: PhantomData<S>,
}

enum ShapeRef<'a> {
    Borrowed(&'a Mesh),
    Shared(Shape),
}

impl Query<'static> {
    /// Like [`new`](Self::new), but it shares the ownership of its meshes and so borrows nothing.
    pub fn owned(a: Arc<Mesh>, b: Arc<Mesh>, pose: &Pose) -> Self {
        Self::of([a, b].map(|mesh| ShapeRef::Shared(mesh.into())), pose)
    }
}

impl<'a> Query<'a> {
    /// `a` stays where it is, and `b` is put at `pose`.
    pub fn new(a: &'a Mesh, b: &'a Mesh, pose: &Pose) -> Self {
        Self::of([a, b].map(ShapeRef::Borrowed), pose)
    }

    /// Every pair of a triangle of `a` and one of `b` that cross or touch, in order. Triangles are
    /// numbered from 0 as they were given.
    pub fn crossing_pairs(&mut self) -> Vec<[u32; 2]> {
        let mut pairs = Vec::new();
        self.ask_meshes(|a, b, context| {
            intersect::crossing_faces(&MeshPair::new(a, b), context, &mut pairs)
        });
        pairs
    }

    /// Each of the [`crossing_pairs`](Self::crossing_pairs), with a point on both its triangles, in
    /// `a`'s coordinates.
    pub fn crossing_points(&mut self) -> Vec<([u32; 2], [f64; 3])> {
        let faces = self.crossing_pairs();
        let [a, b] = meshes(&self.shapes, &self.pose);
        let pair = MeshPair::new(&a, &b);
        let point = |[a, b]: [u32; 2]| {
            shared_point(&pair.a.triangle(a), &pair.b.triangle(b).map(|at| pair.to_a(&at))).into()
        };
        faces.into_iter().map(|faces| (faces, point(faces))).collect()
    }

    /// A translation of `b`, in `a`'s coordinates, that separates the meshes. It is the shortest if
    /// both are convex. Otherwise it is the best of several that are each locally shortest.
    pub fn penetration(&mut self) -> Penetration {
        self.ask(penetration::penetration)
    }

    /// The volume that the two solids share, exact up to rounding, if both meshes are closed.
    pub fn overlap_volume(&mut self) -> Option<f64> {
        self.ask_meshes(volume::overlap_volume)
    }

    /// The curves along which the surfaces cross, as polylines in `a`'s coordinates. A closed curve
    /// ends at its first point. Where the surfaces only touch or coincide, `b` is taken as moved an
    /// infinitesimal way along x, less along y, and less still along z.
    pub fn crossing_curves(&mut self) -> Vec<Vec<[f64; 3]>> {
        let curves = self.ask_meshes(curves::crossing_curves).into_iter();
        curves.map(|curve| curve.into_iter().map(Into::into).collect()).collect()
    }

    /// The distance if they are apart, and otherwise minus the depth of their
    /// [`penetration`](Self::penetration).
    pub fn signed_distance(&mut self) -> f64 {
        self.signed()
    }

    fn ask_meshes<T>(
        &mut self,
        query: impl FnOnce(&PlacedMesh, &PlacedMesh, &mut Context) -> T,
    ) -> T {
        let [a, b] = meshes(&self.shapes, &self.pose);
        query(&a, &b, &mut self.context)
    }
}

/// Any two shapes. The questions about triangles, and the overlap volume, are only for two meshes.
impl Query<'static, Shape> {
    /// `a` stays where it is, and `b` is put at `pose`.
    pub fn of_shapes(a: impl Into<Shape>, b: impl Into<Shape>, pose: &Pose) -> Self {
        Self::of([a.into(), b.into()].map(ShapeRef::Shared), pose)
    }

    /// A translation of `b`, in `a`'s coordinates, that separates the shapes. It is the shortest if both
    /// are convex, and otherwise the best of several that are each locally shortest. It fails for two
    /// half-spaces that do not face each other.
    pub fn penetration(&mut self) -> Result<Penetration> {
        self.ask(penetration::penetration).finite()
    }

    /// The distance if they are apart, and otherwise minus the depth of their penetration.
    #[inline]
    pub fn signed_distance(&mut self) -> Result<f64> {
        penetration::check_finite(self.signed())
    }
}

impl<'a, S> Query<'a, S> {
    fn of(shapes: [ShapeRef<'a>; 2], pose: &Pose) -> Self {
        let (context, cache) = (Context::default(), FrontCache::default());
        Self { shapes, pose: *pose, context, cache, kind: PhantomData }
    }

    /// Runs a query on the two shapes in place.
    #[inline]
    fn ask<T>(&mut self, query: impl FnOnce(&Placed, &Placed, &mut Context) -> T) -> T {
        let [a, b] = placed(&self.shapes, &self.pose);
        query(&a, &b, &mut self.context)
    }

    fn nearest(&mut self, goal: DistanceGoal) -> Option<Separation> {
        let [a, b] = placed(&self.shapes, &self.pose);
        surface_distance(&a, &b, goal, &mut self.cache, &mut self.context)
    }

    #[inline(always)]
    fn primitives(&self) -> Option<PrimitivePair<'_>> {
        let [ShapeRef::Shared(a), ShapeRef::Shared(b)] = &self.shapes else { return None };
        PrimitivePair::of(a, b, &self.pose)
    }

    #[inline]
    fn signed(&mut self) -> f64 {
        if let Some(pair) = self.primitives() {
            return pair.signed_distance();
        }
        let [a, b] = placed(&self.shapes, &self.pose);
        penetration::signed_distance(&a, &b, &mut self.cache, &mut self.context)
    }

    /// Moves `b`. For many poses this is faster than a new query each, as the buffers are kept.
    /// After a small move, a distance query also starts from where the last one ended.
    #[inline]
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

    /// Whether they share a point. For exact shapes it is faster than [`relation`](Self::relation).
    #[inline]
    pub fn in_contact(&mut self) -> bool {
        match self.primitives() {
            Some(pair) => pair.in_contact(),
            None => self.ask(intersect::in_contact),
        }
    }

    /// The contact manifold: the points at which they touch, penetrate or come within `margin`, in `a`'s
    /// coordinates, the deepest first. Each patch of contact gives a few points that span it. It fails
    /// for two half-spaces, or unless the margin is from 0 to 1e30.
    pub fn manifold(&mut self, margin: f64) -> Result<Vec<Contact>> {
        self.ask(|a, b, context| manifold(a, b, margin, context))
    }

    /// The distance between the surfaces, even if one is inside the other.
    pub fn closest(&mut self) -> Closest {
        let nearest = self.nearest(DistanceGoal::CLOSEST);
        let Separation { distance, points: [a, b] } =
            nearest.expect("any two surfaces are within an infinite distance");
        Closest { distance, on_a: a.into(), on_b: b.into() }
    }

    /// Whether the surfaces come within `tolerance`. It is faster than [`closest`](Self::closest).
    pub fn within(&mut self, tolerance: f64) -> bool {
        tolerance >= 0.0 && self.nearest(DistanceGoal { limit: tolerance, any: true }).is_some()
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
        let shapes = placed(&self.shapes, &self.pose);
        let shapes = [0, 1].map(|side| MovingShape::about_origin(&shapes[side], motions[side]));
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
fn placed<'a>([a, b]: &'a [ShapeRef; 2], pose: &Pose) -> [Placed<'a>; 2] {
    let at = |shape: &'a ShapeRef, pose @ &Pose { position, rotation }: &Pose| match shape {
        ShapeRef::Borrowed(mesh) => PlacedMesh { mesh, scale: 1.0, rotation, position }.into(),
        ShapeRef::Shared(shape) => Placed::new(shape, pose),
    };
    [at(a, &Pose::default()), at(b, pose)]
}

fn meshes<'a>(shapes: &'a [ShapeRef; 2], pose: &Pose) -> [PlacedMesh<'a>; 2] {
    placed(shapes, pose).map(|it| it.as_mesh().expect("a query of this type is made of meshes"))
}
