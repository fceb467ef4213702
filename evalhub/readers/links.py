"""Which of a file's columns hold the same thing as one of the items', and how far that can be trusted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import product

from .key_columns import MOST_ROW_DIGITS, KeyColumn, Origin
from .key_names import Meaning, is_unnamed

_TEXTS = (Meaning.SOURCE, Meaning.REFERENCE, Meaning.KEYWORDS)
_LABELS = (Meaning.ID, Meaning.POSITION, Meaning.GROUP)
_DIGITS = re.compile(r"\d+")
_SHORTEST_PIECE = 8
# Each is looked for in all the items.
_ROWS_TRIED = 10


class Trust(Enum):
    """Rows are never matched by their order against a link of any kind."""

    # It matches rows, and every other key must agree with it.
    KEY = auto()
    # It matches rows where the keys do not suffice. It may be a numbering of the file's own.
    SPARE_KEY = auto()
    # It cannot match rows, as some values have changed, but every key must agree with it.
    CHECK = auto()
    # Its values may be the items' by chance, so it neither matches rows nor overrules a key.
    DOUBT = auto()


@dataclass(frozen=True)
class Link:
    """A file's column, and the items' column whose values it holds."""

    column: KeyColumn
    known: KeyColumn
    trust: Trust

    @property
    def is_by_name(self) -> bool:
        """Whether the two columns' names, and not only their values, say that they hold the same."""
        return _are_namesakes(self.column, self.known)

    @property
    def can_match(self) -> bool:
        """Whether it may decide which item a row belongs to."""
        # A file that was itself matched by its order cannot vouch for another.
        return self.trust in (Trust.KEY, Trust.SPARE_KEY) and self.known.origin is not Origin.MATCHED_BY_ORDER

    @property
    def overrules(self) -> bool:
        """Whether a match by other columns must agree with it."""
        return self.trust in (Trust.KEY, Trust.CHECK)


def find_links(columns: Sequence[KeyColumn], known: Sequence[KeyColumn], item_count: int, row_count: int) -> list[Link]:
    """`columns` hold the rows of one system and sample, and `known` hold the items."""
    parts = [part for other in known for part in other.with_parts]
    links = [link for column in columns for link in _closest_links(column, parts, whole=row_count == item_count)]
    # Beside a file's "source", another column of sources is something else, such as distractors.
    claimed = {link.known.exact or link.known for link in links if link.is_by_name}
    return [link for link in links if link.is_by_name or (link.known.exact or link.known) not in claimed]


def misplaced_piece(column: KeyColumn, known: KeyColumn) -> tuple[int, int] | None:
    """A row, and another item than its own whose source or key it holds cut short, or within a longer text."""
    if known.meaning not in (Meaning.SOURCE, Meaning.ID) or not _are_namesakes(column, known):
        return None
    if not (column.is_varied and known.is_varied) or column.counts_rows:
        return None
    values, expected = column.loosened.values, known.loosened.values
    misfits = [at for at, value in enumerate(values) if value and not _one_holds_other(value, expected[at])]
    pairs = product(misfits[:_ROWS_TRIED], misfits)
    return next(((row, item) for row, item in pairs if _one_holds_other(values[row], expected[item])), None)


def _one_holds_other(first: str, second: str) -> bool:
    """A number within a longer number, or a letter within a text, is chance."""
    shorter, longer = sorted((first, second), key=len)
    if shorter.isdecimal():
        return _DIGITS.findall(longer) == [shorter]
    return shorter == longer or (len(shorter) >= _SHORTEST_PIECE and shorter in longer)


def _closest_links(column: KeyColumn, known: Sequence[KeyColumn], *, whole: bool) -> list[Link]:
    """By the values as they are written, unless more of them fit once case, spacing and padding are ignored."""
    links = _links_of(column, known, whole=whole)
    if column.meaning is Meaning.RESULT or _fitting_cells(links) == len(column.values):
        return links
    loose = _links_of(column.loosened, [other.loosened for other in known], whole=whole)
    return loose if _fitting_cells(loose) > _fitting_cells(links) else links


def _fitting_cells(links: Sequence[Link]) -> int:
    return max((link.column.overlap(link.known) for link in links), default=0)


def _links_of(column: KeyColumn, known: Sequence[KeyColumn], *, whole: bool) -> list[Link]:
    if _is_fresh_numbering(column, whole):
        return []
    links = []
    for other in known:
        if trust := _trust(column, other, whole):
            links.append(Link(column, other, trust))
    if named := [link for link in links if link.is_by_name]:
        return [max(named, key=_closeness)]
    links = [link for link in links if not link.known.is_borrowed] or links
    if any(link.known.values != links[0].known.values for link in links[1:]):
        # The values fit several columns, which put the rows in different orders.
        return [replace(link, trust=Trust.DOUBT) for link in links]
    if links:
        return [max(links, key=_closeness)]
    return _link_to_row_numbers(column) if whole else []


def _closeness(link: Link) -> tuple[bool, int, bool, bool]:
    """A key to sort by, under which the best of a column's links is the greatest."""
    same_name = link.column.plain_name == link.known.plain_name
    return link.can_match, link.column.overlap(link.known), same_name, link.overrules


def _are_namesakes(column: KeyColumn, known: KeyColumn) -> bool:
    if is_unnamed(column.name) and is_unnamed(known.name):
        return True
    return column.plain_name == known.plain_name or (column.meaning is known.meaning and known.meaning in _TEXTS)


