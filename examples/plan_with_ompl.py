"""OMPL plans the Panda's way from one shelf to the next, and every edge of its path is certified.

pip install . example-robot-data ompl
python examples/plan_with_ompl.py
"""

from typing import Any

from ompl import base, geometric, util
from panda_among_shelves import WAYPOINTS, panda_among_shelves

checker = panda_among_shelves()
joints = range(len(checker.robot.joints))


def values(state: Any) -> list[float]:
    return [state[joint] for joint in joints]


class CertifiedMotions(base.MotionValidator):  # type: ignore[misc]
    """In place of OMPL's own, which only samples an edge."""

    def checkMotion(self, start: Any, end: Any) -> bool:
        return bool(checker.check_motion(values(start), values(end)).is_free)


def main() -> None:
    util.setLogLevel(util.LogLevel.LOG_WARN)
    space, bounds = base.RealVectorStateSpace(len(joints)), base.RealVectorBounds(len(joints))
    for joint, (low, high) in enumerate(checker.robot.limits):
        bounds.setLow(joint, low)
        bounds.setHigh(joint, high)
    space.setBounds(bounds)

    setup = geometric.SimpleSetup(space)
    information = setup.getSpaceInformation()
    setup.setStateValidityChecker(lambda state: not checker.in_collision(values(state)))
    information.setMotionValidator(CertifiedMotions(information))
    setup.setPlanner(geometric.RRTConnect(information))
    start, goal = space.allocState(), space.allocState()
    for joint in joints:
        start[joint], goal[joint] = WAYPOINTS[2, joint], WAYPOINTS[3, joint]
    setup.setStartAndGoalStates(start, goal)

    setup.solve(10.0)
    if not setup.haveExactSolutionPath():
        raise SystemExit("no path was found")
    path = [values(state) for state in setup.getSolutionPath().getStates()]
    is_free = checker.check_motion(path[:-1], path[1:]).is_free.all()
    print(f"A path of {len(path)} waypoints, {'free' if is_free else 'NOT free'} all the way")


if __name__ == "__main__":
    main()
