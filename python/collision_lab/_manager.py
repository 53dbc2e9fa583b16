"""A drop-in for `trimesh.collision`."""

import copy
import sys
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Floats
from ._contact_data import DistanceData, Placed, PlacedPair
from ._mesh import Mesh, MeshLike, ShapeLike, as_shape
from ._shape import PointCloud, Shape
from ._world import CollisionWorld, Names

_EXTERNAL = "__external"
# A scene's transform is rigid to within this. Any larger scale is meant, and is no rounding.
_RIGID_TOLERANCE = 2e-5


class _SavedManager(NamedTuple):
    world: CollisionWorld
    sources: dict[Hashable, ShapeLike]
    ignored: dict[Hashable, set[Hashable]]


def _answer(first: object, *extras: tuple[bool, Callable[[], object]]) -> Any:
    """The first value alone, or a tuple of it and the extras that were asked for."""
    wanted = [make() for is_wanted, make in extras if is_wanted]
    return (first, *wanted) if wanted else first


def _is_convex(source: ShapeLike) -> bool:
    is_primitive = isinstance(source, Shape) and not isinstance(source, Mesh | PointCloud)
    return is_primitive or bool(getattr(source, "is_convex", False))


def _in_order(names: Names) -> Names:
    a: Any = names[0]
    try:
        return names[::-1] if a > names[1] else names
    except TypeError:
        return names


