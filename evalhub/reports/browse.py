"""Items with their outputs and scores, as far as the viewer may see them."""

from typing import IO, Any

from django.db.models import Q, QuerySet
from django.http import FileResponse

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.models import Benchmark, Item, Output
from evalhub.common.pages import download
from evalhub.common.tables import Export, fits_a_line, json_text, new_file, table_file
from evalhub.reports.board import Board
from evalhub.reports.text_search import containing
from metrics.errors import InputError
from metrics.stats.floats import or_none

_ITEMS_AT_ONCE = 500


def find_items(access: Access, query: str) -> QuerySet[Item]:
    items = access.benchmark.items.all()
    return items.filter(Q(key=query) | containing("source", query)) if query else items


def sources_file(access: Access, format_name: str) -> FileResponse:
    """Teams translate this file, so a format that would alter a source is refused."""
    benchmark = access.benchmark
    if format_name == "txt":
        file = _sources_as_lines(benchmark)
    else:
        header = ["id", "source", "keywords"] if benchmark.has_keywords else ["id", "source"]
        items = benchmark.items.values_list("key", "source", "keywords").iterator(_ITEMS_AT_ONCE)
        rows = ([key, source, _keywords_cell(keywords)][: len(header)] for key, source, keywords in items)
        file = table_file(Export(header, rows, verbatim=["source", "keywords"]), format_name)
    return download(file, f"{benchmark.name}-sources.{format_name}")


def _sources_as_lines(benchmark: Benchmark) -> IO[bytes]:
    with new_file() as file:
        for key, source in benchmark.items.values_list("key", "source").iterator(_ITEMS_AT_ONCE):
            if not fits_a_line(source):
                raise InputError(
                    f"The source of id {key!r} has a line break or a byte-order mark, which plain text cannot hold. "
                    "Choose JSON Lines (jsonl)."
                )
            file.write(f"{source}\n".encode())
    return file


def _keywords_cell(keywords: list[str]) -> str:
    """With commas between them; or spelled as a JSON list, where that would be read as other keywords."""
    joined = ", ".join(keywords)
    is_ambiguous = joined.startswith("[") or any("," in keyword for keyword in keywords)
    return json_text(keywords) if is_ambiguous else joined


def references_of(access: Access, items: list[Item]) -> dict[int, dict[str, str]]:
    """By position, then by set. Empty where the viewer may not see them."""
    if not access.sees_references:
        return {}
    version = access.benchmark.current_references()
    rows = version.rows.filter(position__in=[item.position for item in items]).values_list("position", "texts")
    return {
        position: {name: text for name, text in zip(version.set_names, texts, strict=True) if text.strip()}
        for position, texts in rows
    }


def describe_items(access: Access, items: list[Item]) -> list[dict[str, Any]]:
    references = references_of(access, items)
    return [
        {
            "number": item.position + 1,
            "id": item.key,
            "source": item.source,
            "keywords": item.keywords,
            "references": references.get(item.position, {}) if access.sees_references else None,
            "fields": item.fields if access.sees_references else None,
        }
        for item in items
    ]


def outputs_for(board: Board, item: Item) -> list[dict[str, Any]]:
    systems = {
        row: system for row, system in enumerate(board.systems) if not board.access.hidden_items(system)[item.position]
    }
    values = {column.name: column.at(item.position) for column in board.columns if board.sees_items_of(column)}
    remarks = {column.name: column.remarks_at(item.position) for column in board.columns if column.name in values}
    texts: dict[int, list[Output]] = {}
    for output in Output.objects.filter(system__in=systems.values(), position=item.position).order_by("sample"):
        texts.setdefault(output.system_id, []).append(output)
    return [
        {
            "system": system.label,
            "samples": {system.samples[output.sample]: output.text for output in texts[system.pk]},
            "scores": {name: or_none(column[row]) for name, column in values.items()},
            "flags": {name: said[row][0] for name, said in remarks.items() if row in said and said[row][0]},
            "explanations": {name: said[row][1] for name, said in remarks.items() if row in said and said[row][1]},
        }
        for row, system in systems.items()
        if system.pk in texts
    ]
