"""Reports that list single outputs: a page at a time on a screen, and all of them in a file."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from copy import copy
from typing import IO, Any, NotRequired, TypedDict

from django.core.paginator import Page, Paginator

from evalhub.common.tables import json_text, new_file
from evalhub.reports.board_report import BoardReport, OptionsT
from evalhub.reports.report import Record
from metrics.errors import InputError

WITHHELD = "These are withheld from all but the benchmark's members."
# Markdown and LaTeX are laid out in memory.
_MOST_TYPESET = 50_000


class PageDocument(TypedDict):
    """What the JSON holds before its "outputs"."""

    # How many outputs a search found.
    total: NotRequired[int]
    page: int
    pages: int
    signatures: dict[str, str]


class PagedOutputs(BoardReport[OptionsT]):
    """A report whose options have a `page`. Where none is given, a file holds every page."""

    page: "Page[int]"

    @abstractmethod
    def each_output(self) -> Iterator[Record]:
        """The outputs on the page, as JSON."""

    @abstractmethod
    def output_count(self) -> int:
        """At most so many are on the page."""

    def visible_rows(self, label: str) -> list[int]:
        """The board's rows whose outputs the viewer sees: that system's, or with "" all in order of name."""
        board = self.board
        if label:
            chosen = [board.row(label)]
        else:
            chosen = sorted(range(len(board.systems)), key=lambda row: board.labels[row])
        rows = [row for row in chosen if board.access.sees_outputs_of(board.systems[row])]
        if chosen and not rows:
            raise InputError(WITHHELD)
        return rows

    def about(self) -> PageDocument:
        """What the JSON holds besides the outputs."""
        return PageDocument(page=self.page.number, pages=self.page.paginator.num_pages, signatures=self.signatures())

    def document(self) -> Mapping[str, Any]:
        return {**self.about(), "outputs": list(self.each_output())}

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
        if format_name == "json":
            return self._json_file()
        return super().open(format_name)

    def _on_one_page(self) -> "PagedOutputs[OptionsT]":
        whole = copy(self)
        pages = self.page.paginator
        whole.page = Paginator(pages.object_list, pages.count).page(1)
        return whole

    def _json_file(self) -> IO[bytes]:
        """The document, written one output at a time."""
        with new_file() as file:
            opening = json_text({**self.about(), "outputs": []}).removesuffix("]}")
            file.write(opening.encode())
            for index, found in enumerate(self.each_output()):
                separator = ", " if index else ""
                file.write((separator + json_text(found)).encode())
            file.write(b"]}")
        return file
