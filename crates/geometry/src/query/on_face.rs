//! The answer to a question about a point or a ray.

use crate::math::Vec3;

/// A point on a face, and how far it is from what was asked about.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OnFace {
    pub face: u32,
    pub point: Vec3,
    pub distance: f64,
}

/// Of two at one distance the lower face wins, so that the order of the search does not matter.
pub(crate) fn keep_nearer(best: &mut Option<OnFace>, limit: &mut f64, found: OnFace) {
    if found.distance < *limit
        || (found.distance == *limit && best.is_none_or(|best| found.face < best.face))
    {
        (*best, *limit) = (Some(found), found.distance);
    }
}

/// A point on a mesh's surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SurfacePoint {
    /// Where it is.
    pub point: [f64; 3],
    /// How far it is from the point that was asked about, or from the ray's origin.
    pub distance: f64,
    /// A triangle that it is on, numbered from 0.
    pub triangle: u32,
}

impl From<OnFace> for SurfacePoint {
    fn from(OnFace { face, point, distance }: OnFace) -> Self {
        Self { point: point.into(), distance, triangle: face }
    }
}
