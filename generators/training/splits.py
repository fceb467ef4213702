"""The division of examples into those for training, for validation and for the final score."""

import random
from collections.abc import Sequence

from metrics.errors import InputError

# The rows of "train", "validation" and "held_out".
Splits = dict[str, list[int]]
_FEWEST_TEXTS = 30
_FEWEST_HELD_OUT = 3


def split(texts: Sequence[str], share: float, rng: random.Random) -> Splits:
    """Hold out a share of the distinct texts, and as many for validation. No repeat of those is trained on."""
    distinct = sorted({text.lower() for text in texts})
    if len(distinct) < _FEWEST_TEXTS:
        raise InputError(f"There are {len(distinct)} different texts to learn from. It takes {_FEWEST_TEXTS}.")
    size = max(round(share * len(distinct)), _FEWEST_HELD_OUT)
    chosen = rng.sample(distinct, 2 * size)
    split_of = dict.fromkeys(chosen[:size], "held_out") | dict.fromkeys(chosen[size:], "validation")
    splits: Splits = {"train": [], "validation": [], "held_out": []}
    for row, text in enumerate(texts):
        splits[split_of.get(text.lower(), "train")].append(row)
    return splits
