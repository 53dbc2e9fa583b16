//! A body as the solver of its region sees it: its own copy of all that a sub-step needs.

use geometry::math::Vec3;
use geometry::math::aabb::Aabb;
use geometry::math::pose::Pose;
use geometry::shape::collider::Collider;

use super::sleep_state::SleepState;
use crate::sim::rigid::body::Body;
use crate::sim::rigid::integrator;
use crate::sim::rigid::shape::BodyShape;
use crate::sim::rigid::tumble::tumble;
use crate::sim::settings::Settings;

/// A bound leaves this fraction of a body's size for what its neighbours may do to it.
const SLACK: f64 = 0.04;
/// Position correction moves no point by more than this fraction of the size in a sub-step.
const MAX_CORRECTION: f64 = 0.2;
/// With automatic sub-steps, a free rotation is taken in parts of this many radians, up to so many.
const TUMBLE_ANGLE: f64 = 0.25;
const MAX_TUMBLES: f64 = 64.0;

/// What acts on a body throughout a step, besides its contacts.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    /// From gravity and the applied force.
    pub acceleration: Vec3,
    /// Its magnitude.
    pub pull: f64,
    pub torque: Vec3,
}

/// How a body's rotation moves its surface.
#[derive(Clone, Copy, Default)]
pub(super) struct Turning {
    /// See [`Collider::visible_spin`].
    pub spin: Vec3,
    /// Bounds on the speed and on the acceleration that it gives any point.
    pub speed: f64,
    pub acceleration: f64,
}

/// What its contacts do to a body.
#[derive(Clone, Copy, Default)]
pub(super) struct BodyUpdate {
    /// Its new linear and angular velocity, if any contact pushed it.
    pub velocity: Option<[Vec3; 2]>,
    /// A translation and a rotation.
    pub correction: Option<[Vec3; 2]>,
}

/// All that a sub-step changes.
#[derive(Clone, Copy, Default)]
pub(super) struct Kinematics {
    pub pose: Pose,
    pub velocity: Vec3,
    pub angular_velocity: Vec3,
}

pub(super) struct Participant {
    /// Its index among the bodies, or its number as a wall.
    pub id: u32,
    pub collider: Collider,
    pub body: Body,
    pub sleep: SleepState,
    pub load: Load,
    /// What the broad phase saw. The region holds all that the body can meet within it.
    pub bound: Aabb,
    /// As it stands, and throughout the coming sub-step.
    pub aabb: Aabb,
    pub swept: Aabb,
    pub turning: Turning,
    /// Whether it is an exact sphere.
    pub is_ball: bool,
    /// Whether a contact pushed it in the last sub-step.
    pub is_held: bool,
    /// Where this sub-step began.
    pub start: Kinematics,
    pub update: BodyUpdate,
    /// How far it can fall from rest in this sub-step.
    pub fall: f64,
    /// How far its rotation can move a point in this sub-step. Once it has moved, how far that did.
    pub turned: f64,
}

impl Turning {
    pub fn of(collider: &Collider, body: &Body, shapes: &[BodyShape]) -> Self {
        let spin = collider.visible_spin(&body.angular_velocity);
        if spin == Vec3::zeros() {
            return Self::default();
        }
        // A rod's spin about its own length moves it very little.
        let principal = shapes[body.shape as usize].principal();
        let by_axis = ((collider.pose.rotation * principal.axes).inverse() * spin).abs();
        let speeds = by_axis.component_mul(&principal.radii) * collider.scale;
        let (rate, radius) = (spin.norm(), collider.bounding_radius());
        Self {
            spin,
            speed: speeds.sum().min(rate * radius),
            acceleration: speeds.dot(&by_axis).min(rate * rate * radius),
        }
    }
}

impl Participant {
    pub fn new(
        id: u32,
        collider: &Collider,
        body: &Body,
        sleep: SleepState,
        load: Load,
        shapes: &[BodyShape],
    ) -> Self {
        let aabb = collider.aabb();
        Self {
            id,
            collider: collider.clone(),
            body: body.clone(),
            sleep,
            load,
            bound: aabb,
            aabb,
            swept: aabb,
            turning: Turning::of(collider, body, shapes),
            is_ball: BodyShape::is_ball(&collider.shape.source),
            is_held: false,
            start: Kinematics::default(),
            update: BodyUpdate::default(),
            fall: 0.0,
            turned: 0.0,
        }
    }

    pub fn kinematics(&self) -> Kinematics {
        let Body { velocity, angular_velocity, .. } = self.body;
        Kinematics { pose: self.collider.pose, velocity, angular_velocity }
    }

    /// Takes back a sub-step.
    pub fn rewind(&mut self, shapes: &[BodyShape]) {
        let Kinematics { pose, velocity, angular_velocity } = self.start;
        self.collider.pose = pose;
        (self.body.velocity, self.body.angular_velocity) = (velocity, angular_velocity);
        self.measure(shapes);
    }

