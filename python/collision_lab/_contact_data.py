"""What `CollisionManager` gives for `return_data`."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ._arrays import Floats
from ._cached import cached_property
from ._mesh import Mesh
from ._query import Penetration, Query
from ._shape import Shape


class Placed(NamedTuple):
    name: Hashable
    shape: Shape
    pose: Floats

    def to_world(self, points: Floats) -> Floats:
        return points @ self.pose[:3, :3].T + self.pose[:3, 3]

    def nearest_face(self, point: Floats) -> int:
        return int(self.shape.closest_points((point - self.pose[:3, 3]) @ self.pose[:3, :3]).face)


class PlacedPair:
    """Two objects as they were when a question was asked."""

    def __init__(self, a: Placed, b: Placed) -> None:
        self.a, self.b = a, b
        self.query = Query(a.shape, b.shape)
        self.relative = np.eye(4)
        self.relative[:3, :3] = a.pose[:3, :3].T @ b.pose[:3, :3]
        self.relative[:3, 3] = a.pose[:3, :3].T @ (b.pose[:3, 3] - a.pose[:3, 3])

    @cached_property
    def penetration(self) -> Penetration:
        return self.query.penetration(self.relative)

    @cached_property
    def separation_direction(self) -> Floats:
        """A unit vector in the first object's axes."""
        depth, separation = self.penetration
        if depth > 0:
            return separation / depth
        if not (isinstance(self.a.shape, Mesh) and isinstance(self.b.shape, Mesh)):
            size = min(np.ptp(it.shape.bounds, axis=0).max() for it in (self.a, self.b))
            normal: Floats = self.query.manifold(self.relative, 1e-6 * size).normal[0]
            return normal
        # They only touch: of the normals there, take the one that opens the widest gap.
        faces, meshes = self.query.crossings(self.relative).faces, (self.a.shape, self.b.shape)
        corners = [it.vertices[it.faces[faces[:, side]]] for side, it in enumerate(meshes)]
        ours, theirs = (np.cross(it[:, 1] - it[:, 0], it[:, 2] - it[:, 0]) for it in corners)
        normals = np.vstack([ours, theirs @ self.relative[:3, :3].T, np.eye(3)])
        normals = normals[normals.any(axis=1)]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        normals = normals[np.sort(np.unique(normals.round(6), axis=0, return_index=True)[1])[:64]]
        normals = np.vstack([normals, -normals])
        poses = np.tile(self.relative, (len(normals), 1, 1))
        poses[:, :3, 3] += normals * 1e-6 * min(np.ptp(it.bounds, axis=0).max() for it in meshes)
        best: Floats = normals[self.query.closest(poses).distance.argmax()]
        return best

    def contacts(self, shared_point: Floats) -> list["ContactData"]:
        if isinstance(self.a.shape, Mesh) and isinstance(self.b.shape, Mesh):
            faces, points = self.query.crossings(self.relative)
            if len(faces):
                rows = zip(faces.tolist(), self.a.to_world(points), strict=True)
                return [ContactData(self, both, point) for both, point in rows]
        nearest = [it.nearest_face(shared_point) for it in (self.a, self.b)]
        return [ContactData(self, nearest, shared_point)]


class ContactData:
    """Two triangles that cross or touch. Any other pair in contact has one, at a shared point."""

    def __init__(self, pair: PlacedPair, faces: list[int], point: Floats) -> None:
        self._pair, self._faces = pair, faces
        self.names = {pair.a.name, pair.b.name}
        """The two objects."""
        self.point = point
        """A point that they share."""

    @property
    def depth(self) -> float:
        """The penetration depth of the two whole objects."""
        return float(self._pair.penetration.depth)

    @property
    def normal(self) -> Floats:
        """The unit direction in which the second object of the named pair moves to get clear."""
        normal: Floats = self._pair.a.pose[:3, :3] @ self._pair.separation_direction
        return normal

    def index(self, name: Hashable) -> int:
        """The named object's triangle."""
        return {self._pair.a.name: self._faces[0], self._pair.b.name: self._faces[1]}[name]


class DistanceData:
    """The closest points of two objects."""

    def __init__(self, pair: PlacedPair, distance: float, points: Floats) -> None:
        self._sides = {pair.a.name: (pair.a, points[0]), pair.b.name: (pair.b, points[1])}
        self.names = set(self._sides)
        """The two objects."""
        self.distance = distance
        """How far apart they are."""

    def point(self, name: Hashable) -> Floats:
        """The named object's closest point, in world coordinates."""
        point: Floats = self._sides[name][1]
        return point

    def index(self, name: Hashable) -> int:
        """A triangle of the named object that its closest point is on."""
        placed, point = self._sides[name]
        return placed.nearest_face(point)
