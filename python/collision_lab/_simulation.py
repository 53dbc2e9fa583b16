"""The lab's scenes, and their simulation."""

import json
import os
from collections.abc import Mapping
from typing import NamedTuple, NoReturn, Self

import numpy as np

from . import _native
from ._arrays import Bools, Floats, Ints, column
from ._mesh import Mesh, MeshLike


class StepStats(NamedTuple):
    """Counts and times, summed over steps. They are the fields of `collision-lab run`."""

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


class Bodies(NamedTuple):
    """One row per rigid body. Vectors are in world axes."""

    pose: Floats
    """(n, 4, 4), from the scaled mesh's coordinates to the world's."""
    center_of_mass: Floats
    velocity: Floats
    angular_velocity: Floats
    mass: Floats
    scale: Floats
    is_fixed: Bools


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
    """A scene in motion. Its arrays are copies, which later steps do not change."""

    def __init__(self, scene: Scene | str | os.PathLike[str]) -> None:
        self._raw = _native.World((scene if isinstance(scene, Scene) else Scene.load(scene))._raw)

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
        return StepStats._make([*counts, *times])

    def bodies(self) -> Bodies:
        """The rigid bodies, group by group."""
        table = self._raw.bodies()
        shape = (len(table),)
        return Bodies(
            column(table, 0, shape, (4, 4)),
            column(table, 16, shape, (3,)),
            column(table, 19, shape, (3,)),
            column(table, 22, shape, (3,)),
            column(table, 25, shape),
            column(table, 26, shape),
            column(table, 27, shape, dtype=np.bool_),
        )

    def meshes(self) -> list[Mesh]:
        """Each rigid body's mesh."""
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
