"""Constraints on which words an output has. For gradients they use COLD's soft n-gram match."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from generators.base import Constraint, ConstraintOptions, ConstraintOptionsT, Generator, SoftLoss
from generators.decoding.constraints.metric import MetricScorer
from generators.tasks import Problem
from generators.texts import content_words, word_ngrams
from metrics.arrays import Floats
from metrics.errors import InputError

if TYPE_CHECKING:
    from generators.runtime.matching import Phrase
    from generators.runtime.writer import Writer


# The lengths of the n-grams that `overlap` compares.
_OVERLAP_ORDERS = (2, 3)


class KeywordsOptions(ConstraintOptions):
    """The options of the constraint `keywords`."""

    threshold: float | None = 0
    """The share of the keywords that may be missing."""
    inflections: bool = True
    """Accept other forms of a keyword."""
    whole_words: bool = True
    """Match a word's tokens in a row, and not each on its own."""


class TopicOptions(ConstraintOptions):
    """The options of the constraint `topic`."""

    words: str = Field("", max_length=20_000)
    """The words of the topic, with commas between them."""
    wanted: int = Field(3, ge=1)
    """How many different topic words bring the loss to 0."""
    threshold: float | None = 0.7
    """The share of the wanted number of words that may be missing."""


class OverlapOptions(ConstraintOptions):
    """The options of the constraint `overlap`."""

    threshold: float | None = 0.5
    """The share of the source's word pairs and triples that may be missing."""
    rank: float = Field(3, ge=0)
    """The weight of its loss beside the negative log-likelihood per token, when finished texts are ranked."""
    aligned: bool = False
    """As in DeLorean, the gradient asks for the source's tokens at their own positions."""


class WordConstraint(Constraint[ConstraintOptionsT]):
    """A constraint that wants certain words in the output."""

    asks_for_words = True

    def share_missing(self, words: Sequence[str], texts: Sequence[str], *, inflections: bool) -> Floats:
        """The share of the words that each text lacks."""
        if not any(re.search(r"\w", word) for word in words):
            return np.zeros(len(texts))
        scorer = MetricScorer("coverage", {"inflections": inflections})
        percent_covered = -scorer.text_losses(Problem(keywords=tuple(words)), texts, checkpoints={})
        return 1 - percent_covered / 100

    @abstractmethod
    def phrases(self, problem: Problem, writer: "Writer") -> list["Phrase"]:
        """The wanted words, as the tokens that match them."""

    def tokens(self, problem: Problem, writer: "Writer") -> list[int]:
        slots = [slot for phrase in self.phrases(problem, writer) for slot in phrase]
        return [token for slot in slots for token in slot]

    def soft(self, problem: Problem, writer: "Writer") -> SoftLoss:
        from generators.runtime.matching import soft_match

        phrases = self.phrases(problem, writer)
        return lambda draft: soft_match(draft, phrases)


class Keywords(WordConstraint[KeywordsOptions]):
    """The share of the keywords that the output lacks."""

    options_type = KeywordsOptions
    needs = "keywords"

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        return self.share_missing(problem.keywords, texts, inflections=self.options.inflections)

    def phrases(self, problem: Problem, writer: "Writer") -> list["Phrase"]:
        from generators.runtime.matching import exact_phrase

        phrases: list[Phrase] = []
        for word in problem.keywords:
            tokens = writer.word(word)
            if not tokens:
                continue
            if len(tokens) == 1 and self.options.inflections:
                any_form = tuple(sorted({*tokens, *writer.inflections.get(word, ())}))
                phrases.append((any_form,))
            elif self.options.whole_words:
                phrases.append(exact_phrase(tokens))
            else:
                phrases += [exact_phrase([token]) for token in tokens]
        return phrases


class Topic(WordConstraint[TopicOptions]):
    """The share of the wanted number of topic words that the output lacks."""

    options_type = TopicOptions

    @property
    def _words(self) -> list[str]:
        """Each word once, whatever its case."""
        words = [part.strip() for part in self.options.words.split(",")]
        by_lower_case = {word.lower(): word for word in words if word}
        return list(by_lower_case.values())

    def check(self, generator: Generator[Any]) -> None:
        if not self._words:
            raise InputError(f"Set {self.name}.words to the topic's words, with commas between them.")

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        share_used = 1 - self.share_missing(self._words, texts, inflections=True)
        words_used = np.rint(share_used * len(self._words))
        return np.asarray(np.maximum(1 - words_used / self.options.wanted, 0))

    def phrases(self, problem: Problem, writer: "Writer") -> list["Phrase"]:
        """Any word of one token will do. The words are dealt into groups, so that several are asked for."""
        tokenised = [writer.word(word) for word in self._words]
        single_tokens = [tokens[0] for tokens in tokenised if len(tokens) == 1]
        wanted = self.options.wanted
        groups = [tuple(single_tokens[first::wanted]) for first in range(wanted)]
        return [(group,) for group in groups if group]


def _overlap_ngrams(text: str) -> set[tuple[str, ...]]:
    """A text of one word has no pair, so that word stands in."""
    ngrams = {ngram for n in _OVERLAP_ORDERS for ngram in word_ngrams(text, n)}
    return ngrams or set(word_ngrams(text, 1))


class Overlap(Constraint[OverlapOptions]):
    """The share of the source's word pairs and triples that the output lacks."""

    options_type = OverlapOptions
    needs = "source"

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        wanted = _overlap_ngrams(problem.source)
        missing: Floats = np.array([len(wanted - _overlap_ngrams(text)) for text in texts], float)
        return missing / max(len(wanted), 1)

    def tokens(self, problem: Problem, writer: "Writer") -> list[int]:
        first_word = problem.source.split()[:1]
        return [token for word in first_word + content_words(problem.source) for token in writer.word(word)]

    def soft(self, problem: Problem, writer: "Writer") -> SoftLoss:
        from generators.runtime.matching import aligned_match, exact_phrase, soft_match

        source = writer.continuation(problem.source)
        if self.options.aligned:
            return lambda draft: aligned_match(draft, source)
        phrases = []
        for n in _OVERLAP_ORDERS:
            phrases += [exact_phrase(source[start : start + n]) for start in range(len(source) - n + 1)]
        return lambda draft: soft_match(draft, phrases, filtered=True)
