"""Reports that list single outputs: a page at a time on a screen, and all of them in a file."""

from abc import abstractmethod
from collections.abc import Iterator
from copy import copy
from typing import IO, Any

from django.core.paginator import Page, Paginator

from evalhub.common.tables import json_text, new_file
from evalhub.reports.board_report import BoardReport, OptionsT
from metrics.errors import InputError

WITHHELD = "These are withheld from all but the benchmark's members."
# Markdown and LaTeX are laid out in memory.
_MOST_TYPESET = 50_000


class PagedOutputs(BoardReport[OptionsT]):
    """Its options have a `page`. Without one, a file holds every page."""

    page: "Page[int]"

    @abstractmethod
    def each_output(self) -> Iterator[dict[str, Any]]:
        """Those of the page."""

    @abstractmethod
    def output_count(self) -> int:
        """At most so many are on the page."""

    def visible_rows(self, label: str) -> list[int]:
        """The board's rows whose outputs the viewer sees: that system's, or with "" all in order of name."""
        systems = self.board.systems
        chosen = [self.board.row(label)] if label else sorted(range(len(systems)), key=lambda row: systems[row].label)
        rows = [row for row in chosen if self.board.access.sees_outputs_of(systems[row])]
        if chosen and not rows:
            raise InputError(WITHHELD)
        return rows

    def about(self) -> dict[str, Any]:
        """What the JSON holds besides the outputs."""
        return {"page": self.page.number, "pages": self.page.paginator.num_pages, "signatures": self.signatures()}

    def document(self) -> dict[str, Any]:
        return self.about() | {"outputs": list(self.each_output())}

    def open(self, format_name: str) -> IO[bytes]:
        if self.page.paginator.num_pages > 1 and "page" not in self.options.model_fields_set:
            return self._on_one_page().open_page(format_name)
        return self.open_page(format_name)

    def open_page(self, format_name: str) -> IO[bytes]:
        """A file of this page alone."""
        if format_name in ("md", "tex") and self.output_count() > _MOST_TYPESET:
            raise InputError(
                f"Markdown and LaTeX hold up to {_MOST_TYPESET:,} outputs, and there are {self.output_count():,}. "
                "Ask for fewer, or choose JSON Lines (jsonl)."
            )
        return self._json_file() if format_name == "json" else super().open(format_name)

    def _on_one_page(self) -> "PagedOutputs[OptionsT]":
        whole = copy(self)
        pages = self.page.paginator
        whole.page = Paginator(pages.object_list, pages.count).page(1)
        return whole

    def _json_file(self) -> IO[bytes]:
        """The document, written one output at a time."""
        with new_file() as file:
            file.write(json_text(self.about() | {"outputs": []}).removesuffix("]}").encode())
            for index, found in enumerate(self.each_output()):
                separator = ", " if index else ""
                file.write((separator + json_text(found)).encode())
            file.write(b"]}")
        return file
