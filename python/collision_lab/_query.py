"""Questions about two shapes."""

import enum
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Bools, Floats, Ints, column
from ._mesh import ShapeLike, as_shape
from ._shape import Shape


class Relation(enum.IntEnum):
    """How two shapes lie."""

    APART = 0
    CROSSING = 1
    """The surfaces cross or touch."""
    INSIDE = 2
    """The surfaces are apart, but a piece of one shape is within the other's solid."""


class Closest(NamedTuple):
    """The nearest points of two surfaces."""

    distance: Floats
    on_a: Floats
    on_b: Floats


class _PenetrationItems(NamedTuple):
    depth: Floats
    separation: Floats


class Penetration(_PenetrationItems):
    """A translation of the second shape after which the two at most touch, and its length.

    It unpacks as `depth, separation`.
    """

    points: Floats
    """A witness point on each shape, as (..., 2, 3), or NaN at a depth of 0. The translation takes
    the second to the first."""


class Crossings(NamedTuple):
    """The (k, 2) pairs of triangles that cross or touch, and a point on both of each pair."""

    faces: Ints
    point: Floats


class Manifold(NamedTuple):
    """A contact manifold: a few points that span each patch of contact, the deepest first."""

    points: Floats
    """A point on each shape, as (k, 2, 3)."""
    normal: Floats
    """From the first shape towards the second, as (k, 3)."""
    separation: Floats
    """The distance between the two points along the normal. It is negative if they penetrate."""


def manifold_of(table: Floats) -> Manifold:
    count = (len(table),)
    return Manifold(column(table, 0, count, (2, 3)), column(table, 6, count, (3,)), table[:, 9])


class Impact(NamedTuple):
    """The first time that two moving shapes hit."""

    hit: Bools
    time: Floats
    """From 0 to 1, and never later than the true time. It is infinite without a hit."""
    points: Floats
    """The nearest point of each shape at that time, as (..., 2, 3)."""
    normal: Floats
    """From the first shape towards the second. It is NaN if they start in contact."""
    is_resolved: Bools
    """False if the search ran out of work: the motion is clear before `time`, and unknown after."""


def impact_columns(
    table: Floats, at: int, shape: _arrays.Axes
) -> tuple[Floats, Floats, Floats, Bools]:
    return (
        column(table, at, shape),
        column(table, at + 1, shape, (2, 3)),
        column(table, at + 7, shape, (3,)),
        column(table, at + 10, shape, dtype=np.bool_),
    )


class Query:
    """Two shapes. `a` stays where it is, and `b` is put at each of `poses`.

    Answers are in `a`'s coordinates, with one per pose. Without `poses`, `b` stays too.
    The overlap volume and the crossings need two meshes.
    """

    def __init__(self, a: ShapeLike, b: ShapeLike) -> None:
        self._shapes = as_shape(a), as_shape(b)
        self._raw = _native.Query(*(shape._shape for shape in self._shapes))

    def __reduce__(self) -> tuple[type["Query"], tuple[Shape, Shape]]:
        return Query, self._shapes

    def _each(self, ask: Callable[[Floats], Floats], poses: ArrayLike | None, dtype: type) -> Any:
        rows, shape = _arrays.poses(poses)
        return column(ask(rows), 0, shape, dtype=dtype)

    def relation(self, poses: ArrayLike | None = None) -> Ints:
        """The values of `Relation`."""
        found: Ints = self._each(self._raw.relation, poses, np.int64)
        return found

    def in_contact(self, poses: ArrayLike | None = None) -> Bools:
        """Whether the surfaces cross or touch, or one shape is inside the other."""
        found: Bools = self._each(self._raw.in_contact, poses, np.bool_)
        return found

    def closest(self, poses: ArrayLike | None = None) -> Closest:
        """The distance between the surfaces, even if one is inside the other."""
        rows, shape = _arrays.poses(poses)
        table = self._raw.closest(rows)
        return Closest(column(table, 0, shape), *(column(table, at, shape, (3,)) for at in (1, 4)))

    def within(self, distance: float, poses: ArrayLike | None = None) -> Bools:
        """Whether the surfaces come within a distance. It is faster than `closest`."""
        if np.ndim(distance):
            raise ValueError(f"distance: expected one number, found {np.shape(distance)} of them")
        limit = float(_arrays.distances(distance, "distance"))
        found: Bools = self._each(lambda rows: self._raw.within(rows, limit), poses, np.bool_)
        return found

    def penetration(self, poses: ArrayLike | None = None) -> Penetration:
        """The shortest separating translation of convex shapes, and a locally shortest of others."""
        rows, shape = _arrays.poses(poses)
        table = self._raw.penetration(rows)
        found = Penetration(column(table, 0, shape), column(table, 1, shape, (3,)))
        found.points = column(table, 4, shape, (2, 3))
        return found

    def signed_distance(self, poses: ArrayLike | None = None) -> Floats:
        """The distance when they are apart, and otherwise minus the penetration depth."""
        found: Floats = self._each(self._raw.signed_distance, poses, np.float64)
        return found

    def manifold(self, pose: ArrayLike | None = None, margin: float = 0.0) -> Manifold:
        """Where the shapes touch, penetrate or come within `margin`, at one pose."""
        return manifold_of(self._raw.manifold(_arrays.pose(pose), margin))

    def overlap_volume(self, poses: ArrayLike | None = None) -> Floats:
        """The volume that the two solids share. It is NaN unless both meshes are closed."""
        found: Floats = self._each(self._raw.overlap_volume, poses, np.float64)
        return found

    def crossings(self, pose: ArrayLike | None = None) -> Crossings:
        """Every pair of triangles that cross or touch, at one pose."""
        table = self._raw.crossings(_arrays.pose(pose))
        return Crossings(table[:, :2].astype(np.int64), table[:, 2:].copy())

    def crossing_curves(self, pose: ArrayLike | None = None) -> list[Floats]:
        """The polylines along which the surfaces cross. A closed one ends at its first point."""
        return [np.array(curve) for curve in self._raw.crossing_curves(_arrays.pose(pose))]

    def time_of_impact(
        self,
        start: ArrayLike,
        end: ArrayLike,
        *,
        a_start: ArrayLike | None = None,
        a_end: ArrayLike | None = None,
        margin: float = 0.0,
        tolerance: float | None = None,
        screw: bool = False,
    ) -> Impact:
        """The first impact as `b` moves from `start` to `end`, and `a` from `a_start` to `a_end`.

        A shape's origin moves in a straight line while it turns at a constant rate, the shorter way
        round. With `screw`, it turns about one fixed axis and slides along it, as on a hinge.

        Coming within `margin` is a hit. At a hit the gap exceeds the margin by at most
        `tolerance`, which defaults to a millionth of the smaller shape's size.
        """
        given = {
            "a_start": a_start,
            "a_end": a_start if a_end is None else a_end,
            "start": start,
            "end": end,
        }
        ends, shape = _arrays.together(
            ", ".join(given), *(_arrays.poses(it, what) for what, it in given.items())
        )
        found = impact_columns(self._raw.time_of_impact(ends, margin, tolerance, screw), 0, shape)
        return Impact(np.isfinite(found[0]), *found)
