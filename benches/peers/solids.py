"""Times Manifold, libigl and Embree for the `solids` benchmark, on one core.

Usage: solids.py overlap|distance|rays FILE...

Each file holds little-endian doubles. A mesh is two files: its vertices, then its triangles.
The output is the seconds for one pass, and then each answer.
"""

import os
import sys
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Pass = Callable[[], Array]


def overlap(arrays: list[Array]) -> Pass:
    """Two meshes, and the first three rows of each pose's matrix."""
    from manifold3d import Manifold, Mesh64

    a, b = (
        Manifold(Mesh64(arrays[k].reshape(-1, 3), arrays[k + 1].reshape(-1, 3).astype(np.uint64)))
        for k in (0, 2)
    )
    poses = arrays[4].reshape(-1, 3, 4)
    return lambda: np.array([(a ^ b.transform(pose)).volume() for pose in poses])


def distance(arrays: list[Array]) -> Pass:
    """A mesh, and points. Pseudonormals are libigl's fastest sign."""
    import igl

    vertices, faces, points = (array.reshape(-1, 3) for array in arrays)
    sign = igl.SIGNED_DISTANCE_TYPE_PSEUDONORMAL
    return lambda: igl.signed_distance(points, vertices, faces.astype(np.int64), sign)[0]


def rays(arrays: list[Array]) -> Pass:
    """A mesh, origins and directions. The answer is the triangle that is hit, or -1."""
    from embreex import mesh_construction, rtcore_scene

    vertices, faces, origins, directions = (it.reshape(-1, 3).astype(np.float32) for it in arrays)
    scene = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(scene, vertices, faces.astype(np.int32))
    scene.run(origins[:1], directions[:1])  # The first ray builds the BVH.
    return lambda: scene.run(origins, directions)


def main() -> None:
    os.environ["IGL_NUM_THREADS"] = "1"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    prepare = {"overlap": overlap, "distance": distance, "rays": rays}[sys.argv[1]]
    run = prepare([np.fromfile(path, "<f8") for path in sys.argv[2:]])
    start = time.perf_counter()
    answers = run()
    print(time.perf_counter() - start, *answers.tolist())


if __name__ == "__main__":
    main()
