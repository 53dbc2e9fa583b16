"""The audit of a narrow phase of your own."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._arrays import Floats
from ._mesh import Mesh
from ._simulation import Scene


class NarrowComparison:
    """The outcome of `audit_narrow_phase`. It prints as the table of `collision-lab compare`."""

    def __init__(self, raw: _native.NarrowComparison) -> None:
        self._raw = raw

    def __repr__(self) -> str:
        return self._raw.table()

    @property
    def wrong_answers(self) -> int:
        """The false negatives, plus the false positives unless the algorithm is conservative."""
        return self._raw.wrong_answers()

    def save_wrong_answers(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Saves one wrong answer, if there was any, as a folder with two meshes and a pose."""
        return self._raw.save_wrong_answers(folder)


def audit_narrow_phase(
    in_contact: Callable[[Any, Any, Floats], bool | np.bool_],
    workload: Scene | str | os.PathLike[str] = "dense",
    name: str | None = None,
    *,
    build: Callable[[Mesh], Any] | None = None,
    conservative: bool = False,
) -> NarrowComparison:
    """Times a narrow phase beside the lab's, on one thread, and checks every answer.

    `in_contact(a, b, pose)` says whether two meshes cross or touch, or one is inside the other.
    `pose` is the 4 x 4 pose of `b` in the coordinates of `a`. Each of the two is a `Mesh`, or else
    what `build` returned for it, such as a BVH. `build` is called once per mesh, and timed apart.

    A `conservative` algorithm is allowed false positives. `workload` is a scene or a folder of
    queries. An exception from either function ends the audit, and is raised here.
    """

    def model(raw: _native.Mesh) -> Any:
        return Mesh._wrap(raw) if build is None else build(Mesh._wrap(raw))

    def checked(a: Any, b: Any, pose: Floats) -> bool:
        answer: object = in_contact(a, b, pose)
        if not isinstance(answer, bool | np.bool_):
            raise TypeError(f"the narrow phase's answer: expected True or False, found {answer!r}")
        return bool(answer)

    label = name or str(getattr(in_contact, "__name__", "yours"))
    work = workload._raw if isinstance(workload, Scene) else workload
    raw = _native.audit_narrow_phase(label, model, checked, bool(conservative), work)
    if warning := raw.warning():
        warnings.warn(warning, stacklevel=2)
    return NarrowComparison(raw)
