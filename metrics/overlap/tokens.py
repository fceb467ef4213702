"""Texts as arrays of integers."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy import uint64

from metrics.arrays import Ints
from metrics.jit import kernel

# A character's entry in an Alphabet: the code point that it is read as, shifted left past these flags.
# It stands between words. `_find_words` needs this to be the lowest bit, and JOINS the next.
SEPARATES = 1
# It makes one word with its neighbours that join too.
JOINS = 2
# It is a word by itself.
STANDS_ALONE = 4
# A text that holds it may change under Unicode's normalisation.
UNNORMALISED = 8
# Its entry has not been filled in yet.
_UNKNOWN = 16
FLAG_BITS = 5

_SPACE = ord(" ")
_LATIN_1 = range(256)
# 2^64 over the golden ratio, for Knuth's multiplicative hashing.
_HASH_MULTIPLIER = uint64(0x9E3779B97F4A7C15)
# The table of words starts with 2^10 slots, and grows fourfold whenever it is a third full.
_FIRST_TABLE_BITS = 10
_GROWTH_BITS = 2
_SLOTS_PER_WORD = 3


class Alphabet:
    """How each character is read. Entries are filled in when first met: listing all of Unicode takes a second.

    `classify` gives a character's flags, and the character that it is read as.
    """

    def __init__(self, classify: Callable[[str], tuple[int, str]]) -> None:
        self._classify = classify

    @cached_property
    def table(self) -> Ints:
        """The entry of every code point."""
        table = np.full(sys.maxunicode + 1, _UNKNOWN | SEPARATES, np.uint32)
        self._fill(table, _LATIN_1)
        return table

    def learn(self, codes: Ints) -> None:
        """Fill in the entries that those code points lack."""
        unknown = codes[(self.table[codes] & _UNKNOWN) != 0]
        distinct = np.flatnonzero(np.bincount(unknown))
        self._fill(self.table, distinct.tolist())

    def _fill(self, table: Ints, codes: Sequence[int]) -> None:
        for code in codes:
            flags, read_as = self._classify(chr(code))
            table[code] = (ord(read_as) << FLAG_BITS) | flags


def _classify_by_spaces(character: str) -> tuple[int, str]:
    flags = SEPARATES if character.isspace() else JOINS
    return flags, character


SPACED = Alphabet(_classify_by_spaces)


@dataclass(frozen=True)
class Tokens:
    """Text t is `ids[offsets[t] : offsets[t + 1]]`. Equal tokens have equal ids."""

    ids: Ints
    offsets: Ints

    @property
    def lengths(self) -> Ints:
        """How many tokens each text has."""
        return np.diff(self.offsets)

    def of_texts(self, start: int, stop: int) -> "Tokens":
        """The tokens of those texts alone, with the same ids."""
        offsets = self.offsets[start : stop + 1]
        return Tokens(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])


@dataclass(frozen=True)
class Words(Tokens):
    """Tokens whose ids count up from 0 and can be spelled out."""

    vocabulary_size: int
    # The code points of each distinct word, followed by a space.
    spellings: Ints

    @cached_property
    def vocabulary(self) -> list[str]:
        """The distinct words, by id."""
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
    # The union of the flags of all their characters.
    flags_seen: int


def split(texts: Sequence[str], alphabet: Alphabet = SPACED) -> LocatedWords:
    """Each text's words. By default they are those of `str.split`."""
    codes, ends = _code_points(texts)
    starts, stops, offsets, flags_seen = _read(_find_words, codes, ends, alphabet)
    ids, vocabulary_size, spellings = _number_words(codes, alphabet.table, starts, stops)
    return LocatedWords(ids, offsets, vocabulary_size, spellings, codes, starts, stops, flags_seen)


def characters(texts: Sequence[str]) -> Tokens:
    """Each text's characters without its white space."""
    codes, ends = _code_points(texts)
    ids, offsets, _ = _read(_drop_separators, codes, ends, SPACED)
    return Tokens(ids, offsets)


