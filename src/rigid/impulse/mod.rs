//! `response = "impulse"`: rigid bodies with mass, inertia, restitution and Coulomb friction.
//!
//! Each patch that is hit bounces first, alone. Then all patches are relaxed together, so that none
//! is closing and friction acts. Last, bodies that rest too deep in each other are eased apart.

mod row;
#[cfg(test)]
mod tests;

use super::body::Body;
use super::manifold::{CORNERS, Patch};
use super::shape::Shape;
use crate::mesh::Point;
use crate::scene::spec::Spec;
use row::{Motion, Row};

const BOUNCE_ROUNDS: usize = 30;
const REST_ROUNDS: usize = 12;
const EASE_ROUNDS: usize = 4;
/// A patch that closes no faster than gravity makes it in this many sub-steps is resting.
const RESTING_STEPS: f64 = 4.0;
/// Resting bodies may overlap by this share of the smaller one's reach, which keeps them in contact.
const SLOP: f64 = 0.005;
/// The share of any further overlap that one sub-step removes.
const EASING: f64 = 0.3;

/// One point of a patch.
struct Contact {
    normal: Row,
    tangents: [Row; 2],
    friction: f64,
    /// The impulse of the bounce, which friction may draw on too.
    bounce: f64,
    excess_depth: f64,
}

#[derive(Default)]
pub(super) struct Solver {
    /// One for each body, and a last one that never moves, for the walls.
    motions: Vec<Motion>,
    nudges: Vec<Motion>,
    contacts: Vec<Contact>,
}

impl Solver {
    pub fn respond(
        &mut self,
        spec: &Spec,
        bodies: &mut [Body],
        shapes: &[Shape],
        patches: &[Patch],
    ) {
        let gravity = Point::from(spec.gravity);
        let resting = RESTING_STEPS * gravity.norm() * spec.substep();
        self.motions.clear();
        self.motions.extend(
            bodies
                .iter()
                .map(|body| Motion { linear: body.velocity, angular: body.spin })
                .chain([Motion::default()]),
        );
        self.contacts.clear();
        for patch in patches {
            let first = self.contacts.len();
            let restitution = self.add(spec, bodies, shapes, patch);
            bounce(&mut self.contacts[first..], &mut self.motions, restitution, resting);
        }
        for _ in 0..REST_ROUNDS {
            self.contacts.iter_mut().for_each(|contact| contact.rest(&mut self.motions));
        }
        for (body, motion) in bodies.iter_mut().zip(&self.motions) {
            (body.velocity, body.spin) = (motion.linear, motion.angular);
        }

        // A patch that is parting, by more than rounding, will clear itself.
        self.contacts.retain(|contact| {
            contact.normal.speed(&self.motions)
                <= resting.max(1e-9 * contact.excess_depth / spec.substep())
        });
        self.nudges.clear();
        self.nudges.resize(self.motions.len(), Motion::default());
        self.contacts.iter_mut().for_each(|contact| contact.normal.impulse = 0.0);
        for _ in 0..EASE_ROUNDS {
            self.contacts.iter_mut().for_each(|contact| {
                contact.normal.push_to(EASING * contact.excess_depth, &mut self.nudges)
            });
        }
        for (body, nudge) in
            bodies.iter_mut().zip(&self.nudges).filter(|(_, nudge)| **nudge != Motion::default())
        {
            body.nudge(&shapes[body.shape as usize], nudge.linear, nudge.angular, &gravity);
        }
    }

    /// Adds a patch's distinct points, and gives its restitution.
    fn add(&mut self, spec: &Spec, bodies: &[Body], shapes: &[Shape], patch: &Patch) -> f64 {
        let (a, b) = (&bodies[patch.a as usize], patch.b.map(|b| &bodies[b as usize]));
        let groups = [a, b.unwrap_or(a)].map(|body| &spec.bodies[body.group as usize]);
        let sides = [Some(a), b].map(|body| {
            body.filter(|body| !body.fixed)
                .map(|body| body.mobility(spec, shapes))
                .unwrap_or_default()
        });
        let indices = [patch.a as usize, patch.b.map_or(bodies.len(), |b| b as usize)];
        let slop = SLOP * b.map_or(a.reach, |b| a.reach.min(b.reach));
        let across = patch.normal.cross(&Point::ith(patch.normal.iamin(), 1.0)).normalize();
        for at in (0..CORNERS).filter(|&at| !patch.points[..at].contains(&patch.points[at])) {
            let (point, depth) = patch.points[at];
            let arms = [point, b.map_or(point, |b| point - (b.position - a.position))];
            let row = |direction| Row::new(indices, &sides, &arms, direction);
            self.contacts.push(Contact {
                normal: row(patch.normal),
                tangents: [row(across), row(patch.normal.cross(&across))],
                friction: (groups[0].friction * groups[1].friction).sqrt(),
                bounce: 0.0,
                excess_depth: depth - slop,
            });
        }
        (groups[0].restitution * groups[1].restitution).sqrt()
    }
}

/// Poisson's rule: find the impulses that just stop the patch closing, and give `restitution` times
/// as much again.
fn bounce(contacts: &mut [Contact], motions: &mut [Motion], restitution: f64, resting: f64) {
    let mut before = [0.0; CORNERS];
    before
        .iter_mut()
        .zip(contacts.iter())
        .for_each(|(speed, contact)| *speed = contact.normal.speed(motions));
    if restitution == 0.0 || before.iter().all(|&speed| speed >= -resting) {
        return;
    }
    for _ in 0..BOUNCE_ROUNDS {
        contacts.iter_mut().for_each(|contact| contact.normal.push_to(0.0, motions));
    }
    // At s times these impulses, energy changes by s·work + s²·stiffness/2. Keeping that at or
    // below zero means that no bounce adds energy, even if the rounds have not converged.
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
    fn rest(&mut self, motions: &mut [Motion]) {
        self.normal.push_to(0.0, motions);
        let grip = self.friction * (self.normal.impulse + self.bounce);
        // One step size for both directions, so that a slipping point is dragged against its slip.
        let step = 1.0 / (self.tangents[0].softness + self.tangents[1].softness);
        let wish = self.tangents.each_ref().map(|row| row.impulse - row.speed(motions) * step);
        let size = (wish[0] * wish[0] + wish[1] * wish[1]).sqrt();
        let share = if size > grip { grip / size } else { 1.0 };
        self.tangents.iter_mut().zip(wish).for_each(|(row, wish)| row.set(wish * share, motions));
    }
}
