"""Copies and pickles keep everything, and are independent."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_equal

from collision_lab import CollisionManager, CollisionWorld, Scene, World

COPIES = {
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda it: pickle.loads(pickle.dumps(it)),
}
pytestmark = pytest.mark.parametrize("duplicate", COPIES.values(), ids=COPIES)


def answers(world):
    poses = [world.pose(name).tobytes() for name in world]
    return world.names, poses, world.contacts(), world.pairs_within(0.5)


def test_a_world(duplicate, cube, rng):
    world = CollisionWorld("sap")
    for number in range(60):
        pose, scale = [*rng.uniform(0, 4, 3), *rng.normal(size=4)], rng.uniform(0.5, 1.5)
        groups, mask = rng.integers(1, 4, 2)
        name = ("part", number)
        world.add(name, cube, pose, scale=scale, static=number % 3 == 0, groups=groups, mask=mask)
    for number in range(0, 60, 7):
        world.remove(("part", number))
    world.add("late", cube, [2, 2, 2, 0, 0, 0, 1], scale=2)
    for pair in world.contacts()[::2]:
        world.set_ignored(*pair)
    expected, twin = answers(world), duplicate(world)
    assert_equal(answers(twin), expected)
    assert len({id(twin.mesh(name)) for name in twin}) == 1 and twin._broad_phase == "sap"
    twin.remove("late")
    twin.set_pose(("part", 1), np.eye(4))
    assert_equal(answers(world), expected)


def test_a_manager(duplicate, cube, at):
    manager = CollisionManager()
    for name, x in ("a", 0), ("b", 0.5), ("c", 1.25):
        manager.add_object(name, cube, at([x, 0, 0]))
    manager.set_ignored("a", "b")
    twin = duplicate(manager)
    assert twin.min_distance_internal() == pytest.approx(-0.25)
    twin.add_object("a", cube)
    assert twin.in_collision_internal(return_names=True) == (True, {("b", "c")})
    twin.set_transform("c", at([9, 0, 0]))
    assert not twin.in_collision_internal()
    twin.remove_object("b")
    manager.add_object("a", cube)
    assert manager.in_collision_internal(return_names=True) == (True, {("b", "c")})


def hash_after_steps(scene):
    world = World(scene)
    world.step(scene.steps)
    return world.state_hash


def test_a_scene_with_a_mesh_in_memory(duplicate, cube):
    scene = Scene.parse("version = 1\n[[bodies]]\nmesh = 'part'\ncount = 4", {"part": cube})
    scene.set("steps", 3)
    twin = duplicate(scene)
    assert (twin.to_toml(), hash_after_steps(twin)) == (scene.to_toml(), hash_after_steps(scene))
    twin.set("steps", 5)
    assert duplicate(scene).steps == 3
    with pytest.raises(TypeError, match="copy its Scene"):
        duplicate(World(scene))


def test_a_scene_outlives_its_file_and_finds_meshes_beside_it(duplicate, cube, tmp_path):
    cube.export(tmp_path / "cube.stl")
    (tmp_path / "a.toml").write_text("version = 1\nsteps = 2\n[[bodies]]\nmesh = 'cube.stl'")
    scene = Scene.load(tmp_path / "a.toml")
    (tmp_path / "a.toml").unlink()
    assert hash_after_steps(duplicate(scene)) == hash_after_steps(scene)
