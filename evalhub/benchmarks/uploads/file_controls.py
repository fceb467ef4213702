"""The part of a preview that shows one form field's files, with a menu of roles over each column."""

import hashlib
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from django.utils.datastructures import MultiValueDict
from pydantic import BaseModel

from evalhub.accounts.models import User
from evalhub.benchmarks.uploads.choices import Choices, recall_choices
from evalhub.common import controls
from evalhub.readers import NO_MAPPING, FileShape, UploadKind, describe_files
from evalhub.readers.mapping import COLUMN_NAME, FIELD, IGNORE
from evalhub.readers.roles import offered_roles
from evalhub.readers.schemas import UPLOAD_SCHEMAS
from metrics.errors import InputError

# Each menu is a field of the form, and a request may have only so many.
MOST_MENUS = 300
_FIRST_LINE_BYTES = 10_000
_MENU_KEY_LENGTH = 16
# For the kinds of upload that may have a column for each output.
_PATTERN_EXAMPLES = {
    UploadKind.OUTPUTS: "{system}_{sample}",
    UploadKind.RATINGS: "{id}_{system}_{criterion}",
    UploadKind.PREFERENCES: "{id}_{system_a}_vs_{system_b}",
    UploadKind.SCORES: "{system}_{metric}",
}


class StagedFiles(BaseModel):
    """The files of one form field, with what was said about them and what the last preview showed."""

    field: str
    paths: list[Path]
    # None for files that take no mapping, such as graphs.
    kind: UploadKind | None
    choices: Choices = Choices()
    # Whether the choices began as those for an earlier file.
    is_remembered: bool = False
    # The digest of the columns that the files have in common, or "" if they have none.
    shape: str = ""
    # Every column, with the role that its menu showed, or "".
    shown_roles: dict[str, str] = {}

    def paths_to_read(self) -> list[Path]:
        """A file's extension chooses its format, so one that is read as a table gets a twin named .tsv."""
        if not self.choices.as_table:
            return self.paths
        twins = [path.with_suffix(".tsv") for path in self.paths]
        for path, twin in zip(self.paths, twins, strict=True):
            if not twin.exists():
                shutil.copyfile(path, twin)
        return twins

    def menu_name(self, column: str) -> str:
        """By the column's name and not its place, since an older preview may have had other columns."""
        key = hashlib.sha256(column.encode()).hexdigest()[:_MENU_KEY_LENGTH]
        return f"{self.field}-role-{key}"

    def posted_choices(self, data: "MultiValueDict[str, str]") -> Choices:
        """The choices that a preview's controls hold."""
        header = data.get(f"{self.field}-header", "").strip()
        as_table = f"{self.field}-table" in data
        if (header, as_table) != (self.choices.header, self.choices.as_table):
            # The file now has other columns than those that the menus stood over.
            return Choices(header=header, as_table=as_table, layout=data.get(f"{self.field}-layout", ""))
        return Choices(
            columns=self.choices.columns | self._changed_roles(data),
            patterns=_posted_pairs(data, f"{self.field}-pattern"),
            fills=_posted_pairs(data, f"{self.field}-fill"),
            conditions=_posted_pairs(data, f"{self.field}-where"),
            layout=data.get(f"{self.field}-layout", ""),
            header=header,
            as_table=as_table,
            undecoded=data.get("undecoded", ""),
        )

    def _changed_roles(self, data: Mapping[str, object]) -> dict[str, list[str]]:
        """All the columns of each role that a menu has gained or lost."""
        chosen = {column: str(data.get(self.menu_name(column), role)) for column, role in self.shown_roles.items()}
        changed: dict[str, list[str]] = {}
        for column, role in chosen.items():
            if role != self.shown_roles[column]:
                changed[role] = []
                changed[self.shown_roles[column]] = []
        changed.pop("", None)
        return {role: [column for column in chosen if chosen[column] == role] for role in changed}


def _posted_pairs(data: "MultiValueDict[str, str]", name: str) -> list[tuple[str, str]]:
    """The rows of a menu and a text in which something is chosen in the menu."""
    pairs = zip(data.getlist(f"{name}-key"), data.getlist(f"{name}-value"), strict=False)
    return [(key, value.strip()) for key, value in pairs if key]


class Menu(NamedTuple):
    """The choice of a role for one column."""

    name: str
    column: str
    role: str


class PairRows(NamedTuple):
    """Rows of a menu and a text. The last is empty, for a further pair."""

    name: str
    label: str
    help: str
    key_label: str
    value_label: str
    keys: list[str]
    pairs: list[tuple[str, str]]


