//! A short translation that separates two meshes.
//!
//! The shortest is too costly to find for non-convex meshes. This finds a few translations that
//! separate them, shortens each until the meshes hold it (after PolyDepth, Je et al. 2012), and
//! keeps the best. The convex hulls' answer is one of those, so a convex pair gets the shortest.
//! Every starting direction comes from the shapes, never from how they are cut into triangles.

use super::configuration_space::{ConfigurationSpace, Minimum};
use super::touching;
use crate::bvh::front::FrontCache;
use crate::math::Vec3;
use crate::math::half_spaces::{HalfSpace, nearest_point};
use crate::query::context::Context;
use crate::query::convex::epa;
use crate::query::convex::gap::DistanceGoal;
use crate::query::convex::gap::Gap;
use crate::query::distance::meshes::closest_of_surfaces;
use crate::query::inset_pair::InsetPair;
use crate::query::pair::MeshPair;
use crate::query::volume::{self, Overlap};
use crate::triangle::distance::{of_triangles, shared_point};
use crate::triangle::intersection::triangles_intersect;

/// Solids that overlap by less than about this fraction of the smaller radius only touch.
const TOUCHING: f64 = 1e-9;
/// A cone's penetration is 3 times its overlap's volume over its base. A translation that is longer
/// than this many times that ratio suggests a jam, which has a shorter way out.
const JAMMED: f64 = 6.0;
const MAX_RELAXATIONS: usize = 100;
/// A tangent plane of the overlap volume is trusted to this fraction of the way to zero, and this many of
/// Newton's steps from where it was taken.
const TRUSTED_SHARE: f64 = 0.85;
const TRUSTED_STEPS: f64 = 20.0;
/// The volume is near enough to convex for that only within this fraction of the depth.
const SHORT_STEP: f64 = 0.01;

/// The signed gap of two meshes that overlap, in the first one's coordinates. With a `start`, which is an
/// offset that separates their hulls, no other is tried.
pub(crate) fn overlap(pair: &MeshPair, start: Option<Vec3>, context: &mut Context) -> Option<Gap> {
    let (offset, faces) = search(pair, start, context)?;
    let moved = pair.moved(&offset);
    let [on_a, on_b] = match faces.map(|[a, b]| [moved.a.triangle(a), moved.triangle_of_b(b)]) {
        Some([a, b]) if triangles_intersect(&a, &b) => [shared_point(&a, &b); 2],
        Some([a, b]) => of_triangles(&a, &b),
        None => {
            closest_of_surfaces(&moved, DistanceGoal::CLOSEST, &mut FrontCache::default(), context)?
        }
    };
    Some(Gap {
        distance: -offset.norm(),
        normal: offset.normalize(),
        points: [on_a, on_b - offset],
    })
}

/// A translation of `b`, in `a`'s coordinates, after which the meshes at most touch. It is zero
/// if they do already.
pub(crate) fn separating_translation(pair: &MeshPair, context: &mut Context) -> Vec3 {
    search(pair, None, context).map_or_else(Vec3::zeros, |found| found.0)
}

/// That translation unless it is zero, and the two faces that hold it most directly.
fn search(
    pair: &MeshPair,
    start: Option<Vec3>,
    context: &mut Context,
) -> Option<(Vec3, Option<[u32; 2]>)> {
    let (radius_a, radius_b) = (pair.a.radius, pair.b.radius * pair.scale);
    let extent = pair.a.radius_about_origin + pair.b.radius_about_origin * pair.scale;
    let inset =
        (TOUCHING * radius_a.min(radius_b) + 2e-14 * extent).min(1e-7 * radius_a.max(radius_b));
    let surfaces = InsetPair { pair: *pair, inset };
    let mut space = ConfigurationSpace { surfaces, context };
    if space.is_free(&Vec3::zeros()) || touching::only_touch(&surfaces, space.context) {
        return None;
    }
    let between =
        (pair.to_a(&pair.b.center) - pair.a.center).try_normalize(0.0).unwrap_or(Vec3::x());
    // The bounding spheres are apart at this offset.
    let apart = Minimum { offset: between * (2.0 * (radius_a + radius_b)), contacts: Vec::new() };
    let mut search = DepthSearch { space, best: apart };
    match start {
        Some(offset) => search.descend_from_touch(offset),
        None => search.run(&between),
    }
    let separation = search.space.at_true_size(&search.best);
    (separation.norm() >= inset).then(|| (separation, search.best.holding_faces()))
}

struct DepthSearch<'a> {
    space: ConfigurationSpace<'a>,
    best: Minimum,
}

