"""Threads, signals and forks. What could hang runs in a process of its own, with a time limit."""

import contextlib
import functools
import itertools
import multiprocessing
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_array_equal

from collision_lab import CollisionWorld, Mesh, PairFinder, Query, World, set_threads

CUBE = trimesh.creation.box()
TORUS = trimesh.creation.torus(1, 0.4, 100, 50)


def isolated(test):
    @functools.wraps(test)
    def in_subprocess():
        command = [sys.executable, "-X", "faulthandler", __file__, test.__name__]
        subprocess.run(command, check=True, timeout=120)

    return in_subprocess


def place(x, y=0):
    return [x, y, 0, 0, 0, 0, 1]


def row_of_cubes(count, y=0):
    """Only the first two are in contact."""
    world, cube = CollisionWorld(), Mesh.of(CUBE)
    for name in range(count):
        world.add(name, cube, place(3 * name or 2.5, y))
    return world


@contextlib.contextmanager
def repeating(*works):
    """Repeats each on a thread of its own, at least once, and raises what it raises."""
    done = threading.Event()

    def repeat(work):
        work()
        while not done.is_set():
            work()

    with ThreadPoolExecutor(len(works)) as pool:
        futures = [pool.submit(repeat, work) for work in works]
        try:
            yield
        finally:
            done.set()
    for future in futures:
        future.result()


def check_interrupted(endless):
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        endless()
    assert time.monotonic() - start < 10


def start_endless_batch(world, is_over):
    """It holds the world for far longer than a test lasts."""
    batch = world.batch(world.names, np.tile(wander(len(world)), (20_000, 1, 1)))
    threading.Thread(target=lambda: (batch.pairs_within(9), is_over.set()), daemon=True).start()
    time.sleep(2)


def heap_of_tori(count):
    world, torus = CollisionWorld(), Mesh.of(TORUS)
    for name, pose in enumerate(wander(count) / 3):
        world.add(name, torus, pose)
    return world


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


@isolated
def test_ctrl_c_ends_a_single_question_of_a_small_world_and_of_a_large_one():
    # Every pair of these stacked caps is near, and none touches.
    ball = trimesh.creation.icosphere(3)
    cap = Mesh(ball.vertices, ball.faces[ball.triangles_center[:, 2] > 0.6])
    for count in 500, 1000:
        stack, heap = CollisionWorld(), heap_of_tori(count)
        for name in range(count):
            stack.add(name, cap, [0, 0, name * 1e-6, 0, 0, 0, 1])
        check_interrupted(stack.nearest)
        check_interrupted(heap.clearance)
        check_interrupted(heap.penetrations)
        assert heap.any_contact()


@isolated
def test_a_slow_question_of_a_small_world_is_answered_in_full():
    world = heap_of_tori(4)
    assert len(world.pairs_within(9)) == 6 and len(world.penetrations()) == len(world.contacts())


@isolated
def test_ctrl_c_ends_a_wait_and_other_work_goes_on_meanwhile():
    world, is_over = heap_of_tori(30), threading.Event()
    start_endless_batch(world, is_over)
    for waits in world.nearest, lambda: world.set_pose(0, place(0)), lambda: world.remove(0):
        check_interrupted(waits)
    assert len(world) == 30 and world.cast_rays([0, 0, 9], [0, 0, 1]).object == -1
    assert row_of_cubes(600).contacts() == [(0, 1)] and not is_over.is_set()


@isolated
def test_a_signal_handler_that_would_wait_for_its_own_thread_gets_an_error():
    world = heap_of_tori(30)
    batch = world.batch(world.names, np.tile(wander(30), (20_000, 1, 1)))
    signal.signal(signal.SIGALRM, lambda *_: world.set_pose(0, place(0)))
    signal.setitimer(signal.ITIMER_REAL, 2)
    with pytest.raises(RuntimeError, match="signal handler"):
        batch.pairs_within(9)
    world.set_pose(0, place(0))


