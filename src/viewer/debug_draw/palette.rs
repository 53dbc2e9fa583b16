//! Colours that stay distinct under the common kinds of colour blindness.

use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::named::named_enum;

pub(crate) type Rgb = [u8; 3];

// Okabe and Ito's set.
pub(crate) const SKY: Rgb = [86, 180, 233];
pub(crate) const ORANGE: Rgb = [230, 159, 0];
pub(crate) const GREEN: Rgb = [0, 158, 115];
pub(crate) const PINK: Rgb = [204, 121, 167];
pub(crate) const YELLOW: Rgb = [240, 228, 66];
const VERMILION: Rgb = [213, 94, 0];
const BLUE: Rgb = [0, 114, 178];

/// For lines and text, which the light theme turns black.
pub(crate) const INK: Rgb = [245, 245, 245];
pub(crate) const GREY: Rgb = [120, 120, 120];
/// For errors, such as missed pairs. Their lines are also the thickest.
pub(crate) const RED: Rgb = [255, 40, 30];
/// The set's eighth colour is black. That, or white in the shade, would pass for grey.
const VIOLET: Rgb = [140, 70, 255];

const OCTANTS: [Rgb; 8] = [SKY, ORANGE, GREEN, PINK, YELLOW, VERMILION, BLUE, VIOLET];

named_enum! {
    pub(crate) enum Theme {
        Dark = "dark",
        Light = "light",
    }
}

impl Theme {
    pub fn background(self) -> Rgb {
        if self == Self::Dark { [25, 28, 34] } else { [255; 3] }
    }

    /// The colour, blended a little more than halfway to the background.
    pub fn dimmed(self, color: Rgb) -> Rgb {
        blend([(color, 0.45), (self.background(), 0.55)].into_iter())
    }

    /// What a legend calls [`INK`].
    pub fn ink(self) -> &'static str {
        if self == Self::Dark { "white" } else { "black" }
    }

    /// The colour of a line or a text, so that it stands out from the background.
    pub fn stroke(self, color: Rgb) -> Rgb {
        match (self, color) {
            (Self::Dark, _) | (_, RED) => color,
            (_, INK) => [15; 3],
            (_, YELLOW) => [160, 140, 0],
            _ => color.map(|level| (f32::from(level) * 0.78) as u8),
        }
    }
}

pub(super) fn nth(index: usize) -> Rgb {
    OCTANTS[index % 6]
}

/// By the octree's rule: an AABB that reaches a dividing plane is in the octant above it.
pub(super) fn octant(aabb: &Aabb) -> Rgb {
    let of = |corner: [f64; 3]| (0..3).map(|k| usize::from(corner[k] >= 0.0) << k).sum::<usize>();
    if of(aabb.min) == of(aabb.max) { OCTANTS[of(aabb.min)] } else { GREY }
}

/// From blue at 0 to yellow at 1, growing lighter all the way.
pub(super) fn ramp(fraction: f64) -> Rgb {
    let stops = [[50, 60, 150], [35, 140, 160], [110, 200, 110], [250, 230, 50]];
    let at = fraction.clamp(0.0, 1.0) * 3.0;
    blend((0..4).map(|stop| (stops[stop], (1.0 - (at - stop as f64).abs()).max(0.0))))
}

/// A colour for each way along each axis, and mixtures between.
pub(super) fn direction(velocity: &Vec3) -> Rgb {
    let ways = [[ORANGE, BLUE], [YELLOW, PINK], [SKY, VERMILION]];
    velocity.try_normalize(0.0).map_or(GREY, |unit| {
        blend((0..3).map(|k| (ways[k][usize::from(unit[k] < 0.0)], unit[k] * unit[k])))
    })
}

/// The weights must add up to 1.
fn blend(parts: impl Iterator<Item = (Rgb, f64)>) -> Rgb {
    let sum: Vec3 = parts.map(|(color, weight)| Vec3::from(color.map(f64::from)) * weight).sum();
    sum.map(|channel| channel.round() as u8).into()
}
