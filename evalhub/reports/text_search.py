"""Finding texts by a piece of them, or by an n-gram, alike on every database."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from django.db.models import Q

from metrics.arrays import Flags


def containing(field: str, query: str) -> Q:
    """The rows whose field holds the query, whatever its case and however its accents are stored."""
    if not query:
        return Q()
    if query.isascii():
        return Q(**{f"{field}__icontains": query})
    # Beyond ASCII, SQLite does not ignore case, and PostgreSQL only in some locales.
    pattern = ""
    for character in unicodedata.normalize("NFC", query):
        alternatives = "|".join(re.escape(spelling) for spelling in _spellings(character))
        pattern += f"(?:{alternatives})"
    return Q(**{f"{field}__regex": pattern})


def _spellings(character: str) -> list[str]:
    cases = {character, character.lower(), character.upper(), character.casefold()}
    # A capital sigma has two lower-case forms.
    if "σ" in cases:
        cases.add("ς")
    return sorted(cases | {unicodedata.normalize("NFD", case) for case in cases})


def have_ngram(texts: Sequence[str], ngram: str) -> Flags:
    """Whether each text has those words in a row, split as the n-gram report splits them."""
    # It loads the compiled kernels, which no other search needs.
    from metrics.overlap.words import words

    # The n-gram goes in as text 0, so that its words get the same ids as the texts'.
    found = words([ngram, *texts])
    length = int(found.offsets[1])
    has_it = np.zeros(len(texts) + 1, bool)
    if not length:
        return has_it[1:]
    windows = np.lib.stride_tricks.sliding_window_view(found.ids, length)
    wanted = found.ids[:length]
    candidates = np.flatnonzero(windows[:, 0] == wanted[0])
    starts = candidates[(windows[candidates] == wanted).all(axis=1)]
    owners = found.offsets.searchsorted(starts, "right") - 1
    # The words of all the texts are one array, so a match may run on into the next text.
    within_one_text = starts + length <= found.offsets[owners + 1]
    has_it[owners[within_one_text]] = True
    return has_it[1:]
