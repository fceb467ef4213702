"""Which row belongs to which item."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from metrics.errors import InputError

from .names import clean_name, names
from .table import SegmentTable, Table
from .wording import counted, listed, quoted


def numbered_ids(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def own_ids(table: Table) -> list[str]:
    """The ids of a table with one row for each item."""
    if "id" not in table.roles:
        return numbered_ids(len(table.rows))
    ids = names(table, "id")
    if len(set(ids)) < len(ids):
        first_rows: dict[str, int] = {}
        for row, item_id in enumerate(ids):
            if (first := first_rows.setdefault(item_id, row)) != row:
                raise _repeated(table, row, first, item_id, "")
    return ids


def is_empty_row(table: Table, row: int) -> bool:
    """An empty line of plain text, or an empty row of a single column. An empty JSON string was written on purpose."""
    cells = table.rows[row].values()
    return not table.format.startswith(("JSON", "Parquet")) and all(
        isinstance(cell, str) and not cell.strip() for cell in cells
    )


class ItemIndex:
    """A benchmark's items, in order."""

    def __init__(self, ids: Sequence[str], origin: str = "the benchmark", sources: Sequence[str] = ()) -> None:
        self.ids = ids
        self.sources = sources
        # What defined the items, for messages.
        self.origin = origin

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {clean_name(item_id): position for position, item_id in enumerate(self.ids)}

    def look_up(self, table: Table, ids: list[str]) -> list[int | None]:
        """The position of each row's id, and None for an empty id."""
        positions = list(map(self._positions.get, ids))
        for row, position in enumerate(positions):
            if position is None and ids[row]:
                raise table.refusal(
                    row,
                    f"the id {quoted(ids[row])} is not in {self.origin}, whose ids are {listed(self.ids, 3)}. "
                    "Correct the id, or remove the row.",
                )
        return positions

    def positions(self, table: Table) -> Sequence[int | None] | None:
        """The position of each row's item, or None where only the order of the rows tells."""
        if isinstance(table, SegmentTable):
            if table.segment_count != len(self.ids):
                raise self._wrong_count(table.file, counted(table.segment_count, "source segment"))
            moved = self._by_source(table, table.segment_sources)
            return [moved[segment] for segment in table.segments] if moved else table.segments
        if "id" in table.roles:
            ids = names(table, "id")
            # The usual case needs no index, which for a million ids is large.
            return range(len(ids)) if ids == self.ids else self.look_up(table, ids)
        if table.has_header:
            table.remarks.append("There is no id column, so rows are matched with items by their order.")
        return None

    def arrange(
        self,
        table: Table,
        rows: Sequence[int],
        positions: Sequence[int | None] | None,
        *,
        whose: str = "",
        partial: bool = False,
    ) -> Sequence[int | None]:
        """For each item, the one of `rows` that belongs to it. `whose` reads like ' for system "a"'."""
        if positions is None:
            return self._in_order(table, rows, whose)
        arranged: list[int | None] = [None] * len(self.ids)
        for row in rows:
            position = positions[row]
            assert position is not None
            if (first := arranged[position]) is not None:
                raise _repeated(table, row, first, self.ids[position], whose)
            arranged[position] = row
        if len(rows) < len(self.ids) and not partial:
            missing = [item_id for item_id, row in zip(self.ids, arranged, strict=True) if row is None]
            raise InputError(
                f"{table.file}: {len(missing):,} of the {counted(len(self.ids), 'id')} in {self.origin} "
                f"{'is' if len(missing) == 1 else 'are'} missing{whose}: {listed(missing, 5)}. "
                f"The last row{whose} is on {table.line(rows[-1])}. Add a row for each id."
            )
        return arranged

    def _in_order(self, table: Table, rows: Sequence[int], whose: str) -> Sequence[int]:
        count = len(self.ids)
        surplus = rows[count:]
        if len(rows) < count or not all(is_empty_row(table, row) for row in surplus):
            unit = "row" if table.has_header or table.counts_entries else "line"
            row = surplus[0] if surplus else rows[-1]
            raise self._wrong_count(table.where(row), counted(len(rows), unit) + whose)
        if surplus:
            table.remarks.append(f"Skipped {counted(len(surplus), 'empty line')} after the last item.")
        rows = rows[:count]
        for column in table.other_columns():
            if moved := self._by_source(table, [table.rows[row].get(column) for row in rows]):
                return [row for _, row in sorted(zip(moved, rows, strict=True))]
        self._refuse_overlooked_ids(table, rows)
        return rows

    @cached_property
    def _stripped_sources(self) -> list[str]:
        return [source.strip() for source in self.sources]

    def _by_source(self, table: Table, cells: Sequence[object]) -> list[int] | None:
        """Where `cells` are the items' sources in another order, as after sorting a sheet: each one's position."""
        texts, sources = [cell.strip() if isinstance(cell, str) else "" for cell in cells], self._stripped_sources
        if texts == sources or Counter(texts) != Counter(sources):
            return None
        positions = {source: position for position, source in enumerate(sources)}
        if len(positions) < len(sources):
            raise InputError(
                f"{table.file}: its sources are in another order than those of {self.origin}, and some are the same, "
                "so they cannot tell the items apart. Restore the order, or give ids."
            )
        if (remark := "Its sources are in another order, so items were matched by source.") not in table.remarks:
            table.remarks.append(remark)
        return [positions[text] for text in texts]

    def _refuse_overlooked_ids(self, table: Table, rows: Sequence[int]) -> None:
        """Row order is the wrong guide if a column with an unknown name holds the ids in another order."""
        for column in table.other_columns():
            in_order = True
            seen = set()
            for expected, row in enumerate(rows):
                cell = table.rows[row].get(column)
                position = self._positions.get(clean_name(cell)) if isinstance(cell, str) else None
                if position is None:
                    break
                seen.add(position)
                in_order = in_order and position == expected
            if len(seen) == len(rows) and not in_order:
                raise InputError(
                    f"{table.file}: there is no id column, but {quoted(column)} holds the ids in another order than "
                    f'{self.origin}. Rename it to "id", or remove it to match the rows by their order.'
                )

    def _wrong_count(self, where: str, found: str) -> InputError:
        return InputError(
            f"{where}: the file has {found}, but {self.origin} has {counted(len(self.ids), 'item')}. Give exactly one "
            "for each item, in the same order; for texts with line breaks, use JSON Lines with ids."
        )


def _repeated(table: Table, row: int, first: int, item_id: str, whose: str) -> InputError:
    fix = 'Remove one, or tell them apart with a "system" or "sample" column.' if whose else "Give each id one row."
    return table.refusal(row, f"the id {quoted(item_id)} is repeated{whose}; it is also on {table.line(first)}. {fix}")
