"""A benchmark's sources as a file, from which a team makes its outputs."""

from typing import IO

from django.http import FileResponse

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.models import Benchmark
from evalhub.common.pages import download
from evalhub.common.tables import Export, fits_a_line, json_text, new_file, table_file
from metrics.errors import InputError

_ITEMS_AT_ONCE = 500


def sources_file(access: Access, format_name: str) -> FileResponse:
    """Teams translate this file, so a format that would alter a source is refused."""
    benchmark = access.benchmark
    if format_name == "txt":
        file = _sources_as_lines(benchmark)
    else:
        file = table_file(_sources_as_table(benchmark), format_name)
    return download(file, f"{benchmark.name}-sources.{format_name}")


def _sources_as_table(benchmark: Benchmark) -> Export:
    items = benchmark.items.values_list("key", "source", "keywords").iterator(_ITEMS_AT_ONCE)
    if not benchmark.has_keywords:
        return Export(["id", "source"], ([key, source] for key, source, _ in items), verbatim=["source"])
    rows = ([key, source, _keywords_cell(keywords)] for key, source, keywords in items)
    return Export(["id", "source", "keywords"], rows, verbatim=["source", "keywords"])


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
