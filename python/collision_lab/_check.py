"""The assembly check."""

import json
from collections.abc import Iterable
from typing import Any, Literal

from . import _arrays, _native
from ._arrays import FilePath


class CheckResult(list[dict[str, Any]]):
    """The rows of a check, as `collision-lab check --format json` gives them.

    Like any list, it is true if it has rows. `passed` is the verdict.
    """

    passed: bool
    """Whether the command's exit status would be 0."""
    summary: str
    """The lines that the command prints below its rows."""
    warnings: list[str]
    """What was repaired or left out."""
    csv: str
    """The rows as CSV, which can be saved as a baseline."""


def check(
    paths: FilePath | Iterable[FilePath],
    *,
    against: FilePath | Iterable[FilePath] = (),
    unit: Literal["mm", "cm", "m", "in", "ft"] | None = None,
    up: Literal["y", "z"] | None = None,
    split: bool = False,
    poses: FilePath | None = None,
    continuous: bool = False,
    ignore: FilePath | None = None,
    baseline: FilePath | None = None,
    clearance: float | None = None,
    tolerance: float | None = None,
    report: FilePath | None = None,
    srdf: FilePath | None = None,
    package_dirs: FilePath | Iterable[FilePath] = (),
    joints: FilePath | None = None,
) -> CheckResult:
    """Checks the parts in some files or folders against each other, as `collision-lab check` does.

    The arguments are that command's options. Bad input raises `ValueError` or `OSError`, and parts
    that interfere do not.
    """
    rows, csv, passed, summary, warnings = _native.check(
        {
            "paths": _arrays.paths(paths),
            "against": _arrays.paths(against),
            "unit": unit,
            "up": up,
            "split": split,
            "poses": poses,
            "continuous": continuous,
            "ignore": ignore,
            "baseline": baseline,
            "clearance": clearance,
            "tolerance": tolerance,
            "report": report,
            "srdf": srdf,
            "package_dirs": _arrays.paths(package_dirs),
            "joints": joints,
        }
    )
    result = CheckResult(json.loads(rows))
    result.passed, result.summary, result.warnings, result.csv = passed, summary, warnings, csv
    return result
