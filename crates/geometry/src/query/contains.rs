//! Whether a solid contains a point, or another mesh whose surface is known not to meet its own.
//!
//! For two meshes it is decided on the same coordinates as crossing is. On any others, rounding could
//! put a part that rests on a table just inside it.

use nalgebra::Matrix3;

use super::context::Context;
use super::inset_pair::InsetPair;
use super::pair::MeshPair;
use crate::bvh::pair::SurfacePair;
use crate::bvh::prism::Prism;
use crate::bvh::ray::RayCull;
use crate::bvh::size_mismatch::SizeMismatch;
use crate::bvh::swept_box::{Descent, Subtree, SweptBox, any_face_enclosed, subtrees_in_box};
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::math::predicates::AxisRay;
use crate::math::simd::dispatch;
use crate::shape::mesh::Mesh;
use crate::shape::mesh::components::Component;
use crate::triangle::intersection::triangles_intersect;

impl InsetPair<'_> {
    /// A ray from a vertex of one side, for the winding number of the other side about it.
    fn ray(&self, side: usize, vertex: u32) -> AxisRay {
        let center =
            if side == 0 { self.pair.to_a(&self.pair.b.center) } else { self.pair.a.center };
        AxisRay::away_from(&center, self.vertex(side, vertex), [-1, 1][side])
    }

    /// A point of one side, in the other mesh's own coordinates.
    #[inline(always)]
    pub(super) fn in_other(&self, side: usize, point: &Vec3) -> Vec3 {
        if side == 0 { self.pair.to_b(point) } else { self.pair.to_a(point) }
    }

    /// A bound on the rounding of `in_other` and on the inset, in the other mesh's units.
    #[inline(always)]
    fn rounding(&self, side: usize) -> f64 {
        let SurfacePair { a, b, scale, .. } = *self.pair;
        let error =
            1e-14 * (a.radius_about_origin + b.radius_about_origin * scale) + 40.0 * self.inset;
        if side == 0 { error / scale } else { error }
    }

    /// Calls `visit` with a vertex of each component of one side that could lie wholly inside the
    /// other's solid, until it returns true. `among` narrows the components to try.
    #[inline(always)]
    pub(super) fn any_enclosed(
        &self,
        side: usize,
        among: Option<Vec<Component>>,
        mut visit: impl FnMut(u32) -> bool,
    ) -> bool {
        let (inner, outer) = (self.mesh(side), self.mesh(1 - side));
        if outer.is_known_to_hold_nothing() || inner.components.list.is_empty() {
            return false;
        }
        let margin = outer.margin() + self.rounding(side);
        let bounds = outer.components.bounds.inflated(margin);
        let mut test = |Component { extremes, .. }: &Component| {
            let mut points = [[0.0; 3]; 6];
            for (slot, &index) in points.iter_mut().zip(extremes) {
                let point = self.in_other(side, &inner.vertices[index as usize]);
                *slot = point.into();
                let is_in_sphere =
                    (point - outer.center).norm_squared() <= (outer.radius + margin).powi(2);
                if !(is_in_sphere & bounds.contains(&Aabb::new(*slot, *slot))) {
                    return false;
                }
            }
            let aabb = Aabb::around(points).inflated(-margin);
            let is_inside = outer.shells().is_some_and(|it| it.components.may_hold(&aabb))
                && visit(extremes[0]);
            if !is_inside {
                outer.note_outside();
            }
            is_inside
        };
        if let [only] = &inner.components.list[..] {
            return test(only);
        } else if let Some(some) = among {
            return some.iter().any(test);
        }
        let (bounds, rotation, origin) = self.box_of_other(side, &bounds, inner.margin());
        let (list, tree) = (&inner.components.list, inner.components.spanning_tree(inner));
        any_face_enclosed(inner, tree, &bounds, (&rotation, &origin), &mut |at| {
            test(&list[at as usize])
        })
    }

    /// An AABB of the other side as a box in this side's coordinates, with a margin in this side's units.
    #[inline]
    fn box_of_other(
        &self,
        side: usize,
        aabb: &Aabb,
        margin: f64,
    ) -> (SweptBox, Matrix3<f64>, Vec3) {
        let (ratio, rotation) = match side {
            0 => (self.pair.scale, self.pair.rotation),
            _ => (1.0 / self.pair.scale, self.pair.rotation.transpose()),
        };
        let low = (Vec3::from(aabb.min) * ratio).add_scalar(-margin);
        let high = (Vec3::from(aabb.max) * ratio).add_scalar(margin);
        (SweptBox { low, high, disc: 0.0 }, rotation, self.in_other(1 - side, &Vec3::zeros()))
    }
}

/// Whether one mesh holds a component of the other, given that their surfaces do not meet.
#[inline]
pub fn is_contained(pair: &MeshPair, context: &mut Context) -> bool {
    contained_vertex(&InsetPair::exact(pair), context).is_some()
}

/// A vertex of either mesh that is inside the other, if any component is.
#[inline]
pub(crate) fn contained_vertex(surfaces: &InsetPair, context: &mut Context) -> Option<Vec3> {
    let mut found = None;
    let mut search = |side: usize| {
        if surfaces.mesh(side).is_points {
            found = enclosed_point(surfaces, side, context);
            return found.is_some();
        }
        let among = representatives(surfaces, side, context);
        surfaces.any_enclosed(side, among, |vertex| {
            let is_inside = winding_number(surfaces, side, vertex, context) != 0;
            found = is_inside.then(|| surfaces.vertex(side, vertex));
            is_inside
        })
    };
    _ = search(1) || search(0);
    found
}

