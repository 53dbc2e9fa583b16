"""A world's questions for many configurations at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import _native
from ._arrays import Bools, Floats, Ints, column
from ._query import impact_columns


class Contacts(NamedTuple):
    """One row per pair in contact per configuration."""

    configuration: Ints
    objects: Ints
    """(k, 2) indices into the world's `names`. Against another world, the second is into that one's."""


class FirstContact(NamedTuple):
    """The first configuration with a pair in contact, and one such pair."""

    configuration: int
    objects: Ints
    """Two indices, as in `Contacts`."""


class Proximities(NamedTuple):
    """Pairs and how near they are. In contact, the distance is 0 and both points are a shared one."""

    configuration: Ints
    objects: Ints
    """As in `Contacts`."""
    distance: Floats
    points: Floats
    """The closest point of each object, as (k, 2, 3)."""


class Penetrations(NamedTuple):
    """One row per pair in contact per configuration. See `Query.penetration`."""

    configuration: Ints
    objects: Ints
    """As in `Contacts`."""
    depth: Floats
    separation: Floats
    """(k, 3) translations of the second object that separate the two."""
    points: Floats
    """(k, 2, 3) witness points, or NaN at a depth of 0."""


class Impacts(NamedTuple):
    """Pairs that hit between waypoints. The fields after `objects` are those of `Impact`."""

    motion: Ints
    """Motion i goes from configuration i to configuration i + 1."""
    objects: Ints
    """As in `Contacts`."""
    time: Floats
    points: Floats
    normal: Floats
    is_resolved: Bools


def _pairs(table: Floats) -> tuple[Ints, Ints]:
    return table[:, 0].astype(np.int64), table[:, 1:3].astype(np.int64)


def _proximities(table: Floats) -> Proximities:
    shape = (len(table),)
    return Proximities(*_pairs(table), column(table, 3, shape), column(table, 4, shape, (2, 3)))


def _impacts(table: Floats) -> Impacts:
    motion, objects = _pairs(table)
    return Impacts(motion, objects, *impact_columns(table, 3, (len(table),)))


def _padded(table: Floats, count: int) -> Floats:
    """One row per configuration, with no objects and an infinite value where there was none."""
    full = np.full((count, table.shape[1]), np.nan)
    full[:, 0], full[:, 1:4] = np.arange(count), (-1, -1, np.inf)
    full[table[:, 0].astype(np.int64)] = table
    return full


class Batch:
    """Configurations of some of a world's objects, from `CollisionWorld.batch`.

    The work is shared among threads, and the world is left as it is.
    """

    def __init__(
        self, raw: _native.CollisionWorld, plan: Callable[[], "_native.Plan"], count: int
    ) -> None:
        self._raw, self._plan, self._count = raw, plan, count

    def __len__(self) -> int:
        return self._count

    def any_contact(self) -> Bools:
        """For each configuration, whether any pair is in contact."""
        return self._raw.batch_any_contact(self._plan()).reshape(-1)

    def first_contact(self) -> FirstContact | None:
        """The first configuration that collides, or `None`. It stops there."""
        found = self._raw.batch_first_contact(self._plan())
        return None if found is None else FirstContact(found[0], np.array(found[1], np.int64))

    def contacts(self) -> Contacts:
        """Every pair in contact."""
        return Contacts(*_pairs(self._raw.batch_contacts(self._plan())))

    def pairs_within(self, distance: float) -> Proximities:
        """Every pair that is at most a distance apart."""
        return _proximities(self._raw.batch_pairs_within(self._plan(), distance))

    def nearest(self) -> Proximities:
        """One row per configuration: its nearest pair, or -1, -1 at infinity if it has no pair."""
        return _proximities(_padded(self._raw.batch_nearest(self._plan()), self._count))

    def clearance(self) -> Proximities:
        """Like `nearest`, by signed distance. See `CollisionWorld.clearance`."""
        return _proximities(_padded(self._raw.batch_clearance(self._plan()), self._count))

    def penetrations(self) -> Penetrations:
        """How deep every pair in contact overlaps."""
        table = self._raw.batch_penetrations(self._plan())
        shape = (len(table),)
        separation, points = column(table, 4, shape, (3,)), column(table, 7, shape, (2, 3))
        return Penetrations(*_pairs(table), column(table, 3, shape), separation, points)

    def impacts(
        self, margin: float = 0.0, tolerance: float | None = None, *, screw: bool = False
    ) -> Impacts:
        """Every pair that hits on the way from each configuration to the next, the earliest first.

        Objects move as in `Query.time_of_impact`. A pair that starts in contact hits at time 0.
        """
        return _impacts(self._raw.batch_impacts(self._plan(), margin, tolerance, screw))

    def first_impact(
        self, margin: float = 0.0, tolerance: float | None = None, *, screw: bool = False
    ) -> Impacts:
        """One row per motion: the first pair to hit, or -1, -1 at an infinite time if none does."""
        found = self._raw.batch_first_impact(self._plan(), margin, tolerance, screw)
        return _impacts(_padded(found, max(self._count - 1, 0)))
