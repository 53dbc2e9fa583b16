//! A binary bounding volume hierarchy with one triangle per leaf, and the simultaneous descent of
//! two of them.

use geometry::bvh::counts::TestCounts;
use geometry::bvh::recording::{Observer, Outline, Recording, Stage, Unobserved};
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::query::contains::is_contained;
use geometry::query::context::Context;
use geometry::query::pair::MeshPair;
use geometry::shape::mesh::Mesh;
use geometry::shape::placed::PlacedMesh;

use crate::contenders::model::Model;

/// A convex bounding volume, in its mesh's own coordinates.
pub(crate) trait Volume: Send + Sync + 'static {
    fn around(points: &[Vec3]) -> Self;

    /// A length that says which of two volumes is the larger.
    fn size(&self) -> f64;

    /// Whether this volume of `pair.a` may come within `margin` of `other`, which is of `pair.b`.
    fn overlaps(&self, other: &Self, pair: &MeshPair, margin: f64) -> bool;

    /// What the viewer draws for it.
    fn outline(&self) -> Outline;
}

pub(crate) struct Bvh<V> {
    volume: V,
    /// 1 for the root. The children of node n are 2n and 2n + 1.
    number: u32,
    content: Content<V>,
}

enum Content<V> {
    Triangle(u32),
    Children(Box<[Bvh<V>; 2]>),
}

impl<V: Volume> Bvh<V> {
    /// Top down: splits the triangles at the median of their centroids, along the widest axis.
    fn build(mesh: &Mesh, faces: &mut [u32], number: u32) -> Self {
        let corners: Vec<Vec3> = faces.iter().flat_map(|&face| mesh.triangle(face)).collect();
        let volume = V::around(&corners);
        drop(corners);
        if let [face] = *faces {
            return Self { volume, number, content: Content::Triangle(face) };
        }
        let centroid = |face: &u32| mesh.triangle(*face).iter().sum::<Vec3>() / 3.0;
        let spread = Aabb::around(faces.iter().map(|face| centroid(face).into()));
        let (axis, middle) = (Vec3::from(spread.sides()).imax(), faces.len() / 2);
        faces
            .select_nth_unstable_by(middle, |a, b| centroid(a)[axis].total_cmp(&centroid(b)[axis]));
        let (left, right) = faces.split_at_mut(middle);
        let children = Box::new([
            Self::build(mesh, left, 2 * number),
            Self::build(mesh, right, 2 * number + 1),
        ]);
        Self { volume, number, content: Content::Children(children) }
    }

    /// Whether two triangles below these nodes intersect, or `None` if the volumes are apart.
    fn descend(
        &self,
        other: &Self,
        pair: &MeshPair,
        margin: f64,
        counts: &mut TestCounts,
        observer: impl Observer,
    ) -> Option<bool> {
        counts.volumes += 1;
        let are_apart = !self.volume.overlaps(&other.volume, pair, margin);
        observer.see(|| {
            Stage::of_volumes("two volumes", [self, other].map(|it| it.volume.outline()), are_apart)
                .at([self.number, other.number])
        });
        if are_apart {
            return None;
        }
        // Split the larger volume, unless it is a leaf.
        let ours_is_larger = self.volume.size() > other.volume.size() * pair.scale;
        let below = match (&self.content, &other.content, ours_is_larger) {
            (Content::Triangle(a), Content::Triangle(b), _) => {
                counts.triangles += 1;
                let is_hit = pair.faces_intersect(*a, *b);
                observer.see(|| Stage::of_triangles([*a, *b], is_hit));
                return Some(is_hit);
            }
            (Content::Children(ours), Content::Triangle(_), _)
            | (Content::Children(ours), _, true) => [(&ours[0], other), (&ours[1], other)],
            (_, Content::Children(theirs), _) => [(self, &theirs[0]), (self, &theirs[1])],
        };
        Some(below.iter().any(|(a, b)| a.descend(b, pair, margin, counts, observer) == Some(true)))
    }
}

/// Without a margin for rounding, volumes could part where their triangles just touch.
fn margin(pair: &MeshPair) -> f64 {
    1e-12 * (pair.a.radius_about_origin + pair.b.radius_about_origin * pair.scale)
}

impl<V: Volume> Model for Bvh<V> {
    fn new(mesh: &Mesh, _scale: f64) -> Self {
        Self::build(mesh, &mut (0..mesh.faces.len() as u32).collect::<Vec<_>>(), 1)
    }

    fn touches(
        [ours, theirs]: [&Self; 2],
        [a, b]: [&PlacedMesh; 2],
        context: &mut Context,
    ) -> bool {
        let pair = MeshPair::new(a, b);
        let crossing = ours.descend(theirs, &pair, margin(&pair), &mut context.counts, Unobserved);
        crossing.is_some_and(|crossing| crossing || is_contained(&pair, context))
    }

    fn record([ours, theirs]: [&Self; 2], pair: &MeshPair, recording: &Recording) {
        ours.descend(theirs, pair, margin(pair), &mut TestCounts::default(), recording);
    }
}
