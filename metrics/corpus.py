"""The items that outputs are scored against."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from metrics.errors import InputError
from metrics.language import UNSPACED, even_sample, language_by_script, language_code

# The count of a corpus whose items differ in their number of references. The value is sacrebleu's.
VARYING_REFERENCE_COUNT = -1
# The typical length of a reference is measured on an even sample of at most this many.
_MEASURED_TEXTS = 10_000
_DIGEST_LENGTH = 12


@dataclass(frozen=True)
class CorpusFacts:
    """All that a metric's signature depends on, so that a signature needs no texts."""

    language: str
    # For each item that has any. It may be VARYING_REFERENCE_COUNT, and is 0 where no item has one.
    reference_count: int
    reference_digest: str
    has_keywords: bool
    has_sources: bool
    # The words of the reference that an average word stands in, if known. It only helps to choose default metrics.
    reference_length: float | None = field(default=None, compare=False)

    def provides(self, need: str | None) -> bool:
        """Whether any item has what a metric needs."""
        if need is None:
            return True
        provided = {"references": self.reference_count != 0, "keywords": self.has_keywords, "sources": self.has_sources}
        return provided[need]


def _without_empty(references: Any) -> list[str]:
    """One item's references, which may be given as one string or as any sequence."""
    if isinstance(references, str):
        references = [references]
    kept = [text for text in references if text and not text.isspace()]
    # The caller's own list is used where it can be: copies for a million items would take much memory.
    if type(references) is list and len(references) == len(kept):
        return references
    return kept


def _typical_length(texts: Sequence[str], language: str) -> float:
    """The mean length, with each text weighted by its own, as in a corpus score. Without spaces, in characters."""
    sample = even_sample(texts, _MEASURED_TEXTS)
    lengths = [len(text if language in UNSPACED else text.split()) for text in sample]
    return sum(length**2 for length in lengths) / max(sum(lengths), 1)


class Corpus:
    """The items of a test set. Every sequence has one entry for each item.

    Args:
        references: An item's reference, or the list of its references, which may be empty. Empty texts and None are
            dropped: padding would change the brevity penalty.
        sources: The text that each output was made from.
        keywords: The words or phrases that each output should use.
        fields: Whatever else a metric may read of an item, by name.
        language: The outputs' language, such as "de". Without it, the references' script decides.

    Raises:
        InputError: If the sequences differ in length, or a string stands where a list should.

    Example:
        >>> corpus = Corpus(["a cat sat", ["dogs bark", ""]], language="en-GB")
        >>> corpus.references
        [['a cat sat'], ['dogs bark']]
        >>> corpus.facts.language, corpus.facts.reference_count
        ('en', 1)
    """

    def __init__(
        self,
        references: Sequence[str | Sequence[str | None]],
        *,
        sources: Sequence[str] | None = None,
        keywords: Sequence[Sequence[str]] | None = None,
        fields: Sequence[Mapping[str, Any]] | None = None,
        language: str | None = None,
    ) -> None:
        if isinstance(references, str):
            raise InputError("References must be a list with one entry per item, not a single string.")
        self.references = [_without_empty(texts) for texts in references]
        self.sources = [""] * len(self) if sources is None else sources
        self.keywords = [()] * len(self) if keywords is None else keywords
        self.fields = [{}] * len(self) if fields is None else fields
        self._language = language_code(language or "")
        for name, values in (("sources", self.sources), ("keyword lists", self.keywords), ("fields", self.fields)):
            if len(values) != len(self):
                raise InputError(f"There are {len(values)} {name} for {len(self)} items.")
        if any(isinstance(words, str) for words in self.keywords):
            raise InputError("Keywords must be a list of words for each item, not a string.")

    def __len__(self) -> int:
        return len(self.references)

    @cached_property
    def facts(self) -> CorpusFacts:
        """What metrics are told of this corpus when they are created."""
        texts = list(chain.from_iterable(self.references))
        language = self._language or language_by_script(texts)
        return CorpusFacts(
            language=language,
            reference_count=self._reference_count(),
            reference_digest=self._reference_digest(),
            has_keywords=any(self.keywords),
            has_sources=any(source.strip() for source in self.sources),
            reference_length=_typical_length(texts, language),
        )

    def _reference_count(self) -> int:
        counts = {len(texts) for texts in self.references if texts}
        if len(counts) > 1:
            return VARYING_REFERENCE_COUNT
        return max(counts, default=0)

    def _reference_digest(self) -> str:
        digest = hashlib.sha256()
        for texts in self.references:
            # With the count, a reference that moves to the next item changes the digest.
            record = "\0".join([str(len(texts)), *texts, ""])
            digest.update(record.encode("utf-8", "surrogatepass"))
        return digest.hexdigest()[:_DIGEST_LENGTH]
