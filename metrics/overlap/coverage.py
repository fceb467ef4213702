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

# The rows of a table of each word's forms.
_SPELLING, _LEMMA, _STEM = range(3)


class CoverageOptions(Options):
    """What counts as using a keyword."""

    inflections: bool = True
    """Accept a word whose lemma is the keyword, or that has the keyword's stem."""


def _lemmas(vocabulary: list[str], language: str) -> list[str]:
    """Each word's lemma, or the word itself where the lemma is not one word."""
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
        if self.options.inflections:
            return {"match": f"lemma+stem-{self.facts.language or 'en'}"}
        return {"match": "exact"}

    def _forms(self, vocabulary: list[str]) -> Ints:
        """[(spelling, lemma, stem), word]: numbers that are equal where the forms are."""
        lemmas = stemmed = vocabulary
        if self.options.inflections:
            lemmas = _lemmas(vocabulary, self.facts.language)
            stemmed = stems(vocabulary, self.facts.language)
        return split([*vocabulary, *lemmas, *stemmed]).ids.reshape(3, len(vocabulary))

    def statistics(self, batch: Batch) -> Floats:
        keywords = list(chain.from_iterable(batch.keywords))
        item_of_keyword = np.repeat(np.arange(batch.items), [len(own) for own in batch.keywords])
        tokens = words([*keywords, *batch.outputs])
        forms = self._forms(tokens.vocabulary)
        used = _used_keywords(tokens.ids, tokens.offsets, forms, item_of_keyword, batch.runs, batch.items)

        def count_by_item(counted: Flags) -> Ints:
            return np.bincount(item_of_keyword, weights=counted, minlength=batch.items)

        # A keyword with no letter or digit can never be found, so it is not asked for.
        asked = count_by_item(tokens.lengths[: len(keywords)] > 0)
        found = np.stack([count_by_item(used_in_run) for used_in_run in used])
        return np.asarray(100 * found / np.where(asked > 0, asked, np.nan))[..., None]


@kernel
def _used_keywords(ids: Ints, offsets: Ints, forms: Ints, item_of_keyword: Ints, runs: int, items: int) -> Flags:
    """[run, keyword]. The texts are the keywords, then the outputs."""
    keywords = len(item_of_keyword)
    used = np.zeros((runs, keywords), np.bool_)
    for run in range(runs):
        for keyword, item in enumerate(item_of_keyword):
            phrase = ids[offsets[keyword] : offsets[keyword + 1]]
            output = keywords + run * items + item
            for start in range(offsets[output], offsets[output + 1] - len(phrase) + 1):
                for position, wanted in enumerate(phrase):
                    word = ids[start + position]
                    if forms[_LEMMA, word] != forms[_SPELLING, wanted] and forms[_STEM, word] != forms[_STEM, wanted]:
                        break
                    if position == len(phrase) - 1:
                        used[run, keyword] = True
    return used
