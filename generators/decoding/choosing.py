"""Draw many texts, and choose one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from pydantic import Field

from generators.base import Constraint, Trace
from generators.decoding.constraints.metric import MetricScorer
from generators.decoding.local import LocalGenerator
from generators.decoding.ordinary import SamplingOptions
from generators.decoding.ranking import best_text
from generators.tasks import Problem
from metrics.errors import InputError

if TYPE_CHECKING:
    from generators.runtime.context import Context

_DRAWN_AT_ONCE = 32


# MBR's metric has models of its own, whose options go by this prefix.
_METRIC_PREFIX = "metric_"


class ChoosingOptions(SamplingOptions):
    """The options of a generator that chooses among samples."""

    samples: int = Field(16, ge=1, le=4096)
    """How many texts are drawn to choose from."""
    top_k: int = Field(40, ge=0)
    """Sample among the k likeliest tokens. With 0, sample among all."""


class MbrOptions(ChoosingOptions):
    """The options of minimum Bayes risk decoding."""

    samples: int = Field(16, ge=2, le=256)
    """How many texts are drawn. Each is compared with all the others."""
    metric: str = "chrf"
    """The metric that compares two samples. It can be any that compares an output with references or its source."""
    metric_settings: str = ""
    """The metric's options, written as option=value with a semicolon between them."""


OptionsT = TypeVar("OptionsT", bound=ChoosingOptions)


class Choosing(LocalGenerator[OptionsT]):
    """A generator whose output is one of several samples."""

    def draw_samples(self, context: "Context", seed: int, trace: Trace) -> list[str]:
        """As many finished texts as the options ask for, with any repeats."""
        from generators.runtime.context import Continuations, sampler
        from generators.runtime.drafts import Noise

        options = self.options
        choose = sampler(Noise(seed), options.temperature, options.top_k, options.top_p, options.typical_p)
        texts = []
        for start in range(0, options.samples, _DRAWN_AT_ONCE):
            count = min(options.samples - start, _DRAWN_AT_ONCE)
            sequences = Continuations(context, count).finish(choose, options.max_tokens, options.stop)
            texts += [self.output_text(tokens) for tokens in sequences]
            trace.step({})
        return texts


class BestOfN(Choosing[ChoosingOptions]):
    """Of n samples, the one that best meets the constraints, and then the likeliest per token."""

    title = "Best of n"
    options_type = ChoosingOptions

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        context = self.context(problem)
        samples = self.draw_samples(context, seed, trace)
        return best_text(samples, problem, context, self.constraints)


def _parse_settings(text: str) -> dict[str, str]:
    settings = {}
    for setting in text.split(";"):
        if setting.strip():
            key, _, value = setting.partition("=")
            settings[key.strip()] = value.strip()
    return settings


class Mbr(Choosing[MbrOptions]):
    """Minimum Bayes risk: of n samples, the one that a metric finds closest to the others."""

    title = "MBR"
    options_type = MbrOptions
    guided = False

    def __init__(self, name: str, options: MbrOptions, constraints: Sequence[Constraint[Any]]) -> None:
        super().__init__(name, options, constraints)
        self._scorer = MetricScorer(options.metric, _parse_settings(options.metric_settings))
        if self._scorer.needs not in ("references", "sources"):
            raise InputError(f"{options.metric} does not compare two texts, so MBR cannot use it.")

    def models(self) -> dict[str, str]:
        metric_models = {_METRIC_PREFIX + option: name for option, name in self._scorer.models().items()}
        return super().models() | metric_models

    def named_models(self) -> list[str]:
        return [*super().models().values(), *self._scorer.named_models()]

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        samples = self.draw_samples(self.context(problem), seed, trace)
        candidates = [text for text in dict.fromkeys(samples) if text]
        if len(candidates) < 2:
            return candidates[0] if candidates else ""

        checkpoints = {option: self.checkpoints[_METRIC_PREFIX + option] for option in self._scorer.models()}
        hypotheses = [[text] * len(candidates) for text in candidates]
        pseudo_references = [Problem(source=text) for text in candidates]
        # [hypothesis, pseudo-reference]
        losses = self._scorer.losses(hypotheses, pseudo_references, checkpoints)
        # A text's own draw does not vote for it, though its repeats do.
        votes = np.array([samples.count(text) for text in candidates]) - np.eye(len(candidates))
        risks = (losses * votes).sum(1)
        return candidates[int(risks.argmin())]
