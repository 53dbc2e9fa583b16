//! Simultaneous descent of both BVHs, for the pairs of features that may be in contact.
//!
//! At the leaves it tests one feature against eight. Each test passes all that the f64 test of
//! `manifold` could, so no result depends on how these round.

use crate::bvh::counts::TestCounts;
use crate::bvh::descent::{Stack, crossings, descend};
use crate::bvh::recording::Unobserved;
use crate::bvh::transform::{RelativeTransform, RelativeTransforms};
use crate::math::simd::*;
use crate::query::pair::MeshPair;
use crate::shape::mesh::feature_lanes::{EdgeLanes, FaceLanes};

/// Corner `k` of face `f`, and the edge that leaves it, are numbered `3·f + k`.
#[derive(Clone, Copy)]
pub(crate) enum FeaturePair {
    /// A corner of the mesh on `side`, and a face of the other.
    VertexAndFace {
        side: usize,
        corner: u32,
        face: u32,
    },
    Edges([u32; 2]),
    /// Faces that may cross.
    Faces([u32; 2]),
}

/// How near features must be. Lengths are in the first mesh's coordinates.
#[derive(Clone, Copy)]
pub(crate) struct FeatureTolerances {
    pub distance: f64,
    /// How far beside a face a vertex may be. Two edges may miss each other by twice this.
    pub beside: f64,
    /// The sine of the angle by which the faces at an edge may dip through the separating plane.
    pub tilt: f64,
    /// Faces within this distance may count as crossing.
    pub crossing: f64,
}

/// The same in one mesh's unit frame, with the margin for rounding.
#[derive(Clone, Copy)]
struct LaneTolerances {
    distance: f32,
    beside: f32,
    tilt: f32,
    rounding: f32,
}

#[inline(always)]
pub(super) fn search<S: Simd>(
    simd: S,
    pair: &MeshPair,
    near: FeatureTolerances,
    stack: &mut Stack,
    counts: &mut TestCounts,
    visit: &mut dyn FnMut(FeaturePair),
) {
    let mut transforms = RelativeTransforms::at_any_distance(pair);
    let crossing = transforms.from_a.margin + (8.0 * near.crossing / transforms.unit) as f32;
    let widen = |transform: &mut RelativeTransform, unit: f64| {
        let rounding = 4.0 * transform.margin;
        let [distance, beside] =
            [near.distance, near.beside].map(|it| (it / unit) as f32 + rounding);
        transform.margin = distance;
        LaneTolerances { distance, beside, tilt: near.tilt as f32 + 1e-4, rounding }
    };
    let unit_b = transforms.unit * f64::from(transforms.from_a.scale);
    let limits =
        [widen(&mut transforms.from_a, transforms.unit), widen(&mut transforms.from_b, unit_b)];
    let seen_from = [&transforms.from_a, &transforms.from_b];
    let lanes = [pair.a, pair.b].map(|it| &it.features().lanes);
    let bvhs = pair.trees();
    descend(
        simd,
        &bvhs,
        &transforms,
        stack,
        counts,
        Unobserved,
        #[inline(always)]
        |leaves, near| {
            for (side, other) in [(0, 1), (1, 0)] {
                let faces = &lanes[other].faces[leaves[other] as usize];
                for vertex in lanes[side].vertices(leaves[side]) {
                    let point = seen_from[other].point(simd, Vec3x8::splat(simd, vertex.position));
                    for lane in set_bits(under(simd, point, faces, limits[other]) & near[other]) {
                        let face = bvhs.leaves(leaves)[other].faces[lane];
                        visit(FeaturePair::VertexAndFace { side, corner: vertex.corner, face });
                    }
                }
            }
            for theirs in lanes[1].edges(leaves[1]) {
                let moved = EdgeLanesSeen::seen(simd, theirs, seen_from[0]);
                for ours in lanes[0].edges(leaves[0]) {
                    let (mut found, near_ours) = (0, ours.owned_by(simd, near[0]));
                    for i in set_bits(near_ours) {
                        found |= moved.meeting(simd, ours, i, limits[0]) << (i * LANES);
                    }
                    for at in
                        set_bits(found & (theirs.owned_by(simd, near[1]) * 0x0101_0101_0101_0101))
                    {
                        visit(FeaturePair::Edges([
                            ours.numbers[at / LANES],
                            theirs.numbers[at % LANES],
                        ]));
                    }
                }
            }
            crossings(simd, bvhs.leaves(leaves), seen_from[0], crossing, near, &mut |a, b| {
                visit(FeaturePair::Faces([a, b]));
                false
            })
        },
    );
}

/// The faces that a point may lie over or under.
#[inline(always)]
fn under<S: Simd>(simd: S, point: Vec3x8<S>, faces: &FaceLanes, limits: LaneTolerances) -> u64 {
    let [a, b, c] = (point.along(&Vec3x8::load_three(simd, &faces.borders))
        - Vec3x8::load(simd, &faces.limits))
    .0;
    let height = point.dot(Vec3x8::load(simd, &faces.normal)) - load(simd, &faces.level);
    (height.abs().simd_le(limits.distance)
        & (a.max(b).max(c) + height.min(0.0)).simd_le(limits.beside))
    .to_bitmask()
}

/// Eight edges of the second mesh, in the first one's unit frame.
struct EdgeLanesSeen<S: Simd> {
    middle: Vec3x8<S>,
    direction: Vec3x8<S>,
    half: f32x8<S>,
    wings: [Vec3x8<S>; 2],
}

impl<S: Simd> EdgeLanesSeen<S> {
    #[inline(always)]
    fn seen(simd: S, edges: &EdgeLanes, transform: &RelativeTransform) -> Self {
        let [first, second] = &edges.wings;
        Self {
            middle: transform.point(simd, Vec3x8::load(simd, &edges.middle)),
            direction: transform.direction(simd, Vec3x8::load(simd, &edges.direction)),
            half: load(simd, &edges.half) * transform.scale,
            wings: [
                transform.direction(simd, Vec3x8::load(simd, first)),
                transform.direction(simd, Vec3x8::load(simd, second)),
            ],
        }
    }

    /// Those that may pass over edge `i` of the first mesh, with a separating plane between them.
    #[inline(always)]
    fn meeting(&self, simd: S, ours: &EdgeLanes, i: usize, limits: LaneTolerances) -> u64 {
        let direction = Vec3x8::pick(simd, &ours.direction, i);
        let normal = direction.cross(self.direction);
        let sine = normal.dot(normal).sqrt();
        let (p, q) = (
            normal.dot(Vec3x8::pick(simd, &ours.wings[0], i)),
            normal.dot(Vec3x8::pick(simd, &ours.wings[1], i)),
        );
        let (r, s) = (-normal.dot(self.wings[0]), -normal.dot(self.wings[1]));
        let rise = p.max(q).max(r.max(s)).min(-p.min(q).min(r.min(s)));
        let between = self.middle - Vec3x8::pick(simd, &ours.middle, i);
        // How far the lines' nearest points are from each middle, times the square of the sine.
        let cosine = direction.dot(self.direction);
        let on_ours = between.dot(direction);
        let on_theirs = between.dot(self.direction);
        let past_ours = (on_ours - cosine * on_theirs).abs() - sine * sine * ours.half[i];
        let past_theirs = (on_theirs - cosine * on_ours).abs() - sine * sine * self.half;
        (rise.simd_le(sine * limits.tilt + 1e-5)
            & between.dot(normal).abs().simd_le(sine * limits.distance + limits.rounding)
            & past_ours.max(past_theirs).simd_le(sine * (2.0 * limits.beside) + limits.rounding))
        .to_bitmask()
    }
}
