"""COLD's future-token prediction: the output should lead on to the text after it (Qin et al. 2022)."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from pydantic import Field

from generators import helpers
from generators.base import Constraint, ConstraintOptions, Generator, SoftLoss
from generators.decoding.local import writer_of
from generators.tasks import Problem
from metrics.arrays import Floats
from metrics.errors import InputError
from metrics.neural.base import ModelName
from metrics.neural.trained import config_of

if TYPE_CHECKING:
    from torch import Tensor

    from generators.runtime.context import Context
    from generators.runtime.drafts import Draft
    from generators.runtime.writer import Writer

# The model must have room for an output of this many tokens between the two contexts.
_OUTPUT_ROOM = 64


class FutureOptions(ConstraintOptions):
    """The options of the constraint `future`."""

    model: ModelName = ""
    """The causal model that predicts the right context. If this is empty, it is the generator's."""
    whole_context: bool = True
    """Let the model read all the left context, and not only its last token."""
    threshold: float | None = 0
    """The constraint is met at or below this loss. 0 asks that the output make the right context no less likely."""
    rank: float = Field(1, ge=0)
    """The weight of its loss beside the negative log-likelihood per token, when finished texts are ranked."""


class _Gap(NamedTuple):
    """The texts on either side of an output."""

    left: "Context"
    right: list[int]
    # The right context's surprisal per token when the gap is empty.
    baseline: float


class Future(Constraint[FutureOptions]):
    """The right context's negative log-likelihood per token after the output, less that with no output."""

    options_type = FutureOptions
    needs = "right"
    costly = True

    def check(self, generator: Generator[Any]) -> None:
        generator_model = generator.checkpoints.get("model")
        model = self.checkpoints.get("model", generator_model)
        if not model or helpers.is_masked(model) or config_of(model).get("is_encoder_decoder"):
            raise InputError(f"Set {self.name}.model to a causal language model.")
        if (
            generator.differentiates
            and generator_model
            and helpers.vocabulary_of(model) != helpers.vocabulary_of(generator_model)
        ):
            raise InputError(f"The model {model.name!r} does not read the tokens of {generator_model.name!r}.")
        self._checkpoint = model
        # With the generator's own setting for chat, the two share one loaded model.
        self._chat = getattr(generator.options, "chat", False)
        # A decoder asks about one problem many times in a row.
        self._gap = lru_cache(maxsize=1)(self._read_gap)

    @cached_property
    def _writer(self) -> "Writer":
        return writer_of(self._checkpoint, chat=self._chat)

    def _read_gap(self, problem: Problem) -> _Gap:
        from generators.runtime.context import Context

        left = [self._writer.start, *self._writer.ids(problem.left)]
        if not self.options.whole_context:
            left = left[-1:]
        right = self._writer.ids(f" {problem.right}")
        context = Context(self._writer, left, room=len(right) + _OUTPUT_ROOM)
        (surprisals,) = context.surprisals([right])
        return _Gap(context, right, baseline=float(surprisals.mean()))

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        gap = self._gap(problem)
        sequences = [self._writer.ids(f" {text}".rstrip()) + gap.right for text in texts]
        surprisals = gap.left.surprisals(sequences, last=len(gap.right))
        return np.array([float(row.mean()) - gap.baseline for row in surprisals])

    def soft(self, problem: Problem, writer: "Writer") -> SoftLoss:
        gap = self._gap(problem)

        def loss(draft: "Draft") -> "Tensor":
            surprisals = gap.left.surprisal_after(draft.sequences(self._writer.inputs), gap.right)
            return surprisals / len(gap.right) - gap.baseline

        return loss
