"""A plain RRT-Connect (Kuffner and LaValle 2000), whose edges are certified."""

import numpy as np
from peer import Array

import collision_lab as lab

STEP = 1.0
MAX_ITERATIONS = 100_000


class Tree:
    def __init__(self, root: Array) -> None:
        self.nodes, self.parents = np.tile(root, (64, 1)), [-1]

    def extend(self, checker: lab.RobotChecker, target: Array, node: int | None) -> int | None:
        """Adds a node one step towards the target, from the given node or else the nearest."""
        count = len(self.parents)
        if node is None:
            offsets = self.nodes[:count] - target
            node = int(np.einsum("ij,ij->i", offsets, offsets).argmin())
        start = self.nodes[node]
        length = np.linalg.norm(target - start)
        end = target if length <= STEP else start + (target - start) * (STEP / length)
        if checker.in_collision(end) or not checker.check_motion(start, end).is_free:
            return None
        if count == len(self.nodes):
            self.nodes = np.vstack([self.nodes, self.nodes])
        self.nodes[count] = end
        self.parents.append(node)
        return count

    def branch(self, node: int) -> list[Array]:
        """From a node to the root."""
        path = []
        while node >= 0:
            path.append(self.nodes[node])
            node = self.parents[node]
        return path


def plan(checker: lab.RobotChecker, start: Array, goal: Array, seed: int) -> Array | None:
    if checker.check_motion(start, goal).is_free:
        return np.array([start, goal])
    rng, (low, high) = np.random.default_rng(seed), checker.robot.limits.T
    first, second = Tree(start), Tree(goal)
    for _ in range(MAX_ITERATIONS):
        grown, other = sorted([first, second], key=lambda tree: len(tree.parents))
        added = grown.extend(checker, low + (high - low) * rng.random(len(low)), None)
        if added is None:
            continue
        target = grown.nodes[added]
        node = other.extend(checker, target, None)
        while node is not None and not (other.nodes[node] == target).all():
            node = other.extend(checker, target, node)
        if node is not None:
            path = grown.branch(added)[::-1] + other.branch(node)[1:]
            return np.array(path if grown is first else path[::-1])
    return None