/// A point of the cloud on one side that is in the other side's solid. A subtree that the surface does
/// not come near is wholly inside or wholly outside, so one of its points decides.
#[inline(never)]
fn enclosed_point(surfaces: &InsetPair, side: usize, context: &mut Context) -> Option<Vec3> {
    let (cloud, outer) = (surfaces.mesh(side), surfaces.mesh(1 - side).shells()?);
    let ratio = if side == 0 { surfaces.pair.scale } else { 1.0 / surfaces.pair.scale };
    let (bounds, rotation, origin) = surfaces.box_of_other(side, &outer.bounds(), 0.0);
    let (level, mut found) = (context.traverser.level, None);
    let in_outer = |point: &Vec3| surfaces.in_other(side, point);
    subtrees_in_box(
        level,
        cloud,
        &bounds,
        (&rotation, &origin),
        &mut |Subtree { face, center, radius, is_leaf }| {
            let radius = (radius + cloud.margin()) / ratio;
            let center = in_outer(&center);
            let direction = (center - outer.center).try_normalize(0.0).unwrap_or(Vec3::x());
            if center.dot(&direction) - radius > outer.support_bound(&direction) {
                return Descent::Skip;
            } else if !is_leaf
                && context.traverser.any_face_within(outer, outer.tree(), &center, radius, |_| true)
            {
                return Descent::Enter;
            }
            let is_inside =
                contains_point(outer, &in_outer(&cloud.vertices[face as usize]), context);
            found = is_inside.then(|| surfaces.vertex(side, face));
            if is_inside { Descent::Stop } else { Descent::Skip }
        },
    );
    found
}

/// For a small mesh of many components beside a large solid: one component from each of the
/// cells into which the nearby triangles' planes cut it. No surface passes through a cell, so all
/// that is in one is inside, or none.
#[inline]
fn representatives(
    surfaces: &InsetPair,
    side: usize,
    context: &mut Context,
) -> Option<Vec<Component>> {
    let (inner, outer) = (surfaces.mesh(side), surfaces.mesh(1 - side));
    if inner.components.list.len() < 4 || outer.is_known_to_hold_nothing() {
        return None;
    }
    let mismatch = SizeMismatch::of(&surfaces.pair).filter(|mismatch| mismatch.side == side)?;
    let (center, radius) = mismatch.sphere();
    if !outer.components.bounds.overlaps(&Aabb::cube(center.into(), radius + outer.margin())) {
        return Some(Vec::new());
    }
    let shells = surfaces.with_shells(1 - side)?;
    let nearby = context
        .traverser
        .nearby(SizeMismatch { pair: &shells.pair, side }, shells.mesh(1 - side).tree())?;
    let prism = |&face| dispatch!(context.traverser.level, simd => nearby.prism(simd, face));
    let prisms = Vec::from_iter(nearby.faces().iter().map(prism));
    let (mut cells, per_radius) = (Vec::new(), 1.0 / inner.radius);
    let is_first = |component: &&Component| {
        let point = (inner.vertices[component.extremes[0] as usize] - inner.center) * per_radius;
        let add = |cell: u64, prism: &Prism| {
            Some(2 * cell + u64::from(prism.side(point.cast::<f32>().into())?))
        };
        let Some(cell) = prisms.iter().try_fold(0, add) else { return true };
        let is_new = !cells.contains(&cell);
        cells.extend(is_new.then_some(cell));
        is_new
    };
    let count = if prisms.is_empty() { 1 } else { usize::MAX };
    Some(inner.components.list.iter().take(count).filter(is_first).copied().collect())
}

/// The winding number of the other side's solid about a vertex of one side.
pub(crate) fn winding_number(
    surfaces: &InsetPair,
    side: usize,
    vertex: u32,
    context: &mut Context,
) -> i32 {
    let Some(surfaces) = surfaces.with_shells(1 - side) else { return 0 };
    let ray = surfaces.ray(side, vertex);
    let outer = surfaces.mesh(1 - side);
    let pair = &surfaces.pair;
    let (start, direction) = match side {
        0 => (pair.to_b(&ray.start), pair.rotation.tr_mul(&ray.direction())),
        _ => (ray.start, ray.direction()),
    };
    let mut winding = 0;
    if let Some(cull) = RayCull::new(outer, &start, &direction, surfaces.rounding(side)) {
        context.traverser.faces_along(outer, &cull, |face| {
            winding += ray.crossing(&surfaces.triangle(1 - side, face));
        });
    }
    winding
}

/// Whether a point is in the solid or exactly on its surface.
pub fn contains_point(mesh: &Mesh, point: &Vec3, context: &mut Context) -> bool {
    let spot = Aabb::cube((*point).into(), 0.0);
    if !mesh.components.bounds.contains(&spot) {
        return false;
    }
    let ray = AxisRay::away_from(&mesh.center, *point, 1);
    let mut winding = 0;
    let mut is_on = false;
    if let Some(shells) = mesh.shells().filter(|shells| shells.components.may_hold(&spot))
        && let Some(cull) = RayCull::new(shells, point, &ray.direction(), 0.0)
    {
        context.traverser.faces_along(shells, &cull, |face| {
            let triangle = shells.triangle(face);
            winding += ray.crossing(&triangle);
            is_on |= Aabb::around(triangle.map(Into::into)).contains(&spot)
                && triangles_intersect(&[*point; 3], &triangle);
        });
    }
    if !is_on && winding == 0 {
        mesh.note_outside();
    }
    is_on || winding != 0
}
