"""The list of a benchmark's items, and one item with its outputs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.columns import Column
from evalhub.common.figures import shown
from evalhub.reports.board import Board
from evalhub.reports.browse import OutputDocument, describe_items, find_items, outputs_for
from evalhub.reports.sources import sources_file
from evalhub.reports.views.pills import pills_context

_ITEMS_A_PAGE = 25


class _ShownScore(NamedTuple):
    column: Column
    value: str
    flags: Sequence[str]


class _ShownOutput(NamedTuple):
    """One system's card. Its parts are lists, because a template's `.items` would find a user's key of that name."""

    system: str
    # Each sample's name and text.
    samples: list[tuple[str, str]]
    scores: list[_ShownScore]
    # What a judge said, with its column.
    explanations: list[tuple[Column, str]]


@benchmark_page()
def items(request: HttpRequest, access: Access) -> HttpResponseBase:
    """A page of the items that a search finds. With `format` in its address, a file of all the sources."""
    if format_name := request.GET.get("format"):
        return sources_file(access, format_name)
    query = request.GET.get("q", "").strip()
    page = Paginator(find_items(access, query), _ITEMS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "access": access,
        "query": query,
        "page": page,
        "items": describe_items(access, list(page)),
        **pills_context("outputs", access),
    }
    return render(request, "reports/items.html", context)


@benchmark_page()
def item(request: HttpRequest, access: Access, number: int) -> HttpResponse:
    """Items are numbered from 1, in the order of their file."""
    found = get_object_or_404(access.benchmark.items, position=number - 1)
    board = Board(access)
    columns = {column.name: column for column in board.columns}
    (described,) = describe_items(access, [found])
    references = described["references"] or {}
    fields = described["fields"] or {}
    context = {
        "access": access,
        "item": described,
        "outputs": [_shown_output(output, columns) for output in outputs_for(board, found)],
        # As lists, for the same reason as an output's parts.
        "references": list(references.items()),
        "fields": list(fields.items()),
    }
    return render(request, "reports/item.html", context)


def _shown_output(output: OutputDocument, columns: Mapping[str, Column]) -> _ShownOutput:
    scores = []
    for name, value in output["scores"].items():
        column = columns[name]
        scores.append(_ShownScore(column, shown(value, column.decimals), output["flags"].get(name, ())))
    explanations = [(columns[name], text) for name, text in output["explanations"].items()]
    return _ShownOutput(output["system"], list(output["samples"].items()), scores, explanations)
