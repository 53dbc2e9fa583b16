"""Triangle meshes, and points and rays against one."""

import hashlib
import os
import weakref
from collections import deque
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, Union

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Bools, Floats, Ints, Shape, column


class HasTriangles(Protocol):
    """Anything with vertices and faces, such as a `trimesh.Trimesh`."""

    @property
    def vertices(self) -> Any: ...
    @property
    def faces(self) -> Any: ...


MeshLike = Union["Mesh", HasTriangles, str, os.PathLike[str]]


class SurfacePoints(NamedTuple):
    """Points on a surface. Where there is none, they are NaN, infinitely far, and numbered -1."""

    point: Floats
    distance: Floats
    """From the point that was asked about, or from the ray's origin."""
    face: Ints
    object: Ints
    """An index into the world's `names`. For a lone mesh it is 0."""


class MassProperties(NamedTuple):
    """At a density of 1: per unit volume for a solid, and per unit area for a shell."""

    area: float
    volume: float | None
    """`None` for a shell."""
    center_of_mass: Floats
    inertia: Floats
    """About the centre of mass."""


def surface_points(table: Floats, shape: Shape) -> SurfacePoints:
    face, holder = (column(table, at, shape, dtype=np.int64) for at in (4, 5))
    return SurfacePoints(column(table, 0, shape, (3,)), column(table, 3, shape), face, holder)


class Mesh:
    """A triangle mesh with its BVH. It never changes, and any number of objects may share it."""

    def __init__(self, vertices: ArrayLike, faces: ArrayLike) -> None:
        """From (n, 3) coordinates, and (m, 3) indices into them."""
        self._raw = _native.Mesh(*_triangles(vertices, faces))

    @classmethod
    def _wrap(cls, raw: _native.Mesh) -> Self:
        mesh = cls.__new__(cls)
        mesh._raw = raw
        return mesh

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads an OBJ, STL, PLY, glTF, GLB, 3MF or COLLADA file, all as one mesh."""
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

    def __reduce__(self) -> tuple[type["Mesh"], tuple[Floats, Ints]]:
        return Mesh, (self.vertices, self.faces)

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
    def bounds(self) -> Floats:
        """The least and the greatest corner of its AABB."""
        return np.array(self._raw.bounds())

    @property
    def is_closed(self) -> bool:
        """Whether it is watertight."""
        return self._raw.is_closed()

    @property
    def notes(self) -> list[str]:
        """Anything that was changed or left out in reading it."""
        return self._raw.notes()

    @property
    def unit(self) -> str | None:
        """The unit of length that its file states. Only glTF, 3MF and COLLADA state one."""
        return self._raw.unit()

    def mass_properties(self) -> MassProperties:
        """Its area, volume, centre of mass and inertia tensor."""
        area, volume, rest = self._raw.mass_properties()
        return MassProperties(area, volume, np.array(rest[:3]), np.reshape(rest[3:], (3, 3)))

    def self_intersections(self) -> Ints:
        """The (k, 2) pairs of its triangles that cross or touch, other than where they are joined."""
        return self._raw.self_intersections().astype(np.int64)

    def closest_points(self, points: ArrayLike) -> SurfacePoints:
        """For each point, the closest point of the surface."""
        rows, shape = _arrays.points(points)
        return surface_points(self._raw.closest_points(rows), shape)

    def signed_distances(self, points: ArrayLike) -> Floats:
        """For each point, its distance from the surface, which is negative inside the solid."""
        rows, shape = _arrays.points(points)
        found: Floats = column(self._raw.signed_distances(rows), 0, shape)
        return found

    def contains(self, points: ArrayLike) -> Bools:
        """For each point, exactly whether it is in the solid or on its boundary."""
        rows, shape = _arrays.points(points)
        found: Bools = column(self._raw.contains(rows), 0, shape, dtype=np.bool_)
        return found

    def cast_rays(
        self, origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike = np.inf
    ) -> SurfacePoints:
        """For each ray, where it first meets the surface. The arguments are broadcast together."""
        rows, shape = _arrays.rays(origins, directions, max_distance)
        return surface_points(self._raw.cast_rays(rows), shape)


def _triangles(
    vertices: ArrayLike, faces: ArrayLike
) -> tuple[Floats, np.typing.NDArray[np.uint32]]:
    return _arrays.listed(vertices, "vertices", (3,)), _arrays.indices(faces, "faces", 3)


_IN_USE: weakref.WeakValueDictionary[tuple[bytes, ...], Mesh] = weakref.WeakValueDictionary()
# Keeps a mesh that is only ever passed to single questions from being built for each one.
_RECENT: deque[Mesh] = deque(maxlen=4)
