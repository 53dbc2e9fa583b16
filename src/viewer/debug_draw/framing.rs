//! Which part of the arena the camera frames.

use geometry::math::aabb::Aabb;

use super::drawing::{ARENA_LENGTH, Drawing};

/// Bodies are framed on their own if they span less than this fraction of the arena.
const SMALL: f64 = 0.25;
/// The room around them on each side, as a fraction of their span.
const ROOM: f64 = 0.25;

/// Drawn coordinates, in which the arena's longest side is 10.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Framing {
    /// No drawing has been seen.
    #[default]
    Undecided,
    Arena,
    /// It grows as the bodies leave it, until it is not small.
    Following(Aabb),
    /// It stays where the user put it.
    Fitted(Aabb),
}

fn with_room(aabb: &Aabb, room: f64) -> Aabb {
    aabb.inflated(room * aabb.longest_side())
}

impl Framing {
    /// Makes sure of room for a drawing's bodies, and returns whether that changed anything.
    pub fn include(&mut self, drawing: &Drawing) -> bool {
        let wanted = match (*self, drawing.content) {
            (Self::Undecided, Some(content)) => content,
            (Self::Undecided, None) => Aabb::cube([0.0; 3], ARENA_LENGTH),
            (Self::Following(now), Some(content)) if !now.contains(&content) => {
                now.inflated(-now.longest_side() * ROOM / (1.0 + 2.0 * ROOM)).union(&content)
            }
            _ => return false,
        };
        *self = match wanted.longest_side() < SMALL * ARENA_LENGTH {
            true => Self::Following(with_room(&wanted, ROOM)),
            false => Self::Arena,
        };
        true
    }

    /// Frames the bodies as they stand, or the arena if it does so already.
    pub fn fit(&mut self, drawing: &Drawing, has_camera_moved: bool) {
        let is_fitted = matches!(self, Self::Fitted(_)) && !has_camera_moved;
        let content = drawing.content.filter(|_| !is_fitted);
        *self = content.map_or(Self::Arena, |it| Self::Fitted(with_room(&it, 0.05)));
    }

    /// The corners of what to frame, unless that is the arena.
    pub fn corners(&self) -> Option<[[f32; 3]; 2]> {
        let (Self::Following(aabb) | Self::Fitted(aabb)) = self else { return None };
        Some([aabb.min, aabb.max].map(|corner| corner.map(|it| it as f32)))
    }
}
