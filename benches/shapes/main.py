"""Times primitives and point clouds beside coal, on one thread.

Usage: python benches/shapes/main.py MESH [CONVEX_MESH...]

We are called from Python. coal is called from C++, through coal.cpp, which is built against the
`coal` wheel and Debian's `libeigen3-dev`.
"""

import ctypes
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import collision_lab as lab

Array = NDArray[np.float64]

ROUNDS = 5
# Both sides' answers agree to this. It is coal's default tolerance, with some room.
TOLERANCE = 1e-4


class Shapes(NamedTuple):
    ours: lab.Shape
    theirs: ctypes.c_void_p


def build_driver(folder: str) -> ctypes.CDLL:
    prefix = distribution("coal").locate_file("cmeel.prefix")
    flags = ["-O3", "-DNDEBUG", "-std=c++17", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"]
    flags += ["-DCOAL_HAS_OCTOMAP", "-DCOAL_HAVE_OCTOMAP", "-isystem", "/usr/include/eigen3"]
    flags += [f"-DOCTOMAP_{part}_VERSION={n}" for part, n in (("MAJOR", 1), ("MINOR", 10))]
    flags += ["-DOCTOMAP_PATCH_VERSION=0", "-isystem", f"{prefix}/include"]
    libraries = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lcoal"]
    source, output = Path(__file__).with_name("coal.cpp"), f"{folder}/coal.so"
    subprocess.run(["c++", *flags, str(source), *libraries, "-o", output], check=True)
    return ctypes.CDLL(output)


def call(coal: ctypes.CDLL, name: str, *arguments: Any) -> ctypes.c_void_p:
    function = getattr(coal, name)
    function.restype = ctypes.c_void_p
    plain = (it.ctypes if isinstance(it, np.ndarray) else it for it in arguments)
    return ctypes.c_void_p(function(*plain))


def race(title: str, items: int, ours: Callable[[], Any], theirs: Callable[[], Any]) -> list[Any]:
    """Prints both times per item, and gives both answers."""
    times: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        answers = []
        for side, work in zip(times, (ours, theirs), strict=True):
            start = time.perf_counter()
            answers.append(work())
            side.append(time.perf_counter() - start)
    ratios = [b / a for a, b in zip(*times, strict=True)]
    a, b = (1e6 * statistics.median(it) / items for it in times)
    spread = f"{statistics.median(ratios):.1f}× ({min(ratios):.1f}–{max(ratios):.1f})"
    print(f"| {title} | {a:,.3f} µs | {b:,.3f} µs | {spread} |", flush=True)
    return answers


def ask(
    coal: ctypes.CDLL, title: str, question: str, pair: tuple[Shapes, Shapes], poses: Array
) -> list[Array]:
    def theirs() -> Array:
        answers = np.empty(len(poses))
        call(coal, question, pair[0].theirs, pair[1].theirs, poses, len(poses), answers)
        return answers

    ours = partial(getattr(lab.Query(pair[0].ours, pair[1].ours), question), poses)
    return race(f"{title}, `{question}`", len(poses), ours, theirs)


def random_poses(count: int, low: Array | float, high: Array | float) -> Array:
    rng = np.random.default_rng(1)
    turns = rng.normal(size=(count, 4))
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    return np.hstack([rng.uniform(low, high, (count, 3)), turns])


def primitives(coal: ctypes.CDLL, size: float) -> dict[str, Shapes]:
    ball, sides, rod = (size * np.array(it) for it in ([0.5], [0.6, 1.0, 0.8], [0.3, 0.9]))
    return {
        "sphere": Shapes(lab.Sphere(*ball), call(coal, "sphere", ball)),
        "box": Shapes(lab.Box(sides), call(coal, "box", sides)),
        "cylinder": Shapes(lab.Cylinder(*rod), call(coal, "cylinder", rod)),
        "capsule": Shapes(lab.Capsule(*rod), call(coal, "capsule", rod)),
    }


def pairs_of_primitives(coal: ctypes.CDLL) -> None:
    shapes, poses = primitives(coal, 1), random_poses(20_000, -1.0, 1.0)
    for a, b in itertools.combinations_with_replacement(shapes, 2):
        hits, their_hits = ask(coal, f"{a} and {b}", "in_contact", (shapes[a], shapes[b]), poses)
        ours, theirs = ask(coal, f"{a} and {b}", "signed_distance", (shapes[a], shapes[b]), poses)
        # coal's contact test now and then misses an overlap that its own distance finds.
        assert (hits == (theirs <= 0))[np.abs(ours) > TOLERANCE].all(), "the contacts differ"
        assert np.mean(hits != their_hits) < 0.001, "the contacts differ"
        assert np.mean(np.abs(ours - theirs) > TOLERANCE) < 0.01, "the distances differ"


def against_a_mesh(coal: ctypes.CDLL, mesh: lab.Mesh) -> None:
    both = Shapes(mesh, call(coal, "mesh", mesh.vertices[mesh.faces], len(mesh.faces)))
    low, high = mesh.bounds
    poses = random_poses(5000, low - (high - low) / 4, high + (high - low) / 4)
    for name, shape in primitives(coal, np.linalg.norm(high - low) / 5).items():
        hits, theirs = ask(coal, f"mesh and {name}", "in_contact", (both, shape), poses)
        # coal does not see a shape that is inside a mesh, and gives no depth of the whole mesh.
        is_inside = lab.Query(mesh, shape.ours).relation(poses) == lab.Relation.INSIDE
        assert (hits == theirs)[~is_inside].all(), "the contacts differ"
        apart = poses[~hits.astype(bool)]
        ours, theirs = ask(coal, f"mesh and {name}", "signed_distance", (both, shape), apart)
        assert np.abs(ours - theirs).max() < TOLERANCE, "the distances differ"


def convex_meshes(coal: ctypes.CDLL, path: str) -> None:
    """The penetration of a robot's link, which coal takes as its convex hull."""
    mesh = lab.Mesh.load(path)
    link = Shapes(mesh, call(coal, "hull", np.array(mesh.vertices), len(mesh.vertices)))
    low, high = mesh.bounds
    size = float(np.linalg.norm(high - low))
    for name, shape in ("a box", primitives(coal, size / 2)["box"]), ("itself", link):
        poses = random_poses(4000, low - size / 4, high + size / 4)
        poses = poses[lab.Query(mesh, shape.ours).in_contact(poses)]
        title = f"{Path(path).stem} and {name}"
        ours, theirs = ask(coal, title, "signed_distance", (link, shape), poses)
        assert np.mean(np.abs(ours - theirs) > size / 1000) < 0.01, "the depths differ"


def against_a_cloud(coal: ctypes.CDLL, mesh: lab.Mesh) -> None:
    """The points lie on the mesh. An octree's cell is as wide as one of our balls."""
    rng, count, (low, high) = np.random.default_rng(2), 100_000, mesh.bounds
    corners = mesh.vertices[mesh.faces[rng.integers(len(mesh.faces), size=count)]]
    points = np.ascontiguousarray(np.einsum("nk,nkd->nd", rng.dirichlet([1] * 3, count), corners))
    size = float(np.linalg.norm(high - low))
    cell = np.array([size / 200])
    ours, theirs = race(
        "100,000 points, build",
        1,
        lambda: lab.PointCloud(points, cell[0] / 2),
        lambda: call(coal, "octree", points, count, cell),
    )
    poses = random_poses(1000, low - (high - low) / 4, high + (high - low) / 4)
    small = lab.Mesh(mesh.vertices / 5, mesh.faces)
    shapes = primitives(coal, size / 5)
    shapes["mesh"] = Shapes(small, call(coal, "mesh", small.vertices[small.faces], len(mesh.faces)))
    for name, shape in shapes.items():
        pair = Shapes(ours, theirs), shape
        hits, their_hits = ask(coal, f"cloud and {name}", "in_contact", pair, poses)
        assert np.mean(hits != their_hits) < 0.03, "the contacts differ by more than the cells"


def main() -> None:
    lab.set_threads(1)
    mesh = lab.Mesh.load(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        coal = build_driver(folder)
    print("| Work | Ours | coal | Ratio |\n|---|---|---|---|")
    pairs_of_primitives(coal)
    against_a_mesh(coal, mesh)
    against_a_cloud(coal, mesh)
    for path in sys.argv[2:]:
        convex_meshes(coal, path)


if __name__ == "__main__":
    main()
