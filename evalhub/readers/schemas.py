"""Which column names mean what, in each kind of file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from evalhub.common.controls import column_control

from .errors import UnplacedColumnsError
from .wording import listed

# What the last row of a sheet is called when it sums up the others.
SUMMARY_WORDS = ("total", "totals", "sum", "mean", "average")
_SEPARATORS = re.compile(r"[\s_.-]+")
_NUMBERED_REFERENCE = re.compile(
    r"(?:reference|ref|target|gold)(?:#|(?:no|nr|number)(?=\d))?[(\[]?(\d{1,4}|[a-rt-z])[)\]]?"
)
# As in "source (en)".
_QUALIFIED = re.compile(r"([^(\[]+)[(\[].*[)\]]")
_TEXT_ROLES = ("source", "reference", "output")


class UploadKind(StrEnum):
    """What a file is uploaded as."""

    ITEMS = "items"
    REFERENCES = "references"
    FIELDS = "fields"
    OUTPUTS = "outputs"
    SCORES = "scores"
    RATINGS = "ratings"
    PREFERENCES = "preferences"


def plain_name(column: str) -> str:
    """`Item ID`, `item_id` and `item-id` are the same name."""
    return _SEPARATORS.sub("", column).casefold()


def reference_set_name(column: str) -> str | None:
    """The set that a numbered column holds: "ref2" for `Reference 2`, "refA" for `ref_a`."""
    match = _NUMBERED_REFERENCE.fullmatch(plain_name(column))
    return f"ref{match[1].upper()}" if match else None


@dataclass(frozen=True)
class Schema:
    """The roles that one kind of file has, and the names that their columns go by."""

    # For each role, groups of names from clear to vague. A group counts only if no clearer one has a column.
    roles: dict[str, list[set[str]]]
    # The role of text that has no column name, such as the lines of a plain text file.
    text_role: str | None
    example_header: str
    # Plain names that have no role, but show that a row is the header.
    other_names: frozenset[str] = frozenset()
    # The user's names for the columns of a file that has no header.
    given_header: Sequence[str] = ()
    # Whether the user has said that a plain text file has a text on each line, whatever the lines look like.
    as_lines: bool = False
    # What else the user can do about a missing header.
    header_advice: str = ""
    # None for files that take no mapping, such as graphs.
    kind: UploadKind | None = None
    # The role that may have a column for each system, criterion or rater.
    value_role: str | None = None
    # The roles that such columns' names can have. They have the first that is still open.
    naming_roles: tuple[str, ...] = ()
    # The columns and paths that the user has named, and those of the known formats.
    mapped_columns: tuple[str, ...] = ()
    format_columns: frozenset[str] = frozenset()
    # For a preview: how many rows are enough.
    preview_rows: int | None = None

    @property
    def takes_any_header(self) -> bool:
        """Whether a header without a known name will do, since the user is to choose among its columns."""
        return bool(self.mapped_columns) or self.preview_rows is not None

    def is_mapped(self, column: str) -> bool:
        """Whether the user has named this column, or a path into it."""
        return any(name == column or name.startswith(f"{column}.") for name in self.mapped_columns)

    def marks_header(self, cell: str) -> bool:
        """Whether a row with this cell may be the header."""
        name = cell.strip()
        if self.knows(name) or self.is_mapped(name) or name in self.format_columns:
            return True
        return any(self._is_qualified_name_of(role, name) for role in self.roles)

    @property
    def one_row_per_item(self) -> bool:
        """Whether the limit on items is also the limit on the file's rows."""
        return not self.roles.keys() & {"system", "system_a"}

    def knows(self, column: str) -> bool:
        """Whether the column has a role's name, or another that is usual in such a file."""
        if plain_name(column) in self.other_names:
            return True
        return self._is_numbered_reference(column) or any(self.is_name_of(role, column) for role in self.roles)

    def is_name_of(self, role: str, column: str) -> bool:
        """Whether the column has one of the role's names, clear or vague."""
        return any(plain_name(column) in group for group in self.roles[role])

    def match(self, file: str, header: Iterable[str]) -> dict[str, list[str]]:
        """The columns of each role that the header has. Only references can have more than one."""
        names = {column: plain_name(column) for column in header}
        numbered = [column for column in names if self._is_numbered_reference(column)]
        found = {}
        for role, groups in self.roles.items():
            by_group = ([column for column, name in names.items() if name in group] for group in groups)
            qualified = [each for each in names if self._is_qualified_name_of(role, each) and each not in numbered]
            if role == "reference" and numbered:
                columns = next(by_group)
            else:
                columns = next((columns for columns in by_group if columns), [])
            if role == "reference" and qualified and (columns or numbered):
                # Passing over a reference would lower every score.
                raise _several_columns(file, role, columns + numbered + qualified)
            columns = columns or qualified
            if len(columns) > 1:
                raise _several_columns(file, role, columns)
            if role == "reference":
                columns += numbered
            if columns:
                found[role] = columns
        return found

    def _is_qualified_name_of(self, role: str, column: str) -> bool:
        match = _QUALIFIED.fullmatch(column)
        return role in _TEXT_ROLES and match is not None and plain_name(match[1]) in self.roles[role][0]

    def _is_numbered_reference(self, column: str) -> bool:
        return "reference" in self.roles and reference_set_name(column) is not None


