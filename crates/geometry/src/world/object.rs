//! The description of an object.

use super::filter::Filter;
use crate::error::Result;
use crate::math::limits::check_length;
use crate::math::pose::{Pose, check_scale};
use crate::shape::any::Shape;
use crate::shape::collider::{Collider, SharedShape};

/// A shared shape that is scaled about its own origin, posed and then padded, with its filter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Object {
    /// Any number of objects may share it.
    pub shape: Shape,
    /// From the scaled shape's coordinates to the world's.
    pub pose: Pose,
    /// Uniform, from 1e-9 to 1e9.
    pub scale: f64,
    /// The object takes in every point within this distance of its shape, in every question. It is in
    /// world units, from 0 to 1e30.
    pub padding: f64,
    /// Two static objects of one world are never tested against each other.
    pub is_static: bool,
    /// Its groups and mask.
    pub filter: Filter,
}

impl Object {
    /// A moving object at the origin, at scale 1, that meets all others. It takes a [`Shape`], a
    /// [`Mesh`](crate::Mesh), or an `Arc` of a mesh to share.
    pub fn new(shape: impl Into<Shape>) -> Self {
        let (pose, filter) = Default::default();
        Self { shape: shape.into(), pose, scale: 1.0, padding: 0.0, is_static: false, filter }
    }

    /// The same object at `pose`.
    pub fn with_pose(self, pose: Pose) -> Self {
        Self { pose, ..self }
    }

    /// The same object at `scale`.
    pub fn with_scale(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    /// The same object with `padding`.
    pub fn with_padding(self, padding: f64) -> Self {
        Self { padding, ..self }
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
        Self { shape: shape.source.clone(), pose, scale, padding: shape.padding, is_static, filter }
    }

    pub(super) fn collider(&self) -> Result<Collider> {
        let padding = check_length("padding", self.padding)?;
        Ok(Collider {
            pose: self.pose,
            scale: check_scale(self.scale)?,
            shape: SharedShape { padding, ..SharedShape::of(self.shape.clone()) }.into(),
            slot: 0,
            is_static: self.is_static,
        })
    }
}
