"""Texts as arrays of integers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy import uint64

from metrics.arrays import Ints
from metrics.jit import kernel

# A character's entry in an Alphabet: the code point that it is read as, shifted left past these flags.
SEPARATES, JOINS, STANDS_ALONE, UNNORMALISED = 1, 2, 4, 8
_UNKNOWN = 16
FLAG_BITS = 5
_SPACE = 32


class Alphabet:
    """How each character is read. Entries are filled in when first met: listing all of Unicode takes a second."""

    def __init__(self, classify: Callable[[str], tuple[int, str]]) -> None:
        self._classify = classify

    @cached_property
    def table(self) -> Ints:
        table = np.full(0x110000, _UNKNOWN | SEPARATES, np.uint32)
        self._fill(table, range(256))
        return table

    def learn(self, codes: Ints) -> None:
        self._fill(self.table, np.flatnonzero(np.bincount(codes[self.table[codes] & _UNKNOWN != 0])).tolist())

    def _fill(self, table: Ints, codes: Sequence[int]) -> None:
        for code in codes:
            flags, read_as = self._classify(chr(code))
            table[code] = ord(read_as) << FLAG_BITS | flags


SPACED = Alphabet(lambda character: (SEPARATES if character.isspace() else JOINS, character))


@dataclass(frozen=True)
class Tokens:
    """Text t is `ids[offsets[t] : offsets[t + 1]]`. Equal tokens have equal ids."""

    ids: Ints
    offsets: Ints

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)


@dataclass(frozen=True)
class Words(Tokens):
    """Tokens whose ids count up from 0 and can be spelled out."""

    vocabulary_size: int
    spellings: Ints

    @cached_property
    def vocabulary(self) -> list[str]:
        return self.spellings.tobytes().decode("utf-32-le", "surrogatepass").split()

    def rewritten(self, replacements: Sequence[str]) -> "Words":
        """Each word replaced by the space-separated words of its entry in `replacements`."""
        parts = split(replacements)
        ids, offsets = _substitute(self.ids, self.offsets, parts.ids, parts.offsets)
        return Words(ids, offsets, parts.vocabulary_size, parts.spellings)


@dataclass(frozen=True)
class LocatedWords(Words):
    """Words that know where they stand in `codes`, the joined texts."""

    codes: Ints
    starts: Ints
    stops: Ints
    flags_seen: int


def split(texts: Sequence[str], alphabet: Alphabet = SPACED) -> LocatedWords:
    codes, ends = _code_points(texts)
    starts, stops, offsets, flags_seen = _read(_find_words, codes, ends, alphabet)
    ids, vocabulary_size, spellings = _number_words(codes, alphabet.table, starts, stops)
    return LocatedWords(ids, offsets, vocabulary_size, spellings, codes, starts, stops, flags_seen)


def characters(texts: Sequence[str]) -> Tokens:
    """Each text's characters without its white space."""
    ids, offsets, _ = _read(_drop_separators, *_code_points(texts), SPACED)
    return Tokens(ids, offsets)


