//! The contact solver for one island: bodies that touch each other, directly or through others.
//!
//! A point that is apart may close its gap and no more. Penetration is removed afterwards by moving
//! the bodies, so it leaves no velocity behind.

use geometry::math::Vec3;
use geometry::query::contact_point::ContactGeometry;
use geometry::shape::collider::Collider;

use super::constraint::*;
use super::contact_pair::ContactPair;
use super::partition::Partition;
use super::time_step::TimeStep;
use crate::sim::rigid::body::Body;
use crate::sim::rigid::shape::BodyShape;

/// The budget of an island: this many constraint updates, but a number of sweeps within `SWEEPS`.
const UPDATES: usize = 20_000;
const SWEEPS: [usize; 2] = [12, 400];
/// A stack or a chain of n bodies needs about this many times n² sweeps, and may have this many
/// updates.
const SLENDER_SWEEPS: usize = 4;
const SLENDER_UPDATES: usize = 400_000;
/// It has converged when no point's error over a sub-step is above this fraction of the slop.
const TOLERANCE: f64 = 1e-4;
/// A sub-step removes at most this fraction of the excess penetration.
const CORRECTION_RATE: f64 = 0.5;
/// The correction's speed is at most the first value times the excess, plus the second times the slop,
/// per second.
const CORRECTION_SPEED: [f64; 2] = [6.0, 1000.0];

/// What the islands are solved from.
#[derive(Clone, Copy)]
pub(super) struct SolverInput<'a> {
    pub pairs: &'a [ContactPair],
    pub bodies: &'a [Body],
    pub colliders: &'a [Collider],
    pub shapes: &'a [BodyShape],
    pub step: TimeStep,
}

/// What its contacts do to a body.
#[derive(Clone, Copy, Default)]
pub(super) struct BodyUpdate {
    /// Its new linear and angular velocity, if any contact pushed it.
    pub velocity: Option<[Vec3; 2]>,
    /// A translation and a rotation.
    pub correction: Option<[Vec3; 2]>,
}

#[derive(Default)]
pub(super) struct Island {
    pub members: Vec<u32>,
    pub part: Partition,
    /// How many contact pairs it has, and their least slop.
    pub pairs: usize,
    pub slop: f64,
    pub updates: Vec<BodyUpdate>,
    /// The impulse at each point that took one, by contact pair and point.
    pub impulses: Vec<(u32, u32, Vec3)>,
    /// Whether the island rests on something fixed, and is losing kinetic energy.
    pub is_settling: bool,
    masses: Vec<InverseRootMass>,
    before: Vec<Twist>,
    twists: Vec<Twist>,
    iteration: ConjugateSweeps,
}

impl Island {
    pub fn solve(&mut self, input: SolverInput) {
        let TimeStep { gravity, dt } = input.step;
        let bodies = || self.members.iter().map(|&at| (&input.bodies[at as usize], at as usize));
        self.masses.clear();
        self.masses.extend(
            bodies().map(|(it, at)| InverseRootMass::of(it, &input.colliders[at], input.shapes)),
        );
        let all = bodies().zip(&self.masses);
        self.before.clear();
        self.before
            .extend(all.map(|((it, _), mass)| mass.scaled([it.velocity, it.angular_velocity])));
        self.twists.clear();
        self.twists.extend(
            self.before.iter().zip(&self.masses).map(|(it, mass)| it + mass.falling(&gravity, dt)),
        );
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
            self.iterate(SolvedRows::Normal, 0.05 * self.slop, max_sweeps / 2);
            for ((update, mass), twist) in
                self.updates.iter_mut().zip(&self.masses).zip(&self.twists)
            {
                update.correction = (*twist != Twist::zeros()).then(|| mass.unscaled(twist));
            }
        }
    }

    /// A stack or a chain gets more sweeps, since it converges slowly and its errors make it sway.
    fn max_sweeps(&self, constraints: usize) -> usize {
        let usual = (UPDATES / constraints).clamp(SWEEPS[0], SWEEPS[1]);
        let bodies = self.members.len();
        match self.pairs <= bodies + 1 {
            true => {
                usual.max((SLENDER_SWEEPS * bodies * bodies).min(SLENDER_UPDATES / constraints))
            }
            false => usual,
        }
    }

    fn iterate(&mut self, rows: SolvedRows, tolerance: f64, max_sweeps: usize) {
        self.iteration.run(&mut self.twists, tolerance, max_sweeps, |twists, momentum| {
            self.part.sum(0, twists, &|part, _, twists| {
                sweep(&part.groups, &mut part.constraints, twists, rows, momentum)
            })
        });
    }

    /// Reads off the impulses and velocities, scaled down if they would add energy.
    fn finish(&mut self, SolverInput { step: TimeStep { gravity, dt }, .. }: SolverInput) {
        let Self { part, updates, impulses, masses, before, twists, .. } = self;
        updates.clear();
        updates.resize(masses.len(), BodyUpdate::default());
        impulses.clear();
        let mut is_supported = false;
        part.each(0, &mut |group, constraints, start| {
            let count = impulses.len();
            let loaded = constraints.iter().filter(|it| it.impulse.x > 0.0);
            impulses.extend(loaded.map(|it| (group.pair, it.point, it.basis * it.impulse)));
            for &place in group.bodies.iter().filter(|_| impulses.len() > count) {
                match place {
                    FIXED => is_supported = true,
                    _ => updates[start + place as usize].velocity = Some(Default::default()),
                }
            }
        });
        // A body with a contact is integrated semi-implicitly, which in free fall would lose this much
        // energy. The contacts may give that much back.
        let pushed = || (0..masses.len()).filter(|&at| updates[at].velocity.is_some());
        let fall = |at: usize| masses[at].falling(&gravity, dt);
        let allowance = pushed().map(|at| fall(at).norm_squared()).sum();
        let fraction = energy_limited_fraction(
            pushed().map(|at| [before[at], twists[at] - fall(at)]),
            allowance,
        );
        for (at, update) in updates.iter_mut().enumerate() {
            if let Some(velocity) = &mut update.velocity {
                let unpushed = before[at] + fall(at);
                twists[at] = twists[at].lerp(&unpushed, 1.0 - fraction);
                *velocity = masses[at].unscaled(&twists[at]);
            }
        }
        impulses.iter_mut().for_each(|it| it.2 *= fraction);
        let energy = |twists: &[Twist]| twists.iter().map(Twist::norm_squared).sum::<f64>();
        self.is_settling = is_supported && energy(twists) < (1.0 - 1e-4) * energy(before);
    }
}

