//! Each body's motion over a sub-step, and how much of it the body may make.

use geometry::broad_phase::{BroadPhaseKind, Pair, PairFinder};
use geometry::error::Result;
use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::math::motion::Motion;
use geometry::math::pose::Pose;
use geometry::query::context::Context;
use geometry::query::pool::{ContextGuard, ContextPool};
use geometry::query::support::support_vertex;
use geometry::shape::collider::Collider;
use rayon::prelude::*;

use crate::sim::rigid::body::Body;
use crate::sim::rigid::shape::BodyShape;
use crate::sim::rigid::walls::Wall;
use crate::sim::settings::{Response, Settings};

/// Bodies per task.
const TASK_SIZE: usize = 512;
/// A body that needs more steps than this to be shown clear of a wall stops where they end.
const WALL_STEPS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Path {
    pub motion: Motion,
    /// The time at which it stops, up to 1.
    pub stop: f64,
    /// The time that its collider's pose is of.
    shown: f64,
}

#[derive(Default)]
pub(crate) struct Paths {
    pub(super) list: Vec<Path>,
}

/// A broad phase of its own on the swept AABBs, which leaves the scene's as it is.
pub(crate) struct Sweeps {
    aabbs: Vec<Aabb>,
    finder: PairFinder,
}

impl Default for Sweeps {
    fn default() -> Self {
        Self { aabbs: Vec::new(), finder: PairFinder::new(BroadPhaseKind::Auto) }
    }
}

impl Sweeps {
    pub fn pairs(&mut self, paths: &Paths, colliders: &[Collider]) -> Result<&[Pair]> {
        if paths.list.iter().all(|path| path.motion.is_still()) {
            return Ok(&[]);
        }
        let swept = colliders.par_iter().with_min_len(TASK_SIZE).map(|it| paths.swept_aabb(it));
        swept.collect_into_vec(&mut self.aabbs);
        self.finder.run(&self.aabbs).map(|_| &self.finder.pairs[..])
    }
}

impl Path {
    pub fn part(&self, from: f64, to: f64) -> Motion {
        self.motion.part(from.min(self.stop), to.min(self.stop))
    }
}

impl Paths {
    /// Before the bodies move.
    pub fn begin(&mut self, colliders: &[Collider]) {
        let still = |it: &Collider| Path { motion: Motion::still(&it.pose), stop: 1.0, shown: 1.0 };
        self.list.clear();
        self.list.extend(colliders.iter().map(still));
    }

    /// After they have moved. With `continuous`, the walls stop them.
    pub fn end(
        &mut self,
        (bodies, colliders, shapes): (&[Body], &[Collider], &[BodyShape]),
        settings: &Settings,
        contexts: &ContextPool,
    ) {
        let each = |context: &mut ContextGuard,
                    (path, body, collider): (&mut Path, &Body, &Collider)| {
            path.motion = Motion::between(&path.motion.start, &collider.pose);
            let rotation = body.angular_velocity * settings.substep();
            // Under `reflect` the integrator itself turns a body by less than half a turn.
            if settings.response == Response::Impulse && rotation.norm_squared() > 1.0 {
                path.motion = path.motion.wound_like(&rotation);
            }
            if settings.continuous && !collider.is_static {
                let thickness = collider.scale * shapes[body.shape as usize].thickness;
                let depth =
                    if thickness > 0.0 { thickness / 4.0 } else { collider.contact_margin() };
                for wall in (0..6).map(Wall::numbered) {
                    let offset = settings.sides[wall.axis] / 2.0;
                    let ahead = |it: &Vec3| it[wall.axis] * wall.outwards;
                    let farthest =
                        ahead(&path.motion.start.position).max(ahead(&collider.pose.position));
                    if farthest + collider.bounding_radius() > offset {
                        let plane = (wall.normal(), offset);
                        let time = time_at_wall(collider, &path.motion, plane, depth, context);
                        path.stop = path.stop.min(time);
                    }
                }
            }
        };
        let all = (&mut self.list, bodies, colliders).into_par_iter().with_min_len(TASK_SIZE);
        all.for_each_init(|| contexts.guard(), each);
    }

    pub fn swept_aabb(&self, collider: &Collider) -> Aabb {
        collider.swept_aabb(&self.list[collider.slot as usize].part(0.0, 1.0))
    }

    /// Returns whether the body would have moved after that time.
    pub(super) fn stop(&mut self, body: u32, time: f64) -> bool {
        let path = &mut self.list[body as usize];
        let is_sooner = time < path.stop && !path.motion.is_still();
        path.stop = if is_sooner { time } else { path.stop };
        is_sooner
    }

    /// Whether a body has stopped since it was last put where it stops.
    pub fn has_stopped(&self, body: u32) -> bool {
        self.list[body as usize].stop < self.list[body as usize].shown
    }

    /// Puts each body where it stops. One that is higher there gives back the speed of the fall.
    pub fn apply(&mut self, bodies: &mut [Body], colliders: &mut [Collider], settings: &Settings) {
        let gravity = Vec3::from(settings.gravity);
        for ((path, body), collider) in self.list.iter_mut().zip(bodies).zip(colliders) {
            if path.stop == path.shown {
                continue;
            }
            let (before, mut pose) = (collider.pose, path.motion.at(path.stop));
            pose.rotation.renormalize_fast();
            let fall = 2.0 * gravity.dot(&(before.position - pose.position));
            let speed = (body.velocity.norm_squared() - fall).max(0.0).sqrt();
            if settings.response == Response::Impulse {
                body.velocity = body.velocity.cap_magnitude(speed);
                body.angular_velocity =
                    pose.rotation * (before.rotation.inverse() * body.angular_velocity);
            } else if gravity != Vec3::zeros() {
                let then =
                    body.velocity - gravity * (settings.substep() * (path.shown - path.stop));
                body.velocity = then.try_normalize(0.0).unwrap_or(gravity.normalize()) * speed;
            }
            (collider.pose, path.shown) = (pose, path.stop);
        }
    }
}

/// A time by which the body is at most `depth` deeper in a wall than it starts. If that is before 1, it
/// is at least half as deep, so that the response sees the contact.
fn time_at_wall(
    collider: &Collider,
    motion: &Motion,
    (normal, offset): (Vec3, f64),
    depth: f64,
    context: &mut Context,
) -> f64 {
    let turning = motion.rotation.cross(&normal).norm() * collider.bounding_radius();
    let rate = motion.translation.dot(&normal) + turning;
    if rate <= depth {
        return 1.0;
    }
    let mut penetration = |pose: &Pose| {
        let placed = collider.placed_at(pose);
        let vertex = support_vertex(placed.mesh, &(pose.rotation.inverse() * normal), context);
        placed.to_world(&placed.mesh.vertices[vertex as usize]).dot(&normal) - offset
    };
    let (allowed, mut time) = (penetration(&motion.start).max(0.0) + depth, 0.0);
    for _ in 0..WALL_STEPS {
        let room = allowed - penetration(&motion.at(time));
        if room <= depth / 2.0 || time == 1.0 {
            break;
        }
        time = (time + room / rate).min(1.0);
    }
    time
}
