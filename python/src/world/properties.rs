//! What a copy or a pickle keeps of an object, besides its shape.

use collision_lab::{Filter, Object, Pose};
use pyo3::prelude::*;

use crate::errors::Raise;

/// In Python it is a dictionary, which is only passed along. So a new property changes this file alone.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Properties {
    position: [f64; 3],
    rotation: [f64; 4],
    scale: f64,
    padding: f64,
    is_static: bool,
    groups: u32,
    mask: u32,
}

impl Properties {
    pub fn of(object: &Object) -> Self {
        Self {
            position: object.pose.position(),
            rotation: object.pose.rotation(),
            scale: object.scale,
            padding: object.padding,
            is_static: object.is_static,
            groups: object.filter.groups,
            mask: object.filter.mask,
        }
    }

    pub fn apply(self, object: Object) -> PyResult<Object> {
        Ok(object
            .with_pose(Pose::restored(self.position, self.rotation).raise()?)
            .with_scale(self.scale)
            .with_padding(self.padding)
            .with_static(self.is_static)
            .with_filter(Filter::new(self.groups, self.mask)))
    }
}
