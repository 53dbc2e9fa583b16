import numpy as np
import pytest
import trimesh


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def cube():
    return trimesh.creation.box()


@pytest.fixture
def at():
    """Poses from (..., 3) positions."""

    def poses(positions):
        positions = np.asarray(positions, float)
        matrices = np.tile(np.eye(4), (*positions.shape[:-1], 1, 1))
        matrices[..., :3, 3] = positions
        return matrices

    return poses
