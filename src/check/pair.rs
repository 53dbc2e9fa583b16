//! The verdict on two parts, at rest or in motion.

use geometry::math::motion::Motion;
use geometry::query::impact::options::{Continuous, Impact};
use geometry::query::intersect::Relation;
use geometry::query::pairwise::Query;

use geometry::world::Proximity;

use super::finding::{Finding, Limits, Verdict};
use super::parts::Part;

/// The least distance in a motion is found to this relative precision.
const PRECISION: f64 = 1e-4;
/// The deepest overlap of a motion is sought at this many evenly spaced times after the impact, and
/// at as many that approach the impact geometrically.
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

    /// The finding for parts at rest, whose distance and closest points are in `near`.
    pub fn at_rest(&self, near: &Proximity) -> Option<Finding> {
        let Proximity { distance, .. } = *near;
        let point = middle(near.points);
        if distance > self.tolerance {
            let is_near = self.clearance.is_some_and(|it| distance <= it);
            return is_near
                .then(|| Finding { distance, ..self.blank_finding(Verdict::Near, point) });
        }
        // Measuring a flush face is slow, and would give only the rounding of the files.
        let flush = Finding { distance, ..self.blank_finding(Verdict::Touching, point) };
        if distance > 0.0 || self.separates_within_rounding() {
            return Some(flush);
        }
        // A pin that is a hair too wide for its hole is freed only by pulling it right out, so a
        // long separating translation does not yet show a deep overlap.
        let inset_impact = self.inset_impact().map(|it| it.points[0]);
        if inset_impact.is_none() && self.tolerance <= self.rounding() {
            return Some(flush);
        }
        let measured = self.measure(Verdict::Touching, 0.0, point);
        Some(match inset_impact {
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
        let [a, b] = self.motions.map(|it| it.at(0.0));
        let [ours, theirs] = self.parts.map(|it| &*it.mesh);
        let mut pose = b.seen_from(&a);
        let between = pose.position + pose.rotation * theirs.center - ours.center;
        pose.position +=
            between.try_normalize(0.0).unwrap_or_default() * self.tolerance.min(self.rounding());
        Query::new(ours, theirs, &pose).relation() == Relation::Apart
    }

    /// The worst finding in the motion, if it is worse than `known`, the finding at its start.
    pub fn worse_than(&self, known: Option<&Finding>) -> Option<Finding> {
        let verdict = known.map(|it| it.verdict);
        if verdict == Some(Verdict::Interfering) {
            return None;
        }
        let Some(touch) = self.first_within(self.tolerance) else {
            let is_nearer = |it: &Finding| {
                known.is_none_or(|known| it.distance < known.distance - self.tolerance)
            };
            return self.closest_approach().filter(is_nearer);
        };
        self.inset_impact().map(|entry| self.deepest_overlap(&entry)).or_else(|| {
            let touching = (verdict < Some(Verdict::Touching))
                .then(|| self.measure_impact(Verdict::Touching, &touch))?;
            Some(Finding { distance: touching.distance.min(self.tolerance), ..touching })
        })
    }

    fn query_at(&self, time: f64) -> Query<'a> {
        let [a, b] = self.motions.map(|motion| motion.at(time));
        Query::new(&self.parts[0].mesh, &self.parts[1].mesh, &b.seen_from(&a))
    }

    /// How far the parts are inset: by the tolerance, but at least far enough to tell a flush face
    /// from an overlap.
    fn inset_depth(&self) -> f64 {
        self.tolerance.max(self.rounding() / 100.0)
    }

    fn options(&self, margin: f64) -> Continuous {
        let options = Continuous::default().with_margin(margin);
        let options = options
            .and_then(|it| it.with_tolerance(self.inset_depth().min(self.rounding()) / 16.0));
        options.expect("the limits were checked")
    }

    fn first_within(&self, margin: f64) -> Option<Impact> {
        self.query_at(0.0).time_of_impact(self.motions, self.options(margin))
    }

    /// The first impact of one part with the other's inset solid, which is when they first overlap
    /// by more than the tolerance. If neither part is a solid, each surface is offset to both sides
    /// in turn, and the impact is the first time by which all four offsets have been hit.
    fn inset_impact(&self) -> Option<Impact> {
        let last = |a: Impact, b: Impact| if b.time > a.time { b } else { a };
        let into = |side: usize| {
            let inset_meshes = self.parts[side].inset_meshes(self.inset_depth());
            let mut impacts = inset_meshes.iter().map(|inset_mesh| {
                let mut meshes = self.parts.map(|part| &*part.mesh);
                meshes[side] = inset_mesh;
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

    /// The largest overlap among the times that are sampled after `entry`.
    fn deepest_overlap(&self, entry: &Impact) -> Finding {
        let steps =
            (1..=SAMPLES).flat_map(|k| [f64::from(k) / f64::from(SAMPLES), 0.5_f64.powi(k + 4)]);
        let extent = |time: f64| {
            let mut query = self.query_at(time);
            query.overlap_volume().unwrap_or_else(|| query.penetration().depth)
        };
        let times = steps.map(|step| entry.time + (1.0 - entry.time) * step);
        let best = times.map(|time| (extent(time), time)).max_by(|a, b| a.0.total_cmp(&b.0));
        let time = best.filter(|best| best.0 > 0.0).map_or(entry.time, |best| best.1);
        let Finding { point, time_of_impact, is_resolved, .. } =
            self.measure_impact(Verdict::Interfering, entry);
        Finding { time_of_impact, is_resolved, ..self.measure(Verdict::Interfering, time, point) }
    }

    /// The closest approach, found by bisecting the margin, if it is within the clearance. The
    /// parts must not touch during the motion.
    fn closest_approach(&self) -> Option<Finding> {
        let first = self.first_within(self.clearance?)?;
        let mut clear = self.tolerance;
        let mut hit = self.query_at(first.time).closest().distance;
        let mut nearest = first;
        while hit - clear > (PRECISION * hit).max(self.inset_depth()) {
            let margin = clear.midpoint(hit);
            match self.first_within(margin) {
                Some(impact) => (hit, nearest) = (margin, impact),
                None => clear = margin,
            }
        }
        Some(Finding { time_of_impact: first.time, ..self.measure_impact(Verdict::Near, &nearest) })
    }

    fn measure_impact(&self, verdict: Verdict, impact: &Impact) -> Finding {
        let time = impact.time;
        let is_resolved = impact.is_resolved;
        let distance = self.query_at(time).closest().distance;
        let found = self.measure(verdict, time, middle(impact.points));
        Finding { distance, time_of_impact: time, is_resolved, ..found }
    }

    /// The penetration depth and overlap volume at `time`. The distance is left at 0.
    fn measure(&self, verdict: Verdict, time: f64, point: [f64; 3]) -> Finding {
        let mut query = self.query_at(time);
        let is_apart = query.relation() == Relation::Apart;
        let depth = if is_apart { 0.0 } else { query.penetration().depth };
        // Between parts that only touch, any volume is rounding error.
        let clear = Finding { time, ..self.blank_finding(verdict, point) };
        if depth > 0.0 {
            Finding { depth, overlap_volume: query.overlap_volume(), ..clear }
        } else {
            clear
        }
    }

    /// A finding whose distance, depth and times are 0.
    fn blank_finding(&self, verdict: Verdict, point: [f64; 3]) -> Finding {
        Finding {
            verdict,
            distance: 0.0,
            depth: 0.0,
            overlap_volume: self.parts.iter().all(|part| part.mesh.is_closed()).then_some(0.0),
            point,
            tolerance: self.tolerance,
            time_of_impact: 0.0,
            time: 0.0,
            is_resolved: true,
        }
    }
}
