"""`check` from Python, and its STEP reader against Open CASCADE through cascadio."""

from pathlib import Path

import cascadio
import numpy as np
import pytest
import trimesh

import collision_lab as lab

STEP_FILES = sorted((Path(__file__).parents[3] / "shared/assemblies").glob("*.[sS][tT]*[pP]"))


def test_check_gives_the_commands_rows_and_takes_a_baseline(tmp_path, cube):
    cube.export(tmp_path / "a.stl")
    cube.apply_translation([0.75, 0, 0]).export(tmp_path / "b.stl")
    found = lab.check(tmp_path, unit="mm")
    assert [(row["a"], row["b"], row["result"]) for row in found] == [("a", "b", "interfering")]
    assert found[0]["thickness"] == pytest.approx(0.25, rel=0.02)
    assert not found.passed and "0.250 mm" in found.summary

    (tmp_path / "accepted.csv").write_text(found.csv)
    again = lab.check([tmp_path / "a.stl", tmp_path / "b.stl"], baseline=tmp_path / "accepted.csv")
    assert again.passed and again[0]["status"] == "accepted"
    with pytest.raises(ValueError, match="only part"):
        lab.check(tmp_path / "a.stl")


def test_a_screw_motion_follows_a_hinge():
    query = lab.Query(lab.Sphere(0.1), lab.Sphere(0.1))
    stop = [50**0.5, 50**0.5, 0, 0, 0, 0, 1]
    ends = [10, 0, 0, 0, 0, 0, 1], [0, 10, 0, 0, 0, 1, 1]
    assert np.isinf(query.time_of_impact(*ends, a_start=stop).time)
    hit = query.time_of_impact(*ends, a_start=stop, screw=True)
    assert hit.time == pytest.approx(0.5 - 4 * np.arcsin(0.01) / np.pi, abs=1e-6)


@pytest.mark.parametrize("path", STEP_FILES, ids=lambda path: path.name)
def test_step_files_read_as_open_cascade_reads_them(tmp_path, path):
    converted = tmp_path / "converted.glb"
    cascadio.step_to_glb(str(path), str(converted), tol_linear=0.003, tol_angular=0.2)
    theirs, ours = trimesh.load_scene(converted).to_mesh().apply_scale(1000), lab.Mesh.load(path)
    assert ours.unit == "millimetre"
    assert np.allclose(ours.bounds, theirs.bounds, atol=0.02)
    assert np.abs(ours.closest_points(theirs.vertices).distance).max() < 0.02

    def counts(found):
        return found.summary.split(" (")[0], sorted(row["result"] for row in found)

    assert counts(lab.check(path)) == counts(lab.check(converted))
