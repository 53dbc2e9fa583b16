"""Scenes, broad phases, the command, and the examples."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from collision_lab import Query, Scene, World, audit, audit_narrow_phase, overlapping_pairs

ROOT = Path(__file__).parents[2]
COMMAND = Path(sys.executable).with_name("collision-lab")
pytestmark = pytest.mark.filterwarnings("ignore:.*other programs")


def run(*words, **options):
    return subprocess.run(words, capture_output=True, text=True, check=True, **options).stdout


def every_pair(aabbs):
    meets = (aabbs[:, None, 0] <= aabbs[None, :, 1]).all(-1)
    return np.argwhere(np.triu(meets & meets.T, 1))


def short(name, steps):
    scene = Scene.load(name)
    scene.set("steps", steps)
    return scene


def test_a_world_reaches_the_state_that_the_command_does():
    printed = json.loads(run(COMMAND, "run", "dense", "--steps", "30", "--format", "json"))
    world = World("dense")
    stats = world.step(30)
    assert (world.state_hash, stats.contacts) == (printed["state_hash"], printed["contacts"])
    assert {*map(tuple, world.contacts())} <= {*map(tuple, every_pair(world.aabbs()))}


def test_a_body_of_our_own_falls_by_the_closed_form(cube):
    scene = Scene.parse(
        "version = 1\n[[bodies]]\nmesh = 'part'\nposition = [0, 2, 0]\nat_rest = true",
        {"part": cube},
    )
    scene.set("gravity", np.array([0, -2, 0]))
    scene.set("integrator", "rk4")
    scene.set("sleep", False)
    world = World(scene)
    world.step(40)
    bodies = world.bodies()
    assert_allclose(bodies.pose[0, :3, 3], [0, 2 - world.time**2, 0], atol=1e-12)
    assert_allclose(bodies.velocity, [[0, -2 * world.time, 0]], atol=1e-12)
    assert len(world.meshes()[0].faces) == 12 and world.steps_done == 40
    flock = World(Scene.parse("version = 1\n[boids]\ncount = 50"))
    assert flock.particles().velocity.shape == (50, 3) and flock.bodies().pose.shape == (0, 4, 4)


def test_overlapping_pairs_are_those_of_brute_force(rng):
    corners = rng.uniform(0, 12, (900, 3))
    aabbs = np.stack([corners, corners + rng.uniform(0, 1, (900, 3))], axis=1)
    for phase in "auto", "sap":
        assert_array_equal(overlapping_pairs(aabbs, phase), every_pair(aabbs))


def test_an_audit_passes_a_sound_broad_phase_and_shrinks_a_miss(tmp_path):
    class Lossy:
        def find_pairs(self, aabbs):
            return ((a, b) for a, b in every_pair(aabbs) if aabbs[a, 0, 0] < aabbs[b, 0, 0])

    sound, lossy = (audit(it, short("dense", 3)) for it in (every_pair, Lossy))
    assert sound.missed_pairs == 0 < lossy.missed_pairs and "every_pair" in str(sound)
    (trace,) = lossy.save_misses(tmp_path)
    assert audit(Lossy, trace).missed_pairs == 1
    with pytest.raises(ZeroDivisionError):
        audit(lambda aabbs: 1 / 0, short("dense", 3))
    with pytest.raises(ValueError, match="99999"):
        audit(lambda aabbs: [(0, 99999)], short("dense", 3))


def test_an_audit_passes_a_right_narrow_phase_and_saves_a_wrong_answer(cube, tmp_path):
    def exact(a, b, pose):
        return Query(a, b).in_contact(pose)

    def radius(mesh):
        return np.linalg.norm(mesh.vertices, axis=1).max()

    def spheres(a, b, pose):
        return np.linalg.norm(pose[:3, 3]) <= a + b

    crowd = "version = 1\nsteps = 1\nplacement = 'random'\n[[bodies]]\nmesh = 'cube'\ncount = 150"
    scene = Scene.parse(crowd, {"cube": cube})
    right = audit_narrow_phase(exact, scene)
    assert right.wrong_answers == 0 and "exact" in str(right)
    assert audit_narrow_phase(spheres, scene, build=radius, conservative=True).wrong_answers == 0
    assert audit_narrow_phase(lambda *_: False, scene, conservative=True).wrong_answers > 0
    wrong = audit_narrow_phase(spheres, scene, build=radius)
    (folder,) = wrong.save_wrong_answers(tmp_path)
    assert wrong.wrong_answers > 1
    assert audit_narrow_phase(spheres, folder, build=radius).wrong_answers == 1
    with pytest.raises(ZeroDivisionError):
        audit_narrow_phase(lambda a, b, pose: 1 / 0, folder)
    with pytest.raises(ZeroDivisionError):
        audit_narrow_phase(exact, folder, build=lambda mesh: 1 / 0)
    with pytest.raises(TypeError, match="True or False, found None"):
        audit_narrow_phase(lambda a, b, pose: None, folder)


def test_the_command_sweeps_and_gives_its_exit_status(tmp_path):
    scene = "version = 1\nsteps = 3\n[[bodies]]\n[sweep.vary]\n'bodies.count' = [5, 9]\n"
    (tmp_path / "a.toml").write_text(scene)
    run(COMMAND, "sweep", "a.toml", "-o", "out", cwd=tmp_path)
    assert len((tmp_path / "out/summary.csv").read_text().splitlines()) == 3
    assert subprocess.run([COMMAND, "run", "none.toml"], check=False).returncode == 2


def test_the_example_finds_what_lies_between_two_clear_waypoints():
    waypoints, between = run(sys.executable, ROOT / "examples/panda_among_shelves.py").split(
        "Between"
    )
    assert " is -" not in waypoints and between.count("free") == 2
    assert re.search("2 to 3: .* hits the middle shelf", between)
