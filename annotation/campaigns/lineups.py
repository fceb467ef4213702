"""Which of an item's outputs stand on a screen together."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple


class Text(NamedTuple):
    output: int
    system: int
    text: str


def lineups(new: Sequence[Text], old: Sequence[Text], size: int, rng: Random) -> Iterator[list[Text]]:
    """Screens for the `new` outputs of one item. The `old` ones already have theirs, and serve as opponents."""
    shuffled = rng.sample(new, len(new))
    if size == 1:
        yield from ([text] for text in shuffled)
    elif old:
        for text in shuffled:
            opponents = rng.sample(old, len(old))
            yield from ([text, other] for other in opponents[:2]) if size == 2 else [[text, *opponents[: size - 1]]]
    elif len(new) <= size:
        yield shuffled
    else:
        # Neighbours on a ring share a text. So the item links all systems, for far fewer screens than all pairs.
        yield from ((shuffled * 2)[start : start + size] for start in range(0, len(new), size - 1))


def one_per_system(texts: Sequence[Text], rng: Random) -> list[Text]:
    by_system: dict[int, list[Text]] = {}
    for text in texts:
        by_system.setdefault(text.system, []).append(text)
    return [rng.choice(samples) for samples in by_system.values()]


def by_text(lineup: Sequence[Text]) -> dict[str, list[int]]:
    """The outputs that have each distinct text."""
    groups: dict[str, list[int]] = {}
    for text in lineup:
        groups.setdefault(text.text, []).append(text.output)
    return groups
