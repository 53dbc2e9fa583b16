//! A robot in one configuration among its obstacles, and the tests on one pair.

use std::cell::RefCell;

use geometry::math::Vec3;
use geometry::math::simd::{self, dispatch};
use geometry::query::context::Context;
use geometry::query::hull::{Hull, SeparatingPlane};
use geometry::shape::placed::Placed;
use geometry::world::CollisionWorld;

use super::bodies::on_segment;
use super::settings::{RobotChecker, RobotPart};
use super::spheres::{Pair, Spheres};
use crate::robot::kinematics::{Transform, place};

/// The buffers of one thread. No question starts another, or waits for another thread.
#[derive(Default)]
struct Buffers {
    frames: Vec<Transform>,
    centers: Vec<Vec3>,
    spheres: Spheres,
    pairs: Vec<Pair>,
    planes: Vec<(SeparatingPlane, Pair)>,
    context: Context,
}

thread_local! {
    static BUFFERS: RefCell<Buffers> = RefCell::default();
}

pub(super) struct Scene<'a, 'b> {
    pub checker: &'a RobotChecker,
    pub world: &'a CollisionWorld,
    pub frames: &'b mut Vec<Transform>,
    /// Of the bodies' bounding spheres, in world coordinates.
    pub centers: &'b mut Vec<Vec3>,
    spheres: &'b mut Spheres,
    /// What [`find_near`](Self::find_near) found.
    pub pairs: &'b mut Vec<Pair>,
    /// Free for a question to use.
    pub planes: &'b mut Vec<(SeparatingPlane, Pair)>,
    pub context: &'b mut Context,
}

/// Runs a question on this thread's buffers.
#[inline]
pub(super) fn with_scene<T>(
    checker: &RobotChecker,
    world: &CollisionWorld,
    question: impl FnOnce(&mut Scene) -> T,
) -> T {
    BUFFERS.with_borrow_mut(|Buffers { frames, centers, spheres, pairs, planes, context }| {
        question(&mut Scene { checker, world, frames, centers, spheres, pairs, planes, context })
    })
}

