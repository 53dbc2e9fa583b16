//! Where and in which direction two bodies touch, from the curves along which their surfaces cross.
//!
//! Each connected curve is one patch. The area that it encloses, as a vector, is the direction in
//! which the overlap shrinks fastest, and that is the patch's normal.

use rayon::prelude::*;

use super::body::Body;
use super::shape::Shape;
use crate::broad_phase::Pair;
use crate::mesh::{Point, Triangle};
use crate::narrow_phase::{MeshPair, TestCounts, Tuned, crossing_segment, normal};

pub(super) const CORNERS: usize = 4;
const PIECE: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub a: u32,
    /// Absent for a wall.
    pub b: Option<u32>,
    /// From `a` towards `b`.
    pub normal: Point,
    /// Points that span the patch, in world axes from `a`'s position, each with its depth.
    pub points: [(Point, f64); CORNERS],
}

/// The deepest of some points, the farthest from it, and the farthest to either side of those two.
pub(super) fn span(
    points: impl Iterator<Item = (Point, f64)> + Clone,
    normal: &Point,
) -> Option<[(Point, f64); CORNERS]> {
    let most = |score: &dyn Fn(&(Point, f64)) -> f64| {
        points.clone().max_by(|a, b| score(a).total_cmp(&score(b)))
    };
    let first = most(&|point| point.1)?;
    let second = most(&|point| (point.0 - first.0).norm_squared())?;
    let aside = (second.0 - first.0).cross(normal);
    Some([first, second, most(&|point| point.0.dot(&aside))?, most(&|point| -point.0.dot(&aside))?])
}

/// One piece of the contacts: its patches, and the scratch space that finds them.
#[derive(Default)]
struct Finder {
    patches: Vec<Patch>,
    faces: Vec<[u32; 2]>,
    segments: Vec<Segment>,
    by_face: Vec<(u64, usize)>,
}

struct Segment {
    ends: [Point; 2],
    normals: [Point; 2],
    depth: f64,
    /// A segment of the same patch, or itself.
    link: usize,
}

#[derive(Default)]
pub(super) struct Manifolds(Vec<Finder>);

impl Manifolds {
    /// Appends the patches of the contacts that are `wanted`, in their order.
    pub fn find(
        &mut self,
        bodies: &[Body],
        shapes: &[Shape],
        contacts: &[Pair],
        wanted: impl Fn(Pair) -> bool + Sync,
        out: &mut Vec<Patch>,
    ) {
        let pieces = contacts.len().div_ceil(PIECE);
        self.0.resize_with(pieces.max(self.0.len()), Finder::default);
        self.0.par_iter_mut().zip(contacts.par_chunks(PIECE)).for_each(|(finder, contacts)| {
            finder.patches.clear();
            contacts
                .iter()
                .filter(|&&contact| wanted(contact))
                .for_each(|&contact| finder.add(bodies, shapes, contact));
        });
        self.0[..pieces].iter().for_each(|finder| out.extend_from_slice(&finder.patches));
    }
}

impl Finder {
    fn add(&mut self, bodies: &[Body], shapes: &[Shape], [first, second]: Pair) {
        let (a, b) = (&bodies[first as usize], &bodies[second as usize]);
        let (shape_a, shape_b) = (&shapes[a.shape as usize], &shapes[b.shape as usize]);
        let pair = MeshPair::new(&a.placed(shapes), &b.placed(shapes));
        self.trace_curves(&pair);
        let (before, centers) = (self.patches.len(), [shape_a.pivot, pair.to_a(&shape_b.pivot)]);
        // Between shells, the sides are told by the centre of one that has a telling centre.
        let guide = usize::from(a.fixed || (!b.fixed && shape_a.facing == 0.0));
        for curve in self.segments.chunk_by(|a, b| a.link == b.link) {
            let Some(normal) = direction(curve, [shape_a.facing, shape_b.facing], guide, &centers)
            else {
                continue;
            };
            let depth = curve.iter().map(|segment| segment.depth).fold(0.0, f64::max) * a.scale;
            let ends = curve
                .iter()
                .flat_map(|segment| segment.ends)
                .map(|end| (a.orientation * (end - shape_a.pivot) * a.scale, depth));
            let normal = a.orientation * normal;
            self.patches.extend(span(ends, &normal).map(|points| Patch {
                a: first,
                b: Some(second),
                normal,
                points,
            }));
        }
        // With no curve to go by, as when one is inside the other, the line of centres must do.
        if self.patches.len() == before {
            let between = b.position - a.position;
            let normal = between.try_normalize(0.0).unwrap_or(Point::y());
            let depth = if self.faces.is_empty() && !a.fixed && !b.fixed {
                (a.reach + b.reach - between.norm()).min(0.1 * a.reach.min(b.reach))
            } else {
                0.0
            };
            let point = between * (a.reach / (a.reach + b.reach));
            self.patches.push(Patch {
                a: first,
                b: Some(second),
                normal,
                points: [(point, depth); CORNERS],
            });
        }
    }

    /// Leaves the segments sorted by patch. Two segments are of one patch if they share a triangle.
    fn trace_curves(&mut self, pair: &MeshPair) {
        let Self { faces, segments, by_face, .. } = self;
        Tuned::with(|tuned| tuned.crossing_faces(pair, &mut TestCounts::default(), faces));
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
    centers: &[Point; 2],
) -> Option<Point> {
    let length = |segment: &Segment| (segment.ends[1] - segment.ends[0]).norm();
    let (start, perimeter) = (curve[0].ends[0], curve.iter().map(length).sum::<f64>());
    let area: Point = curve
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
        (curve.iter().map(towards_guide).sum::<Point>() * [-1.0, 1.0][guide]).try_normalize(0.0)
    })
}

/// The shortest move that parts two crossing triangles.
fn depth(a: &Triangle, b: &Triangle) -> f64 {
    let edge = |triangle: &Triangle, i: usize| triangle[(i + 1) % 3] - triangle[i];
    let axes = (0..9).map(|i| edge(a, i / 3).cross(&edge(b, i % 3))).chain([normal(a), normal(b)]);
    let overlap = |axis: Point| {
        let [on_a, on_b] =
            [a, b].map(|triangle| Point::from(triangle.map(|corner| corner.dot(&axis))));
        (on_a.max() - on_b.min()).min(on_b.max() - on_a.min())
    };
    axes.filter_map(|axis| axis.try_normalize(0.0)).map(overlap).fold(f64::INFINITY, f64::min)
}
