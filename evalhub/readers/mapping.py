"""What a user may say about a file: which column has which role, what every row has, and which rows count."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self, TypedDict

from evalhub.common.controls import option_aside
from metrics.errors import InputError

from .wording import listed, quoted

# Roles for any number of columns: those that are left out, and those that are kept as the items' fields.
IGNORE = "ignore"
FIELD = "field"
# Filled into a role, it stands for the name of the column that the output, score or winner came from.
COLUMN_NAME = "{column}"
# The one format that can be asked for, since extensions choose the others.
_LINES = "lines"


class Layout(StrEnum):
    """How a file of items or references holds several references for one item."""

    ITEM_ROWS = "item-rows"
    REFERENCE_ROWS = "reference-rows"
    REFERENCE_GROUPS = "reference-groups"


class TextChoice(StrEnum):
    """What to do with text that was never decoded: subword marks, special tokens, or another Unicode form."""

    CLEAN = "clean"
    KEEP = "keep"


class MappingTexts(TypedDict):
    """A mapping as JSON: the texts of the three options."""

    map: list[str]
    fill: list[str]
    where: list[str]


@dataclass(frozen=True)
class ColumnMapping:
    """The options --map, --fill and --where. The empty mapping leaves everything to be recognised.

    A role with several columns or texts makes several rows of each row, one for each, in their order.

    >>> ColumnMapping.parse(["score=r1", "score=r2"], ["rater={column}"]).columns
    {'score': ['r1', 'r2']}
    """

    # By role: columns, or paths into them. With an empty list, no column has the role, whatever its name.
    columns: dict[str, list[str]] = field(default_factory=dict)
    # By role: the text that every row has.
    fills: dict[str, list[str]] = field(default_factory=dict)
    # By column or path: the values of which a row must have one.
    where: dict[str, list[str]] = field(default_factory=dict)
    # From --fill layout=NAME. None: as the file suggests.
    layout: Layout | None = None
    # From --fill header=A,B: the columns' names, for CSV, TSV or plain text that has none.
    header: tuple[str, ...] = ()
    # From --fill text=clean or text=keep. None: text that was never decoded is refused.
    text: TextChoice | None = None
    # From --fill format=lines: each line of a plain text file is a text, even if it looks like JSON or markup.
    as_lines: bool = False

    @classmethod
    def parse(cls, maps: Iterable[str] = (), fills: Iterable[str] = (), where: Iterable[str] = ()) -> Self:
        """From the texts ROLE=COLUMN, ROLE=TEXT and COLUMN=VALUE. Roles and columns are checked when a file is read."""
        columns = {
            role: [name for name in dict.fromkeys(names) if name]
            if role in (IGNORE, FIELD) or not any(names)
            else names
            for role, names in _pairs(maps, "--map", "ROLE=COLUMN, such as output=answer").items()
        }
        texts = _pairs(fills, "--fill", "ROLE=TEXT, such as criterion=fluency")
        conditions = _pairs(where, "--where", "COLUMN=VALUE, such as split=test")
        layout = _parse_layout(texts.pop("layout", []))
        header = tuple(name.strip() for names in texts.pop("header", []) for name in names.split(","))
        text = _parse_text_choice(texts.pop("text", []))
        as_lines = _parse_format(texts.pop("format", []))
        for role, own in texts.items():
            if columns.get(role):
                both = f"a column{option_aside('--map')} and a text{option_aside('--fill')}"
                raise InputError(f"The role {quoted(role)} has both {both}. Keep one.")
            if not all(own):
                raise InputError(f"The text for the role {quoted(role)} is empty{option_aside('--fill')}. Give one.")
        return cls(columns, texts, conditions, layout, header, text, as_lines)

    @classmethod
    def from_json(cls, texts: MappingTexts) -> Self:
        """The mapping that `to_json` wrote."""
        return cls.parse(texts["map"], texts["fill"], texts["where"])

    def to_json(self) -> MappingTexts:
        """The texts that `parse` makes this mapping of, to store or to show as options."""
        fills = _spelled(self.fills)
        if self.layout:
            fills.append(f"layout={self.layout}")
        if self.header:
            fills.append(f"header={','.join(self.header)}")
        if self.text:
            fills.append(f"text={self.text}")
        if self.as_lines:
            fills.append(f"format={_LINES}")
        return {"map": _spelled(self.columns), "fill": fills, "where": _spelled(self.where)}

    @property
    def roles(self) -> set[str]:
        """The roles that it settles."""
        return {*self.columns, *self.fills}

    @property
    def mapped_columns(self) -> list[str]:
        """The columns and paths that it gives a role, each once."""
        return list(dict.fromkeys(name for names in self.columns.values() for name in names))

    def only(self, roles: Collection[str]) -> "ColumnMapping":
        """These roles' columns and texts, where a mapping is for several files. `text` and `as_lines` are for all."""
        return ColumnMapping(
            {role: names for role, names in self.columns.items() if role in roles},
            {role: texts for role, texts in self.fills.items() if role in roles},
            text=self.text,
            as_lines=self.as_lines,
        )

    def without(self, roles: Collection[str]) -> Self:
        """All that `only` leaves."""
        kept = self.only(self.roles - set(roles))
        return replace(self, columns=kept.columns, fills=kept.fills)

    def over(self, implied: "ColumnMapping") -> "ColumnMapping":
        """This mapping, with what a known format implies for all that it leaves open."""
        rest = implied.without(self.roles - {IGNORE, FIELD})
        columns = rest.columns | self.columns
        for role in (IGNORE, FIELD):
            if unclaimed := [name for name in rest.columns.get(role, []) if name not in self.mapped_columns]:
                columns[role] = unclaimed + self.columns.get(role, [])
            elif role not in self.columns:
                columns.pop(role, None)
        where = implied.where | self.where
        layout = self.layout or implied.layout
        text = self.text or implied.text
        return replace(self, columns=columns, fills=rest.fills | self.fills, where=where, layout=layout, text=text)


NO_MAPPING = ColumnMapping()


def _pairs(texts: Iterable[str], option: str, form: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{option} {quoted(text)} is not of the form {form}.")
        values.setdefault(key.strip(), []).append(value.strip())
    return values


def _spelled(values: dict[str, list[str]]) -> list[str]:
    return [f"{key}={value}" for key, own in values.items() for value in own or [""]]


def _parse_layout(names: list[str]) -> Layout | None:
    if not names:
        return None
    if len(set(names)) > 1 or names[0] not in list(Layout):
        raise InputError(f"The layout is one of {listed(list(Layout))}, and not {listed(names)}.")
    return Layout(names[0])


def _parse_text_choice(names: list[str]) -> TextChoice | None:
    if not names:
        return None
    if len(set(names)) > 1 or names[0] not in list(TextChoice):
        raise InputError(f"Undecoded text takes one of {listed(list(TextChoice))}, and not {listed(names)}.")
    return TextChoice(names[0])


def _parse_format(names: list[str]) -> bool:
    if set(names) - {_LINES}:
        raise InputError(f"The format can be {quoted(_LINES)}, and not {listed(names)}. Extensions choose the others.")
    return bool(names)