    /// Call it after any change of pose or velocity.
    pub fn measure(&mut self, shapes: &[BodyShape]) {
        self.aabb = self.collider.aabb();
        self.turning = Turning::of(&self.collider, &self.body, shapes);
    }

    /// The arm of a contact. An exact ball's lies along the normal, wherever the point was found.
    #[inline]
    pub fn arm(&self, found: Vec3, normal: &Vec3) -> Vec3 {
        if self.is_ball { normal * normal.dot(&found) } else { found }
    }

    /// The velocity of its point at `arm` from its position.
    pub fn velocity_at(&self, arm: &Vec3) -> Vec3 {
        self.body.velocity + self.body.angular_velocity.cross(arm)
    }

    /// How far its rotation can move a point.
    pub fn turn_travel(&self, dt: f64) -> f64 {
        (self.turning.speed * dt).min(2.0 * self.collider.bounding_radius())
    }

    /// An AABB around every pose that it may have in this time, with its contact margin.
    pub fn swept_aabb(&self, dt: f64) -> Aabb {
        let turn = if self.collider.shape.is_sphere { 0.0 } else { self.turn_travel(dt) };
        let margin = if self.collider.is_static { 0.0 } else { self.collider.contact_margin() };
        let Aabb { min, max, .. } = self.aabb.inflated(margin + turn + self.load.pull * dt * dt);
        let motion = self.body.velocity * dt;
        let (back, on) = (motion.inf(&Vec3::zeros()), motion.sup(&Vec3::zeros()));
        Aabb::new((Vec3::from(min) + back).into(), (Vec3::from(max) + on).into())
    }

    /// The same, with room for it to be pushed or to bounce back.
    pub fn generous_bound(&self, dt: f64) -> Aabb {
        let rebound = (self.body.velocity.norm() * dt / 2.0).min(self.collider.bounding_radius());
        let room =
            if self.collider.is_static { 0.0 } else { SLACK * self.collider.size() + rebound };
        self.swept_aabb(dt).inflated(room)
    }

    /// Moves it through a sub-step, as its `update` says.
    pub fn advance(&mut self, shapes: &[BodyShape], settings: &Settings, dt: f64) {
        let Self { collider, body, load, update, .. } = self;
        if collider.is_static {
            return collider.pose = body.kinematic_pose(&collider.pose, dt);
        }
        let Some(velocity) = update.velocity else {
            fly(collider, body, load, shapes, settings, dt);
            return self.correct();
        };
        [body.velocity, body.angular_velocity] = velocity;
        collider.pose.position += body.velocity * dt;
        let principal = shapes[body.shape as usize].principal();
        tumble(&mut collider.pose.rotation, &mut body.angular_velocity, principal, dt);
        self.correct();
    }

    pub fn limit_correction(&mut self, share: f64) {
        if let Some([translation, rotation]) = &mut self.update.correction {
            let travel = translation.norm() + rotation.norm() * self.collider.bounding_radius();
            let factor = share * (MAX_CORRECTION * self.collider.size() / travel).min(1.0);
            (*translation, *rotation) = (*translation * factor, *rotation * factor);
        }
    }

    fn correct(&mut self) {
        if let Some([translation, rotation]) = self.update.correction {
            // The angular velocity turns with the body, which keeps its kinetic energy.
            let (pose, turn) =
                (&mut self.collider.pose, geometry::math::pose::rotation_by(rotation));
            *pose = Pose { position: pose.position + translation, rotation: turn * pose.rotation };
            pose.rotation.renormalize_fast();
            self.body.angular_velocity = turn * self.body.angular_velocity;
        }
    }
}

/// Moves a body that nothing touches.
pub(super) fn fly(
    collider: &mut Collider,
    body: &mut Body,
    load: &Load,
    shapes: &[BodyShape],
    settings: &Settings,
    dt: f64,
) {
    let position = &mut collider.pose.position;
    [*position, body.velocity] = integrator::translated(
        settings.integrator,
        *position,
        body.velocity,
        &load.acceleration,
        dt,
    );
    let shape = &shapes[body.shape as usize];
    let parts = match settings.adapts_substeps {
        true => (body.angular_velocity.norm() * dt / TUMBLE_ANGLE).ceil().clamp(1.0, MAX_TUMBLES),
        false => 1.0,
    };
    let (part, half_kick) = (dt / parts, load.torque * (dt / parts / 2.0));
    for _ in 0..parts as u32 {
        body.add_angular_impulse(collider, shape, &half_kick);
        tumble(&mut collider.pose.rotation, &mut body.angular_velocity, shape.principal(), part);
        body.add_angular_impulse(collider, shape, &half_kick);
    }
}

/// The distance between two AABBs along the axis that parts them most, or 0.
#[inline]
pub(super) fn aabb_gap(a: &Aabb, b: &Aabb) -> f64 {
    let mut most = 0.0;
    for k in 0..3 {
        for gap in [a.min[k] - b.max[k], b.min[k] - a.max[k]] {
            most = if gap > most { gap } else { most };
        }
    }
    most
}
