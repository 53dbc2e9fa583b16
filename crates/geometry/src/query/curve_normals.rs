//! The normals of two objects whose surfaces cross.
//!
//! Two surfaces cross along curves, and each connected curve has one normal. The area that it
//! encloses, as a vector, is the direction in which the overlap shrinks fastest.
//!
//! `curves` traces them exactly. This tracer joins the segments that share a triangle, and stays
//! because the motion of meshes under `reflect` depends on that grouping and on its rounding.

use rayon::prelude::*;

use super::context::Context;
use super::intersect::crossing_faces;
use super::pair::MeshPair;
use super::pool::ContextPool;
use crate::math::Pair;
use crate::math::disjoint_sets::DisjointSets;
use crate::math::{Triangle, Vec3};
use crate::shape::collider::Collider;
use crate::shape::mesh::Mesh;
use crate::triangle::crossing::approximate_segment;
use crate::triangle::frame::normal;

const TASK_SIZE: usize = 16;

#[derive(Clone, Copy)]
pub struct CurveNormal {
    pub pair: Pair,
    /// From the first object towards the second.
    pub normal: Vec3,
}

/// The normals of some of the contacts, and the buffers that find them.
#[derive(Default)]
struct Task {
    normals: Vec<CurveNormal>,
    faces: Vec<[u32; 2]>,
    segments: Vec<CurveSegment>,
    by_face: Vec<(u64, u32)>,
    curves: DisjointSets,
}

struct CurveSegment {
    ends: [Vec3; 2],
    normals: [Vec3; 2],
    /// The number of the first segment of its curve.
    curve: u32,
}

#[derive(Default)]
pub struct NormalFinder(Vec<Task>);

impl NormalFinder {
    /// Appends the normals of the contacts that are `wanted`, in their order.
    pub fn find(
        &mut self,
        colliders: &[Collider],
        context: &ContextPool,
        contacts: &[Pair],
        wanted: impl Fn(Pair) -> bool + Sync,
        out: &mut Vec<CurveNormal>,
    ) {
        let tasks = contacts.len().div_ceil(TASK_SIZE);
        self.0.resize_with(tasks.max(self.0.len()), Task::default);
        self.0.par_iter_mut().zip(contacts.par_chunks(TASK_SIZE)).for_each(|(task, contacts)| {
            task.normals.clear();
            let mut context = context.guard();
            contacts
                .iter()
                .filter(|&&contact| wanted(contact))
                .for_each(|&contact| task.add(colliders, contact, &mut context));
        });
        self.0[..tasks].iter().for_each(|task| out.extend_from_slice(&task.normals));
    }
}

impl Task {
    fn add(&mut self, colliders: &[Collider], [first, second]: Pair, context: &mut Context) {
        let (a, b) = (&colliders[first as usize], &colliders[second as usize]);
        let (shape_a, shape_b) = (&a.shape, &b.shape);
        let pair = MeshPair::new(&a.placed_mesh(), &b.placed_mesh());
        self.trace_curves(&pair, context);
        let before = self.normals.len();
        let centers = [shape_a.pivot, pair.to_a(&shape_b.pivot)];
        // Shells have no outside, so the centre of one object orients the normal: a moving one, and
        // a solid if there is a choice.
        let guide = usize::from(a.is_static || (!b.is_static && shape_a.facing == 0.0));
        for curve in self.segments.chunk_by(|a, b| a.curve == b.curve) {
            let Some(normal) = direction(curve, [shape_a.facing, shape_b.facing], guide, &centers)
            else {
                continue;
            };
            self.normals
                .push(CurveNormal { pair: [first, second], normal: a.pose.rotation * normal });
        }
        // With no curve, as when one object is inside the other, the normal is the line of centres.
        if self.normals.len() == before {
            let between = b.pose.position - a.pose.position;
            let normal = between.try_normalize(0.0).unwrap_or(Vec3::y());
            self.normals.push(CurveNormal { pair: [first, second], normal });
        }
    }

    /// Leaves the segments sorted by curve. Two segments are of one curve if they share a
    /// triangle.
    fn trace_curves(&mut self, pair: &MeshPair, context: &mut Context) {
        let Self { faces, segments, by_face, curves, .. } = self;
        crossing_faces(pair, context, faces);
        segments.clear();
        by_face.clear();
        for &[face_a, face_b] in faces.iter() {
            let a = wound(pair.a, face_a);
            let b = wound(pair.b, face_b).map(|corner| pair.to_a(&corner));
            let curve = segments.len() as u32;
            if let Some(ends) = approximate_segment(&a, &b) {
                segments.push(CurveSegment {
                    ends,
                    normals: [normal(&a).normalize(), normal(&b).normalize()],
                    curve,
                });
                by_face.extend([(u64::from(face_a), curve), (u64::from(face_b) | 1 << 32, curve)]);
            }
        }
        by_face.sort_unstable();
        curves.reset(segments.len());
        for sharing in by_face.windows(2).filter(|two| two[0].0 == two[1].0) {
            curves.join(sharing[0].1, sharing[1].1);
        }
        segments.iter_mut().for_each(|segment| segment.curve = curves.root(segment.curve));
        segments.sort_unstable_by_key(|segment| segment.curve);
    }
}

/// The normal of one curve, from the first mesh towards the second.
fn direction(
    curve: &[CurveSegment],
    facing: [f64; 2],
    guide: usize,
    centers: &[Vec3; 2],
) -> Option<Vec3> {
    let length = |segment: &CurveSegment| (segment.ends[1] - segment.ends[0]).norm();
    let start = curve[0].ends[0];
    let perimeter = curve.iter().map(length).sum::<f64>();
    let area: Vec3 = curve
        .iter()
        .map(|segment| (segment.ends[0] - start).cross(&(segment.ends[1] - start)))
        .sum();
    let enclosed = (area * (facing[0] * facing[1])).try_normalize(1e-9 * perimeter * perimeter);
    enclosed.or_else(|| {
        // The other mesh's faces, each turned to the side that the guide's centre is on.
        let towards_guide = |segment: &CurveSegment| {
            let normal = segment.normals[1 - guide];
            normal
                * normal.dot(&(centers[guide] - segment.ends[0])).signum()
                * if perimeter > 0.0 { length(segment) } else { 1.0 }
        };
        (curve.iter().map(towards_guide).sum::<Vec3>() * [-1.0, 1.0][guide]).try_normalize(0.0)
    })
}

fn wound(mesh: &Mesh, face: u32) -> Triangle {
    mesh.topology().consistent_corners(mesh, face).map(|at| mesh.vertices[at as usize])
}
