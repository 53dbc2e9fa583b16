"""`render -o FILE.glb`, read by trimesh and by this file's own reading of the keyframes."""

import json
import struct
import subprocess
import sys

import numpy as np
import pytest
import trimesh

SCENE = """version = 1
steps = 50
[[bodies]]
shape = "box"
size = [1, 2, 3]
position = [-2, 0, 0]
orientation = [0, 0, 0, 1]
velocity = [2, 1, 0]
angular_velocity = [0, 0, 3]
color = "#ff0000"
[[bodies]]
shape = "box"
size = 0.5
position = [4, 4, 4]
fixed = true
"""


def render(folder, *arguments):
    (folder / "scene.toml").write_text(SCENE)
    command = [sys.executable, "-m", "collision_lab", "render", *arguments, "-o", "run.glb"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def tracks(path):
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    document = json.loads(data[20 : 20 + length])

    def rows(index):
        accessor = document["accessors"][index]
        view = document["bufferViews"][accessor["bufferView"]]
        values = np.frombuffer(
            data, "<f4", view["byteLength"] // 4, 28 + length + view["byteOffset"]
        )
        return values.reshape(accessor["count"], -1)

    (animation,) = document["animations"]
    return {
        (it["target"]["node"], it["target"]["path"]): [
            rows(animation["samplers"][it["sampler"]][end]) for end in ("input", "output")
        ]
        for it in animation["channels"]
    }


def test_the_model_has_the_bodies_and_their_free_flight(tmp_path):
    assert render(tmp_path, "scene.toml", "--speed", "0.5").returncode == 0
    model = trimesh.load_scene(tmp_path / "run.glb")
    transform, name = model.graph["body 0"]
    body = model.geometry[name].copy().apply_transform(transform)
    assert np.allclose(body.bounds, [[-2.5, -1, -1.5], [-1.5, 1, 1.5]])
    assert body.volume == pytest.approx(6)
    assert list(body.visual.material.baseColorFactor) == [255, 0, 0, 255]

    found = tracks(tmp_path / "run.glb")
    assert set(found) == {(0, "translation"), (0, "rotation")}
    seconds = 0.01 * np.arange(51)[:, None]
    times, positions = found[0, "translation"]
    assert np.allclose(times, 2 * seconds)
    assert np.allclose(positions, [-2, 0, 0] + seconds * [2, 1, 0], atol=1e-6)
    turns = np.sin(1.5 * seconds) * [0, 0, 1, 0] + np.cos(1.5 * seconds) * [0, 0, 0, 1]
    assert np.allclose(found[0, "rotation"][1], turns, atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [(["pile"], "bodies"), (["million"], "20,000"), (["demo", "--overlay", "bvh"], "no overlays")],
)
def test_what_a_model_cannot_hold_is_refused(tmp_path, arguments, said):
    result = render(tmp_path, *arguments)
    assert result.returncode == 2 and said in result.stderr
    assert [it.name for it in tmp_path.iterdir()] == ["scene.toml"]
