//! Contact manifolds: where and in which direction two objects touch, or an object and a plane.
//!
//! Two surfaces cross along curves, and each connected curve is one manifold. The area that it
//! encloses, as a vector, is the direction in which the overlap shrinks fastest: the normal.

use rayon::prelude::*;

use super::{MeshPair, Scratch, ScratchPool, TestCounts, crossing_segment, normal};
use crate::base::Vec3;
use crate::collision::broad_phase::Pair;
use crate::collision::collider::{Collider, Shape};
use crate::collision::mesh::Triangle;

pub(crate) const MANIFOLD_POINTS: usize = 4;
const TASK_SIZE: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Manifold {
    pub a: u32,
    /// Absent for a plane.
    pub b: Option<u32>,
    /// From `a` towards `b`.
    pub normal: Vec3,
    /// Points that span the manifold, in world axes from `a`'s position, each with its penetration.
    pub points: [(Vec3, f64); MANIFOLD_POINTS],
}

/// The deepest of some points, the farthest from it, and the farthest to either side of those two.
fn span(
    points: impl Iterator<Item = (Vec3, f64)> + Clone,
    normal: &Vec3,
) -> Option<[(Vec3, f64); MANIFOLD_POINTS]> {
    let best_by = |score: &dyn Fn(&(Vec3, f64)) -> f64| {
        points.clone().max_by(|a, b| score(a).total_cmp(&score(b)))
    };
    let first = best_by(&|point| point.1)?;
    let second = best_by(&|point| (point.0 - first.0).norm_squared())?;
    let aside = (second.0 - first.0).cross(normal);
    Some([
        first,
        second,
        best_by(&|point| point.0.dot(&aside))?,
        best_by(&|point| -point.0.dot(&aside))?,
    ])
}

/// The manifold with the half-space that begins `offset` along `normal` from the collider's
/// position. Its first point is its deepest.
#[inline(never)]
pub(crate) fn with_plane(
    collider: &Collider,
    normal: Vec3,
    offset: f64,
    scratch: &mut Scratch,
) -> Option<Manifold> {
    let (Shape { mesh, pivot, .. }, rotation) = (&*collider.shape, collider.pose.rotation);
    let direction = rotation.inverse() * normal;
    let limit = offset / collider.scale + pivot.dot(&direction);
    let past = scratch.vertices_past(mesh, &direction, limit).iter();
    let arms =
        past.map(|&vertex| rotation * (mesh.vertices[vertex as usize] - pivot) * collider.scale);
    let points = span(arms.map(|arm| (arm, (arm.dot(&normal) - offset).max(0.0))), &normal)?;
    Some(Manifold { a: collider.slot, b: None, normal, points })
}

/// The manifolds of some of the contacts, and the buffers that find them.
#[derive(Default)]
struct Task {
    manifolds: Vec<Manifold>,
    faces: Vec<[u32; 2]>,
    segments: Vec<Segment>,
    by_face: Vec<(u64, usize)>,
}

struct Segment {
    ends: [Vec3; 2],
    normals: [Vec3; 2],
    depth: f64,
    /// A segment of the same manifold, or itself.
    link: usize,
}

#[derive(Default)]
pub(crate) struct ManifoldFinder(Vec<Task>);

impl ManifoldFinder {
    /// Appends the manifolds of the contacts that are `wanted`, in their order.
    pub fn find(
        &mut self,
        colliders: &[Collider],
        scratch: &ScratchPool,
        contacts: &[Pair],
        wanted: impl Fn(Pair) -> bool + Sync,
        out: &mut Vec<Manifold>,
    ) {
        let tasks = contacts.len().div_ceil(TASK_SIZE);
        self.0.resize_with(tasks.max(self.0.len()), Task::default);
        self.0.par_iter_mut().zip(contacts.par_chunks(TASK_SIZE)).for_each(|(task, contacts)| {
            task.manifolds.clear();
            let mut scratch = scratch.lease();
            contacts
                .iter()
                .filter(|&&contact| wanted(contact))
                .for_each(|&contact| task.add(colliders, contact, scratch.get()));
        });
        self.0[..tasks].iter().for_each(|task| out.extend_from_slice(&task.manifolds));
    }
}

