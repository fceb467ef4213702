"""Whether an output fits between its contexts, as pointwise mutual information under a language model.

A likelihood alone would reward any bland text. Subtracting the likelihood without the link leaves what the link adds.
"""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from metrics.arrays import Flags, Floats
from metrics.batch import Batch, Run
from metrics.corpus import Corpus
from metrics.errors import InputError
from metrics.neural.base import ModelName, ModelOptions
from metrics.neural.perplexity import LanguageModelMetric, fitted
from metrics.rubrics import context_text


class CoherenceOptions(ModelOptions):
    left: ModelName = "source"
    """The items' field with the text before the output."""
    right: ModelName = "right"
    """The items' field with the text after the output."""


def require_field(corpus: Corpus, field: str, option: str, side: str) -> None:
    if not any(context_text(field, *item) for item in zip(corpus.sources, corpus.fields, strict=True)):
        raise InputError(
            f"No item has a text in {field!r}. Set {option} to the field with the {side} context. "
            f"The fields are: {', '.join(corpus.fields[0]) or 'none'}."
        )


class LeftCoherence(LanguageModelMetric[CoherenceOptions]):
    """How much likelier the text before it makes the output, in nats per token."""

    name = "coherence_left"
    title = "Left coherence"
    options_type = CoherenceOptions
    needs = None
    decimals = 3
    sides: ClassVar[tuple[str, ...]] = ("left",)

    @property
    def reveals_references(self) -> bool:
        # Fields are hidden along with the references.
        return any(getattr(self.options, side) != "source" for side in self.sides)

    def settings(self) -> dict[str, Any]:
        return {
            key: value for key, value in super().settings().items() if key in self.sides or key not in ("left", "right")
        }

    def _context(self, side: str, source: str, fields: Mapping[str, Any]) -> str:
        return context_text(getattr(self.options, side), source, fields) if side in self.sides else ""

    def prepare(self, corpus: Corpus, outputs_of: Callable[[str], Run]) -> None:
        for side in self.sides:
            require_field(corpus, getattr(self.options, side), f"{self.name}.{side}", side)
        super().prepare(corpus, outputs_of)

    def scorable(self, batch: Batch) -> Flags:
        items = zip(batch.sources, batch.fields, strict=True)
        return batch.present_where([all(self._context(side, *item) for side in self.sides) for item in items])

    def statistics(self, batch: Batch) -> Floats:
        model, indices = self.language_model, self.outputs_to_score(batch)

        def ids(text: str) -> list[int]:
            # Every piece starts with a space, so that its tokens are the same wherever it stands.
            return model.ids(f" {text.strip()}") if text.strip() else []

        items = list(zip(batch.sources, batch.fields, strict=True))
        lefts, rights = ([ids(self._context(side, *item)) for item in items] for side in ("left", "right"))
        pairs, lengths, truncated = [], [], []
        for index in indices:
            whole = lefts[index % batch.items], ids(batch.outputs[index]), rights[index % batch.items]
            output, right = fitted(whole[1], whole[2], (model.longest - 1) * (2 if whole[0] else 3) // 3)
            left = whole[0][max(len(whole[0]) + len(output) + len(right) - model.longest + 1, 0) :]
            # Two links, each with and without what it adds. A side that is not asked for is empty, and adds 0.
            linked = output if left else []
            pairs += [(left, linked), ([], linked), (left + output, right) if right else ([], []), (left, right)]
            lengths.append(max(len(linked) + len(right), 1))
            truncated.append((left, output, right) != whole)
        gains = np.reshape(model.log_likelihoods(pairs), (-1, 4)) @ [1, -1, 1, -1]
        return self.arranged(batch, indices, gains / lengths, truncated)


class RightCoherence(LeftCoherence):
    """How much likelier the output makes the text after it, in nats per token."""

    name = "coherence_right"
    title = "Right coherence"
    sides = ("right",)


class OverallCoherence(LeftCoherence):
    """Both links at once: the output after the left context, and the right context after both, in nats per token."""

    name = "coherence_overall"
    title = "Overall coherence"
    sides = ("left", "right")
