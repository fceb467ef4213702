"""Orders that rest on the data alone.

A seeded draw picks by position. So that the same data give the same figures however they arrived and whatever they are
called, things are put in one of these orders before they are drawn. Those that tie have the same data, and can swap.
"""

import numpy as np
from numpy.typing import NDArray

from metrics.arrays import Floats, Ints

Hashes = NDArray[np.uint64]
# Each round tells raters apart by what lies one step further from them.
_REFINEMENTS = 3


def _mixed(bits: Hashes) -> Hashes:
    """The output function of SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def row_hashes(*columns: Ints | Hashes) -> Hashes:
    """A hash of each row across the columns, which is the same on every machine."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes = _mixed(hashes + column.astype(np.uint64))
    return hashes


def group_hashes(groups: Ints, *columns: Ints | Hashes) -> Hashes:
    """For groups numbered from 0. Two get the same hash if they hold the same rows, in any order."""
    hashes = np.zeros(groups.max(initial=-1) + 1, np.uint64)
    np.add.at(hashes, groups, row_hashes(*columns))
    return hashes


def positions_in(order: Ints) -> Ints:
    """Where each index stands in an order.

    Example:
        >>> positions_in(np.array([2, 0, 1])).tolist()
        [1, 2, 0]
    """
    positions = np.empty(len(order), int)
    positions[order] = np.arange(len(order))
    return positions


def rater_positions(raters: Ints, systems: Ints, opponents: Ints, answers: Hashes) -> Ints:
    """Each rater's position, from one row for each answer. Raters and systems are numbered from 0.

    A system is known by the answers that it got, and a rater by those that they gave, each in turn (colour refinement).
    """
    of_raters = np.zeros(raters.max(initial=-1) + 1, np.uint64)
    of_systems = np.zeros(systems.max(initial=-1) + 1, np.uint64)
    for _ in range(_REFINEMENTS):
        of_systems = group_hashes(systems, answers, of_raters[raters], of_systems[opponents])
        of_raters = group_hashes(raters, answers, of_systems[systems], of_systems[opponents])
    return positions_in(np.argsort(of_raters))


def system_order(*tables: Floats) -> Ints:
    """An order of the rows of [system, any] scores, which may be NaN.

    It goes by a seeded random sum of each row. Unlike a hash, that is not upset by rounding error.
    """
    generator = np.random.default_rng(0)
    sums = np.zeros(len(tables[0]))
    for table in tables:
        missing = np.isnan(table)
        filled = np.where(missing, 0, table)
        sums += filled @ generator.random(table.shape[1]) / (np.abs(filled).max(initial=0) or 1)
        sums += missing @ generator.random(table.shape[1])
    return np.argsort(sums)
