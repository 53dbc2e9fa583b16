//! The verdict on two parts, standing or in motion.

use super::finding::{Finding, Limits, Verdict};
use super::parts::Part;
use crate::collision::impact::{Continuous, Impact};
use crate::collision::mesh::Closure;
use crate::collision::motion::Motion;
use crate::collision::narrow_phase::Relation;
use crate::collision::query::Query;
use crate::collision::world::Proximity;

/// The least distance in a motion is found to this share of itself.
const PRECISION: f64 = 1e-4;
/// The deepest moment of a motion is sought at this many even times, and as many that halve.
const SAMPLES: i32 = 16;

pub(super) struct PartPair<'a> {
    parts: [&'a Part; 2],
    motions: [Motion; 2],
    clearance: Option<f64>,
    tolerance: f64,
}

fn middle([a, b]: [[f64; 3]; 2]) -> [f64; 3] {
    [0, 1, 2].map(|k| a[k].midpoint(b[k]))
}

impl<'a> PartPair<'a> {
    pub fn new(parts: [&'a Part; 2], motions: [Motion; 2], limits: Limits) -> Self {
        let tolerance = limits.tolerance.unwrap_or(parts[0].rounding + parts[1].rounding);
        Self { parts, motions, clearance: limits.clearance, tolerance }
    }

    /// For parts that do not move, and are as `near` as this.
    pub fn standing(&self, near: &Proximity) -> Option<Finding> {
        let (Proximity { distance, .. }, point) = (*near, middle(near.points));
        if distance > self.tolerance {
            let is_near = self.clearance.is_some_and(|it| distance <= it);
            return is_near.then(|| Finding { distance, ..self.clear(Verdict::Near, point) });
        }
        // Measuring a flush face is slow, and would give only the rounding of the files.
        let flush = Finding { distance, ..self.clear(Verdict::Touching, point) };
        if distance > 0.0 || self.separates_within_rounding() {
            return Some(flush);
        }
        // A pin that is a hair too wide for its hole is freed only by pulling it right out, so a
        // long separating translation does not yet show a deep overlap.
        let intrusion = self.intrusion().map(|it| it.points[0]);
        if intrusion.is_none() && self.tolerance <= self.rounding() {
            return Some(flush);
        }
        let measured = self.measure(Verdict::Touching, 0.0, point);
        Some(match intrusion {
            _ if measured.depth <= self.tolerance => measured,
            Some(point) => Finding { verdict: Verdict::Interfering, point, ..measured },
            None => Finding { depth: 0.0, ..measured },
        })
    }

    fn rounding(&self) -> f64 {
        self.parts[0].rounding + self.parts[1].rounding
    }

    /// Whether a move along the line of centres, by no more than the rounding, separates them.
    fn separates_within_rounding(&self) -> bool {
        let ([a, b], [ours, theirs]) =
            (self.motions.map(|it| it.at(0.0)), self.parts.map(|it| &*it.mesh));
        let mut pose = b.seen_from(&a);
        let between = pose.position + pose.rotation * theirs.center - ours.center;
        pose.position +=
            between.try_normalize(0.0).unwrap_or_default() * self.tolerance.min(self.rounding());
        Query::new(ours, theirs, &pose).relation() == Relation::Apart
    }

    /// The worst that happens in the motion, if it is worse than what is `known` of its start.
    pub fn worse_than(&self, known: Option<&Finding>) -> Option<Finding> {
        let verdict = known.map(|it| it.verdict);
        if verdict == Some(Verdict::Interfering) {
            return None;
        }
        let Some(touch) = self.within(self.tolerance) else {
            let is_nearer = |it: &Finding| {
                known.is_none_or(|known| it.distance < known.distance - self.tolerance)
            };
            return self.closest_approach().filter(is_nearer);
        };
        self.intrusion().map(|entry| self.deepest(&entry)).or_else(|| {
            let touching = (verdict < Some(Verdict::Touching))
                .then(|| self.measure_impact(Verdict::Touching, &touch))?;
            Some(Finding { distance: touching.distance.min(self.tolerance), ..touching })
        })
    }

    fn at(&self, time: f64) -> Query<'a> {
        let [a, b] = self.motions.map(|motion| motion.at(time));
        Query::new(&self.parts[0].mesh, &self.parts[1].mesh, &b.seen_from(&a))
    }

    /// The tolerance, or enough to tell a flush face from an overlap if that is less.
    fn depth(&self) -> f64 {
        self.tolerance.max(self.rounding() / 100.0)
    }

