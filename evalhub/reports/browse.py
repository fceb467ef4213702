"""Items with their outputs and scores, as far as the viewer may see them."""

from collections.abc import Sequence
from typing import Any, TypedDict

from django.db.models import Q, QuerySet

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Item, Output, System
from evalhub.reports.board import Board
from evalhub.reports.text_search import containing
from metrics.stats.floats import or_none


class ItemDocument(TypedDict):
    """An item. Its references and fields are None where the viewer may not see them."""

    number: int
    id: str
    source: str
    keywords: list[str]
    references: dict[str, str] | None
    # Whatever its file had in further columns.
    fields: dict[str, Any] | None


class OutputDocument(TypedDict):
    """One system's texts for an item, by sample, and what each column says of them."""

    system: str
    samples: dict[str, str]
    scores: dict[str, float | None]
    flags: dict[str, list[str]]
    explanations: dict[str, str]


def find_items(access: Access, query: str) -> QuerySet[Item]:
    """The item with this id, and those whose source holds it. An empty query finds all."""
    items = access.benchmark.items.all()
    return items.filter(Q(key=query) | containing("source", query)) if query else items


def references_of(access: Access, items: list[Item]) -> dict[int, dict[str, str]]:
    """The items' references by position, then by set. Empty where the viewer may not see them."""
    if not access.sees_references:
        return {}
    version = access.benchmark.current_references()
    rows = version.rows.filter(position__in=[item.position for item in items])
    references = {}
    for position, texts in rows.values_list("position", "texts"):
        named = zip(version.set_names, texts, strict=True)
        references[position] = {name: text for name, text in named if text.strip()}
    return references


def describe_items(access: Access, items: list[Item]) -> list[ItemDocument]:
    """With one query for the references of all."""
    references = references_of(access, items)
    return [
        ItemDocument(
            number=item.position + 1,
            id=item.key,
            source=item.source,
            keywords=item.keywords,
            references=references.get(item.position, {}) if access.sees_references else None,
            fields=item.fields if access.sees_references else None,
        )
        for item in items
    ]


def outputs_for(board: Board, item: Item) -> list[OutputDocument]:
    """Of every system that has an output for the item which the viewer may see."""
    position = item.position
    visible = {
        row: system for row, system in enumerate(board.systems) if not board.access.hidden_items(system)[position]
    }
    stored: dict[int, list[Output]] = {}
    for output in Output.objects.filter(system__in=visible.values(), position=position).order_by("sample"):
        stored.setdefault(output.system_id, []).append(output)

    documents = {}
    for row, system in visible.items():
        if system.pk in stored:
            samples = {system.samples[output.sample]: output.text for output in stored[system.pk]}
            documents[row] = OutputDocument(system=system.label, samples=samples, scores={}, flags={}, explanations={})
    for column in board.columns:
        if board.sees_items_of(column):
            _add_scores(documents, column, position)
    return list(documents.values())


def _add_scores(documents: dict[int, OutputDocument], column: Column, position: int) -> None:
    scores = column.at(position)
    remarks = column.remarks_at(position)
    for row, document in documents.items():
        document["scores"][column.name] = or_none(scores[row])
        flags, explanation = remarks.get(row, ([], ""))
        if flags:
            document["flags"][column.name] = flags
        if explanation:
            document["explanations"][column.name] = explanation


def first_samples(systems: Sequence[System], positions: Sequence[int]) -> dict[tuple[int, int], str]:
    """The texts of those systems for those items, by the system's key and the item's position."""
    # The first sample comes last, and so replaces the others.
    outputs = Output.objects.filter(system__in=systems, position__in=positions).order_by("-sample")
    return {(system, position): text for system, position, text in outputs.values_list("system", "position", "text")}
