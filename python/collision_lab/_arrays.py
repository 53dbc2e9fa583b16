"""Turns what a user gives into the contiguous rows that the native module takes, and back."""

import math
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Axes = tuple[int, ...]
FilePath = str | os.PathLike[str]

_IDENTITY = np.array([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0])
_LARGEST = 1e30


def numbers(value: ArrayLike, what: str) -> Floats:
    try:
        array = np.asarray(value)
        if array.dtype.kind in "iufO" and value is not None:
            return np.require(array, np.float64, ["C", "A"])
    except (TypeError, ValueError) as cause:
        raise ValueError(f"{what}: expected an array of numbers: {cause}") from None
    raise TypeError(f"{what}: expected real numbers, found {type(value).__name__} of {array.dtype}")


def number(value: ArrayLike, what: str) -> float:
    array = numbers(value, what)
    if array.shape:
        raise ValueError(f"{what}: expected one number, found an array of shape {array.shape}")
    return float(array)


def vector(value: ArrayLike, what: str) -> tuple[float, ...]:
    array = numbers(value, what)
    if array.shape != (3,):
        raise ValueError(f"{what}: expected three numbers, found an array of shape {array.shape}")
    return tuple(array.tolist())


def per_axis(value: ArrayLike, what: str) -> tuple[float, ...]:
    """Three numbers, or one for all."""
    return vector(value, what) if numbers(value, what).ndim else (number(value, what),) * 3


def rows(value: ArrayLike, what: str, *items: Axes) -> tuple[Floats, Axes]:
    """One row per item, which has one of these shapes, and the axes before the item's own."""
    array = numbers(value, what)
    if array.shape == (0,):
        array = array.reshape(0, *items[0])
    for item in items:
        if array.shape[-len(item) :] == item:
            return array.reshape(-1, item[0] * item[-1] if item[1:] else item[0]), array.shape[
                : -len(item)
            ]
    shapes = " or ".join(f"(..., {', '.join(map(str, item))})" for item in items)
    raise ValueError(f"{what}: expected the shape {shapes}, found {array.shape}")


def listed(value: ArrayLike, what: str, *items: Axes) -> Floats:
    """Like `rows`, for exactly one axis before the item's own."""
    found, shape = rows(value, what, *items)
    if len(shape) != 1:
        raise ValueError(
            f"{what}: expected the shape (n, {', '.join(map(str, items[0]))}), found {np.shape(value)}"
        )
    return found


def indices(value: ArrayLike, what: str, width: int) -> NDArray[np.uint32]:
    array = listed(value, what, (width,))
    bad = ~((array >= 0) & (array < 2**32) & (array == np.floor(array)))
    if bad.any():
        row = int(bad.any(axis=1).argmax())
        raise ValueError(f"{what}: row {row}: expected indices from 0, found {array[bad][0]:g}")
    return array.astype(np.uint32)


def points(value: ArrayLike, what: str = "points") -> tuple[Floats, Axes]:
    array, shape = rows(value, what, (3,))
    if array.size and not (array.min() >= -_LARGEST and array.max() <= _LARGEST):
        row = int((np.abs(array) <= _LARGEST).all(axis=1).argmin())
        raise ValueError(
            f"{what}: row {row}: expected numbers from -1e30 to 1e30, found {array[row]}"
        )
    return array, shape


def poses(value: ArrayLike | None, what: str = "poses") -> tuple[Floats, Axes]:
    return rows(_IDENTITY if value is None else value, what, (4, 4), (7,))


def pose(value: ArrayLike | None, what: str = "pose") -> Floats:
    array, shape = poses(value, what)
    if shape:
        raise ValueError(f"{what}: expected one pose, found an array of shape {shape} of them")
    return array


def together(what: str, *parts: tuple[Floats, Axes]) -> tuple[list[Floats], Axes]:
    """Broadcasts the items of several arrays against each other."""
    try:
        shape = np.broadcast_shapes(*(shape for _, shape in parts))
    except ValueError:
        shapes = ", ".join(str(shape) for _, shape in parts)
        raise ValueError(f"{what}: their leading axes do not match: {shapes}") from None
    spread = (
        np.broadcast_to(it.reshape(*own, it.shape[1]), (*shape, it.shape[1])) for it, own in parts
    )
    count = math.prod(shape)
    return [np.ascontiguousarray(it).reshape(count, it.shape[-1]) for it in spread], shape


def distances(value: ArrayLike, what: str) -> Floats:
    array = numbers(value, what)
    if not (array >= 0).all():
        raise ValueError(
            f"{what}: expected a distance of 0 or more, found {array[~(array >= 0)][0]}"
        )
    return array


def rays(origins: ArrayLike, directions: ArrayLike, limit: ArrayLike) -> tuple[Floats, Axes]:
    limits = distances(limit, "max_distance")
    parts, shape = together(
        "origins, directions and max_distance",
        points(origins, "origins"),
        points(directions, "directions"),
        (limits.reshape(-1, 1), limits.shape),
    )
    return np.hstack(parts), shape


def column(
    table: NDArray[Any], at: int, shape: Axes, item: Axes = (), dtype: type = np.float64
) -> Any:
    """The items that start in column `at`, with `shape` before their own. With no axes, a scalar."""
    width = int(np.prod(item)) if item else 1
    return np.ascontiguousarray(table[:, at : at + width], dtype).reshape(shape + item)[()]


def paths(given: FilePath | Iterable[FilePath]) -> list[FilePath]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)
