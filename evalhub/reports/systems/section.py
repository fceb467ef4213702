"""One table of a leaderboard: on all the items, on a slice of them, or their macro-average."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypedDict

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from evalhub.common.figures import shown
from evalhub.common.tables import Table
from evalhub.common.wording import flag_counts
from evalhub.reports.board import Board
from evalhub.reports.cells import Cell, CellDocument, NewDocumentsDocument, Standing
from evalhub.reports.report import Record
from evalhub.reports.systems.standings import row_order

# A bar spans this much of its picture's width of 100, after the margin.
_BAR_MARGIN = 2
_BAR_WIDTH = 96


class SignedCell(CellDocument):
    """A cell with the signature of its column."""

    signature: str


class ColumnDocument(TypedDict):
    """What a column is, and what its ranks rest on."""

    title: str
    kind: str
    signature: str
    higher_is_better: bool | None
    libraries: list[str]
    item_adjusted_ranks: bool
    documents: int | None
    new_documents: NewDocumentsDocument | None
    covers_raters: bool


class SectionDocument(TypedDict):
    """One table as JSON. The cells go by system, then by column."""

    systems: dict[str, dict[str, SignedCell]]
    columns: dict[str, ColumnDocument]
    item_count: int


@dataclass
class Section:
    """The standings of a leaderboard's columns on one set of items."""

    board: Board
    # Empty for the only table.
    title: str
    standings: list[Standing]
    # The one among them that orders the rows.
    sorter: Standing | None
    item_count: int

    @property
    def rows(self) -> list[int]:
        """The board's rows, best first."""
        return row_order(self.board, self.sorter)

    def document(self) -> SectionDocument:
        """With the systems in their order."""
        return SectionDocument(
            systems={self.board.labels[row]: self._cell_documents(row) for row in self.rows},
            columns={standing.column.name: _column_document(standing) for standing in self.standings},
            item_count=self.item_count,
        )

    def _cell_documents(self, row: int) -> dict[str, SignedCell]:
        return {
            standing.column.name: {**standing.cells[row].document(), "signature": standing.column.signature}
            for standing in self.standings
        }

    def records(self, row: int) -> Iterator[Record]:
        """One system's, for each column. They have the adjusted figures if any column has."""
        any_adjusted = any(standing.adjusted for standing in self.standings)
        for standing in self.standings:
            cell = standing.cells[row]
            record: dict[str, object] = {
                "column": standing.column.name,
                "value": cell.value,
                "low": cell.low,
                "high": cell.high,
                "rank": cell.rank,
                "cluster": cell.cluster,
                "n": cell.n,
                "spread": cell.spread,
                "best_rank": cell.best_rank,
                "worst_rank": cell.worst_rank,
                "signature": standing.column.signature,
            }
            if any_adjusted:
                record.update(adjusted=cell.adjusted, adjusted_low=cell.adjusted_low, adjusted_high=cell.adjusted_high)
            yield record

    def table(self, names: list[str]) -> Table:
        """`names` are the systems', by row."""
        has_clusters = self.sorter is not None and self.sorter.test == "wilcoxon"
        header = ["System", "Rank", "Cluster"] if has_clusters else ["System", "Rank"]
        for standing in self.standings:
            mark = "*" if standing.adjusted else ""
            header.append(standing.column.directed_title + mark)
        rows = []
        for row in self.rows:
            texts = [names[row], self.sorter.cells[row].ranks if self.sorter else ""]
            if self.sorter and has_clusters:
                texts.append(str(self.sorter.cells[row].cluster or ""))
            texts += [self._text(standing.cells[row], standing.column.decimals) for standing in self.standings]
            rows.append(texts)
        return Table(header, rows, self.title)

    def _text(self, cell: Cell, decimals: int) -> str:
        return ", ".join([cell.text(decimals), *self._remarks(cell, decimals), *flag_counts(cell.flags, cell.n or 0)])

    def _remarks(self, cell: Cell, decimals: int) -> list[str]:
        remarks = []
        if cell.adjusted is not None and cell.adjusted != cell.value:
            remarks.append(f"plain {shown(cell.value, decimals)}")
        if cell.n and cell.n < self.item_count:
            remarks.append(f"n = {cell.n:,}")
        if cell.spread is not None:
            remarks.append(f"sd {shown(cell.spread, decimals)}")
        return remarks

    def cell_markup(self, standing: Standing) -> list[SafeString]:
        """By row. Built here, because a template takes too long over a thousand cells."""
        decimals = standing.column.decimals
        ends = [end for cell in standing.cells for end in cell.bounds if end is not None]
        lowest = min(ends, default=0)
        span = max(ends, default=0) - lowest or 1
        markup = []
        for cell in standing.cells:
            first_with_no_test = not cell.rank_range and cell.rank == 1 and not standing.column.is_over_items
            best = cell.could_be_best or first_with_no_test
            parts = ['<td class="best">' if best else "<td>", f"<b>{shown(cell.figure, decimals)}</b>"]
            low, high = cell.bounds
            if low is not None and high is not None:
                start, stop = (_BAR_MARGIN + _BAR_WIDTH * (end - lowest) / span for end in (low, high))
                parts.append(
                    f"<small>{shown(low, decimals)} to {shown(high, decimals)}</small>"
                    f'<svg viewBox="0 0 100 4" preserveAspectRatio="none" aria-hidden="true">'
                    f'<path d="M{start:.1f} 2H{stop:.1f}"/></svg>'
                )
            parts += [f"<small>{remark}</small>" for remark in self._remarks(cell, decimals)]
            flags = flag_counts(cell.flags, cell.n or 0)
            parts += [format_html('<small class="flag">{}</small>', flag) for flag in flags]
            markup.append(mark_safe("".join(parts) + "</td>"))
        return markup


def _column_document(standing: Standing) -> ColumnDocument:
    column = standing.column
    return ColumnDocument(
        title=column.title,
        kind=column.kind,
        signature=column.signature,
        higher_is_better=column.higher_is_better,
        libraries=column.libraries,
        item_adjusted_ranks=standing.adjusted,
        documents=standing.documents,
        new_documents=standing.new_documents.document() if standing.new_documents else None,
        covers_raters=standing.covers_raters,
    )
