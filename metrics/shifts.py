"""Notice outputs that have slid against their items, in a file whose line count is right.

Each output is compared with its own item and with the three on either side. One that fits a neighbour best proves
nothing, but a run of them that all point the same way does. The sum of the evidence over the best run is Page's (1954)
CUSUM statistic. Long files are sampled, so a stretch shorter than about a twentieth of the file can be missed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metrics.arrays import Floats, Ints

REACH = 3
OFFSETS = np.arange(-REACH, REACH + 1)

# One scan reads this many windows of consecutive outputs, and the beginning of each text.
WINDOWS = 24
WINDOW = 12
SCANNED = WINDOWS * WINDOW
TEXT_BYTES = 200
HASH_BITS = 12
LENGTH_WEIGHT = 0.15
TIE_MARGIN = 0.003  # in a sorted file, negligible differences in fit can all point the same way

# How much likelier an outcome is under a shift than for an output that is unrelated to all seven items: the shifted
# item beats the output's own, and is first, second or lower among the neighbours; or it loses to the output's own.
WIN_EVIDENCE = np.log([4.3, 1.5, 0.42])
LOSS_EVIDENCE = math.log(0.2)
WORTH_A_CLOSER_LOOK = 6.0
FEWEST_TO_JUDGE = 30
FALSE_ALARMS = 1e-3  # aimed at for files of unrelated outputs; those that fit their items raise far fewer


@dataclass(frozen=True)
class Shift:
    """From about position `start` (0-based), output i fits item i + `offset` better than its own."""

    start: int
    offset: int


def find_shift(
    outputs: Sequence[str | None], references: Sequence[Sequence[str]], sources: Sequence[str]
) -> Shift | None:
    """The first shift of up to three places, judged by the references or, where most items lack one, the sources.

    It takes about ten shifted outputs to be sure, and more when lengths are the only clue.
    """
    if len(outputs) < 2:
        return None
    convincing = math.log(2 * REACH * min(len(outputs), SCANNED) / FALSE_ALARMS)
    found = None
    low, high = 0, len(outputs)
    while True:
        starts = _window_starts(low, high)
        positions = (starts[:, None] + np.arange(WINDOW)).ravel()
        evidence = _evidence(_fits(starts, outputs, references, sources))
        strength, first, offset = _first_run(evidence, convincing)
        start = int(positions[first])
        if strength >= convincing:
            found = Shift(start, offset)
        if strength < WORTH_A_CLOSER_LOOK or high - low <= SCANNED:
            return found
        # The run began somewhere in the gaps before its first window: scan that part more densely.
        margin = max(2 * (high - low) // WINDOWS, SCANNED // 2)
        low, high = max(start - margin, 0), min(start + margin, len(outputs))


def fits_no_item(outputs: Sequence[str | None], references: Sequence[Sequence[str]]) -> bool:
    """Whether outputs resemble their own reference no more often than a distant one, as in a sorted or a wrong file."""
    spread = range(0, len(outputs), len(outputs) // SCANNED + 1)
    pairs = [(text, references[at][0]) for at in spread if (text := outputs[at]) and references[at]]
    if len(pairs) < FEWEST_TO_JUDGE:
        return False
    ours, theirs = (_describe(list(texts))[0] for texts in zip(*pairs, strict=True))
    own, distant = (
        _count(ours & grams) / np.sqrt(np.maximum(_count(grams), 1))
        for grams in (theirs, np.roll(theirs, len(pairs) // 2, axis=0))
    )
    # A sign test: chance wins half, give or take half the square root of the count.
    decided = (own != distant).sum()
    return bool(decided >= FEWEST_TO_JUDGE and (own > distant).sum() < decided / 2 + 1.25 * math.sqrt(decided))


def _window_starts(low: int, high: int) -> Ints:
    if high - low <= SCANNED:
        return np.arange(low, high, WINDOW)
    return low + np.arange(WINDOWS) * (high - low - WINDOW) // (WINDOWS - 1)


def _fits(
    starts: Ints, outputs: Sequence[str | None], references: Sequence[Sequence[str]], sources: Sequence[str]
) -> Floats:
    """How well each scanned output fits the item at each offset, [outputs, offsets]. NaN where a text is missing."""
    scanned = starts[:, None] + np.arange(WINDOW)
    items, neighbours = np.unique(scanned[..., None] + OFFSETS, return_inverse=True)
    texts = [(outputs[position] or "") if position < len(outputs) else "" for position in scanned.ravel().tolist()]
    output_grams, output_lengths = _describe(texts)
    item_grams, item_lengths = _describe(_item_texts(items.tolist(), references, sources))

    own = np.arange(scanned.size).reshape(*scanned.shape, 1)
    shared = _count(output_grams[own] & item_grams[neighbours])
    sizes = np.maximum(_count(output_grams)[own] * _count(item_grams)[neighbours], 1)
    overlap = (shared - sizes / 2**HASH_BITS) / np.sqrt(sizes)  # a cosine, less what hash collisions give

    # Languages and tasks differ in length by a factor. Taking it anew for each window and offset also keeps a file
    # that is sorted by length from favouring one direction.
    ratios = output_lengths[own] - item_lengths[neighbours]
    middle = (~np.isnan(ratios)).sum(axis=1, keepdims=True) // 2
    usual = np.take_along_axis(np.sort(ratios, axis=1), middle, axis=1)
    fits = overlap - LENGTH_WEIGHT * np.minimum(np.abs(ratios - usual), 1)
    return np.asarray(fits.reshape(-1, len(OFFSETS)))


def _item_texts(items: list[int], references: Sequence[Sequence[str]], sources: Sequence[str]) -> list[str]:
    """One kind of text for all the items: an output would fit any reference better than a source."""
    by_reference = [next(filter(None, references[item]), "") if 0 <= item < len(references) else "" for item in items]
    by_source = [sources[item] if 0 <= item < len(sources) else "" for item in items]
    return by_reference if 2 * sum(map(bool, by_reference)) > sum(map(bool, by_source)) else by_source


def _describe(texts: list[str]) -> tuple[Ints, Floats]:
    """Each text's set of hashed byte 4-grams, as bits, and its log length (NaN if it is empty).

    Four bytes of UTF-8 are four Latin letters, two Cyrillic ones, or a Chinese character and a bit: a useful unit in
    every script, with no tokenizer.
    """
    beginnings = [f" {text[:TEXT_BYTES]} ".lower().encode(errors="replace") for text in texts]
    padded = np.array(beginnings, dtype=f"S{TEXT_BYTES}")
    grams = np.ndarray((len(texts), TEXT_BYTES - 3), dtype="<u4", buffer=padded, strides=(TEXT_BYTES, 1))
    hashes = (grams * np.uint32(0x9E3779B1)) >> (32 - HASH_BITS)  # Knuth's multiplicative hash
    hashes += np.arange(len(texts), dtype=np.uint32)[:, None] << HASH_BITS
    flags = np.zeros(len(texts) << HASH_BITS, dtype=bool)
    flags[hashes[grams >= 1 << 24]] = True  # the others end in padding
    lengths = np.array([len(text) or np.nan for text in texts])
    return np.packbits(flags).view(np.uint64).reshape(len(texts), -1), np.log(lengths)


def _count(bits: Ints) -> Floats:
    return np.asarray(np.bitwise_count(bits).sum(axis=-1, dtype=np.uint16), dtype=np.float64)


def _evidence(fits: Floats) -> Floats:
    """Each output's log likelihood ratio for each offset. A tie with its own item, or a missing text, gives none."""
    beats = fits[:, :, None] > fits[:, None, :] + TIE_MARGIN
    place = (beats.sum(axis=1) + 2 * REACH - beats.sum(axis=2)) / 2  # a tied or missing neighbour counts half
    wins = np.interp(place, np.arange(len(WIN_EVIDENCE)), WIN_EVIDENCE)
    return np.select([beats[:, :, REACH], beats[:, REACH, :]], [wins, LOSS_EVIDENCE], 0.0)


def _first_run(evidence: Floats, convincing: float) -> tuple[float, int, int]:
    """The strength, first row and offset of the earliest convincing run, or else of the strongest."""
    totals = np.cumsum(np.vstack([np.zeros(len(OFFSETS)), evidence]), axis=0)
    strengths = totals - np.minimum.accumulate(totals, axis=0)
    end = int(np.minimum(strengths.max(axis=1), convincing).argmax())
    column = int(strengths[end].argmax())
    first = int(np.flatnonzero(strengths[: end + 1, column] == 0)[-1])
    return float(strengths[end, column]), first, int(OFFSETS[column])
