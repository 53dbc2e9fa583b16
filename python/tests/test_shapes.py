"""Primitives and point clouds, against coal and against closed forms."""

import copy
import itertools
import pickle

import coal
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import collision_lab as lab

KINDS = {
    "sphere": (lab.Sphere(0.4), coal.Sphere(0.4)),
    "box": (lab.Box([0.5, 0.9, 0.3]), coal.Box(0.5, 0.9, 0.3)),
    "cylinder": (lab.Cylinder(0.3, 0.8), coal.Cylinder(0.3, 0.8)),
    "capsule": (lab.Capsule(0.2, 0.7), coal.Capsule(0.2, 0.7)),
    "half-space": (lab.HalfSpace([1, 2, 2]), coal.Halfspace(np.array([1, 2, 2]) / 3, 0)),
}
PAIRS = [it for it in itertools.product(KINDS, repeat=2) if it != ("half-space",) * 2]


def random_poses(rng, count, reach):
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix()
    poses[:, :3, 3] = rng.uniform(-reach, reach, (count, 3))
    return poses


def coal_distances(a, b, poses):
    request = coal.DistanceRequest()
    request.gjk_tolerance = request.epa_tolerance = 1e-10
    request.gjk_max_iterations = request.epa_max_iterations = 1000
    placed = (coal.Transform3s(it[:3, :3], it[:3, 3]) for it in poses)
    still = coal.Transform3s()
    return np.array(
        [coal.distance(a, still, b, it, request, coal.DistanceResult()) for it in placed]
    )


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_signed_distances_of_primitives_are_coals(rng, first, second):
    (a, coal_a), (b, coal_b) = KINDS[first], KINDS[second]
    poses = random_poses(rng, 300, 0.7)
    query, expected = lab.Query(a, b), coal_distances(coal_a, coal_b, poses)
    assert 20 < (expected < 0).sum() < 280
    # With these settings coal overstates some depths in a cylinder; the next test covers them.
    sound = (expected > 0) | ("cylinder" not in (first, second))
    np.testing.assert_allclose(query.signed_distance(poses)[sound], expected[sound], atol=1e-6)
    assert (query.in_contact(poses) == (expected <= 0)).all()


# How far each of KINDS reaches from its centre along unit directions.
REACH = {
    "sphere": lambda n: np.full(len(n), 0.4),
    "box": lambda n: np.abs(n) @ [0.25, 0.45, 0.15],
    "cylinder": lambda n: 0.3 * np.hypot(n[:, 0], n[:, 1]) + 0.4 * np.abs(n[:, 2]),
    "capsule": lambda n: 0.2 + 0.35 * np.abs(n[:, 2]),
}


@pytest.mark.parametrize("kind", REACH)
def test_a_depth_in_a_cylinder_is_the_least_overlap_along_any_direction(rng, kind):
    poses = random_poses(rng, 40, 0.3)
    found = lab.Query(KINDS["cylinder"][0], KINDS[kind][0]).signed_distance(poses)
    for pose, distance in zip(poses, found, strict=True):
        best, gap = np.zeros(3), -np.inf
        for spread in [1.0] * 10 + list(0.1 * 0.8 ** np.arange(40)):
            n = best * (spread < 1) + spread * rng.normal(size=(4000, 3))
            n /= np.linalg.norm(n, axis=1, keepdims=True)
            gaps = n @ pose[:3, 3] - REACH["cylinder"](n) - REACH[kind](n @ pose[:3, :3])
            if gaps.max() > gap:
                best, gap = n[gaps.argmax()], gaps.max()
        # The search can only fall short of the best direction.
        assert gap - 1e-7 <= distance <= gap + 2e-3


@pytest.mark.parametrize("kind", ["sphere", "box", "cylinder", "capsule"])
def test_distances_from_a_mesh_are_coals(rng, kind):
    ring, model = trimesh.creation.torus(1, 0.1), coal.BVHModelOBBRSS()
    model.beginModel(0, 0)
    model.addVertices(np.array(ring.vertices))
    model.addTriangles(np.array(ring.faces))
    model.endModel()
    poses = random_poses(rng, 200, 1.0)
    expected = coal_distances(model, KINDS[kind][1], poses).clip(0)
    query = lab.Query(ring, KINDS[kind][0])
    assert 20 < (expected == 0).sum() < 180
    np.testing.assert_allclose(query.signed_distance(poses).clip(0), expected, atol=1e-6)
    assert (query.in_contact(poses) == (expected == 0)).all()


