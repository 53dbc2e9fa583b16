"""Checks a Panda arm's path among shelves: at its waypoints, and between them.

pip install . example-robot-data
python examples/panda_among_shelves.py
"""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np

import collision_lab as lab

# Seven joints and the gripper: from rest into the lower shelf, and from there into the upper one.
WAYPOINTS = np.array(
    [
        [0.0, -0.8, 0.0, -2.4, 0.0, 1.6, 0.8, 0.04],
        [0.0, -0.5, 0.0, -2.7, 0.0, 3.7, 0.8, 0.04],
        [0.0, 0.1, 0.0, -2.2, 0.0, 3.7, 0.8, 0.04],
        [0.0, 0.0, 0.0, -1.5, 0.0, 3.1, 0.8, 0.04],
    ]
)


def panda_among_shelves() -> lab.RobotChecker:
    share = Path(str(distribution("example-robot-data").locate_file("cmeel.prefix/share")))
    folder = share / "example-robot-data/robots/panda_description"
    robot = lab.Robot.load(folder / "urdf/panda.urdf", srdf=folder / "srdf/panda.srdf")
    room = lab.CollisionWorld()
    for name, height in ("bottom", 0.15), ("middle", 0.55), ("top", 0.95):
        room.add(f"{name} shelf", lab.Box([0.35, 0.8, 0.02]), [0.825, 0, height, 0, 0, 0, 1])
    return lab.RobotChecker(robot, room)


def main() -> None:
    checker = panda_among_shelves()
    print("At the waypoints")
    for number, q in enumerate(WAYPOINTS):
        nearest = checker.clearance(q)
        print(
            f"  {number}: {nearest.pair[0]} is {1000 * nearest.distance:.0f} mm from {nearest.pair[1]}"
        )

    print("Between them")
    for number in range(len(WAYPOINTS) - 1):
        motion = checker.check_motion(WAYPOINTS[number], WAYPOINTS[number + 1])
        hit = f"{motion.pair[0]} hits the {motion.pair[1]} {motion.time:.0%} of the way"
        print(f"  {number} to {number + 1}: {'free' if motion.is_free else hit}")


if __name__ == "__main__":
    main()
