//! Turns a file's instances into rigid placements of shared meshes.

use std::collections::HashMap;
use std::sync::Arc;

use geometry::bvh::surface::Fit;
use geometry::error::{Error, Result};
use geometry::files::{FileAssembly, greatest_scale};
use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::query::bodies::bodies;
use geometry::shape::mesh::sag::Faceting;
use nalgebra::{Matrix3, Matrix4, Rotation3, UnitQuaternion};
use rayon::prelude::*;

use super::options::Stop;
use super::part::PartShape;

/// Scales that agree to this fraction differ only by rounding.
const SAME_SCALE: f64 = 1e-5;

/// One body of an instance.
pub(super) struct Instance {
    /// The node in its file.
    pub node: usize,
    pub shape: Arc<PartShape>,
    pub placement: Pose,
    pub rounding: f64,
}

/// The meshes that a file needs: one for each shape at each scale.
pub(super) struct MeshPlan<'a> {
    file: &'a FileAssembly,
    conversion: Matrix4<f64>,
    /// A shape, and the stretch to apply to it.
    meshes: Vec<(usize, Matrix3<f64>)>,
    /// A node, its mesh and its rotation.
    nodes: Vec<(usize, usize, UnitQuaternion<f64>)>,
}

/// A rotation, and the stretch that comes before it. The stretch mirrors if the map does. A map that
/// flattens is all stretch.
fn polar_decomposition(linear: &Matrix3<f64>) -> (UnitQuaternion<f64>, Matrix3<f64>) {
    let mut rotation = linear * linear.determinant().signum() / linear.amax();
    for _ in 0..64 {
        let Some(inverse) = rotation.try_inverse() else { break };
        let next = (rotation + inverse.transpose()) / 2.0;
        if (std::mem::replace(&mut rotation, next) - next).amax() < 1e-12 {
            let quaternion = UnitQuaternion::from(Rotation3::from_matrix_unchecked(next));
            return (quaternion, next.transpose() * linear);
        }
    }
    (UnitQuaternion::identity(), *linear)
}

impl<'a> MeshPlan<'a> {
    /// `conversion` takes the file's coordinates to the check's.
    pub fn new(file: &'a FileAssembly, conversion: Matrix4<f64>) -> Self {
        let (mut meshes, mut nodes, mut known) = (Vec::new(), Vec::new(), HashMap::new());
        let unit = greatest_scale(&conversion);
        for (index, node) in file.nodes.iter().enumerate() {
            let Some(shape) = node.shape else { continue };
            let linear = (conversion * node.matrix).fixed_view::<3, 3>(0, 0).into_owned();
            let (rotation, mut stretch) = polar_decomposition(&linear);
            for plain in [unit, -unit].map(Matrix3::from_diagonal_element) {
                if (stretch - plain).amax() < SAME_SCALE * unit {
                    stretch = plain;
                }
            }
            let size = stretch.amax().max(f64::MIN_POSITIVE);
            let rounded = |value: f64| (value / SAME_SCALE).round() as i64;
            let key = (shape, rounded(libm::log(size)), (stretch / size).map(rounded));
            let mesh = *known.entry(key).or_insert_with(|| {
                meshes.push((shape, stretch));
                meshes.len() - 1
            });
            nodes.push((index, mesh, rotation));
        }
        Self { file, conversion, meshes, nodes }
    }

    pub fn triangle_count(&self) -> u64 {
        self.meshes.iter().map(|it| self.file.shapes[it.0].triangle_count()).sum()
    }

    /// With `split`, each shell of a shape is an instance.
    pub fn build(&self, fit: Fit, split: bool, stop: Stop) -> Result<Vec<Instance>> {
        let unit = greatest_scale(&self.conversion);
        let faceting =
            Faceting { deflections: self.file.deflections.map(|it| it.map(|it| it * unit)) };
        let build = |(shape, stretch): &(usize, Matrix3<f64>)| {
            if stop() {
                return Err(Error::interrupted("interrupted"));
            }
            let mesh = self.file.shapes[*shape].build(stretch, fit);
            let shells = Some(&mesh).filter(|_| split).map(bodies).filter(|it| it.len() > 1);
            let meshes = shells.unwrap_or_else(|| vec![mesh]).into_iter();
            Ok(Vec::from_iter(meshes.map(|mesh| PartShape::new(mesh, faceting))))
        };
        let shapes = self.meshes.par_iter().map(build).collect::<Result<Vec<_>>>()?;

        let mut instances = Vec::new();
        for &(node, mesh, rotation) in &self.nodes {
            let matrix = self.conversion * self.file.nodes[node].matrix;
            let (source, stretch) = self.meshes[mesh];
            // What the rigid placement leaves out of the matrix. It is made 0 at the mesh's centre.
            let rigid = rotation.to_rotation_matrix().into_inner();
            let residual = stretch.try_inverse().filter(|it| it.amax().is_finite());
            let residual = residual
                .map_or(Matrix3::zeros(), |it| matrix.fixed_view::<3, 3>(0, 0) * it - rigid);
            for shape in &shapes[mesh] {
                let position = Vec3::from_fn(|k, _| matrix[(k, 3)]) + residual * shape.mesh.center;
                instances.push(Instance {
                    node,
                    shape: shape.clone(),
                    placement: Pose::new(position.into(), rotation.coords.into())?,
                    rounding: self.file.shapes[source].rounding * greatest_scale(&matrix)
                        + residual.norm() * shape.mesh.radius,
                });
            }
        }
        Ok(instances)
    }
}
