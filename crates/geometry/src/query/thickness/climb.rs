//! Grows a ball within two solids, by a level method.
//!
//! The distance from a triangle is convex, so its tangent plane bounds it from below. Each step is the
//! shortest that takes all the triangles met so far to a wider radius. A step that meets another triangle
//! adds it to them.

use super::{Sample, Search};
use crate::math::half_spaces::{HalfSpace, nearest_point};
use crate::triangle::distance::on_triangle;

const MAX_STEPS: usize = 80;
/// The climb ends when the radius cannot grow by this fraction.
const MIN_GROWTH: f64 = 0.01;
const MAX_FACES: usize = 24;

impl Search<'_> {
    /// A sample whose ball is locally the largest.
    pub(super) fn climb(&mut self, mut at: Sample) -> Sample {
        let mut faces = vec![(0, at.nearest[0].face), (1, at.nearest[1].face)];
        let (mut growth, longest_step) = (0.5, 2.0 * self.pair.a.radius.min(self.pair.b.radius));
        for _ in 0..MAX_STEPS {
            if growth < MIN_GROWTH {
                break;
            }
            let target = at.radius() * (1.0 + growth);
            let bound = |&(side, face): &(usize, u32)| {
                let local = self.local(side, &at.point);
                let away = local - on_triangle(&local, &self.mesh(side).triangle(face));
                let normal = if side == 0 { away } else { self.pair.rotation * away }.normalize();
                HalfSpace { normal, offset: target - away.norm() }
            };
            let bounds = Vec::from_iter(faces.iter().rev().map(bound));
            let step = nearest_point(&bounds, 0.01 * growth * at.radius());
            let step = step.filter(|step| step.norm() < longest_step);
            let Some(next) = step.and_then(|step| self.sample(at.point + step)) else {
                growth /= 3.0;
                continue;
            };
            let step = next.point - at.point;
            let mut met = vec![(0, next.nearest[0].face), (1, next.nearest[1].face)];
            let is_inside = step.norm() < at.radius() || self.is_inside(&next.point);
            for side in (0..2).filter(|_| !is_inside) {
                met.extend(self.exit(side, &at.point, &step.normalize()).map(|it| (side, it.face)));
            }
            met.retain(|it| !faces.contains(it));
            if is_inside && next.radius() > at.radius() && self.record(&next) {
                growth *= if next.radius() > 0.99 * target { 2.0 } else { 1.0 };
                at = next;
            } else if met.is_empty() {
                growth /= 3.0;
            }
            faces.extend(met);
            faces.drain(..faces.len().saturating_sub(MAX_FACES));
        }
        at
    }
}
