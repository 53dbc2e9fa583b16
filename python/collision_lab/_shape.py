"""What every shape answers, and the shapes that are not meshes."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Axes, Bools, Floats, Ints, column

_UNBOUNDED = 1e99


class SurfacePoints(NamedTuple):
    """Points on a surface. Where there is none, they are NaN, infinitely far, and numbered -1."""

    point: Floats
    distance: Floats
    """From the point that was asked about, or from the ray's origin."""
    face: Ints
    """A triangle of a mesh, or a point of a cloud. For a primitive it is 0."""
    object: Ints
    """An index into the world's `names`. For a lone shape it is 0."""


def surface_points(table: Floats, shape: Axes) -> SurfacePoints:
    face, holder = (column(table, at, shape, dtype=np.int64) for at in (4, 5))
    return SurfacePoints(column(table, 0, shape, (3,)), column(table, 3, shape), face, holder)


class Shape:
    """A `Mesh`, a primitive or a `PointCloud`. It never changes, and objects may share it."""

    _shape: _native.Shape

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __copy__(self) -> Self:
        return self

    @property
    def bounds(self) -> Floats:
        """The least and the greatest corner of its AABB."""
        corners = np.array(self._shape.bounds())
        return np.where(np.abs(corners) < _UNBOUNDED, corners, np.copysign(np.inf, corners))

    def closest_points(self, points: ArrayLike) -> SurfacePoints:
        """For each point, the closest point of the surface."""
        rows, shape = _arrays.points(points)
        return surface_points(self._shape.closest_points(rows), shape)

    def signed_distances(self, points: ArrayLike) -> Floats:
        """For each point, its distance from the surface, which is negative inside the solid."""
        rows, shape = _arrays.points(points)
        found: Floats = column(self._shape.signed_distances(rows), 0, shape)
        return found

    def contains(self, points: ArrayLike) -> Bools:
        """For each point, exactly whether it is in the solid or on its boundary."""
        rows, shape = _arrays.points(points)
        found: Bools = column(self._shape.contains(rows), 0, shape, dtype=np.bool_)
        return found

    def cast_rays(
        self, origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike = np.inf
    ) -> SurfacePoints:
        """For each ray, where it first meets the surface. The arguments are broadcast together."""
        rows, shape = _arrays.rays(origins, directions, max_distance)
        return surface_points(self._shape.cast_rays(rows), shape)


class _Exact(Shape):
    """A shape that its constructor's arguments describe."""

    _arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._arguments))})"


class Sphere(_Exact):
    """A solid ball about its origin."""

    def __init__(self, radius: float) -> None:
        self._arguments = (_arrays.number(radius, "radius"),)
        self._shape = _native.Shape.sphere(self.radius)

    @property
    def radius(self) -> float:
        return float(self._arguments[0])


class Box(_Exact):
    """A solid box about its origin. `size` is the three full sides, or one for a cube."""

    def __init__(self, size: ArrayLike) -> None:
        self._arguments = (_arrays.per_axis(size, "size"),)
        self._shape = _native.Shape.cuboid(self._arguments[0])

    @property
    def size(self) -> Floats:
        return np.array(self._arguments[0])


class _AlongZ(_Exact):
    def __init__(self, radius: float, length: float) -> None:
        self._arguments = _arrays.number(radius, "radius"), _arrays.number(length, "length")

    @property
    def radius(self) -> float:
        return float(self._arguments[0])

    @property
    def length(self) -> float:
        return float(self._arguments[1])


class Cylinder(_AlongZ):
    """A solid cylinder about its origin, along z."""

    def __init__(self, radius: float, length: float) -> None:
        super().__init__(radius, length)
        self._shape = _native.Shape.cylinder(self.radius, self.length)


class Capsule(_AlongZ):
    """A solid capsule about its origin, along z. `length` leaves out its caps."""

    def __init__(self, radius: float, length: float) -> None:
        super().__init__(radius, length)
        self._shape = _native.Shape.capsule(self.radius, self.length)


class HalfSpace(_Exact):
    """The solid behind the plane through its origin. `normal` points out of it."""

    def __init__(self, normal: ArrayLike) -> None:
        self._arguments = (_arrays.vector(normal, "normal"),)
        self._shape = _native.Shape.half_space(self._arguments[0])

    @property
    def normal(self) -> Floats:
        """As it was given."""
        return np.array(self._arguments[0])


class PointCloud(_Exact):
    """The union of balls of one radius, which may be 0, about (n, 3) points."""

    def __init__(self, points: ArrayLike, radius: float) -> None:
        own = _arrays.listed(points, "points", (3,)).copy()
        own.flags.writeable = False
        self._arguments = own, _arrays.number(radius, "radius")
        self._shape = _native.Shape.point_cloud(own, self.radius)

    def __repr__(self) -> str:
        return f"<PointCloud of {len(self.points)} points, of radius {self.radius}>"

    @property
    def points(self) -> Floats:
        """Read-only."""
        points: Floats = self._arguments[0]
        return points

    @property
    def radius(self) -> float:
        return float(self._arguments[1])
