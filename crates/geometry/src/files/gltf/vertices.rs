//! A glTF primitive's vertex positions, after morphing and linear blend skinning.

use nalgebra::Matrix4;

use super::accessors::{Accessors, Elements, checked_index};
use super::document::Primitive;
use crate::math::Vec3;

/// How a node deforms and places its mesh.
pub(super) struct Deformation<'a> {
    pub morph_weights: &'a [f64],
    /// If the node has a skin, these replace its own transform.
    pub joint_matrices: Option<&'a [Matrix4<f64>]>,
    pub transform: Matrix4<f64>,
}

pub(super) struct Vertices<'a> {
    deformation: &'a Deformation<'a>,
    positions: Elements<3>,
    /// The weight and the displacements of each morph target that has an effect.
    targets: Vec<(f64, Elements<3>)>,
    /// Each set of four joints per vertex, with their weights.
    influences: Vec<[Elements<4>; 2]>,
}

impl<'a> Vertices<'a> {
    /// `None` if the primitive has no positions.
    pub fn new(
        accessors: &mut Accessors,
        primitive: &Primitive,
        deformation: &'a Deformation<'a>,
    ) -> Result<Option<Self>, String> {
        let Some(positions) = accessors.attribute(primitive, "POSITION")? else { return Ok(None) };
        let mut targets = Vec::new();
        for (target, &weight) in primitive.targets.iter().zip(deformation.morph_weights) {
            if let Some(&index) = target.get("POSITION").filter(|_| weight != 0.0) {
                targets.push((weight, accessors.get(index)?));
            }
        }
        let mut influences = Vec::new();
        for set in (0..).take_while(|_| deformation.joint_matrices.is_some()) {
            let joints = accessors.attribute(primitive, &format!("JOINTS_{set}"))?;
            match (joints, accessors.attribute(primitive, &format!("WEIGHTS_{set}"))?) {
                (Some(joints), Some(weights)) => influences.push([joints, weights]),
                (None, None) => break,
                _ => return Err(format!("it has only one of JOINTS_{set} and WEIGHTS_{set}")),
            }
        }
        let mut lengths = (targets.iter().map(|it| it.1.len()))
            .chain(influences.iter().flatten().map(|it| it.len()));
        if lengths.any(|length| length < positions.len()) {
            return Err("a morph target or a skinning attribute is shorter than POSITION".into());
        }
        Ok(Some(Self { deformation, positions, targets, influences }))
    }

    pub fn count(&self) -> usize {
        self.positions.len()
    }

    /// A vertex's position in the world, and whether its transform mirrors it.
    pub fn place(&self, index: f64) -> Result<(Vec3, bool), String> {
        let index = checked_index("vertex", index, self.count())?;
        let mut position = Vec3::from(self.positions[index]);
        for (weight, displacements) in &self.targets {
            position += *weight * Vec3::from(displacements[index]);
        }
        let matrix = match self.deformation.joint_matrices {
            Some(joints) if !self.influences.is_empty() => self.blend(joints, index)?,
            _ => self.deformation.transform,
        };
        let is_mirrored = matrix.fixed_view::<3, 3>(0, 0).determinant() < 0.0;
        Ok(((matrix * position.push(1.0)).xyz(), is_mirrored))
    }

    /// Quantised weights add up to only about 1, so they are divided by their sum.
    fn blend(&self, matrices: &[Matrix4<f64>], index: usize) -> Result<Matrix4<f64>, String> {
        let (mut sum, mut total) = (Matrix4::zeros(), 0.0);
        for [joints, weights] in &self.influences {
            for (joint, weight) in joints[index].into_iter().zip(weights[index]) {
                if weight != 0.0 {
                    sum += weight * matrices[checked_index("joint", joint, matrices.len())?];
                    total += weight;
                }
            }
        }
        if total > 0.0 {
            Ok(sum / total)
        } else {
            Err(format!("vertex {index} has no joint weight"))
        }
    }
}