def _is_fresh_numbering(column: KeyColumn, whole: bool) -> bool:
    """Such as the index of a new frame, or the running number in a file that holds only some items."""
    if column.meaning is not Meaning.POSITION or (whole and not is_unnamed(column.name)):
        return False
    if not column.first_value.isdecimal() or len(column.first_value) > MOST_ROW_DIGITS:
        return False
    return all(value == str(number) for number, value in enumerate(column.values, int(column.first_value)))


def _link_to_row_numbers(column: KeyColumn) -> list[Link]:
    """Row numbers out of order suggest that the file was sorted, even if the items have no such column."""
    if column.meaning not in (Meaning.ID, Meaning.POSITION) or not (column.is_unique and column.holds_small_numbers):
        return []
    first = 0 if "0" in column.counts else 1
    numbers = KeyColumn.of("row number", range(first, first + len(column.values)), Origin.ROW_NUMBERS)
    return [Link(column, numbers, Trust.DOUBT)] if column.is_within(numbers) else []


def _trust(column: KeyColumn, known: KeyColumn, whole: bool) -> Trust | None:
    named = _are_namesakes(column, known)
    if not named and not _may_share_values(column, known, whole):
        return None
    if len(known.counts) < 2 or not any(column.counts):
        return None
    if not column.is_within(known):
        return _trust_in_overlap(column, known, named)
    if Meaning.RESULT in (column.meaning, known.meaning):
        # Two systems can give the same scores or short answers to different items.
        telling = known.is_distinctive or (known.is_unique and not known.is_numeric)
        return Trust.DOUBT if whole and telling else None
    if known.meaning in _TEXTS and named:
        return Trust.KEY
    if known.meaning is Meaning.REFERENCE:
        # It may hold the system's own answers, and matching by those would make them all right.
        return Trust.DOUBT if whole and known.is_varied and not known.holds_small_numbers else None
    if known.meaning is Meaning.SOURCE and whole and not known.holds_small_numbers:
        return Trust.KEY
    if column.meaning in _LABELS and known.meaning in _LABELS:
        return _trust_in_labels(column, known, named, whole)
    return _trust_in_values(column, known, named, whole)


def _may_share_values(column: KeyColumn, known: KeyColumn, whole: bool) -> bool:
    """A quick test for columns of different names, which loads nothing of the items'."""
    if column.meaning is Meaning.RESULT and (column.starts_with_number or not whole):
        return False
    if column.meaning is Meaning.ID and known.meaning is Meaning.ID:
        return True
    if whole:
        return known.first_value in column.counts
    return column.is_varied and (column.meaning in _LABELS or not column.is_numeric)


def _trust_in_overlap(column: KeyColumn, known: KeyColumn, named: bool) -> Trust | None:
    """Some values are not the items', as after an edit or a slip. The rest can still show a wrong order."""
    if named and known.meaning in _TEXTS:
        return Trust.CHECK if column.overlap(known) else None
    are_ids = column.meaning is Meaning.ID and known.meaning is Meaning.ID
    if not (named or are_ids) or Meaning.RESULT in (column.meaning, known.meaning):
        return None
    if column.counts_rows and known.counts_rows:
        # One counts from 0, and the other from 1.
        return None
    if known.holds_small_numbers and not named:
        return None
    is_label = known.meaning in _LABELS and known.is_varied
    if column.is_varied and (is_label or (known.is_distinctive and not known.is_numeric)):
        return Trust.DOUBT if column.overlap(known) > len(column.values) / 2 else None
    return None


def _trust_in_labels(column: KeyColumn, known: KeyColumn, named: bool, whole: bool) -> Trust | None:
    """Both names are those of ids, row numbers or groups."""
    if known.is_varied and not known.holds_small_numbers:
        return Trust.KEY if named or whole else Trust.SPARE_KEY
    if named:
        # A few rows' values lie within those of a column that repeats all too easily.
        is_firm = (whole or known.is_unique) and not known.is_borrowed and column.meaning is not Meaning.POSITION
        return Trust.KEY if is_firm else Trust.SPARE_KEY
    if not whole:
        # Nothing shows whether these numbers count from 0 or from 1.
        return None
    if column.counts_rows and not known.counts_rows:
        are_ids = column.meaning is Meaning.ID and known.meaning is Meaning.ID
        return Trust.DOUBT if are_ids or known.origin is Origin.ITEM_IDS else None
    if column.meaning is Meaning.POSITION and known.meaning is Meaning.ID:
        # Such as the position at which an item was shown.
        return Trust.DOUBT
    return Trust.SPARE_KEY


def _trust_in_values(column: KeyColumn, known: KeyColumn, named: bool, whole: bool) -> Trust | None:
    """The names say little, so the values have to."""
    if known.is_distinctive:
        return Trust.KEY if named or whole else Trust.SPARE_KEY
    if not whole:
        return None
    if known.is_borrowed:
        # Systems often have the same number of some flag.
        return Trust.DOUBT if known.is_unique and len(known.values) > 2 and not known.is_numeric else None
    is_id = known.meaning is Meaning.ID and known.is_unique
    is_category = not known.is_numeric and not known.counts.keys() <= {"True", "False", "true", "false", ""}
    return Trust.DOUBT if named or is_id or is_category else None


def overrules_ids(link: Link, ids_count_rows: bool) -> bool:
    """Whether rows that were matched by their ids must agree with it."""
    if link.known.origin is not Origin.ITEM_IDS and link.overrules:
        return True
    # Ids that merely count the rows are no firmer than a spare key. Other ids are not doubted for a "parent_id".
    is_key = link.trust in (Trust.KEY, Trust.SPARE_KEY)
    return ids_count_rows and is_key and (link.is_by_name or link.column.meaning is Meaning.ID)