def mixed_work(world):
    """Edits that change no answer, and questions that check theirs."""
    heights, last = itertools.cycle(np.linspace(0, 5, 7)), len(world) - 1

    def edit():
        world.set_pose(last, place(3 * last, next(heights)))
        world.set_static(2, next(heights) > 2)
        world.set_ignored(2, 3, next(heights) > 2)

    def ask():
        assert world.contacts() == [(0, 1)] and world.nearest().distance == 0

    def batch():
        assert world.batch([2], [[place(6, 1)]] * 20).any_contact().all()

    def probe():
        assert (world.cast_rays([[-5, 0, 0]] * 600, [1, 0, 0]).distance == 7).all()
        assert world.overlap_volume(0, 1) == pytest.approx(0.5)

    def duplicate():
        assert pickle.loads(pickle.dumps(world)).contacts() == [(0, 1)]

    return edit, ask, ask, batch, probe, duplicate


@isolated
def test_threads_edit_and_ask_one_world():
    set_threads(4)
    for world in row_of_cubes(20), row_of_cubes(1000):
        with repeating(*mixed_work(world)):
            for _ in range(30):
                assert world.any_contact()


@isolated
def test_two_worlds_ask_about_each_other_in_both_orders():
    set_threads(4)

    def ask(ours, theirs):
        ours.set_static(0, False)
        assert ours.nearest(theirs).distance == 2 and ours.contacts(ours)
        assert not ours.batch([0], [[place(-9)]] * 20, theirs).any_contact().any()

    for count in 5, 600:
        worlds = row_of_cubes(count), row_of_cubes(count, y=3)
        both = [functools.partial(ask, *order) for order in itertools.permutations(worlds)]
        with repeating(*both, *both):
            time.sleep(2)


@isolated
def test_threads_share_a_simulation_and_a_pair_finder():
    set_threads(4)
    shared, alone, finder = World("demo"), World("demo"), PairFinder()
    aabbs = np.arange(1000)[:, None] + [0, 0, 0, 1, 1, 1]

    def find():
        assert len(finder.find(aabbs)) == 999

    with repeating(shared.step, lambda: shared.step(3), shared.bodies, find, find):
        time.sleep(1)
    alone.step(shared.steps_done)
    assert shared.state_hash == alone.state_hash


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@isolated
def test_short_lived_threads_leak_no_memory():
    world, query = row_of_cubes(3), Query(CUBE, CUBE)

    def resident_bytes_after(threads):
        for _ in range(threads):
            thread = threading.Thread(target=lambda: (world.contacts(), query.within(place(9), 1)))
            thread.start()
            thread.join()
        with open("/proc/self/statm") as statm:
            return int(statm.read().split()[1]) * resource.getpagesize()

    before = resident_bytes_after(200)
    assert resident_bytes_after(4000) - before < 4e6


@isolated
def test_a_child_uses_what_other_threads_were_using_at_the_fork():
    set_threads(3)
    small, large, simulation = row_of_cubes(20), row_of_cubes(600), World("demo")
    ball = trimesh.creation.icosphere(2)
    meshes = [Mesh.of(ball)]

    def ask_latest_mesh():
        assert meshes[0].is_closed and Query(meshes[0], CUBE).penetration(place(1)).depth > 0

    def fill_caches_of_new_mesh():
        meshes[0] = Mesh(ball.vertices, ball.faces)
        ask_latest_mesh()

    def child():
        signal.alarm(60)
        for work in *works, ask_latest_mesh, simulation.step, simulation.bodies:
            work()

    works = *mixed_work(small), *mixed_work(large)[:4]
    threading.Thread(target=simulation.step, args=[10**9], daemon=True).start()
    with repeating(*works, fill_caches_of_new_mesh):
        for _ in range(15):
            process = multiprocessing.get_context("fork").Process(target=child)
            process.start()
            process.join()
            assert process.exitcode == 0


if __name__ == "__main__":
    globals()[sys.argv[1]].__wrapped__()
