//! The f32 transforms between the unit frames of two meshes, and the first cull: a separating axis
//! test along the line of centres.

use nalgebra::Matrix3;

use super::pair::SurfacePair;
use super::regions::{BeyondPlane, Cap};
use super::tree::rounding_margin;
use crate::math::Vec3;
use crate::math::simd::*;

/// A mesh smaller than this fraction of the other is culled as if it were this large. That moves
/// its points by far less than the margin, and keeps cubes of lengths within the range of f32.
const MIN_RATIO: f64 = 1e-8;
/// Penetration up to this fraction of the smaller radius counts as shallow, and tries the lens
/// search.
const SHALLOW: f32 = 0.4;

/// The other mesh's unit frame, in this mesh's unit frame.
#[derive(Clone)]
pub(crate) struct RelativeTransform {
    pub rows: [[f32; 3]; 3],
    pub scale: f32,
    pub shift: [f32; 3],
    pub margin: f32,
}

/// The relative transform in both directions: `from_a` puts `b` in the unit frame of `a`.
#[derive(Clone)]
pub(crate) struct RelativeTransforms {
    pub from_a: RelativeTransform,
    pub from_b: RelativeTransform,
    /// The length, in the first mesh's coordinates, of 1 in `from_a`.
    pub unit: f64,
}

pub(crate) enum BoundsOverlap {
    /// A plane perpendicular to the line of centres separates the meshes.
    None,
    /// Any contact is within these caps of `a` and of `b`.
    Shallow([Cap; 2]),
    Deep,
}

impl RelativeTransforms {
    /// Returns `None` if the bounding spheres are apart.
    #[inline(always)]
    pub fn of(pair: &SurfacePair) -> Option<Self> {
        Self::new(pair, false)
    }

    #[inline(always)]
    pub fn at_any_distance(pair: &SurfacePair) -> Self {
        Self::new(pair, true).expect("no distance is too far")
    }

    #[inline(always)]
    fn new(pair: &SurfacePair, any_distance: bool) -> Option<Self> {
        let (radius_a, radius_b) = (pair.a.radius, pair.b.radius * pair.scale);
        let larger = if radius_a > radius_b { radius_a } else { radius_b };
        let between = pair.to_a(&pair.b.center) - pair.a.center;
        let larger = if any_distance { larger.max(between.amax()) } else { larger };
        let margin = rounding_margin(
            larger,
            pair.a.radius_about_origin + pair.b.radius_about_origin * pair.scale,
        );
        if !any_distance && between.norm_squared() > (radius_a + radius_b + margin).powi(2) {
            return None;
        }
        let min_radius = larger * MIN_RATIO;
        let [radius_a, radius_b] =
            [radius_a, radius_b].map(|r| if r > min_radius { r } else { min_radius });
        let back = -pair.rotation.tr_mul(&between);
        Some(Self {
            unit: radius_a,
            from_a: RelativeTransform::new(pair.rotation, radius_b, between, margin, radius_a),
            from_b: RelativeTransform::new(
                pair.rotation.transpose(),
                radius_a,
                back,
                margin,
                radius_b,
            ),
        })
    }

    /// How deeply the meshes' support bounds overlap along the line of centres.
    #[inline(always)]
    pub fn overlap(&self, pair: &SurfacePair) -> BoundsOverlap {
        let (a, b) = (&self.from_a, &self.from_b);
        let distance = a.shift.iter().map(|c| c * c).sum::<f32>().sqrt();
        if distance <= a.margin {
            return BoundsOverlap::Deep;
        }
        // The support bounds take directions of any length, so they need not wait for the square
        // root.
        let (per_a, per_b) = (1.0 / distance, a.scale / distance);
        let support_a = pair.a.support.bound(a.shift) * per_a;
        let support_b = pair.b.support.bound(b.shift) * per_b;
        let (up, down) = (a.shift.map(|c| c * per_a), b.shift.map(|c| c * per_b));
        let depth = support_a + support_b * a.scale - distance + a.margin;
        if depth < 0.0 {
            BoundsOverlap::None
        } else if depth < SHALLOW && depth < SHALLOW * a.scale {
            BoundsOverlap::Shallow([
                a.cap(up, support_a - depth),
                b.cap(down, support_b - depth * b.scale),
            ])
        } else {
            BoundsOverlap::Deep
        }
    }
}

impl RelativeTransform {
    #[inline(always)]
    fn new(rotation: Matrix3<f64>, radius: f64, shift: Vec3, margin: f64, unit: f64) -> Self {
        let per_unit = 1.0 / unit;
        let narrow = |value: f64| (value * per_unit) as f32;
        let row = |r: usize| [0, 1, 2].map(|c| rotation[(r, c)] as f32);
        Self {
            rows: [row(0), row(1), row(2)],
            scale: narrow(radius),
            shift: [shift.x, shift.y, shift.z].map(narrow),
            margin: narrow(margin),
        }
    }

    #[inline(always)]
    fn cap(&self, direction: [f32; 3], limit: f32) -> Cap {
        let beyond = BeyondPlane { direction, limit };
        Cap { beyond, center: self.shift, radius: self.scale + self.margin }
    }

    #[inline(always)]
    pub fn direction<S: Simd>(&self, simd: S, direction: Vec3x8<S>) -> Vec3x8<S> {
        direction.along(&Vec3x8::splat_three(simd, &self.rows))
    }

    #[inline(always)]
    pub fn point<S: Simd>(&self, simd: S, point: Vec3x8<S>) -> Vec3x8<S> {
        self.direction(simd, point) * self.scale + Vec3x8::splat(simd, self.shift)
    }

    #[inline(always)]
    pub fn triangles<S: Simd>(&self, simd: S, [a, b, c]: [Vec3x8<S>; 3]) -> [Vec3x8<S>; 3] {
        [self.point(simd, a), self.point(simd, b), self.point(simd, c)]
    }
}
