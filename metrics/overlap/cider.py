"""CIDEr-D (Vedantam et al. 2015), as pycocoevalcap computes it from the same tokens."""

import re
import unicodedata
from typing import Any, Literal

import numpy as np

from metrics.arrays import Floats, Ints, divide_or_zero
from metrics.base import Metric, Options
from metrics.batch import Batch
from metrics.jit import kernel
from metrics.overlap.ngrams import ngram_bags
from metrics.overlap.sacre import tokenised, tokenizer_for
from metrics.overlap.tokens import Tokens, split

# The paper's longest n-gram, the width of its Gaussian length penalty, and the factor of its scores.
_ORDER = 4
_SIGMA = 6.0
_SCALE = 10
# Unicode counts these as punctuation, but COCO keeps them.
_KEPT_MARKS = "&%#@"
_CLITIC = re.compile(r"(?<=\w)(n't|'(?:s|d|m|re|ve|ll))$")


class CiderOptions(Options):
    """How texts become the tokens that CIDEr-D counts."""

    tokenize: Literal["auto", "none"] = "auto"
    """`auto` lower-cases, splits off clitics and drops punctuation, much as COCO does. `none` splits at spaces."""


def _without_punctuation(token: str) -> str:
    """The token without punctuation at its ends, and with spaces around a currency sign and before a clitic."""
    if token.isalnum():
        return token
    token = token.replace("’", "'")
    # The letter stands for the word before, so that a clitic which is a token of its own keeps its apostrophe.
    if not _CLITIC.search("x" + token):
        token = token.strip("".join(character for character in token if _is_punctuation(character)))
    spaced = "".join(f" {character} " if _is_currency_sign(character) else character for character in token)
    return _CLITIC.sub(r" \1", spaced)


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith("P") and character not in _KEPT_MARKS


def _is_currency_sign(character: str) -> bool:
    return unicodedata.category(character) == "Sc"


class Cider(Metric[CiderOptions]):
    """The similarity of n-grams to all references, weighted by their rarity among the items."""

    name = "cider"
    title = "CIDEr-D"
    options_type = CiderOptions
    libraries = ("sacrebleu",)
    decimals = 3
    whole_corpus = True

    def settings(self) -> dict[str, Any]:
        if self.options.tokenize == "none":
            return {"variant": "D", "tok": "none"}
        return {"variant": "D", "tok": f"{tokenizer_for('auto', self.facts.language)}-lc-nopunct"}

    def _tokens(self, batch: Batch) -> Tokens:
        if self.options.tokenize == "none":
            return split(batch.texts)
        tokens = batch.shared(tokenised, tokenizer_for("auto", self.facts.language), lowercase=True)
        return tokens.rewritten([_without_punctuation(token) for token in tokens.vocabulary])

    def statistics(self, batch: Batch) -> Floats:
        undefined = np.full((batch.runs, batch.items, 1), np.nan)
        # An item's references together are one document.
        documents = batch.referenced.sum()
        if documents < 2:
            # Every weight is log(1 / 1): the score is undefined, not zero.
            return undefined

        tokens = self._tokens(batch)
        similarity = np.zeros((batch.runs, batch.first_output))
        any_weight = False
        for bags in ngram_bags(tokens, _ORDER):
            frequency = _document_frequency(bags.ngrams, bags.offsets, batch.first_reference, len(tokens.ids) + 1)
            tf_idf = bags.counts * np.log(documents / np.maximum(frequency[bags.ngrams], 1))
            norms = np.sqrt(np.bincount(bags.texts, weights=tf_idf**2, minlength=len(batch.texts)))
            norm, reference_norm = batch.paired(norms)
            products = _clipped_products(
                bags.ngrams, tf_idf, bags.offsets, batch.first_reference, batch.runs, len(frequency)
            )
            similarity += divide_or_zero(products, norm * reference_norm)
            any_weight |= bool(reference_norm.any())
        if not any_weight:
            # Every item has the same references, so every weight is 0 here too.
            return undefined

        # pycocoevalcap measures length in bigrams.
        length, reference_length = batch.paired(np.maximum(tokens.lengths - 1, 0))
        length_penalty = np.exp(-((length - reference_length) ** 2) / (2 * _SIGMA**2))
        scores = _SCALE / _ORDER * similarity * length_penalty
        return batch.mean_over_references(scores)[..., None]


@kernel
def _document_frequency(ngrams: Ints, offsets: Ints, first_reference: Ints, size: int) -> Ints:
    """For each n-gram, whose numbers lie below `size`, the number of items that have it in a reference."""
    frequency = np.zeros(size, np.int32)
    last_item = np.full(size, -1, np.int32)
    for item in range(len(first_reference) - 1):
        start = offsets[first_reference[item]]
        stop = offsets[first_reference[item + 1]]
        for ngram in ngrams[start:stop]:
            frequency[ngram] += last_item[ngram] != item
            last_item[ngram] = item
    return frequency


@kernel
def _clipped_products(
    ngrams: Ints, weights: Floats, offsets: Ints, first_reference: Ints, runs: int, size: int
) -> Floats:
    """[run, reference]: the dot products of the weights, with the output's clipped to the reference's."""
    items = len(first_reference) - 1
    references = first_reference[-1]
    products = np.zeros((runs, references))
    # One output's weights at a time, by n-gram.
    vector = np.zeros(size)
    for item in range(items):
        for run in range(runs):
            output = references + run * items + item
            for entry in range(offsets[output], offsets[output + 1]):
                vector[ngrams[entry]] = weights[entry]
            for reference in range(first_reference[item], first_reference[item + 1]):
                for entry in range(offsets[reference], offsets[reference + 1]):
                    products[run, reference] += min(vector[ngrams[entry]], weights[entry]) * weights[entry]
            for entry in range(offsets[output], offsets[output + 1]):
                vector[ngrams[entry]] = 0
    return products
