//! The description of a rigid body that is added to a world.

use std::ops::RangeInclusive;

use geometry::error::{Error, Result};
use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::shape::any::Shape;

/// A rigid body for [`World::add_body`](crate::World::add_body). The defaults and the limits are those of a
/// scene's `[[bodies]]`, but it starts at rest at the origin.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewBody {
    /// A half-space or a point cloud must be fixed.
    pub shape: Shape,
    /// Of the shape's own origin.
    pub pose: Pose,
    /// Of its centre of mass.
    pub velocity: [f64; 3],
    /// In world axes, in radians per second.
    pub angular_velocity: [f64; 3],
    /// If it is given, it takes the place of the density.
    pub mass: Option<f64>,
    /// Mass per unit volume, or per unit area for an open mesh.
    pub density: f64,
    /// The Coulomb friction coefficient.
    pub friction: f64,
    /// The coefficient of restitution.
    pub restitution: f64,
    /// The force against rolling, as a fraction of the normal force.
    pub rolling_resistance: f64,
    /// A fixed body keeps its velocities, whatever it hits.
    pub is_fixed: bool,
}

impl NewBody {
    /// It takes a [`Shape`], a [`Mesh`](crate::Mesh), or an `Arc` of a mesh to share.
    pub fn new(shape: impl Into<Shape>) -> Self {
        Self {
            shape: shape.into(),
            pose: Pose::default(),
            velocity: [0.0; 3],
            angular_velocity: [0.0; 3],
            mass: None,
            density: 1.0,
            friction: 0.5,
            restitution: 0.5,
            rolling_resistance: 0.0,
            is_fixed: false,
        }
    }

    /// The same with `pose`.
    pub fn with_pose(self, pose: Pose) -> Self {
        Self { pose, ..self }
    }

    /// The same with `velocity`.
    pub fn with_velocity(self, velocity: [f64; 3]) -> Self {
        Self { velocity, ..self }
    }

    /// The same with `angular_velocity`.
    pub fn with_angular_velocity(self, angular_velocity: [f64; 3]) -> Self {
        Self { angular_velocity, ..self }
    }

    /// The same with `mass`.
    pub fn with_mass(self, mass: f64) -> Self {
        Self { mass: Some(mass), ..self }
    }

    /// The same with `density`.
    pub fn with_density(self, density: f64) -> Self {
        Self { density, ..self }
    }

    /// The same with `friction`.
    pub fn with_friction(self, friction: f64) -> Self {
        Self { friction, ..self }
    }

    /// The same with `restitution`.
    pub fn with_restitution(self, restitution: f64) -> Self {
        Self { restitution, ..self }
    }

    /// The same with `rolling_resistance`.
    pub fn with_rolling_resistance(self, rolling_resistance: f64) -> Self {
        Self { rolling_resistance, ..self }
    }

    /// The same with `is_fixed`.
    pub fn with_fixed(self, is_fixed: bool) -> Self {
        Self { is_fixed, ..self }
    }
}

pub(super) const POSITIVE: RangeInclusive<f64> = 1e-9..=1e9;

pub(super) fn number(name: &str, value: f64, limits: RangeInclusive<f64>) -> Result<f64> {
    let (low, high) = (limits.start(), limits.end());
    match limits.contains(&value) {
        true => Ok(value),
        false => Err(Error::at(
            name,
            format_args!("expected a number from {low:e} to {high:e}, found {value:?}"),
        )),
    }
}

pub(super) fn vector(name: &str, value: [f64; 3]) -> Result<Vec3> {
    value.into_iter().try_for_each(|part| number(name, part, -1e30..=1e30).map(drop))?;
    Ok(value.into())
}
