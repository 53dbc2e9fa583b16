//! The verdict on two parts, at rest or in motion.

use geometry::math::Vec3;
use geometry::math::motion::Motion;
use geometry::query::context::Context;
use geometry::query::impact::options::{Continuous, Impact};
use geometry::query::intersect::Relation;
use geometry::query::pair::MeshPair;
use geometry::query::pairwise::Query;
use geometry::query::thickness::{Thickness, thickness};
use geometry::shape::placed::PlacedMesh;

use super::finding::{Finding, Verdict};
use super::part::Part;

/// The least distance in a motion is found to this relative precision.
const PRECISION: f64 = 1e-4;
/// The deepest overlap of a motion is sought at this many evenly spaced times after the impact, and
/// at as many that approach the impact geometrically.
const SAMPLES: i32 = 16;

/// The lengths by which a pair is judged.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub clearance: Option<f64>,
    pub tolerance: f64,
    /// An overlap of less than this is rounding, and is not measured. It is at most the tolerance, unless
    /// that is too small to tell a flush face from an overlap.
    pub resolution: f64,
    /// Whether the tolerance is the rounding of files that are too coarse to show that the parts only touch.
    pub is_coarse: bool,
    /// How far each part is inset to test a motion.
    pub inset: f64,
}

pub(super) struct PartPair<'a> {
    pub parts: [&'a Part; 2],
    pub motions: [Motion; 2],
    pub limits: Limits,
    /// Whether to measure the penetration depth of two solids, which is slow.
    pub wants_depth: bool,
}

fn middle([a, b]: [[f64; 3]; 2]) -> [f64; 3] {
    [0, 1, 2].map(|k| a[k].midpoint(b[k]))
}

impl<'a> PartPair<'a> {
    /// The finding at the start, where the parts have this distance and these closest points.
    pub fn at_rest(&self, distance: f64, points: [[f64; 3]; 2]) -> Option<Finding> {
        let Limits { clearance, tolerance, is_coarse, .. } = self.limits;
        let apart = |verdict| Finding { distance, ..self.blank_finding(verdict, middle(points)) };
        if distance == 0.0 {
            Some(self.in_contact(middle(points)))
        } else if distance <= tolerance {
            Some(apart(self.touching()))
        } else if distance <= clearance? {
            Some(apart(Verdict::Near))
        } else {
            (is_coarse && distance <= clearance? + tolerance).then(|| apart(Verdict::Undecided))
        }
    }

    fn touching(&self) -> Verdict {
        if self.limits.is_coarse { Verdict::Undecided } else { Verdict::Touching }
    }

    fn are_solids(&self) -> bool {
        self.parts.iter().all(|part| part.mesh().is_closed())
    }

    /// The finding for parts that share a point at the start.
    fn in_contact(&self, point: [f64; 3]) -> Finding {
        let Limits { tolerance, resolution, .. } = self.limits;
        let flush = self.blank_finding(self.touching(), point);
        if self.separates_within(resolution) {
            return flush;
        }
        let overlap = self.overlap(0.0, f64::INFINITY).filter(|it| it.excess > resolution);
        if overlap.is_some_and(|it| it.excess > tolerance) {
            return self.measure(Verdict::Interfering, 0.0, overlap, point);
        } else if overlap.is_none() && self.are_solids() {
            return flush;
        }
        // Sheets, and walls that are thinner than the tolerance, can pass right through each other.
        let crossing =
            self.inset_impact([0.0; 2]).map(|it| it.points[0]).or_else(|| self.buried_point());
        let depth = crossing.map_or(0.0, |_| self.query_at(0.0).penetration().depth);
        match crossing.filter(|_| depth > tolerance) {
            Some(point) => self.measure(Verdict::Interfering, 0.0, overlap, point),
            None if overlap.is_some() => self.measure(flush.verdict, 0.0, overlap, point),
            None => flush,
        }
    }

    /// Whether a move of this length along the line of centres separates them.
    fn separates_within(&self, length: f64) -> bool {
        let [a, b] = self.motions.map(|it| it.at(0.0));
        let [ours, theirs] = self.parts.map(Part::mesh);
        let mut pose = b.seen_from(&a);
        let between = pose.position + pose.rotation * theirs.center - ours.center;
        pose.position += between.try_normalize(0.0).unwrap_or_default() * length;
        Query::new(ours, theirs, &pose).relation() == Relation::Apart
    }

