"""What the browser is told about a screen: texts and context, in one shape for work, checks and the tutorial."""

from collections.abc import Mapping, Sequence
from typing import Any

from annotation.campaigns.design import Design
from annotation.models import Assignment, Campaign
from annotation.rating.queries import output_texts
from evalhub.benchmarks.models import Item, ItemReferences, ReferenceVersion
from metrics.pieces import pieces
from metrics.rubrics import context_text

PREVIEWED = 3


def contexts_of(benchmark: int, design: Design, positions: Sequence[int]) -> dict[int, dict[str, str]]:
    contexts: dict[int, dict[str, str]] = {position: dict.fromkeys(design.contexts, "") for position in positions}
    fields = {"source": "source", "left": design.left_field, "right": design.right_field}
    if parts := fields.keys() & design.contexts:
        items = Item.objects.filter(benchmark=benchmark, position__in=positions)
        for position, source, others in items.values_list("position", "source", "fields"):
            contexts[position] |= {part: context_text(fields[part], source, others) for part in parts}
    if "reference" in design.contexts:
        newest = ReferenceVersion.objects.filter(benchmark=benchmark).order_by("-number")[:1]
        rows = ItemReferences.objects.filter(version__in=newest, position__in=positions)
        for position, texts in rows.values_list("position", "texts"):
            contexts[position]["reference"] = next(filter(None, texts), "")
    return contexts


def screen(design: Design, key: str, texts: Sequence[str], context: Mapping[Any, str]) -> dict[str, Any]:
    shown = {"id": key, "texts": list(texts), "context": {part: context.get(part, "") for part in design.contexts}}
    return shown | ({"pieces": pieces(texts[0])} if design.asking.marks else {})


def texts_of(assignment: Assignment) -> list[str]:
    """In the task's order, which is not the screen's."""
    if not assignment.task:
        return list((assignment.check_of or {})["texts"])
    return output_texts([group[0] for group in assignment.task.outputs])


def screen_of(campaign: Campaign, assignment: Assignment) -> dict[str, Any]:
    design, check, texts = campaign.design, assignment.check_of or {}, texts_of(assignment)
    if "gold" in check:
        context: Mapping[Any, str] = design.gold[check["gold"]].context
    else:
        position = assignment.task.position if assignment.task else check["position"]
        context = contexts_of(campaign.pool.benchmark_id, design, [position])[position]
    return screen(design, str(assignment.pk), [texts[index] for index in assignment.order], context)


def sample_screens(campaign: Campaign) -> list[dict[str, Any]]:
    """For the owner's preview."""
    tasks = campaign.tasks.order_by("place")[:PREVIEWED]
    return [screen_of(campaign, Assignment(task=task, order=list(range(len(task.outputs))))) for task in tasks]
