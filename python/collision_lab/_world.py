"""Many named objects, and questions about all of them."""

import difflib
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Floats, Ints, column
from ._batch import Batch
from ._mesh import Mesh, ShapeLike, as_shape
from ._query import Manifold, manifold_of
from ._shape import Shape, SurfacePoints, surface_points

ALL = 0xFFFFFFFF
Names = tuple[Hashable, Hashable]
# An unknown name is compared with this many known ones, for a suggestion.
_MAX_SUGGESTED = 1000


class Proximity(NamedTuple):
    """Two objects, and how near they are."""

    names: Names
    distance: float
    """0 in contact, which includes one inside the other. From `clearance`, minus the depth."""
    points: Floats
    """The closest point of each. In contact, one shared point twice, or `clearance`'s witness points."""


class _OverlapItems(NamedTuple):
    names: Names
    depth: float
    separation: Floats


class Overlap(_OverlapItems):
    """Two objects in contact, and a translation of the second that separates them.

    It unpacks as `names, depth, separation`.
    """

    points: Floats
    """A witness point on each object, or NaN at a depth of 0."""


class _ScaledShape(NamedTuple):
    """A shape as it was given, and what the native world holds for it."""

    given: Shape
    held: Shape
    scale: float


def _scaled(shape: Shape, scale: ArrayLike) -> _ScaledShape:
    factors = _arrays.per_axis(scale, "scale")
    if isinstance(shape, Mesh) and np.ndim(scale):
        return _ScaledShape(shape, shape.scaled(factors), 1.0)
    if np.ndim(scale) and len(set(factors)) > 1:
        raise ValueError(f"scale: only a mesh may have a scale per axis, found {shape!r}")
    return _ScaledShape(shape, shape, factors[0])


class _SavedWorld(NamedTuple):
    broad_phase: str
    names: list[Hashable]
    shapes: list[_ScaledShape]
    properties: list[tuple[int, dict[str, object]]]
    ignored: list[list[int]]


def _listed(names: Iterable[Hashable]) -> list[Hashable]:
    if isinstance(names, str):
        raise TypeError(f"names: expected a list of names, such as [{names!r}]")
    return list(names)


def _filter(groups: int, mask: int) -> tuple[int, int]:
    """A negative number stands for its 32 bits, so that `~group` is a mask."""
    for what, bits in ("groups", groups), ("mask", mask):
        if not (isinstance(bits, int | np.integer) and -ALL - 1 <= int(bits) <= ALL):
            raise ValueError(f"{what}: expected an integer of 32 bits, found {bits!r}")
    return int(groups) & ALL, int(mask) & ALL


