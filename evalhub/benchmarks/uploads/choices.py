"""What a user has said about a file on its preview, and how an account's choices are remembered.

Only pages recall them. What a command or the API does never depends on an earlier click.
"""

from collections import Counter
from dataclasses import replace

from pydantic import BaseModel

from evalhub.accounts.models import RememberedMapping, User
from evalhub.readers import ColumnMapping, UploadKind
from evalhub.readers.failures import FAILURE_COLUMNS
from evalhub.readers.mapping import COLUMN_NAME, IGNORE

# For each account and kind of upload. Those that were used longest ago make way.
MOST_REMEMBERED = 50
_LONGEST_REMEMBERED = 50_000
# The next file with the same columns is usually another system's or rater's.
_AUTHOR_ROLES = ("system", "system_a", "system_b", "sample", "rater")


class Choices(BaseModel):
    """The state of one file's controls. Unlike a `ColumnMapping`, it may be half filled in, or contradict itself."""

    # Only the roles whose menus were changed. The others are still guessed.
    columns: dict[str, list[str]] = {}
    # Pairs of a role and the pattern of its columns' names. A pattern takes the place of the role's menus.
    patterns: list[tuple[str, str]] = []
    # Pairs of a role and its text.
    fills: list[tuple[str, str]] = []
    # Pairs of a column and a value.
    conditions: list[tuple[str, str]] = []
    layout: str = ""
    header: str = ""
    # Whether a text file with tabs is read as a table whose first line is its header.
    as_table: bool = False
    # "clean" or "keep", for text that was never decoded.
    undecoded: str = ""

    def mapping(self) -> ColumnMapping:
        """What the readers take. Choices that contradict each other are refused."""
        typed = [(role, pattern) for role, pattern in self.patterns if pattern]
        typed_roles = {role for role, _ in typed}
        from_menus = {role: names for role, names in self.columns.items() if role not in typed_roles}
        maps = [f"{role}={name}" for role, names in from_menus.items() for name in names or [""]]
        maps += [f"{role}={pattern}" for role, pattern in typed]
        settings = {"layout": self.layout, "header": self.header, "text": self.undecoded}
        fills = [f"{role}={text}" for role, text in self.fills]
        fills += [f"{name}={value}" for name, value in settings.items() if value]
        # Not through `parse`, since a column's name may hold an equals sign.
        where: dict[str, list[str]] = {}
        for column, value in self.conditions:
            where.setdefault(column, []).append(value)
        return replace(ColumnMapping.parse(maps, fills), where=where)

    def for_next_file(self) -> "Choices":
        """Without what columns cannot vouch for: that a file lacks a header, whose it is, or what its texts are."""
        # Several texts for one role name as many columns, and so does the column's own name.
        text_counts = Counter(role for role, _ in self.fills)
        fills = [
            (role, text)
            for role, text in self.fills
            if role not in _AUTHOR_ROLES or text_counts[role] > 1 or text == COLUMN_NAME
        ]
        columns = dict(self.columns)
        # Whether to take cut-off texts is asked anew of each file.
        ignored = [column for column in columns.pop(IGNORE, []) if column not in FAILURE_COLUMNS]
        if ignored:
            columns[IGNORE] = ignored
        return Choices(
            columns=columns,
            patterns=self.patterns,
            fills=fills,
            conditions=self.conditions,
            layout=self.layout,
        )


def recall_choices(user: User, kind: UploadKind, shape: str) -> Choices | None:
    """Those with which the account last stored a file of this shape, which is a `FileShape.digest`."""
    found = user.remembered_mappings.filter(kind=kind, shape=shape).first()
    return Choices.model_validate_json(found.choices) if found else None


def remember_choices(user: User, kind: UploadKind, shape: str, choices: Choices) -> None:
    """Keep them for the next file of this shape, in place of any earlier ones."""
    lasting = choices.for_next_file()
    text = lasting.model_dump_json()
    if lasting == Choices() or len(text) > _LONGEST_REMEMBERED:
        forget_choices(user, kind, shape)
        return
    RememberedMapping.objects.update_or_create(user=user, kind=kind, shape=shape, defaults={"choices": text})
    latest_first = user.remembered_mappings.filter(kind=kind).order_by("-used", "-pk").values_list("pk", flat=True)
    user.remembered_mappings.filter(pk__in=list(latest_first[MOST_REMEMBERED:])).delete()


def forget_choices(user: User, kind: UploadKind, shape: str) -> None:
    """The next file of this shape gets our guess again."""
    user.remembered_mappings.filter(kind=kind, shape=shape).delete()
