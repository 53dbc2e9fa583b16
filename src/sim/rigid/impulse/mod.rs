//! `response = "impulse"`: rigid bodies with mass, inertia, restitution and Coulomb friction.
//!
//! Each manifold with an impact is resolved first, alone. Then Gauss-Seidel iterations over all of
//! them stop any approach and apply friction. Last, position correction removes excess penetration.

mod row;
#[cfg(test)]
mod tests;

use super::body::Body;
use super::shape::BodyShape;
use crate::base::Vec3;
use crate::collision::collider::Collider;
use crate::collision::narrow_phase::manifold::{MANIFOLD_POINTS, Manifold};
use crate::sim::settings::Settings;
use row::{Motion, Row};

const IMPACT_ITERATIONS: usize = 30;
const VELOCITY_ITERATIONS: usize = 12;
const POSITION_ITERATIONS: usize = 4;
/// A manifold that closes no faster than gravity makes it in this many sub-steps is resting.
const RESTING_STEPS: f64 = 4.0;
/// Resting bodies may penetrate by this fraction of the smaller bounding radius, to stay in contact.
const SLOP: f64 = 0.005;
/// The fraction of any further penetration that one sub-step removes.
const CORRECTION_RATE: f64 = 0.3;

/// One point of a manifold.
struct Contact {
    normal: Row,
    tangents: [Row; 2],
    friction: f64,
    /// The impulse of the bounce, which friction may draw on too.
    bounce: f64,
    excess_penetration: f64,
}

#[derive(Default)]
pub(super) struct Solver {
    /// One for each body, and a last one that never moves, for the walls.
    motions: Vec<Motion>,
    corrections: Vec<Motion>,
    contacts: Vec<Contact>,
}

impl Solver {
    pub fn respond(
        &mut self,
        settings: &Settings,
        bodies: &mut [Body],
        colliders: &mut [Collider],
        shapes: &[BodyShape],
        manifolds: &[Manifold],
    ) {
        let gravity = Vec3::from(settings.gravity);
        let resting = RESTING_STEPS * gravity.norm() * settings.substep();
        self.motions.clear();
        self.motions.extend(
            bodies
                .iter()
                .map(|body| Motion { linear: body.velocity, angular: body.angular_velocity })
                .chain([Motion::default()]),
        );
        self.contacts.clear();
        for manifold in manifolds {
            let first = self.contacts.len();
            let restitution = self.add(bodies, colliders, shapes, manifold);
            bounce(&mut self.contacts[first..], &mut self.motions, restitution, resting);
        }
        for _ in 0..VELOCITY_ITERATIONS {
            self.contacts.iter_mut().for_each(|contact| contact.solve_velocity(&mut self.motions));
        }
        for (body, motion) in bodies.iter_mut().zip(&self.motions) {
            (body.velocity, body.angular_velocity) = (motion.linear, motion.angular);
        }

        // A manifold that is separating, by more than rounding, will clear itself.
        self.contacts.retain(|contact| {
            contact.normal.speed(&self.motions)
                <= resting.max(1e-9 * contact.excess_penetration / settings.substep())
        });
        self.corrections.clear();
        self.corrections.resize(self.motions.len(), Motion::default());
        self.contacts.iter_mut().for_each(|contact| contact.normal.impulse = 0.0);
        for _ in 0..POSITION_ITERATIONS {
            self.contacts.iter_mut().for_each(|contact| {
                contact
                    .normal
                    .solve_for(CORRECTION_RATE * contact.excess_penetration, &mut self.corrections)
            });
        }
        for ((body, collider), correction) in
            bodies.iter_mut().zip(colliders).zip(&self.corrections)
        {
            if *correction != Motion::default() {
                body.correct_position(
                    collider,
                    shapes,
                    [correction.linear, correction.angular],
                    &gravity,
                );
            }
        }
    }

    /// Adds a manifold's distinct points, and gives its restitution.
    fn add(
        &mut self,
        bodies: &[Body],
        colliders: &[Collider],
        shapes: &[BodyShape],
        manifold: &Manifold,
    ) -> f64 {
        let (first, second) = (manifold.a as usize, manifold.b.map(|b| b as usize));
        let (a, b) = (&colliders[first], second.map(|b| &colliders[b]));
        let material = bodies[first].material.combined(bodies[second.unwrap_or(first)].material);
        let inverse_mass = |index: usize| bodies[index].inverse_mass(&colliders[index], shapes);
        let sides = [Some(first), second].map(|index| index.map(inverse_mass).unwrap_or_default());
        let indices = [first, second.unwrap_or(bodies.len())];
        let slop = SLOP * a.bounding_radius().min(b.unwrap_or(a).bounding_radius());
        let across = manifold.normal.cross(&Vec3::ith(manifold.normal.iamin(), 1.0)).normalize();
        for at in
            (0..MANIFOLD_POINTS).filter(|&at| !manifold.points[..at].contains(&manifold.points[at]))
        {
            let (point, depth) = manifold.points[at];
            let arms = [point, b.map_or(point, |b| point - (b.pose.position - a.pose.position))];
            let row = |direction| Row::new(indices, &sides, &arms, direction);
            self.contacts.push(Contact {
                normal: row(manifold.normal),
                tangents: [row(across), row(manifold.normal.cross(&across))],
                friction: material.friction,
                bounce: 0.0,
                excess_penetration: depth - slop,
            });
        }
        material.restitution
    }
}

/// Poisson's rule: find the impulses that just stop the manifold closing, and give `restitution` times
/// as much again.
fn bounce(contacts: &mut [Contact], motions: &mut [Motion], restitution: f64, resting: f64) {
    let mut before = [0.0; MANIFOLD_POINTS];
    before
        .iter_mut()
        .zip(contacts.iter())
        .for_each(|(speed, contact)| *speed = contact.normal.speed(motions));
    if restitution == 0.0 || before.iter().all(|&speed| speed >= -resting) {
        return;
    }
    for _ in 0..IMPACT_ITERATIONS {
        contacts.iter_mut().for_each(|contact| contact.normal.solve_for(0.0, motions));
    }
    // At s times these impulses, energy changes by s·work + s²·stiffness/2. Keeping that at or
    // below zero means that no bounce adds energy, even if the iterations have not converged.
    let (mut work, mut stiffness) = (0.0, 0.0);
    for (Contact { normal, .. }, before) in contacts.iter().zip(before) {
        work += normal.impulse * before;
        stiffness += normal.impulse * (normal.speed(motions) - before);
    }
    let factor =
        if stiffness > 0.0 { (1.0 + restitution).min(-2.0 * work / stiffness) } else { 1.0 };
    for Contact { normal, bounce, .. } in contacts {
        *bounce = factor * normal.impulse;
        normal.set(*bounce, motions);
        normal.impulse = 0.0;
    }
}

impl Contact {
    fn solve_velocity(&mut self, motions: &mut [Motion]) {
        self.normal.solve_for(0.0, motions);
        let max_friction = self.friction * (self.normal.impulse + self.bounce);
        // One step size for both directions, so that a slipping point is dragged against its slip.
        let step = 1.0
            / (self.tangents[0].inverse_effective_mass + self.tangents[1].inverse_effective_mass);
        let unclamped = self.tangents.each_ref().map(|row| row.impulse - row.speed(motions) * step);
        let size = (unclamped[0] * unclamped[0] + unclamped[1] * unclamped[1]).sqrt();
        let share = if size > max_friction { max_friction / size } else { 1.0 };
        self.tangents
            .iter_mut()
            .zip(unclamped)
            .for_each(|(row, unclamped)| row.set(unclamped * share, motions));
    }
}