    /// A vertex of one part that is deeper than the tolerance in the other's solid.
    fn buried_point(&self) -> Option<[f64; 3]> {
        (0..2).find_map(|side| {
            let [inner, outer] = [side, 1 - side].map(|it| self.parts[it].mesh());
            let [own, other] = [side, 1 - side].map(|it| self.motions[it].at(0.0));
            let corners =
                inner.components.list.iter().map(|it| inner.vertices()[it.extremes[0] as usize]);
            let local = Vec::from_iter(corners.map(|it| own.seen_from(&other).transform_point(it)));
            let depths = outer.signed_distances(&local).ok()?;
            let to_inset = self.parts[1 - side].shape.insets(self.limits.inset)[0]
                .closest_points(&local)
                .ok()?;
            // Past the inset surface, that surface is nearer than the real one.
            let is_buried = |&at: &usize| {
                -depths[at]
                    > self.limits.tolerance.max(to_inset[at].distance + self.limits.inset / 2.0)
            };
            (0..local.len()).find(is_buried).map(|at| other.transform_point(local[at]))
        })
    }

    /// The overlap of the solids at a time. Its centre is in world coordinates.
    fn overlap(&self, time: f64, enough: f64) -> Option<Thickness> {
        let [a, b] = [0, 1].map(|side| {
            let pose = self.motions[side].at(time);
            PlacedMesh {
                mesh: self.parts[side].mesh(),
                scale: 1.0,
                rotation: pose.rotation,
                position: pose.position,
            }
        });
        let (pair, faceting) = (MeshPair::new(&a, &b), self.parts.map(|part| part.shape.faceting));
        let found =
            thickness(&pair, faceting, self.limits.resolution, enough, &mut Context::default())?;
        Some(Thickness { center: a.to_world(&found.center), ..found })
    }

    /// The worst finding in the motion, if it is worse than `known`, the finding at its start.
    pub fn worse_than(&self, known: Option<&Finding>) -> Option<Finding> {
        let Limits { clearance, tolerance, .. } = self.limits;
        let verdict = known.map(|it| it.verdict);
        if verdict == Some(Verdict::Interfering) {
            return None;
        }
        let Some(touch) = self.first_within(tolerance) else {
            let is_nearer =
                |it: &Finding| known.is_none_or(|known| it.distance < known.distance - tolerance);
            return self.closest_approach().filter(is_nearer);
        };
        if let Some(entry) = self.inset_impact([0.0, 1.0]).or_else(|| self.press_fit(&touch)) {
            return Some(self.deepest_overlap(&entry));
        }
        // A clearance that is less than the tolerance is broken only by a gap that is within it.
        let tighter =
            clearance.filter(|&it| it < tolerance && known.is_none_or(|known| known.distance > it));
        let (impact, gap) = match tighter.and_then(|it| Some((self.first_within(it)?, it))) {
            Some(found) => found,
            None if verdict < Some(self.touching()) => (touch, tolerance),
            None => return None,
        };
        let touching = self.at_impact(self.touching(), &impact);
        Some(Finding { distance: touching.distance.min(gap), ..touching })
    }

