//! Restitution. Impacts are taken in order of time, and each may set off others.
//!
//! Only the points that are closing at an instant take part in its impulse (generalised reflections,
//! Smith et al. 2012). So an impact travels down a row of touching bodies, whatever their order.
//!
//! A body that bounces partway through the sub-step is given its new velocity at once, and is moved
//! to where it would have had to start with that velocity. The rest of the sub-step then needs to
//! know nothing of the impact, and its energy under gravity is exact.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use geometry::query::contact_point::ManifoldPoint;

use super::constraint::*;
use super::contact_pair::ContactPair;
use super::participant::{Load, Participant};
use crate::sim::rigid::shape::BodyShape;

/// A point that would rebound no faster than gravity makes it fall in this many sub-steps is resting.
/// It always is if it closes no faster than twice that.
const RESTING_STEPS: f64 = 1.0;
/// A point bounces only if it closes by more than this fraction of the slop per sub-step.
const RESTITUTION_THRESHOLD: f64 = 1e-2;
/// Inelastic bodies can bounce endlessly in a finite time. After this many, the solver stops them.
const MAX_BOUNCES: u8 = 16;
const MAX_SWEEPS: usize = 100;
/// The tolerance on an impact's speeds, as a fraction of the closing speed.
const TOLERANCE: f64 = 1e-7;

impl ContactPair {
    /// A function that gives the closing speed at any of the pair's points, or 0 if that is too slow to
    /// bounce.
    #[inline]
    fn closing_speeds(
        &self,
        participants: &[Participant],
        dt: f64,
    ) -> impl Fn(&ManifoldPoint) -> f64 + use<> {
        let speeds = self.speeds(participants);
        let Load { acceleration: gravity, pull: strength, .. } = self.both(participants)[0].load;
        let is_loaded = self.is_loaded;
        let threshold = RESTITUTION_THRESHOLD * self.manifold.slop / dt;
        let (will_fall, restitution) = (self.will_fall(participants), self.material.restitution);
        move |point| {
            let (speed, pull) = (-speeds(&point.contact), gravity.dot(&point.contact.normal));
            let weight = if is_loaded { strength } else { pull.abs() };
            // The contact solver applies the whole sub-step's gravity at once. Including it here finds
            // every point that the solver would otherwise stop without a bounce.
            let fall = if will_fall { pull * dt } else { 0.0 };
            if (speed - threshold) * restitution.min(0.5) > RESTING_STEPS * weight * dt {
                speed + fall
            } else {
                0.0
            }
        }
    }

    /// Sets the pair's time of impact, which is not before `now`.
    #[inline]
    pub fn predict_impact(&mut self, participants: &[Participant], dt: f64, now: f64) {
        self.impact_time = f64::INFINITY;
        if self.has_points && self.material.restitution > 0.0 && self.bounces < MAX_BOUNCES {
            let closing_speeds = self.closing_speeds(participants, dt);
            for point in &self.manifold.points {
                let (speed, separation) = (closing_speeds(point), point.contact.separation);
                if speed > 0.0 && separation < speed * dt {
                    self.impact_time = self.impact_time.min((separation / speed).max(now));
                }
            }
        }
    }
}

#[derive(Default)]
pub(super) struct ImpactSolver {
    /// The bits of a time, and a contact pair. An entry is stale if that is no longer the contact
    /// pair's time.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
    /// The contact pairs of each body.
    starts: Vec<u32>,
    adjacent: Vec<u32>,
    /// The bodies of the impact at hand, and each body's place among them.
    members: Vec<u32>,
    places: Vec<u32>,
    masses: Vec<InverseRootMass>,
    before: Vec<Twist>,
    twists: Vec<Twist>,
    groups: Vec<ConstraintGroup>,
    constraints: Vec<Constraint>,
    iteration: ConjugateSweeps,
}

