//! A robot's joints, links and collision shapes.

use std::collections::BTreeSet;

use geometry::error::{Error, Result};
use geometry::math::pose::Pose;
use geometry::shape::any::Shape;

use super::kinematics::{Joint, Transform, place};

#[derive(Clone, Debug)]
pub(super) struct Link {
    pub frame: usize,
    /// Within that frame.
    pub origin: Transform,
    /// Each with its pose in the link.
    pub shapes: Vec<(Shape, Pose)>,
}

/// A tree of links and joints, with its collision shapes. Lengths are in metres, and angles in radians.
///
/// A configuration `q` has one number for each of its [`joints`](Self::joints).
#[derive(Clone, Debug, Default)]
pub struct Robot {
    pub(super) name: String,
    pub(super) joint_names: Vec<String>,
    pub(super) limits: Vec<[f64; 2]>,
    pub(super) link_names: Vec<String>,
    pub(super) links: Vec<Link>,
    /// With the mimic joints.
    pub(super) tree: Vec<Joint>,
    /// Pairs of links, the lesser first: those that a joint joins, and those that are not tested.
    pub(super) adjacent: BTreeSet<[usize; 2]>,
    pub(super) skipped: BTreeSet<[usize; 2]>,
}

impl Robot {
    /// The names of the movable joints, in the order of `q`. Mimic joints are left out.
    pub fn joints(&self) -> &[String] {
        &self.joint_names
    }

    /// Each joint's least and greatest value, which are infinite for a continuous joint. No query enforces them.
    pub fn limits(&self) -> &[[f64; 2]] {
        &self.limits
    }

    /// The names of the links. Each comes after its parent.
    pub fn links(&self) -> &[String] {
        &self.link_names
    }

    /// Each link's pose in the world.
    pub fn link_poses(&self, q: &[f64]) -> Result<Vec<Pose>> {
        self.check_configuration(q)?;
        let mut frames = Vec::new();
        place(&self.tree, q, &mut frames);
        Ok(self.links.iter().map(|link| frames[link.frame].then(&link.origin).pose()).collect())
    }

    /// Several robots as one, each with a name and the pose of its base. Their joints and links follow each
    /// other in order, and are named `name/joint`. Every link of one is tested against every link of another.
    pub fn combine(robots: &[(&str, &Self, Pose)]) -> Result<Self> {
        let mut all = Self { name: "cell".into(), ..Self::default() };
        for (index, (name, robot, pose)) in robots.iter().enumerate() {
            if robots[..index].iter().any(|it| it.0 == *name) {
                return Err(Error::new(format_args!("two robots are named `{name}`")));
            }
            let (frames, links, coordinates) = (all.tree.len(), all.links.len(), all.limits.len());
            let moved = |frame: usize, origin: &Transform| match frame {
                0 => (0, Transform::from(pose).then(origin)),
                _ => (frames + frame, *origin),
            };
            all.tree.extend(robot.tree.iter().map(|joint| {
                let (parent, origin) = moved(joint.parent, &joint.origin);
                Joint { parent, origin, coordinate: coordinates + joint.coordinate, ..*joint }
            }));
            all.links.extend(robot.links.iter().map(|link| {
                let (frame, origin) = moved(link.frame, &link.origin);
                Link { frame, origin, shapes: link.shapes.clone() }
            }));
            all.joint_names.extend(robot.joint_names.iter().map(|it| format!("{name}/{it}")));
            all.link_names.extend(robot.link_names.iter().map(|it| format!("{name}/{it}")));
            all.limits.extend(&robot.limits);
            all.adjacent.extend(robot.adjacent.iter().map(|pair| pair.map(|it| links + it)));
            all.skipped.extend(robot.skipped.iter().map(|pair| pair.map(|it| links + it)));
        }
        Ok(all)
    }

    /// A link's collision shapes, each with its pose in the link.
    pub(crate) fn shapes(&self, link: usize) -> &[(Shape, Pose)] {
        &self.links[link].shapes
    }

    /// Whether no joint moves a link.
    pub(crate) fn is_fixed(&self, link: usize) -> bool {
        self.links[link].frame == 0
    }

    /// Whether a number of `q` is a length.
    pub(crate) fn is_prismatic(&self, coordinate: usize) -> bool {
        let is_own =
            |it: &&Joint| it.coordinate == coordinate && (it.multiplier, it.offset) == (1.0, 0.0);
        self.tree.iter().find(is_own).is_some_and(|it| it.is_prismatic)
    }

    pub(super) fn link(&self, name: &str) -> Result<usize> {
        self.link_names.iter().position(|it| it == name).ok_or_else(|| {
            let known = Vec::from_iter(self.link_names.iter().map(String::as_str));
            Error::new(format_args!("the robot has no link named `{name}`"))
                .suggesting(name, &known)
        })
    }

    #[inline]
    pub(super) fn check_configuration(&self, q: &[f64]) -> Result<()> {
        if q.len() != self.limits.len() {
            let (expected, found) = (self.limits.len(), q.len());
            return Err(Error::new(format_args!(
                "expected a value for each of {expected} joints, found {found}"
            )));
        }
        match q.iter().position(|value| !(-1e9..=1e9).contains(value)) {
            Some(at) => Err(Error::at(
                &self.joint_names[at],
                format_args!("expected a number from -1e9 to 1e9, found {:?}", q[at]),
            )),
            None => Ok(()),
        }
    }
}