def _code_points(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """The texts in one array, each followed by a space, and where each ends."""
    codes = np.frombuffer(" ".join([*texts, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)
    return codes, np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)


def _read(reader: Callable[..., Any], codes: Ints, ends: Ints, alphabet: Alphabet) -> Any:
    result = reader(codes, ends, alphabet.table)
    if result[-1] & _UNKNOWN:
        alphabet.learn(codes)
        return reader(codes, ends, alphabet.table)
    return result


# The kernels index with unsigned integers, which spares numba's check for a negative index at each access.


@kernel
def _drop_separators(codes: Ints, ends: Ints, table: Ints) -> tuple[Ints, Ints, int]:
    ids = np.empty(len(codes), np.int32)
    offsets = np.zeros(len(ends) + 1, np.int64)
    count = start = seen = 0
    for text, end in enumerate(ends):
        for code in codes[start:end]:
            entry = table[code]
            seen |= entry
            ids[uint64(count)] = code
            count += entry & SEPARATES == 0
        offsets[text + 1], start = count, end
    return ids[:count], offsets, seen


@kernel
def _find_words(codes: Ints, ends: Ints, table: Ints) -> tuple[Ints, Ints, Ints, int]:
    starts = np.empty(len(codes) + 1, np.uint32)
    stops = np.empty(len(codes) + 1, np.uint32)
    offsets = np.zeros(len(ends) + 1, np.int64)
    started = stopped = start = seen = 0
    previous = SEPARATES
    for text, end in enumerate(ends):
        for position in range(uint64(start), uint64(end)):
            entry = table[codes[position]]
            seen |= entry
            # Always writing, and counting only real boundaries, avoids a mispredicted branch at each word.
            boundary = 1 - ((entry & previous & JOINS) >> 1)
            starts[uint64(started)] = stops[uint64(stopped)] = position
            started += boundary & ~entry
            stopped += boundary & ~previous
            previous = entry
        offsets[text + 1], start = started, end
    return starts[:started], stops[:started], offsets, seen


@kernel
def _number_words(codes: Ints, table: Ints, starts: Ints, stops: Ints) -> tuple[Ints, int, Ints]:
    ids = np.empty(len(starts), np.int32)
    spellings = np.empty(len(codes) + len(starts), np.uint32)
    spelled_at = np.zeros(len(starts) + 1, np.uint32)
    hashes = np.empty(len(starts), np.uint64)
    bits, size = 10, 0
    slots = _rehash(hashes[:size], bits)
    for index in range(len(starts)):
        start, length = uint64(starts[index]), uint64(stops[index] - starts[index])
        digest = uint64(0)
        for offset in range(length):
            digest = (digest + (table[codes[start + offset]] >> FLAG_BITS)) * uint64(0x9E3779B97F4A7C15)
        slot = digest >> uint64(64 - bits)
        word = slots[slot]
        while word >= 0:
            at = uint64(spelled_at[uint64(word)])
            if hashes[uint64(word)] == digest and spelled_at[uint64(word + 1)] - at == length + uint64(1):
                difference = uint64(0)
                for offset in range(length):
                    difference |= spellings[at + offset] ^ (table[codes[start + offset]] >> FLAG_BITS)
                if not difference:
                    break
            slot = (slot + uint64(1)) & uint64(len(slots) - 1)
            word = slots[slot]
        if word < 0:
            word = slots[slot] = size
            at = uint64(spelled_at[size])
            for offset in range(length):
                spellings[at + offset] = table[codes[start + offset]] >> FLAG_BITS
            spellings[at + length] = _SPACE
            spelled_at[size + 1], hashes[size] = at + length + uint64(1), digest
            size += 1
            if size * 3 > len(slots):
                bits += 2
                slots = _rehash(hashes[:size], bits)
        ids[index] = word
    return ids, size, spellings[: np.int64(spelled_at[size])]


@kernel
def _rehash(hashes: Ints, bits: int) -> Ints:
    slots = np.full(1 << bits, -1, np.int32)
    for word, digest in enumerate(hashes):
        slot = digest >> uint64(64 - bits)
        while slots[slot] >= 0:
            slot = (slot + uint64(1)) & uint64(len(slots) - 1)
        slots[slot] = word
    return slots


@kernel
def _substitute(ids: Ints, offsets: Ints, part_ids: Ints, part_offsets: Ints) -> tuple[Ints, Ints]:
    total = 0
    for word in ids:
        total += part_offsets[word + 1] - part_offsets[word]
    new_ids = np.empty(total, np.int32)
    new_offsets = np.zeros(len(offsets), np.int64)
    count = 0
    for text in range(len(offsets) - 1):
        for word in ids[offsets[text] : offsets[text + 1]]:
            for part in range(part_offsets[word], part_offsets[word + 1]):
                new_ids[count] = part_ids[part]
                count += 1
        new_offsets[text + 1] = count
    return new_ids, new_offsets