impl ImpactSolver {
    pub fn resolve(
        &mut self,
        pairs: &mut [&mut ContactPair],
        participants: &mut [Participant],
        shapes: &[BodyShape],
        dt: f64,
    ) {
        let due = pairs.iter().zip(0..).filter(|(pair, _)| pair.impact_time.is_finite());
        self.queue.extend(due.map(|(pair, at)| Reverse((pair.impact_time.abs().to_bits(), at))));
        if self.queue.is_empty() {
            return;
        }
        self.index(pairs, participants.len());
        while let Some(Reverse((bits, first))) = self.queue.pop() {
            let now = f64::from_bits(bits);
            if pairs[first as usize].impact_time != now {
                continue;
            }
            self.gather(pairs, first, participants, shapes, dt);
            self.bounce(pairs, participants);
            for (place, &body) in self.members.iter().enumerate() {
                let change =
                    self.masses[place].unscaled(&(self.twists[place] - self.before[place]));
                let it = &mut participants[body as usize];
                it.body.velocity += change[0];
                it.body.angular_velocity += change[1];
                let shift = change[0] * -now;
                it.collider.pose.position += shift;
                for &at in &self.adjacent[self.pairs_of(body)] {
                    let pair = &mut pairs[at as usize];
                    let shift = if pair.places[0] == body { -shift } else { shift };
                    let contacts = pair.manifold.points.iter_mut().map(|point| &mut point.contact);
                    contacts.for_each(|it| it.separation += shift.dot(&it.normal));
                }
            }
            for &body in &self.members {
                self.places[body as usize] = FIXED;
                for &at in &self.adjacent[self.pairs_of(body)] {
                    let pair = &mut pairs[at as usize];
                    pair.predict_impact(participants, dt, now);
                    if pair.impact_time.is_finite() {
                        self.queue.push(Reverse((pair.impact_time.abs().to_bits(), at)));
                    }
                }
            }
        }
    }

    fn pairs_of(&self, body: u32) -> std::ops::Range<usize> {
        self.starts[body as usize] as usize..self.starts[body as usize + 1] as usize
    }

    fn index(&mut self, pairs: &[&mut ContactPair], bodies: usize) {
        let near = || pairs.iter().zip(0..).filter(|(pair, _)| pair.is_solved());
        let ends =
            || near().flat_map(|(pair, at)| pair.moving().iter().map(move |&body| (body, at)));
        self.starts.clear();
        self.starts.resize(bodies + 1, 0);
        ends().for_each(|(body, _)| self.starts[body as usize] += 1);
        (1..=bodies).for_each(|at| self.starts[at] += self.starts[at - 1]);
        self.adjacent.resize(self.starts[bodies] as usize, 0);
        for (body, at) in ends() {
            self.starts[body as usize] -= 1;
            self.adjacent[self.starts[body as usize] as usize] = at;
        }
        self.places.resize(bodies, FIXED);
    }

