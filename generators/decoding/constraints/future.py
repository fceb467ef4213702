from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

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

_ROOM = 64


class FutureOptions(ConstraintOptions):
    model: ModelName = ""
    """A causal model. Empty: the generator's."""
    whole_context: bool = True
    """Whether it reads all the left context, or only its last token."""
    threshold: float | None = 0
    """0 asks that the output make the right context no less likely than it is without."""
    rank: float = Field(1, ge=0)
    """Its weight beside the negative log-likelihood per token, when finished texts are ranked."""


class Future(Constraint[FutureOptions]):
    """The right context's negative log-likelihood per token after the output, less that with no output."""

    options_type = FutureOptions
    needs = "right"
    costly = True

    def check(self, generator: Generator[Any]) -> None:
        own = generator.checkpoints.get("model")
        found = self.checkpoints.get("model", own)
        if not found or helpers.is_masked(found) or config_of(found).get("is_encoder_decoder"):
            raise InputError(f"Set {self.name}.model to a causal language model.")
        if generator.differentiates and own and helpers.vocabulary_of(found) != helpers.vocabulary_of(own):
            raise InputError(f"The model {found.name!r} does not read the tokens of {own.name!r}.")
        # With the generator's own setting for chat, the two share one loaded model.
        self._writer = cache(partial(writer_of, found, getattr(generator.options, "chat", False)))
        self._setting = lru_cache(1)(self._read)

    def _read(self, problem: Problem) -> tuple["Context", list[int], float]:
        from generators.runtime.context import Context

        writer = self._writer()
        left, right = [writer.start, *writer.ids(problem.left)], writer.ids(f" {problem.right}")
        context = Context(writer, left if self.options.whole_context else left[-1:], len(right) + _ROOM)
        return context, right, float(context.surprisals([right])[0].mean())

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        context, right, without = self._setting(problem)
        rows = [context.writer.ids(f" {text}".rstrip()) + right for text in texts]
        return np.array([float(row.mean()) - without for row in context.surprisals(rows, len(right))])

    def soft(self, problem: Problem, writer: "Writer") -> SoftLoss:
        context, right, without = self._setting(problem)

        def loss(draft: "Draft") -> "Tensor":
            return context.surprisal_after(draft.sequences(context.writer.inputs), right) / len(right) - without

        return loss
