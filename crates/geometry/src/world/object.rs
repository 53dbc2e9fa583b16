//! The description of an object.

use std::sync::Arc;

use super::filter::Filter;
use crate::error::Result;
use crate::math::pose::{Pose, check_scale};
use crate::shape::collider::{Collider, Shape};
use crate::shape::mesh::Mesh;

/// A shared mesh that is scaled about its own origin and then posed, with its filter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Object {
    /// Any number of objects may share it.
    pub mesh: Arc<Mesh>,
    /// From the scaled mesh's coordinates to the world's.
    pub pose: Pose,
    /// Uniform, from 1e-9 to 1e9.
    pub scale: f64,
    /// Two static objects of one world are never tested against each other.
    pub is_static: bool,
    /// Its groups and mask.
    pub filter: Filter,
}

impl Object {
    /// A moving object at the origin, at scale 1, that meets all others. It takes a [`Mesh`], or an
    /// `Arc` of one to share.
    pub fn new(mesh: impl Into<Arc<Mesh>>) -> Self {
        let (pose, filter) = Default::default();
        Self { mesh: mesh.into(), pose, scale: 1.0, is_static: false, filter }
    }

    /// The same object at `pose`.
    pub fn with_pose(self, pose: Pose) -> Self {
        Self { pose, ..self }
    }

    /// The same object at `scale`.
    pub fn with_scale(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    /// The same object, static or moving.
    pub fn with_static(self, is_static: bool) -> Self {
        Self { is_static, ..self }
    }

    /// The same object with `filter`.
    pub fn with_filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    pub(super) fn of(collider: &Collider, filter: Filter) -> Self {
        let Collider { pose, scale, ref shape, is_static, .. } = *collider;
        Self { mesh: shape.mesh.clone(), pose, scale, is_static, filter }
    }

    pub(super) fn collider(&self) -> Result<Collider> {
        Ok(Collider {
            pose: self.pose,
            scale: check_scale(self.scale)?,
            shape: Shape::of(self.mesh.clone()).into(),
            slot: 0,
            is_static: self.is_static,
        })
    }
}
