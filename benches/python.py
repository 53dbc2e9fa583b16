"""Times the Python package beside trimesh's manager, on one thread.

Usage: python benches/python.py [MESH]

MESH is what the managers hold 200 of. Without it, they hold a torus.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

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
    ours, theirs = race("200 poses and their colliding pairs", frames, *both)
    assert ours == theirs, "the managers disagree"
    print(f"  {sum(map(len, ours)) / frames:.0f} pairs per frame; all agree", file=sys.stderr)


def main() -> None:
    collision_lab.set_threads(1)
    print("| Work | Ours | Peer | Ratio |\n|---|---|---|---|")
    managers(trimesh.load_mesh(sys.argv[1]) if sys.argv[1:] else trimesh.creation.torus(1, 0.4))


if __name__ == "__main__":
    main()