/// Makes a part's constraints, and warm starts them. Returns how many they are.
fn set_up(
    part: &mut Partition,
    masses: &[InverseRootMass],
    twists: &mut [Twist],
    input: SolverInput,
) -> usize {
    let (Partition { groups, constraints, .. }, dt) = (part, input.step.dt);
    let fixed = InverseRootMass::default();
    constraints.clear();
    for group in groups.iter_mut() {
        let (pair, before) = (&input.pairs[group.pair as usize], constraints.len());
        let masses = group.bodies.map(|place| masses.get(place as usize).unwrap_or(&fixed));
        let between = pair.between(input.colliders);
        let speeds = pair.speeds(input.bodies, between);
        let reach = 2.0 * pair.manifold.slop + input.step.fall();
        for (point, number) in pair.manifold.points.iter().zip(0..) {
            let ContactGeometry { normal, separation, .. } = point.contact;
            // Stopping one end of a body can double the speed of the other.
            if number == 0
                || pair.impulses[number as usize].is_loaded()
                || separation + 2.0 * dt * speeds(&point.contact).min(0.0) < reach
            {
                let mut constraint =
                    Constraint::new(masses, point.contact.arms(&between), normal, number);
                constraint.target = -separation.max(0.0) / dt;
                constraints.push(constraint);
            }
        }
        group.count = (constraints.len() - before) as u32;
    }
    for_each_group(groups, constraints, twists, |group, constraints, twists| {
        let impulses = &input.pairs[group.pair as usize].impulses;
        for it in constraints.iter_mut().filter(|it| impulses[it.point as usize].is_loaded()) {
            it.set(it.basis.tr_mul(&impulses[it.point as usize].solved), twists);
        }
    });
    constraints.len()
}

/// Turns a part's constraints into ones on displacement. Returns how many points need to be moved.
fn set_up_position_correction(
    part: &mut Partition,
    twists: &mut [Twist],
    input: SolverInput,
) -> usize {
    let (mut penetrating, dt) = (0, input.step.dt);
    for_each_group(&part.groups, &mut part.constraints, twists, |group, constraints, twists| {
        let manifold = &input.pairs[group.pair as usize].manifold;
        for it in constraints {
            let travel = it.normal_speed(twists) * dt;
            let separation = manifold.points[it.point as usize].contact.separation + travel;
            let excess = -separation - manifold.slop;
            let speed_limit =
                dt * (CORRECTION_SPEED[0] * excess + CORRECTION_SPEED[1] * manifold.slop);
            // A point that is already separating needs less correction by that distance.
            let wanted = (CORRECTION_RATE * (excess + manifold.slop / 2.0)).min(speed_limit)
                - travel.max(0.0);
            it.reset(if excess > 0.0 { wanted.max(0.0) } else { excess });
            penetrating += usize::from(it.target > 0.0);
        }
    });
    penetrating
}
