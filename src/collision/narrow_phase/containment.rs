//! Whether one mesh lies inside the other, once it is known that their surfaces do not meet.
//!
//! It is decided on the same coordinates as crossing is. On any others, rounding could put a part
//! that rests on a table just inside it.

use super::Scratch;
use super::pair::MeshPair;
use super::surfaces::Surfaces;
use super::tuned::{Prism, Unequal};
use crate::base::Vec3;
use crate::base::aabb::Aabb;
use crate::collision::mesh::components::Component;
use crate::collision::mesh::ray::RayCull;
use crate::collision::predicates::AxisRay;

impl Surfaces<'_> {
    /// A ray from a vertex of one side, for the winding number of the other side about it.
    fn ray(&self, side: usize, vertex: u32) -> AxisRay {
        let center =
            if side == 0 { self.pair.to_a(&self.pair.b.center) } else { self.pair.a.center };
        AxisRay::away_from(&center, self.vertex(side, vertex), [-1, 1][side])
    }

    /// A point of one side, in the other mesh's own coordinates.
    #[inline(always)]
    fn in_other(&self, side: usize, point: &Vec3) -> Vec3 {
        if side == 0 { self.pair.to_b(point) } else { self.pair.to_a(point) }
    }

    /// A bound on the rounding of `in_other` and on the inset, in the other mesh's units.
    #[inline(always)]
    fn rounding(&self, side: usize) -> f64 {
        let MeshPair { a, b, scale, .. } = self.pair;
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
        if !outer.topology.has_solid {
            return false;
        }
        let margin = outer.margin() + self.rounding(side);
        let mut test = |Component { extremes, .. }: &Component| {
            let mut aabb = Aabb::EMPTY;
            for &index in extremes {
                let point = self.in_other(side, &inner.vertices[index as usize]);
                if (point - outer.center).norm_squared() > (outer.radius + margin).powi(2) {
                    return false;
                }
                let [low, high] = [margin, -margin].map(|by| point.add_scalar(by).into());
                aabb = aabb.union(&Aabb::new(low, high));
            }
            outer.components.may_hold(&aabb) && visit(extremes[0])
        };
        if let [only] = &inner.components.list[..] {
            return test(only);
        } else if let Some(some) = among {
            return some.iter().any(test);
        }
        let ratio = if side == 0 { self.pair.scale } else { 1.0 / self.pair.scale };
        let radius = (outer.radius + margin) * ratio + inner.margin();
        let near = Aabb::cube(self.in_other(1 - side, &outer.center).into(), radius);
        let components = &inner.components;
        components.tree.any(&|aabb| aabb.overlaps(&near), &mut |at| test(&components.list[at]))
    }
}

impl Scratch {
    /// Whether one mesh holds a component of the other, given that their surfaces do not meet.
    #[inline]
    pub fn is_contained(&mut self, pair: &MeshPair) -> bool {
        self.contained_vertex(&Surfaces::exact(pair)).is_some()
    }

    /// A vertex of either mesh that is inside the other, if any component is.
    #[inline]
    pub(super) fn contained_vertex(&mut self, surfaces: &Surfaces) -> Option<Vec3> {
        let mut found = None;
        let mut search = |side: usize| {
            let among = self.representatives(surfaces, side);
            surfaces.any_enclosed(side, among, |vertex| {
                let winding = self.winding(surfaces, side, vertex);
                let is_inside = surfaces.mesh(1 - side).topology.is_inside(winding);
                found = is_inside.then(|| surfaces.vertex(side, vertex));
                is_inside
            })
        };
        _ = search(1) || search(0);
        found
    }

    /// For a small mesh of many components beside a large solid: one component from each of the
    /// cells into which the nearby triangles' planes cut it. No surface passes through a cell, so all
    /// that is in one is inside, or none.
    #[inline]
    fn representatives(&mut self, surfaces: &Surfaces, side: usize) -> Option<Vec<Component>> {
        let (inner, outer) = (surfaces.mesh(side), surfaces.mesh(1 - side));
        if inner.components.list.len() < 4 || !outer.topology.has_solid {
            return None;
        }
        let unequal = Unequal::of(&surfaces.pair).filter(|unequal| unequal.side == side)?;
        let (center, radius) = unequal.sphere();
        if !outer.components.may_meet(&Aabb::cube(center.into(), radius + outer.margin())) {
            return Some(Vec::new());
        }
        let nearby = self.nearby(unequal, |face| outer.topology.bounds_solid(face))?;
        let prisms: Vec<_> = nearby.prisms().map(|(_, prism)| prism).collect();
        let (mut cells, per_radius) = (Vec::new(), 1.0 / inner.radius);
        let is_first = |component: &&Component| {
            let point =
                (inner.vertices[component.extremes[0] as usize] - inner.center) * per_radius;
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
    pub(super) fn winding(&mut self, surfaces: &Surfaces, side: usize, vertex: u32) -> i32 {
        let (ray, outer, pair) =
            (surfaces.ray(side, vertex), surfaces.mesh(1 - side), &surfaces.pair);
        let (start, direction) = match side {
            0 => (pair.to_b(&ray.start), pair.rotation.tr_mul(&ray.direction())),
            _ => (ray.start, ray.direction()),
        };
        let mut winding = 0;
        if let Some(cull) = RayCull::new(outer, &start, &direction, surfaces.rounding(side)) {
            self.faces_along(outer, &cull, |face| {
                if outer.topology.bounds_solid(face) {
                    winding += ray.crossing(&surfaces.triangle(1 - side, face));
                }
            });
        }
        winding
    }
}

/// Like [`Scratch::is_contained`], by a pass over every triangle for every component.
pub(super) fn contained_by_scan(pair: &MeshPair) -> bool {
    let surfaces = Surfaces::exact(pair);
    (0..2).any(|side| {
        let outer = surfaces.mesh(1 - side);
        surfaces.mesh(side).components.list.iter().any(|component| {
            let ray = surfaces.ray(side, component.extremes[3]);
            let crossing = |face| ray.crossing(&surfaces.triangle(1 - side, face));
            outer.topology.is_inside(outer.solid_faces().map(crossing).sum())
        })
    })
}