def _several_columns(file: str, role: str, columns: list[str]) -> UnplacedColumnsError:
    aside = " (several references are ref1, ref2...)" if role == "reference" else ""
    return UnplacedColumnsError(
        f"{file}: the columns {listed(columns)} could each be the {role}. Keep one, and rename or remove the "
        f"others{aside}. Or use {column_control(role)} for each that is.",
        file,
    )


def _names(*groups: str) -> list[set[str]]:
    return [set(map(plain_name, group.split())) for group in groups]


def _by_own_names(roles: str) -> dict[str, list[set[str]]]:
    return {role: _names(role) for role in roles.split()}


_ID = _names("id item_id example_id segment_id seg_id sentence_id sent_id")
_SYSTEM = _names("system system_name system_id sys", "model model_name model_id")
_SAMPLE = _names("sample seed")
_SCORE = _names("score rating", "value")
_RATER = _names("rater rater_id annotator annotator_id worker worker_id", "judge user user_id")
_CRITERION = _names("criterion criteria aspect dimension", "metric")
_REFERENCE = "reference references ref refs reference_text target targets target_text tgt gold ground_truth"
_OUTPUT = (
    "output outputs system_output model_output prediction predictions pred hypothesis hypotheses hyp mt "
    "generation generated generated_text candidate completion"
)

