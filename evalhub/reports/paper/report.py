"""The report that gives one table for a paper: the choice of its columns and systems, and its files."""

import csv
import io
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO, NamedTuple, TypedDict

from evalhub.benchmarks.columns import Column
from evalhub.common.tables import Table
from evalhub.common.typeset.latex_text import lacks_glyphs
from evalhub.common.typeset.paper_table import Figure, PaperTable, Span
from evalhub.common.wording import counted, flag_counts, listed
from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.cells import CellDocument, Standing
from evalhub.reports.options import paper as options
from evalhub.reports.paper.caption import caption, is_ranked_by_nearness
from evalhub.reports.paper.selection import Selection, by_shown_figure, is_bold
from evalhub.reports.report import Control, Record
from evalhub.reports.systems.standings import leading, row_order, standings
from metrics.errors import InputError

# By default. So many fit a page with their intervals below them.
_MOST_SYSTEMS = 25
# More would not fit two columns of the page, even with no intervals.
_MOST_COLUMNS = 16
_WIDTHS = [("auto", "As needed"), ("one", "One column"), ("two", "Two columns")]


class PaperCell(CellDocument):
    """A leaderboard's cell, and whether the table marks it as in the best group."""

    bold: bool


class PaperDocument(TypedDict):
    """The table as JSON. It has a width if it fits a page, and else a problem."""

    systems: dict[str, dict[str, PaperCell]]
    column: str
    caption: str
    signatures: dict[str, str]
    width: Span | None
    problem: str | None


class CheckBox(NamedTuple):
    """A column or a system that can be chosen on the page."""

    # As it stands in a comma-separated list.
    value: str
    label: str
    checked: bool


