"""Worlds of unit cubes, against NumPy."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from collision_lab import CollisionWorld


def distances(a, b):
    return np.linalg.norm((np.abs(a[..., :, None, :] - b[..., None, :, :]) - 1).clip(0), axis=-1)


def world_of(cube, poses):
    world = CollisionWorld()
    for name, pose in enumerate(poses):
        world.add(name, cube, pose)
    return world


def test_questions_follow_the_filters_and_survive_removals(cube, at, rng):
    places = rng.uniform(0, 5, (60, 3))
    world, gaps = world_of(cube, at(places)), distances(places, places)
    for name in range(0, 60, 7):
        world.remove(name)
    for name in world:
        world.set_static(name, name % 3 == 0)
        world.set_filter(name, *((1, ~1) if name % 4 == 0 else (2, 3)))
    allowed = [
        (a, b)
        for a, b in itertools.combinations(sorted(world), 2)
        if a % 3 + b % 3 and a % 4 + b % 4
    ]
    ignored = next(pair for pair in allowed if gaps[pair] == 0)
    world.set_ignored(*ignored)
    allowed.remove(ignored)
    assert sorted(world.contacts()) == [pair for pair in allowed if gaps[pair] == 0] != []
    near = {it.names: it.distance for it in world.pairs_within(0.5)}
    assert near == pytest.approx({pair: gaps[pair] for pair in allowed if gaps[pair] <= 0.5})
    for (a, b), depth, _ in world.penetrations():
        overlap = 1 - np.abs(places[a] - places[b])
        assert (depth, world.overlap_volume(a, b)) == pytest.approx(
            (overlap.min(), overlap.prod()), abs=1e-7
        )


def test_a_batch_against_another_world(cube, at, rng):
    fixed, moving = rng.uniform(0, 8, (6, 3)), rng.uniform(0, 8, (300, 3, 3))
    room, arm = world_of(cube, at(fixed)), world_of(cube, at(moving[0]))
    batch, gaps = arm.batch(arm.names, at(moving), against=room), distances(moving, fixed)
    assert_array_equal(batch.any_contact(), (gaps == 0).any((1, 2)))
    assert_array_equal(np.column_stack(batch.contacts()), np.argwhere(gaps == 0))
    assert_allclose(batch.pairs_within(0.4).distance, gaps[gaps <= 0.4], atol=1e-12)
    nearest = batch.nearest()
    assert_allclose(nearest.distance, gaps.min((1, 2)), atol=1e-12)
    assert_allclose(gaps[nearest.configuration, *nearest.objects.T], nearest.distance, atol=1e-12)
    assert arm.nearest(room).distance == pytest.approx(gaps[0].min())


def test_signed_distances_penetrations_and_the_first_contact(cube, at):
    world = world_of(cube, at([[0, 0, 0], [5, 0, 0], [0.75, 0, 0]]))
    assert world.clearance()[:2] == ((0, 2), pytest.approx(-0.25))
    poses = at([[[2, 0, 0]], [[4.1, 0, 0]], [[0.7, 0, 0]]])
    batch = world.batch([2], poses)
    assert_allclose(batch.clearance().distance, [1, -0.1, -0.3], atol=1e-7)
    found, first = batch.penetrations(), batch.first_contact()
    assert found.configuration.tolist() == [1, 2] and found.objects.tolist() == [[1, 2], [0, 2]]
    assert_allclose(found.separation, [[-0.1, 0, 0], [0.3, 0, 0]], atol=1e-7)
    assert_allclose(found.depth, np.linalg.norm(np.diff(found.points, axis=1), axis=2)[:, 0])
    assert (first.configuration, first.objects.tolist()) == (1, [1, 2])
    clear = world.batch([2], poses[:1])
    assert clear.first_contact() is None and clear.penetrations().points.shape == (0, 2, 3)
    assert CollisionWorld().clearance() is None


def test_a_path_hits_what_its_waypoints_miss(cube, at):
    world = world_of(cube, at([[0, 0, 0], [0, 5, 0], [9, 9, 9]]))
    batch = world.batch([2], at([[[5, 9, 0]], [[0, 9, 0]], [[0, -7, 0]]]))
    assert not batch.any_contact().any()
    first, every = batch.first_impact(), batch.impacts()
    assert first.objects.tolist() == [[-1, -1], [1, 2]] and every.objects.tolist() == [
        [1, 2],
        [0, 2],
    ]
    assert_allclose([*first.time, *every.time], [np.inf, 3 / 16, 3 / 16, 8 / 16], atol=1e-5)


def test_points_and_rays_name_the_object(cube, at):
    world = CollisionWorld()
    world.add("small", cube, groups=1)
    world.add("large", cube, at([5, 0, 0]), scale=2, groups=2)
    points = [[0, 0, 0], [3, 0, 0], [5.5, 0, 0]]
    assert world.containing(points).tolist() == [0, -1, 1]
    assert list(map(world.name, world.containing(points))) == ["small", None, "large"]
    assert world.signed_distances(points).tolist() == [-0.5, 1, -0.5]
    assert world.closest_points(points, mask=1).distance.tolist() == [0.5, 2.5, 5]
    hits = [world.cast_rays([-3, 0.1, 0], [1, 0, 0], mask=mask) for mask in (3, 2, 4)]
    assert [(it.object, it.distance) for it in hits] == [(0, 2.5), (1, 7), (-1, np.inf)]