class FileControls:
    """Looks at a field's files, notes in `files` what it shows, and gives the template all that it needs."""

    layouts = controls.LAYOUT_CHOICES
    layout_label = controls.LAYOUT_LABEL
    header_label = controls.HEADER_LABEL

    def __init__(self, files: StagedFiles, kind: UploadKind, user: User) -> None:
        self.files = files
        self._kind = kind
        schema = UPLOAD_SCHEMAS[kind]
        self.roles = offered_roles(schema)
        self.value_role = schema.value_role
        self.naming_roles = schema.naming_roles
        self.shapes = self._describe()
        if self._common_digest() != files.shape:
            files.is_remembered = False
            if not files.choices.header:
                self._recall(user)
        files.shape = self._common_digest()
        files.shown_roles = {}
        if self.shape:
            files.shown_roles = {column: self.shape.guesses.get(column, "") for column in self.shape.columns}

    def _describe(self) -> list[FileShape]:
        choices = self.files.choices
        try:
            mapping = choices.mapping()
        except InputError:
            # The planner says what is wrong with the texts. The menus are wanted all the same.
            mapping = NO_MAPPING
            with suppress(InputError):
                mapping = Choices(columns=choices.columns, patterns=choices.patterns, header=choices.header).mapping()
        try:
            return describe_files(self.files.paths_to_read(), self._kind, mapping)
        except InputError:
            return []

    def _recall(self, user: User) -> None:
        if remembered := recall_choices(user, self._kind, self._common_digest()):
            remembered.as_table = self.files.choices.as_table
            self.files.choices = remembered
            self.files.is_remembered = True
            self.shapes = self._describe()

    def _common_digest(self) -> str:
        return self.shape.digest if self.shape else ""

    @property
    def differ(self) -> bool:
        """Whether the files have different columns, so that one set of menus cannot serve them."""
        return len({shape.digest if shape.columns else "" for shape in self.shapes}) > 1

    @property
    def shape(self) -> FileShape | None:
        """The first file's, if all have the same columns."""
        if self.shapes and self.shapes[0].columns and not self.differ:
            return self.shapes[0]
        return None

    @property
    def names(self) -> list[str]:
        """Of the files, and of those in a zip."""
        return [shape.file for shape in self.shapes] or [path.name for path in self.files.paths]

    @property
    def menus(self) -> list[Menu]:
        """One for each of the first columns."""
        shown = list(self.files.shown_roles.items())[:MOST_MENUS]
        return [Menu(self.files.menu_name(column), column, role) for column, role in shown]

    @property
    def placed(self) -> list[Menu]:
        """The columns that have a role, which a wide table may hold out of sight."""
        return [menu for menu in self.menus if menu.role not in ("", IGNORE)]

    @property
    def rows(self) -> list[list[str]]:
        """The cells under the menus."""
        return [row[:MOST_MENUS] for row in self.shape.rows] if self.shape else []

    @property
    def has_layouts(self) -> bool:
        """Only references can be laid out in several ways."""
        # Items in plain text are sources.
        return self._kind is UploadKind.REFERENCES or (self._kind is UploadKind.ITEMS and bool(self.shape))

    @property
    def could_be_table(self) -> bool:
        """Whether these are text files with a tab in their first line, as Excel's "Unicode text" has."""
        if self.files.choices.as_table:
            return True
        return not self.shape and all(_starts_with_tabs(path) for path in self.files.paths)

    @property
    def could_settle_refusal(self) -> bool:
        """Whether these controls offer more than the upload's form."""
        return bool(self.shape) or self.differ or self.could_be_table or (self.has_layouts and bool(self.shapes))

    @property
    def pair_rows(self) -> list[PairRows]:
        """The controls that fill in a role, find columns by a pattern, and keep only some rows."""
        choices = self.files.choices
        field = self.files.field
        fills = PairRows(
            name=f"{field}-fill",
            label=controls.FILL_LABEL,
            help=f"The text {COLUMN_NAME} stands for the name of the column that an output or score is in.",
            key_label="Role",
            value_label="Text",
            keys=[role for role in self.roles if role not in (FIELD, IGNORE)],
            pairs=[*choices.fills, ("", "")],
        )
        patterns = PairRows(
            name=f"{field}-pattern",
            label=controls.PATTERN_LABEL,
            help=(
                f"Where the columns' names say what each {self.value_role} is about, give the role {self.value_role} "
                f"their pattern, such as {_PATTERN_EXAMPLES.get(self._kind)}. It takes the place of that role's menus."
            ),
            key_label="Role",
            value_label="Pattern",
            keys=fills.keys if self._kind in _PATTERN_EXAMPLES else [],
            pairs=[*choices.patterns, ("", "")],
        )
        columns_in_use = [column for column, _ in choices.conditions]
        conditions = PairRows(
            name=f"{field}-where",
            label=controls.WHERE_LABEL,
            help="A row must have this value. Choose a column twice to allow either of two values.",
            key_label="Column",
            value_label="Value",
            keys=list(dict.fromkeys([*self.files.shown_roles, *columns_in_use])),
            pairs=[*choices.conditions, ("", "")],
        )
        return [group for group in (fills, patterns, conditions) if group.keys]

    @property
    def has_further_choices(self) -> bool:
        """Whether any of the folded controls is in use."""
        choices = self.files.choices
        return bool(choices.fills or choices.patterns or choices.conditions or choices.header)


def _starts_with_tabs(path: Path) -> bool:
    if path.suffix.lower() != ".txt":
        return False
    with path.open("rb") as file:
        return b"\t" in file.readline(_FIRST_LINE_BYTES)
