"""Robots from URDF files, and checks of their configurations and motions."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Axes, FilePath, Floats, column
from ._mesh import ShapeLike, as_shape
from ._world import CollisionWorld


class Clearance(NamedTuple):
    """The nearest pair, or the one that overlaps most deeply. Each field has the axes of `q`."""

    distance: Any
    """In contact, minus the penetration depth. It is infinite if no pair is tested."""
    pair: Any
    """A link's name, and that of a link or an obstacle. They are `None` if no pair is tested."""
    points: Floats
    """The closest point of each, or the witness points of the penetration."""
    normal: Floats
    """The unit direction in which moving the second raises the distance."""
    gradient: Floats
    """The derivative of the distance with respect to `q`."""


class MotionCheck(NamedTuple):
    """What was found along a straight line in joint space. Test `is_free`, not the tuple."""

    is_free: Any
    """Whether the whole motion is proved free of collision."""
    time: Any
    """From 0 to 1: the motion is free before it, and `pair` is within the tolerance at it.

    It is infinite for a free motion.
    """
    pair: Any
    """The names of the two that hit, which are `None` for a free motion."""
    resolved: Any
    """False if the search ran out of work. The motion is then unknown after `time`."""


class Robot:
    """A tree of links and joints, with its collision shapes, in metres and radians.

    `q` has one number for each of `joints`. It may have leading axes, and answers have the same.
    """

    joints: list[str]
    """The movable joints in the order of `q`, without mimic joints."""
    limits: Floats
    """One (low, high) row for each joint, which is infinite for a continuous one."""
    links: list[str]
    """Each comes after its parent."""

    def __init__(self, raw: _native.Robot) -> None:
        """Use `load` or `combine`."""
        self._raw = raw
        self.joints, self.limits, self.links = raw.joints(), raw.limits(), raw.links()

    @classmethod
    def load(
        cls,
        urdf: FilePath,
        srdf: FilePath | None = None,
        package_dirs: FilePath | Iterable[FilePath] = (),
        *,
        floating_base: bool = False,
    ) -> "Robot":
        """Reads a URDF file and its collision meshes.

        The SRDF file lists the pairs of links to skip. Without one, they are the two links of each
        joint. A `package://` path is looked for in `package_dirs`, and then around the URDF file.
        With `floating_base`, `q` begins with the base's x, y, z, yaw, pitch and roll.
        """
        return cls(_native.Robot(urdf, srdf, _arrays.paths(package_dirs), floating_base))

    @classmethod
    def combine(cls, robots: Mapping[str, tuple["Robot", ArrayLike | None]]) -> "Robot":
        """Several robots as one, from a name for each robot and the pose of its base.

        Their joints and links follow each other in order, and are named `name/joint`.
        """
        placed = [(name, it._raw, _arrays.pose(pose)) for name, (it, pose) in robots.items()]
        return cls(_native.Robot.combine(placed))

    def __repr__(self) -> str:
        return f"<Robot with {len(self.joints)} joints and {len(self.links)} links>"

    def link_poses(self, q: ArrayLike) -> Floats:
        """Each link's pose in the world, with the shape (..., links, 4, 4)."""
        rows, shape = self._rows(q, "q")
        return self._raw.link_poses(rows).reshape(*shape, len(self.links), 4, 4)

    def sample_srdf(self, samples: int = 10_000, seed: int = 0) -> str:
        """The text of an SRDF file, from random configurations.

        It skips the links of each joint, the pairs that collide in every sample, and those that come
        near in none.
        """
        return self._raw.sample_srdf(samples, seed)

    def _rows(self, q: ArrayLike, what: str) -> tuple[Floats, Axes]:
        array, width = _arrays.numbers(q, what), len(self.joints)
        if array.shape[-1:] != (width,):
            raise ValueError(f"{what}: expected the shape (..., {width}), found {array.shape}")
        return array.reshape(math.prod(array.shape[:-1]), width), array.shape[:-1]


