//! Rigid bodies: their meshes, their colours, and which one a ray meets.

use geometry::broad_phase::overlapping_pairs;
use geometry::error::Result;
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::query::ray::Ray;
use geometry::shape::any::Core;
use geometry::shape::collider::{Collider, SharedShape};
use geometry::shape::convex::piece::Piece;
use geometry::world::Filter;

use super::coloring::{ColorInputs, colors};
use super::drawing::{Drawing, Model};
use super::palette::{self, Rgb};
use super::recent::RecentSteps;
use super::style::{DrawStyle, Overlay};
use super::{broad, manifolds, motion, narrow, sweep, traversal};
use crate::base::text::counted;
use crate::scene::bodies::rgb;
use crate::scene::spec::Spec;
use crate::sim::rigid::Rigid;

pub(super) fn model(shape @ SharedShape { pivot, facing, .. }: &SharedShape) -> Model {
    let mesh = shape.mesh();
    let corners = (0..mesh.faces.len() as u32).flat_map(|face| mesh.outward_corners(face));
    let corners = Vec::from_iter(corners.map(|at| mesh.vertices[at as usize]));
    let normals = match shape.source.core() {
        Core::Convex(primitive) => Some(true_normals(&primitive.own_piece(), &corners)),
        Core::Mesh(_) => None,
    };
    let corners = corners.iter().map(|corner| (corner - pivot).cast().into());
    Model { corners: corners.collect(), normals, solid: *facing != 0.0 }
}

/// An exact shape's normal at each corner. It is taken just inside the triangle, which keeps edges sharp.
fn true_normals(piece: &Piece, corners: &[Vec3]) -> Vec<[f32; 3]> {
    let of_triangle = |[a, b, c]: &[Vec3; 3]| {
        let middle = (a + b + c) / 3.0;
        [a, b, c].map(|corner| piece.project(&corner.lerp(&middle, 1e-6)).normal.cast().into())
    };
    corners.as_chunks().0.iter().flat_map(of_triangle).collect()
}

pub(super) fn draw(
    drawing: &mut Drawing,
    spec: &Spec,
    rigid: &Rigid,
    recent: &RecentSteps,
    style: &DrawStyle,
) -> Result<()> {
    let aabbs: Vec<Aabb> = rigid.colliders().iter().map(Collider::aabb).collect();
    let given: Vec<_> = spec.bodies.iter().map(|group| rgb(group.color.as_ref()?)).collect();
    let (all, groups) = (rigid.bodies.iter().zip(&aabbs), spec.shape_groups());
    let inputs = all.enumerate().map(|(index, (body, &aabb))| {
        let group = groups[body.shape as usize];
        let own =
            given[group].unwrap_or(palette::nth(if given.len() == 1 { index } else { group }));
        ColorInputs { own, group, aabb, velocity: body.velocity }
    });
    let colors = colors(drawing, style.coloring, inputs);
    let mut looks: Vec<_> = colors.iter().map(|&color| (color, 1.0)).collect();

    broad::draw(drawing, spec, &aabbs, &colors, style);
    if style.shows(Overlay::Sweep) {
        sweep::draw(drawing, spec, &aabbs, style, &mut looks);
    }
    pair_overlays(drawing, spec, rigid, recent, &aabbs, style, &mut looks)?;
    if style.shows(Overlay::Bvh) {
        narrow::bvh(drawing, rigid, style);
    }
    if style.shows(Overlay::Trails) {
        motion::trails(drawing, recent, &colors);
    }
    let bodies = rigid.bodies.iter().zip(rigid.colliders());
    if style.shows(Overlay::Velocities) {
        let motions: Vec<_> =
            bodies.clone().map(|(body, it)| [it.pose.position, body.velocity]).collect();
        motion::velocities(drawing, &motions);
        let [linear, angular] = rigid.momentum().map(|it| motion::vector_text(&it));
        drawing.legend.push(format!("momentum {linear}, angular momentum {angular}"));
    }
    drawing.set_content(&aabbs.iter().fold(Aabb::EMPTY, Aabb::union));
    let mut asleep = 0;
    for (index, ((body, collider), (mut color, opacity))) in bodies.zip(looks).enumerate() {
        if rigid.dynamics.as_ref().is_some_and(|it| it.is_asleep(index)) {
            color = drawing.theme.dimmed(color);
            asleep += 1;
        }
        let axes = collider.pose.rotation.to_rotation_matrix().into_inner() * collider.scale;
        drawing.place(body.shape as usize, collider.pose.position, axes, color).opacity = opacity;
    }
    drawing
        .legend
        .extend((asleep > 0).then(|| counted(asleep, "body", "bodies") + " asleep (dimmed)"));
    Ok(())
}

/// The overlays that need the broad phase's pairs.
fn pair_overlays(
    drawing: &mut Drawing,
    spec: &Spec,
    rigid: &Rigid,
    recent: &RecentSteps,
    aabbs: &[Aabb],
    style: &DrawStyle,
    looks: &mut [(Rgb, f32)],
) -> Result<()> {
    let needs_contacts = [Overlay::Contacts, Overlay::Manifolds, Overlay::Traversal]
        .iter()
        .any(|&it| style.shows(it));
    if !needs_contacts && !style.shows(Overlay::Pairs) {
        return Ok(());
    }
    let mut phase = spec.broad_phase.build(&spec.broad_settings());
    let mut found = Vec::new();
    let candidates = overlapping_pairs(phase.as_mut(), aabbs, &mut found)?;
    if style.shows(Overlay::Pairs) {
        broad::pairs(drawing, spec, aabbs, candidates, &found)?;
    }
    let mut current_contacts =
        if needs_contacts { rigid.contacts_among(&found) } else { Vec::new() };
    // Under `impulse`, bodies in contact stop just short of crossing.
    current_contacts.extend(rigid.dynamics.iter().flat_map(|_| &rigid.contacts));
    let contacts = narrow::Contacts::new(rigid, recent, &current_contacts);
    if style.shows(Overlay::Contacts) {
        contacts.draw_triangles(drawing, looks);
    }
    if style.shows(Overlay::Manifolds) {
        manifolds::draw(drawing, &contacts, &spec.gravity.into(), looks);
    }
    if style.shows(Overlay::Traversal) {
        let pair = style
            .pair
            .unwrap_or_else(|| traversal::likeliest_pair(rigid, &current_contacts, &found));
        traversal::draw(drawing, rigid, spec.narrow_phase, pair, style, looks);
    }
    Ok(())
}

/// The first body that the ray meets, and how far along.
pub(crate) fn pick(rigid: &Rigid, origin: Vec3, direction: Vec3) -> Option<(usize, f64)> {
    let ray = Ray::new(origin.into(), direction.into()).ok()?;
    let (handle, hit) = rigid.world.cast_rays(&[ray], Filter::default())[0]?;
    Some((rigid.world.handles().position(|other| other == handle)?, hit.distance))
}
