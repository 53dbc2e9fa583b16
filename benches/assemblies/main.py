"""`check` as a whole process on one thread, beside Manifold's overlap volumes.

python benches/assemblies/main.py BINARY [FILE.glb...]

It needs trimesh and manifold3d. Manifold's time leaves out starting Python and reading the file.
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import manifold3d
import numpy as np
import trimesh

ROUNDS = 5


def check(binary: str, *arguments: str | Path) -> tuple[float, float]:
    """The seconds and the peak megabytes of one process."""
    start = time.perf_counter()
    command = [binary, "check", *arguments, "--threads", "1"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{command} was refused")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def manifold_volumes(parts: list[trimesh.Trimesh]) -> float | None:
    """The seconds to intersect each pair whose AABBs overlap, unless it refuses a part."""
    start = time.perf_counter()
    meshes = (manifold3d.Mesh(it.vertices.astype("f4"), it.faces.astype("u4")) for it in parts)
    try:
        solids = [manifold3d.Manifold(mesh) for mesh in meshes]
    except manifold3d.ManifoldError:
        return None
    for a, b in itertools.combinations(range(len(parts)), 2):
        (low, high), (other_low, other_high) = parts[a].bounds, parts[b].bounds
        if (low <= other_high).all() and (other_low <= high).all():
            (solids[a] ^ solids[b]).volume()
    return time.perf_counter() - start


def beside_manifold(binary: str, path: Path) -> None:
    parts: list[Any] = trimesh.load_scene(path).dump()
    for part in parts:
        part.merge_vertices(merge_tex=True, merge_norm=True)
    rounds = [
        (check(binary, path)[0], check(binary, path, "--format", "csv")[0], manifold_volumes(parts))
        for _ in range(ROUNDS)
    ]
    table, csv = (statistics.median(it[k] or 0 for it in rounds) for k in range(2))
    peer = statistics.median(it[2] or np.nan for it in rounds)
    print(f"{path.name}: table {table:.3f} s, CSV {csv:.3f} s, Manifold {peer:.3f} s")


def housing(folder: Path) -> None:
    """A million triangles, with a pin of the same size in each of 200 holes."""
    sides, rings = 256, 8
    grid = [(12.0 * x, 12.0 * y) for x in range(20) for y in range(10)]
    outline = manifold3d.CrossSection.square((240, 120)).translate((-6, -6))
    for at in grid:
        outline -= manifold3d.CrossSection.circle(4, sides).translate(at)
    mesh = outline.extrude(20, rings).to_mesh()
    trimesh.Trimesh(mesh.vert_properties, mesh.tri_verts).export(folder / "housing.stl")
    pin = trimesh.creation.cylinder(4, 30, sections=sides)
    for number, at in enumerate(grid):
        pin.copy().apply_translation((*at, 10)).export(folder / f"pin{number}.stl")


def instances(path: Path) -> None:
    """5,000 instances of a part of 5,120 triangles, in a grid with small gaps."""
    scene: Any = trimesh.Scene()
    scene.geometry["ball"] = trimesh.creation.icosphere(4)
    for number, cell in enumerate(np.ndindex(10, 20, 25)):
        matrix = np.eye(4)
        matrix[:3, 3] = 2.001 * np.array(cell)
        scene.graph.update(f"ball{number}", matrix=matrix, geometry="ball")
    scene.export(path)


def main() -> None:
    binary = sys.argv[1]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # First, while this process is small: a child's peak memory includes its parent's.
        instances(folder / "balls.glb")
        print("5,000 instances: {:.2f} s, {:.0f} MB".format(*check(binary, folder / "balls.glb")))
        for path in sys.argv[2:]:
            beside_manifold(binary, Path(path))
        (folder / "parts").mkdir()
        housing(folder / "parts")
        print(f"housing with 200 pins: {check(binary, folder / 'parts')[0]:.2f} s")


if __name__ == "__main__":
    main()
