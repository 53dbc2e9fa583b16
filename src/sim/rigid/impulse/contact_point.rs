//! The points of contact, as they are drawn and recorded.

use geometry::math::Vec3;
use geometry::math::pose::Pose;

use super::contact_pair::ContactPair;
use crate::sim::rigid::walls::Wall;

/// The other side of a contact.
#[derive(Clone, Copy)]
pub(crate) enum ContactPartner {
    Body(u32),
    Wall(Wall),
}

/// One point of contact as a sub-step left it, in world coordinates.
#[derive(Clone, Copy)]
pub(crate) struct ContactPoint {
    pub body: u32,
    pub other: ContactPartner,
    pub point: Vec3,
    /// From the body towards the other.
    pub normal: Vec3,
    pub separation: f64,
    /// The impulse on the other side in that sub-step.
    pub impulse: Vec3,
}

#[derive(Clone, Copy)]
pub(crate) struct RecordedPoint {
    /// Which of its region's sub-steps it is from, from 1, and when that ended.
    pub substep: u32,
    pub time: f64,
    pub point: ContactPoint,
}

impl ContactPoint {
    /// Those of a pair that touch, with its forces taken to act for `dt`.
    pub(super) fn all_of(
        pair: &ContactPair,
        poses: [Pose; 2],
        dt: f64,
    ) -> impl Iterator<Item = Self> {
        let [body, other] = pair.bodies;
        pair.touching().map(move |(point, impulse)| {
            // A point on a curved surface does not turn with it.
            let contact = match pair.manifold.is_curved {
                true => point.contact,
                false => point.contact_at(poses.each_ref()),
            };
            Self {
                body,
                other: Wall::of_id(other).map_or(ContactPartner::Body(other), ContactPartner::Wall),
                point: poses[contact.side].position + contact.arm,
                normal: contact.normal,
                separation: contact.separation,
                impulse: impulse.force * dt + impulse.impact,
            }
        })
    }

    /// The order of a record's rows within one time.
    pub fn pair(&self) -> [u32; 2] {
        match self.other {
            ContactPartner::Body(other) => [self.body, other],
            ContactPartner::Wall(wall) => [self.body, wall.id()],
        }
    }
}
