//! What a checker tests: its robot, with padding, attached objects and ignored pairs.

use std::collections::BTreeSet;

use geometry::error::{Error, Result};
use geometry::math::pose::Pose;
use geometry::shape::any::Shape;
use geometry::world::Handle;

use super::bodies::{Body, PairBlock, pair_blocks};
use crate::robot::model::Robot;

/// One side of a pair that a [`RobotChecker`] tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RobotPart {
    /// A link or an attached object, by its index in [`RobotChecker::names`].
    Link(usize),
    /// An object of the world.
    Obstacle(Handle),
}

/// Checks a robot against itself and against the objects of a [`CollisionWorld`](crate::CollisionWorld).
///
/// Each question takes the world as it then is. Questions take `&self`, so threads may share a checker.
///
/// ```no_run
/// use collision_lab::{CollisionWorld, Object, Pose, Robot, RobotChecker, Shape};
///
/// let checker = RobotChecker::new(&Robot::load("arm.urdf")?);
/// let mut world = CollisionWorld::new();
/// world.add(Object::new(Shape::sphere(0.1)?).with_pose(Pose::from_position([0.5, 0.0, 0.5])?))?;
/// let motion = checker.check_motion(&world, &[0.0, 0.0], &[1.5, -0.5])?;
/// println!("free until {}", motion.time);
/// # Ok::<(), collision_lab::Error>(())
/// ```
#[derive(Clone)]
pub struct RobotChecker {
    pub(super) robot: Robot,
    /// The links, and then the attached objects.
    names: Vec<String>,
    pub(super) bodies: Vec<Body>,
    pub(super) pairs: Vec<PairBlock>,
    paddings: Vec<f64>,
    /// The lesser part comes first.
    pub(super) ignored: BTreeSet<[RobotPart; 2]>,
    pub(super) ignores_obstacles: bool,
    pub(super) tolerance: f64,
}

fn check_length(what: &str, length: f64, least: f64) -> Result<f64> {
    match (least..=1e9).contains(&length) {
        true => Ok(length),
        false => Err(Error::new(format_args!(
            "expected a {what} from {least:e} to 1e9, found {length:?}"
        ))),
    }
}

impl RobotChecker {
    /// With no padding, and a tolerance of 0.1 mm.
    pub fn new(robot: &Robot) -> Self {
        let bodies = robot.links.iter().enumerate().flat_map(|(owner, link)| {
            link.shapes
                .iter()
                .map(move |(shape, pose)| Body::new(owner, link.frame, &link.origin, shape, pose))
        });
        let mut checker = Self {
            robot: robot.clone(),
            names: robot.link_names.clone(),
            bodies: bodies.collect(),
            pairs: Vec::new(),
            paddings: vec![0.0; robot.links.len()],
            ignored: robot.skipped.iter().map(|pair| pair.map(RobotPart::Link)).collect(),
            ignores_obstacles: false,
            tolerance: 1e-4,
        };
        checker.list_pairs();
        checker
    }

    fn list_pairs(&mut self) {
        self.pairs =
            pair_blocks(&self.bodies, |pair| !self.ignored.contains(&pair.map(RobotPart::Link)));
    }

    /// Whether any two of the robot's own shapes are tested.
    pub(crate) fn has_pairs(&self) -> bool {
        !self.pairs.is_empty()
    }

    /// The robot that it checks.
    pub fn robot(&self) -> &Robot {
        &self.robot
    }

    /// The names of the links, and then of the attached objects.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The link or attached object of this name.
    pub fn part(&self, name: &str) -> Result<RobotPart> {
        self.index(name).map(RobotPart::Link)
    }

    fn index(&self, name: &str) -> Result<usize> {
        self.names.iter().position(|it| it == name).map_or_else(|| self.robot.link(name), Ok)
    }

    /// Makes a link or an attached object take in every point within this distance of it. That holds against
    /// the robot's other links too.
    pub fn set_padding(&mut self, name: &str, padding: f64) -> Result<()> {
        let (owner, padding) = (self.index(name)?, check_length("padding", padding, 0.0)?);
        self.paddings[owner] = padding;
        self.bodies
            .iter_mut()
            .filter(|it| it.owner == owner)
            .for_each(|it| it.set_padding(padding));
        Ok(())
    }

    /// Sets how near a pair must come for [`check_motion`](Self::check_motion) to call it a hit.
    pub fn set_tolerance(&mut self, tolerance: f64) -> Result<()> {
        check_length("tolerance", tolerance, 1e-9).map(|it| self.tolerance = it)
    }

    /// Leaves a pair out of every answer, such as the base and the table that it stands on, or takes it back in.
    pub fn set_ignored(&mut self, a: RobotPart, b: RobotPart, ignored: bool) {
        let pair = [a.min(b), a.max(b)];
        _ = if ignored { self.ignored.insert(pair) } else { self.ignored.remove(&pair) };
        match pair[1] {
            RobotPart::Link(_) => self.list_pairs(),
            RobotPart::Obstacle(_) => self.ignores_obstacles = true,
        }
    }

    /// Fixes an object to a link, at a pose in that link, with that link's padding. It is not tested against
    /// what is joined rigidly to the link, nor against the links in `touching`.
    pub fn attach(
        &mut self,
        name: &str,
        shape: impl Into<Shape>,
        link: &str,
        pose: Pose,
        touching: &[&str],
    ) -> Result<()> {
        let (shape, index, owner): (Shape, _, _) =
            (shape.into(), self.robot.link(link)?, self.names.len());
        let touching = touching.iter().map(|it| self.part(it)).collect::<Result<Vec<_>>>()?;
        if self.index(name).is_ok() {
            return Err(Error::new(format_args!(
                "a link or an attached object is already named `{name}`"
            )));
        } else if shape.core().is_half_space() {
            return Err(Error::new("a half-space cannot be attached to a robot"));
        }
        let link = &self.robot.links[index];
        self.bodies
            .push_mut(Body::new(owner, link.frame, &link.origin, &shape, &pose))
            .set_padding(self.paddings[index]);
        self.names.push(name.into());
        self.paddings.push(self.paddings[index]);
        self.ignored.extend(touching.into_iter().map(|it| [it, RobotPart::Link(owner)]));
        self.list_pairs();
        Ok(())
    }

    /// Removes an attached object. Those after it move up in [`names`](Self::names).
    pub fn detach(&mut self, name: &str) -> Result<()> {
        let owner = self.index(name).ok().filter(|&it| it >= self.robot.links.len());
        let owner = owner
            .ok_or_else(|| Error::new(format_args!("no attached object is named `{name}`")))?;
        self.names.remove(owner);
        self.paddings.remove(owner);
        self.bodies.retain(|it| it.owner != owner);
        self.bodies.iter_mut().for_each(|it| it.owner -= usize::from(it.owner > owner));
        let renumbered = |part| match part {
            RobotPart::Link(index) => RobotPart::Link(index - usize::from(index > owner)),
            obstacle => obstacle,
        };
        let kept = self.ignored.iter().filter(|pair| !pair.contains(&RobotPart::Link(owner)));
        self.ignored = kept.map(|pair| pair.map(renumbered)).collect();
        self.list_pairs();
        Ok(())
    }
}

impl std::fmt::Debug for RobotChecker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RobotChecker").field("names", &self.names).finish_non_exhaustive()
    }
}
