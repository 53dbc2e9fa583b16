"""The lab's scenes, and their simulation."""

import json
import os
import warnings
from collections.abc import Mapping
from typing import NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Axes, Bools, Floats, Ints, column
from ._mesh import Mesh, MeshLike, ShapeLike, as_shape


class SceneWarning(UserWarning):
    """A scene has a key with no effect, or a value that will give a wrong result."""


class _StepItems(NamedTuple):
    possible_pairs: int
    candidate_pairs: int
    overlapping_pairs: int
    contacts: int
    wall_contacts: int
    missed_contacts: int
    volume_tests: int
    triangle_tests: int
    step_seconds: float
    broad_seconds: float
    narrow_seconds: float
    manifold_seconds: float
    solver_seconds: float


class StepStats(_StepItems):
    """Counts and times, summed over steps. They are the fields of `collision-lab run`."""

    substeps: int
    """The sub-steps that were taken. It is left out when the tuple is unpacked."""


class _BodyItems(NamedTuple):
    pose: Floats
    """(n, 4, 4), from the scaled shape's coordinates to the world's."""
    center_of_mass: Floats
    velocity: Floats
    angular_velocity: Floats
    mass: Floats
    scale: Floats
    is_fixed: Bools


class Bodies(_BodyItems):
    """One row per rigid body. Vectors are in world axes."""

    id: Ints
    """What names a body to `World.set_pose` and the like. It is left out when the tuple is unpacked."""


def _bodies(table: Floats, shape: Axes) -> Bodies:
    found = Bodies(
        column(table, 0, shape, (4, 4)),
        column(table, 16, shape, (3,)),
        column(table, 19, shape, (3,)),
        column(table, 22, shape, (3,)),
        column(table, 25, shape),
        column(table, 26, shape),
        column(table, 27, shape, dtype=np.bool_),
    )
    found.id = column(table, 28, shape, dtype=np.int64)
    return found


def _point(point: ArrayLike | None) -> tuple[float, ...] | None:
    return None if point is None else _arrays.vector(point, "point")


def _id(body: int) -> int:
    if not (isinstance(body, int | np.integer) and 0 <= body < 2**32):
        raise KeyError(f"there is no body {body!r}")
    return int(body)


class Particles(NamedTuple):
    """One row per particle or boid."""

    position: Floats
    velocity: Floats


class _SavedScene(NamedTuple):
    name: str
    text: str
    meshes: dict[str, Mesh]
    changes: tuple[tuple[str, str], ...]


def _parsed(name: str, text: str, meshes: dict[str, Mesh]) -> _native.Scene:
    return _native.Scene.parse(name, text, [(key, mesh._raw) for key, mesh in meshes.items()])


class Scene:
    """The arena, its bodies, particles or boids, and the algorithms that move them.

    A copy or a pickle holds its text, its changes and its in-memory meshes. It names mesh files by
    path, as the scene does.
    """

    def __init__(self, raw: _native.Scene) -> None:
        """Use `Scene.load` or `Scene.parse`."""
        if not isinstance(raw, _native.Scene):
            raise TypeError("use Scene.load or Scene.parse to make a scene")
        self._raw = raw
        self._meshes: dict[str, Mesh] = {}
        self._changes: tuple[tuple[str, str], ...] = ()

    def __getstate__(self) -> _SavedScene:
        return _SavedScene(*self._raw.source(), self._meshes, self._changes)

    def __setstate__(self, saved: _SavedScene) -> None:
        self._raw = _parsed(saved.name, saved.text, saved.meshes)
        self._meshes, self._changes = saved.meshes, ()
        for key, value in saved.changes:
            self.set(key, value)

    @classmethod
    def load(cls, file_or_name: str | os.PathLike[str]) -> Self:
        """Reads a scene file or, if there is no such file, the built-in scene of that name."""
        return cls(_native.Scene.load(file_or_name))

    @classmethod
    def parse(cls, text: str, meshes: Mapping[str, MeshLike] | None = None) -> Self:
        """Reads the text of a scene file. A group's `mesh` may name one of `meshes`."""
        built = {name: Mesh.of(mesh) for name, mesh in (meshes or {}).items()}
        scene = cls(_parsed("scene", text, built))
        scene._meshes = built
        return scene

    def set(self, key: str, value: object) -> None:
        """Changes one key, as `--set KEY=VALUE` does. After an error the scene is as it was."""
        if not isinstance(value, str | os.PathLike):
            value = json.dumps(np.asarray(value).tolist())
        self._raw = self._raw.changed(key, str(value))
        self._changes += ((key, str(value)),)

    @property
    def steps(self) -> int:
        """How many steps the scene asks for."""
        return self._raw.steps()

    def to_toml(self) -> str:
        """The text of a scene file with every key as it stands."""
        return self._raw.to_toml()


