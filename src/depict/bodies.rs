//! Rigid bodies: their meshes, their colours, and which one a ray meets.

use super::{Drawing, Look, Model, Overlay, Subject, colors, narrow, palette, search};
use crate::aabb::Aabb;
use crate::broad_phase::overlapping_pairs;
use crate::error::Result;
use crate::mesh::{Point, Triangle};
use crate::rigid::{Body, Rigid, Shape};
use crate::scene::spec::{Spec, rgb};

pub(super) fn model(Shape { mesh, pivot, facing, .. }: &Shape) -> Model {
    let outwards = |[a, b, c]: Triangle| if *facing < 0.0 { [c, b, a] } else { [a, b, c] };
    let corners = mesh.triangles().flat_map(outwards).map(|corner| (corner - pivot).cast().into());
    Model { corners: corners.collect(), round: false, solid: *facing != 0.0 }
}

pub(super) fn draw(drawing: &mut Drawing, spec: &Spec, rigid: &Rigid, look: &Look) -> Result<()> {
    let boxes: Vec<Aabb> = rigid.bodies.iter().map(|body| body.aabb(&rigid.shapes)).collect();
    let given: Vec<_> = spec.bodies.iter().map(|group| rgb(group.color.as_ref()?)).collect();
    let subjects = rigid.bodies.iter().zip(&boxes).enumerate().map(|(index, (body, &aabb))| {
        let group = body.group as usize;
        let own =
            given[group].unwrap_or(palette::nth(if given.len() == 1 { index } else { group }));
        Subject { own, group, aabb, velocity: body.velocity }
    });
    let mut colors = colors(drawing, look.coloring, subjects);

    search::draw(drawing, spec, &boxes, &colors, look);
    if look.shows(Overlay::Pairs) || look.shows(Overlay::Contacts) {
        let (mut phase, mut found) = (spec.broad_phase.build(&spec.broad_settings()), Vec::new());
        let candidates = overlapping_pairs(phase.as_mut(), &boxes, &mut found)?;
        if look.shows(Overlay::Pairs) {
            search::pairs(drawing, spec, &boxes, candidates, &found)?;
        }
        if look.shows(Overlay::Contacts) {
            narrow::contacts(drawing, rigid, &rigid.contacts_among(&found), &mut colors);
        }
    }
    if look.shows(Overlay::Bvh) {
        narrow::hierarchy(drawing, rigid, look);
    }
    for (body, color) in rigid.bodies.iter().zip(colors) {
        let axes = body.orientation.to_rotation_matrix().into_inner() * body.scale;
        drawing.place(body.shape as usize, body.position, axes, color);
    }
    Ok(())
}

/// The first body whose mesh the ray meets. `direction` has length 1.
pub(crate) fn pick(rigid: &Rigid, origin: Point, direction: Point) -> Option<usize> {
    let distance = |body: &Body| {
        ((body.position - origin).cross(&direction).norm() <= body.reach).then_some(())?;
        let placed = body.placed(&rigid.shapes);
        let local = |vector: Point| placed.rotation.inverse() * vector / placed.scale;
        let (origin, direction) = (local(origin - placed.position), local(direction));
        placed.mesh.triangles().filter_map(|face| hit(face, origin, direction)).reduce(f64::min)
    };
    let hits = rigid.bodies.iter().enumerate().filter_map(|(i, body)| Some((distance(body)?, i)));
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index)
}

/// How many times `direction` leads from `origin` to the triangle.
fn hit([a, b, c]: Triangle, origin: Point, direction: Point) -> Option<f64> {
    let edges = nalgebra::Matrix3::from_columns(&[b - a, c - a, -direction]);
    let [u, v, along] = (edges.try_inverse()? * (origin - a)).into();
    (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && along >= 0.0).then_some(along)
}
