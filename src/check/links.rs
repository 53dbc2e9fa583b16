//! A robot's links as the parts of an assembly. Their meshes serve only for names and pictures.

use std::path::Path;

use geometry::error::{Error, Result};
use geometry::files::FileAssembly;
use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::shape::any::{Core, Shape};
use geometry::shape::mesh::Mesh;
use geometry::shape::mesh::sag::Faceting;
use geometry::shape::mesh::soup::Node;
use nalgebra::Matrix4;

use super::instances::Instance;
use super::options::Check;
use super::part::PartShape;
use crate::robot::{Robot, RobotOptions};

/// The segments around a round shape in a picture.
const SEGMENTS: u32 = 40;

pub(super) struct RobotLinks {
    pub robot: Robot,
    /// Those that have a collision shape. They are the assembly's first parts.
    pub links: Vec<usize>,
}

impl RobotLinks {
    pub fn load(urdf: &Path, check: &Check) -> Result<Self> {
        let options = RobotOptions {
            srdf: check.srdf.clone(),
            package_dirs: check.package_dirs.clone(),
            floating_base: false,
        };
        let robot = Robot::load_with(urdf, &options)?;
        let links =
            Vec::from_iter((0..robot.links().len()).filter(|&link| !robot.shapes(link).is_empty()));
        match links.is_empty() {
            true => Err(Error::at(
                urdf.display(),
                "no link has a <collision> element, so there is nothing to check",
            )),
            false => Ok(Self { robot, links }),
        }
    }

    /// As a file with a node for each link.
    pub fn content(&self) -> FileAssembly {
        let node = |&link: &usize| Node {
            name: self.robot.links()[link].clone(),
            parent: None,
            matrix: Matrix4::identity(),
            translation_rounding: 0.0,
            rotation_rounding: 0.0,
            shape: Some(link),
        };
        let nodes = self.links.iter().map(node).collect();
        FileAssembly {
            shapes: Vec::new(),
            nodes,
            unit: Some("metre"),
            deflections: None,
            notes: Vec::new(),
        }
    }

    /// Each link's shapes as one mesh in its own frame, with `scale` units to the metre.
    pub fn instances(&self, scale: f64) -> Result<Vec<Instance>> {
        let instance = |(node, &link): (usize, &usize)| {
            let (mut vertices, mut faces) = (Vec::new(), Vec::new());
            for (shape, pose) in self.robot.shapes(link) {
                with_mesh(shape, |mesh| {
                    let first = vertices.len() as u32;
                    faces.extend(mesh.triangles().iter().map(|face| face.map(|at| first + at)));
                    vertices.extend(
                        mesh.vertices()
                            .iter()
                            .map(|&it| pose.transform_point(it).map(|it| it * scale)),
                    );
                });
            }
            let shape = PartShape::new(Mesh::new(&vertices, &faces)?, Faceting::default());
            Ok(Instance { node, shape, placement: Pose::default(), rounding: 0.0 })
        };
        self.links.iter().enumerate().map(instance).collect()
    }

    /// A bound on the robot's size, in metres.
    pub fn size(&self) -> f64 {
        let poses =
            self.robot.link_poses(&vec![0.0; self.robot.joints().len()]).unwrap_or_default();
        let reach = |(link, pose): (usize, &Pose)| {
            let sides = self.robot.shapes(link).iter().map(|it| it.0.bounds().longest_side());
            Vec3::from(pose.position()).norm() + sides.fold(0.0, f64::max)
        };
        poses.iter().enumerate().map(reach).fold(0.0, f64::max)
    }
}

fn with_mesh(shape: &Shape, visit: impl FnOnce(&Mesh)) {
    match shape.core() {
        Core::Mesh(mesh) => visit(mesh),
        Core::Convex(primitive) => {
            if let Some((_, mesh)) = primitive.core.solid(shape.radius(), SEGMENTS) {
                visit(&mesh);
            }
        }
    }
}
