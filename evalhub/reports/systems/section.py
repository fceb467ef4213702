"""One table of a leaderboard: on all the items, on a slice of them, or their macro-average."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from evalhub.common.figures import shown
from evalhub.common.tables import Table
from evalhub.common.wording import flag_counts
from evalhub.reports.board import Board
from evalhub.reports.cells import Cell, Standing
from evalhub.reports.systems.standings import row_order


@dataclass
class Section:
    board: Board
    # Empty for the only table.
    title: str
    standings: list[Standing]
    # The one among them that orders the rows.
    sorter: Standing | None
    item_count: int

    @property
    def rows(self) -> list[int]:
        return row_order(self.board, self.sorter)

    def document(self) -> dict[str, Any]:
        systems = {
            self.board.systems[row].label: {
                standing.column.name: standing.cells[row].document() | {"signature": standing.column.signature}
                for standing in self.standings
            }
            for row in self.rows
        }
        columns = {standing.column.name: _about(standing) for standing in self.standings}
        return {"systems": systems, "columns": columns, "item_count": self.item_count}

    def records(self) -> Iterator[dict[str, Any]]:
        any_adjusted = any(standing.adjusted for standing in self.standings)
        for row in self.rows:
            for standing in self.standings:
                cell = standing.cells[row]
                record = {"system": self.board.systems[row].label, "column": standing.column.name}
                record |= {
                    key: getattr(cell, key) for key in ("value", "low", "high", "rank", "cluster", "n", "spread")
                }
                best, worst = cell.rank_range or (None, None)
                ranks = {"best_rank": best, "worst_rank": worst, "signature": standing.column.signature}
                adjusted = {key: getattr(cell, key) for key in ("adjusted", "adjusted_low", "adjusted_high")}
                yield record | ranks | (adjusted if any_adjusted else {})

    def table(self, names: list[str]) -> Table:
        """`names` are the systems', by row."""

        def text(standing: Standing, row: int) -> str:
            cell, decimals = standing.cells[row], standing.column.decimals
            return ", ".join(
                [cell.text(decimals), *self._remarks(cell, decimals), *flag_counts(cell.flags, cell.n or 0)]
            )

        titles = [standing.column.directed_title + ("*" if standing.adjusted else "") for standing in self.standings]
        rows = [
            [
                names[row],
                self.sorter.cells[row].ranks if self.sorter else "",
                *(text(each, row) for each in self.standings),
            ]
            for row in self.rows
        ]
        if self.sorter and self.sorter.test == "wilcoxon":
            titles.insert(0, "Cluster")
            for cells, row in zip(rows, self.rows, strict=True):
                cells.insert(2, str(self.sorter.cells[row].cluster or ""))
        return Table(["System", "Rank", *titles], rows, self.title)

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
            best = cell.could_be_best if cell.rank_range else cell.rank == 1 and not standing.column.is_over_items
            parts = ['<td class="best">' if best else "<td>", f"<b>{shown(cell.figure, decimals)}</b>"]
            low, high = cell.bounds
            if low is not None and high is not None:
                start, stop = (2 + 96 * (end - lowest) / span for end in (low, high))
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


def _about(standing: Standing) -> dict[str, Any]:
    column = {
        key: getattr(standing.column, key) for key in ("title", "kind", "signature", "higher_is_better", "libraries")
    }
    return column | {
        "item_adjusted_ranks": standing.adjusted,
        "documents": standing.documents,
        "new_documents": standing.new_documents and vars(standing.new_documents),
        "covers_raters": standing.covers_raters,
    }
