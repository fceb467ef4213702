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
from generators.texts import content_words, word_runs
from metrics.arrays import Floats
from metrics.errors import InputError

if TYPE_CHECKING:
    from generators.runtime.matching import Phrase
    from generators.runtime.writer import Writer


class KeywordsOptions(ConstraintOptions):
    threshold: float | None = 0
    """The share of keywords that may be missing."""
    inflections: bool = True
    """Accept other forms of a keyword."""
    whole_words: bool = True
    """Match a word's tokens in a row, and not each on its own."""


class TopicOptions(ConstraintOptions):
    words: str = Field("", max_length=20_000)
    """The topic's words, comma-separated."""
    wanted: int = Field(3, ge=1)
    """How many different ones bring the loss to 0."""
    threshold: float | None = 0.7
    """The share of those that may be missing."""


class OverlapOptions(ConstraintOptions):
    threshold: float | None = 0.5
    """The share of the source's word pairs and triples that may be missing."""
    rank: float = Field(3, ge=0)
    """Its weight beside the negative log-likelihood per token, when finished texts are ranked."""
    aligned: bool = False
    """As in DeLorean, the gradient asks for the source's tokens in their own places."""


class WordConstraint(Constraint[ConstraintOptionsT]):
    asks_for_words = True

    def missing(self, words: Sequence[str], texts: Sequence[str], inflections: bool) -> Floats:
        """The share of the words that each text lacks."""
        if not any(re.search(r"\w", word) for word in words):
            return np.zeros(len(texts))
        scorer = MetricScorer("coverage", {"inflections": inflections})
        return 1 + scorer.losses([[text] for text in texts], [Problem(keywords=tuple(words))], {})[:, 0] / 100

    @abstractmethod
    def phrases(self, problem: Problem, writer: "Writer") -> list["Phrase"]: ...

    def tokens(self, problem: Problem, writer: "Writer") -> list[int]:
        return [token for phrase in self.phrases(problem, writer) for slot in phrase for token in slot]

    def soft(self, problem: Problem, writer: "Writer") -> SoftLoss:
        from generators.runtime.matching import soft_match

        phrases = self.phrases(problem, writer)
        return lambda draft: soft_match(draft, phrases)


class Keywords(WordConstraint[KeywordsOptions]):
    """The share of the keywords that the output lacks."""

    options_type = KeywordsOptions
    needs = "keywords"

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        return self.missing(problem.keywords, texts, self.options.inflections)

    def phrases(self, problem: Problem, writer: "Writer") -> list["Phrase"]:
        phrases: list[Phrase] = []
        for word in problem.keywords:
            ids = writer.word(word)
            if len(ids) == 1 and self.options.inflections:
                phrases.append((tuple(sorted({*ids, *writer.inflections.get(word, ())})),))
            else:
                phrases += [tuple((token,) for token in ids)] if self.options.whole_words else [((t,),) for t in ids]
        return [phrase for phrase in phrases if phrase]


class Topic(WordConstraint[TopicOptions]):
    """The share of the wanted number of topic words that the output lacks."""

    options_type = TopicOptions

    @property
    def _words(self) -> list[str]:
        return list({word.lower(): word for part in self.options.words.split(",") if (word := part.strip())}.values())

    def check(self, generator: Generator[Any]) -> None:
        if not self._words:
            raise InputError(f"Set {self.name}.words to the topic's words, with commas between them.")

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        used = np.rint((1 - self.missing(self._words, texts, True)) * len(self._words))
        return np.asarray(np.maximum(1 - used / self.options.wanted, 0))

    def phrases(self, problem: Problem, writer: "Writer") -> list["Phrase"]:
        """Any word of one token will do. The words are dealt out, so that several different ones are asked for."""
        single = [ids[0] for ids in map(writer.word, self._words) if len(ids) == 1]
        return [(tuple(hand),) for at in range(self.options.wanted) if (hand := single[at :: self.options.wanted])]


class Overlap(Constraint[OverlapOptions]):
    """The share of the source's word pairs and triples that the output lacks."""

    options_type = OverlapOptions
    needs = "source"

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        def runs(text: str) -> set[tuple[str, ...]]:
            return {*word_runs(text, 2), *word_runs(text, 3)} or set(word_runs(text, 1))

        wanted = runs(problem.source)
        return np.array([len(wanted - runs(text)) / max(len(wanted), 1) for text in texts])

    def tokens(self, problem: Problem, writer: "Writer") -> list[int]:
        words = [*problem.source.split()[:1], *content_words(problem.source)]
        return [token for word in words for token in writer.word(word)]

    def soft(self, problem: Problem, writer: "Writer") -> SoftLoss:
        from generators.runtime.matching import aligned_match, soft_match

        ids = writer.continuation(problem.source)
        if self.options.aligned:
            return lambda draft: aligned_match(draft, ids)
        phrases = [tuple((token,) for token in ids[at : at + n]) for n in (2, 3) for at in range(len(ids) - n + 1)]
        return lambda draft: soft_match(draft, phrases, filtered=True)
