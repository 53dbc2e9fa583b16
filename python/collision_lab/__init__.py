"""Fast, exact collision detection on triangle meshes, primitives and point clouds.

`Query` answers questions about two shapes, and `CollisionWorld` about many. `CollisionManager` is a
drop-in for trimesh's. `Scene` and `World` run the lab's simulations. `check` tests an
assembly, and `RobotChecker` a `Robot`.

A pose is a rigid 4 x 4 matrix, or the seven numbers x, y, z, qx, qy, qz, qw. Where an array of
poses, points or rays goes in, the answer has the same leading axes.
"""

from . import _native
from ._batch import Batch, Contacts, FirstContact, Impacts, Penetrations, Proximities
from ._broad_phase import Comparison, PairFinder, audit, overlapping_pairs
from ._check import CheckResult, check
from ._contact_data import ContactData, DistanceData
from ._manager import CollisionManager, scene_to_collision
from ._mesh import MassProperties, Mesh
from ._narrow_phase import NarrowComparison, audit_narrow_phase
from ._native import OpenMeshWarning
from ._query import Closest, Crossings, Impact, Manifold, Penetration, Query, Relation
from ._robot import Clearance, MotionCheck, Robot, RobotChecker
from ._shape import Box, Capsule, Cylinder, HalfSpace, PointCloud, Shape, Sphere, SurfacePoints
from ._simulation import Bodies, Particles, Scene, SceneWarning, StepStats, World
from ._world import CollisionWorld, Overlap, Proximity

__all__ = [
    "Batch",
    "Bodies",
    "Box",
    "Capsule",
    "CheckResult",
    "Clearance",
    "Closest",
    "CollisionManager",
    "CollisionWorld",
    "Comparison",
    "ContactData",
    "Contacts",
    "Crossings",
    "Cylinder",
    "DistanceData",
    "FirstContact",
    "HalfSpace",
    "Impact",
    "Impacts",
    "Manifold",
    "MassProperties",
    "Mesh",
    "MotionCheck",
    "NarrowComparison",
    "OpenMeshWarning",
    "Overlap",
    "PairFinder",
    "Particles",
    "Penetration",
    "Penetrations",
    "PointCloud",
    "Proximities",
    "Proximity",
    "Query",
    "Relation",
    "Robot",
    "RobotChecker",
    "Scene",
    "SceneWarning",
    "Shape",
    "Sphere",
    "StepStats",
    "SurfacePoints",
    "World",
    "audit",
    "audit_narrow_phase",
    "check",
    "overlapping_pairs",
    "scene_to_collision",
    "set_threads",
]
__version__ = _native.VERSION


def set_threads(threads: int | None) -> None:
    """Sets how many threads share large questions. `None` means one per core.

    No answer depends on the number.
    """
    if threads is not None and not 1 <= threads <= 1024:
        raise ValueError(f"threads: expected a number from 1 to 1024, found {threads}")
    _native.set_threads(threads or 0)
