//! Building a simulation in code, and acting on its bodies between steps.

use geometry::broad_phase::{BroadPhaseKind, BroadPhaseOptions};
use geometry::error::{Error, Result};
use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::shape::any::Shape;
use geometry::shape::collider::Collider;

use super::new_body::{NewBody, POSITIVE, number, vector};
use super::rigid::{Body, BodyShape, Material, Rigid};
use super::settings::{Continuity, Integrator, Response, Settings};
use super::state::BodyState;
use super::world::{Solver, World};
use crate::contenders::kind::NarrowPhaseKind;

/// The settings of [`World::empty`]. Each is the scene key of the same name.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct WorldOptions {
    /// By default there is none.
    pub gravity: [f64; 3],
    /// By default 0.01 s.
    pub dt: f64,
    /// The sides of the arena, which is a scene's `box`. By default there are no walls.
    pub arena: Option<[f64; 3]>,
    /// By default each body takes as many as it needs.
    pub substeps: Option<u32>,
    /// By default bodies at rest sleep.
    pub sleep: bool,
}

impl Default for WorldOptions {
    fn default() -> Self {
        Self { gravity: [0.0; 3], dt: 0.01, arena: None, substeps: None, sleep: true }
    }
}

impl WorldOptions {
    /// The same with `gravity`.
    pub fn with_gravity(self, gravity: [f64; 3]) -> Self {
        Self { gravity, ..self }
    }

    /// The same with `dt`.
    pub fn with_dt(self, dt: f64) -> Self {
        Self { dt, ..self }
    }

    /// The same with `arena`.
    pub fn with_arena(self, arena: [f64; 3]) -> Self {
        Self { arena: Some(arena), ..self }
    }

    /// The same with `substeps`.
    pub fn with_substeps(self, substeps: u32) -> Self {
        Self { substeps: Some(substeps), ..self }
    }

    /// The same with `sleep`.
    pub fn with_sleep(self, sleep: bool) -> Self {
        Self { sleep, ..self }
    }

    fn settings(self) -> Result<Settings> {
        let Self { gravity, dt, arena, substeps, sleep } = self;
        arena
            .into_iter()
            .flatten()
            .try_for_each(|side| number("arena", side, POSITIVE).map(drop))?;
        number("substeps", substeps.unwrap_or(1).into(), 1.0..=1e4)?;
        Ok(Settings {
            seed: 1,
            dt: number("dt", dt, POSITIVE)?,
            substeps: substeps.unwrap_or(1),
            adapts_substeps: substeps.is_none(),
            sides: arena.unwrap_or([f64::INFINITY; 3]),
            gravity: vector("gravity", gravity)?.into(),
            broad_phase: BroadPhaseKind::Auto,
            broad_settings: BroadPhaseOptions::default(),
            aabb_test: true,
            narrow_phase: NarrowPhaseKind::Mesh,
            integrator: Integrator::Midpoint,
            response: Response::Impulse,
            reverse_spin: true,
            sleep,
            continuous: Continuity::Auto,
            audit_tunnelling: false,
        })
    }
}

/// These act on the rigid bodies of any world, which they name by [`BodyState::id`]. Vectors and points
/// are in world coordinates. Each wakes what it disturbs, and an error changes nothing.
///
/// ```
/// use collision_lab::{NewBody, Pose, Shape, World, WorldOptions};
///
/// let mut world = World::empty(WorldOptions::default().with_gravity([0.0, 0.0, -9.81]))?;
/// world.add_body(NewBody::new(Shape::half_space([0.0, 0.0, 1.0])?).with_fixed(true))?;
/// let ball = NewBody::new(Shape::sphere(0.03)?).with_mass(0.17);
/// let ball = world.add_body(ball.with_pose(Pose::from_position([0.0, 0.0, 0.03])?))?;
/// world.apply_impulse(ball, [0.17, 0.0, 0.0], None)?;
/// for _ in 0..100 {
///     world.step()?;
/// }
/// // It slides until it rolls, at 5/7 of its first speed.
/// assert!((world.body(ball)?.velocity[0] - 5.0 / 7.0).abs() < 1e-6);
/// # Ok::<(), collision_lab::Error>(())
/// ```
impl World {
    /// A world of rigid-body physics (`response = "impulse"`) with no bodies yet.
    pub fn empty(options: WorldOptions) -> Result<Self> {
        let settings = options.settings()?;
        let rigid = Rigid::new(&settings, Vec::new(), Vec::new(), Vec::new(), Vec::new());
        Ok(Self { settings, solver: Solver::Rigid(rigid.into()), steps_done: 0 })
    }

