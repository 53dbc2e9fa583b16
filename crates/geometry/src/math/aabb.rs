//! The axis-aligned bounding box (AABB) that broad phases work on.

use std::array::from_fn;

/// The largest coordinate, which leaves room to add and subtract. Infinite bounds are clamped to
/// it.
const MAX_COORDINATE: f64 = 1e300;

/// An axis-aligned bounding box, faces included: two AABBs that only touch overlap.
///
/// ```
/// use collision_lab_geometry::Aabb;
///
/// assert!(Aabb::new([0.0; 3], [1.0; 3]).overlaps(&Aabb::new([1.0; 3], [2.0; 3])));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Aabb {
    /// The corner with the minimum x, y and z.
    pub min: [f64; 3],
    /// The corner with the maximum x, y and z.
    pub max: [f64; 3],
}

impl Aabb {
    /// The empty AABB: the identity for `union`.
    #[doc(hidden)]
    pub const EMPTY: Self = Self::new([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);

    /// The AABB between two corners.
    #[inline]
    pub const fn new(min: [f64; 3], max: [f64; 3]) -> Self {
        Self { min, max }
    }

    /// Whether the two AABBs share at least one point.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        // No short circuit: near pairs make each comparison a coin toss for the branch predictor.
        (0..3).fold(true, |all, k| {
            all & (self.min[k] <= other.max[k]) & (other.min[k] <= self.max[k])
        })
    }

    #[inline]
    #[doc(hidden)]
    pub fn contains(&self, other: &Self) -> bool {
        (0..3).fold(true, |all, k| {
            all & (self.min[k] <= other.min[k]) & (other.max[k] <= self.max[k])
        })
    }

    #[inline]
    #[doc(hidden)]
    pub fn cube(center: [f64; 3], half: f64) -> Self {
        Self::new(from_fn(|k| center[k] - half), from_fn(|k| center[k] + half))
    }

    #[inline]
    #[doc(hidden)]
    pub fn sides(&self) -> [f64; 3] {
        from_fn(|k| self.max[k] - self.min[k])
    }

    #[inline]
    #[doc(hidden)]
    pub fn longest_side(&self) -> f64 {
        let [x, y, z] = self.sides();
        x.max(y).max(z)
    }

    #[inline]
    #[doc(hidden)]
    pub fn center(&self) -> [f64; 3] {
        from_fn(|k| 0.5 * self.min[k] + 0.5 * self.max[k])
    }

    #[inline]
    #[doc(hidden)]
    pub fn union(self, other: &Self) -> Self {
        Self::new(
            from_fn(|k| self.min[k].min(other.min[k])),
            from_fn(|k| self.max[k].max(other.max[k])),
        )
    }

    /// Makes a user's AABB finite, or says what is wrong with it.
    #[doc(hidden)]
    pub fn checked(mut self) -> Result<Self, String> {
        for (k, axis) in "xyz".chars().enumerate() {
            let (low, high) = (self.min[k], self.max[k]);
            self.min[k] = if low == f64::NEG_INFINITY { -MAX_COORDINATE } else { low };
            self.max[k] = if high == f64::INFINITY { MAX_COORDINATE } else { high };
            for (end, value) in [("min", self.min[k]), ("max", self.max[k])] {
                if value.is_nan() || value.abs() > MAX_COORDINATE {
                    return Err(format!(
                        "{end}_{axis}: expected a number from -1e300 to 1e300, found {value:e}"
                    ));
                }
            }
            if low > high {
                return Err(format!(
                    "the AABB is inverted: min_{axis} is {low:?} and max_{axis} is {high:?}"
                ));
            }
        }
        Ok(self)
    }

    /// Whether `checked` would accept it unchanged.
    #[inline]
    pub(crate) fn is_ordinary(&self) -> bool {
        (0..3).fold(true, |all, k| {
            all & (-MAX_COORDINATE <= self.min[k])
                & (self.min[k] <= self.max[k])
                & (self.max[k] <= MAX_COORDINATE)
        })
    }

    /// Larger by at least `margin` on every side, whatever the rounding of its faces was.
    #[doc(hidden)]
    #[inline]
    pub fn inflated(&self, margin: f64) -> Self {
        let room = |face: f64| margin + 1e-15 * (margin + face.abs());
        Self::new(self.min.map(|low| low - room(low)), self.max.map(|high| high + room(high)))
    }

    /// A lower bound on the distance between what two AABBs hold, allowing for the same rounding.
    #[inline]
    pub(crate) fn distance_bound(&self, other: &Self) -> f64 {
        let gap = |k: usize| {
            let (low, high) = (self.max[k].min(other.max[k]), self.min[k].max(other.min[k]));
            (high - low - 2e-15 * (high.abs() + low.abs())).max(0.0)
        };
        (0..3).map(|k| gap(k).powi(2)).sum::<f64>().sqrt()
    }

    #[doc(hidden)]
    pub fn around(points: impl IntoIterator<Item = [f64; 3]>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, p| all.union(&Self::new(p, p)))
    }
}
