//! Chooses the colour of each body, particle or boid.

use geometry::math::Vec3;
use geometry::math::aabb::Aabb;

use super::drawing::Drawing;
use super::palette::{self, Rgb};
use super::style::Coloring;
use crate::base::text::rounded;

/// The properties of an object that its colour may depend on.
pub(super) struct ColorInputs {
    pub own: Rgb,
    pub group: usize,
    pub aabb: Aabb,
    pub velocity: Vec3,
}

pub(super) fn colors(
    drawing: &mut Drawing,
    coloring: Coloring,
    inputs: impl Iterator<Item = ColorInputs> + Clone,
) -> Vec<Rgb> {
    let mut fastest = 0.0;
    match coloring {
        Coloring::Speed => {
            fastest = inputs.clone().map(|input| input.velocity.norm()).fold(0.0, f64::max);
            drawing.legend.push(format!("speed: from 0 (blue) to {} (yellow)", rounded(fastest)));
        }
        Coloring::Octant => {
            drawing.legend.push("octant: grey bodies are in two or more octants".into())
        }
        _ => {}
    }
    let color = |input: ColorInputs| match coloring {
        Coloring::Scene => input.own,
        Coloring::Group => palette::nth(input.group),
        Coloring::Octant => palette::octant(&input.aabb),
        Coloring::Speed => palette::ramp(input.velocity.norm() / fastest.max(1e-300)),
        Coloring::Direction => palette::direction(&input.velocity),
    };
    inputs.map(color).collect()
}
