"""Keyword coverage, as in CommonGen (Lin et al. 2020)."""

from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.base import Metric, Options
from metrics.batch import Batch
from metrics.jit import kernel
from metrics.overlap.stems import stems
from metrics.overlap.tokens import split
from metrics.overlap.words import words


class CoverageOptions(Options):
    inflections: bool = True
    """Accept a word whose lemma is the keyword, or that has the keyword's stem."""


def _lemmas(vocabulary: list[str], language: str) -> list[str]:
    import simplemma

    # It raises for a language that it has no dictionary of.
    with suppress(ValueError):
        lemmas = (simplemma.lemmatize(word, language or "en").lower() for word in vocabulary)
        return [lemma if lemma.isalnum() else word for lemma, word in zip(lemmas, vocabulary, strict=True)]
    return vocabulary


class Coverage(Metric[CoverageOptions]):
    """The percentage of an item's keywords that the output uses. A keyword may be a phrase."""

    name = "coverage"
    title = "Coverage"
    highest = 100
    options_type = CoverageOptions
    needs = "keywords"
    libraries = ("simplemma", "PyStemmer")

    def settings(self) -> dict[str, Any]:
        return {"match": f"lemma+stem-{self.facts.language or 'en'}" if self.options.inflections else "exact"}

    def statistics(self, batch: Batch) -> Floats:
        tokens = words([*chain.from_iterable(batch.keywords), *batch.outputs])
        spelled = lemmas = stemmed = tokens.vocabulary
        if self.options.inflections:
            lemmas, stemmed = _lemmas(spelled, self.facts.language), stems(spelled, self.facts.language)
        forms = split([*spelled, *lemmas, *stemmed]).ids.reshape(3, len(spelled))
        owners = np.repeat(np.arange(batch.items), [len(keywords) for keywords in batch.keywords])
        used = _used(tokens.ids, tokens.offsets, forms, owners, batch.runs, batch.items)
        # A keyword with no letter or digit can never be found, so it is not asked for.
        asked = np.bincount(owners, tokens.lengths[: len(owners)] > 0, batch.items)
        found = np.stack([np.bincount(owners, row, batch.items) for row in used])
        return np.asarray(100 * found / np.where(asked > 0, asked, np.nan))[..., None]


@kernel
def _used(ids: Ints, offsets: Ints, forms: Ints, owners: Ints, runs: int, items: int) -> Flags:
    """[run, keyword]. The texts are the keywords, then the outputs; `forms` is [(word, lemma, stem), word]."""
    used = np.zeros((runs, len(owners)), np.bool_)
    for run in range(runs):
        for keyword, item in enumerate(owners):
            phrase, text = ids[offsets[keyword] : offsets[keyword + 1]], len(owners) + run * items + item
            for start in range(offsets[text], offsets[text + 1] - len(phrase) + 1):
                for at, wanted in enumerate(phrase):
                    word = ids[start + at]
                    if forms[1, word] != forms[0, wanted] and forms[2, word] != forms[2, wanted]:
                        break
                    used[run, keyword] |= at == len(phrase) - 1
    return used
