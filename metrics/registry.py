"""Metrics by name. A metric's module is imported only when the metric is asked for."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from metrics.base import Metric, parse_options
from metrics.corpus import CorpusFacts
from metrics.errors import InputError

_BUILT_IN = {
    "bleu": "metrics.overlap.bleu:Bleu",
    "chrf": "metrics.overlap.chrf:Chrf",
    "chrf++": "metrics.overlap.chrf:ChrfPlusPlus",
    "ter": "metrics.overlap.ter:Ter",
    "rouge1": "metrics.overlap.rouge:Rouge1",
    "rouge2": "metrics.overlap.rouge:Rouge2",
    "rougeL": "metrics.overlap.rouge:RougeL",
    "rougeLsum": "metrics.overlap.rouge:RougeLsum",
    "meteor": "metrics.overlap.meteor:Meteor",
    "cider": "metrics.overlap.cider:Cider",
    "coverage": "metrics.overlap.coverage:Coverage",
    "distinct1": "metrics.overlap.diversity:Distinct1",
    "distinct2": "metrics.overlap.diversity:Distinct2",
    "distinct3": "metrics.overlap.diversity:Distinct3",
    "self_bleu": "metrics.overlap.self_bleu:SelfBleu",
    "repetition": "metrics.overlap.diversity:Repetition",
    "section_order": "metrics.overlap.sections:SectionOrder",
    "section_lengths": "metrics.overlap.sections:SectionLengths",
    "length": "metrics.overlap.length:Length",
    "bertscore": "metrics.neural.bertscore:BertScore",
    "bleurt": "metrics.neural.bleurt:Bleurt",
    "usim": "metrics.neural.similarity:Usim",
    "wsim": "metrics.neural.similarity:Wsim",
    "wmd": "metrics.neural.similarity:Wmd",
    "acceptability": "metrics.neural.attributes:Acceptability",
    "formality": "metrics.neural.attributes:Formality",
    "classifier": "metrics.neural.attributes:Attribute",
    "joint": "metrics.neural.joint:Joint",
    "perplexity": "metrics.neural.perplexity:Perplexity",
    "perplexity_given_source": "metrics.neural.perplexity:PerplexityGivenSource",
    "coherence_left": "metrics.neural.coherence:LeftCoherence",
    "coherence_right": "metrics.neural.coherence:RightCoherence",
    "coherence_overall": "metrics.neural.coherence:OverallCoherence",
    "bridge_coherence": "metrics.neural.bridge:BridgeCoherence",
    "nli": "metrics.neural.nli:Nli",
    "mauve": "metrics.neural.mauve:Mauve",
    "judge": "metrics.judge.pointwise:Judge",
    "judge_pairwise": "metrics.judge.pairwise:PairwiseJudge",
}
# The default metrics of a benchmark, by its task.
TASK_METRICS: dict[str, tuple[str, ...]] = {
    "general": ("bleu", "chrf", "ter", "rouge1", "rouge2", "rougeL", "coverage", "length"),
    "translation": ("bleu", "chrf", "ter", "length"),
    "summarization": ("rouge1", "rouge2", "rougeL", "rougeLsum", "bleu", "chrf", "meteor", "length"),
    "data-to-text": ("bleu", "chrf++", "ter", "meteor", "rougeL", "cider", "coverage", "length"),
    "style-transfer": ("bleu", "chrf", "meteor", "rougeL", "length"),
    "open-ended": ("coverage", "distinct1", "distinct2", "distinct3", "self_bleu", "repetition", "length"),
}
# From about this many words on, sacrebleu's beam adds a point or more to TER.
_LONGEST_FOR_TER = 200


@cache
def _plug_ins() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group="evalhub.metrics")}


def metric_names() -> list[str]:
    """The built-in metrics, then those of installed plug-ins."""
    return list(_BUILT_IN | _plug_ins())


def metric_class(name: str) -> type[Metric[Any]]:
    """The metric of that name, in upper or lower case."""
    # Finding the plug-ins reads every installed package's metadata, so a built-in metric does without.
    target = _target_of(name, _BUILT_IN) or _target_of(name, _plug_ins())
    if target is None:
        raise InputError(f"There is no metric {name!r}. The metrics are {', '.join(metric_names())}.")
    found: type[Metric[Any]] = resolve_name(target)
    return found


def _target_of(name: str, targets: Mapping[str, str]) -> str | None:
    for candidate, target in targets.items():
        if candidate.lower() == name.lower():
            return target
    return None


def default_metrics(facts: CorpusFacts, task: str = "general") -> list[str]:
    """Those of the task's metrics that the items allow. Items with no references get the open-ended ones."""
    if task not in TASK_METRICS:
        raise InputError(f"There is no task {task!r}. The tasks are {', '.join(TASK_METRICS)}.")
    names = TASK_METRICS[task if facts.reference_count else "open-ended"]
    if (facts.reference_length or 0) > _LONGEST_FOR_TER:
        names = tuple(name for name in names if name != "ter")
    return [name for name in names if facts.provides(metric_class(name).needs)]


def create_metric(
    name: str, options: Mapping[str, Any], facts: CorpusFacts, pins: Mapping[str, Any] | None = None
) -> Metric[Any]:
    """A metric, from a user's raw options. With an earlier run's `pins`, it uses the same models as that run."""
    kind = metric_class(name)
    metric = kind(parse_options(kind.options_type, options, kind.name), facts)
    if not facts.provides(metric.needs):
        message = f"{kind.name} needs {metric.needs}, and no item has any."
        if "against" in kind.options_type.model_fields:
            message += f" Its option {kind.name}.against can change that."
        raise InputError(message)
    metric.pins = dict(pins or {})
    return metric


def create_metrics(
    names: Iterable[str], options: Mapping[str, Mapping[str, Any]], facts: CorpusFacts
) -> list[Metric[Any]]:
    """Each of those metrics once, with the options that stand under its name."""
    chosen = dict.fromkeys(metric_class(name).name for name in names)
    by_name = {metric_class(name).name: values for name, values in options.items()}
    for name in by_name:
        if name not in chosen:
            raise InputError(f"Options were set for {name}, which is not among the metrics: {', '.join(chosen)}.")
    return [create_metric(name, by_name.get(name, {}), facts) for name in chosen]


def parse_settings(assignments: Iterable[str]) -> dict[str, dict[str, str]]:
    """Options by metric, from assignments such as `bleu.lowercase=true`."""
    options: dict[str, dict[str, str]] = {}
    for assignment in assignments:
        target, equals, value = assignment.partition("=")
        name, dot, option = target.strip().partition(".")
        if not (equals and dot):
            raise InputError(f"{assignment!r} should look like metric.option=value, such as bleu.lowercase=true.")
        options.setdefault(metric_class(name).name, {})[option] = value.strip()
    return options
