"""Checks a Panda arm's path among shelves: at its waypoints, and between them.

    pip install . pin example-robot-data trimesh
    python examples/panda_among_shelves.py

Pinocchio reads the URDF and does the kinematics. collision_lab sees only meshes and their poses.
"""

import itertools
from importlib.metadata import distribution
from typing import Any

import coal
import numpy as np
import pinocchio as pin
import trimesh
from numpy.typing import NDArray

from collision_lab import CollisionWorld, Mesh

Array = NDArray[np.float64]

PANDA = "panda_description/urdf/panda.urdf", "panda_description/srdf/panda.srdf"
# Seven joints and two fingers: from rest into the lower shelf, and from there into the upper one.
WAYPOINTS = np.array(
    [
        [0.0, -0.8, 0.0, -2.4, 0.0, 1.6, 0.8, 0.04, 0.04],
        [0.0, -0.5, 0.0, -2.7, 0.0, 3.7, 0.8, 0.04, 0.04],
        [0.0, 0.1, 0.0, -2.2, 0.0, 3.7, 0.8, 0.04, 0.04],
        [0.0, 0.0, 0.0, -1.5, 0.0, 3.1, 0.8, 0.04, 0.04],
    ]
)
# A link moves rigidly from one pose to the next, which follows a joint's arc only over a short step.
STEPS_PER_LEG = 20


def to_mesh(shape: Any) -> Mesh:
    if isinstance(shape, coal.Box):
        return Mesh.of(trimesh.creation.box(2 * shape.halfSide))
    if isinstance(shape, coal.Cylinder):
        return Mesh.of(trimesh.creation.cylinder(shape.radius, 2 * shape.halfLength, sections=128))
    faces = [[shape.tri_indices(face)[k] for k in range(3)] for face in range(shape.num_tris)]
    return Mesh(shape.vertices(), faces)


class Robot:
    """A robot's links in a world, in which only the pairs that its SRDF allows are tested."""

    def __init__(self, urdf: str, srdf: str) -> None:
        share = str(distribution("example-robot-data").locate_file("cmeel.prefix/share"))
        urdf, srdf = (f"{share}/example-robot-data/robots/{name}" for name in (urdf, srdf))
        self.model = pin.buildModelFromUrdf(urdf)
        self.geometry = pin.buildGeomFromUrdf(self.model, urdf, pin.COLLISION, package_dirs=[share])
        self.geometry.addAllCollisionPairs()
        pin.removeCollisionPairs(self.model, self.geometry, srdf)

        self.world = CollisionWorld()
        for link in self.geometry.geometryObjects:
            self.world.add(link.name, to_mesh(link.geometry))
        self.links = self.world.names
        for a, b in itertools.combinations(range(len(self.links)), 2):
            if not self.geometry.existCollisionPair(pin.CollisionPair(a, b)):
                self.world.set_ignored(self.links[a], self.links[b])

    def poses(self, configurations: Array) -> Array:
        """With the axes (configuration, link, 4, 4)."""
        data, placed, poses = self.model.createData(), self.geometry.createData(), []
        for joints in configurations:
            pin.updateGeometryPlacements(self.model, data, self.geometry, placed, joints)
            poses.append([pose.homogeneous for pose in placed.oMg])
        return np.array(poses)


def shelves() -> CollisionWorld:
    world, board = CollisionWorld(), trimesh.creation.box([0.35, 0.8, 0.02])
    for name, height in ("bottom", 0.15), ("middle", 0.55), ("top", 0.95):
        world.add(f"{name} shelf", board, [0.825, 0, height, 0, 0, 0, 1])
    return world


def main() -> None:
    arm, room = Robot(*PANDA), shelves()
    links, obstacles = arm.links, room.names

    print("At the waypoints")
    poses = arm.poses(WAYPOINTS)
    folded = arm.world.batch(links, poses).any_contact()
    nearest = arm.world.batch(links, poses, against=room).nearest()
    for at, (link, obstacle), distance, _ in zip(*nearest, strict=True):
        how = f"is {1000 * distance:.0f} mm from" if distance > 0 else "collides with"
        itself = "; the arm collides with itself" if folded[at] else ""
        print(f"  {at}: {links[link]} {how} the {obstacles[obstacle]}{itself}")

    print("Between them")
    for leg, ends in enumerate(itertools.pairwise(WAYPOINTS)):
        poses = arm.poses(np.linspace(*ends, STEPS_PER_LEG + 1))
        among_shelves = arm.world.batch(links, poses, against=room)
        findings = []
        for batch, others in (among_shelves, obstacles), (arm.world.batch(links, poses), links):
            hits = batch.impacts()
            if len(hits.motion):
                (link, other), time = (
                    hits.objects[0],
                    (hits.motion[0] + hits.time[0]) / STEPS_PER_LEG,
                )
                findings.append(f"{links[link]} hits the {others[other]} {time:.0%} of the way")
        least = among_shelves.nearest().distance.min()
        print(
            f"  {leg} to {leg + 1}:",
            "; ".join(findings) or f"clear, by about {1000 * least:.0f} mm",
        )


if __name__ == "__main__":
    main()
