//! Builds a robot from the links and joints of its URDF file.

use std::collections::HashMap;

use geometry::error::{Error, Result};
use geometry::math::Vec3;
use geometry::math::pose::{Pose, rotation_by};
use geometry::shape::any::Shape;
use nalgebra::Matrix3;
use urdf_rs::{Geometry, JointType};

use super::meshes::Meshes;
use super::options::RobotOptions;
use super::urdf::Urdf;
use crate::robot::kinematics::{Joint, Transform};
use crate::robot::model::{Link, Robot};

/// A primitive's size of 0, which files use for a marker, counts as this.
const MIN_SIZE: f64 = 1e-12;
const UNLIMITED: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
/// The parts of a joint with several degrees of freedom: a name, whether it slides, and an axis.
const FREEDOMS: [(&str, bool, usize); 6] = [
    ("x", true, 0),
    ("y", true, 1),
    ("z", true, 2),
    ("yaw", false, 2),
    ("pitch", false, 1),
    ("roll", false, 0),
];

/// A frame, and a transform within it.
type Mount = (usize, Transform);

struct Builder<'a> {
    urdf: &'a Urdf,
    robot: Robot,
    /// Each movable joint of the tree that has a name of its own, and the joint that it mimics.
    named: HashMap<&'a str, (usize, usize, Option<&'a urdf_rs::Mimic>)>,
}

fn pose(urdf_rs::Pose { xyz, rpy }: &urdf_rs::Pose) -> Result<Pose> {
    let [roll, pitch, yaw] = [0, 1, 2].map(|k| rotation_by(Vec3::ith(k, rpy[k])));
    Pose::new(**xyz, (yaw * pitch * roll).coords.into())
}

/// A rotation that takes the z axis to `axis`.
fn aligned_with(axis: Vec3) -> Result<Transform> {
    let z = axis.try_normalize(1e-12).filter(|it| it.norm().is_finite());
    let z = z.ok_or_else(|| Error::new("its axis has no direction"))?;
    let nearest_x = Vec3::ith(usize::from(z.x.abs() > 0.9), 1.0);
    let x = (nearest_x - z * z.dot(&nearest_x)).normalize();
    Ok(Transform { rotation: Matrix3::from_columns(&[x, z.cross(&x), z]), position: Vec3::zeros() })
}

fn inverse_rotation(transform: &Transform) -> Transform {
    Transform { rotation: transform.rotation.transpose(), position: Vec3::zeros() }
}

fn shape(geometry: &Geometry, meshes: &mut Meshes) -> Result<Shape> {
    let size = |it: f64| if it == 0.0 { MIN_SIZE } else { it };
    match *geometry {
        Geometry::Box { size: sides } => Shape::cuboid(sides.map(size)),
        Geometry::Cylinder { radius, length } => Shape::cylinder(size(radius), size(length)),
        Geometry::Capsule { radius, length } => Shape::capsule(size(radius), length),
        Geometry::Sphere { radius } => Shape::sphere(size(radius)),
        Geometry::Mesh { ref filename, scale } => {
            meshes.get(filename, scale.map_or([1.0; 3], |it| *it)).map(Into::into)
        }
    }
}

/// Puts an element's place and name before an error, whose own place is kept in the message.
fn in_element(urdf: &Urdf, line: usize, what: &str, error: Error) -> Error {
    let inner = error.place().map(|it| format!("{it}: ")).unwrap_or_default();
    let placed =
        urdf.error(line, format_args!("{what}: {inner}{}", error.message())).of_kind(error.kind());
    error.help().into_iter().fold(placed, Error::with_help)
}

