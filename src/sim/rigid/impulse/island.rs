//! The contact solver for one island: bodies that touch each other, directly or through others.
//!
//! A point that is apart may close its gap and no more. Penetration is removed afterwards by moving
//! the bodies, so it leaves no velocity behind.

use geometry::math::Vec3;
use geometry::query::contact_point::ContactGeometry;

use super::constraint::*;
use super::contact_pair::ContactPair;
use super::participant::{BodyUpdate, Participant};
use super::partition::Partition;
use crate::sim::rigid::shape::BodyShape;

/// Any island may have this many constraint updates, in a number of sweeps between these two.
const UPDATES: usize = 20_000;
const MIN_SWEEPS: usize = 9;
const USUAL_SWEEPS: usize = 800;
/// An island's slowest error is a sway, which takes about this many sweeps times its depth times its
/// slenderness to remove. It may have up to this many updates for that.
const SWAY_SWEEPS: usize = 4;
const SWAY_UPDATES: usize = 1_000_000;
/// It has converged when no point's error over a sub-step is above this fraction of the slop.
const TOLERANCE: f64 = 1e-4;
/// A sub-step removes at most this fraction of the excess penetration.
const CORRECTION_RATE: f64 = 0.5;
/// It also removes no more than the first value times the excess, plus the second times the slop.
const CORRECTION_LIMIT: [f64; 2] = [0.06, 10.0];

/// What the islands are solved from.
#[derive(Clone, Copy)]
pub(super) struct SolverInput<'a> {
    pub pairs: &'a [&'a mut ContactPair],
    pub participants: &'a [Participant],
    pub shapes: &'a [BodyShape],
    pub dt: f64,
}

#[derive(Default)]
pub(super) struct Island {
    pub members: Vec<u32>,
    pub part: Partition,
    /// The least of its contact pairs'.
    pub slop: f64,
    /// The most contacts between one of its bodies and something fixed.
    pub depth: usize,
    pub updates: Vec<BodyUpdate>,
    /// The impulse at each point that took one, by contact pair and point.
    pub impulses: Vec<(u32, u32, Vec3)>,
    masses: Vec<InverseRootMass>,
    before: Vec<Twist>,
    twists: Vec<Twist>,
    iteration: ConjugateSweeps,
}

impl Island {
    pub fn solve(&mut self, input: SolverInput) {
        let dt = input.dt;
        self.masses.clear();
        self.before.clear();
        self.twists.clear();
        for it in self.members.iter().map(|&place| &input.participants[place as usize]) {
            let mass = InverseRootMass::of(it, input.shapes);
            let before = mass.scaled([it.body.velocity, it.body.angular_velocity]);
            self.twists.push(before + mass.falling(&it.load, dt));
            self.before.push(before);
            self.masses.push(mass);
        }
        let masses = &self.masses;
        let count = self.part.sum(0, &mut self.twists, &|part, start, twists| {
            set_up(part, &masses[start..], twists, input)
        });
        let max_sweeps = self.max_sweeps(count.max(1));
        self.iterate(SolvedRows::All, TOLERANCE * self.slop / dt, max_sweeps);
        self.finish(input);
        let penetrating = self.part.sum(0, &mut self.twists, &|part, _, twists| {
            set_up_position_correction(part, twists, input)
        });
        if penetrating > 0 {
            self.twists.fill(Twist::zeros());
            self.iterate(SolvedRows::Normal, 0.05 * self.slop, max_sweeps / 3);
            for ((update, mass), twist) in
                self.updates.iter_mut().zip(&self.masses).zip(&self.twists)
            {
                update.correction = (*twist != Twist::zeros()).then(|| mass.unscaled(twist));
            }
        }
    }

    /// The slenderness is the depth over the bodies per level: n for a stack of n, and little for a pile.
    fn max_sweeps(&self, constraints: usize) -> usize {
        let for_sway =
            self.depth.saturating_pow(3).saturating_mul(SWAY_SWEEPS) / self.members.len();
        (UPDATES / constraints)
            .min(USUAL_SWEEPS)
            .max(for_sway.min(SWAY_UPDATES / constraints))
            .max(MIN_SWEEPS)
    }

    fn iterate(&mut self, rows: SolvedRows, tolerance: f64, max_sweeps: usize) {
        self.iteration.run(&mut self.twists, tolerance, max_sweeps, |twists, momentum| {
            self.part.sum(0, twists, &|part, _, twists| {
                sweep(&part.groups, &mut part.constraints, twists, rows, momentum)
            })
        });
    }

