//! The normals of two objects whose surfaces cross.
//!
//! Two surfaces cross along curves, and each connected curve has one normal. The area that it
//! encloses, as a vector, is the direction in which the overlap shrinks fastest.

use rayon::prelude::*;

use super::{MeshPair, Scratch, ScratchPool, TestCounts, crossing_segment, normal};
use crate::base::Vec3;
use crate::collision::broad_phase::Pair;
use crate::collision::collider::Collider;

const TASK_SIZE: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct CurveNormal {
    pub pair: Pair,
    /// From the first object towards the second.
    pub normal: Vec3,
}

/// The normals of some of the contacts, and the buffers that find them.
#[derive(Default)]
struct Task {
    normals: Vec<CurveNormal>,
    faces: Vec<[u32; 2]>,
    segments: Vec<Segment>,
    by_face: Vec<(u64, usize)>,
}

struct Segment {
    ends: [Vec3; 2],
    normals: [Vec3; 2],
    /// A segment of the same curve, or itself.
    link: usize,
}

#[derive(Default)]
pub(crate) struct NormalFinder(Vec<Task>);

impl NormalFinder {
    /// Appends the normals of the contacts that are `wanted`, in their order.
    pub fn find(
        &mut self,
        colliders: &[Collider],
        scratch: &ScratchPool,
        contacts: &[Pair],
        wanted: impl Fn(Pair) -> bool + Sync,
        out: &mut Vec<CurveNormal>,
    ) {
        let tasks = contacts.len().div_ceil(TASK_SIZE);
        self.0.resize_with(tasks.max(self.0.len()), Task::default);
        self.0.par_iter_mut().zip(contacts.par_chunks(TASK_SIZE)).for_each(|(task, contacts)| {
            task.normals.clear();
            let mut scratch = scratch.guard();
            contacts
                .iter()
                .filter(|&&contact| wanted(contact))
                .for_each(|&contact| task.add(colliders, contact, scratch.get()));
        });
        self.0[..tasks].iter().for_each(|task| out.extend_from_slice(&task.normals));
    }
}

impl Task {
    fn add(&mut self, colliders: &[Collider], [first, second]: Pair, scratch: &mut Scratch) {
        let (a, b) = (&colliders[first as usize], &colliders[second as usize]);
        let (shape_a, shape_b) = (&a.shape, &b.shape);
        let pair = MeshPair::new(&a.placed(), &b.placed());
        self.trace_curves(&pair, scratch);
        let (before, centers) = (self.normals.len(), [shape_a.pivot, pair.to_a(&shape_b.pivot)]);
        // Between shells, the sides are told by the centre of whichever has a meaningful one.
        let guide = usize::from(a.is_static || (!b.is_static && shape_a.facing == 0.0));
        for curve in self.segments.chunk_by(|a, b| a.link == b.link) {
            let Some(normal) = direction(curve, [shape_a.facing, shape_b.facing], guide, &centers)
            else {
                continue;
            };
            self.normals
                .push(CurveNormal { pair: [first, second], normal: a.pose.rotation * normal });
        }
        // With no curve to go by, as when one is inside the other, the line of centres must do.
        if self.normals.len() == before {
            let between = b.pose.position - a.pose.position;
            let normal = between.try_normalize(0.0).unwrap_or(Vec3::y());
            self.normals.push(CurveNormal { pair: [first, second], normal });
        }
    }

    /// Leaves the segments sorted by curve. Two segments are of one curve if they share a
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
