//! A short translation that separates two meshes.
//!
//! The shortest is too costly to find for non-convex meshes. This finds a few translations that
//! separate them, shortens each until the meshes hold it (after PolyDepth, Je et al. 2012), and
//! keeps the best. The convex hulls' answer is one of those, so a convex pair gets the shortest.
//! Every starting direction comes from the shapes, never from how they are cut into triangles.

mod hulls;
mod space;

use super::overlap::Overlap;
use super::surfaces::Surfaces;
use super::{MeshPair, Scratch, TestCounts};
use crate::base::Vec3;
use space::{Minimum, Space};

/// Solids that overlap by less than about this fraction of the smaller radius only touch.
const TOUCHING: f64 = 1e-9;
/// A cone's penetration is 3 times its overlap's volume over its base. A translation that is longer
/// than this many times that ratio suggests a jam, which has a shorter way out.
const JAMMED: f64 = 6.0;
const MAX_RELAXATIONS: usize = 100;

impl Scratch {
    /// A translation of `b`, in `a`'s coordinates, after which the meshes at most touch. It is zero
    /// if they do already.
    pub fn separation(&mut self, pair: &MeshPair, counts: &mut TestCounts) -> Vec3 {
        let (radius_a, radius_b) = (pair.a.radius, pair.b.radius * pair.scale);
        let extent = pair.a.radius_about_origin + pair.b.radius_about_origin * pair.scale;
        let inset =
            (TOUCHING * radius_a.min(radius_b) + 2e-14 * extent).min(1e-7 * radius_a.max(radius_b));
        let mut space = Space { surfaces: Surfaces { pair: *pair, inset }, scratch: self, counts };
        if space.is_free(&Vec3::zeros()) {
            return Vec3::zeros();
        }
        let between =
            (pair.to_a(&pair.b.center) - pair.a.center).try_normalize(0.0).unwrap_or(Vec3::x());
        // The bounding spheres are apart at this offset.
        let apart =
            Minimum { offset: between * (2.0 * (radius_a + radius_b)), contacts: Vec::new() };
        let mut search = Search { space, best: apart };
        let overlap = search.overlap(&Vec3::zeros());
        // A solid cannot shrink at an edge where it touches itself, so the true volume has the last word.
        let size = overlap.perimeter.min(radius_a.min(radius_b));
        let Space { scratch, counts, .. } = &mut search.space;
        if overlap.volume <= 100.0 * inset * overlap.perimeter.powi(2)
            && scratch
                .overlap_volume(pair, counts)
                .is_some_and(|volume| volume <= 1e-15 * size.powi(3))
        {
            return Vec3::zeros();
        }
        search.run(overlap, &between);
        let separation = search.space.unshrunk(&search.best);
        if separation.norm() < inset { Vec3::zeros() } else { separation }
    }
}

struct Search<'a> {
    space: Space<'a>,
    best: Minimum,
}

impl Search<'_> {
    fn depth(&self) -> f64 {
        self.best.offset.norm()
    }

    fn run(&mut self, overlap: Overlap, between: &Vec3) {
        let pair = self.space.surfaces.pair;
        let direction = overlap.relief.try_normalize(0.0);
        let is_jammed = |depth: f64| {
            depth * overlap.relief.norm() >= JAMMED * overlap.volume || direction.is_none()
        };
        if let Some(direction) = &direction {
            self.leave_along(direction, 2.0 * JAMMED * overlap.volume / overlap.relief.norm());
        }
        let (guess, limit) = (direction.unwrap_or(*between), self.depth() * (1.0 - 1e-12));
        if let Some(offset) = hulls::separation(self.space.scratch, &pair, &guess, limit) {
            let outwards = offset.try_normalize(0.0).unwrap_or_default();
            self.descend_from(offset + outwards * self.space.skin());
        }
        if is_jammed(self.depth()) {
            self.relax(overlap);
            for axes in [nalgebra::Matrix3::identity(), pair.rotation] {
                for k in 0..6 {
                    self.leave_along(&(axes.column(k / 2) * [1.0, -1.0][k % 2]), self.depth());
                }
            }
        }
        self.look_around();
    }

    /// Nothing, unless both meshes have a solid with an outside.
    fn overlap(&mut self, offset: &Vec3) -> Overlap {
        let surfaces = self.space.surfaces.moved(offset);
        let topologies = [0, 1].map(|side| &surfaces.mesh(side).topology);
        match topologies.iter().all(|it| it.has_solid && it.facing != 0) {
            true => self.space.scratch.overlap(&surfaces, self.space.counts),
            false => Overlap::default(),
        }
    }

    fn descend_from(&mut self, offset: Vec3) {
        let found = self.space.descend(offset);
        if found.offset.norm() < self.depth() {
            self.best = found;
        }
    }

    fn leave_along(&mut self, direction: &Vec3, limit: f64) {
        if let Some(offset) = self.space.exit(direction, limit.min(self.depth())) {
            self.descend_from(offset);
        }
    }

    /// Follows the overlap volume down to zero by Newton's method. Its path can bend into a gap that
    /// no straight line from the origin would find, such as the one place where a part fits.
    fn relax(&mut self, mut overlap: Overlap) {
        let mut offset = Vec3::zeros();
        for _ in 0..MAX_RELAXATIONS {
            offset += overlap.relief * (1.5 * overlap.volume / overlap.relief.norm_squared());
            if overlap.volume == 0.0 || !(0.0..2.0 * self.depth()).contains(&offset.norm()) {
                return;
            } else if self.space.is_free(&offset) {
                return self.descend_from(offset);
            }
            overlap = self.overlap(&offset);
        }
    }

    /// Tries offsets that are a little shorter than the best, in rings around it.
    fn look_around(&mut self) {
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
