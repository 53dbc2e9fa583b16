"""`RobotChecker` from Python on one thread, beside Pinocchio with coal. Both do their own kinematics.

python benches/robots/main.py PANDA_FOLDER [panda] [others] [planning]

The folder holds panda.urdf, panda.srdf and MotionBenchMaker's problems.json, as VAMP gives them.
"""

import itertools
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from peer import Array, Files, Peer, packaged, without_materials, world_of
from planner import plan

import collision_lab as lab

ROUNDS = 5
CONFIGURATIONS = 4000
SAMPLES_PER_RADIAN = 32
DENSE_SAMPLES_PER_RADIAN = 250
OTHERS = {
    "Go1": ("go1_description/urdf/go1.urdf", "go1_description/srdf/go1.srdf"),
    "ANYmal": (
        "anymal_c_simple_description/urdf/anymal.urdf",
        "anymal_c_simple_description/srdf/anymal.srdf",
    ),
    "Talos": ("talos_data/robots/talos_reduced.urdf", "talos_data/srdf/talos.srdf"),
}
Work = Callable[[], object]
# Our seconds and the peer's in each round, and the number of items.
Timing = tuple[Array, int]


def timed(ours: Work, theirs: Work, count: int) -> Timing:
    seconds = np.zeros((ROUNDS + 1, 2))
    for round_, (side, work) in itertools.product(range(ROUNDS + 1), enumerate([ours, theirs])):
        start = time.perf_counter()
        work()
        seconds[round_, side] = time.perf_counter() - start
    return seconds[1:], count


def report(name: str, timings: list[Timing]) -> None:
    each = 1e6 * np.sum([it[0] for it in timings], axis=0) / sum(it[1] for it in timings)
    (ours, theirs), ratios = np.median(each, axis=0), each[:, 1] / each[:, 0]
    spread = f"{np.median(ratios):.1f}× ({ratios.min():.1f}–{ratios.max():.1f})"
    print(f"| {name} | {ours:.3g} µs | {theirs:,.0f} µs | {spread} |", flush=True)


def random_configurations(robot: lab.Robot, count: int, seed: int) -> Array:
    low, high = np.clip(robot.limits, -np.pi, np.pi).T
    return np.random.default_rng(seed).uniform(low, high, (count, len(low)))


def configurations(checker: lab.RobotChecker, peer: Peer, seed: int) -> dict[str, Timing]:
    values = random_configurations(checker.robot, CONFIGURATIONS, seed)
    ours, theirs = list(values), list(peer.configurations(checker.robot.joints, values))
    free = np.flatnonzero(~checker.in_collision(values))[:10]

    def peer_collisions() -> list[bool]:
        return [peer.collides(q) for q in theirs]

    assert not (peer_collisions() & ~checker.in_collision(values)).any()
    return {
        "collision, in a batch": timed(
            lambda: checker.in_collision(values), peer_collisions, CONFIGURATIONS
        ),
        "collision, singly": timed(
            lambda: [checker.in_collision(q) for q in ours], peer_collisions, CONFIGURATIONS
        ),
        "clearance when free, singly": timed(
            lambda: [checker.clearance(ours[at]) for at in free],
            lambda: [peer.clearance(theirs[at]) for at in free],
            len(free),
        ),
    }


def free_motions(checker: lab.RobotChecker, peer: Peer, seed: int) -> Timing:
    """Of one radian, in a random direction, within the joints' limits."""
    starts = random_configurations(checker.robot, 400, seed)
    ways = np.random.default_rng(seed).normal(size=starts.shape)
    ends = starts + ways / np.linalg.norm(ways, axis=1)[:, None]
    low, high = checker.robot.limits.T
    is_kept = ((low <= ends) & (ends <= high)).all(axis=1) & checker.check_motion(
        starts, ends
    ).is_free
    motions = list(zip(starts[is_kept], ends[is_kept], strict=True))[:30]
    samples = [q for it in motions for q in np.linspace(*it, SAMPLES_PER_RADIAN)]
    return timed(
        lambda: [checker.check_motion(*it) for it in motions],
        lambda: [peer.collides(q) for q in samples],
        len(motions),
    )


def panda(files: Files, problems: list[dict[str, Any]]) -> None:
    """In two scenes of each of the seven kinds."""
    robot, peer, timings = lab.Robot.load(*files), Peer(files), []
    for seed, problem in enumerate(problems[::50]):
        checker = lab.RobotChecker(robot, world_of(problem["obstacles"]))
        peer.set_obstacles(problem["obstacles"])
        motions = {"a free motion of one radian": free_motions(checker, peer, seed)}
        timings.append(configurations(checker, peer, seed) | motions)
    for name in timings[0]:
        report(f"Panda, {name}", [it[name] for it in timings])


def others() -> None:
    for robot, names in OTHERS.items():
        files = packaged(*names)
        checker, peer = lab.RobotChecker(lab.Robot.load(*files)), Peer(files)
        timings = [configurations(checker, peer, seed) for seed in range(3)]
        for name in timings[0]:
            report(f"{robot}, {name}", [it[name] for it in timings])


def planning(files: Files, problems: list[dict[str, Any]]) -> None:
    robot, peer = lab.Robot.load(*files), Peer(files)
    seconds, invalid, unsolved, samples, collisions = [], [], [], 0, 0
    for seed, problem in enumerate(problems):
        checker = lab.RobotChecker(robot, world_of(problem["obstacles"]))
        ends = np.array([problem["start"], problem["goal"]])
        if checker.in_collision(ends).any():
            invalid.append(f"{problem['name']} ({checker.clearance(ends).distance * 1000} mm)")
            continue
        start = time.perf_counter()
        path = plan(checker, ends[0], ends[1], seed)
        if path is None:
            unsolved.append(problem["name"])
            continue
        seconds.append(time.perf_counter() - start)
        peer.set_obstacles(problem["obstacles"])
        for a, b in itertools.pairwise(path):
            dense = np.linspace(a, b, 2 + int(DENSE_SAMPLES_PER_RADIAN * np.linalg.norm(b - a)))
            samples, collisions = samples + len(dense), collisions + sum(map(peer.collides, dense))
    print(f"Solved {len(seconds)} of {len(problems)}; median {statistics.median(seconds):.4f} s")
    print(f"Pinocchio finds {collisions} collisions in {samples:,} samples of the paths")
    print(f"Start or goal in collision: {invalid}\nUnsolved: {unsolved}")


def main(folder: Path, parts: list[str]) -> None:
    files = Files(folder / "panda.urdf", folder / "panda.srdf", folder)
    problems = json.loads((folder / "problems.json").read_text())
    lab.set_threads(1)
    if "panda" in parts:
        panda(files, problems)
    if "others" in parts:
        others()
    if "planning" in parts:
        planning(files, problems)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        copy = without_materials(Path(sys.argv[1]), Path(scratch))
        main(copy, sys.argv[2:] or ["panda", "others", "planning"])
