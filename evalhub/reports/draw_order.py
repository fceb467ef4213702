"""The order in which seeded draws meet a benchmark's items: by their ids, and not as their file had them."""

from typing import NamedTuple

import numpy as np

from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.texts import item_ids
from metrics.arrays import Ints
from metrics.stats.ordering import places_in


def positions_by_id(benchmark: Benchmark) -> Ints:
    """Shorter ids come first, so that numbers stand in their own order. A graph's test edges have no ids."""
    ids = item_ids(benchmark)
    if not ids:
        return np.arange(kind_of(benchmark).unit_count(benchmark))
    by_text = np.array(sorted(range(len(ids)), key=ids.__getitem__))
    lengths = np.fromiter(map(len, ids), int)
    return np.asarray(by_text[lengths[by_text].argsort(kind="stable")])


class DrawOrder(NamedTuple):
    """A unit is what gets drawn: a document, or else an item."""

    # The items' positions, in order.
    positions: Ints
    # For the item at each position, the place of its unit.
    units: Ints

    @classmethod
    def of(cls, benchmark: Benchmark, documents: Ints | None) -> "DrawOrder":
        positions = positions_by_id(benchmark)
        if documents is None:
            return cls(positions, places_in(positions))
        first_met = np.unique(documents[positions], return_index=True)[1]
        return cls(positions, places_in(first_met.argsort())[documents])
