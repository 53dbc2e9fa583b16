//! Dragging and throwing bodies with the mouse.

use geometry::error::{Error, Result};
use geometry::math::Vec3;

use crate::sim::rigid::Rigid;
use crate::sim::world::{Solver, World};
use crate::viewer::debug_draw;

/// A held body closes on the cursor, and loses its spin, at this rate per real second.
const FOLLOW_RATE: f64 = 15.0;
/// Without gravity, a thrown body crosses the arena in this many seconds.
const THROW_SECONDS: f64 = 0.8;

/// A ray from the eye through the cursor, in the scene's units.
#[derive(Clone, Copy)]
pub(crate) struct CursorRay {
    pub origin: Vec3,
    /// A unit vector.
    pub direction: Vec3,
}

/// A change to one body between two steps. Making it twice is the same as making it once.
#[derive(Clone, Copy)]
pub(super) struct BodyChange {
    body: usize,
    /// The body that it is a copy of, if it is new.
    original: Option<usize>,
    position: Option<Vec3>,
    velocity: Vec3,
    angular_velocity: Vec3,
}

/// A body that the mouse has taken hold of. It stays in the plane that faced the eye then.
pub(super) struct Grip {
    body: usize,
    /// The point that was taken, and the plane's normal.
    point: Vec3,
    normal: Vec3,
    /// Where the body's centre was then.
    start: Vec3,
    /// Where its centre is wanted, once the cursor has moved.
    target: Option<Vec3>,
}

/// Half the sides of the space in which a body's centre keeps it clear of the walls.
fn room(world: &World, rigid: &Rigid, body: usize) -> Vec3 {
    let collider = &rigid.colliders()[body];
    let half = Vec3::from(collider.aabb().sides()) / 2.0;
    (Vec3::from(world.settings.sides) / 2.0 - half).sup(&Vec3::zeros())
}

impl BodyChange {
    pub fn apply(&self, world: &mut World) -> Result<()> {
        let Solver::Rigid(rigid) = &mut world.solver else { return Ok(()) };
        if let Some(original) = self.original.filter(|_| self.body == rigid.bodies.len()) {
            rigid.add_copy(original)?;
        }
        let body = rigid.body_mut(self.body);
        (body.velocity, body.angular_velocity) = (self.velocity, self.angular_velocity);
        self.position.inspect(|&it| rigid.place(self.body, it, &world.settings));
        Ok(())
    }

    /// A copy of the chosen body, or else of the last that can move, thrown in along a ray.
    pub fn throw(world: &World, chosen: Option<usize>, ray: CursorRay) -> Result<Self> {
        let nothing = || Error::new("the scene has no moving body to throw a copy of");
        let rigid = world.solver.rigid().ok_or_else(nothing)?;
        let can_move = |&at: &usize| rigid.colliders().get(at).is_some_and(|it| !it.is_static);
        let mut candidates = chosen.into_iter().chain((0..rigid.bodies.len()).rev());
        let original = candidates.find(can_move).ok_or_else(nothing)?;
        let (room, CursorRay { origin, direction }) = (room(world, rigid, original), ray);
        let entries = (0..3).filter(|&k| direction[k] != 0.0);
        let entries = entries.map(|k| (-room[k].copysign(direction[k]) - origin[k]) / direction[k]);
        let position = (origin + direction * entries.fold(0.0, f64::max)).sup(&-room).inf(&room);
        let length = Vec3::from(world.settings.sides).max();
        let gravity = Vec3::from(world.settings.gravity);
        let speed = (length / THROW_SECONDS).max((gravity.norm() * length).sqrt());
        // It is lobbed, so that it comes down on what the cursor is on.
        let range = debug_draw::pick(rigid, position, direction).map_or(0.0, |hit| hit.1);
        Ok(Self {
            body: rigid.bodies.len(),
            original: Some(original),
            position: Some(position),
            velocity: direction * speed - gravity * (range / speed / 2.0),
            angular_velocity: Vec3::zeros(),
        })
    }
}

impl Grip {
    /// Of the body under the cursor, unless it is fixed.
    pub fn take(world: &World, CursorRay { origin, direction }: CursorRay) -> Option<Self> {
        let rigid = world.solver.rigid()?;
        let (body, distance) = debug_draw::pick(rigid, origin, direction)?;
        let collider = &rigid.colliders()[body];
        let (point, start) = (origin + direction * distance, collider.pose.position);
        (!collider.is_static).then_some(Self {
            body,
            point,
            normal: direction,
            start,
            target: None,
        })
    }

    pub fn aim(&mut self, CursorRay { origin, direction }: CursorRay) {
        let distance = (self.point - origin).dot(&self.normal) / direction.dot(&self.normal);
        if distance.is_finite() {
            self.target = Some(self.start + (origin + direction * distance - self.point));
        }
    }

    /// While the scene plays at a `speed`, the body is steered by its velocity, so that it pushes others
    /// and flies on when it is let go. While it is paused, the body is put in its place.
    pub fn change(&self, world: &World, speed: Option<f64>) -> Option<BodyChange> {
        let rigid = world.solver.rigid()?;
        let (body, state) = (self.body, rigid.bodies.get(self.body)?);
        let room = room(world, rigid, body);
        let target = self.target?.sup(&-room).inf(&room);
        let (velocity, angular_velocity) = (state.velocity, state.angular_velocity);
        let change =
            BodyChange { body, original: None, position: None, velocity, angular_velocity };
        let Some(speed) = speed else {
            return Some(BodyChange { position: Some(target), ..change });
        };
        let (dt, gravity) = (world.settings.dt, Vec3::from(world.settings.gravity));
        let share = (FOLLOW_RATE * dt / speed).min(0.5);
        let offset = target - rigid.colliders()[body].pose.position;
        Some(BodyChange {
            velocity: offset * (share / dt) - gravity * (dt / 2.0),
            angular_velocity: angular_velocity * (1.0 - share),
            ..change
        })
    }
}
