//! Rigid bodies: their meshes, their colours, and which one a ray meets.

use super::{DrawStyle, Drawing, Model, Overlay, Subject, broad, colors, narrow, palette};
use crate::base::Vec3;
use crate::base::aabb::Aabb;
use crate::base::error::Result;
use crate::collision::broad_phase::overlapping_pairs;
use crate::collision::collider::{Collider, Shape};
use crate::collision::mesh::Triangle;
use crate::collision::probe::Ray;
use crate::collision::world::Filter;
use crate::scene::spec::{Spec, rgb};
use crate::sim::rigid::Rigid;

pub(super) fn model(Shape { mesh, pivot, facing, .. }: &Shape) -> Model {
    let outwards = |[a, b, c]: Triangle| if *facing < 0.0 { [c, b, a] } else { [a, b, c] };
    let corners = mesh.corners().flat_map(outwards).map(|corner| (corner - pivot).cast().into());
    Model { corners: corners.collect(), round: false, solid: *facing != 0.0 }
}

pub(super) fn draw(
    drawing: &mut Drawing,
    spec: &Spec,
    rigid: &Rigid,
    style: &DrawStyle,
) -> Result<()> {
    let aabbs: Vec<Aabb> = rigid.colliders().iter().map(Collider::aabb).collect();
    let given: Vec<_> = spec.bodies.iter().map(|group| rgb(group.color.as_ref()?)).collect();
    let all = rigid.bodies.iter().zip(&aabbs).zip(spec.body_groups());
    let subjects = all.enumerate().map(|(index, ((body, &aabb), group))| {
        let own =
            given[group].unwrap_or(palette::nth(if given.len() == 1 { index } else { group }));
        Subject { own, group, aabb, velocity: body.velocity }
    });
    let mut colors = colors(drawing, style.coloring, subjects);

    broad::draw(drawing, spec, &aabbs, &colors, style);
    if style.shows(Overlay::Pairs) || style.shows(Overlay::Contacts) {
        let (mut phase, mut found) = (spec.broad_phase.build(&spec.broad_settings()), Vec::new());
        let candidates = overlapping_pairs(phase.as_mut(), &aabbs, &mut found)?;
        if style.shows(Overlay::Pairs) {
            broad::pairs(drawing, spec, &aabbs, candidates, &found)?;
        }
        if style.shows(Overlay::Contacts) {
            narrow::contacts(drawing, rigid, &rigid.contacts_among(&found), &mut colors);
        }
    }
    if style.shows(Overlay::Bvh) {
        narrow::bvh(drawing, rigid, style);
    }
    for ((body, collider), color) in rigid.bodies.iter().zip(rigid.colliders()).zip(colors) {
        let axes = collider.pose.rotation.to_rotation_matrix().into_inner() * collider.scale;
        drawing.place(body.shape as usize, collider.pose.position, axes, color);
    }
    Ok(())
}

/// The first body whose mesh the ray meets.
pub(crate) fn pick(rigid: &Rigid, origin: Vec3, direction: Vec3) -> Option<usize> {
    let ray = Ray::new(origin.into(), direction.into()).ok()?;
    let (handle, _) = rigid.world.cast_rays(&[ray], Filter::default())[0]?;
    rigid.world.handles().position(|other| other == handle)
}
