"""What a screen shows: texts and context, in one shape for work, checks and the tutorial."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, cast

from annotation.design import Design
from annotation.models import Assignment
from evalhub.benchmarks.models import Item, ItemReferences, Output, ReferenceVersion
from metrics.rubrics import context_text

# How many screens an owner's preview has.
PREVIEWED = 3


class ShownScreen(TypedDict):
    """All that the browser is told of a screen, beside the keys that the protocol adds for its script."""

    id: str
    texts: list[str]
    context: dict[str, str]


def shown_screen(design: Design, key: str, texts: Sequence[str], context: Mapping[Any, str]) -> ShownScreen:
    """`texts` are in the order in which the rater sees them."""
    shown_context = {part: context.get(part, "") for part in design.contexts}
    screen = ShownScreen(id=key, texts=list(texts), context=shown_context)
    return cast(ShownScreen, {**screen, **design.rating_protocol.screen_details(texts)})


def contexts_of(benchmark_id: int, design: Design, positions: Sequence[int]) -> dict[int, dict[str, str]]:
    """For each of these items, the text of each part of the context that the design shows."""
    contexts = {position: dict.fromkeys(design.contexts, "") for position in positions}
    field_of_part = {"source": "source", "left": design.left_field, "right": design.right_field}
    if parts := field_of_part.keys() & design.contexts:
        items = Item.objects.filter(benchmark=benchmark_id, position__in=positions)
        for position, source, fields in items.values_list("position", "source", "fields"):
            for part in parts:
                contexts[position][part] = context_text(field_of_part[part], source, fields)
    if "reference" in design.contexts:
        newest = ReferenceVersion.objects.filter(benchmark=benchmark_id).order_by("-number")[:1]
        rows = ItemReferences.objects.filter(version__in=newest, position__in=positions)
        for position, texts in rows.values_list("position", "texts"):
            contexts[position]["reference"] = next((text for text in texts if text), "")
    return contexts


def texts_of(assignment: Assignment) -> list[str]:
    """In their stored order, and not in that in which the rater saw them."""
    if not assignment.screen:
        return list(assignment.check_details["texts"])
    return output_texts(assignment.screen.outputs)


def output_texts(groups: Sequence[Sequence[int]]) -> list[str]:
    """The text of each group of outputs, all of which have the same."""
    keys = [group[0] for group in groups]
    texts = dict(Output.objects.filter(pk__in=keys).order_by().values_list("pk", "text"))
    return [texts[key] for key in keys]
