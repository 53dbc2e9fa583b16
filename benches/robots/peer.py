"""The same robot and obstacles in collision_lab, and in Pinocchio with coal."""

import re
import shutil
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

import coal
import numpy as np
import pinocchio as pin
from numpy.typing import NDArray

import collision_lab as lab

Array = NDArray[np.float64]
# MotionBenchMaker's: a box's `dim` is its sides, and a cylinder's is its length and radius.
Obstacles = list[dict[str, Any]]


class Files(NamedTuple):
    urdf: Path
    srdf: Path
    packages: Path


def packaged(urdf: str, srdf: str) -> Files:
    share = Path(str(distribution("example-robot-data").locate_file("cmeel.prefix/share")))
    robots = share / "example-robot-data/robots"
    return Files(robots / urdf, robots / srdf, share)


def without_materials(folder: Path, scratch: Path) -> Path:
    """A copy of a robot's folder. coal 3.0 mixes up the vertices of an OBJ file with several materials."""
    copy = shutil.copytree(folder, scratch / folder.name, copy_function=shutil.copyfile)
    for path in copy.rglob("*.obj"):
        path.write_text(re.sub("(?m)^usemtl.*$", "", path.read_text()))
    return copy


def world_of(obstacles: Obstacles) -> lab.CollisionWorld:
    world = lab.CollisionWorld()
    for it in obstacles:
        shape = lab.Box(it["dim"]) if it["type"] == "box" else lab.Cylinder(*it["dim"][::-1])
        world.add(it["id"], shape, it["pose"], static=True)
    return world


class Peer:
    """Pinocchio, with its broad-phase manager over coal's dynamic AABB tree."""

    def __init__(self, files: Files) -> None:
        urdf, srdf, packages = map(str, files)
        self.model = pin.buildModelFromUrdf(urdf)
        self.robot = pin.buildGeomFromUrdf(self.model, urdf, pin.COLLISION, package_dirs=[packages])
        self.robot.addAllCollisionPairs()
        pin.removeCollisionPairs(self.model, self.robot, srdf)
        self.data = self.model.createData()
        self.set_obstacles([])

    def set_obstacles(self, obstacles: Obstacles) -> None:
        geometry = self.robot.copy()
        for it in obstacles:
            shape = coal.Box(*it["dim"]) if it["type"] == "box" else coal.Cylinder(*it["dim"][::-1])
            pose = pin.XYZQUATToSE3(np.array(it["pose"]))
            added = geometry.addGeometryObject(pin.GeometryObject(it["id"], 0, 0, pose, shape))
            for link in range(self.robot.ngeoms):
                geometry.addCollisionPair(pin.CollisionPair(link, added))
        self.geometry, self.placed = geometry, geometry.createData()
        self.manager = pin.BroadPhaseManager_DynamicAABBTreeCollisionManager(
            self.model, self.geometry, self.placed
        )

    def configurations(self, joints: list[str], values: Array) -> Array:
        """In its own order. Every joint must have one number."""
        return np.ascontiguousarray(values[:, [joints.index(it) for it in self.model.names[1:]]])

    def collides(self, q: Array) -> bool:
        return bool(pin.computeCollisions(self.model, self.data, self.manager, q, True))

    def clearance(self, q: Array) -> float:
        nearest = pin.computeDistances(self.model, self.data, self.geometry, self.placed, q)
        return float(self.placed.distanceResults[nearest].min_distance)
