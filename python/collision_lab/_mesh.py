"""Triangle meshes."""

import hashlib
import os
import weakref
from collections import deque
from typing import Any, NamedTuple, Protocol, Self, Union

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Floats, Ints
from ._cached import cached_property
from ._shape import Shape


class HasTriangles(Protocol):
    """Anything with vertices and faces, such as a `trimesh.Trimesh`."""

    @property
    def vertices(self) -> Any: ...
    @property
    def faces(self) -> Any: ...


MeshLike = Union["Mesh", HasTriangles, str, os.PathLike[str]]
ShapeLike = Shape | HasTriangles | str | os.PathLike[str]


class MassProperties(NamedTuple):
    """At a density of 1: per unit volume for a solid, and per unit area for a shell."""

    area: float
    volume: float | None
    """`None` for a shell."""
    center_of_mass: Floats
    inertia: Floats
    """About the centre of mass."""


class Mesh(Shape):
    """A triangle mesh with its BVH."""

    def __init__(self, vertices: ArrayLike, faces: ArrayLike) -> None:
        """From (n, 3) coordinates, and (m, 3) indices into them."""
        self._raw = _native.Mesh(*_triangles(vertices, faces))
        self._shape = self._raw.shape()

    @classmethod
    def _wrap(cls, raw: _native.Mesh) -> Self:
        mesh = cls.__new__(cls)
        mesh._raw, mesh._shape = raw, raw.shape()
        return mesh

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads an OBJ, STL, PLY, glTF, GLB, 3MF, COLLADA or STEP file, all as one mesh."""
        return cls._wrap(_native.Mesh.load(path))

    @staticmethod
    def of(mesh: MeshLike) -> "Mesh":
        """From a path, or anything with `vertices` and `faces`, such as a `trimesh.Trimesh`.

        Every function that takes a mesh calls this. Equal triangles give the same `Mesh` while that
        is in use, so a BVH is built once.
        """
        if isinstance(mesh, Mesh):
            return mesh
        if isinstance(mesh, str | os.PathLike):
            return Mesh.load(mesh)
        if isinstance(mesh, Shape):
            raise TypeError(f"mesh: only a mesh can be used here, found {mesh!r}")
        if not (hasattr(mesh, "vertices") and hasattr(mesh, "faces")):
            raise TypeError(
                f"mesh: expected a path or an object with vertices and faces, found {type(mesh).__name__}"
            )
        vertices, faces = _triangles(mesh.vertices, mesh.faces)
        key = tuple(hashlib.sha256(it.data).digest() for it in (vertices, faces))
        found = _IN_USE.get(key) or _IN_USE.setdefault(
            key, Mesh._wrap(_native.Mesh(vertices, faces))
        )
        _RECENT.append(found)
        return found

    def scaled(self, factors: ArrayLike) -> "Mesh":
        """A copy that is scaled along each of its own axes. A negative factor mirrors it."""
        key = self, _arrays.per_axis(factors, "scale")
        return _IN_USE.get(key) or _IN_USE.setdefault(key, Mesh._wrap(self._raw.scaled(key[1])))

    def __reduce__(self) -> tuple[type["Mesh"], tuple[Floats, Ints], dict[str, object]]:
        return Mesh, (self.vertices, self.faces), {"notes": self.notes, "unit": self.unit}

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.faces)} triangles, {'closed' if self.is_closed else 'open'}>"

    @cached_property
    def vertices(self) -> Floats:
        """Read-only. Equal vertices were merged and unused ones dropped."""
        array = self._raw.vertices()
        array.flags.writeable = False
        return array

    @cached_property
    def faces(self) -> Ints:
        """Read-only: the triangles in the order given, as indices into `vertices`."""
        array = self._raw.faces().astype(np.int64)
        array.flags.writeable = False
        return array

    @property
    def is_closed(self) -> bool:
        """Whether it is watertight."""
        return self._raw.is_closed()

    @cached_property
    def notes(self) -> list[str]:
        """Anything that was changed or left out in reading it."""
        return self._raw.notes()

    @cached_property
    def unit(self) -> str | None:
        """The unit of length that its file states. OBJ, STL and PLY state none."""
        return self._raw.unit()

    def mass_properties(self) -> MassProperties:
        """Its area, volume, centre of mass and inertia tensor."""
        area, volume, rest = self._raw.mass_properties()
        return MassProperties(area, volume, np.array(rest[:3]), np.reshape(rest[3:], (3, 3)))

    def self_intersections(self) -> Ints:
        """The (k, 2) pairs of its triangles that cross or touch, other than where they are joined."""
        return self._raw.self_intersections().astype(np.int64)


def as_shape(shape: ShapeLike) -> Shape:
    if isinstance(shape, Shape):
        return shape
    return Mesh.of(shape)


def _triangles(
    vertices: ArrayLike, faces: ArrayLike
) -> tuple[Floats, np.typing.NDArray[np.uint32]]:
    return _arrays.listed(vertices, "vertices", (3,)), _arrays.indices(faces, "faces", 3)


_IN_USE: weakref.WeakValueDictionary[tuple[object, ...], Mesh] = weakref.WeakValueDictionary()
# Keeps a mesh that is only ever passed to single questions from being built for each one.
_RECENT: deque[Mesh] = deque(maxlen=4)