def _code_points(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """The texts in one array, each followed by a space, and where each ends."""
    codes = np.frombuffer(" ".join([*texts, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return codes, np.cumsum(lengths + 1)


def _read(reader: Callable[..., Any], codes: Ints, ends: Ints, alphabet: Alphabet) -> Any:
    """Run a kernel whose last result is the flags that it saw, and again if the alphabet lacked a character."""
    result = reader(codes, ends, alphabet.table)
    flags_seen = result[-1]
    if flags_seen & _UNKNOWN:
        alphabet.learn(codes)
        return reader(codes, ends, alphabet.table)
    return result


# The kernels index with unsigned integers, which spares numba's check for a negative index at each access.


@kernel
def _drop_separators(codes: Ints, ends: Ints, table: Ints) -> tuple[Ints, Ints, int]:
    """The other code points, where each text's start, and the flags seen."""
    ids = np.empty(len(codes), np.int32)
    offsets = np.zeros(len(ends) + 1, np.int64)
    count = start = seen = 0
    for text, end in enumerate(ends):
        for code in codes[start:end]:
            entry = table[code]
            seen |= entry
            # A separator is written too, and then written over, which avoids a branch.
            ids[uint64(count)] = code
            count += (entry & SEPARATES) == 0
        offsets[text + 1] = count
        start = end
    return ids[:count], offsets, seen


@kernel
def _find_words(codes: Ints, ends: Ints, table: Ints) -> tuple[Ints, Ints, Ints, int]:
    """Where each word starts and stops in `codes`, each text's first word, and the flags seen."""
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
            both_join = (entry & previous & JOINS) >> 1
            boundary = 1 - both_join
            starts[uint64(started)] = position
            stops[uint64(stopped)] = position
            # At a boundary, a word starts unless this character separates, and one stops unless the last did.
            started += boundary & ~entry
            stopped += boundary & ~previous
            previous = entry
        offsets[text + 1] = started
        start = end
    return starts[:started], stops[:started], offsets, seen


@kernel
def _number_words(codes: Ints, table: Ints, starts: Ints, stops: Ints) -> tuple[Ints, int, Ints]:
    """Each word's id, the number of distinct words, and their spellings. Ids are given in order of first occurrence.

    The words are kept in a hash table with linear probing, whose slots hold an id, or -1.
    """
    ids = np.empty(len(starts), np.int32)
    spellings = np.empty(len(codes) + len(starts), np.uint32)
    spelled_at = np.zeros(len(starts) + 1, np.uint32)
    hashes = np.empty(len(starts), np.uint64)
    bits = _FIRST_TABLE_BITS
    size = 0
    slots = _rehash(hashes[:size], bits)
    for index in range(len(starts)):
        start = uint64(starts[index])
        length = uint64(stops[index] - starts[index])
        digest = uint64(0)
        for offset in range(length):
            digest = (digest + (table[codes[start + offset]] >> FLAG_BITS)) * _HASH_MULTIPLIER

        # Look it up. Two words can share a digest, so their characters are compared too.
        slot = digest >> uint64(64 - bits)
        word = slots[slot]
        while word >= 0:
            spelling = uint64(spelled_at[uint64(word)])
            if hashes[uint64(word)] == digest and spelled_at[uint64(word + 1)] - spelling == length + uint64(1):
                difference = uint64(0)
                for offset in range(length):
                    difference |= spellings[spelling + offset] ^ (table[codes[start + offset]] >> FLAG_BITS)
                if not difference:
                    break
            slot = (slot + uint64(1)) & uint64(len(slots) - 1)
            word = slots[slot]

        if word < 0:
            # It is new.
            word = size
            slots[slot] = word
            spelling = uint64(spelled_at[size])
            for offset in range(length):
                spellings[spelling + offset] = table[codes[start + offset]] >> FLAG_BITS
            spellings[spelling + length] = _SPACE
            spelled_at[size + 1] = spelling + length + uint64(1)
            hashes[size] = digest
            size += 1
            if size * _SLOTS_PER_WORD > len(slots):
                bits += _GROWTH_BITS
                slots = _rehash(hashes[:size], bits)
        ids[index] = word
    return ids, size, spellings[: np.int64(spelled_at[size])]


@kernel
def _rehash(hashes: Ints, bits: int) -> Ints:
    """A table of 2^bits slots that holds the words with those hashes."""
    slots = np.full(1 << bits, -1, np.int32)
    for word, digest in enumerate(hashes):
        slot = digest >> uint64(64 - bits)
        while slots[slot] >= 0:
            slot = (slot + uint64(1)) & uint64(len(slots) - 1)
        slots[slot] = word
    return slots


@kernel
def _substitute(ids: Ints, offsets: Ints, part_ids: Ints, part_offsets: Ints) -> tuple[Ints, Ints]:
    """The ids and offsets of the texts once word w is replaced by text w of the parts."""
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
