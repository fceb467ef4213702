"""Which row of a file belongs to which item: by id, else by any column that both share, and only then by order."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import cast

from evalhub.common.controls import layout_control
from metrics.errors import InputError

from .alignment import ItemIndex, is_empty_row, repeated_id
from .key_columns import KeyColumn, Origin, column_of, copied_column, counts_rows, key_text, possible_keys
from .key_names import Meaning, is_unnamed, meaning_of
from .keys import Match, SharedColumns
from .links import Link, find_links, misplaced_piece, overrules_ids
from .mapping import Layout
from .names import names
from .parsed import Caution, KeyNote
from .reshaping import groups_between_blanks
from .schemas import plain_name
from .table import SegmentTable, Table
from .wording import counted, listed, quoted

# For each item, its row in a table. None: it has none.
Arrangement = Sequence[int | None]
# A field such as "original_id" says that the items were given new ids on purpose.
_FORMER = ("orig", "old", "former")


class RowMatcher:
    """Matches one table's rows with the items, a system and sample at a time, and notes in the table how."""

    def __init__(self, index: ItemIndex, table: Table) -> None:
        self.index = index
        self.table = table
        if "id" in table.roles and any(self._is_field_named_as_id(known) for known in index.columns):
            del table.roles["id"]

    def arrange_all(self) -> Sequence[int]:
        """Each item's row, in a table that must have exactly one for each."""
        return cast(Sequence[int], self.arrange(range(len(self.table.rows))))

    def arrange(self, rows: Sequence[int], *, whose: str = "", partial: bool = False) -> Arrangement:
        """For each item, the one of `rows` that belongs to it. `whose` reads like ' for system "a"'."""
        if isinstance(self.table, SegmentTable):
            positions = [self._segment_positions[self.table.segments[row]] for row in rows]
            return self._place(rows, positions, whose, partial)
        rows = self.without_spare_lines(rows, whose)
        shared = self._shared_columns(rows, self._key_names)
        if "id" in self.table.roles:
            match = self._match_by_id(shared)
        else:
            match = shared.match() or self._match_by_order(shared, whose)
        arranged = self._place(rows, match.positions, whose, partial)
        self._note(match)
        if len(rows) == len(self.index.ids):
            linked = {link.column.name for link in shared.links if link.known.origin is not Origin.ROW_NUMBERS}
            origin = Origin.MATCHED_BY_KEY if match.keys else Origin.MATCHED_BY_ORDER
            self._lend_columns(cast(Sequence[int], arranged), origin, whose, skip=linked)
        return arranged

    def without_spare_lines(self, rows: Sequence[int], whose: str = "") -> Sequence[int]:
        """Empty lines may follow the last item. Rows with ids are judged by those."""
        count = len(self.index.ids)
        if len(rows) <= count or "id" in self.table.roles:
            return rows
        if not all(is_empty_row(self.table, row) for row in rows[count:]):
            raise self._wrong_row_count(rows, rows[count], whose)
        self._remark(f"Skipped {counted(len(rows) - count, 'empty line')} after the last item.")
        return rows[:count]

    def _lend_columns(self, arranged: Sequence[int], origin: Origin, whose: str, skip: set[str]) -> None:
        """Keep the columns that the items lack, so that the upload's later systems and files are compared with them."""
        taken = skip | {known.name for known in self.index.columns if known.is_borrowed}
        for name in self._key_names:
            if name not in taken and meaning_of(name) is not Meaning.RESULT:
                self.index.columns.append(copied_column(self.table, name, arranged, origin, self.table.file + whose))

    def _is_field_named_as_id(self, known: KeyColumn) -> bool:
        return known.origin is not Origin.ITEM_IDS and known.plain_name == plain_name(self.table.column("id"))

    @cached_property
    def _key_names(self) -> list[str]:
        found = possible_keys(self.table)
        if len(self.table.rows) <= len(self.index.ids):
            return found
        # A number that runs on through several systems is no item's.
        return [name for name in found if not counts_rows(key_text(row.get(name)) for row in self.table.rows)]

    def _columns(self, rows: Sequence[int], column_names: Sequence[str]) -> list[KeyColumn]:
        return [column for name in column_names for column in column_of(self.table, name, rows).with_parts]

    def _shared_columns(self, rows: Sequence[int], column_names: Sequence[str]) -> SharedColumns:
        columns = self._columns(rows, column_names)
        links = find_links(columns, self.index.columns, len(self.index.ids), len(rows))
        return SharedColumns(self.index, self.table, rows, links)

    @cached_property
    def _segment_positions(self) -> list[int]:
        """WMT XML says which segment each row is for, so its segments are what is matched."""
        assert isinstance(self.table, SegmentTable)
        segments = self.table.source_table()
        if len(segments.rows) != len(self.index.ids):
            raise self._wrong_count(self.table.file, counted(len(segments.rows), "source segment"))
        arranged = RowMatcher(self.index, segments).arrange_all()
        return sorted(range(len(arranged)), key=arranged.__getitem__)

    @cached_property
    def _ids(self) -> Sequence[str]:
        # The usual case needs no cleaned copy, which for a million ids is large.
        if self.table.cells(self.table.column("id")) == self.index.ids:
            return self.index.ids
        return names(self.table, "id")

    @cached_property
    def _id_positions(self) -> Sequence[int | None]:
        # The usual case needs no index, which for a million ids is large.
        return range(len(self._ids)) if self._ids == self.index.ids else self.index.find(self._ids)

    def _match_by_id(self, shared: SharedColumns) -> Match:
        id_column = self.table.column("id")
        found = self._id_positions
        positions = found if len(shared.rows) == len(found) else [found[row] for row in shared.rows]
        if not isinstance(positions, range) and (None in positions or self._repeats_numbers(positions, shared)):
            if match := self._match_despite_ids(shared.rows, positions):
                self._remark(f"{quoted(id_column)} does not hold the items' ids.")
                return match
            for row, position in zip(shared.rows, positions, strict=True):
                if position is None:
                    raise self.index.unknown_id(self.table, row, self._ids[row])
        match = Match(cast(Sequence[int], positions), [id_column])
        ids_count_rows = bool(shared.links) and counts_rows(self._ids[row] for row in shared.rows)
        shared.check(match, [link for link in shared.links if overrules_ids(link, ids_count_rows)])
        self._refuse_ids_with_two_meanings(shared, match)
        return match

    def _repeats_numbers(self, positions: Sequence[int | None], shared: SharedColumns) -> bool:
        return bool(shared.links) and self.index.is_numbered and len(set(positions)) < len(positions)

    def _match_despite_ids(self, rows: Sequence[int], positions: Sequence[int | None]) -> Match | None:
        """Ids that are not the items' do no harm if one side merely numbers its rows, or if none is the items'."""
        all_unknown = all(position is None for position in positions)
        if not (all_unknown or self.index.is_numbered or counts_rows(self._ids[row] for row in rows)):
            return None
        shared = self._shared_columns(rows, [self.table.column("id"), *self._key_names])
        shared.links = [link for link in shared.links if not self._links_id_with_id(link)]
        return shared.match()

    def _links_id_with_id(self, link: Link) -> bool:
        is_numbering = link.known.origin in (Origin.ITEM_IDS, Origin.ROW_NUMBERS)
        return link.column.name == self.table.column("id") and is_numbering

    def _refuse_ids_with_two_meanings(self, shared: SharedColumns, match: Match) -> None:
        """Items that were only numbered may have a "question_id" with the same numbers, and "id" may mean that."""
        fields = [
            known
            for known in self.index.columns
            if known.origin is Origin.ITEMS and known.meaning is Meaning.ID and not known.plain_name.startswith(_FORMER)
        ]
        if not fields or not self.index.is_numbered:
            return
        if any(link.overrules and link.known.is_varied for link in shared.links):
            return
        ids = column_of(self.table, self.table.column("id"), shared.rows)
        for field in fields:
            if not (field.is_unique and ids.is_within(field)):
                continue
            if ids.values != [field.values[position] for position in match.positions]:
                raise InputError(
                    f"{self.table.file}: {ids.label} could hold the ids 1, 2, ... of {self.index.origin}, or its "
                    f"{field.label}, which has the same numbers for other items. If it is the latter, rename it to "
                    f"{field.label}. If not, add the column {field.label} or the sources."
                )

    def _match_by_order(self, shared: SharedColumns, whose: str) -> Match:
        rows = shared.rows
        if len(rows) < len(self.index.ids):
            raise self._wrong_row_count(rows, rows[-1], whose)
        match = Match(range(len(rows)), [])
        shared.check(match, shared.links)
        self._refuse_misplaced_pieces(shared)
        if self.index.hides_fields:
            self._refuse_unchecked_ids(rows)
        return match

    def _refuse_misplaced_pieces(self, shared: SharedColumns) -> None:
        """A source within a prompt, or a key with a prefix, cannot match rows. It can still show a wrong order."""
        fitting = {link.column.name for link in shared.links if link.can_match}
        columns = [column for column in self._columns(shared.rows, self._key_names) if column.name not in fitting]
        for column, known in product(columns, self.index.columns):
            if found := misplaced_piece(column, known):
                at, position = found
                raise self.table.refusal(
                    shared.rows[at],
                    f"{column.label} resembles the {known.label} of the item {quoted(self.index.ids[position])}, but "
                    f"by its place in the file the row belongs to the item {quoted(self.index.ids[at])}. Give the "
                    'items\' ids in an "id" column, or restore the order. '
                    f"If the order is right, remove {column.label}.",
                )

    def _refuse_unchecked_ids(self, rows: Sequence[int]) -> None:
        """Such a column may be a hidden field in another order. The refusal depends on the file alone."""
        for column in self._columns(rows, self._key_names):
            if self._may_be_hidden_key(column):
                raise InputError(
                    f"{self.table.file}: {column.label} seems to name the items, but a submission is matched only "
                    'by the ids and sources that you can download. Add them as "id" or "source". If the rows are in '
                    f"the items' order, remove {column.label}."
                )

    def _may_be_hidden_key(self, column: KeyColumn) -> bool:
        if column.meaning is Meaning.SOURCE:
            return column.is_varied and not any(known.name == "source" for known in self.index.columns)
        if column.meaning is Meaning.POSITION:
            return column.is_unique and not column.counts_rows and not is_unnamed(column.name)
        return column.meaning is Meaning.ID and len(column.counts) > 1 and not column.counts_rows

    def _place(self, rows: Sequence[int], positions: Sequence[int], whose: str, partial: bool) -> Arrangement:
        ids = self.index.ids
        if positions == range(len(ids)):
            return rows
        arranged: list[int | None] = [None] * len(ids)
        for row, position in zip(rows, positions, strict=True):
            if (first := arranged[position]) is not None:
                raise repeated_id(self.table, row, first, ids[position], whose)
            arranged[position] = row
        if len(rows) < len(ids) and not partial:
            missing = [item_id for item_id, row in zip(ids, arranged, strict=True) if row is None]
            raise InputError(
                f"{self.table.file}: {len(missing):,} of the {counted(len(ids), 'id')} in {self.index.origin} "
                f"{'is' if len(missing) == 1 else 'are'} missing{whose}: {listed(missing, 5)}. "
                f"The last row{whose} is on {self.table.line(rows[-1])}. Add a row for each id."
            )
        return arranged

    def _note(self, match: Match) -> None:
        if match.keys == self.table.roles.get("id"):
            # The note on the columns' roles names it.
            return
        self.table.key_columns.update(match.keys)
        if match.keys:
            self._remark(KeyNote(f"Matched the rows with the items by {' and '.join(map(quoted, match.keys))}."))
        elif self.table.has_header:
            self._remark("No column identifies the items, so rows are matched with them by their order.")

    def _remark(self, remark: str) -> None:
        if remark not in self.table.remarks:
            self.table.remarks.append(remark)

    def _wrong_row_count(self, rows: Sequence[int], row: int, whose: str) -> InputError:
        unit = "row" if self.table.has_header or self.table.counts_entries else "line"
        refusal = self._wrong_count(self.table.where(row), counted(len(rows), unit) + whose)
        return InputError(" ".join([str(refusal), *self._likely_causes(len(rows))]))

    def _likely_causes(self, row_count: int) -> list[str]:
        """Layouts that would explain why there are not as many rows as items."""
        causes: list[str] = [remark for remark in self.table.remarks if isinstance(remark, Caution)]
        sets = [known for known in self.index.columns if known.meaning is Meaning.REFERENCE]
        # The last of several is the list of all the others.
        if len(sets) > 1 and row_count == sum(bool(text) for known in sets[:-1] for text in known.values):
            causes.append(
                "That is one for each reference. If the items file has a row for each reference, keep one output "
                f"for each item, or make an item of each of its rows with {layout_control(Layout.ITEM_ROWS)}."
            )
        group_count = 0
        if len(sets) == 1 and len(groups_between_blanks(sets[0].values)) == row_count:
            group_count = row_count
        elif "reference" in self.table.roles:
            texts = [key_text(cell) for cell in self.table.cells(self.table.column("reference"))]
            if len(groups_between_blanks(texts)) == len(self.index.ids):
                group_count = len(self.index.ids)
        if group_count > 1:
            causes.append(
                f"The references look like {group_count:,} groups between blank lines. If they are, give them with "
                f"{layout_control(Layout.REFERENCE_GROUPS)}."
            )
        return causes

    def _wrong_count(self, where: str, found: str) -> InputError:
        return InputError(
            f"{where}: the file has {found}, but {self.index.origin} has {counted(len(self.index.ids), 'item')}. Give "
            "exactly one for each item, in the same order; for texts with line breaks, use JSON Lines with ids."
        )