    /// Reads off the impulses and velocities, scaled down if they would add energy.
    fn finish(&mut self, SolverInput { pairs, participants, dt, .. }: SolverInput) {
        let Self { members, part, updates, impulses, masses, before, twists, .. } = self;
        updates.clear();
        updates.resize(masses.len(), BodyUpdate::default());
        impulses.clear();
        let mut is_driven = false;
        part.each(0, &mut |group, constraints, start| {
            let count = impulses.len();
            let loaded = constraints.iter().filter(|it| it.impulse != Vec3::zeros());
            impulses.extend(loaded.map(|it| (group.pair, it.point, it.basis * it.impulse)));
            for &place in group.bodies.iter().filter(|_| impulses.len() > count) {
                match place {
                    FIXED => {
                        is_driven |=
                            !pairs[group.pair as usize].both(participants)[1].body.is_still()
                    }
                    _ => updates[start + place as usize].velocity = Some(Default::default()),
                }
            }
        });
        // A body with a contact is integrated semi-implicitly, which in free fall would lose this much
        // energy. The contacts may give that much back.
        let pushed = || (0..masses.len()).filter(|&at| updates[at].velocity.is_some());
        let fall = |at: usize| masses[at].falling(&participants[members[at] as usize].load, dt);
        let allowance = pushed().map(|at| fall(at).norm_squared()).sum();
        let changes = pushed().map(|at| [before[at], twists[at] - fall(at)]);
        // A kinematic body does work.
        let fraction = if is_driven { 1.0 } else { energy_limited_fraction(changes, allowance) };
        for (at, update) in updates.iter_mut().enumerate() {
            if let Some(velocity) = &mut update.velocity {
                let unpushed = before[at] + fall(at);
                twists[at] = twists[at].lerp(&unpushed, 1.0 - fraction);
                *velocity = masses[at].unscaled(&twists[at]);
            }
        }
        impulses.iter_mut().for_each(|it| it.2 *= fraction);
    }
}

/// Makes a part's constraints, and warm starts them. Returns how many they are.
fn set_up(
    part: &mut Partition,
    masses: &[InverseRootMass],
    twists: &mut [Twist],
    input: SolverInput,
) -> usize {
    let (Partition { groups, constraints, .. }, dt) = (part, input.dt);
    constraints.clear();
    for group in groups.iter_mut() {
        let before = constraints.len();
        add_constraints(group, masses, input, constraints);
        group.count = (constraints.len() - before) as u32;
        let (pair, own) = (&input.pairs[group.pair as usize], &mut constraints[before..]);
        for_each_group(&[*group], own, twists, |_, own, twists| {
            for it in own.iter_mut().filter(|_| pair.is_loaded) {
                let force =
                    pair.impulses.get(it.point as usize).map_or(pair.rolling_torque, |it| it.force);
                if force != Vec3::zeros() {
                    it.set(it.basis.tr_mul(&force) * dt, twists);
                }
            }
        });
    }
    constraints.len()
}

/// One for each of a pair's points that may touch in this sub-step, and one against rolling.
#[inline]
fn add_constraints(
    group: &mut ConstraintGroup,
    masses: &[InverseRootMass],
    SolverInput { pairs, participants, dt, .. }: SolverInput,
    constraints: &mut Vec<Constraint>,
) {
    let (pair, fixed) = (&pairs[group.pair as usize], InverseRootMass::default());
    let masses = group.bodies.map(|place| masses.get(place as usize).unwrap_or(&fixed));
    let ([a, b], between) = (pair.both(participants), pair.between(participants));
    let speeds = pair.speeds(participants);
    let reach = 2.0 * pair.manifold.slop + a.fall.max(b.fall);
    for (point, number) in pair.manifold.points.iter().zip(0..) {
        let ContactGeometry { normal, separation, .. } = point.contact;
        let closing = -speeds(&point.contact).min(0.0);
        // Stopping one end of a body can double the speed of the other.
        if pair.impulses[number as usize].is_loaded() || separation - 2.0 * dt * closing < reach {
            let arms = point.contact.arms(&between);
            let arms = [a.arm(arms[0], &normal), b.arm(arms[1], &normal)];
            let constraint = constraints.push_mut(Constraint::new(masses, arms, normal, number));
            if pair.has_fixed_side {
                // What a turning body carries moves along a chord of its circle, and not along a tangent.
                let spin = b.body.angular_velocity;
                let inwards = spin.cross(&spin.cross(&-between)) * (dt / 2.0);
                constraint.set_drift(
                    &(b.velocity_at(&arms[1]) + inwards - normal * normal.dot(&inwards)),
                );
            }
            (constraint.separation, constraint.target) = (separation, -separation.max(0.0) / dt);
        }
    }
    // The lever is the distance from the contact to the centre of the body that rolls.
    let deepest = &pair.manifold.points[0].contact;
    let side = if pair.has_fixed_side { 0 } else { deepest.side };
    group.rolling_arm =
        pair.material.rolling_resistance * deepest.arms(&between)[side].dot(&deepest.normal).abs();
    if group.rolling_arm > 0.0 {
        let spin = if pair.has_fixed_side { b.body.angular_velocity } else { Vec3::zeros() };
        constraints.push_mut(Constraint::rolling(masses, deepest.normal)).set_drift(&spin);
    }
}

/// Turns a part's constraints into ones on displacement. Returns how many points need to be moved.
fn set_up_position_correction(
    part: &mut Partition,
    twists: &mut [Twist],
    input: SolverInput,
) -> usize {
    let (mut penetrating, dt) = (0, input.dt);
    for_each_group(&part.groups, &mut part.constraints, twists, |group, constraints, twists| {
        for it in constraints.iter_mut().filter(|it| it.point != ROLLING) {
            let travel = it.normal_speed(twists) * dt;
            let separation = it.separation + travel;
            let excess = -separation - group.slop;
            let limit = CORRECTION_LIMIT[0] * excess + CORRECTION_LIMIT[1] * group.slop;
            // A point that is already separating needs less correction by that distance.
            let wanted =
                (CORRECTION_RATE * (excess + group.slop / 2.0)).min(limit) - travel.max(0.0);
            it.reset(if excess > 0.0 { wanted.max(0.0) } else { excess });
            penetrating += usize::from(it.target > 0.0);
        }
    });
    penetrating
}
