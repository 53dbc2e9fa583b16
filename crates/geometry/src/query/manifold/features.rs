//! Contact points between the features of two meshes: a vertex and a face, or two edges.
//!
//! A pair of features gives a point if one lies over the other, and a plane between them locally
//! separates the meshes. Its separation is signed, so shallow penetration needs no other method.
//!
//! Whether one lies over the other is judged with each solid inset a little. Flush sides and the
//! seams between tiles then give no points, since they overlap by less than that.

use super::descent::{self, FeaturePair, FeatureTolerances};
use crate::math::simd::dispatch;
use crate::math::{Triangle, Vec3};
use crate::query::contact_point::Candidate;
use crate::query::context::{Context, ManifoldBuffers};
use crate::query::pair::MeshPair;
use crate::shape::mesh::face_features::FaceFeatures;
use crate::shape::mesh::features::{Features, MAX_INSET};
use crate::triangle::distance::on_triangle;
use crate::triangle::piercing::{Piercing, pierce};

/// The sine of the angle by which a feature's neighbours may dip through the separating plane.
const TILT: f64 = 0.05;
/// Edges at a smaller sine than this are parallel, and touch only by their ends.
const PARALLEL: f64 = 1e-6;
/// How far each solid is inset, in slops.
const INSET: f64 = 2.0;
/// How far past its border a feature still counts, in slops.
const OVERHANG: f64 = 0.5;
/// The allowance for rounding, in slops.
const ROUNDING: f64 = 1e-3;

/// Lengths, in the first mesh's coordinates.
#[derive(Clone, Copy)]
pub(super) struct Tolerances {
    /// The greatest distance between the features of a point.
    pub margin: f64,
    pub max_depth: f64,
    pub slop: f64,
}

/// A triangle in the first mesh's coordinates.
#[derive(Clone, Copy)]
struct Facet<'a> {
    number: u32,
    features: &'a FaceFeatures,
    corners: Triangle,
    inset: Triangle,
    normal: Vec3,
}

struct FeatureSearch<'a> {
    pair: &'a MeshPair<'a>,
    features: [&'a Features; 2],
    tolerances: Tolerances,
    found: &'a mut ManifoldBuffers,
}

impl ManifoldBuffers {
    /// Finds the points, and says whether they account for every crossing of the surfaces. If they do
    /// not, the penetration is too deep for them.
    pub(super) fn search(
        &mut self,
        pair: &MeshPair,
        tolerances: Tolerances,
        context: &mut Context,
    ) -> bool {
        self.candidates.clear();
        self.piercings.clear();
        let features = [pair.a.features(), pair.b.features()];
        let mut search = FeatureSearch { pair, features, tolerances, found: self };
        let near = FeatureTolerances {
            distance: tolerances.margin,
            beside: (INSET * MAX_INSET + OVERHANG) * tolerances.slop,
            tilt: TILT,
            crossing: ROUNDING * tolerances.slop,
        };
        let Context { traverser, counts, .. } = context;
        let visit = &mut |features| search.test(features);
        dispatch!(traverser.level, simd => descent::search(simd, pair, near, &mut traverser.pairs, counts, visit));
        // Around a point, all the overlap lies between the planes through its two features.
        let accounts_for = |it: &Candidate, piercing: &Vec3| {
            (piercing - it.points[0]).dot(&it.normal) <= tolerances.slop
                && (it.points[1] - piercing).dot(&it.normal) <= tolerances.slop
        };
        let mut piercings = self.piercings.iter();
        piercings.all(|piercing| self.candidates.iter().any(|it| accounts_for(it, piercing)))
    }
}

impl<'a> FeatureSearch<'a> {
    #[inline(always)]
    fn vertex(&self, side: usize, index: u32) -> Vec3 {
        match side {
            0 => self.pair.a.vertices[index as usize],
            _ => self.pair.to_a(&self.pair.b.vertices[index as usize]),
        }
    }

    #[inline(always)]
    fn direction(&self, side: usize, direction: &Vec3) -> Vec3 {
        if side == 0 { *direction } else { self.pair.rotation * direction }
    }

