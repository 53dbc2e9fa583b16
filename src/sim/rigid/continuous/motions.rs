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
use crate::sim::rigid::walls::Wall;
use crate::sim::settings::{Response, Settings};

/// Bodies per task.
const TASK_SIZE: usize = 512;
/// A body that needs more steps than this to be shown clear of a wall stops where they end.
const WALL_STEPS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct ClampedMotion {
    pub motion: Motion,
    /// The time at which the motion is clamped, as a fraction of the sub-step.
    pub stop: f64,
    /// The time to which the collider's pose now corresponds.
    applied: f64,
    /// A fixed body is never clamped.
    is_fixed: bool,
}

#[derive(Default)]
pub(crate) struct ClampedMotions {
    pub(super) list: Vec<ClampedMotion>,
}

/// A second broad phase, on the swept AABBs, so that the scene's own keeps its state and its counts.
pub(crate) struct SweptBroadPhase {
    aabbs: Vec<Aabb>,
    finder: PairFinder,
}

impl Default for SweptBroadPhase {
    fn default() -> Self {
        Self { aabbs: Vec::new(), finder: PairFinder::new(BroadPhaseKind::Auto) }
    }
}

impl SweptBroadPhase {
    pub fn pairs(&mut self, motions: &ClampedMotions, colliders: &[Collider]) -> Result<&[Pair]> {
        if motions.list.iter().all(|clamped| clamped.motion.is_still()) {
            return Ok(&[]);
        }
        let swept = colliders.par_iter().with_min_len(TASK_SIZE).map(|it| motions.swept_aabb(it));
        swept.collect_into_vec(&mut self.aabbs);
        self.finder.run(&self.aabbs).map(|_| &self.finder.pairs[..])
    }
}

impl ClampedMotion {
    pub fn part(&self, from: f64, to: f64) -> Motion {
        self.motion.part(from.min(self.stop), to.min(self.stop))
    }
}

impl ClampedMotions {
    /// Records the poses before the bodies move.
    pub fn begin(&mut self, colliders: &[Collider]) {
        let still = |it: &Collider| ClampedMotion {
            motion: Motion::still(&it.pose),
            stop: 1.0,
            applied: 1.0,
            is_fixed: it.is_static,
        };
        self.list.clear();
        self.list.extend(colliders.iter().map(still));
    }

    /// Records the motions after the bodies have moved.
    pub fn end(
        &mut self,
        bodies: &[Body],
        colliders: &[Collider],
        settings: &Settings,
        stops_at_walls: bool,
        contexts: &ContextPool,
    ) {
        let each =
            |context: &mut ContextGuard,
             (clamped, body, collider): (&mut ClampedMotion, &Body, &Collider)| {
                clamped.motion = Motion::between(&clamped.motion.start, &collider.pose);
                let rotation = body.angular_velocity * settings.substep();
                // Under `reflect` the integrator itself turns a body by less than half a turn.
                if settings.response == Response::Impulse && rotation.norm_squared() > 1.0 {
                    clamped.motion = clamped.motion.wound_like(&rotation);
                }
                if stops_at_walls && !collider.is_static {
                    let thickness = collider.thickness();
                    let depth =
                        if thickness > 0.0 { thickness / 4.0 } else { collider.contact_margin() };
                    for wall in (0..6).map(Wall::numbered) {
                        let offset = settings.sides[wall.axis] / 2.0;
                        let ahead = |it: &Vec3| it[wall.axis] * wall.outwards;
                        let farthest = ahead(&clamped.motion.start.position)
                            .max(ahead(&collider.pose.position));
                        if farthest + collider.bounding_radius() > offset {
                            let time = time_at_wall(
                                collider,
                                &clamped.motion,
                                wall.normal(),
                                offset,
                                depth,
                                context,
                            );
                            clamped.stop = clamped.stop.min(time);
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

    /// Clamps a body's motion at `time`, and returns whether that shortened it.
    pub(super) fn stop(&mut self, body: u32, time: f64) -> bool {
        let clamped = &mut self.list[body as usize];
        let is_sooner = time < clamped.stop && !clamped.motion.is_still() && !clamped.is_fixed;
        clamped.stop = if is_sooner { time } else { clamped.stop };
        is_sooner
    }

    /// Whether a body's motion has been clamped since the last `apply`.
    pub fn has_stopped(&self, body: u32) -> bool {
        self.list[body as usize].stop < self.list[body as usize].applied
    }

    /// Moves each body back to where its motion is clamped, and corrects its speed for the change in
    /// potential energy.
    pub fn apply(&mut self, bodies: &mut [Body], colliders: &mut [Collider], settings: &Settings) {
        let gravity = Vec3::from(settings.gravity);
        for ((clamped, body), collider) in self.list.iter_mut().zip(bodies).zip(colliders) {
            if clamped.stop == clamped.applied {
                continue;
            }
            let (before, mut pose) = (collider.pose, clamped.motion.at(clamped.stop));
            pose.rotation.renormalize_fast();
            let fall = 2.0 * gravity.dot(&(before.position - pose.position));
            let speed = (body.velocity.norm_squared() - fall).max(0.0).sqrt();
            if gravity != Vec3::zeros() {
                let then = body.velocity
                    - gravity * (settings.substep() * (clamped.applied - clamped.stop));
                body.velocity = then.try_normalize(0.0).unwrap_or(gravity.normalize()) * speed;
            }
            (collider.pose, clamped.applied) = (pose, clamped.stop);
        }
    }
}

/// Conservative advancement to a time at which the body is at most `depth` deeper in a wall than at the
/// start. If that time is before 1, the body is at least `depth / 2` deeper, so that the response sees
/// the contact.
fn time_at_wall(
    collider: &Collider,
    motion: &Motion,
    normal: Vec3,
    offset: f64,
    depth: f64,
    context: &mut Context,
) -> f64 {
    let rotation_bound = motion.rotation.cross(&normal).norm() * collider.bounding_radius();
    let approach_bound = motion.translation.dot(&normal) + rotation_bound;
    if approach_bound <= depth {
        return 1.0;
    }
    let mut penetration = |pose: &Pose| {
        let placed = collider.placed_mesh_at(pose);
        let vertex = support_vertex(placed.mesh, &(pose.rotation.inverse() * normal), context);
        placed.to_world(&placed.mesh.vertices[vertex as usize]).dot(&normal) - offset
    };
    let (allowed, mut time) = (penetration(&motion.start).max(0.0) + depth, 0.0);
    for _ in 0..WALL_STEPS {
        let room = allowed - penetration(&motion.at(time));
        if room <= depth / 2.0 || time == 1.0 {
            break;
        }
        time = (time + room / approach_bound).min(1.0);
    }
    time
}