impl<'a> Scene<'a, '_> {
    #[inline]
    pub fn place(&mut self, q: &[f64]) {
        place(&self.checker.robot.tree, q, self.frames);
        self.centers.clear();
        self.centers
            .extend(self.checker.bodies.iter().map(|it| self.frames[it.frame].apply(&it.center)));
    }

    /// Leaves in `pairs` every tested pair that may be within a distance.
    #[inline]
    pub fn find_near(&mut self, reach: f64) {
        let bodies = &self.checker.bodies;
        self.pairs.clear();
        self.spheres.set(self.centers, |index| bodies[index].radius + reach / 2.0);
        dispatch!(simd::level(), simd => self.spheres.near_bodies(simd, &self.checker.pairs, self.pairs));
        match reach == 0.0 {
            true => self.add_obstacles(),
            false => self.add_obstacles_within(|_| reach),
        }
    }

    /// Adds to `pairs` the obstacles that may be within each body's reach.
    pub fn add_obstacles_within(&mut self, reach: impl Fn(usize) -> f64) {
        let bodies = &self.checker.bodies;
        self.spheres.set(self.centers, |index| bodies[index].radius + reach(index));
        self.add_obstacles();
    }

    #[inline]
    fn add_obstacles(&mut self) {
        if self.world.is_empty() {
            return;
        }
        dispatch!(simd::level(), simd => self.spheres.near_obstacles(simd, self.world, self.pairs));
        if self.checker.ignores_obstacles {
            let mut pairs = std::mem::take(self.pairs);
            pairs.retain(|&pair| !self.checker.ignored.contains(&self.parts(pair)));
            *self.pairs = pairs;
        }
    }

    pub fn parts(&self, pair: Pair) -> [RobotPart; 2] {
        let owner = |body: u32| RobotPart::Link(self.checker.bodies[body as usize].owner);
        match pair {
            Pair::Bodies(bodies) => bodies.map(owner),
            Pair::Obstacle { body, obstacle } => {
                [owner(body), RobotPart::Obstacle(self.world.handle_at(obstacle as usize))]
            }
        }
    }

    #[inline(always)]
    fn body_hull(&self, index: usize) -> Hull<'a> {
        let body = &self.checker.bodies[index];
        let Transform { rotation, position } = self.frames[body.frame].then(&body.origin);
        Hull::new(body.shape.core(), [body.shape.radius() + body.padding, 1.0], &rotation, position)
    }

    #[inline(always)]
    fn obstacle_hull(&self, index: usize) -> Hull<'a> {
        let it = self.world.colliders()[index].placed();
        Hull::new(
            it.core,
            [it.radius, it.scale],
            it.rotation.to_rotation_matrix().matrix(),
            it.position,
        )
    }

    /// A plane that is no worse than `start`, from [`Hull::improved_plane`].
    pub fn improved_plane(
        &mut self,
        pair: Pair,
        start: SeparatingPlane,
        goals: [f64; 2],
    ) -> SeparatingPlane {
        let other = match pair {
            Pair::Bodies([_, other]) => self.body_hull(other as usize),
            Pair::Obstacle { obstacle, .. } => self.obstacle_hull(obstacle as usize),
        };
        self.body_hull(pair.body()).improved_plane(&other, start, goals, self.context)
    }

    /// A plane across the line between roughly the nearest points of a pair. Its gap is that of the bodies'
    /// bounding capsules if that is over `enough`, and otherwise that of their hulls.
    #[inline(always)]
    pub fn first_plane(&self, pair: Pair, enough: f64) -> SeparatingPlane {
        let capsule = |index: usize| {
            let body = &self.checker.bodies[index];
            (self.centers[index], self.frames[body.frame].rotation * body.spine, body.girth)
        };
        let (center, half, girth) = capsule(pair.body());
        let high = |normal: &Vec3| center.dot(normal) + half.dot(normal).abs() + girth;
        let (normal, low) = match pair {
            Pair::Bodies([_, other]) => {
                let (their_center, their_half, their_girth) = capsule(other as usize);
                let on_theirs = on_segment(&their_center, &their_half, &center);
                let on_ours = on_segment(&center, &half, &on_theirs);
                let normal = (on_segment(&their_center, &their_half, &on_ours) - on_ours)
                    .try_normalize(0.0)
                    .unwrap_or(Vec3::x());
                let low = their_center.dot(&normal) - their_half.dot(&normal).abs() - their_girth;
                let is_enough = low - high(&normal) > enough;
                (
                    normal,
                    if is_enough {
                        low
                    } else {
                        self.body_hull(other as usize).least_along(&normal)
                    },
                )
            }
            Pair::Obstacle { obstacle, .. } => {
                let theirs = self.obstacle_hull(obstacle as usize);
                let normal =
                    -theirs.facing(&on_segment(&center, &half, &theirs.facing(&center).0)).1;
                (normal, theirs.least_along(&normal))
            }
        };
        let mut gap = low - high(&normal);
        if gap <= enough {
            gap = gap.max(low + self.body_hull(pair.body()).least_along(&-normal));
        }
        SeparatingPlane { normal, gap: gap - 1e-14 * (low.abs() + center.amax()) }
    }

    pub fn shapes(&self, pair: Pair) -> [Placed<'a>; 2] {
        let of_body = |index: usize| {
            let body = &self.checker.bodies[index];
            let placed =
                Placed::new(&body.shape, &self.frames[body.frame].then(&body.origin).pose());
            Placed { radius: placed.radius + body.padding, ..placed }
        };
        match pair {
            Pair::Bodies(bodies) => bodies.map(|it| of_body(it as usize)),
            Pair::Obstacle { body, obstacle } => {
                [of_body(body as usize), self.world.colliders()[obstacle as usize].placed()]
            }
        }
    }
}