    #[inline(always)]
    fn facet(&self, side: usize, number: u32) -> Facet<'a> {
        let features = &self.features[side].faces[number as usize];
        let [a, b, c] = features.corners;
        let corners = [self.vertex(side, a), self.vertex(side, b), self.vertex(side, c)];
        let (insets, length) = (&self.features[side].insets, INSET * self.tolerances.slop);
        let inset = [
            corners[0] + self.direction(side, &insets[a as usize]) * length,
            corners[1] + self.direction(side, &insets[b as usize]) * length,
            corners[2] + self.direction(side, &insets[c as usize]) * length,
        ];
        let normal = self.direction(side, &features.normal);
        Facet { number, features, corners, inset, normal }
    }

    fn test(&mut self, features: FeaturePair) {
        let k = |corner: u32| corner as usize % 3;
        match features {
            FeaturePair::VertexAndFace { side, corner, face } => {
                self.vertex_and_face(
                    side,
                    &self.facet(side, corner / 3),
                    k(corner),
                    &self.facet(1 - side, face),
                );
            }
            FeaturePair::Edges([a, b]) => {
                self.edges(&self.facet(0, a / 3), k(a), &self.facet(1, b / 3), k(b));
            }
            FeaturePair::Faces([a, b]) => {
                let (a, b) = (self.facet(0, a), self.facet(1, b));
                if a.normal != Vec3::zeros() && b.normal != Vec3::zeros() {
                    self.note_piercings(&a, &b);
                    self.note_piercings(&b, &a);
                }
            }
        }
    }

    /// Notes where the edges that `own` has pass through a face.
    #[inline(always)]
    fn note_piercings(&mut self, own: &Facet, face: &Facet) {
        let rounding = ROUNDING * self.tolerances.slop;
        let height = |k: usize| (own.corners[k] - face.corners[0]).dot(&face.normal);
        let heights = [height(0), height(1), height(2)];
        for (i, j) in [(0, 1), (1, 2), (2, 0)] {
            // On a solid, the triangle across the edge runs along it the other way.
            let goes_in = heights[i] > rounding && heights[j] < -rounding;
            let goes_out = heights[j] > rounding && heights[i] < -rounding;
            if (goes_in || (!own.features.is_solid && goes_out))
                && let Some(Piercing { point, .. }) =
                    pierce([&own.corners[i], &own.corners[j]], [heights[i], heights[j]])
                && (face.is_under(&point, |_| 0.0)
                    || (face.is_under(&point, |_| rounding)
                        && (on_triangle(&point, &face.corners) - point).norm() <= rounding))
            {
                self.found.piercings.push(point);
            }
        }
    }

    /// Corner `k` of `own`, which is of the mesh on `side`, may lie over the other's face.
    #[inline(always)]
    fn vertex_and_face(&mut self, side: usize, own: &Facet, k: usize, face: &Facet) {
        let height = (own.corners[k] - face.corners[0]).dot(&face.normal);
        // Under a concave edge there is a wedge that neither of its faces covers.
        let wedge = |edge: usize| {
            let start = face.corners[edge];
            let wing = self.vertex(1 - side, face.features.wings[edge]) - start;
            let outwards = (face.corners[(edge + 1) % 3] - start).cross(&face.normal).normalize();
            let rise = wing.dot(&face.normal);
            if rise > 0.0 { rise / wing.dot(&outwards).max(rise) } else { 0.0 }
        };
        let slack = |edge: usize| {
            let has_wedge = height < 0.0 && face.features.ridges >> edge & 1 == 0;
            OVERHANG * self.tolerances.slop + if has_wedge { -height * wedge(edge) } else { 0.0 }
        };
        if !face.is_under(&own.inset[k], slack) {
            return;
        }
        let (index, vertex) = (own.features.corners[k], own.corners[k]);
        let faces_vertex = |sign: &f64| {
            let (normal, clearance) = (face.normal * *sign, (height * sign).max(0.0));
            let stays_above = |&neighbor: &u32| {
                let edge = self.vertex(side, neighbor) - vertex;
                let dip = -edge.dot(&normal) - clearance;
                dip <= 0.0 || dip * dip <= TILT * TILT * edge.norm_squared()
            };
            height * sign >= -self.tolerances.max_depth
                && (own.inset[k] - vertex).dot(&normal) >= 0.0
                && self.features[side].neighbors(index).iter().all(stays_above)
        };
        let signs = [1f64.copysign(height), -1f64.copysign(height)];
        let signs = if face.features.is_solid { &[1.0][..] } else { &signs };
        let Some(sign) = signs.iter().copied().find(faces_vertex) else { return };
        if (on_triangle(&vertex, &face.corners) - vertex).norm() > self.tolerances.margin {
            return;
        }
        let mut points = [vertex, vertex - face.normal * height];
        points.swap(0, side);
        self.found.candidates.push(Candidate {
            radii: [0.0; 2],
            id: (side as u64) << 62 | u64::from(index) << 31 | u64::from(face.number),
            points,
            normal: face.normal * (sign * [-1.0, 1.0][side]),
            face_side: 1 - side,
        });
    }

    #[inline(always)]
    fn edges(&mut self, a: &Facet, i: usize, b: &Facet, j: usize) {
        let edge = |corners: &Triangle, k: usize| corners[(k + 1) % 3] - corners[k];
        let (ours, theirs) = (edge(&a.corners, i), edge(&b.corners, j));
        let across = ours.cross(&theirs);
        // Where the inset edges cross, seen along the normal.
        let u = edge(&a.inset, i);
        let v = edge(&b.inset, j);
        let between = b.inset[j] - a.inset[i];
        let (beside_u, beside_v) = (u.cross(&across), v.cross(&across));
        let per_area = 1.0 / u.dot(&beside_v);
        let along = [between.dot(&beside_v) * per_area, between.dot(&beside_u) * per_area];
        let lengths = [ours.norm_squared(), theirs.norm_squared()];
        let is_within = |side: usize| {
            let excess = ((along[side] - 0.5).abs() - 0.5).max(0.0);
            excess * excess * lengths[side] <= (OVERHANG * self.tolerances.slop).powi(2)
        };
        let is_skew = across.norm_squared() > PARALLEL * PARALLEL * lengths[0] * lengths[1];
        if !(is_within(0) & is_within(1) & is_skew & per_area.is_finite()) {
            return;
        }
        let on_a = a.corners[i] + ours * along[0].clamp(0.0, 1.0);
        let gap = b.corners[j] + theirs * along[1].clamp(0.0, 1.0) - on_a;
        if gap.norm_squared() > self.tolerances.margin.powi(2) {
            return;
        }
        let normal = across.normalize();
        let height = gap.dot(&normal);
        // The sine of each adjoining face's rise along the normal, turned over for the second mesh.
        let rises = [(0, a, i, ours), (1, b, j, theirs)].map(|(side, facet, k, edge)| {
            let wings = [facet.corners[(k + 2) % 3], self.vertex(side, facet.features.wings[k])];
            wings.map(|wing| {
                let wing = wing - facet.corners[k];
                let width = (wing.cross(&edge).norm_squared() / lengths[side]).sqrt();
                wing.dot(&normal) / width * [1.0, -1.0][side]
            })
        });
        // Where all four faces are nearly flat, either sign separates them.
        let likely = match (a.features.is_solid, b.features.is_solid) {
            (true, _) => a.normal.dot(&normal),
            (_, true) => -b.normal.dot(&normal),
            _ => height,
        };
        // Each solid must also lie behind its own edge. This rejects the edges of two coincident
        // solids.
        let inwards = [(a, i, 1.0), (b, j, -1.0)].map(|(facet, k, way)| {
            let inset = |k: usize| (facet.inset[k % 3] - facet.corners[k % 3]).dot(&normal) * way;
            [inset(k), inset(k + 1)]
        });
        let separates = |sign: &f64| {
            rises.as_flattened().iter().all(|rise| rise * sign <= TILT)
                && inwards.iter().all(|[p, q]| (p * sign).min(q * sign) <= self.tolerances.slop)
        };
        let sign = [1f64.copysign(likely), -1f64.copysign(likely)].into_iter().find(separates);
        if let Some(sign) = sign.filter(|sign| height * sign >= -self.tolerances.max_depth) {
            let number = |facet: &Facet, k: usize| 3 * u64::from(facet.number) + k as u64;
            self.found.candidates.push(Candidate {
                radii: [0.0; 2],
                id: 1 << 63 | number(a, i) << 31 | number(b, j),
                points: [on_a, on_a + normal * height],
                normal: normal * sign,
                face_side: 1,
            });
        }
    }
}

impl Facet<'_> {
    /// Whether a point projects onto it, or no farther outside each edge than that edge's slack.
    #[inline(always)]
    fn is_under(&self, point: &Vec3, slack: impl Fn(usize) -> f64) -> bool {
        (0..3).all(|k| {
            let edge = self.corners[(k + 1) % 3] - self.corners[k];
            let outside = (point - self.corners[k]).dot(&edge.cross(&self.normal));
            outside <= 0.0 || outside * outside <= slack(k).powi(2) * edge.norm_squared()
        })
    }
}
