"""Overlapping pairs of AABBs, and the audit of a broad phase of your own."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from ._arrays import Floats, Ints
from ._simulation import Scene

FindPairs = Callable[[Floats], ArrayLike | Iterable[Sequence[int]]]


class PairFinder:
    """A built-in broad phase. Keep it from frame to frame, since some reuse their work."""

    def __init__(self, broad_phase: str = "auto") -> None:
        self._raw = _native.PairFinder(broad_phase)

    def find(self, aabbs: ArrayLike) -> Ints:
        """The (k, 2) sorted pairs that overlap or touch, the lower index first.

        `aabbs` is (n, 2, 3) or (n, 6): the least corner of each, and then the greatest.
        """
        return self._raw.find(_arrays.listed(aabbs, "aabbs", (2, 3), (6,))).astype(np.int64)


def overlapping_pairs(aabbs: ArrayLike, broad_phase: str = "auto") -> Ints:
    """`PairFinder.find`, for a single frame."""
    return PairFinder(broad_phase).find(aabbs)


class Comparison:
    """The outcome of an `audit`. It prints as the table of `collision-lab compare`."""

    def __init__(self, raw: _native.Comparison) -> None:
        self._raw = raw

    def __repr__(self) -> str:
        return self._raw.table()

    @property
    def missed_pairs(self) -> int:
        """How many overlapping pairs were missed."""
        return self._raw.missed_pairs()

    def save_misses(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Saves a small CSV trace on which the broad phase still misses a pair, if it missed any."""
        return self._raw.save_misses(folder)


def audit(
    broad_phase: FindPairs | type,
    workload: Scene | str | os.PathLike[str] = "dense",
    name: str | None = None,
) -> Comparison:
    """Times a broad phase beside the lab's, on one thread, and checks every frame's pairs.

    `broad_phase` is a function from (n, 2, 3) AABBs to pairs of indices, among which false positives
    and repeats are allowed. One that keeps state between frames must be a class with a `find_pairs`
    method, since the audit needs fresh instances. `workload` is a scene or a trace.
    """

    def make() -> Callable[[Floats], NDArray[np.uint32]]:
        find: Any = broad_phase().find_pairs if isinstance(broad_phase, type) else broad_phase

        def checked(aabbs: Floats) -> NDArray[np.uint32]:
            pairs = find(aabbs.reshape(-1, 2, 3))
            is_lazy = isinstance(pairs, Iterable) and not isinstance(pairs, np.ndarray)
            return _arrays.indices(list(pairs) if is_lazy else pairs, "the broad phase's pairs", 2)

        return checked

    label = name or str(getattr(broad_phase, "__name__", "yours"))
    raw = _native.audit(label, make, workload._raw if isinstance(workload, Scene) else workload)
    if warning := raw.warning():
        warnings.warn(warning, stacklevel=2)
    return Comparison(raw)
