"""Matching rows with items by the columns that they share, and finding the row that speaks against a match."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from metrics.errors import InputError

from .alignment import ItemIndex
from .key_columns import KeyColumn, Origin
from .links import Link, Trust
from .table import Table
from .wording import listed, quoted


class Match(NamedTuple):
    """The items that a file's rows belong to, and how that was decided."""

    # The position of each row's item.
    positions: Sequence[int]
    # The file's columns that decided it. None did where the rows were matched by their order.
    keys: list[str]


@dataclass
class SharedColumns:
    """The rows of one system and sample, or of a whole file, and their links to the items."""

    index: ItemIndex
    table: Table
    rows: Sequence[int]
    links: list[Link]

    def match(self) -> Match | None:
        """None where the columns do not tell the items apart."""
        usable = [link for link in self.links if link.can_match]
        firm = [link for link in usable if link.trust is Trust.KEY]
        if match := self._match_by(firm):
            self.check(match, [link for link in self.links if link.overrules and link not in firm])
        elif len(usable) > len(firm) and (match := self._match_by(usable)):
            self.check(match, [link for link in self.links if link not in usable])
        return match

    def check(self, match: Match, links: Sequence[Link]) -> None:
        """Refuse the match if one of these links puts a row elsewhere."""
        for link in links:
            at = _first_misplaced(link, match.positions)
            if at is not None:
                raise self._refusal(link, at, match)

    def _match_by(self, links: list[Link]) -> Match | None:
        if not links:
            return None
        # One column that tells the items apart is enough. The others then only have to agree with it.
        keys = next(([link] for link in links if link.known.is_unique), links)
        names = [link.column.name for link in keys]
        items_by_key = _indices_by_key([link.known for link in keys])
        rows_by_key = _indices_by_key([link.column for link in keys])
        for key, own in rows_by_key.items():
            if len(own) > len(items_by_key.get(key, ())):
                values = [link.column.spelling(own[-1]) for link in keys]
                raise self.table.refusal(
                    self.rows[own[-1]],
                    f"the columns {listed(names)} disagree: {self.index.origin} has no item for this row with "
                    f"{listed(values)} together. Correct the row, or remove the column that is wrong.",
                )

        positions = [0] * len(self.rows)
        for key, own in rows_by_key.items():
            items = items_by_key[key]
            if len(items) > 1 and not (len(own) == len(items) and self._are_interchangeable(own)):
                return None
            for at, position in zip(own, items, strict=True):
                positions[at] = position
        match = Match(positions, names)
        self.check(match, [link for link in links if link not in keys])
        return match

    def _are_interchangeable(self, indices: list[int]) -> bool:
        """Test sets often repeat a source. If its rows are the same too, it does not matter which item gets which."""
        if not self.table.roles:
            # The segments of WMT XML, whose texts are not in these rows.
            return False
        first, *others = (self.table.rows[self.rows[at]] for at in indices)
        return all(row == first for row in others)

    def _refusal(self, link: Link, at: int, match: Match) -> InputError:
        column, known = link.column, link.known
        position = match.positions[at]
        holder = known.holder or self.index.origin
        if known.origin in (Origin.ITEM_IDS, Origin.ROW_NUMBERS):
            expected = f"the item {quoted(self.index.ids[position])} of {holder}"
        else:
            expected = (
                f"the item {quoted(self.index.ids[position])}, whose {known.label} in {holder} is "
                f"{quoted(known.spelling(position))}"
            )
        way = listed(match.keys) if match.keys else "its place in the file"
        problem = f"{column.label} is {quoted(column.spelling(at))}, but by {way} the row belongs to {expected}."
        return self.table.refusal(self.rows[at], f"{problem} {self._advice(link, match)}")

    def _advice(self, link: Link, match: Match) -> str:
        column, known = link.column, link.known
        if known.origin is Origin.MATCHED_BY_ORDER:
            return (
                f"The two are in different orders, and {self.index.origin} has no such column to say which is right. "
                f'Give both the items\' ids in an "id" column, or give the items the column {column.label}.'
            )
        if match.keys:
            return "The columns disagree. Correct or remove the one that is wrong."
        if not column.is_within(known):
            stray = next(at for at, value in enumerate(column.values) if column.counts[value] > known.counts[value])
            line = self.table.line(self.rows[stray])
            cause = f"cannot match them, as its value on {line} is {self._stray_kind(link, stray)}"
        elif not known.is_unique:
            cause = "cannot match them, as some are the same"
        else:
            cause = "may hold those values by chance, so it cannot match them"
        return (
            f'The rows seem to be in another order, and {column.label} {cause}. Give the items\' ids in an "id" '
            f"column, or restore the order. If the order is right, remove {column.label}."
        )

    @staticmethod
    def _stray_kind(link: Link, at: int) -> str:
        return "repeated" if link.column.values[at] in link.known.counts else "no item's"


def _indices_by_key(columns: list[KeyColumn]) -> dict[tuple[str, ...], list[int]]:
    indices: dict[tuple[str, ...], list[int]] = {}
    for index, key in enumerate(zip(*(column.values for column in columns), strict=True)):
        indices.setdefault(key, []).append(index)
    return indices


def _first_misplaced(link: Link, positions: Sequence[int]) -> int | None:
    """The first row whose value belongs to another item, which itself did not get a row with that value."""
    values, expected = link.column.values, link.known.values
    differing = [at for at, position in enumerate(positions) if values[at] != expected[position]]
    if not differing:
        return None
    agreeing = {position for at, position in enumerate(positions) if values[at] == expected[position]}
    wanted = {value for position, value in enumerate(expected) if value and position not in agreeing}
    return next((at for at in differing if values[at] in wanted), None)
