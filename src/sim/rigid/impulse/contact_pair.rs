//! The pairs whose bounds overlap, each with the manifold that it keeps from step to step.

use geometry::broad_phase::{Pair, sort_pairs};
use geometry::math::Vec3;
use geometry::query::contact_point::{ContactGeometry, ManifoldPoint};
use geometry::query::manifold::persistent::Manifold;

use super::impulses::PointImpulse;
use super::participant::Participant;
use crate::sim::rigid::body::Material;

/// What most passes over the pairs read comes first, in one line of the processor's cache.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub(super) struct ContactPair {
    /// The first body is not fixed. If neither is, the first has the lower index.
    pub bodies: Pair,
    /// Its region, and the two bodies' places among that region's participants.
    pub region: u32,
    pub places: Pair,
    /// Whether the second is a wall or a fixed body.
    pub has_fixed_side: bool,
    /// Whether it takes part in this sub-step: a body moves, and their swept AABBs overlap.
    pub is_near: bool,
    /// Whether it touched in any sub-step since its last broad phase.
    pub has_touched: bool,
    /// Whether any of its points took a force in its last sub-step.
    pub is_loaded: bool,
    /// A lower bound on the distance between the bodies.
    pub clearance: f64,
    /// The sum of the forces at its points in its last sub-step.
    pub force: f64,
    /// The time in this sub-step of the pair's next bounce, or infinity.
    pub impact_time: f64,
    pub bounces: u8,
    /// Whether its manifold has any.
    pub has_points: bool,
    pub material: Material,
    pub manifold: Manifold,
    /// One for each of the manifold's points.
    pub impulses: Vec<PointImpulse>,
    /// The torque of its rolling resistance on the second body.
    pub rolling_torque: Vec3,
}

impl ContactPair {
    #[inline]
    pub fn both<'a>(&self, participants: &'a [Participant]) -> [&'a Participant; 2] {
        [&participants[self.places[0] as usize], &participants[self.places[1] as usize]]
    }

    /// The places of those of the pair's bodies that contacts can move.
    pub fn moving(&self) -> &[u32] {
        &self.places[..2 - usize::from(self.has_fixed_side)]
    }

    /// Whether the solver has work to do on it in this sub-step.
    pub fn is_solved(&self) -> bool {
        self.is_near && self.has_points
    }

    /// Only an unsupported body near something fixed is sure to fall. Otherwise the fall is a possible
    /// motion, since either body may be held up.
    #[inline]
    pub fn will_fall(&self, participants: &[Participant]) -> bool {
        self.has_fixed_side && !self.both(participants)[0].is_held
    }

    pub fn forget_points(&mut self) {
        self.manifold.reset();
        self.impulses.clear();
        self.force = 0.0;
        (self.is_loaded, self.has_points) = (false, false);
    }

    /// The points that are within the slop, or that took an impulse.
    pub fn touching(&self) -> impl Iterator<Item = (&ManifoldPoint, &PointImpulse)> {
        self.manifold.points.iter().zip(&self.impulses).filter(|(point, impulse)| {
            point.contact.separation <= self.manifold.slop
                || impulse.is_loaded()
                || impulse.impact != Vec3::zeros()
        })
    }

    /// From the first body's position to the second's.
    pub fn between(&self, participants: &[Participant]) -> Vec3 {
        let [a, b] = self.both(participants);
        b.collider.pose.position - a.collider.pose.position
    }

    /// A function that gives the separating speed at any of the pair's points.
    #[inline]
    pub fn speeds(&self, participants: &[Participant]) -> impl Fn(&ContactGeometry) -> f64 + use<> {
        let ([a, b], between) = (self.both(participants), self.between(participants));
        let linear = b.body.velocity - a.body.velocity;
        // A ball's spin moves none of its points along a normal.
        let [of_a, of_b] =
            [a, b].map(|it| if it.is_ball { Vec3::zeros() } else { it.body.angular_velocity });
        move |contact| {
            let arms = contact.arms(&between);
            (linear + of_b.cross(&arms[1]) - of_a.cross(&arms[0])).dot(&contact.normal)
        }
    }
}

/// Matches the overlapping pairs of each broad phase to the contact pairs of the one before.
#[derive(Default)]
pub(super) struct PairCache {
    /// The overlapping pairs, each ordered as [`ContactPair::bodies`].
    pub keys: Vec<Pair>,
    old: Vec<ContactPair>,
    /// The allocations of pairs that have parted.
    spare: Vec<(Manifold, Vec<PointImpulse>)>,
}

impl PairCache {
    /// Leaves in `pairs` a contact pair for each key, sorted by bodies. `new` makes one for a new key.
    pub fn update(&mut self, pairs: &mut Vec<ContactPair>, new: impl Fn(Pair) -> ContactPair) {
        sort_pairs(&mut self.keys);
        if self.keys.iter().eq(pairs.iter().map(|pair| &pair.bodies)) {
            return;
        }
        std::mem::swap(pairs, &mut self.old);
        let mut old = self.old.drain(..).peekable();
        for &key in &self.keys {
            while let Some(pair) = old.next_if(|pair| pair.bodies < key) {
                self.spare.push((pair.manifold, pair.impulses));
            }
            pairs.push(old.next_if(|pair| pair.bodies == key).unwrap_or_else(|| {
                let (manifold, impulses) = self.spare.pop().unwrap_or_default();
                let mut pair = ContactPair { manifold, impulses, ..new(key) };
                pair.forget_points();
                pair
            }));
        }
        self.spare.extend(old.map(|pair| (pair.manifold, pair.impulses)));
    }
}