ITEMS = Schema(
    {
        "id": _ID,
        "source": _names("source sources source_text src input inputs input_text", "prompt", "text"),
        "reference": _names(_REFERENCE, "edited_endings"),
        "keywords": _names("keywords concepts"),
    },
    text_role="source",
    example_header="id, source, reference",
    kind=UploadKind.ITEMS,
)
REFERENCES = Schema(
    {"id": _ID, "reference": _names(_REFERENCE, "translation summary answer text")},
    text_role="reference",
    example_header="id, reference",
    kind=UploadKind.REFERENCES,
)
OUTPUTS = Schema(
    {
        "id": _ID,
        "system": _SYSTEM,
        "sample": _SAMPLE,
        "output": _names(_OUTPUT, "translation response", "summary answer text target"),
    },
    text_role="output",
    example_header="id, system, output",
    kind=UploadKind.OUTPUTS,
    value_role="output",
    naming_roles=("system", "sample"),
)
RATINGS = Schema(
    {
        "id": _ID,
        "system": _SYSTEM,
        "sample": _SAMPLE,
        "rater": _RATER,
        "criterion": _CRITERION,
        "shared": _names("shared"),
        "score": _SCORE,
        **_by_own_names("excluded exclusion_reason stored_version rating_scale lower_is_better standardised"),
        **_by_own_names("outputs_digest"),
    },
    text_role=None,
    example_header="id, system, rater, criterion, score",
    kind=UploadKind.RATINGS,
    value_role="score",
    naming_roles=("system", "criterion", "rater"),
)
PREFERENCES = Schema(
    {
        "id": [*_ID, {"questionid"}],
        "system_a": _names("system_a system_1 model_a model_1 left"),
        "system_b": _names("system_b system_2 model_b model_2 right"),
        "sample_a": _names("sample_a"),
        "sample_b": _names("sample_b"),
        "rater": _RATER,
        "criterion": _CRITERION,
        "shared": _names("shared"),
        "winner": _names("winner preference preferred choice"),
        **_by_own_names("excluded exclusion_reason stored_version_a stored_version_b"),
        **_by_own_names("outputs_digest_a outputs_digest_b"),
    },
    text_role=None,
    example_header="id, system_a, system_b, rater, winner",
    kind=UploadKind.PREFERENCES,
    value_role="winner",
    naming_roles=("criterion", "rater"),
)
SCORES = Schema(
    {"id": _ID, "system": _SYSTEM, "metric": _names("metric metric_name"), "score": _SCORE},
    text_role=None,
    example_header="id, system, metric, score",
    kind=UploadKind.SCORES,
    value_role="score",
    naming_roles=("system", "metric"),
)
TOPICS = Schema(
    {"topic": _names("topic", "name"), "words": _names("words", "keywords")},
    text_role=None,
    example_header="topic, words",
)
DOCUMENTS = Schema(
    {
        "document": _names("document_id doc_id dialogue_id dialog_id conversation_id story_id doc", "id"),
        "sentences": _names("sentences turns utterances messages dialogue dialog"),
        "sentence": _names("sentence turn utterance"),
        "text": _names("text", "document article story content"),
        "section": _names("sections section"),
        "speaker": _names("speakers speaker", "role"),
        "position": _names("position sentence_number sentence_id turn_number turn_id"),
    },
    text_role="text",
    example_header="id, text",
)
EDGES = Schema(
    {
        "source": _names("source src from node1 node_a source_id source_node from_node from_node_id", "id1 head u"),
        "target": _names(
            "target dst tgt to node2 node_b target_id target_node to_node to_node_id destination", "id2 tail v"
        ),
        "system": _SYSTEM,
        "sample": _names("sample graph graph_id", "seed"),
        "score": _names("score probability prob"),
        "weight": _names("weight"),
    },
    text_role=None,
    example_header="source, target",
)
CLASSES = Schema(
    {
        "node": _names("node node_id vertex", "id", "name"),
        "class": _names("class category community group", "label", "target"),
    },
    text_role=None,
    example_header="node, class",
)


def fields_schema(stored_names: Iterable[str], given_header: Sequence[str]) -> Schema:
    """A field can have any name, so a header is known by the names that items have or usually have."""
    usual = "domain doc doc_id document document_id doc_name category genre topic split subset question question_id"
    of_items = {name for groups in ITEMS.roles.values() for group in groups for name in group}
    return Schema(
        {"id": _ID},
        text_role=None,
        example_header="id, domain, doc",
        other_names=frozenset(map(plain_name, [*usual.split(), *of_items, *stored_names, *given_header])),
        given_header=given_header,
        header_advice="Or, for CSV, TSV or plain text, name its columns in their order when you add it.",
        kind=UploadKind.FIELDS,
    )


UPLOAD_SCHEMAS = {
    schema.kind: schema for schema in (ITEMS, REFERENCES, fields_schema((), ()), OUTPUTS, SCORES, RATINGS, PREFERENCES)
}


def texts_schema(text_column: str) -> Schema:
    """A column that the user names takes the place of the usual names."""
    names = [{plain_name(text_column)}] if text_column else _names("text sentence")
    return Schema({"text": names}, text_role="text", example_header="text")


def labelled_schema(text_column: str, label_column: str) -> Schema:
    """For texts and their labels. A column that the user names takes the place of the usual names."""
    names = [{plain_name(label_column)}] if label_column else _names("label class", "score rating")
    return Schema(texts_schema(text_column).roles | {"label": names}, text_role=None, example_header="text, label")
