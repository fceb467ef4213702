"""Dealing raters into two halves, to tell how well one group of people would repeat another's scores."""

from collections.abc import Iterator
from typing import TypeVar, cast

import numpy as np

from annotation.results.judgments import Preferences, Ratings, numbered
from metrics.arrays import Flags, Ints
from metrics.stats.ordering import positions_in, rater_positions, row_hashes

Judgments = TypeVar("Judgments", bound=Ratings | Preferences)

_NEITHER_HALF = -1


def deal_raters(found: Judgments, item_order: Ints, splits: int) -> Iterator[tuple[Judgments, Judgments]]:
    """Each output's raters, or each pair's, dealt at random into two halves. What has only one rater is left out."""
    units = found.pair if isinstance(found, Preferences) else found.output
    items = positions_in(item_order)[found.position]
    raters = _raters_in_order(found, items)
    # A seat is one rater on one item. Seats are drawn, so that the copies of a shared text are dealt alike.
    seat_of_row = numbered(items * (raters.max(initial=0) + 1) + raters)
    seat_count = seat_of_row.max(initial=0) + 1
    for seed in range(splits):
        seats = np.random.default_rng(seed).permutation(seat_count)[seat_of_row]
        # An answer is one seat's on one unit. They come sorted by unit, and then in the drawn order.
        answers, answer_of_row = np.unique(units * seat_count + seats, return_inverse=True)
        _, unit_starts, unit_of_answer, unit_sizes = np.unique(
            answers // seat_count, return_index=True, return_inverse=True, return_counts=True
        )
        turn_in_unit = np.arange(len(answers)) - unit_starts[unit_of_answer]
        half_of_answer = np.where(unit_sizes[unit_of_answer] > 1, turn_in_unit % 2, _NEITHER_HALF)
        half_of_row = half_of_answer[answer_of_row]
        yield _rows_where(found, half_of_row == 0), _rows_where(found, half_of_row == 1)


def _rows_where(found: Judgments, chosen: Flags) -> Judgments:
    return cast(Judgments, type(found)._make(column[chosen] for column in found))


def _raters_in_order(found: Ratings | Preferences, items: Ints) -> Ints:
    """Each row's rater, numbered by what they answered, and not by their name or their arrival."""
    raters = numbered(found.rater)
    if isinstance(found, Ratings):
        systems = numbered(found.system)
        answers = row_hashes(items, found.sample, numbered(found.score))
        return rater_positions(raters, systems, systems, answers)[raters]
    # Each preference once from either side.
    systems = numbered(np.concatenate([found.first_system, found.second_system]))
    opponents = np.roll(systems, len(raters))
    outcomes = numbered(np.concatenate([found.score, 1 - found.score]))
    answers = row_hashes(np.tile(items, 2), outcomes)
    return rater_positions(np.tile(raters, 2), systems, opponents, answers)[raters]
