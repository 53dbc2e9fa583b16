//! The assembly tree of a file: where each instance of a shape lies, and what holds it.

use std::ops::Range;

use nalgebra::Matrix4;

use super::parse::MAX_NAME;
use super::plain_text::printable;
use super::rounding::{DIRECTION_ROUNDING, decimal_rounding};
use crate::math::Vec3;
use crate::shape::mesh::soup::{Hierarchy, Node};

impl Hierarchy {
    /// Adds a node whose transform in its parent's coordinates is `local`, and returns its index.
    pub fn add(&mut self, parent: Option<usize>, name: &str, local: &Matrix4<f64>) -> usize {
        let above = parent.map_or(Matrix4::identity(), |parent| self.nodes[parent].matrix);
        let translation = Vec3::from_fn(|k, _| local[(k, 3)]);
        let linear = local.fixed_view::<3, 3>(0, 0);
        let is_axis_aligned =
            linear.iter().filter(|it| it.abs() > 1e-12 * linear.amax()).count() <= 3;
        let name: String = name.trim().chars().take(MAX_NAME).collect();
        self.nodes.push(Node {
            name: printable(&name),
            parent,
            matrix: above * local,
            translation_rounding: decimal_rounding(&[translation]) * greatest_scale(&above),
            rotation_rounding: if is_axis_aligned { 0.0 } else { DIRECTION_ROUNDING },
            shape: None,
        });
        self.nodes.len() - 1
    }

    /// Adds an instance of a shape, in the coordinates of `parent`.
    pub fn add_instance(&mut self, parent: Option<usize>, name: &str, shape: usize) -> &mut Node {
        let index = self.add(parent, name, &Matrix4::identity());
        self.nodes[index].shape = Some(shape);
        &mut self.nodes[index]
    }

    pub fn add_shape(&mut self, faces: Range<usize>) -> usize {
        self.shapes.push(faces);
        self.shapes.len() - 1
    }
}

/// The length of the longest of a transform's axes.
pub fn greatest_scale(matrix: &Matrix4<f64>) -> f64 {
    (0..3).map(|k| matrix.fixed_view::<3, 1>(0, k).norm()).fold(0.0, f64::max)
}