pub(super) fn build(urdf: &Urdf, options: &RobotOptions) -> Result<Robot> {
    let (root, children) = structure(urdf)?;
    let mut meshes = Meshes::new(&urdf.path, &options.package_dirs);
    let mut builder = Builder {
        urdf,
        robot: Robot { name: urdf.name.clone(), ..Robot::default() },
        named: HashMap::new(),
    };
    let base = (0, Transform::IDENTITY);
    let base =
        if options.floating_base { builder.add_freedoms("base", &FREEDOMS, base)? } else { base };
    let mut stack = vec![(root, None)];
    while let Some((link, above)) = stack.pop() {
        let robot = &mut builder.robot;
        let index = robot.links.len();
        let (frame, origin) = match above {
            None => base,
            Some((parent, joint)) => {
                robot.adjacent.insert([parent, index]);
                let (line, joint): &(usize, urdf_rs::Joint) = &urdf.joints[joint];
                let Link { frame, origin, .. } = robot.links[parent];
                let added = builder.add_joint(*line, joint, (frame, origin));
                added
                    .map_err(|it| in_element(urdf, *line, &format!("joint `{}`", joint.name), it))?
            }
        };
        let (line, urdf_rs::Link { name, collision, .. }) = &urdf.links[link];
        let shapes =
            collision.iter().map(|it| Ok((shape(&it.geometry, &mut meshes)?, pose(&it.origin)?)));
        let shapes = shapes
            .collect::<Result<_>>()
            .map_err(|it| in_element(urdf, *line, &format!("link `{name}`"), it))?;
        builder.robot.links.push(Link { frame, origin, shapes });
        builder.robot.link_names.push(name.clone());
        stack.extend(
            children[link].iter().rev().map(|&(joint, child)| (child, Some((index, joint)))),
        );
    }
    if builder.robot.links.len() < urdf.links.len() {
        return Err(Error::at(
            urdf.path.display(),
            "some joints form a loop, so the links are not a tree",
        ));
    }
    builder.resolve_mimics()?;
    Ok(builder.robot)
}

/// For each link, its joints with their child links.
type Children = Vec<Vec<(usize, usize)>>;

/// The root link, and every link's children.
fn structure(urdf: &Urdf) -> Result<(usize, Children)> {
    let (mut links, mut joints) = (HashMap::new(), HashMap::new());
    for (index, (line, link)) in urdf.links.iter().enumerate() {
        if links.insert(link.name.as_str(), index).is_some() {
            return Err(
                urdf.error(*line, format_args!("there is already a link named `{}`", link.name))
            );
        }
    }
    let (mut children, mut has_parent) = (vec![Vec::new(); links.len()], vec![false; links.len()]);
    for (index, (line, joint)) in urdf.joints.iter().enumerate() {
        let error =
            |cause: String| urdf.error(*line, format_args!("joint `{}`: {cause}", joint.name));
        let link = |name: &str| {
            links
                .get(name)
                .copied()
                .ok_or_else(|| error(format!("there is no link named `{name}`")))
        };
        let [parent, child] = [link(&joint.parent.link)?, link(&joint.child.link)?];
        if joints.insert(&joint.name, index).is_some() {
            return Err(error("another joint has that name".into()));
        } else if std::mem::replace(&mut has_parent[child], true) {
            return Err(error(format!(
                "`{}` is already the child of another joint",
                joint.child.link
            )));
        }
        children[parent].push((index, child));
    }
    match Vec::from_iter((0..links.len()).filter(|&it| !has_parent[it]))[..] {
        [root] => Ok((root, children)),
        [] => Err(Error::at(urdf.path.display(), "the robot has no root link")),
        [first, second, ..] => {
            let [(_, a), (line, b)] = [&urdf.links[first], &urdf.links[second]];
            Err(urdf.error(
                *line,
                format_args!("no joint joins `{}` to the tree of `{}`", b.name, a.name),
            ))
        }
    }
}

