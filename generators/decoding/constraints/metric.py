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
# A stand-in, under which any metric can be created before there are texts.
_ANY_CORPUS = CorpusFacts("en", reference_count=1, reference_digest="", has_keywords=True, has_sources=True)
# The field of a problem that stands for what a metric needs.
_PROBLEM_FIELDS = {"references": "source", "keywords": "keywords"}


class MetricScorer:
    """Scores single texts under a metric, as losses: the sign is turned where higher is better."""

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self._name = name
        self._options = options
        self._metric = create_metric(name, options, _ANY_CORPUS)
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
        """The models that the metric's options ask for by name."""
        return self._metric.named_models()

    def text_losses(self, problem: Problem, texts: Sequence[str], checkpoints: Mapping[str, Checkpoint]) -> Floats:
        """The loss of each of several texts for one problem."""
        return self.losses([[text] for text in texts], [problem], checkpoints)[:, 0]

    def losses(
        self, runs: Sequence[Sequence[str]], problems: Sequence[Problem], checkpoints: Mapping[str, Checkpoint]
    ) -> Floats:
        """[run, problem] losses, where each run has a text for each problem."""
        references = [problem.source for problem in problems]
        corpus = Corpus(
            references,
            sources=[problem.source or problem.left for problem in problems],
            keywords=[problem.keywords for problem in problems],
            fields=[{"left": problem.left, "right": problem.right} for problem in problems],
            language="en" if self._metric.uses_models else None,
        )
        pins = dict(self._metric.pins)
        for option, name in self.models().items():
            pins[option] = f"{name}@{checkpoints[option].revision}"
        self._metric = create_metric(self._name, self._options, corpus.facts, pins)
        systems = {str(number): [run] for number, run in enumerate(runs)}
        scores = score_systems([self._metric], corpus, systems)
        values = np.array([by_metric[self._metric.name].per_item for by_metric in scores.values()])
        return np.asarray(np.nan_to_num(self.sign * values, nan=_WORST))


class MetricConstraint(Constraint[Any]):
    """The base of the classes that `constraint_of_metric` makes. Its threshold is in the metric's own units."""

    metric: ClassVar[str]

    def __init__(self, name: str, options: Any) -> None:
        super().__init__(name, options)
        metric_options = options.model_dump(exclude=set(ConstraintOptions.model_fields))
        self._scorer = MetricScorer(self.metric, metric_options)
        self.needs = _PROBLEM_FIELDS.get(self._scorer.needs or "", "")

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
        return self._scorer.text_losses(problem, texts, self.checkpoints)


@cache
def constraint_of_metric(name: str) -> type[MetricConstraint]:
    """A constraint class for the metric, whose options are the metric's together with those of any constraint."""
    metric = metric_class(name)
    fields: dict[str, Any] = {key: (field.annotation, field) for key, field in metric.options_type.model_fields.items()}
    fields["threshold"] = (float | None, Field(None, description="The worst value of the metric that is acceptable."))
    fields["weight"] = (float, Field(1, ge=0, description="The weight of the metric's value in the energy."))
    fields["rank"] = (float, Field(1, ge=0, description="The weight of the metric's value when texts are ranked."))
    options_type = create_model(f"{metric.__name__}Options", __base__=ConstraintOptions, **fields)
    attributes = {"metric": name, "options_type": options_type, "__doc__": metric.__doc__}
    return type(metric.__name__, (MetricConstraint,), attributes)
