"""The order in which seeded draws meet a benchmark's items: by their ids, and not as their file had them."""

from typing import NamedTuple

import numpy as np

from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.texts import item_ids
from metrics.arrays import Ints
from metrics.stats.ordering import positions_in


def positions_by_id(benchmark: Benchmark) -> Ints:
    """Shorter ids come first, so that numbers stand in their own order. A graph's test edges have no ids."""
    ids = item_ids(benchmark)
    if not ids:
        return np.arange(kind_of(benchmark).unit_count(benchmark))
    by_text = np.array(sorted(range(len(ids)), key=lambda position: ids[position]))
    lengths = np.array([len(key) for key in ids])
    return np.asarray(by_text[lengths[by_text].argsort(kind="stable")])


class DrawOrder(NamedTuple):
    """A unit is what gets drawn: a document, or else an item."""

    # The items' positions, in order.
    positions: Ints
    # For the item at each position, the place of its unit.
    units: Ints

    @classmethod
    def of(cls, benchmark: Benchmark, documents: Ints | None) -> "DrawOrder":
        """A document comes where its first item does."""
        positions = positions_by_id(benchmark)
        if documents is None:
            return cls(positions, positions_in(positions))
        _, first_items = np.unique(documents[positions], return_index=True)
        document_places = positions_in(first_items.argsort())
        return cls(positions, document_places[documents])
