//! The pairs whose AABBs overlap, each with the manifold that it keeps from step to step.

use geometry::broad_phase::{Pair, sort_pairs};
use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::query::contact_point::{ContactGeometry, ManifoldPoint};
use geometry::query::manifold::{Manifold, PredictedMotion};
use geometry::shape::collider::Collider;

use super::impulses::PointImpulse;
use crate::sim::rigid::body::{Body, Material};
use crate::sim::rigid::walls::Wall;

/// The walls take the six numbers from this one on, in place of a second body.
pub(super) const FIRST_WALL: u32 = u32::MAX - 6;

/// The rotations per sub-step, in radians, for which contacts are linearised along their arcs. Below
/// this range the points move almost straight. Above it, an impact could leave them far from where they
/// were predicted to be.
const ARC_ANGLES: std::ops::Range<f64> = 2e-3..0.6;

#[derive(Clone)]
pub(super) struct ContactPair {
    /// The first body can move. If both can, the first has the lower index.
    pub bodies: Pair,
    /// Whether the second is a wall or a fixed body.
    pub has_fixed_side: bool,
    /// Whether either body was awake for this sub-step.
    pub is_awake: bool,
    pub material: Material,
    pub manifold: Manifold,
    /// One for each of the manifold's points.
    pub impulses: Vec<PointImpulse>,
    /// The time in this sub-step of the pair's next bounce, or infinity.
    pub impact_time: f64,
    pub bounces: u8,
}

impl ContactPair {
    pub fn wall(&self) -> Option<Wall> {
        self.bodies[1].checked_sub(FIRST_WALL).map(Wall::numbered)
    }

    /// Those of the pair's bodies that can move.
    pub fn moving(&self) -> &[u32] {
        &self.bodies[..2 - usize::from(self.has_fixed_side)]
    }

    pub fn has_points(&self) -> bool {
        !self.manifold.points.is_empty()
    }

    pub fn is_loaded(&self) -> bool {
        self.impulses.iter().any(PointImpulse::is_loaded)
    }

    /// The points that are within the slop, or that took an impulse.
    pub fn touching(&self) -> impl Iterator<Item = (&ManifoldPoint, &PointImpulse)> {
        self.manifold.points.iter().zip(&self.impulses).filter(|(point, impulse)| {
            point.contact.separation <= self.manifold.slop
                || impulse.is_loaded()
                || impulse.impact != Vec3::zeros()
        })
    }

    /// From the first body's position to the second's. A wall's position is the origin.
    pub fn between(&self, colliders: &[Collider]) -> Vec3 {
        let position = |body: u32| colliders.get(body as usize).map(|it| it.pose.position);
        position(self.bodies[1]).unwrap_or_default() - position(self.bodies[0]).unwrap_or_default()
    }

    /// A function that gives the separating speed at any of the pair's points.
    #[inline]
    pub fn speeds(
        &self,
        bodies: &[Body],
        between: Vec3,
    ) -> impl Fn(&ContactGeometry) -> f64 + use<> {
        let motion = |body: u32| {
            bodies
                .get(body as usize)
                .map(|it| [it.velocity, it.angular_velocity])
                .unwrap_or_default()
        };
        let (a, b) = (motion(self.bodies[0]), motion(self.bodies[1]));
        move |contact| {
            let arms = contact.arms(&between);
            (b[0] - a[0] + b[1].cross(&arms[1]) - a[1].cross(&arms[0])).dot(&contact.normal)
        }
    }

    /// The poses of its two objects. A wall's pose is the identity.
    pub fn poses(&self, colliders: &[Collider]) -> [Pose; 2] {
        self.bodies
            .map(|body| colliders.get(body as usize).map_or_else(Pose::default, |it| it.pose))
    }

    /// Linearises each contact about the time at which it acts, since a rotating body's points move on
    /// arcs. That time is the middle of the sub-step for a point that already touches, and the end for
    /// one that only just arrives. Linearised about the start, a rolling ball would slow as if uphill.
    pub fn linearize_contacts(
        &mut self,
        bodies: &[Body],
        colliders: &[Collider],
        prediction: &PredictedMotion,
        dt: f64,
    ) {
        let angle = prediction.rotations[0]
            .norm_squared()
            .max(prediction.rotations[1].norm_squared())
            .sqrt();
        if !self.has_points() || !ARC_ANGLES.contains(&angle) {
            return;
        }
        let mut ends = self.poses(colliders);
        for (side, &body) in self.moving().iter().enumerate() {
            ends[side] =
                ends[side].moved(bodies[body as usize].velocity * dt, prediction.rotations[side]);
        }
        let speeds = self.speeds(bodies, self.between(colliders));
        for point in &mut self.manifold.points {
            let (start, end) = (point.contact, point.contact_at(ends.each_ref()));
            let [early, late] = [speeds(&start) * dt, speeds(&end) * dt];
            let when = if late > early {
                ((end.separation - early) / (late - early)).clamp(0.5, 1.0)
            } else {
                0.5
            };
            point.contact.arm = start.arm.lerp(&end.arm, when);
            point.contact.normal = start.normal.lerp(&end.normal, when).normalize();
            point.contact.separation = end.separation - speeds(&point.contact) * dt;
        }
    }
}

/// Matches each sub-step's overlapping pairs to the contact pairs of the sub-step before.
#[derive(Default)]
pub(super) struct PairCache {
    /// This sub-step's overlapping pairs that have an awake body, each ordered as
    /// [`ContactPair::bodies`].
    pub keys: Vec<Pair>,
    old: Vec<ContactPair>,
    /// The allocations of pairs that have parted.
    spare: Vec<(Manifold, Vec<PointImpulse>)>,
}

impl PairCache {
    /// Leaves in `pairs` a contact pair for each key, and the old ones that are asleep, sorted by
    /// bodies.
    pub fn update(
        &mut self,
        pairs: &mut Vec<ContactPair>,
        bodies: &[Body],
        colliders: &[Collider],
        is_awake: impl Fn(u32) -> bool,
    ) {
        sort_pairs(&mut self.keys);
        std::mem::swap(pairs, &mut self.old);
        let mut old = self.old.drain(..).peekable();
        for key in self.keys.iter().copied().chain([[u32::MAX; 2]]) {
            while let Some(pair) = old.next_if(|pair| pair.bodies < key) {
                match pair.moving().iter().any(|&body| is_awake(body)) {
                    true => self.spare.push((pair.manifold, pair.impulses)),
                    false => pairs.push(ContactPair { is_awake: false, ..pair }),
                }
            }
            if let Some(pair) = old.next_if(|pair| pair.bodies == key) {
                pairs.push(ContactPair { is_awake: true, ..pair });
            } else if let Some(first) = bodies.get(key[0] as usize) {
                let (mut manifold, mut impulses) = self.spare.pop().unwrap_or_default();
                manifold.reset();
                impulses.clear();
                let second = bodies.get(key[1] as usize).unwrap_or(first);
                pairs.push(ContactPair {
                    bodies: key,
                    has_fixed_side: colliders.get(key[1] as usize).is_none_or(|it| it.is_static),
                    is_awake: true,
                    material: first.material.combined(second.material),
                    manifold,
                    impulses,
                    impact_time: f64::INFINITY,
                    bounces: 0,
                });
            }
        }
    }
}