impl DepthSearch<'_> {
    fn depth(&self) -> f64 {
        self.best.offset.norm()
    }

    fn run(&mut self, between: &Vec3) {
        let overlap = self.overlap(&Vec3::zeros());
        let pair = self.space.surfaces.pair;
        let direction = overlap.gradient.try_normalize(0.0);
        let principal = overlap.spread.try_symmetric_eigen(1e-12, 100);
        // The gradient is the area of the overlap's base, unless its parts cancel, as on two sides of a
        // tube. The curves still span that area, and this is half of it if they are an ellipse.
        let spanned = principal.as_ref().map_or(0.0, |it| {
            let variances = it.eigenvalues.abs();
            std::f64::consts::PI * variances.component_mul(&variances.yzx()).max().sqrt()
        });
        let base = overlap.gradient.norm().max(spanned);
        let is_jammed = |depth: f64| depth * base >= JAMMED * overlap.volume || direction.is_none();
        if let Some(direction) = &direction {
            self.leave_along(direction, 2.0 * JAMMED * overlap.volume / overlap.gradient.norm());
        }
        let (guess, limit) = (direction.unwrap_or(*between), self.depth() * (1.0 - 1e-12));
        let support = |direction: &Vec3| {
            let [on_a, on_b] = pair.support_points(direction, self.space.context);
            on_a - on_b
        };
        if let Some((length, direction)) =
            epa::separation(support, &guess, limit, epa::Accuracy::EXACT)
        {
            self.descend_from_touch(direction * length);
        }
        if is_jammed(self.depth()) {
            // The principal axes of the crossing curves follow the overlap's symmetry, such as the way
            // back to the centre of a sleeve.
            let principal = principal.map(|it| it.eigenvectors);
            self.relax(overlap);
            for axes in [nalgebra::Matrix3::identity(), pair.rotation].into_iter().chain(principal)
            {
                for k in 0..6 {
                    self.leave_along(&(axes.column(k / 2) * [1.0, -1.0][k % 2]), self.depth());
                }
            }
        }
        // A part that is more than halfway through a wall may still be nearer the side that it came from.
        if let Some(backwards) = (-self.best.offset).try_normalize(0.0) {
            self.leave_along(&backwards, self.depth());
        }
        self.sample_cone();
    }

    /// Nothing, unless both meshes have a solid.
    fn overlap(&mut self, offset: &Vec3) -> Overlap {
        let surfaces = self.space.surfaces.moved(offset);
        let shells = surfaces.with_shells(0).and_then(|it| it.with_shells(1));
        shells.map_or_else(Overlap::default, |it| volume::overlap(&it, self.space.context))
    }

    fn descend_from(&mut self, offset: Vec3) {
        let found = self.space.descend(offset);
        if found.offset.norm() < self.depth() {
            self.best = found;
        }
    }

    /// From an offset at which the convex hulls touch.
    fn descend_from_touch(&mut self, offset: Vec3) {
        let outwards = offset.try_normalize(0.0).unwrap_or_default();
        self.descend_from(offset + outwards * self.space.skin());
    }

    fn leave_along(&mut self, direction: &Vec3, limit: f64) {
        if let Some(offset) = self.space.exit(direction, limit.min(self.depth())) {
            self.descend_from(offset);
        }
    }

    /// Follows the overlap volume down to zero by Newton's method. Its path can bend into a gap that
    /// no straight line from the origin would find, such as the one place where a part fits.
    ///
    /// A press fit has no gap. The volume then stops falling, and its last tangent planes leave no room.
    fn relax(&mut self, mut overlap: Overlap) {
        let (mut offset, mut least, mut planes) = (Vec3::zeros(), f64::INFINITY, Vec::new());
        for _ in 0..MAX_RELAXATIONS {
            let step = overlap.volume / overlap.gradient.norm();
            let normal = overlap.gradient.normalize();
            planes.push(HalfSpace { normal, offset: normal.dot(&offset) + TRUSTED_SHARE * step });
            let from_here = |&HalfSpace { normal, offset: level }: &HalfSpace| HalfSpace {
                normal,
                offset: level - normal.dot(&offset),
            };
            let last = Vec::from_iter(planes.iter().rev().take(4).map(from_here));
            let has_room =
                nearest_point(&last, 0.0).is_some_and(|it| it.norm() < TRUSTED_STEPS * step);
            if !has_room && overlap.volume > least && step < SHORT_STEP * self.depth() {
                return;
            }
            least = least.min(overlap.volume);
            offset += overlap.gradient * (1.5 * overlap.volume / overlap.gradient.norm_squared());
            if overlap.volume == 0.0 || !(0.0..2.0 * self.depth()).contains(&offset.norm()) {
                return;
            } else if self.space.is_free(&offset) {
                return self.descend_from(offset);
            }
            overlap = self.overlap(&offset);
        }
    }

    /// Tries offsets that are a little shorter than the best, in rings around it.
    fn sample_cone(&mut self) {
        const RINGS: [(f64, u32); 3] = [(0.35, 5), (0.7, 7), (1.2, 8)];
        let Some(axis) = self.best.offset.try_normalize(0.0) else { return };
        let across = axis.cross(&Vec3::ith(axis.iamin(), 1.0)).normalize();
        for (tilt, count) in RINGS {
            for turn in 0..count {
                let (sine, cosine) =
                    libm::sincos(std::f64::consts::TAU * f64::from(turn) / f64::from(count) + tilt);
                let sideways = across * cosine + axis.cross(&across) * sine;
                let offset =
                    (axis * libm::cos(tilt) + sideways * libm::sin(tilt)) * (0.999 * self.depth());
                if self.space.is_free(&offset) {
                    self.descend_from(offset);
                }
            }
        }
    }
}