class RobotChecker:
    """Checks a robot against itself, and against a world of obstacles that may change between calls.

    `padding` grows every link by a distance, or is a dict of distances by link. `check_motion` reports
    a hit only where a pair comes within `tolerance`. Arrays of configurations use all threads.
    """

    def __init__(
        self,
        robot: Robot,
        obstacles: CollisionWorld | None = None,
        padding: float | Mapping[str, float] = 0.0,
        *,
        tolerance: float = 1e-4,
    ) -> None:
        self._robot = robot
        self._obstacles = CollisionWorld() if obstacles is None else obstacles
        self._raw = _native.RobotChecker(robot._raw, self._obstacles._raw)
        self._names = list(robot.links)
        self._raw.set_tolerance(tolerance)
        by_link = padding if isinstance(padding, Mapping) else dict.fromkeys(robot.links, padding)
        for link, distance in by_link.items():
            self.set_padding(link, distance)

    @property
    def robot(self) -> Robot:
        return self._robot

    @property
    def obstacles(self) -> CollisionWorld:
        return self._obstacles

    def in_collision(self, q: ArrayLike) -> Any:
        """Whether any tested pair shares a point, exactly."""
        answer = self._raw.collides_at(q)
        if answer is not None:
            return answer
        rows, shape = self._robot._rows(q, "q")
        answers = self._raw.in_collision(rows)
        return answers.reshape(shape) if shape else bool(answers[0])

    def clearance(self, q: ArrayLike) -> Clearance:
        """The least signed distance of any tested pair, with its gradient."""
        row = self._raw.clearance_at(q)
        if row is None:
            rows, shape = self._robot._rows(q, "q")
            if shape:
                found = self._raw.clearance(rows)
                return Clearance(
                    column(found, 0, shape),
                    self._pairs(found[:, 1:3], shape),
                    column(found, 3, shape, (2, 3)),
                    column(found, 9, shape, (3,)),
                    found[:, 12:].reshape(*shape, rows.shape[1]),
                )
            return self.clearance(rows[0])
        distance, a, b, points, normal, gradient = row
        return Clearance(distance, (self._name(a), self._name(b)), points, normal, gradient)

    def check_motion(self, q0: ArrayLike, q1: ArrayLike) -> MotionCheck:
        """Checks every configuration on the straight line from `q0` to `q1`. It never misses."""
        row = self._raw.motion_between(q0, q1)
        if row is None:
            ends = self._robot._rows(q0, "q0"), self._robot._rows(q1, "q1")
            (starts, stops), shape = _arrays.together("q0 and q1", *ends)
            if shape:
                found = self._raw.check_motion(starts, stops)
                time, pairs = column(found, 0, shape), self._pairs(found[:, 1:3], shape)
                return MotionCheck(np.isinf(time), time, pairs, column(found, 3, shape, dtype=bool))
            return self.check_motion(starts[0], stops[0])
        time, a, b, resolved = row
        return MotionCheck(a < 0, time, (self._name(a), self._name(b)), resolved > 0)

    def set_padding(self, name: str, padding: float) -> None:
        """Grows a link or an attached object by a distance, against the other links too."""
        self._raw.set_padding(name, padding)

    def set_ignored(self, link: str, other: Hashable, ignored: bool = True) -> None:
        """Leaves out a link and another link or an obstacle, such as the base and its table."""
        if link not in self._names:
            raise KeyError(f"there is no link or attached object named {link!r}")
        if isinstance(other, str) and other in self._names:
            number = self._names.index(other)
        else:
            number = len(self._names) + self._obstacles._index(other)
        self._raw.set_ignored((self._names.index(link), number), ignored)

    def attach(
        self,
        name: str,
        shape: ShapeLike,
        link: str,
        pose: ArrayLike | None = None,
        touching: Iterable[str] = (),
    ) -> None:
        """Fixes an object to a link, at a pose in that link, with that link's padding.

        It is not tested against what is joined rigidly to the link, nor against those in `touching`.
        """
        allowed = [touching] if isinstance(touching, str) else list(touching)
        self._raw.attach(name, as_shape(shape)._shape, link, _arrays.pose(pose), allowed)
        self._names.append(name)

    def detach(self, name: str) -> None:
        """Removes an attached object."""
        self._raw.detach(name)
        self._names.remove(name)

    def _name(self, number: float) -> Hashable:
        index, links = int(number), len(self._names)
        if index < 0:
            return None
        return self._names[index] if index < links else self._obstacles._names[index - links]

    def _pairs(self, numbers: Floats, shape: Axes) -> Any:
        distinct, places = np.unique(numbers, return_inverse=True)
        names = np.fromiter(map(self._name, distinct), object, len(distinct))
        return names[places].reshape(*shape, 2)
