//! What happened in the last steps, for the overlays that a single state cannot give.

use std::collections::{BTreeMap, VecDeque};

use geometry::broad_phase::Pair;
use geometry::error::Result;
use geometry::math::Vec3;
use geometry::math::pose::Pose;

use super::drawing::MAX_OVERLAY_ITEMS;
use super::style::{DrawStyle, Overlay};
use crate::sim::rigid::Rigid;
use crate::sim::rigid::impulse::ContactPoint;
use crate::sim::stats::StepStats;
use crate::sim::world::World;

/// How many steps a trail goes back.
pub(super) const TRAIL_STEPS: u64 = 100;
/// Only this many bodies have trails, and those have this many points in all.
const MAX_TRAILS: usize = 1000;
const MAX_TRAIL_POINTS: usize = 100_000;

/// Each entry has the step that it is from.
#[derive(Default)]
pub(crate) struct RecentSteps {
    /// Where the bodies were at the end of each sub-step.
    pub(super) trails: VecDeque<(u64, Vec<Vec3>)>,
    /// Where each missed contact was.
    pub(super) misses: Vec<(u64, Vec3)>,
    /// Each pair's poses when it was last in contact.
    pub(super) contacts: BTreeMap<Pair, (u64, [Pose; 2])>,
    /// Each body's points of contact when it last had any.
    pub(super) points: BTreeMap<u32, (u64, Vec<ContactPoint>)>,
    /// How many steps before the present one are shown with it.
    pub(super) linger: u64,
    /// Whether a pair came into contact in the last step.
    pub has_new_contact: bool,
    /// The pairs in contact in the last sub-step.
    touching: Vec<Pair>,
}

fn positions(rigid: &Rigid) -> Vec<Vec3> {
    rigid.colliders().iter().take(MAX_TRAILS).map(|it| it.pose.position).collect()
}

impl RecentSteps {
    /// Takes a step, and notes what the style will need. The motion is that of a plain step.
    pub fn step(&mut self, world: &mut World, style: &DrawStyle) -> Result<StepStats> {
        let step = world.steps_done + 1;
        let audits = world.settings.audit_tunnelling;
        if let Some(rigid) = world.solver.rigid().filter(|_| self.trails.is_empty()) {
            self.trails.push_back((step - 1, positions(rigid)));
        }
        self.has_new_contact = false;
        world.settings.audit_tunnelling |= style.shows(Overlay::Trails);
        let stats = world.step_between(|_| Ok(()), |rigid| self.note(step, rigid, style));
        world.settings.audit_tunnelling = audits;
        self.keep(step.saturating_sub(TRAIL_STEPS), step.saturating_sub(self.linger), step);
        stats
    }

    fn note(&mut self, step: u64, rigid: &Rigid, style: &DrawStyle) {
        let colliders = rigid.colliders();
        self.has_new_contact |=
            rigid.contacts.iter().any(|it| self.touching.binary_search(it).is_err());
        self.touching.clone_from(&rigid.contacts);
        if style.shows(Overlay::Contacts) || style.shows(Overlay::Manifolds) {
            let entry =
                |&pair: &Pair| (pair, (step, pair.map(|body| colliders[body as usize].pose)));
            self.contacts.extend(rigid.contacts.iter().take(MAX_OVERLAY_ITEMS).map(entry));
        }
        if let Some(dynamics) = rigid.dynamics.as_ref().filter(|_| style.shows(Overlay::Manifolds))
        {
            let mut now = BTreeMap::<_, (_, Vec<_>)>::new();
            for point in dynamics.contact_points(colliders).take(MAX_OVERLAY_ITEMS) {
                now.entry(point.body).or_insert((step, Vec::new())).1.push(point);
            }
            self.points.append(&mut now);
        }
        let before = self.trails.back().map_or(&[][..], |it| &it.1);
        for &(pair, time) in rigid.audit.last.iter().filter(|_| style.shows(Overlay::Trails)) {
            let [a, b] = pair.map(|body| &colliders[body as usize]);
            let smaller = if a.bounding_radius() < b.bounding_radius() { a } else { b };
            let now = smaller.pose.position;
            let then = before.get(smaller.slot as usize);
            self.misses.push((step, then.map_or(now, |then| then.lerp(&now, time))));
        }
        self.trails.push_back((step, positions(rigid)));
        if self.trails.len() * colliders.len().min(MAX_TRAILS) > MAX_TRAIL_POINTS {
            self.trails.pop_front();
        }
    }

    fn keep(&mut self, first_of_trails: u64, first_of_contacts: u64, last: u64) {
        let trails = first_of_trails..=last;
        let contacts = first_of_contacts..=last;
        self.trails.retain(|it| trails.contains(&it.0));
        self.misses.retain(|it| trails.contains(&it.0));
        self.contacts.retain(|_, it| contacts.contains(&it.0));
        self.points.retain(|_, it| contacts.contains(&it.0));
    }

    /// From now on, a contact stays in the picture for this many steps after it ends.
    pub fn set_linger(&mut self, steps: u64, world: &World) {
        self.linger = steps;
        self.keep(0, world.steps_done.saturating_sub(steps), world.steps_done);
    }

    /// Follows a world that went back, or whose narrow phase or response changed.
    pub fn forget_contacts(&mut self, world: &World) {
        self.keep(0, u64::MAX, world.steps_done);
    }
}
