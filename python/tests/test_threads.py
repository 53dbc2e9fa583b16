"""Threads, signals and forks."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_array_equal

from collision_lab import CollisionWorld, Query, World, set_threads

TORUS = trimesh.creation.torus(1, 0.4, 100, 50)


def wander(count):
    return np.random.default_rng(1).uniform(-1, 1, (count, 7)) * [3, 3, 3, 1, 1, 1, 1]


def distances(_=None):
    return Query(TORUS, TORUS).closest(wander(500)).distance


def test_answers_are_the_same_on_any_threads_and_after_a_fork():
    expected = distances()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(distances).get(120), expected)
    for threads in 1, 3, None:
        set_threads(threads)
        assert_array_equal(distances(), expected)


def long_batch():
    world = CollisionWorld()
    for name in range(30):
        world.add(name, TORUS)
    world.batch(world.names, np.tile(wander(30), (100_000, 1, 1))).pairs_within(9)


@pytest.mark.parametrize(
    "endless",
    [
        lambda: World("dense").step(10**9),
        lambda: Query(TORUS, TORUS).penetration(wander(2_000_000) / 3),
        long_batch,
    ],
)
def test_ctrl_c_ends_long_work(endless):
    # The timer's thread can send the signal only if the GIL is released.
    threading.Timer(2, os.kill, [os.getpid(), signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        endless()
    assert time.monotonic() - start < 60


def test_two_worlds_may_ask_about_each_other_from_many_threads(cube, at):
    worlds = CollisionWorld(), CollisionWorld()
    for side, world in enumerate(worlds):
        world.add("cube", cube, at([3 * side, 0, 0]))

    def ask(number):
        side = number % 2
        worlds[side].set_pose("cube", at([3 * side, 0, 0]))
        return worlds[side].nearest(worlds[1 - side]).distance

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(ask, range(2000), timeout=120)) == {2}