class World:
    """A simulation, of a scene or built up from `World.empty`.

    Its arrays are copies, which later steps do not change. Vectors and points are in world coordinates.
    """

    def __init__(self, scene: Scene | str | os.PathLike[str]) -> None:
        """It issues a `SceneWarning` for each warning that `collision-lab run` would print."""
        raw = (scene if isinstance(scene, Scene) else Scene.load(scene))._raw
        self._raw = _native.World(raw)
        for warning in self._raw.warnings(raw):
            warnings.warn(warning, SceneWarning, stacklevel=2)

    @classmethod
    def empty(
        cls,
        *,
        gravity: ArrayLike = (0.0, 0.0, 0.0),
        dt: float = 0.01,
        box: ArrayLike | None = None,
        substeps: int | None = None,
        sleep: bool = True,
    ) -> Self:
        """Rigid-body physics with no bodies yet. The arguments are scene keys; no `box` means no walls."""
        if substeps is not None and not 1 <= substeps <= 10_000:
            raise ValueError(
                f"substeps: expected None or a number from 1 to 10,000, found {substeps}"
            )
        world, sides = cls.__new__(cls), None if box is None else _arrays.per_axis(box, "box")
        world._raw = _native.World.empty(
            _arrays.vector(gravity, "gravity"), dt, sides, substeps, bool(sleep)
        )
        return world

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a World cannot be copied or pickled; copy its Scene instead, since a new World reaches"
            " the same state after the same number of steps"
        )

    def step(self, steps: int = 1) -> StepStats:
        """Advances by the scene's `dt`, this many times. Ctrl-C stops it between two steps."""
        if steps < 0:
            raise ValueError(f"steps: expected 0 or more, found {steps}")
        counts, times = self._raw.step(steps)
        stats = StepStats._make([*counts[:-1], *times])
        stats.substeps = counts[-1]
        return stats

    def add_body(
        self,
        shape: ShapeLike,
        pose: ArrayLike | None = None,
        *,
        velocity: ArrayLike = (0.0, 0.0, 0.0),
        angular_velocity: ArrayLike = (0.0, 0.0, 0.0),
        mass: float | None = None,
        density: float | None = None,
        friction: float = 0.5,
        restitution: float = 0.5,
        rolling_resistance: float = 0.0,
        fixed: bool = False,
    ) -> int:
        """Adds a rigid body and returns its id. The keywords are the keys of a scene's `[[bodies]]`."""
        if mass is not None and density is not None:
            raise ValueError("mass: a body cannot have both mass and density")
        properties = {
            "velocity": _arrays.vector(velocity, "velocity"),
            "angular_velocity": _arrays.vector(angular_velocity, "angular_velocity"),
            "mass": mass,
            "density": 1.0 if density is None else density,
            "friction": friction,
            "restitution": restitution,
            "rolling_resistance": rolling_resistance,
            "fixed": bool(fixed),
        }
        return self._raw.add(as_shape(shape)._shape, _arrays.pose(pose), properties)

    def remove_body(self, body: int) -> None:
        """The other bodies keep their ids and their order."""
        self._raw.remove(_id(body))

    def set_pose(self, body: int, pose: ArrayLike) -> None:
        """Puts a body somewhere at once. To push others along, give it a velocity instead."""
        self._raw.set_pose(_id(body), _arrays.pose(pose))

    def set_velocity(self, body: int, velocity: ArrayLike) -> None:
        """Of its centre of mass. A fixed body keeps it, whatever it hits."""
        self._raw.set_velocity(_id(body), _arrays.vector(velocity, "velocity"))

    def set_angular_velocity(self, body: int, angular_velocity: ArrayLike) -> None:
        """In radians per second."""
        self._raw.set_angular_velocity(
            _id(body), _arrays.vector(angular_velocity, "angular_velocity")
        )

    def apply_force(self, body: int, force: ArrayLike, point: ArrayLike | None = None) -> None:
        """Adds a force for the next step only, at a point or else at the centre of mass."""
        self._raw.apply_force(_id(body), _arrays.vector(force, "force"), _point(point))

    def apply_torque(self, body: int, torque: ArrayLike) -> None:
        """Adds a torque for the next step only."""
        self._raw.apply_torque(_id(body), _arrays.vector(torque, "torque"))

    def apply_impulse(self, body: int, impulse: ArrayLike, point: ArrayLike | None = None) -> None:
        """Changes a body's momentum at once, at a point or else at the centre of mass."""
        self._raw.apply_impulse(_id(body), _arrays.vector(impulse, "impulse"), _point(point))

    def apply_angular_impulse(self, body: int, impulse: ArrayLike) -> None:
        """Changes a body's angular momentum at once."""
        self._raw.apply_angular_impulse(_id(body), _arrays.vector(impulse, "impulse"))

    def bodies(self) -> Bodies:
        """The rigid bodies, group by group and then as they were added."""
        table = self._raw.bodies(None)
        return _bodies(table, (len(table),))

    def body(self, body: int) -> Bodies:
        """One of the `bodies` by its id, without the leading axis."""
        return _bodies(self._raw.bodies(_id(body)), ())

    def meshes(self) -> list[Mesh]:
        """Each rigid body's mesh. For an exact shape it is a fine mesh to draw."""
        return [Mesh._wrap(raw) for raw in self._raw.meshes()]

    def particles(self) -> Particles:
        """The particles so far in the order they came in, or the boids."""
        table = self._raw.particles()
        return Particles(table[:, :3].copy(), table[:, 3:].copy())

    def aabbs(self) -> Floats:
        """The rigid bodies' (n, 2, 3) AABBs, as the broad phase last saw them."""
        return self._raw.aabbs().reshape(-1, 2, 3)

    def contacts(self) -> Ints:
        """The (k, 2) pairs of rigid bodies that were in contact in the last sub-step."""
        return self._raw.contacts().astype(np.int64)

    @property
    def steps_done(self) -> int:
        """How many steps it has taken."""
        return self._raw.steps_done()

    @property
    def time(self) -> float:
        """The simulated time so far, in seconds."""
        return self._raw.time()

    @property
    def energy(self) -> float:
        """Kinetic plus potential energy."""
        return self._raw.energy()

    @property
    def state_hash(self) -> str:
        """A digest of every bit of the state, as `collision-lab run` prints it."""
        return f"{self._raw.state_hash():016x}"
