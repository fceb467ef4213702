"""The items that a file's rows are matched with."""

from collections.abc import Sequence
from functools import cached_property

from metrics.errors import InputError

from .key_columns import KeyColumn, Origin, counts_rows, without_decimals
from .key_names import Meaning, meaning_of
from .names import clean_name, names
from .schemas import plain_name
from .table import Table
from .wording import listed, quoted

_SEGMENT_NUMBERS = ("segmentid", "segid", "sentenceid", "sentid")


def numbered_ids(count: int) -> list[str]:
    """The ids 1, 2, ... that items get where no file gives them any."""
    return [str(number) for number in range(1, count + 1)]


def own_ids(table: Table) -> list[str]:
    """The ids of a table with one row for each item."""
    if "id" not in table.roles:
        return numbered_ids(len(table.rows))
    ids = names(table, "id")
    if len(set(ids)) < len(ids):
        first_rows: dict[str, int] = {}
        for row, item_id in enumerate(ids):
            first = first_rows.setdefault(item_id, row)
            if first != row:
                raise repeated_id(table, row, first, item_id, "")
    return ids


def demote_segment_numbers(table: Table, rows: Sequence[int]) -> None:
    """A "seg_id" that starts again in each document is half of a key, and no id. It becomes a column like any other."""
    if "id" not in table.roles or plain_name(table.column("id")) not in _SEGMENT_NUMBERS:
        return
    numbers = names(table, "id")
    if len({numbers[row] for row in rows}) == len(rows):
        return
    for column in table.other_columns():
        if meaning_of(column) not in (Meaning.ID, Meaning.GROUP):
            continue
        if len({(str(table.rows[row].get(column)), numbers[row]) for row in rows}) == len(rows):
            del table.roles["id"]
            return


def is_empty_row(table: Table, row: int) -> bool:
    """An empty line of plain text, or an empty row of a single column. An empty JSON string was written on purpose."""
    if table.format.startswith(("JSON", "Parquet")):
        return False
    return all(isinstance(cell, str) and not cell.strip() for cell in table.rows[row].values())


class ItemIndex:
    """A benchmark's items, in order, with all that is known to identify them."""

    def __init__(
        self,
        ids: Sequence[str],
        origin: str = "the benchmark",
        *,
        sources: Sequence[str] = (),
        columns: Sequence[KeyColumn] = (),
        has_own_ids: bool = False,
        hides_fields: bool = False,
    ) -> None:
        self.ids = ids
        # What defined the items, for messages.
        self.origin = origin
        # True where the ids are known to come from a file, and not from numbering its rows.
        self.has_own_ids = has_own_ids
        # True where the uploader may not see the items' references and fields, so that `columns` lacks them.
        self.hides_fields = hides_fields
        self.columns = [KeyColumn.of("id", ids, Origin.ITEM_IDS)] if ids else []
        if any(sources):
            self.columns.append(KeyColumn.of("source", sources))
        self.columns += columns

    @cached_property
    def is_numbered(self) -> bool:
        """Whether the ids may be only those that items get by default."""
        return not self.has_own_ids and self.ids[0] == "1" and counts_rows(self.ids)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {clean_name(item_id): position for position, item_id in enumerate(self.ids)}

    def find(self, ids: Sequence[str]) -> list[int | None]:
        """The position of each id, and None for an unknown one."""
        positions = list(map(self._positions.get, ids))
        if None in positions:
            for row, item_id in enumerate(ids):
                if positions[row] is None:
                    number = without_decimals(item_id)
                    positions[row] = self._positions.get(number, self._positions.get(f"{number}.0"))
        return positions

    def look_up(self, table: Table, ids: list[str]) -> list[int | None]:
        """The position of each row's id, and None for an empty id."""
        positions = self.find(ids)
        for row, position in enumerate(positions):
            if position is None and ids[row]:
                raise self.unknown_id(table, row, ids[row])
        return positions

    def unknown_id(self, table: Table, row: int, item_id: str) -> InputError:
        """The refusal of a row whose id no item has."""
        return table.refusal(
            row,
            f"the id {quoted(item_id)} is not in {self.origin}, whose ids are {listed(self.ids, 3)}. "
            "Correct the id, or remove the row.",
        )


def repeated_id(table: Table, row: int, first: int, item_id: str, whose: str) -> InputError:
    """The refusal of a second row for one item. `whose` names the system, if there is one."""
    fix = 'Remove one, or tell them apart with a "system" or "sample" column.' if whose else "Give each id one row."
    return table.refusal(row, f"the id {quoted(item_id)} is repeated{whose}; it is also on {table.line(first)}. {fix}")