impl<'a> Builder<'a> {
    /// Returns where the child link lies.
    fn add_joint(
        &mut self,
        line: usize,
        joint: &'a urdf_rs::Joint,
        (frame, link): Mount,
    ) -> Result<Mount> {
        let mount = (frame, link.then(&(&pose(&joint.origin)?).into()));
        let (name, axis) = (joint.name.as_str(), Vec3::from(*joint.axis.xyz));
        let limits = match joint.joint_type {
            JointType::Fixed => return Ok(mount),
            JointType::Floating => return self.add_freedoms(name, &FREEDOMS, mount),
            JointType::Spherical => return self.add_freedoms(name, &FREEDOMS[3..], mount),
            JointType::Planar => {
                let plane = aligned_with(axis)?;
                let freedoms = [FREEDOMS[0], FREEDOMS[1], FREEDOMS[3]];
                let (frame, origin) =
                    self.add_freedoms(name, &freedoms, (frame, mount.1.then(&plane)))?;
                return Ok((frame, origin.then(&inverse_rotation(&plane))));
            }
            JointType::Continuous => UNLIMITED,
            JointType::Revolute | JointType::Prismatic => [joint.limit.lower, joint.limit.upper],
        };
        // A joint that mimics no movable one is free to move on its own.
        let is_leader = |name: &str| {
            let is_movable = |it: &urdf_rs::Joint| {
                matches!(
                    it.joint_type,
                    JointType::Revolute | JointType::Continuous | JointType::Prismatic
                )
            };
            self.urdf.joints.iter().any(|(_, it)| it.name == name && is_movable(it))
        };
        let mimic = joint.mimic.as_ref().filter(|it| is_leader(&it.joint));
        self.named.insert(name, (line, self.robot.tree.len(), mimic));
        let coordinate = mimic.is_none().then(|| (name.into(), limits));
        self.add_freedom(coordinate, joint.joint_type == JointType::Prismatic, axis, mount)
    }

    fn add_freedoms(
        &mut self,
        name: &str,
        freedoms: &[(&str, bool, usize)],
        mount: Mount,
    ) -> Result<Mount> {
        freedoms.iter().try_fold(mount, |mount, &(suffix, is_prismatic, axis)| {
            self.add_freedom(
                Some((format!("{name}/{suffix}"), UNLIMITED)),
                is_prismatic,
                Vec3::ith(axis, 1.0),
                mount,
            )
        })
    }

    /// `coordinate` is its name and limits, unless it is a mimic joint.
    fn add_freedom(
        &mut self,
        coordinate: Option<(String, [f64; 2])>,
        is_prismatic: bool,
        axis: Vec3,
        (parent, origin): Mount,
    ) -> Result<Mount> {
        let (robot, alignment) = (&mut self.robot, aligned_with(axis)?);
        let origin = origin.then(&alignment);
        robot.tree.push(Joint {
            parent,
            origin,
            is_prismatic,
            coordinate: robot.limits.len(),
            multiplier: 1.0,
            offset: 0.0,
        });
        if let Some((name, limits)) = coordinate {
            robot.joint_names.push(name);
            robot.limits.push(limits);
        }
        Ok((robot.tree.len(), inverse_rotation(&alignment)))
    }

    /// A mimic joint may follow another.
    fn resolve_mimics(&mut self) -> Result<()> {
        let mut all = Vec::from_iter(&self.named);
        all.sort_by_key(|it| it.1.1);
        for (name, &(line, index, mut mimic)) in all {
            let error =
                |cause: &str| self.urdf.error(line, format_args!("joint `{name}`: {cause}"));
            let (mut joint, mut steps) = (self.robot.tree[index], 0);
            while let Some(urdf_rs::Mimic { joint: leader, multiplier, offset }) = mimic {
                let (_, followed, next) = self.named[leader.as_str()];
                joint.offset += joint.multiplier * offset.unwrap_or(0.0);
                joint.multiplier *= multiplier.unwrap_or(1.0);
                (joint.coordinate, mimic, steps) =
                    (self.robot.tree[followed].coordinate, next, steps + 1);
                if steps > self.named.len() {
                    return Err(error("it mimics itself"));
                } else if !(0.0..=1e9).contains(&(joint.offset.abs() + joint.multiplier.abs())) {
                    return Err(error("its multiplier and offset must be from -1e9 to 1e9"));
                }
            }
            self.robot.tree[index] = joint;
        }
        Ok(())
    }
}