def _names_in(text: str) -> list[str]:
    """Read as a line of CSV, since a system's name can hold a comma."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True)) if name.strip()]


def _quoted(name: str) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow([name])
    return line.getvalue()


def _as_text(figure: Figure) -> str:
    star = "*" if figure.bold else ""
    return f"{figure.text}{star} {figure.interval}".strip()


class Paper(BoardReport[options.Paper]):
    """A table that does not fit is still shown, so that it can be changed. Only its LaTeX is refused."""

    template = "reports/paper.html"

    def __init__(self, board: Board, options: options.Paper) -> None:
        super().__init__(board, options)
        if not board.systems or not board.columns:
            raise InputError("This needs at least 1 system and a column of scores.")
        # A paper's reader cannot look for the ratings.
        self.scope = [note.removesuffix(board.why_no_ratings).strip() for note in self.notes_on_items()]
        self.spans: Sequence[Span] = ("one", "two") if options.width == "auto" else (options.width,)

        named = [board.column(name) for name in _names_in(options.columns)]
        offered, sorter = self._standings_and_sorter(named)
        self.ordered_rows = row_order(board, sorter)
        if not is_ranked_by_nearness(sorter):
            self.ordered_rows = by_shown_figure(sorter, self.ordered_rows)
        self.selection = Selection(offered, sorter, self._shown_rows(), options.intervals, options.ranks)
        if not named:
            self.selection = self._as_many_columns_as_fit(self.selection)

        self.columns = [standing.column for standing in self.selection.standings]
        self.table = self._table_of(self.selection)
        self.layout = self.table.layout(self.spans)

    def _standings_and_sorter(self, named: list[Column]) -> tuple[list[Standing], Standing]:
        """Those of the named columns, or else of all, and the one among them that orders the rows."""
        wanted = named or self.board.columns
        ordering = [self.board.column(self.options.column)] if self.options.column else []
        offered = standings(self.board, self._with_companions([*wanted, *ordering]))
        candidates = ordering or wanted
        sorter = leading([standing for standing in offered if standing.column in candidates])
        assert sorter
        if self.options.ranks:
            # Readers take the ranks to be those of the column beside them.
            offered = [sorter, *(standing for standing in offered if standing is not sorter)]
        return offered, sorter

    def _shown_rows(self) -> list[int]:
        named = {self.board.row(name) for name in _names_in(self.options.systems)}
        if not named:
            return self.ordered_rows[:_MOST_SYSTEMS]
        return [row for row in self.ordered_rows if row in named]

    def _with_companions(self, columns: Sequence[Column]) -> list[Column]:
        """Some columns would mislead without certain others."""
        companions = [self.board.column(name) for column in columns for name in column.beside]
        return list(dict.fromkeys([*columns, *companions]))

    def _as_many_columns_as_fit(self, whole: Selection) -> Selection:
        """The first ones, and always the one that orders the rows."""
        columns = [standing.column for standing in whole.standings]

        def with_first(count: int) -> Selection:
            kept = self._with_companions([*columns[:count], whole.sorter.column])
            return replace(whole, standings=[each for each in whole.standings if each.column in kept])

        def is_too_many(count: int) -> bool:
            return self._table_of(with_first(count)).layout(self.spans) is None

        counts = range(1, min(len(columns), _MOST_COLUMNS) + 1)
        # The index of the first count that is too many is the last count that fits.
        return with_first(bisect_left(counts, True, key=is_too_many))

    def _table_of(self, selection: Selection) -> PaperTable:
        names = [self.board.systems[row].label for row in selection.rows]
        signatures = [f"{each.column.title}: {each.column.signature}" for each in selection.standings]
        return PaperTable(selection.header(), names, selection.figures(), self._caption(selection, "Bold"), signatures)

    def _caption(self, selection: Selection, best_mark: str) -> str:
        caveats = [each.column.caveat for each in selection.standings if each.column.caveat]
        return caption(selection, [*self.scope, *caveats], best_mark)

    @property
    def problem(self) -> str:
        """Why there is no LaTeX, if there is none."""
        if self.layout:
            return ""
        widest = self.spans[-1]
        if self.table.is_too_wide(widest):
            remedies = ["choose fewer columns"]
            fault = "too wide for one column of the page" if widest == "one" else "too wide for the page"
        else:
            fault = "too long for a page"
            remedies = ["choose fewer systems"]
        if self.options.intervals:
            remedies.append("leave out the intervals")
        if widest == "one":
            remedies.append("set the width to two columns")
        return f"This table is {fault}, even in 8 pt type. To make it fit, {', or '.join(remedies)}."

    def latex(self) -> str:
        """The float, with the definitions that it needs."""
        if not self.layout:
            raise InputError(self.problem)
        return self.table.latex(self.layout, f"tab:{self.board.access.benchmark.name}")

    def open(self, format_name: str) -> IO[bytes]:
        return io.BytesIO(self.latex().encode()) if format_name == "tex" else super().open(format_name)

    def document(self) -> PaperDocument:
        return PaperDocument(
            systems={self.board.labels[row]: self._cell_documents(row) for row in self.selection.rows},
            column=self.selection.sorter.column.name,
            caption=self.table.caption,
            signatures=self.signatures(),
            width=self.layout.span if self.layout else None,
            problem=self.problem or None,
        )

    def _cell_documents(self, row: int) -> dict[str, PaperCell]:
        cells = {standing.column.name: standing.cells[row] for standing in self.selection.standings}
        return {name: {**cell.document(), "bold": is_bold(cell)} for name, cell in cells.items()}

    def records(self) -> Iterator[Record]:
        for row in self.selection.rows:
            for standing in self.selection.standings:
                cell = standing.cells[row]
                yield {
                    "system": self.board.labels[row],
                    "column": standing.column.name,
                    "value": cell.value,
                    "low": cell.low,
                    "high": cell.high,
                    "adjusted": cell.adjusted,
                    "adjusted_low": cell.adjusted_low,
                    "adjusted_high": cell.adjusted_high,
                    "n": cell.n,
                    "bold": is_bold(cell),
                    "best_rank": cell.best_rank,
                    "worst_rank": cell.worst_rank,
                    "signature": standing.column.signature,
                }

    def tables(self) -> list[Table]:
        rows = []
        for name, figures in zip(self.table.names, self.table.figures, strict=True):
            rows.append([name, *(_as_text(figure) for figure in figures)])
        return [Table(self.table.header, rows)]

    def findings(self) -> list[str]:
        """The caption, for where there is no bold type."""
        return [self._caption(self.selection, "A star")]

    def footnotes(self) -> list[str]:
        """For the author. What the paper's readers must know is in the caption."""
        notes = [self.problem] if self.problem else []
        left_out = [column.title for column in self.board.columns if column not in self.columns]
        if left_out and not self.options.columns:
            notes.append(f"Left out for want of room: {listed(left_out)}. You can choose the columns.")
        if len(self.selection.rows) < len(self.board.systems) and not self.options.systems:
            notes.append(f"These are the first {counted(_MOST_SYSTEMS, 'system')}. You can choose the systems.")
        if foreign := [text for text in [*self.table.names, *self.table.header] if lacks_glyphs(text)]:
            notes.append(
                f"pdfLaTeX lacks some characters of {listed(foreign)}, and shows each by its number. "
                "XeLaTeX or LuaLaTeX sets them, with a font that has them."
            )
        for standing in self.selection.standings:
            flagged = [
                f"{name} ({', '.join(flag_counts(cell.flags, cell.n or 0))})"
                for name, cell in zip(self.table.names, self.selection.cells(standing), strict=True)
                if cell.flags
            ]
            if flagged:
                notes.append(f"The table does not show these flags on {standing.column.title}: {listed(flagged)}.")
        return notes

    def controls(self) -> list[Control]:
        ordering = self.selection.sorter.column.name if self.options.column else ""
        choices = [("", "Automatic"), *((column.name, column.title) for column in self.board.columns)]
        return [
            Control("column", "Order by", ordering, choices),
            Control("width", "Width", self.options.width, _WIDTHS),
        ]

    def context(self) -> dict[str, object]:
        labels = {row: self.board.systems[row].label for row in self.ordered_rows}
        columns = [CheckBox(_quoted(each.name), each.title, each in self.columns) for each in self.board.columns]
        systems = [CheckBox(_quoted(label), label, row in self.selection.rows) for row, label in labels.items()]
        return {
            "check_boxes": {"columns": columns, "systems": systems},
            "switches": {"intervals": self.options.intervals, "ranks": self.options.ranks},
            "paper_table": self.table,
            "layout": self.layout,
            "latex": self.latex() if self.layout else "",
            "problem": self.problem,
            "tables": self.tables(),
        }
