"""Notice outputs that have slid against their items, in a file whose line count is right.

Each output is compared with its own item and with the three on either side. One that fits a neighbour best proves
nothing, but a stretch of them that all point the same way does. The sum of the evidence over the best stretch is Page's
(1954) CUSUM statistic. Long files are sampled, so one shorter than about a twentieth of the file can be missed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints

# How many items on either side an output is compared with. Column REACH of an array over OFFSETS is its own item.
REACH = 3
OFFSETS = np.arange(-REACH, REACH + 1)

# One scan reads this many windows of consecutive outputs, and the beginning of each text.
WINDOWS = 24
WINDOW = 12
SCANNED = WINDOWS * WINDOW
TEXT_BYTES = 200
GRAM_BYTES = 4
HASH_BITS = 12
KNUTH_MULTIPLIER = np.uint32(0x9E3779B1)
# What an unusual length takes from a fit, at most.
LENGTH_WEIGHT = 0.15
TIE_MARGIN = 0.003  # in a sorted file, negligible differences in fit can all point the same way

# How much likelier an outcome is under a shift than for an output that is unrelated to all seven items: the shifted
# item beats the output's own, and is first, second or lower among the neighbours; or it loses to the output's own.
WIN_EVIDENCE = np.log([4.3, 1.5, 0.42])
LOSS_EVIDENCE = math.log(0.2)
# The log likelihood ratio from which a stretch's surroundings are scanned more densely.
WORTH_A_CLOSER_LOOK = 6.0
FEWEST_TO_JUDGE = 30
FALSE_ALARMS = 1e-3  # aimed at for files of unrelated outputs; those that fit their items raise far fewer
# Outputs that fit their items must beat chance by this many standard deviations.
SIGN_TEST_DEVIATIONS = 2.5


@dataclass(frozen=True)
class Shift:
    """From about position `start` (0-based), output i fits item i + `offset` better than its own."""

    start: int
    offset: int


class _Stretch(NamedTuple):
    """Consecutive scanned outputs that point the same way."""

    # The sum of their log likelihood ratios.
    strength: float
    first_row: int
    offset: int


def find_shift(
    outputs: Sequence[str | None], references: Sequence[Sequence[str]], sources: Sequence[str]
) -> Shift | None:
    """The first shift of up to three places, judged by the references or, where most items lack one, the sources.

    It takes about ten shifted outputs to be sure, and more when lengths are the only clue.
    """
    if len(outputs) < 2:
        return None
    # A Bonferroni bound over every offset and every start.
    convincing = math.log(2 * REACH * min(len(outputs), SCANNED) / FALSE_ALARMS)
    found = None
    low, high = 0, len(outputs)
    while True:
        starts = _window_starts(low, high)
        positions = (starts[:, None] + np.arange(WINDOW)).ravel()
        evidence = _evidence(_fits(starts, outputs, references, sources))
        stretch = _first_stretch(evidence, convincing)
        start = int(positions[stretch.first_row])
        if stretch.strength >= convincing:
            found = Shift(start, stretch.offset)
        if stretch.strength < WORTH_A_CLOSER_LOOK or high - low <= SCANNED:
            return found
        # The stretch began somewhere in the gaps before its first window: scan that part more densely.
        margin = max(2 * (high - low) // WINDOWS, SCANNED // 2)
        low = max(start - margin, 0)
        high = min(start + margin, len(outputs))


def fits_no_item(outputs: Sequence[str | None], references: Sequence[Sequence[str]]) -> bool:
    """Whether outputs resemble their own reference no more often than a distant one, as in a sorted or a wrong file."""
    sampled = range(0, len(outputs), len(outputs) // SCANNED + 1)
    items = [item for item in sampled if outputs[item] and references[item]]
    if len(items) < FEWEST_TO_JUDGE:
        return False
    output_grams = _gram_sets([outputs[item] or "" for item in items])
    reference_grams = _gram_sets([references[item][0] for item in items])

    def resemblance(grams: Ints) -> Floats:
        return _count(output_grams & grams) / np.sqrt(np.maximum(_count(grams), 1))

    own = resemblance(reference_grams)
    distant = resemblance(np.roll(reference_grams, len(items) // 2, axis=0))
    # A sign test: chance wins half, give or take half the square root of the count.
    decided = (own != distant).sum()
    wins = (own > distant).sum()
    wins_needed = decided / 2 + SIGN_TEST_DEVIATIONS / 2 * math.sqrt(decided)
    return bool(decided >= FEWEST_TO_JUDGE and wins < wins_needed)


def _window_starts(low: int, high: int) -> Ints:
    """Windows that cover the range if they can, and are otherwise spread evenly over it."""
    if high - low <= SCANNED:
        return np.arange(low, high, WINDOW)
    return low + np.arange(WINDOWS) * (high - low - WINDOW) // (WINDOWS - 1)


def _fits(
    starts: Ints, outputs: Sequence[str | None], references: Sequence[Sequence[str]], sources: Sequence[str]
) -> Floats:
    """How well each scanned output fits the item at each offset, [outputs, offsets]. NaN where a text is missing."""
    scanned = starts[:, None] + np.arange(WINDOW)
    items, neighbours = np.unique(scanned[..., None] + OFFSETS, return_inverse=True)
    output_texts = [_text_at(outputs, position) for position in scanned.ravel().tolist()]
    item_texts = _item_texts(items.tolist(), references, sources)
    output_grams = _gram_sets(output_texts)
    item_grams = _gram_sets(item_texts)

    own = np.arange(scanned.size).reshape(*scanned.shape, 1)
    shared = _count(output_grams[own] & item_grams[neighbours])
    sizes = np.maximum(_count(output_grams)[own] * _count(item_grams)[neighbours], 1)
    overlap = (shared - sizes / 2**HASH_BITS) / np.sqrt(sizes)  # a cosine, less what hash collisions give

    # Languages and tasks differ in length by a factor. Taking it anew for each window and offset also keeps a file
    # that is sorted by length from favouring one direction.
    log_ratios = _log_lengths(output_texts)[own] - _log_lengths(item_texts)[neighbours]
    middle = (~np.isnan(log_ratios)).sum(axis=1, keepdims=True) // 2
    median = np.take_along_axis(np.sort(log_ratios, axis=1), middle, axis=1)
    fits = overlap - LENGTH_WEIGHT * np.minimum(np.abs(log_ratios - median), 1)
    return np.asarray(fits.reshape(-1, len(OFFSETS)))


def _text_at(texts: Sequence[str | None], position: int) -> str:
    """The text there, or "" where it is missing or a window reaches past either end."""
    if 0 <= position < len(texts):
        return texts[position] or ""
    return ""


def _first_reference(references: Sequence[Sequence[str]], item: int) -> str:
    if 0 <= item < len(references):
        return next((text for text in references[item] if text), "")
    return ""


def _item_texts(items: list[int], references: Sequence[Sequence[str]], sources: Sequence[str]) -> list[str]:
    """One kind of text for all the items: an output would fit any reference better than a source."""
    item_references = [_first_reference(references, item) for item in items]
    item_sources = [_text_at(sources, item) for item in items]
    with_reference = len(items) - item_references.count("")
    with_source = len(items) - item_sources.count("")
    return item_references if 2 * with_reference > with_source else item_sources


def _gram_sets(texts: list[str]) -> Ints:
    """Each text's set of hashed byte 4-grams, as bits.

    Four bytes of UTF-8 are four Latin letters, two Cyrillic ones, or a Chinese character and a bit: a useful unit in
    every script, with no tokenizer.
    """
    beginnings = [f" {text[:TEXT_BYTES]} ".lower().encode(errors="replace") for text in texts]
    padded = np.array(beginnings, dtype=f"S{TEXT_BYTES}")
    # Overlapping little-endian integers, one starting at every byte.
    shape = (len(texts), TEXT_BYTES - GRAM_BYTES + 1)
    grams = np.ndarray(shape, dtype="<u4", buffer=padded, strides=(TEXT_BYTES, 1))
    # A gram whose last byte is zero ends in padding.
    is_text = grams >= 1 << 24
    hashes = (grams * KNUTH_MULTIPLIER) >> (32 - HASH_BITS)
    # Each text gets its own part of one long array of bits.
    hashes += np.arange(len(texts), dtype=np.uint32)[:, None] << HASH_BITS
    bits = np.zeros(len(texts) << HASH_BITS, dtype=bool)
    bits[hashes[is_text]] = True
    return np.packbits(bits).view(np.uint64).reshape(len(texts), -1)


def _log_lengths(texts: list[str]) -> Floats:
    """NaN for an empty text."""
    lengths: Floats = np.array([len(text) or np.nan for text in texts])
    return np.log(lengths)


def _count(bits: Ints) -> Floats:
    """The size of each set of grams."""
    return np.asarray(np.bitwise_count(bits).sum(axis=-1, dtype=np.uint16), dtype=np.float64)


def _evidence(fits: Floats) -> Floats:
    """Each output's log likelihood ratio for each offset. A tie with its own item, or a missing text, gives none."""
    beats = fits[:, :, None] > fits[:, None, :] + TIE_MARGIN
    rank = (beats.sum(axis=1) + 2 * REACH - beats.sum(axis=2)) / 2  # a tied or missing neighbour counts half
    wins = np.interp(rank, np.arange(len(WIN_EVIDENCE)), WIN_EVIDENCE)
    beats_own_item = beats[:, :, REACH]
    loses_to_own_item = beats[:, REACH, :]
    return np.select([beats_own_item, loses_to_own_item], [wins, LOSS_EVIDENCE], 0.0)


def _first_stretch(evidence: Floats, convincing: float) -> _Stretch:
    """The earliest convincing stretch, or else the strongest."""
    totals = np.cumsum(np.vstack([np.zeros(len(OFFSETS)), evidence]), axis=0)
    strengths = totals - np.minimum.accumulate(totals, axis=0)
    end = int(np.minimum(strengths.max(axis=1), convincing).argmax())
    column = int(strengths[end].argmax())
    first = int(np.flatnonzero(strengths[: end + 1, column] == 0)[-1])
    return _Stretch(float(strengths[end, column]), first, int(OFFSETS[column]))
