import random
from collections.abc import Sequence

from metrics.errors import InputError

Parts = dict[str, list[int]]
_FEWEST_TEXTS = 30


def split(texts: Sequence[str], share: float, rng: random.Random) -> Parts:
    """By distinct text, so that no repeat of a training text is held out."""
    distinct = sorted({text.lower() for text in texts})
    if len(distinct) < _FEWEST_TEXTS:
        raise InputError(f"There are {len(distinct)} different texts to learn from. It takes {_FEWEST_TEXTS}.")
    size = max(round(share * len(distinct)), 3)
    chosen = rng.sample(distinct, 2 * size)
    part_of = dict.fromkeys(chosen[:size], "held_out") | dict.fromkeys(chosen[size:], "validation")
    parts: Parts = {"train": [], "validation": [], "held_out": []}
    for row, text in enumerate(texts):
        parts[part_of.get(text.lower(), "train")].append(row)
    return parts
