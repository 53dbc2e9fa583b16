"""Defective and open meshes, and witness points."""

import pickle
import warnings

import numpy as np
import pytest
import trimesh

import collision_lab as lab


def box(size, keep=slice(None)):
    mesh = trimesh.creation.box([size] * 3)
    order = np.argsort(mesh.face_normals[:, 2], kind="stable")
    return lab.Mesh(mesh.vertices, mesh.faces[order][keep])


def in_world(outer, inner):
    world = lab.CollisionWorld()
    world.add("outer", outer)
    world.add("inner", inner)
    return world.any_contact()


@pytest.mark.parametrize(
    "ask",
    [
        lambda outer, inner: lab.Query(outer, inner).in_contact(),
        lambda outer, _: outer.contains([0, 0, 0]),
        lambda outer, _: outer.signed_distances([0, 0, 0]) < 0,
        in_world,
    ],
)
def test_a_bin_warns_once_when_something_is_in_it_and_a_box_never(ask):
    open_bin = box(2, slice(-2))
    with pytest.warns(lab.OpenMeshWarning, match="10 triangles is open"):
        assert not ask(open_bin, box(0.1))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert not ask(open_bin, box(0.1))
        assert ask(box(2), box(0.1))
        assert not lab.Query(box(2, slice(-2)), box(0.1)).in_contact([5, 0, 0, 0, 0, 0, 1])


def test_the_separation_takes_one_witness_point_to_the_other():
    poses = [[1.25, 0.1, 0.2, 0, 0, 0, 1], [5, 0, 0, 0, 0, 0, 1]]
    found = pickle.loads(pickle.dumps(lab.Query(box(2), box(1)).penetration(poses)))
    depth, separation = found
    np.testing.assert_allclose(depth, [0.25, 0])
    np.testing.assert_allclose(found.points[0, :, 0], [1, 0.75])
    np.testing.assert_allclose(found.points[0, 0] - found.points[0, 1], separation[0], atol=1e-9)
    assert np.isnan(found.points[1]).all()

    world = lab.CollisionWorld()
    world.add("a", box(2))
    world.add("b", box(1), poses[0])
    np.testing.assert_allclose(world.penetrations()[0].points, found.points[0])