def test_a_cloud_is_the_union_of_its_balls(rng, at):
    points, centers = rng.uniform(-1, 1, (3000, 3)), rng.uniform(-1.5, 1.5, (200, 3))
    gaps = np.linalg.norm(points[:, None] - centers, axis=2)
    cloud = lab.PointCloud(points, 0.02)
    points[:] = 0
    expected = gaps.min(axis=0) - 0.12
    found = lab.Query(cloud, lab.Sphere(0.1)).signed_distance(at(centers))
    np.testing.assert_allclose(found[expected > 0], expected[expected > 0], atol=1e-12)
    assert ((found < 0) == (expected < 0)).all()
    assert (cloud.closest_points(centers).face == gaps.argmin(axis=0)).all()


def test_a_box_rests_on_its_four_corners(at):
    query = lab.Query(lab.HalfSpace([0, 0, 1]), lab.Box([2, 4, 1]))
    found = query.manifold(at([0, 0, 0.25]))
    corners = {(x, y, -0.25) for x in (-1, 1) for y in (-2, 2)}
    assert set(map(tuple, found.points[:, 1])) == corners
    assert (found.separation == -0.25).all() and (found.normal == [0, 0, 1]).all()
    assert len(query.manifold(at([0, 0, 1])).points) == 0
    assert len(query.manifold(at([0, 0, 1]), margin=0.6).points) == 4


def test_a_world_scales_per_axis_mirrors_and_pads(at):
    wedge = lab.Mesh(
        [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]
    )
    world = lab.CollisionWorld()
    world.add("wedge", wedge, scale=[-3, 1, 2])
    world.add("ball", lab.Sphere(0.5), at([-5, 0, 0]), padding=0.25)
    assert world.nearest().distance == 1.25
    assert world.containing([[-1, 0.1, 0.1], [0.1, 0.1, 0.1]]).tolist() == [0, -1]
    for twin in pickle.loads(pickle.dumps(world)), copy.deepcopy(world):
        assert twin.nearest().distance == 1.25
    world.set_scale("wedge", 2)
    assert world.nearest().distance == 4.25 and world.shape("wedge") is wedge
    world.set_padding("wedge", 4.5)
    assert world.clearance().distance == pytest.approx(-0.25)
    assert world.manifold("wedge", "ball").separation == pytest.approx([-0.25])
    with pytest.raises(ValueError, match="only a mesh may have a scale per axis"):
        world.set_scale("ball", [1, 2, 3])
    with pytest.raises(ValueError, match="scale"):
        world.set_scale("wedge", [1, 0, 1])
    assert world.clearance().distance == pytest.approx(-0.25)


def test_a_manager_takes_primitives(cube, at):
    manager = lab.CollisionManager()
    manager.add_object("cube", cube)
    manager.add_object("ball", lab.Sphere(0.5), at([0.75, 0, 0]))
    _, (contact,) = manager.in_collision_internal(return_data=True)
    assert contact.depth == pytest.approx(0.25) and contact.normal == pytest.approx([-1, 0, 0])
    assert manager.min_distance_internal() == pytest.approx(-0.25)
    manager.set_transform("ball", at([1, 0, 0]))
    _, (contact,) = manager.in_collision_internal(return_data=True)
    assert contact.depth == 0 and contact.normal == pytest.approx([-1, 0, 0])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: lab.Sphere(-1), "radius"),
        (lambda: lab.Sphere([1, 2]), "radius: expected one number"),
        (lambda: lab.Box([1, 2]), "size: expected three numbers"),
        (lambda: lab.Cylinder(1, np.nan), "length"),
        (lambda: lab.HalfSpace([0, 0, 0]), "cannot be zero"),
        (lambda: lab.PointCloud([[0, 0, 0], [0, np.nan, 0]], 1), "not measured"),
        (lambda: lab.PointCloud([], 1), "at least one point"),
        (lambda: lab.Query(lab.Box(1), lab.Box(1)).overlap_volume(), "needs two meshes"),
        (lambda: lab.Query(lab.Box(1), lab.Box(1)).crossings(), "needs two meshes"),
        (lambda: lab.Query(*[lab.HalfSpace([0, 0, 1])] * 2).penetration(), "half-spaces"),
    ],
)
def test_what_has_no_meaning_is_refused(make, words):
    with pytest.raises(ValueError, match=words):
        make()
