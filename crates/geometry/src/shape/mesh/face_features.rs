//! The contact features of one triangle.

use crate::math::Vec3;

/// Corner `k` and edge `k`, which runs to the next corner, are bit `k` of each mask.
#[derive(Clone, Copy, Default)]
pub struct FaceFeatures {
    /// Of length 1, and outwards on a solid. It is zero if the triangle takes no part in contacts.
    pub normal: Vec3,
    pub corners: [u32; 3],
    /// The far corner of the triangle across each edge, or its own if there is no one such triangle.
    pub wings: [u32; 3],
    /// The edges that are convex, or on a shell bent either way or at the boundary.
    pub ridges: u8,
    pub own_corners: u8,
    pub own_edges: u8,
    /// Whether it has an inside and an outside.
    pub is_solid: bool,
}