    /// Sets up the points that close at this instant, in one contact pair and in all that adjoin it.
    fn gather(
        &mut self,
        pairs: &mut [&mut ContactPair],
        first: u32,
        participants: &[Participant],
        shapes: &[BodyShape],
        dt: f64,
    ) {
        let now = pairs[first as usize].impact_time.abs();
        self.members.clear();
        self.masses.clear();
        self.before.clear();
        self.groups.clear();
        self.constraints.clear();
        let admit = |own: &mut Self, index: u32| {
            let (it, place) = (&participants[index as usize], &mut own.places[index as usize]);
            if *place == FIXED {
                *place = own.members.len() as u32;
                let mass = InverseRootMass::of(it, shapes);
                own.members.push(index);
                own.masses.push(mass);
                own.before.push(mass.scaled([
                    it.body.velocity + it.load.acceleration * now,
                    it.body.angular_velocity,
                ]));
            }
            *place
        };
        admit(self, pairs[first as usize].places[0]);
        let mut next = 0;
        while let Some(&body) = self.members.get(next) {
            next += 1;
            for entry in self.pairs_of(body) {
                let (at, before) = (self.adjacent[entry], self.constraints.len());
                let pair = &mut pairs[at as usize];
                if pair.impact_time.is_infinite() {
                    continue;
                }
                let closing_speeds = pair.closing_speeds(participants, dt);
                let [a, b] = pair.both(participants);
                let displacement = (b.body.velocity - a.body.velocity) * now;
                let (between, mut places) = (pair.between(participants) + displacement, [FIXED; 2]);
                for (point, number) in pair.manifold.points.iter().zip(0..) {
                    let speed = closing_speeds(point);
                    if speed > 0.0 && point.contact.separation - speed * now <= pair.manifold.slop {
                        (0..pair.moving().len())
                            .for_each(|side| places[side] = admit(self, pair.places[side]));
                        let second =
                            self.masses.get(places[1] as usize).copied().unwrap_or_default();
                        let masses = [&self.masses[places[0] as usize], &second];
                        let (arms, normal) = (point.contact.arms(&between), &point.contact.normal);
                        let arms = [a.arm(arms[0], normal), b.arm(arms[1], normal)];
                        let constraint =
                            Constraint::new(masses, arms, point.contact.normal, number);
                        let constraint = self.constraints.push_mut(constraint);
                        if pair.has_fixed_side {
                            constraint.set_drift(&b.velocity_at(&arms[1]));
                        }
                    }
                }
                let count = (self.constraints.len() - before) as u32;
                if count > 0 || at == first {
                    (pair.impact_time, pair.bounces) = (f64::INFINITY, pair.bounces + 1);
                }
                if count > 0 {
                    self.groups
                        .push(ConstraintGroup { count, ..ConstraintGroup::new(places, at, pair) });
                }
            }
        }
    }

    /// Poisson's rule: find the impulses that just stop the points closing, and give `restitution`
    /// times as much again. Friction is then bounded by the total normal impulse.
    fn bounce(&mut self, pairs: &mut [&mut ContactPair], participants: &[Participant]) {
        let Self { before, twists, groups, constraints, iteration, .. } = self;
        twists.clone_from(before);
        let mut fastest = 0f64;
        for_each_group(groups, constraints, twists, |_, constraints, twists| {
            constraints.iter().for_each(|it| fastest = fastest.max(-it.normal_speed(twists)));
        });
        iteration.run(twists, TOLERANCE * fastest, MAX_SWEEPS, |twists, momentum| {
            sweep(groups, constraints, twists, SolvedRows::Normal, momentum)
        });
        let is_driven = groups.iter().any(|group| {
            group.bodies[1] == FIXED
                && !pairs[group.pair as usize].both(participants)[1].body.is_still()
        });
        let mut scale = |twists: &mut [Twist], factor: &dyn Fn(&ConstraintGroup) -> f64| {
            for_each_group(groups, constraints, twists, |group, constraints, twists| {
                constraints.iter_mut().for_each(|it| it.set(it.impulse * factor(group), twists));
            });
        };
        scale(twists, &|group| 1.0 + pairs[group.pair as usize].material.restitution);
        let share = energy_limited_fraction(
            before.iter().zip(&*twists).map(|(start, end)| [*start, *end]),
            0.0,
        );
        scale(twists, &|_| if is_driven { 1.0 } else { share });
        // Plain Gauss-Seidel sweeps, without the conjugate-gradient momentum, cannot add energy.
        for _ in 0..MAX_SWEEPS {
            if sweep(groups, constraints, twists, SolvedRows::Tangents, 0.0).worst
                <= (1e-3 * fastest).powi(2)
            {
                break;
            }
        }
        for_each_group(groups, constraints, twists, |group, constraints, _| {
            let impulses = &mut pairs[group.pair as usize].impulses;
            constraints
                .iter()
                .for_each(|it| impulses[it.point as usize].impact += it.basis * it.impulse);
        });
    }
}
