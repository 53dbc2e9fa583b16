//! The axis-aligned box that broad phases work on.

use std::array::from_fn;

/// An axis-aligned box, faces included: two boxes that only touch overlap.
///
/// ```
/// use collision_lab::Aabb;
///
/// assert!(Aabb::new([0.0; 3], [1.0; 3]).overlaps(&Aabb::new([1.0; 3], [2.0; 3])));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Aabb {
    /// The corner with the least x, y and z.
    pub min: [f64; 3],
    /// The corner with the greatest x, y and z.
    pub max: [f64; 3],
}

impl Aabb {
    /// Holds nothing, so a union may start from it.
    pub(crate) const EMPTY: Self = Self::new([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);

    /// The box between two corners.
    pub const fn new(min: [f64; 3], max: [f64; 3]) -> Self {
        Self { min, max }
    }

    /// Whether the two boxes share at least one point.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        // No short circuit: near pairs make each comparison a coin toss for the branch predictor.
        (0..3).fold(true, |all, k| {
            all & (self.min[k] <= other.max[k]) & (other.min[k] <= self.max[k])
        })
    }

    #[inline]
    pub(crate) fn contains(&self, other: &Self) -> bool {
        (0..3).fold(true, |all, k| {
            all & (self.min[k] <= other.min[k]) & (other.max[k] <= self.max[k])
        })
    }

    #[inline]
    pub(crate) fn cube(center: [f64; 3], half: f64) -> Self {
        Self::new(from_fn(|k| center[k] - half), from_fn(|k| center[k] + half))
    }

    #[inline]
    pub(crate) fn sides(&self) -> [f64; 3] {
        from_fn(|k| self.max[k] - self.min[k])
    }

    #[inline]
    pub(crate) fn longest_side(&self) -> f64 {
        let [x, y, z] = self.sides();
        x.max(y).max(z)
    }

    #[inline]
    pub(crate) fn center(&self) -> [f64; 3] {
        from_fn(|k| 0.5 * self.min[k] + 0.5 * self.max[k])
    }

    #[inline]
    pub(crate) fn union(self, other: &Self) -> Self {
        Self::new(
            from_fn(|k| self.min[k].min(other.min[k])),
            from_fn(|k| self.max[k].max(other.max[k])),
        )
    }

    pub(crate) fn around(points: impl IntoIterator<Item = [f64; 3]>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, p| all.union(&Self::new(p, p)))
    }
}
