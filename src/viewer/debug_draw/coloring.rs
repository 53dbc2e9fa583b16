//! Chooses the colour of each body, particle or boid.

use super::drawing::Drawing;
use super::palette::{self, Rgb};
use super::style::Coloring;
use crate::base::Vec3;
use crate::base::aabb::Aabb;
use crate::base::text::rounded;

/// What a colouring goes by.
pub(super) struct Subject {
    pub own: Rgb,
    pub group: usize,
    pub aabb: Aabb,
    pub velocity: Vec3,
}

pub(super) fn colors(
    drawing: &mut Drawing,
    coloring: Coloring,
    subjects: impl Iterator<Item = Subject> + Clone,
) -> Vec<Rgb> {
    let mut fastest = 0.0;
    match coloring {
        Coloring::Speed => {
            fastest = subjects.clone().map(|subject| subject.velocity.norm()).fold(0.0, f64::max);
            drawing.legend.push(format!("speed: from 0 (blue) to {} (yellow)", rounded(fastest)));
        }
        Coloring::Octant => {
            drawing.legend.push("octant: grey bodies are in two or more octants".into())
        }
        _ => {}
    }
    let color = |subject: Subject| match coloring {
        Coloring::Scene => subject.own,
        Coloring::Group => palette::nth(subject.group),
        Coloring::Octant => palette::octant(&subject.aabb),
        Coloring::Speed => palette::ramp(subject.velocity.norm() / fastest.max(1e-300)),
        Coloring::Direction => palette::direction(&subject.velocity),
    };
    subjects.map(color).collect()
}
