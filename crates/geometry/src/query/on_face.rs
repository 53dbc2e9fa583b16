//! The result of a point query or a ray cast.

use crate::math::Vec3;

/// A point on a face, and its distance from the query point or the ray's origin.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OnFace {
    pub face: u32,
    pub point: Vec3,
    pub distance: f64,
}

/// The lower face index breaks a tie, so that the order of the search does not matter.
pub(crate) fn keep_nearer(best: &mut Option<OnFace>, limit: &mut f64, found: OnFace) {
    if found.distance < *limit
        || (found.distance == *limit && best.is_none_or(|best| found.face < best.face))
    {
        (*best, *limit) = (Some(found), found.distance);
    }
}

/// A point on a shape's surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SurfacePoint {
    /// Where it is.
    pub point: [f64; 3],
    /// How far it is from the query point, or from the ray's origin.
    pub distance: f64,
    /// A triangle that it is on, numbered from 0. For a cloud it is the number of a point, and
    /// for a primitive it is 0.
    pub triangle: u32,
}

impl From<OnFace> for SurfacePoint {
    fn from(OnFace { face, point, distance }: OnFace) -> Self {
        Self { point: point.into(), distance, triangle: face }
    }
}
