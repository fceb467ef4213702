"""Any metric as a black box. The source stands where references would."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, create_model

from generators.base import Constraint, ConstraintOptions, Generator
from generators.tasks import Problem
from metrics.arrays import Floats
from metrics.corpus import Corpus, CorpusFacts
from metrics.engine import score_systems
from metrics.errors import InputError
from metrics.neural.base import ModelMetric
from metrics.neural.checkpoints import Checkpoint
from metrics.registry import create_metric, metric_class

# The loss of a text that the metric cannot score.
_WORST = 1e6
_ANY_CORPUS = CorpusFacts("en", 1, "", True, True)


class MetricScorer:
    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self._name, self._options, self._metric = name, options, create_metric(name, options, _ANY_CORPUS)
        self.needs = self._metric.needs
        if self._metric.whole_corpus or self._metric.name == "judge_pairwise":
            raise InputError(f"{name} has no score for one text on its own, so it cannot guide a generator.")
        # Length has no direction; as a loss it asks for less.
        self.sign = -1 if self._metric.higher_is_better else 1

    def models(self) -> dict[str, str]:
        """By option. A default is that for English, since one short text is too little to tell a language by."""
        metric = self._metric
        if not isinstance(metric, ModelMetric) or dict(metric.options).get("endpoint"):
            return {}
        return {key: getattr(metric.options, key) or metric.default_model(key, "en") for key in metric.default_models}

    def named_models(self) -> list[str]:
        return self._metric.named_models()

    def losses(
        self, runs: Sequence[Sequence[str]], problems: Sequence[Problem], checkpoints: Mapping[str, Checkpoint]
    ) -> Floats:
        """[run, problem], for a text of each run for each problem."""
        sources = [problem.source for problem in problems]
        corpus = Corpus(
            sources,
            sources=[problem.source or problem.left for problem in problems],
            keywords=[problem.keywords for problem in problems],
            fields=[{"left": problem.left, "right": problem.right} for problem in problems],
            language="en" if self._metric.uses_models else None,
        )
        pins = self._metric.pins | {
            option: f"{name}@{checkpoints[option].revision}" for option, name in self.models().items()
        }
        self._metric = create_metric(self._name, self._options, corpus.facts, pins)
        scores = score_systems([self._metric], corpus, {str(at): [run] for at, run in enumerate(runs)})
        values = np.array([each[self._metric.name].per_item for each in scores.values()])
        return np.asarray(np.nan_to_num(self.sign * values, nan=_WORST))


class MetricConstraint(Constraint[Any]):
    metric: ClassVar[str]

    def __init__(self, name: str, options: Any) -> None:
        super().__init__(name, options)
        self._scorer = MetricScorer(self.metric, options.model_dump(exclude=set(ConstraintOptions.model_fields)))
        self.needs = {"references": "source", "keywords": "keywords"}.get(self._scorer.needs or "", "")

    def models(self) -> dict[str, str]:
        return self._scorer.models()

    def named_models(self) -> list[str]:
        return self._scorer.named_models()

    def load(self, generator: Generator[Any]) -> None:
        # A judge's answer may cost money.
        if not getattr(self.options, "endpoint", ""):
            super().load(generator)

    @property
    def limit(self) -> float | None:
        return None if self.options.threshold is None else self._scorer.sign * float(self.options.threshold)

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        return self._scorer.losses([[text] for text in texts], [problem], self.checkpoints)[:, 0]


@cache
def constraint_of_metric(name: str) -> type[MetricConstraint]:
    kind = metric_class(name)
    own: dict[str, Any] = {key: (field.annotation, field) for key, field in kind.options_type.model_fields.items()}
    own["threshold"] = float | None, Field(None, description="The worst value of the metric that is acceptable.")
    own["weight"] = own["rank"] = float, Field(1, ge=0, description="The weight of the metric's value.")
    options = create_model(f"{kind.__name__}Options", __base__=ConstraintOptions, **own)
    return type(kind.__name__, (MetricConstraint,), {"metric": name, "options_type": options, "__doc__": kind.__doc__})
