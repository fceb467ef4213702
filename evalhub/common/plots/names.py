"""Shortening names so that they can still be told apart."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable

Fits = Callable[[str], bool]
_MOST_LETTERS = 48
# How many letters of the word around a difference go with it, on each side.
_CONTEXT = 6
_WORD = re.compile(r"(?:\d\.\d|[^\W_])+")


def short_names(names: Iterable[str], fits: Fits) -> dict[str, str]:
    """A label for each name, with no two equal. A long name keeps its ends, and where it parts from the others."""
    forks = _forks(sorted(set(names)))
    labels = {name: name for name in forks if fits(name)}
    taken = set(labels)
    for name in forks:
        if name in labels:
            continue
        order = _by_importance(name, forks[name])
        label = _shortened(name, order, "", fits)
        number = 1
        while label in taken:
            number += 1
            label = _shortened(name, order, f" #{number}", fits)
        labels[name] = label
        taken.add(label)
    return labels


def _forks(names: list[str]) -> dict[str, list[int]]:
    """For each name, the positions at which it first differs from some other."""
    next_letters = defaultdict(set)
    for name in names:
        for at in range(len(name) + 1):
            next_letters[name[:at]].add(name[at : at + 1])
    return {name: [at for at in range(len(name)) if len(next_letters[name[:at]]) > 1] for name in names}


def _by_importance(name: str, forks: list[int]) -> list[int]:
    """The name's positions: those of the words at its forks, from the last fork, and then from both ends inwards."""
    words = {at: word.span() for word in _WORD.finditer(name) for at in range(*word.span())}
    # The first three letters always stay.
    order = [0, 1, 2]
    for fork in reversed(forks):
        start, end = words.get(fork, (fork, fork + 1))
        order += range(fork, min(end, fork + _CONTEXT + 1))
        order += reversed(range(max(start, fork - _CONTEXT), fork))
    # The start says more than the end, and so gets two letters for each of the end's.
    order += sorted(range(len(name)), key=lambda at: min(at, 2 * (len(name) - at)))
    return list(dict.fromkeys(order))


def _shortened(name: str, order: list[int], suffix: str, fits: Fits) -> str:
    """With as many of the positions in `order` as fit."""

    def label(count: int) -> str:
        kept = set(order[:count])
        letters = "".join(letter if at in kept else "…" for at, letter in enumerate(name))
        return re.sub("…+", "…", letters) + suffix

    counts = range(1, _MOST_LETTERS + 1)
    # The index of the first count that does not fit is the last count that does.
    return label(bisect_left(counts, True, key=lambda count: not fits(label(count))))
