"""`CollisionManager` against trimesh's own."""

import inspect
import itertools

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import collision_lab

MESHES = [
    trimesh.creation.torus(0.8, 0.25, 16, 8),
    trimesh.creation.annulus(0.5, 0.8, 0.6, 12),
    trimesh.creation.box([1.8, 0.7, 0.5]),
]
FLAGS = list(itertools.product([False, True], repeat=2))


def pose(rng, side):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = (
        Rotation.from_quat(rng.normal(size=4)).as_matrix(),
        rng.uniform(0, side, 3),
    )
    return matrix


def twins(rng, count, side, meshes=MESHES):
    both = collision_lab.CollisionManager(), trimesh.collision.CollisionManager()
    for number in range(count + 1):
        first, then = pose(rng, side), pose(rng, side)
        for manager in both:
            manager.add_object(f"o{number}", meshes[number % len(meshes)], first)
            manager.set_transform(f"o{number}", then)
    for manager in both:
        manager.remove_object("o1")
    return both


def test_the_methods_take_the_same_arguments():
    for name, theirs in inspect.getmembers(trimesh.collision.CollisionManager, inspect.isfunction):
        if not name.startswith("_"):
            both = getattr(collision_lab.CollisionManager, name), theirs
            a, b = (
                [(p.name, p.default) for p in inspect.signature(it).parameters.values()]
                for it in both
            )
            assert a == b


@pytest.mark.parametrize("seed", range(12))
def test_collisions_agree(seed):
    rng = np.random.default_rng(seed)
    managers, others, transform = twins(rng, 9, 3 + seed / 2), twins(rng, 4, 4), pose(rng, 4)
    questions = [
        lambda side, *flags: managers[side].in_collision_internal(*flags),
        lambda side, *flags: managers[side].in_collision_single(MESHES[0], transform, *flags),
        lambda side, *flags: managers[side].in_collision_other(others[side], *flags),
    ]
    for ask, (names, data) in itertools.product(questions, FLAGS):
        ours, theirs = ask(0, names, data), ask(1, names, data)
        if data:
            a, b = ({frozenset(it.names) for it in answer[-1]} for answer in (ours, theirs))
            assert a == b and ours[:-1] == theirs[:-1]
        else:
            assert ours == theirs


@pytest.mark.parametrize("seed", range(12))
def test_distances_agree(seed):
    rng = np.random.default_rng(seed)
    managers, others, transform = (
        twins(rng, 4, 12, MESHES[:2]),
        twins(rng, 3, 12, MESHES[:2]),
        pose(rng, 12),
    )
    questions = [
        lambda side, *flags: managers[side].min_distance_internal(None, *flags),
        lambda side, *flags: managers[side].min_distance_internal("o2", *flags),
        lambda side, *flags: managers[side].min_distance_single(MESHES[0], transform, *flags),
        lambda side, *flags: managers[side].min_distance_other(others[side], *flags),
    ]
    for ask in questions:
        (distance, names, data), theirs = ask(0, True, True), ask(1, True, True)
        assert (
            distance
            == ask(0)
            == ask(0, True)[0]
            == data.distance
            == pytest.approx(theirs[0], abs=1e-9)
        )
        if distance > 0:
            assert names == theirs[1] and data.names == theirs[2].names
            a, b = ([it.point(name) for name in data.names] for it in (data, theirs[2]))
            assert np.allclose(a, b, atol=1e-6) or np.allclose(a, b[::-1], atol=1e-6)


def test_contact_data_names_the_triangles_that_fcl_does_and_a_way_out(rng):
    both = twins(rng, 2, 0.5, MESHES[:1])
    ours, theirs = (it.in_collision_internal(return_data=True)[1] for it in both)
    a, b = ({(it.index("o0"), it.index("o2")) for it in data} for data in (ours, theirs))
    assert a == b and len(a) > 10


def test_depths_normals_and_closest_triangles_of_cubes(cube, at):
    both = collision_lab.CollisionManager(), trimesh.collision.CollisionManager()
    for manager in both:
        manager.add_object("b", cube, at([0.75, 0.1, 0]))
        manager.add_object("a", cube)
        assert manager.min_distance_internal() == pytest.approx(-0.25)
    contact = both[0].in_collision_internal(return_data=True)[1][0]
    _, data = both[0].min_distance_single(cube, at([-3, 0, 0]), return_data=True)
    both[0].set_transform("b", at([9, 9, 9]))
    assert [contact.depth, *contact.normal] == pytest.approx([0.25, 1, 0, 0], abs=1e-7)
    assert [data.point(name)[0] for name in ("a", "__external")] == [-0.5, -2.5]
    assert cube.triangles[data.index("a"), :, 0].min() == -0.5


def test_flush_cubes_have_the_normal_of_the_face_between_them(cube, at):
    manager = collision_lab.CollisionManager()
    manager.add_object("a", cube)
    _, contacts = manager.in_collision_single(cube, at([0, -1, 0]), return_data=True)
    assert {(it.depth, *it.normal) for it in contacts} == {(0, 0, -1, 0)}


def test_containment_ignored_pairs_and_replacement(cube, at):
    manager, shell = collision_lab.CollisionManager(), trimesh.creation.torus(5, 3)
    manager.add_object("shell", shell)
    manager.add_object("bolt", cube, at([5, 0, 0]))
    manager.add_object("far", cube, at([5, 0, 20]))
    hit, names, (contact,) = manager.in_collision_internal(True, True)
    assert hit and names == {("bolt", "shell")} and contact.depth > 3
    manager.set_ignored("shell", "bolt")
    manager.add_object("bolt", cube, at([5, 0, 1]))
    assert not manager.in_collision_internal()
    assert manager.min_distance_internal("bolt", return_names=True) == (18, ("bolt", "far"))
    manager.set_ignored("bolt", "shell", False)
    assert manager.in_collision_internal()
    with pytest.raises(ValueError, match="nut not in collision manager"):
        manager.set_transform("nut", np.eye(4))


def test_a_scene_keeps_its_nodes_and_their_scales(cube, at):
    scene = trimesh.Scene()
    scene.add_geometry(cube, node_name="plain")
    scene.add_geometry(cube, node_name="wide", transform=at([5, 0, 0]) @ np.diag([4, 1, 1, 1]))
    manager, objects = collision_lab.scene_to_collision(scene)
    assert set(objects) == {"plain", "wide"} and manager.min_distance_internal() == 2.5


def test_a_scene_keeps_a_scale_too_slight_for_a_pose_to_refuse(cube):
    scene = trimesh.Scene()
    scene.add_geometry(cube, node_name="part", transform=np.diag([1.001, 1, 1, 1]))
    assert collision_lab.scene_to_collision(scene)[1]["part"].bounds[1, 0] == 0.5005