    fn options(&self, margin: f64) -> Continuous {
        let options = Continuous::default().with_margin(margin);
        let options =
            options.and_then(|it| it.with_tolerance(self.depth().min(self.rounding()) / 16.0));
        options.expect("the limits were checked")
    }

    fn within(&self, margin: f64) -> Option<Impact> {
        self.at(0.0).time_of_impact(self.motions, self.options(margin))
    }

    /// When one part first lies deeper than the tolerance in the other's solid. If neither is a solid,
    /// it is when they cross whichever way either surface is moved.
    fn intrusion(&self) -> Option<Impact> {
        let last = |a: Impact, b: Impact| if b.time > a.time { b } else { a };
        let into = |side: usize| {
            let cores = self.parts[side].cores(self.depth());
            let mut impacts = cores.iter().map(|core| {
                let mut meshes = self.parts.map(|part| &*part.mesh);
                meshes[side] = core;
                Query::new(meshes[0], meshes[1], &Default::default())
                    .time_of_impact(self.motions, self.options(0.0))
            });
            let first = impacts.next()??;
            impacts.try_fold(first, |so_far, next| Some(last(so_far, next?)))
        };
        if !self.parts.iter().any(|part| part.is_solid()) {
            return Some(last(into(0)?, into(1)?));
        }
        let mut impacts = (0..2).filter(|&side| self.parts[side].is_solid()).filter_map(into);
        let first = impacts.next()?;
        Some(
            (first.time > 0.0)
                .then(|| impacts.find(|it| it.time < first.time))
                .flatten()
                .unwrap_or(first),
        )
    }

    /// The deepest of a few moments from an impact on.
    fn deepest(&self, entry: &Impact) -> Finding {
        let steps =
            (1..=SAMPLES).flat_map(|k| [f64::from(k) / f64::from(SAMPLES), 0.5_f64.powi(k + 4)]);
        let extent = |time: f64| {
            let mut query = self.at(time);
            query.overlap_volume().unwrap_or_else(|| query.penetration().depth)
        };
        let times = steps.map(|step| entry.time + (1.0 - entry.time) * step);
        let best = times.map(|time| (extent(time), time)).max_by(|a, b| a.0.total_cmp(&b.0));
        let time = best.filter(|best| best.0 > 0.0).map_or(entry.time, |best| best.1);
        let Finding { point, time_of_impact, is_resolved, .. } =
            self.measure_impact(Verdict::Interfering, entry);
        Finding { time_of_impact, is_resolved, ..self.measure(Verdict::Interfering, time, point) }
    }

    /// The nearest that they come, if that is within the clearance. They must not touch.
    fn closest_approach(&self) -> Option<Finding> {
        let first = self.within(self.clearance?)?;
        let (mut clear, mut hit, mut nearest) =
            (self.tolerance, self.at(first.time).closest().distance, first);
        while hit - clear > (PRECISION * hit).max(self.depth()) {
            let margin = clear.midpoint(hit);
            match self.within(margin) {
                Some(impact) => (hit, nearest) = (margin, impact),
                None => clear = margin,
            }
        }
        Some(Finding { time_of_impact: first.time, ..self.measure_impact(Verdict::Near, &nearest) })
    }

    fn measure_impact(&self, verdict: Verdict, impact: &Impact) -> Finding {
        let (time, is_resolved) = (impact.time, impact.is_resolved);
        let distance = self.at(time).closest().distance;
        let found = self.measure(verdict, time, middle(impact.points));
        Finding { distance, time_of_impact: time, is_resolved, ..found }
    }

    /// With a distance of 0.
    fn measure(&self, verdict: Verdict, time: f64, point: [f64; 3]) -> Finding {
        let mut query = self.at(time);
        let is_apart = query.relation() == Relation::Apart;
        let depth = if is_apart { 0.0 } else { query.penetration().depth };
        // Between parts that only touch, any volume is rounding error.
        let clear = Finding { time, ..self.clear(verdict, point) };
        if depth > 0.0 {
            Finding { depth, overlap_volume: query.overlap_volume(), ..clear }
        } else {
            clear
        }
    }

    /// With no distance and no overlap.
    fn clear(&self, verdict: Verdict, point: [f64; 3]) -> Finding {
        Finding {
            verdict,
            distance: 0.0,
            depth: 0.0,
            overlap_volume: self
                .parts
                .iter()
                .all(|part| part.mesh.topology.closure == Closure::Oriented)
                .then_some(0.0),
            point,
            tolerance: self.tolerance,
            time_of_impact: 0.0,
            time: 0.0,
            is_resolved: true,
        }
    }
}