    /// Returns its id, which no other body of this world ever has.
    pub fn add_body(&mut self, new: NewBody) -> Result<u32> {
        let is_impulse = self.settings.response == Response::Impulse;
        let rigid = self.rigid_solver()?;
        let material = Material {
            friction: number("friction", new.friction, 0.0..=100.0)?,
            restitution: number("restitution", new.restitution, 0.0..=1.0)?,
            rolling_resistance: number("rolling_resistance", new.rolling_resistance, 0.0..=100.0)?,
        };
        // Spheres of all sizes share one shape.
        let (source, scale) = match BodyShape::is_ball(&new.shape) {
            true => (Shape::sphere(1.0)?, new.shape.radius()),
            false => (new.shape, 1.0),
        };
        let known = rigid.shape_index(&source);
        let made = match (known, source.as_mesh()) {
            (Some(_), _) => None,
            _ if is_impulse => Some(BodyShape::exact(source)),
            (_, Some(mesh)) => Some(BodyShape::of(mesh.clone(), false, false)),
            _ => {
                return Err(Error::at(
                    "shape",
                    "under response = \"reflect\" a body must be a mesh",
                ));
            }
        };
        let index = known.unwrap_or(rigid.shapes.len());
        let shape = made.as_ref().unwrap_or_else(|| &rigid.shapes[index]);
        let natural = shape.mass(scale, number("density", new.density, POSITIVE)?);
        if natural <= 0.0 && !new.is_fixed {
            return Err(
                Error::at("shape", "it has no mass, so it cannot move").with_help("make it fixed")
            );
        }
        let body = Body {
            velocity: vector("velocity", new.velocity)?,
            angular_velocity: vector("angular_velocity", new.angular_velocity)?,
            mass: new.mass.map_or(Ok(natural), |mass| number("mass", mass, 1e-30..=1e30))?,
            shape: index as u32,
        };
        let shape = shape.geometry.clone();
        let position = new.pose.position + new.pose.rotation * shape.pivot * scale;
        let pose = Pose { position, ..new.pose };
        rigid.add(
            Collider { scale, shape, slot: 0, is_static: new.is_fixed, pose },
            body,
            material,
            made,
        )
    }

    /// The other bodies keep their ids and their order. It takes time in proportion to their number.
    pub fn remove_body(&mut self, id: u32) -> Result<()> {
        let settings = self.settings;
        self.find(id).map(|(rigid, at)| rigid.remove(at, &settings))
    }

    /// One of the [`bodies`](Self::bodies).
    pub fn body(&self, id: u32) -> Result<BodyState> {
        let rigid = self.solver.rigid().ok_or_else(no_bodies)?;
        rigid.index_of(id).map(|at| BodyState::of(rigid, at))
    }

    /// Puts a body somewhere at once. To push others along, give it a velocity instead.
    pub fn set_pose(&mut self, id: u32, pose: Pose) -> Result<()> {
        self.find(id).map(|(rigid, at)| rigid.set_pose(at, pose))
    }

    /// Of its centre of mass.
    pub fn set_velocity(&mut self, id: u32, velocity: [f64; 3]) -> Result<()> {
        let velocity = vector("velocity", velocity)?;
        self.find(id).map(|(rigid, at)| rigid.body_mut(at).velocity = velocity)
    }

    /// In radians per second.
    pub fn set_angular_velocity(&mut self, id: u32, angular_velocity: [f64; 3]) -> Result<()> {
        let spin = vector("angular_velocity", angular_velocity)?;
        self.find(id).map(|(rigid, at)| rigid.body_mut(at).angular_velocity = spin)
    }

    /// Adds a force for the next step only, at a point or else at the centre of mass.
    pub fn apply_force(&mut self, id: u32, force: [f64; 3], point: Option<[f64; 3]>) -> Result<()> {
        let (rigid, at) = self.find(id)?;
        about_center(rigid, at, vector("force", force)?, point).map(|it| rigid.add_force(at, it))
    }

    /// Adds a torque for the next step only.
    pub fn apply_torque(&mut self, id: u32, torque: [f64; 3]) -> Result<()> {
        let torque = vector("torque", torque)?;
        self.find(id).map(|(rigid, at)| rigid.add_force(at, [Vec3::zeros(), torque]))
    }

    /// Changes a body's momentum at once, at a point or else at the centre of mass.
    pub fn apply_impulse(
        &mut self,
        id: u32,
        impulse: [f64; 3],
        point: Option<[f64; 3]>,
    ) -> Result<()> {
        let (rigid, at) = self.find(id)?;
        about_center(rigid, at, vector("impulse", impulse)?, point)
            .map(|it| rigid.add_impulse(at, it))
    }

    /// Changes a body's angular momentum at once.
    pub fn apply_angular_impulse(&mut self, id: u32, impulse: [f64; 3]) -> Result<()> {
        let impulse = vector("impulse", impulse)?;
        self.find(id).map(|(rigid, at)| rigid.add_impulse(at, [Vec3::zeros(), impulse]))
    }

    fn rigid_solver(&mut self) -> Result<&mut Rigid> {
        if let Solver::Rigid(rigid) = &mut self.solver { Ok(rigid) } else { Err(no_bodies()) }
    }

    fn find(&mut self, id: u32) -> Result<(&mut Rigid, usize)> {
        let rigid = self.rigid_solver()?;
        rigid.index_of(id).map(|at| (rigid, at))
    }
}

fn no_bodies() -> Error {
    Error::new("a world of particles or boids has no rigid bodies")
}

/// A vector at a point, as itself and its moment about a body's centre of mass.
fn about_center(
    rigid: &Rigid,
    at: usize,
    push: Vec3,
    point: Option<[f64; 3]>,
) -> Result<[Vec3; 2]> {
    let center = rigid.colliders()[at].pose.position;
    let arm = point.map_or(Ok(center), |point| vector("point", point))? - center;
    Ok([push, arm.cross(&push)])
}