class CollisionManager:
    """Has the methods, arguments and return values of `trimesh.collision.CollisionManager`.

    Unlike that, it finds an object that is inside another, and it can ignore pairs. A method gives
    a tuple if names or data are asked for: the answer, then the names, then the data. It can be
    copied and pickled, and a copy is independent.
    """

    def __init__(self) -> None:
        self.__setstate__(_SavedManager(CollisionWorld(), {}, {}))

    def __getstate__(self) -> _SavedManager:
        ignored = {name: set(others) for name, others in self._ignored.items()}
        return _SavedManager(copy.copy(self._world), dict(self._sources), ignored)

    def __setstate__(self, saved: _SavedManager) -> None:
        self._world, self._sources, self._ignored = saved
        # The path that a planner's inner loop takes has no call to spare.
        self._indices, self._try_set_pose = self._world._indices, self._world._raw.try_set_pose

    def _need(self, name: Hashable) -> None:
        if name not in self._world:
            shown = name if str(name).isprintable() else ascii(str(name))
            raise ValueError(f"{shown} not in collision manager!")

    @overload
    def add_object(
        self, name: Hashable, mesh: MeshLike, transform: ArrayLike | None = None
    ) -> Mesh: ...
    @overload
    def add_object(
        self, name: Hashable, mesh: ShapeLike, transform: ArrayLike | None = None
    ) -> Shape: ...
    def add_object(
        self, name: Hashable, mesh: ShapeLike, transform: ArrayLike | None = None
    ) -> Shape:
        """Adds an object. One of the same name is replaced, and its ignored pairs are kept."""
        built, pose = as_shape(mesh), _native.matrices(_arrays.pose(transform, "transform"))
        if name in self._world:
            self._world.remove(name)
        self._world.add(name, built, pose.reshape(4, 4))
        self._sources[name] = mesh
        for other in self._ignored.setdefault(name, set()):
            self._world.set_ignored(name, other)
        return built

    def remove_object(self, name: Hashable) -> None:
        """Removes an object."""
        self._need(name)
        self._world.remove(name)
        del self._sources[name]
        for other in self._ignored.pop(name) - {name}:
            self._ignored[other].remove(name)

    def set_transform(self, name: Hashable, transform: ArrayLike) -> None:
        """Replaces an object's transform, which must be rigid."""
        index = self._indices.get(name)
        if index is None or not self._try_set_pose(index, transform):
            self._need(name)
            self._world.set_pose(name, transform)

    def set_ignored(self, a: Hashable, b: Hashable, ignored: bool = True) -> None:
        """Leaves a pair out of the `_internal` questions, or takes it back in."""
        self._need(a)
        self._need(b)
        self._world.set_ignored(a, b, ignored)
        for one, other in (a, b), (b, a):
            (self._ignored[one].add if ignored else self._ignored[one].discard)(other)

    def in_collision_single(
        self,
        mesh: ShapeLike,
        transform: ArrayLike | None = None,
        return_names: bool = False,
        return_data: bool = False,
    ) -> Any:
        """Whether a mesh collides with any object; the set of their names; a list of `ContactData`."""
        other = _holding(_EXTERNAL, mesh, transform)
        return self._collide(other, lambda names: names[0], return_names, return_data)

    def in_collision_internal(self, return_names: bool = False, return_data: bool = False) -> Any:
        """Whether any two objects collide; the set of sorted pairs; a list of `ContactData`."""
        return self._collide(None, _in_order, return_names, return_data)

    def in_collision_other(
        self,
        other_manager: "CollisionManager",
        return_names: bool = False,
        return_data: bool = False,
    ) -> Any:
        """The same for pairs of an object of this manager and one of the other, in that order."""
        return self._collide(
            self._distinct(other_manager), lambda names: names, return_names, return_data
        )

    def min_distance_single(
        self,
        mesh: ShapeLike,
        transform: ArrayLike | None = None,
        return_name: bool = False,
        return_data: bool = False,
    ) -> Any:
        """The least distance from a mesh to any object; that object's name; a `DistanceData`."""
        other = _holding(_EXTERNAL, mesh, transform)
        return self._measure(other, lambda names: names[0], return_name, return_data)

    def min_distance_internal(
        self, name: Hashable | None = None, return_names: bool = False, return_data: bool = False
    ) -> Any:
        """The least distance of any pair, or any with `name`; the sorted pair; a `DistanceData`."""
        if name is None:
            return self._measure(None, _in_order, return_names, return_data)
        self._need(name)
        alone = _holding(name, self._world.shape(name), self._world.pose(name))
        alone._sources[name], hidden = self._sources[name], self._ignored[name] | {name}
        try:
            for other in hidden:
                self._world.set_filter(other, groups=0)
            return self._measure(alone, _in_order, return_names, return_data)
        finally:
            for other in hidden:
                self._world.set_filter(other)

    def min_distance_other(
        self,
        other_manager: "CollisionManager",
        return_names: bool = False,
        return_data: bool = False,
    ) -> Any:
        """The same for pairs of an object of this manager and one of the other, in that order."""
        return self._measure(
            self._distinct(other_manager), lambda names: names, return_names, return_data
        )

    def _distinct(self, other: "CollisionManager") -> "CollisionManager":
        if not isinstance(other, CollisionManager):
            raise TypeError(
                f"other_manager: expected a collision_lab.CollisionManager, found {type(other)}"
            )
        return copy.copy(self) if other is self else other

    def _pair(self, other: "CollisionManager | None", names: Names) -> PlacedPair:
        worlds = zip((self._world, (other or self)._world), names, strict=True)
        return PlacedPair(*(Placed(name, it.shape(name), it.pose(name)) for it, name in worlds))

    def _collide(
        self,
        other: "CollisionManager | None",
        label: Callable[[Names], Hashable],
        return_names: bool,
        return_data: bool,
    ) -> Any:
        against = None if other is None else other._world
        if not return_data:
            if not return_names:
                return self._world.any_contact(against)
            pairs = self._world.contacts(against)
            return bool(pairs), set(map(label, pairs))
        found, data = self._world.pairs_within(0.0, against), []
        for names, _, points in found:
            data += self._pair(other, names if other else _in_order(names)).contacts(points[0])
        labels = {label(it.names) for it in found}
        return (bool(found), labels, data) if return_names else (bool(found), data)

    def _measure(
        self,
        other: "CollisionManager | None",
        label: Callable[[Names], Hashable],
        return_names: bool,
        return_data: bool,
    ) -> Any:
        found = self._world.nearest(None if other is None else other._world)
        if found is None:
            return _answer(
                sys.float_info.max, (return_names, lambda: None), (return_data, lambda: None)
            )
        names, distance, points = found
        sources = self._sources[names[0]], (other or self)._sources[names[1]]
        # FCL gives a signed distance only where a mesh is convex.
        if distance == 0 and any(map(_is_convex, sources)):
            distance -= float(self._pair(other, names).penetration.depth)
        return _answer(
            distance,
            (return_names, lambda: label(names)),
            (return_data, lambda: DistanceData(self._pair(other, names), distance, points)),
        )


def _holding(name: Hashable, mesh: ShapeLike, transform: ArrayLike | None) -> CollisionManager:
    manager = CollisionManager()
    manager.add_object(name, mesh, transform)
    return manager


def _is_rigid(transform: Floats) -> bool:
    linear = transform[:3, :3]
    error = np.abs(linear.T @ linear - np.eye(3)).max()
    return bool(error <= _RIGID_TOLERANCE and np.linalg.det(linear) > 0)


def scene_to_collision(scene: Any) -> tuple[CollisionManager, dict[Hashable, Mesh]]:
    """A manager of the nodes of a `trimesh.Scene`, and each node's mesh.

    A node's transform that is not rigid is applied to a copy of its mesh, apart from its translation.
    """
    manager, meshes = CollisionManager(), {}
    for node in scene.graph.nodes_geometry:
        transform, geometry = scene.graph[node]
        mesh, linear, translation = scene.geometry[geometry], np.eye(4), np.eye(4)
        if not _is_rigid(transform):
            linear[:3, :3], translation[:3, 3] = transform[:3, :3], transform[:3, 3]
            mesh, transform = mesh.copy().apply_transform(linear), translation
        meshes[node] = manager.add_object(node, mesh, transform)
    return manager, meshes