impl Task {
    fn add(&mut self, colliders: &[Collider], [first, second]: Pair, scratch: &mut Scratch) {
        let (a, b) = (&colliders[first as usize], &colliders[second as usize]);
        let (shape_a, shape_b) = (&a.shape, &b.shape);
        let pair = MeshPair::new(&a.placed(), &b.placed());
        self.trace_curves(&pair, scratch);
        let (before, centers) = (self.manifolds.len(), [shape_a.pivot, pair.to_a(&shape_b.pivot)]);
        // Between shells, the sides are told by the centre of whichever has a meaningful one.
        let guide = usize::from(a.is_static || (!b.is_static && shape_a.facing == 0.0));
        for curve in self.segments.chunk_by(|a, b| a.link == b.link) {
            let Some(normal) = direction(curve, [shape_a.facing, shape_b.facing], guide, &centers)
            else {
                continue;
            };
            let depth = curve.iter().map(|segment| segment.depth).fold(0.0, f64::max) * a.scale;
            let ends = curve
                .iter()
                .flat_map(|segment| segment.ends)
                .map(|end| (a.pose.rotation * (end - shape_a.pivot) * a.scale, depth));
            let normal = a.pose.rotation * normal;
            self.manifolds.extend(span(ends, &normal).map(|points| Manifold {
                a: first,
                b: Some(second),
                normal,
                points,
            }));
        }
        // With no curve to go by, as when one is inside the other, the line of centres must do.
        if self.manifolds.len() == before {
            let between = b.pose.position - a.pose.position;
            let normal = between.try_normalize(0.0).unwrap_or(Vec3::y());
            let depth = if self.faces.is_empty() && !a.is_static && !b.is_static {
                (a.bounding_radius() + b.bounding_radius() - between.norm())
                    .min(0.1 * a.bounding_radius().min(b.bounding_radius()))
            } else {
                0.0
            };
            let point =
                between * (a.bounding_radius() / (a.bounding_radius() + b.bounding_radius()));
            self.manifolds.push(Manifold {
                a: first,
                b: Some(second),
                normal,
                points: [(point, depth); MANIFOLD_POINTS],
            });
        }
    }

    /// Leaves the segments sorted by manifold. Two segments are of one manifold if they share a
    /// triangle.
    fn trace_curves(&mut self, pair: &MeshPair, scratch: &mut Scratch) {
        let Self { faces, segments, by_face, .. } = self;
        scratch.crossing_faces(pair, &mut TestCounts::default(), faces);
        segments.clear();
        by_face.clear();
        for &[face_a, face_b] in faces.iter() {
            let (a, b, link) =
                (pair.a.triangle(face_a), pair.triangle_of_b(face_b), segments.len());
            if let Some(ends) = crossing_segment(&a, &b) {
                segments.push(Segment {
                    ends,
                    normals: [normal(&a).normalize(), normal(&b).normalize()],
                    depth: depth(&a, &b),
                    link,
                });
                by_face.extend([(u64::from(face_a), link), (u64::from(face_b) | 1 << 32, link)]);
            }
        }
        let root = |segments: &[Segment], mut at: usize| {
            while segments[at].link != at {
                at = segments[at].link;
            }
            at
        };
        by_face.sort_unstable();
        for sharing in by_face.windows(2).filter(|two| two[0].0 == two[1].0) {
            let roots = [root(segments, sharing[0].1), root(segments, sharing[1].1)];
            for at in roots.into_iter().chain([sharing[0].1, sharing[1].1]) {
                segments[at].link = roots[0].min(roots[1]);
            }
        }
        // Links only lead backwards, so one pass takes each to its root.
        (0..segments.len()).for_each(|at| segments[at].link = segments[segments[at].link].link);
        segments.sort_unstable_by_key(|segment| segment.link);
    }
}

/// The normal of one curve, from the first mesh towards the second.
fn direction(
    curve: &[Segment],
    facing: [f64; 2],
    guide: usize,
    centers: &[Vec3; 2],
) -> Option<Vec3> {
    let length = |segment: &Segment| (segment.ends[1] - segment.ends[0]).norm();
    let (start, perimeter) = (curve[0].ends[0], curve.iter().map(length).sum::<f64>());
    let area: Vec3 = curve
        .iter()
        .map(|segment| (segment.ends[0] - start).cross(&(segment.ends[1] - start)))
        .sum();
    let enclosed = (area * (facing[0] * facing[1])).try_normalize(1e-9 * perimeter * perimeter);
    enclosed.or_else(|| {
        // The other mesh's faces, each turned to the side that the guide's centre is on.
        let towards_guide = |segment: &Segment| {
            let normal = segment.normals[1 - guide];
            normal
                * normal.dot(&(centers[guide] - segment.ends[0])).signum()
                * if perimeter > 0.0 { length(segment) } else { 1.0 }
        };
        (curve.iter().map(towards_guide).sum::<Vec3>() * [-1.0, 1.0][guide]).try_normalize(0.0)
    })
}

/// The penetration depth of two intersecting triangles: the shortest translation that separates
/// them.
fn depth(a: &Triangle, b: &Triangle) -> f64 {
    let edge = |triangle: &Triangle, i: usize| triangle[(i + 1) % 3] - triangle[i];
    let axes = (0..9).map(|i| edge(a, i / 3).cross(&edge(b, i % 3))).chain([normal(a), normal(b)]);
    let overlap = |axis: Vec3| {
        let [on_a, on_b] =
            [a, b].map(|triangle| Vec3::from(triangle.map(|corner| corner.dot(&axis))));
        (on_a.max() - on_b.min()).min(on_b.max() - on_a.min())
    };
    axes.filter_map(|axis| axis.try_normalize(0.0)).map(overlap).fold(f64::INFINITY, f64::min)
}