class CollisionWorld:
    """Posed shapes under names of your own, such as strings or numbers.

    Two objects are in contact if their surfaces cross or touch, or one is inside the other. A pair is
    tested only if each object is in a group that the other's mask includes.

    A question is about the world's own pairs, without ignored pairs and pairs of static objects. With
    `against`, it is about pairs of one of its objects and one of that world, which comes second.

    Several threads may ask questions and change objects at once, but none may use the world while
    another adds or removes an object. A world can be copied and pickled, and a copy is independent.
    """

    def __init__(self, broad_phase: str = "auto") -> None:
        self.__setstate__(_SavedWorld(broad_phase, [], [], [], []))

    def __getstate__(self) -> _SavedWorld:
        shapes = [self._shapes[name] for name in self._names]
        return _SavedWorld(self._broad_phase, self._names, shapes, *self._raw.saved())

    def __setstate__(self, saved: _SavedWorld) -> None:
        objects = [(index, saved.shapes[index].held._shape, it) for index, it in saved.properties]
        self._raw = _native.CollisionWorld(saved.broad_phase, objects, saved.ignored)
        self._broad_phase = saved.broad_phase
        self._names = list(saved.names)
        self._indices = {name: index for index, name in enumerate(saved.names)}
        self._shapes = dict(zip(saved.names, saved.shapes, strict=True))

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: Hashable) -> bool:
        return name in self._indices

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.names)

    def __repr__(self) -> str:
        return f"<CollisionWorld of {len(self)} objects>"

    @property
    def names(self) -> list[Hashable]:
        """What the indices in arrays stand for. The last object takes a removed one's place."""
        return list(self._names)

    def name(self, index: int) -> Hashable | None:
        """`names[index]` without copying the list, or `None` for the index -1 of no object."""
        return None if index == -1 else self._names[index]

    def _index(self, name: Hashable) -> int:
        try:
            return self._indices[name]
        except KeyError:
            known = map(str, islice(self._names, _MAX_SUGGESTED))
            near = difflib.get_close_matches(str(name), known, 1)
            hint = f"; did you mean {near[0]!r}?" if near else ""
            raise KeyError(f"there is no object named {name!r}{hint}") from None

    def add(
        self,
        name: Hashable,
        mesh: ShapeLike,
        pose: ArrayLike | None = None,
        *,
        scale: ArrayLike = 1.0,
        padding: float = 0.0,
        static: bool = False,
        groups: int = ALL,
        mask: int = ALL,
    ) -> None:
        """Adds a shape, which is scaled about its own origin, posed, and then padded.

        A mesh may have a `scale` per axis, and a negative one of those mirrors it. In every question,
        the object takes in all points within `padding` of its shape.
        """
        if name in self._indices:
            raise ValueError(f"there is already an object named {name!r}")
        built, at, bits = _scaled(as_shape(mesh), scale), _arrays.pose(pose), _filter(groups, mask)
        self._raw.add(built.held._shape, at, built.scale, padding, bool(static), bits)
        self._indices[name], self._shapes[name] = len(self._names), built
        self._names.append(name)

    def remove(self, name: Hashable) -> None:
        """Removes an object, with the ignored pairs that it is in."""
        index = self._index(name)
        self._raw.remove(index)
        last = self._names[index] = self._names[-1]
        self._indices[last] = index
        del self._names[-1], self._indices[name], self._shapes[name]

    def shape(self, name: Hashable) -> Shape:
        """An object's shape, as it was given."""
        return self._shapes[self._names[self._index(name)]].given

    def mesh(self, name: Hashable) -> Mesh:
        """An object's shape, which must be a mesh."""
        shape = self.shape(name)
        if not isinstance(shape, Mesh):
            raise TypeError(f"{name!r} is {shape!r}, and no mesh; use `shape`")
        return shape

    def pose(self, name: Hashable) -> Floats:
        """An object's pose, as a matrix."""
        return np.reshape(self._raw.pose(self._index(name)), (4, 4))

    def set_pose(self, name: Hashable, pose: ArrayLike) -> None:
        """Moves an object, static or not."""
        index = self._index(name)
        if not self._raw.try_set_pose(index, pose):
            self._raw.set_poses([index], _arrays.pose(pose))

    def set_poses(self, names: Iterable[Hashable], poses: ArrayLike) -> None:
        """Moves several objects. After an error, none has moved."""
        indices, (rows, shape) = list(map(self._index, _listed(names))), _arrays.poses(poses)
        if shape != (len(indices),):
            raise ValueError(
                f"poses: expected one for each of {len(indices)} names, found {np.shape(poses)}"
            )
        self._raw.set_poses(indices, rows)

    def set_scale(self, name: Hashable, scale: ArrayLike) -> None:
        """Replaces an object's scale, which must be from 1e-9 to 1e9. See `add`."""
        built = _scaled(self.shape(name), scale)
        self._raw.set_scaled_shape(self._index(name), built.held._shape, built.scale)
        self._shapes[name] = built

    def set_padding(self, name: Hashable, padding: float) -> None:
        """Replaces an object's padding."""
        self._raw.set_padding(self._index(name), padding)

    def set_static(self, name: Hashable, static: bool = True) -> None:
        """Makes an object static or moving."""
        self._raw.set_static(self._index(name), bool(static))

    def set_filter(self, name: Hashable, groups: int = ALL, mask: int = ALL) -> None:
        """Changes an object's groups and mask, which have one bit per group."""
        self._raw.set_filter(self._index(name), _filter(groups, mask))

    def set_ignored(self, a: Hashable, b: Hashable, ignored: bool = True) -> None:
        """Leaves a pair out of every answer, as a robot's adjacent links need, or takes it back."""
        self._raw.set_ignored(self._index(a), self._index(b), bool(ignored))

    def _other(self, against: "CollisionWorld | None") -> _native.CollisionWorld | None:
        if against is not None and not isinstance(against, CollisionWorld):
            raise TypeError(f"against: expected a CollisionWorld, found {type(against).__name__}")
        return None if against is None else against._raw

    def _named(self, table: Floats, against: "CollisionWorld | None") -> list[Names]:
        ours, theirs = self._names, (self if against is None else against)._names
        return [(ours[a], theirs[b]) for a, b in table[:, :2].astype(np.int64).tolist()]

    def _proximities(self, table: Floats, against: "CollisionWorld | None") -> list[Proximity]:
        rows = zip(self._named(table, against), table, strict=True)
        return [Proximity(names, float(row[2]), row[3:].reshape(2, 3)) for names, row in rows]

    def any_contact(self, against: "CollisionWorld | None" = None) -> bool:
        """Whether any pair is in contact. It stops at the first."""
        return self._raw.any_contact(self._other(against))

    def contacts(self, against: "CollisionWorld | None" = None) -> list[Names]:
        """The pairs in contact."""
        return self._named(self._raw.contacts(self._other(against)), against)

    def pairs_within(
        self, distance: float, against: "CollisionWorld | None" = None
    ) -> list[Proximity]:
        """The pairs that are at most a distance apart."""
        return self._proximities(self._raw.pairs_within(self._other(against), distance), against)

    def nearest(self, against: "CollisionWorld | None" = None) -> Proximity | None:
        """The pair with the least distance, or `None` if no pair passes the filters."""
        return next(iter(self._proximities(self._raw.nearest(self._other(against)), against)), None)

    def clearance(self, against: "CollisionWorld | None" = None) -> Proximity | None:
        """The pair with the least signed distance, or `None` if no pair passes the filters.

        That is `nearest` if no pair overlaps. Otherwise it is the deepest of the `penetrations`, with
        minus its depth and with its witness points.
        """
        table = self._raw.clearance(self._other(against))
        return next(iter(self._proximities(table, against)), None)

    def penetrations(self, against: "CollisionWorld | None" = None) -> list[Overlap]:
        """How deep each pair in contact overlaps. See `Query.penetration`."""
        table = self._raw.penetrations(self._other(against))
        rows = zip(self._named(table, against), table, strict=True)
        found = [Overlap(names, float(row[2]), row[3:6]) for names, row in rows]
        for overlap, row in zip(found, table, strict=True):
            overlap.points = row[6:].reshape(2, 3)
        return found

    def manifold(self, a: Hashable, b: Hashable, margin: float = 0.0) -> Manifold:
        """Where two objects touch, penetrate or come within `margin`."""
        return manifold_of(self._raw.manifold((self._index(a), self._index(b)), margin))

    def overlap_volume(self, a: Hashable, b: Hashable) -> float | None:
        """The volume that two objects share, or `None` unless both meshes are closed."""
        return self._raw.overlap_volume((self._index(a), self._index(b)))

    def crossing_curves(self, a: Hashable, b: Hashable) -> list[Floats]:
        """The polylines along which two objects' surfaces cross."""
        return [np.array(it) for it in self._raw.crossing_curves((self._index(a), self._index(b)))]

    def batch(
        self, names: Iterable[Hashable], poses: ArrayLike, against: "CollisionWorld | None" = None
    ) -> Batch:
        """Prepares questions about many configurations, or about the motion through them.

        `poses` has the axes (configuration, object), and then a pose's own. Other objects stay where
        they are. The named ones count as moving, even if they are static.
        """
        moving, (rows, shape), other = _listed(names), _arrays.poses(poses), self._other(against)
        if shape != (0,) and (len(shape) != 2 or shape[1] != len(moving)):
            expected = f"(n, {len(moving)}, 4, 4) or (n, {len(moving)}, 7)"
            raise ValueError(f"poses: expected the shape {expected}, found {np.shape(poses)}")

        # Indices change when an object is removed, so each question looks them up again.
        def plan() -> "_native.Plan":
            return list(map(self._index, moving)), rows, other

        plan()
        return Batch(self._raw, plan, shape[0])

    def closest_points(
        self, points: ArrayLike, *, groups: int = ALL, mask: int = ALL
    ) -> SurfacePoints:
        """For each point, the closest point on any object that passes the filter."""
        rows, shape = _arrays.points(points)
        return surface_points(self._raw.closest_points(rows, _filter(groups, mask)), shape)

    def signed_distances(self, points: ArrayLike, *, groups: int = ALL, mask: int = ALL) -> Floats:
        """For each point, the least of its signed distances: negative inside an object."""
        rows, shape = _arrays.points(points)
        found: Floats = column(self._raw.signed_distances(rows, _filter(groups, mask)), 0, shape)
        return found

    def containing(self, points: ArrayLike, *, groups: int = ALL, mask: int = ALL) -> Ints:
        """For each point, the index in `names` of an object that contains it, or -1."""
        rows, shape = _arrays.points(points)
        table = self._raw.containing(rows, _filter(groups, mask))
        found: Ints = column(table, 0, shape, dtype=np.int64)
        return found

    def cast_rays(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = np.inf,
        *,
        groups: int = ALL,
        mask: int = ALL,
    ) -> SurfacePoints:
        """For each ray, the first object that it meets, and where."""
        rows, shape = _arrays.rays(origins, directions, max_distance)
        return surface_points(self._raw.cast_rays(rows, _filter(groups, mask)), shape)
