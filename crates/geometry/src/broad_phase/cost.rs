//! A forecast of a frame's cost, for the algorithms whose cost grows faster than the number of
//! AABBs.

use super::kind::BroadPhaseKind;
use super::pairs::possible_pairs;
use super::sap::overlap_fractions;
use super::settings::BroadPhaseOptions;
use crate::math::aabb::Aabb;

impl BroadPhaseKind {
    /// Rough seconds on a desktop processor, from the pairs that the algorithm must visit. It reads
    /// no clock, so the same AABBs always get the same forecast.
    #[doc(hidden)]
    pub fn forecast(self, aabbs: &[Aabb], settings: &BroadPhaseOptions) -> f64 {
        let (fraction, seconds_per_pair) = match self {
            Self::None => (1.0, 3e-9),
            Self::Octree => (0.125f64.powi(settings.octree_depth as i32), 5e-9),
            Self::CubeSap => {
                let side = aabbs.iter().map(Aabb::longest_side).fold(0.0, f64::max);
                (
                    overlap_fractions(aabbs, |aabb, axis| [aabb.min[axis], aabb.min[axis] + side])
                        [0],
                    8e-9,
                )
            }
            Self::Sap => {
                let fractions =
                    overlap_fractions(aabbs, |aabb, axis| [aabb.min[axis], aabb.max[axis]]);
                (fractions.into_iter().fold(1.0, f64::min), 0.3e-9)
            }
            Self::Grid | Self::Bvh | Self::Auto | Self::AdjacentSap => (0.0, 0.0),
        };
        possible_pairs(aabbs.len()) as f64 * fraction * seconds_per_pair
    }
}
