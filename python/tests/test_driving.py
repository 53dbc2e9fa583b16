"""Building a simulation in code, and acting on its bodies."""

import numpy as np
import pytest

import collision_lab as lab


def test_bodies_keep_their_ids_and_take_forces_and_impulses(cube, at):
    world = lab.World.empty()
    first, second = (world.add_body(cube, at([x, 0, 0]), mass=6) for x in (0, 5))
    world.remove_body(first)
    world.apply_impulse(second, [0, 3, 0], point=[5.5, 0, 0])
    world.apply_force(second, [600, 0, 0])
    assert world.step(10).substeps == 10
    assert world.bodies().id.tolist() == [second]
    assert world.body(second).velocity == pytest.approx([1, 0.5, 0])
    assert world.body(second).angular_velocity == pytest.approx([0, 0, 1.5])
    world.set_pose(second, at([1, 2, 3]))
    world.set_velocity(second, [0, 0, 1])
    world.step(100)
    assert world.body(second).center_of_mass == pytest.approx([1, 2, 4])
    with pytest.raises(KeyError, match="no body 0"):
        world.set_velocity(first, [0, 0, 0])


def test_a_turntable_carries_a_coin_round(at):
    world = lab.World.empty(gravity=[0, 0, -9.81])
    world.add_body(
        lab.Cylinder(0.15, 0.01), at([0, 0, -0.005]), fixed=True, angular_velocity=[0, 0, 3]
    )
    coin = world.add_body(lab.Cylinder(0.012, 0.002), at([0.1, 0, 0.001]))
    world.step(100)
    assert np.linalg.norm(world.body(coin).velocity) == pytest.approx(0.3, rel=0.03)


@pytest.mark.parametrize(
    ("shape", "keys", "words"),
    [
        (lab.HalfSpace([0, 0, 1]), {}, "no mass"),
        (lab.Box(1), {"mass": 1, "density": 1}, "both mass and density"),
        (lab.Box(1), {"friction": -1}, "friction"),
        (lab.Box(1), {"velocity": [1, 2]}, "velocity"),
    ],
)
def test_a_bad_body_is_refused(shape, keys, words):
    with pytest.raises(ValueError, match=words):
        lab.World.empty().add_body(shape, **keys)


def test_a_value_that_will_give_a_wrong_result_draws_a_warning(recwarn):
    scene = lab.Scene.load("gravity")
    lab.World(scene)
    assert not recwarn
    scene.set("integrator", "euler")
    with pytest.warns(lab.SceneWarning, match="gain energy"):
        lab.World(scene)
