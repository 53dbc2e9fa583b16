"""Times the Python package beside trimesh's manager and Pinocchio with coal, on one thread.

Usage: python benches/python.py [MESH]

MESH is what the managers hold 200 of. Without it, they hold a torus.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin
import trimesh
from numpy.typing import NDArray

import collision_lab

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from panda_among_shelves import PANDA, Robot

Array = NDArray[np.float64]
Work = Callable[[], Any]

TALOS = "talos_data/robots/talos_reduced.urdf", "talos_data/srdf/talos.srdf"
ROUNDS = 5
# coal keeps a cylinder round, and we facet it. That moves a distance by less than this, in metres.
FACETS = 2e-5


def timed(work: Work) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = work()
    return time.perf_counter() - start, answer


def race(
    title: str, items: int, ours: Work, peers: list[Work], discount: Work = lambda: None
) -> list[Any]:
    """Prints our time beside the fastest peer's less `discount`, and gives every answer, ours first."""
    own, theirs = [], []
    for _ in range(ROUNDS):
        times, answers = zip(*map(timed, [ours, *peers]), strict=True)
        own.append(times[0])
        theirs.append(min(times[1:]) - timed(discount)[0])
    ratios = [b / a for a, b in zip(own, theirs, strict=True)]
    a, b = (1e6 * statistics.median(it) / items for it in (own, theirs))
    spread = f"{statistics.median(ratios):.1f}× ({min(ratios):.1f}–{max(ratios):.1f})"
    print(f"| {title} | {a:,.1f} µs | {b:,.1f} µs | {spread} |", flush=True)
    return list(answers)


def managers(mesh: Any) -> None:
    rng, count, frames = np.random.default_rng(1), 200, 20
    poses = trimesh.transformations.random_rotation_matrix(
        rng.random((3, frames * count)), frames * count
    )
    # About as many colliding pairs as a quarter of the objects.
    poses[:, :3, 3] = rng.random((frames * count, 3)) * 6 * mesh.scale
    each_frame = [list(frame) for frame in poses.reshape(frames, count, 4, 4)]
    names = [f"object {number}" for number in range(count)]

    def prepared(manager: Any) -> Work:
        def frame(poses: list[Array]) -> Any:
            for name, pose in zip(names, poses, strict=True):
                manager.set_transform(name, pose)
            return manager.in_collision_internal(return_names=True)[1]

        for name, pose in zip(names, each_frame[0], strict=True):
            manager.add_object(name, mesh, pose)
        return lambda: [frame(poses) for poses in each_frame]

    both = [prepared(it.CollisionManager()) for it in (collision_lab, trimesh.collision)]
    ours, theirs = race("200 poses and their colliding pairs", frames, both[0], both[1:])
    assert ours == theirs, "the managers disagree"
    print(f"  {sum(map(len, ours)) / frames:.0f} pairs per frame; all agree", file=sys.stderr)


def robot(name: str, files: tuple[str, str], counts: tuple[int, int]) -> None:
    it, rng = Robot(*files), np.random.default_rng(2)
    model, geometry = it.model, it.geometry
    data, placed = model.createData(), geometry.createData()
    joints = rng.uniform(model.lowerPositionLimit, model.upperPositionLimit, (counts[0], model.nq))
    poses = it.poses(joints)

    def each(function: Any, joints: Array, *rest: Any) -> Work:
        return lambda: [function(model, data, geometry, placed, q, *rest) for q in joints]

    def least(joints: Array) -> list[float]:
        def one(q: Array) -> float:
            nearest = pin.computeDistances(model, data, geometry, placed, q)
            return max(float(placed.distanceResults[nearest].min_distance), 0.0)

        return [one(q) for q in joints]

    kinematics = each(pin.updateGeometryPlacements, joints)

    def batch() -> Any:
        return it.world.batch(it.links, poses).any_contact()

    peers = [each(pin.computeCollisions, joints, True)]
    hits, theirs = race(f"{name}, self-collision", len(joints), batch, peers, kinematics)
    # Pinocchio can also take a whole batch, with or without a broad phase. The faster way counts.
    kinds = pin.GeometryPool, pin.BroadPhaseManagerPool_DynamicAABBTreeCollisionManager
    pools, columns = [kind(model, geometry, 1) for kind in kinds], np.asfortranarray(joints.T)
    peers = [partial(pin.computeCollisionsInParallel, 1, pool, columns, True) for pool in pools]
    race(f"{name}, the same, against its pools", len(joints), batch, peers, kinematics)
    differing = np.flatnonzero(hits != theirs)
    for at in differing:
        it.world.set_poses(it.links, poses[at])
        assert all(is_marginal(it.world, pair.names) for pair in it.world.pairs_within(FACETS)), at
    print(
        f"  {hits.mean():.0%} collide; {len(differing)} differ, by facets or containment",
        file=sys.stderr,
    )

    for title, chosen in (
        ("least clearance", np.arange(counts[1])),
        ("the same, if free", np.flatnonzero(~hits)[: counts[1]]),
    ):
        some, their_poses = joints[chosen], poses[chosen]
        ours, theirs = race(
            f"{name}, {title}",
            len(chosen),
            partial(lambda poses: it.world.batch(it.links, poses).nearest().distance, their_poses),
            [partial(least, some)],
            each(pin.updateGeometryPlacements, some),
        )
        assert (np.abs(ours - theirs) < FACETS)[~np.isin(chosen, differing)].all(), (
            "the distances differ"
        )


def is_marginal(world: collision_lab.CollisionWorld, names: tuple[Any, Any]) -> bool:
    """Whether coal may see a pair differently: it grazes, or one is inside the other."""
    query = collision_lab.Query(*map(world.mesh, names))
    pose = np.linalg.inv(world.pose(names[0])) @ world.pose(names[1])
    is_inside = query.relation(pose) == collision_lab.Relation.INSIDE
    return bool(is_inside or abs(query.signed_distance(pose)) <= FACETS)


def main() -> None:
    collision_lab.set_threads(1)
    print("| Work | Ours | Peer | Ratio |\n|---|---|---|---|")
    managers(trimesh.load_mesh(sys.argv[1]) if sys.argv[1:] else trimesh.creation.torus(1, 0.4))
    robot("Panda", PANDA, (5000, 200))
    robot("Talos", TALOS, (2000, 10))


if __name__ == "__main__":
    main()
