//! The f32 transforms between the unit frames of two meshes, and the first cull: a separating axis
//! test along the line of centres.

use nalgebra::Matrix3;

use super::regions::{Cap, HalfSpace};
use crate::base::Vec3;
use crate::base::simd::*;
use crate::collision::mesh::tree::rounding_margin;
use crate::collision::narrow_phase::pair::MeshPair;

/// A mesh smaller than this fraction of the other is culled as if it were this large. That moves
/// its points by far less than the margin, and keeps cubes of lengths within the range of f32.
const MIN_RATIO: f64 = 1e-8;
/// Penetration up to this fraction of the smaller radius counts as shallow, and tries the lens
/// search.
const SHALLOW: f32 = 0.4;

/// The other mesh's unit frame, in this mesh's unit frame.
#[derive(Clone)]
pub(super) struct View {
    pub rows: [[f32; 3]; 3],
    pub scale: f32,
    pub shift: [f32; 3],
    pub margin: f32,
}

#[derive(Clone)]
pub(super) struct Views {
    pub from_a: View,
    pub from_b: View,
    /// The length, in the first mesh's coordinates, of 1 in `from_a`.
    pub unit: f64,
}

pub(super) enum Overlap {
    /// A plane across the line of centres separates the meshes.
    None,
    /// Any contact is within these caps of `a` and of `b`.
    Shallow([Cap; 2]),
    Deep,
}

impl Views {
    /// Returns `None` if the bounding spheres are apart.
    #[inline(always)]
    pub fn of(pair: &MeshPair) -> Option<Self> {
        Self::new(pair, false)
    }

    #[inline(always)]
    pub fn at_any_distance(pair: &MeshPair) -> Self {
        Self::new(pair, true).expect("no distance is too far")
    }

    #[inline(always)]
    fn new(pair: &MeshPair, any_distance: bool) -> Option<Self> {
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
            from_a: View::new(pair.rotation, radius_b, between, margin, radius_a),
            from_b: View::new(pair.rotation.transpose(), radius_a, back, margin, radius_b),
        })
    }

    #[inline(always)]
    pub fn overlap(&self, pair: &MeshPair) -> Overlap {
        let (a, b) = (&self.from_a, &self.from_b);
        let distance = a.shift.iter().map(|c| c * c).sum::<f32>().sqrt();
        if distance <= a.margin {
            return Overlap::Deep;
        }
        // The bounds take directions of any length, so they need not wait for the square root.
        let (per_a, per_b) = (1.0 / distance, a.scale / distance);
        let (support_a, support_b) =
            (pair.a.support.bound(a.shift) * per_a, pair.b.support.bound(b.shift) * per_b);
        let (up, down) = (a.shift.map(|c| c * per_a), b.shift.map(|c| c * per_b));
        let depth = support_a + support_b * a.scale - distance + a.margin;
        if depth < 0.0 {
            Overlap::None
        } else if depth < SHALLOW && depth < SHALLOW * a.scale {
            Overlap::Shallow([
                a.cap(up, support_a - depth),
                b.cap(down, support_b - depth * b.scale),
            ])
        } else {
            Overlap::Deep
        }
    }
}

impl View {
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
        let beyond = HalfSpace { direction, limit };
        Cap { beyond, center: self.shift, radius: self.scale + self.margin }
    }

    #[inline(always)]
    pub fn direction<S: Simd>(&self, simd: S, direction: Wide<S>) -> Wide<S> {
        direction.along(&Wide::splat_three(simd, &self.rows))
    }

    #[inline(always)]
    pub fn point<S: Simd>(&self, simd: S, point: Wide<S>) -> Wide<S> {
        self.direction(simd, point).times(self.scale).plus(Wide::splat(simd, self.shift))
    }

    #[inline(always)]
    pub fn triangles<S: Simd>(&self, simd: S, [a, b, c]: [Wide<S>; 3]) -> [Wide<S>; 3] {
        [self.point(simd, a), self.point(simd, b), self.point(simd, c)]
    }
}
