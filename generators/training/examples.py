"""Which examples a training can learn from. This needs no torch, so a server can check them before there is a job."""

from collections.abc import Sequence
from itertools import combinations

from generators.texts import word_ngrams
from generators.training.options import ParaphraserOptions
from metrics.errors import InputError

_MOST_CLASSES = 100


def classes_of(labels: Sequence[str] | Sequence[float]) -> list[str]:
    """The distinct labels in order. Numbers are no classes, and give an empty list."""
    classes = sorted({label for label in labels if isinstance(label, str)})
    if len(set(labels)) < 2 or len(classes) > _MOST_CLASSES:
        raise InputError(f"There are {len(set(labels))} different labels. A classifier needs 2 to {_MOST_CLASSES}.")
    return classes


def differ_enough(source: str, paraphrase: str, options: ParaphraserOptions) -> bool:
    """STRAP's filter of pairs. A model that learns from near copies learns to copy."""
    source_words = word_ngrams(source, 1)
    paraphrase_words = word_ngrams(paraphrase, 1)
    if not (source_words and paraphrase_words):
        return False
    # Where each shared word stands in the source, in the order of the paraphrase.
    positions = [source_words.index(word) for word in paraphrase_words if word in source_words]
    word_pairs = list(combinations(positions, 2))
    concordant = sum(first < second for first, second in word_pairs)
    discordant = sum(first > second for first, second in word_pairs)

    overlap_is_low = len(positions) <= options.most_overlap * len(paraphrase_words)
    kendalls_tau_is_low = concordant - discordant <= options.most_order * len(word_pairs)
    lengths_are_close = abs(len(source_words) - len(paraphrase_words)) <= options.most_length_gap
    return overlap_is_low and kendalls_tau_is_low and lengths_are_close
