"""Times the Python package beside trimesh's manager and FCL's build, on one thread.

Usage: python benches/python.py [MESH]

MESH is what the managers hold 200 of. Without it, they hold a torus.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import fcl
import numpy as np
import trimesh
from numpy.typing import NDArray

import collision_lab

Array = NDArray[np.float64]
Work = Callable[[], Any]

ROUNDS = 5


def timed(work: Work) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = work()
    return time.perf_counter() - start, answer


def race(title: str, items: int, ours: Work, peer: Work) -> list[Any]:
    """Prints our time beside the peer's, and gives both answers, ours first."""
    own, theirs = [], []
    for _ in range(ROUNDS):
        times, answers = zip(*map(timed, [ours, peer]), strict=True)
        own.append(times[0])
        theirs.append(times[1])
    ratios = [b / a for a, b in zip(own, theirs, strict=True)]
    a, b = (1e6 * statistics.median(it) / items for it in (own, theirs))
    spread = f"{statistics.median(ratios):.1f}× ({min(ratios):.1f}–{max(ratios):.1f})"
    print(f"| {title} | {a:,.2f} µs | {b:,.1f} µs | {spread} |", flush=True)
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
    ours, theirs = race("200 poses and their colliding pairs", frames, *both)
    assert ours == theirs, "the managers disagree"
    print(f"  {sum(map(len, ours)) / frames:.0f} pairs per frame; all agree", file=sys.stderr)


def fcl_model(vertices: Array, faces: Any) -> Any:
    model = fcl.BVHModel()
    model.beginModel(len(faces), len(vertices))
    model.addSubModel(vertices, faces)
    model.endModel()
    return model


def building(mesh: Any) -> None:
    """From arrays to the first answer about contact with a small box."""
    box, pose = trimesh.creation.box(mesh.extents / 4), np.eye(4)
    pose[:3, 3] = mesh.vertices[0]
    ours_box, theirs_box = collision_lab.Mesh.of(box), fcl_model(box.vertices, box.faces)

    def ours(vertices: Array, faces: Any) -> bool:
        built = collision_lab.Mesh(vertices, faces)
        return bool(collision_lab.Query(built, ours_box).in_contact(pose))

    def theirs(vertices: Array, faces: Any) -> bool:
        model = fcl_model(vertices, faces)
        placed = fcl.CollisionObject(theirs_box, fcl.Transform(pose[:3, 3]))
        return bool(fcl.collide(fcl.CollisionObject(model), placed))

    meshes = [trimesh.creation.torus(1, 0.4, 16, 10).apply_scale(mesh.scale / 4), mesh]
    meshes[0].apply_translation(mesh.vertices[0] - meshes[0].vertices[0])
    while len(meshes[-1].faces) < 1_000_000:
        meshes.append(meshes[-1].subdivide())
    for it in meshes:
        arrays, count = (np.array(it.vertices), np.array(it.faces)), len(it.faces)
        title = f"Build {count:,} triangles, each"
        assert all(race(title, count, partial(ours, *arrays), partial(theirs, *arrays)))


def main() -> None:
    collision_lab.set_threads(1)
    print("| Work | Ours | Peer | Ratio |\n|---|---|---|---|")
    mesh = trimesh.load_mesh(sys.argv[1]) if sys.argv[1:] else trimesh.creation.torus(1, 0.4)
    managers(mesh)
    building(mesh)


if __name__ == "__main__":
    main()
