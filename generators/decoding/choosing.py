"""Draw many texts, and choose one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from pydantic import Field

from generators.base import Constraint, Trace
from generators.decoding.constraints.metric import MetricScorer
from generators.decoding.local import LocalGenerator
from generators.decoding.ordinary import SamplingOptions
from generators.decoding.ranking import best
from generators.tasks import Problem
from metrics.errors import InputError

if TYPE_CHECKING:
    from generators.runtime.context import Context

_DRAWN_AT_ONCE = 32


class ChoosingOptions(SamplingOptions):
    samples: int = Field(16, ge=1, le=4096)
    top_k: int = Field(40, ge=0)
    """Sample among the k likeliest tokens. 0: among all."""


class MbrOptions(ChoosingOptions):
    samples: int = Field(16, ge=2, le=256)
    metric: str = "chrf"
    """Any metric that compares an output with references or with its source."""
    metric_settings: str = ""
    """Its options, as option=value with ; between them."""


OptionsT = TypeVar("OptionsT", bound=ChoosingOptions)


class Choosing(LocalGenerator[OptionsT]):
    def drawn(self, context: "Context", seed: int, trace: Trace) -> list[str]:
        from generators.runtime.context import Walk, sampler
        from generators.runtime.drafts import Noise

        options, texts = self.options, list[str]()
        choose = sampler(Noise(seed), **options.sampling)
        while count := min(options.samples - len(texts), _DRAWN_AT_ONCE):
            texts += map(self.finished, Walk(context, count).finish(choose, options.max_tokens, options.stop))
            trace.step({})
        return texts


class BestOfN(Choosing[ChoosingOptions]):
    """Of n samples, the one that best meets the constraints, and then the likeliest per token."""

    title = "Best of n"
    options_type = ChoosingOptions

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        context = self.context(problem)
        return best(self.drawn(context, seed, trace), problem, context, self.constraints)


class Mbr(Choosing[MbrOptions]):
    """Minimum Bayes risk: of n samples, the one that a metric finds closest to the others."""

    title = "MBR"
    options_type = MbrOptions
    guided = False

    def __init__(self, name: str, options: MbrOptions, constraints: Sequence[Constraint[Any]]) -> None:
        super().__init__(name, options, constraints)
        pairs = (setting.partition("=") for setting in options.metric_settings.split(";") if setting.strip())
        self._scorer = MetricScorer(options.metric, {key.strip(): value.strip() for key, _, value in pairs})
        if self._scorer.needs not in ("references", "sources"):
            raise InputError(f"{options.metric} does not compare two texts, so MBR cannot use it.")

    def models(self) -> dict[str, str]:
        return super().models() | {f"metric_{option}": name for option, name in self._scorer.models().items()}

    def named_models(self) -> list[str]:
        return [*super().models().values(), *self._scorer.named_models()]

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        texts = self.drawn(self.context(problem), seed, trace)
        if len(distinct := [text for text in dict.fromkeys(texts) if text]) < 2:
            return max(texts)
        pins = {key.removeprefix("metric_"): found for key, found in self.checkpoints.items() if "metric_" in key}
        runs = [[text] * len(distinct) for text in distinct]
        losses = self._scorer.losses(runs, [Problem(source=text) for text in distinct], pins)
        # A text's own draw does not vote for it, though its repeats do.
        votes = np.array([texts.count(text) for text in distinct]) - np.eye(len(distinct))
        return distinct[int((losses * votes).sum(1).argmin())]
