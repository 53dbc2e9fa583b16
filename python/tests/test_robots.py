"""Real robots, against Pinocchio's kinematics."""

import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest

import collision_lab as lab

SHARE = Path(str(distribution("example-robot-data").locate_file("cmeel.prefix/share")))
ROBOTS = SHARE / "example-robot-data/robots"
PANDA = ROBOTS / "panda_description/urdf/panda.urdf", ROBOTS / "panda_description/srdf/panda.srdf"


def random_q(robot, rng, *shape):
    low, high = np.sort(np.clip(robot.limits, -3, 3)).T
    return rng.uniform(low, high, (*shape, len(low)))


def test_every_packaged_robot_with_collision_geometry_loads():
    files = [path for path in ROBOTS.rglob("*.urdf") if "<collision" in path.read_text()]
    assert len(files) > 50
    for path in files:
        assert lab.Robot.load(path).links, path


def test_link_poses_with_a_floating_base_are_pinocchios(rng):
    path = ROBOTS / "talos_data/robots/talos_reduced.urdf"
    robot, model = lab.Robot.load(path, floating_base=True), pin.buildModelFromUrdf(str(path))
    q, data = random_q(robot, rng), model.createData()
    pin.framesForwardKinematics(model, data, q[[robot.joints.index(it) for it in model.names[1:]]])
    base = pin.SE3(pin.rpy.rpyToMatrix(*q[5:2:-1]), q[:3])
    frames = [model.getFrameId(link, pin.BODY) for link in robot.links]
    assert np.allclose(robot.link_poses(q), [(base * data.oMf[it]).homogeneous for it in frames])


def test_arrays_give_the_single_answers_as_the_world_changes(rng):
    robot, world = lab.Robot.load(*PANDA), lab.CollisionWorld()
    checker, q = lab.RobotChecker(robot, world, {"panda_hand": 0.02}), random_q(robot, rng, 4, 12)
    before = checker.in_collision(q)
    world.add("wall", lab.HalfSpace([-1, 0, 0]), [0.3, 0, 0, 0, 0, 0, 1])
    hits, nearest = checker.in_collision(q), checker.clearance(q)
    motions = checker.check_motion(q, q[0, 0])
    assert hits.sum() > before.sum() and (hits == (nearest.distance <= 0)).all()
    for at in np.ndindex(4, 12):
        one, motion = checker.clearance(q[at]), checker.check_motion(list(q[at]), q[0, 0])
        assert checker.in_collision(q[at].tolist()) == hits[at]
        assert one.pair == tuple(nearest.pair[at]) and (one.gradient == nearest.gradient[at]).all()
        assert (motion.time, motion.pair) == (motions.time[at], tuple(motions.pair[at]))
    for bad in [0.0] * 3, np.full(8, np.nan), np.zeros((2, 5)):
        with pytest.raises(ValueError):
            checker.in_collision(bad)


def test_a_sampled_srdf_skips_pairs_and_loses_no_collision(tmp_path, rng):
    whole = lab.Robot.load(PANDA[0])
    text = whole.sample_srdf(3000)
    (tmp_path / "panda.srdf").write_text(text)
    assert text.count('"Never"') > 10
    q, always = random_q(whole, rng, 5000), lab.RobotChecker(whole)
    for line in text.splitlines():
        if '"Always"' in line:
            always.set_ignored(*line.split('"')[1:4:2])
    sampled = lab.RobotChecker(lab.Robot.load(PANDA[0], tmp_path / "panda.srdf")).in_collision(q)
    assert 0 < sampled.mean() < 1 and (sampled == always.in_collision(q)).all()


def test_ompl_plans_a_free_path():
    example = Path(__file__).parents[2] / "examples/plan_with_ompl.py"
    done = subprocess.run(
        [sys.executable, "-B", example], capture_output=True, text=True, check=True
    )
    assert ", free all the way" in done.stdout