    fn query_at(&self, time: f64) -> Query<'a> {
        let [a, b] = self.motions.map(|motion| motion.at(time));
        Query::new(self.parts[0].mesh(), self.parts[1].mesh(), &b.seen_from(&a))
    }

    fn options(&self, margin: f64) -> Continuous {
        let options = Continuous::default().with_margin(margin);
        let options = options.and_then(|it| it.with_tolerance(self.limits.resolution / 16.0));
        options.expect("the limits were checked")
    }

    fn first_within(&self, margin: f64) -> Option<Impact> {
        self.query_at(0.0).time_of_impact(self.motions, self.options(margin))
    }

    /// The first impact of the parts' inset surfaces in a span of time that starts at 0, which is when
    /// they first overlap by more than the tolerance and the most that faceting allows. An open surface is
    /// offset to both sides in turn, and the impact is the first time by which every choice has hit.
    fn inset_impact(&self, [from, to]: [f64; 2]) -> Option<Impact> {
        let [ours, theirs] = self.parts.map(|part| part.shape.insets(self.limits.inset));
        let motions = self.motions.map(|it| it.part(from, to));
        let mut impacts =
            ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b))).map(|(a, b)| {
                Query::new(a, b, &Default::default()).time_of_impact(motions, self.options(0.0))
            });
        let first = impacts.next()??;
        impacts.try_fold(first, |last, next| {
            next.map(|it| if it.time > last.time { it } else { last })
        })
    }

    /// A fit that is tight by less than its facets' sag clears the inset surfaces. It is sought at times
    /// between which the parts move by a fraction of the smaller one's size, and dated from their `touch`.
    fn press_fit(&self, touch: &Impact) -> Option<Impact> {
        let relative = |time| self.motions[1].at(time).seen_from(&self.motions[0].at(time));
        let travel = relative(touch.time)
            .displacement(&relative(1.0), self.parts[1].mesh().radius_about_origin);
        let size = self.parts[0].size().min(self.parts[1].size());
        let count = (16.0 * travel / size).ceil().min(f64::from(4 * SAMPLES));
        let times =
            (1..count as u32).map(|k| touch.time + (1.0 - touch.time) * f64::from(k) / count);
        let tolerance = self.limits.tolerance.max(self.limits.resolution);
        let is_tight = |time| self.overlap(time, tolerance).is_some_and(|it| it.excess > tolerance);
        times.into_iter().any(is_tight).then_some(*touch)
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
        let overlap = self.overlap(time, f64::INFINITY);
        let found = self.measure(Verdict::Interfering, time, overlap, middle(entry.points));
        Finding { time_of_impact: entry.time, is_resolved: entry.is_resolved, ..found }
    }

    /// The closest approach, found by bisecting the margin, if it is within the clearance. The
    /// parts must not touch during the motion.
    fn closest_approach(&self) -> Option<Finding> {
        let clearance = self.limits.clearance?;
        let first = self.first_within(clearance)?;
        let mut clear = self.limits.tolerance;
        let mut hit = self.query_at(first.time).closest().distance;
        let mut nearest = first;
        while hit - clear > (PRECISION * hit).max(self.limits.resolution) {
            let margin = clear.midpoint(hit);
            match self.first_within(margin) {
                Some(impact) => (hit, nearest) = (margin, impact),
                None => clear = margin,
            }
        }
        let near = self.at_impact(Verdict::Near, &nearest);
        Some(Finding { time_of_impact: first.time, distance: near.distance.min(clearance), ..near })
    }

    fn at_impact(
        &self,
        verdict: Verdict,
        &Impact { time, points, is_resolved, .. }: &Impact,
    ) -> Finding {
        let distance = self.query_at(time).closest().distance;
        let blank = self.blank_finding(verdict, middle(points));
        Finding { distance, time, time_of_impact: time, is_resolved, ..blank }
    }

    /// The finding for parts that overlap at `time`. Its point is the overlap's centre, if there is one.
    fn measure(
        &self,
        verdict: Verdict,
        time: f64,
        overlap: Option<Thickness>,
        point: [f64; 3],
    ) -> Finding {
        let mut query = self.query_at(time);
        let is_solid = self.are_solids();
        Finding {
            depth: if self.wants_depth || !is_solid { query.penetration().depth } else { 0.0 },
            thickness: is_solid.then(|| overlap.map_or(0.0, |it| it.thickness)),
            overlap_volume: query.overlap_volume(),
            time,
            ..self.blank_finding(verdict, overlap.map_or(point, |it| Vec3::into(it.center)))
        }
    }

    /// A finding whose measures and times are 0.
    fn blank_finding(&self, verdict: Verdict, point: [f64; 3]) -> Finding {
        let nothing = self.are_solids().then_some(0.0);
        Finding {
            verdict,
            distance: 0.0,
            depth: 0.0,
            thickness: nothing,
            overlap_volume: nothing,
            point,
            tolerance: self.limits.tolerance,
            time_of_impact: 0.0,
            time: 0.0,
            is_resolved: true,
        }
    }
}
