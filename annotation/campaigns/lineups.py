"""Which of an item's outputs stand on a screen together."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

# In pairs, a system that joins late meets so many others on each item, as many as a place on the ring would give it.
_OPPONENTS_IN_PAIRS = 2

# For each distinct text, the keys of the outputs that have it.
OutputsByText = dict[str, list[int]]


class OutputText(NamedTuple):
    """A text, with the keys of its output and its system."""

    output: int
    system: int
    text: str


def lineups(new: Sequence[OutputText], old: Sequence[OutputText], size: int, rng: Random) -> Iterator[list[OutputText]]:
    """Screens for the `new` outputs of one item. The `old` ones already have theirs, and serve as opponents."""
    shuffled = rng.sample(new, len(new))
    if size == 1:
        for output in shuffled:
            yield [output]
    elif old:
        for output in shuffled:
            opponents = rng.sample(old, len(old))
            if size == 2:
                for opponent in opponents[:_OPPONENTS_IN_PAIRS]:
                    yield [output, opponent]
            else:
                yield [output, *opponents[: size - 1]]
    elif len(new) <= size:
        yield shuffled
    else:
        # Neighbours on a ring share a text. So the item links all systems, for far fewer screens than all pairs.
        twice_round = shuffled + shuffled
        for start in range(0, len(new), size - 1):
            yield twice_round[start : start + size]


def one_per_system(outputs: Sequence[OutputText], rng: Random) -> list[OutputText]:
    """One of each system's samples, drawn at random."""
    by_system: dict[int, list[OutputText]] = {}
    for output in outputs:
        by_system.setdefault(output.system, []).append(output)
    return [rng.choice(samples) for samples in by_system.values()]


def by_text(lineup: Sequence[OutputText]) -> OutputsByText:
    """A screen shows each distinct text once."""
    groups: OutputsByText = {}
    for output in lineup:
        groups.setdefault(output.text, []).append(output.output)
    return groups
