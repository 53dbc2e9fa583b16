"""Any ordinary array is taken, and a bad one is named."""

import numpy as np
import pytest
import trimesh

from collision_lab import CollisionManager, CollisionWorld, Mesh, Query, Scene, overlapping_pairs

FORMS = {
    "float32": lambda it: it.astype(np.float32),
    "int64": lambda it: it.astype(np.int64),
    "list": lambda it: it.tolist(),
    "fortran": np.asfortranarray,
    "strided": lambda it: np.repeat(it, 2, axis=-1)[..., ::2],
    "reversed": lambda it: it[::-1].copy()[::-1],
    "big-endian": lambda it: it.astype(">f8"),
    "unaligned": lambda it: np.frombuffer(b"." + it.astype(float).tobytes(), offset=1).reshape(
        it.shape
    ),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_array_gives_the_same_answer(form, cube):
    mesh = Mesh(form(2 * np.array(cube.vertices)), form(np.array(cube.faces)))
    pose = np.array([[0, -1, 0, 5], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]])
    assert Query(mesh, mesh).closest(form(pose)).distance == pytest.approx(3)
    assert mesh.signed_distances(form(np.array([[0, 0, 4.0], [0, 0, 0]]))).tolist() == [3, -1]
    manager = CollisionManager()
    manager.add_object("a", mesh)
    manager.set_transform("a", form(pose))
    assert manager.min_distance_single(mesh) == pytest.approx(3)


def test_empty_arrays_give_empty_answers(cube):
    world = CollisionWorld()
    world.add("a", cube)
    assert Query(cube, cube).closest([]).on_a.shape == (0, 3)
    assert Mesh.of(cube).cast_rays(np.empty((0, 3)), [0, 0, 1]).point.shape == (0, 3)
    assert overlapping_pairs([]).shape == (0, 2)
    assert world.batch(["a"], np.empty((0, 1, 4, 4))).first_impact().time.shape == (0,)


@pytest.mark.parametrize(
    ("pose", "words"),
    [
        (np.eye(3), r"shape \(..., 4, 4\) or \(..., 7\), found \(3, 3\)"),
        (np.diag([2, 2, 2, 1]), "scales by 2"),
        (np.diag([1.005, 1.005, 1.005, 1]), "scales by 1.005"),
        (np.eye(4) + np.diag([0.005, 0, 0], 1), "shears"),
        (np.diag([-1, 1, 1, 1]), "mirrors"),
        ([np.eye(4), np.full((4, 4), np.nan)], "pose 1: .*NaN"),
        ([0] * 7, "quaternion of zero"),
        ([[1, 2], [3]], "array of numbers"),
    ],
)
def test_a_bad_pose_is_refused_with_its_cause(pose, words, cube):
    with pytest.raises(ValueError, match=words):
        Query(cube, cube).relation(pose)


@pytest.mark.parametrize("decimals", [3, 4])
def test_a_typed_rotation_becomes_the_nearest_rotation(decimals, cube, rng):
    world, manager = CollisionWorld(), CollisionManager()
    world.add("a", cube)
    for _ in range(100):
        typed = trimesh.transformations.random_rotation_matrix(rng.random(3)).round(decimals)
        world.set_pose("a", typed)
        left, _, right = np.linalg.svd(typed)
        assert world.pose("a") == pytest.approx(left @ right, abs=2e-5)
    manager.add_object("a", cube, typed)
    assert manager.in_collision_single(cube, typed) and Query(cube, cube).in_contact(typed)


def test_control_characters_in_names_are_shown_as_escapes(cube):
    name, world = "a\x1b[2J\nb", CollisionWorld()
    world.add(name, cube)
    for mistake in [
        lambda: world.add(name, cube),
        lambda: world.remove(name + "c"),
        lambda: CollisionManager().remove_object(name),
        lambda: Mesh.load(name + ".stl"),
        lambda: Scene.load(name),
        lambda: Scene.load("dense").set(name, 1),
    ]:
        with pytest.raises((ValueError, KeyError, OSError)) as caught:
            mistake()
        shown = str(caught.value).replace("\nhelp: ", "")
        assert shown.isprintable() and "1b" in shown


def test_other_mistakes_are_named(cube, tmp_path):
    mesh, world, corners = Mesh.of(cube), CollisionWorld(), np.eye(3)
    world.add("shelf", cube)
    for kind, words, mistake in [
        (ValueError, "row 0: expected indices", lambda: Mesh(corners, [[0, 1, -1]])),
        (ValueError, "found 1.5", lambda: Mesh(corners, [[0, 1, 1.5]])),
        (ValueError, "out of range", lambda: Mesh(corners, [[0, 1, 3]])),
        (ValueError, "NaN", lambda: Mesh(corners * np.nan, [[0, 1, 2]])),
        (ValueError, "empty", lambda: Mesh([], [])),
        (TypeError, "real numbers", lambda: mesh.contains("abc")),
        (ValueError, "row 1", lambda: mesh.contains([[0, 0, 0], [0, np.nan, 0]])),
        (ValueError, "cannot be zero", lambda: mesh.cast_rays([0, 0, 0], [0, 0, 0])),
        (ValueError, "do not match", lambda: mesh.cast_rays(corners, corners[:2])),
        (ValueError, "0 or more", lambda: Query(mesh, mesh).within(np.nan)),
        (FileNotFoundError, "none.stl", lambda: Mesh.load(tmp_path / "none.stl")),
        (TypeError, "vertices and faces", lambda: world.add("b", 5)),
        (KeyError, "did you mean 'shelf'", lambda: world.remove("shelff")),
        (TypeError, "list of names", lambda: world.batch("shelf", [[np.eye(4)]])),
        (ValueError, "groups", lambda: world.set_filter("shelf", 1.5)),
        (ValueError, "already", lambda: world.add("shelf", cube)),
        (ValueError, "scale", lambda: world.add("b", cube, scale=0)),
        (ValueError, r"\(n, 1, 4, 4\)", lambda: world.batch(["shelf"], [np.eye(4)] * 2)),
        (ValueError, "NaN", lambda: overlapping_pairs([[np.nan] * 6])),
        (ValueError, "did you mean", lambda: CollisionWorld("octre")),
    ]:
        with pytest.raises(kind, match=words):
            mistake()
    assert world.names == ["shelf"] and world.contacts() == []
