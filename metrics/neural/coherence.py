"""Whether an output fits between its contexts, as pointwise mutual information under a language model.

A likelihood alone would reward any bland text. Subtracting the likelihood without the link leaves what the link adds.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from metrics.arrays import Flags, Floats
from metrics.batch import Batch, Run
from metrics.corpus import Corpus
from metrics.errors import InputError
from metrics.neural.base import ModelName, ModelOptions
from metrics.neural.perplexity import LanguageModelMetric, fitted
from metrics.rubrics import context_text

_SIDES = ("left", "right")


class _Passage(NamedTuple):
    """The tokens of an output and of its contexts."""

    left: list[int]
    output: list[int]
    right: list[int]

    def fitted_to(self, room: int) -> "_Passage":
        """Cut to that many tokens. A left context keeps at least a third of them, at its end."""
        room_after_left = room * 2 // 3 if self.left else room
        output, right = fitted(self.output, self.right, room_after_left)
        excess = len(self.left) + len(output) + len(right) - room
        return _Passage(self.left[max(excess, 0) :], output, right)


class CoherenceOptions(ModelOptions):
    """The language model, and where an output's contexts are found."""

    left: ModelName = "source"
    """The items' field that holds the text before the output."""
    right: ModelName = "right"
    """The items' field that holds the text after the output."""


def require_field(corpus: Corpus, field: str, option: str, side: str) -> None:
    """Refuse a corpus in which no item has a text in that field, and name the option that chose it."""
    items = zip(corpus.sources, corpus.fields, strict=True)
    if not any(context_text(field, source, fields) for source, fields in items):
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
    # The contexts that count. Each is also the name of the option that says where it is.
    sides: ClassVar[tuple[str, ...]] = ("left",)

    @property
    def reveals_references(self) -> bool:
        # Fields are hidden along with the references.
        return any(getattr(self.options, side) != "source" for side in self.sides)

    def settings(self) -> dict[str, Any]:
        unused_sides = set(_SIDES) - set(self.sides)
        return {key: value for key, value in super().settings().items() if key not in unused_sides}

    def _contexts(self, batch: Batch, side: str) -> list[str]:
        """Each item's text on that side, which is empty where the side does not count."""
        if side not in self.sides:
            return [""] * batch.items
        field = getattr(self.options, side)
        return [context_text(field, source, fields) for source, fields in zip(batch.sources, batch.fields, strict=True)]

    def prepare(self, corpus: Corpus, outputs_of: Callable[[str], Run]) -> None:
        for side in self.sides:
            require_field(corpus, getattr(self.options, side), f"{self.name}.{side}", side)
        super().prepare(corpus, outputs_of)

    def scorable(self, batch: Batch) -> Flags:
        by_side = [self._contexts(batch, side) for side in self.sides]
        return batch.present_where([all(contexts) for contexts in zip(*by_side, strict=True)])

    def statistics(self, batch: Batch) -> Floats:
        model = self.language_model
        indices = self.outputs_to_score(batch)

        def ids(text: str) -> list[int]:
            # Every piece starts with a space, so that its tokens are the same wherever it stands.
            return model.ids(f" {text.strip()}") if text.strip() else []

        lefts = [ids(text) for text in self._contexts(batch, "left")]
        rights = [ids(text) for text in self._contexts(batch, "right")]
        pairs: list[tuple[list[int], list[int]]] = []
        lengths = []
        truncated = []
        for index in indices:
            item = batch.item_of(index)
            whole = _Passage(lefts[item], ids(batch.outputs[index]), rights[item])
            # One position goes to the token that starts a sequence.
            passage = whole.fitted_to(model.longest - 1)
            left, output, right = passage
            # Two links, each as (context, text) with and without what it adds. An empty text adds 0.
            after_left = output if left else []
            before_right = left + output if right else []
            pairs += [(left, after_left), ([], after_left), (before_right, right), (left, right)]
            lengths.append(max(len(after_left) + len(right), 1))
            truncated.append(passage != whole)
        log_likelihoods = np.reshape(model.log_likelihoods(pairs), (-1, 4))
        gains = log_likelihoods @ [1, -1, 1, -1]
        return self.as_statistics(batch, indices, gains / lengths, truncated)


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
