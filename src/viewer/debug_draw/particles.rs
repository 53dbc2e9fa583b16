//! Particles and boids: one model, with an instance each.

use std::f32::consts::TAU;

use geometry::error::Result;
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use nalgebra::{Matrix3, Vector3};

use super::broad;
use super::coloring::{ColorInputs, colors};
use super::drawing::{Drawing, Model};
use super::palette::{self, Rgb};
use super::style::{DrawStyle, Overlay};
use crate::scene::{Scene, picture};
use crate::sim::boids::Boids;
use crate::sim::particle::Particle;
use crate::sim::particles::Particles;
use crate::sim::particles::settings::ParticleSettings;
use crate::sim::world::World;

/// More particles than this are each a few pixels across, and get a coarser model.
const MANY: usize = 20_000;

/// The usual model, and one for a particle that is seen close up.
pub(super) fn particle_models(own: &ParticleSettings) -> [Model; 2] {
    let usual = if own.count > MANY { (6, 1) } else { (16, 2) };
    [usual, (48, 3)].map(|(sides, divisions)| particle_model(own.dimensions == 2, sides, divisions))
}

/// The radius in pixels at which a model's corners stand half a pixel out from its edges.
pub(super) fn detail_pixels(model: &Model) -> f32 {
    let [a, b] = [0, 1].map(|k| Vector3::from(model.corners[k]));
    0.5 / (a.norm() - (a + b).norm() / 2.0)
}

fn particle_model(is_flat: bool, sides: u32, divisions: u32) -> Model {
    if is_flat {
        // With a disc's area, so that a coarse one leaves no more gaps.
        let radius = (TAU / sides as f32 / (TAU / sides as f32).sin()).sqrt();
        let rim = |k: u32| (TAU * k as f32 / sides as f32).sin_cos();
        let fan = (1..sides - 1).flat_map(|k| [0, k, k + 1]).map(rim);
        let corners = fan.map(|(y, x)| [radius * x, radius * y, 0.0]).collect();
        return Model { corners, normals: None, solid: false };
    }
    // An octahedron, with each triangle cut into four again and again.
    let mut faces: Vec<[Vector3<f32>; 3]> = (0..8_u32)
        .map(|signs| {
            let [x, y, z] =
                [0, 1, 2].map(|k| Vector3::ith(k, if signs >> k & 1 == 0 { 1.0 } else { -1.0 }));
            if signs.count_ones() % 2 == 0 { [x, y, z] } else { [z, y, x] }
        })
        .collect();
    for _ in 0..divisions {
        let quarter = |&[a, b, c]: &[Vector3<f32>; 3]| {
            let [ab, bc, ca] = [a + b, b + c, c + a].map(|sum| sum.normalize());
            [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
        };
        faces = faces.iter().flat_map(quarter).collect();
    }
    let corners = faces.concat();
    Model {
        normals: Some(corners.iter().map(|corner| corner.normalize().into()).collect()),
        corners: corners.into_iter().map(Into::into).collect(),
        solid: true,
    }
}

/// Runs the scene to its end, and colours each particle from where it lies in the picture.
/// `on_step` is called in each step, and may cancel the run.
pub(super) fn colors_from_picture(
    scene: &Scene,
    name: &str,
    on_step: &mut dyn FnMut(u64) -> Result<()>,
) -> Result<Vec<Rgb>> {
    let picture = picture::load(name)?;
    let mut world = World::new(scene)?;
    while world.steps_done < scene.steps() {
        world.step()?;
        on_step(world.steps_done)?;
    }
    Ok(picture_colors(&picture, &world.states().collect::<Vec<_>>()))
}

/// `colors_by_id` is by id, and empty if there is no picture.
pub(super) fn particles(
    drawing: &mut Drawing,
    particles: &Particles,
    total: usize,
    colors_by_id: &[Rgb],
    style: &DrawStyle,
) {
    let radius = particles.diameter / 2.0;
    let inputs = particles.states().map(|particle| {
        // Bands in emission order show how a pile has mixed.
        let band = palette::nth(12 * particle.id as usize / total);
        let own = colors_by_id
            .get(particle.id as usize)
            .copied()
            .unwrap_or(if colors_by_id.is_empty() { band } else { palette::GREY });
        ColorInputs {
            own,
            group: 0,
            aabb: Aabb::cube(particle.position.into(), radius),
            velocity: particle.velocity,
        }
    });
    for (color, particle) in
        colors(drawing, style.coloring, inputs).into_iter().zip(particles.states())
    {
        drawing.place(0, particle.position, Matrix3::identity() * radius, color);
    }
    overlays(drawing, style, || particles.cells());
}

/// A dart that points along z, and is 1 long.
pub(super) fn boid_model() -> Model {
    let tip = [0.0, 0.0, 0.6];
    let [a, b, c] = [[0.2, 0.0, -0.4], [-0.1, 0.17, -0.4], [-0.1, -0.17, -0.4]];
    Model { corners: vec![a, b, tip, b, c, tip, c, a, tip, c, b, a], normals: None, solid: true }
}

pub(super) fn boids(drawing: &mut Drawing, boids: &Boids, style: &DrawStyle) {
    // Half as long as the perception radius, as far as the picture allows.
    let length = (boids.perception_radius / 2.0).clamp(0.05 / drawing.zoom, 0.5 / drawing.zoom);
    let inputs = boids.states().map(|Particle { position, velocity, .. }| ColorInputs {
        own: palette::direction(&velocity),
        group: 0,
        aabb: Aabb::cube(position.into(), 0.0),
        velocity,
    });
    for (color, particle) in colors(drawing, style.coloring, inputs).into_iter().zip(boids.states())
    {
        let ahead = particle.velocity.try_normalize(0.0).unwrap_or(Vec3::z());
        let side = Vec3::ith(ahead.iamin(), 1.0).cross(&ahead).normalize();
        drawing.place(
            0,
            particle.position,
            Matrix3::from_columns(&[side, ahead.cross(&side), ahead]) * length,
            color,
        );
    }
    overlays(drawing, style, || boids.cells());
}

fn overlays(drawing: &mut Drawing, style: &DrawStyle, cells: impl FnOnce() -> Vec<Aabb>) {
    if style.shows(Overlay::Grid) {
        broad::cells(drawing, "grid", &cells(), palette::GREEN);
    }
    if style.overlays.iter().any(|overlay| !overlay.applies_to_particles()) {
        drawing
            .legend
            .push("only the box, grid and velocities overlays apply to particles and boids".into());
    }
}

/// Each particle's colour, by id. The picture covers them as seen along z, cropped and not
/// stretched.
pub(super) fn picture_colors(picture: &image::RgbImage, particles: &[Particle]) -> Vec<[u8; 3]> {
    let bounds = Aabb::around(particles.iter().map(|particle| particle.position.into()));
    let [x, y, _] = bounds.center();
    let [wide, high, _] = bounds.sides();
    let [width, height] = [picture.width(), picture.height()].map(f64::from);
    let scale = (width / wide).min(height / high).min(1e30);
    let mut colors = vec![[0; 3]; particles.len()];
    for &Particle { id, position, .. } in particles {
        let column = (width / 2.0 + (position.x - x) * scale).min(width - 1.0);
        let row = (height / 2.0 - (position.y - y) * scale).min(height - 1.0);
        colors[id as usize] = picture[(column as u32, row as u32)].0;
    }
    colors
}
