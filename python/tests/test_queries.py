"""Meshes and pair queries, against the closed forms for unit cubes."""

import pickle

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

from collision_lab import Mesh, Query, Relation


def test_pair_queries_match_the_closed_forms(cube, at, rng):
    offsets = rng.uniform(-1.6, 1.6, (20, 15, 3))
    query, poses, gaps = Query(cube, cube), at(offsets), np.abs(offsets) - 1
    distance, depth = np.linalg.norm(gaps.clip(0), axis=-1), (-gaps.max(-1)).clip(0)
    assert_array_equal(query.in_contact(poses), distance == 0)
    assert_array_equal(query.within(0.3, poses), distance <= 0.3)
    closest = query.closest(poses)
    assert_allclose(closest.distance, distance, atol=1e-12)
    assert_allclose(np.linalg.norm(closest.on_a - closest.on_b, axis=-1), distance, atol=1e-12)
    assert_allclose(np.abs(closest.on_a).max(-1), 0.5)
    assert_allclose(query.signed_distance(poses), distance - depth, atol=1e-7)
    assert_allclose(query.overlap_volume(poses), (-gaps).clip(0).prod(-1), atol=1e-12)
    freed = query.penetration(at(offsets + query.penetration(poses).separation))
    assert freed.depth.max() < 1e-7 < depth.max()


def test_one_pose_gives_scalars_and_crossings(cube, at):
    query, pose = Query(cube, cube), at([0.5, 0.4, 0.3])
    assert query.relation(pose) == Relation.CROSSING and np.isscalar(query.in_contact(pose))
    assert Query(cube, trimesh.creation.box([0.5] * 3)).relation() == Relation.INSIDE
    (curve,) = query.crossing_curves(pose)
    assert np.linalg.norm(np.diff(curve, axis=0), axis=1).sum() == pytest.approx(2 * 1.8)
    faces, points = query.crossings(pose)
    for side, shift in enumerate([0, pose[:3, 3]]):
        on_face = trimesh.triangles.closest_point(cube.triangles[faces[:, side]] + shift, points)
        assert len(points) > 5 and np.abs(on_face - points).max() < 1e-12


def test_time_of_impact_of_one_or_two_moving_meshes(cube, at):
    query = Query(cube, cube)
    found = query.time_of_impact(at([5, 0, 0]), at([[-5, 0, 0], [0, 0, 0], [2, 0, 0]]))
    assert_array_equal(found.hit, [True, True, False])
    assert_allclose(found.time, [0.4, 0.8, np.inf], atol=1e-5)
    assert_allclose(found.normal[0], [1, 0, 0], atol=1e-6)
    both = query.time_of_impact(at([5, 0, 0]), at([3, 0, 0]), a_end=at([2, 0, 0]), margin=1)
    assert both.time == pytest.approx(0.75, abs=1e-5)


def test_points_and_rays(cube, rng):
    mesh, points = Mesh.of(cube), rng.uniform(-1, 1, (40_000, 3))
    gaps = np.abs(points) - 0.5
    signed = np.linalg.norm(gaps.clip(0), axis=1) + gaps.max(1).clip(max=0)
    assert_allclose(mesh.signed_distances(points), signed, atol=1e-12)
    assert_array_equal(mesh.contains(points), signed <= 0)
    assert_allclose(mesh.closest_points(points).distance, np.abs(signed), atol=1e-12)
    hits = mesh.cast_rays([[0.1, 0.2, 3], [2, 0, 3], [0, 0, 9]], [0, 0, -5], max_distance=4)
    assert_allclose(hits.distance, [2.5, np.inf, np.inf])
    assert_allclose(cube.face_normals[hits.face[0]], [0, 0, 1])
    assert hits.face[1] == -1 and np.isnan(hits.point[1]).all()


@pytest.mark.parametrize("ending", ["obj", "stl", "ply", "glb", "3mf"])
def test_files_that_trimesh_writes_hold_the_same_solid(ending, tmp_path):
    torus, path = trimesh.creation.torus(2, 0.5), tmp_path / f"a.{ending}"
    torus.export(path)
    mesh = pickle.loads(pickle.dumps(Mesh.load(path)))
    assert mesh.is_closed and mesh.mass_properties().volume == pytest.approx(torus.volume)
    assert_allclose(mesh.mass_properties().inertia, torus.moment_inertia, atol=1e-4)


def test_a_mesh_is_built_once_until_it_changes(cube):
    first = Mesh.of(cube)
    assert Mesh.of(cube.copy()) is first
    cube.vertices *= 2
    assert_array_equal(Mesh.of(cube).bounds, [[-1] * 3, [1] * 3])
