"""Google's MQM annotations (Freitag et al. 2021): a row for each error, marked in the text between <v> and </v>."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from difflib import SequenceMatcher

from evalhub.common.controls import where_control
from metrics.errors import InputError

from ... import cells
from ...formats import read_columns
from ...formats.text import decode_records, split_lines
from ...key_columns import without_decimals
from ...mapping import NO_MAPPING, ColumnMapping, Layout
from ...numbers import numbers
from ...pool_facts import REFERENCE_SYSTEM
from ...schemas import Schema, UploadKind
from ...spans import SPANS, MarkedError
from ...table import Number, Table
from ...uploads import Upload
from ...wording import counted, listed, quoted
from ..description import KnownFormat
from ..openings import opening
from .rows import Row, cut_from_header, leave_out, replace_rows, word

_MARK = re.compile("</?v>")
_MARKED = re.compile("<v>(.*?)(?:</v>|$)", re.DOTALL)
_HEADER_COMMENT = re.compile(r"\t# ?Documentation[^\t\r\n]*")
_AVERAGES_HEADER = ["system", "mqm_avg_score", "seg_id"]
# The weights of Google's MQM Viewer, in tenths of a point so that their sum is exact. The first pattern that
# fits "severity:category" counts.
_TENTHS = 10
_WEIGHTS = (
    (re.compile("^(no.?error|neutral):"), 0),
    (re.compile("^minor:.*punctuation|^trivial:"), 1),
    (re.compile(":.*reinterpretation|:source"), 0),
    (re.compile(":non.translation"), 250),
    (re.compile("^minor:"), 10),
    (re.compile("^(major|critical):"), 50),
)
_SEVERITIES = re.compile("no.?error|neutral|trivial|minor|major|critical|hotw-test")
# Raters' copies of one text can differ in a character or two. Texts that share less are different texts.
_LEAST_LIKENESS = 0.9


def _read_errors(upload: Upload, schema: Schema) -> Table | None:
    """Since 2023 the header ends in a link to the documentation, with no cells below it."""
    header = opening(upload).partition("\n")[0]
    comment = _HEADER_COMMENT.search(header)
    if not comment or "\tseverity\t" not in header:
        return None
    cut_from_header(upload, comment[0])
    return read_columns(upload, schema)


def _has_errors(table: Table) -> bool:
    has_ids = "seg_id" in table.header or "globalSegId" in table.header
    has_texts = {"system", "doc", "rater", "source", "target", "category", "severity"} <= set(table.header)
    # A table with scores of its own has been weighted already.
    return has_ids and has_texts and "score" not in table.header


def _imply(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    if table.filter_columns & {"category", "severity"}:
        raise InputError(
            f"{table.file}: keeping only some errors would drop the segments without them, which are the best. "
            "Choose rows by another column."
        )
    leave_out(table, lambda row: word(row, "severity").lower() == "hotw-test", "of attention checks")
    for column in ("source", "target"):
        table.add_column(column, cells.texts(table, column, optional=True))
    _add_ids(table)
    if kind is UploadKind.RATINGS:
        return _to_ratings(table)
    if kind is UploadKind.OUTPUTS:
        _to_outputs(table)
    else:
        _to_items(table)
    return NO_MAPPING


def _add_ids(table: Table) -> None:
    """The segment's number, with its document where the numbers start again in each."""
    column = "seg_id" if "seg_id" in table.header else "globalSegId"
    segments = {(word(row, "doc"), word(row, column)) for row in table.rows}
    if len(segments) == len({number for _, number in segments}):
        table.add_column("id", [word(row, column) for row in table.rows])
        return
    column = "docSegId" if "docSegId" in table.header else column
    table.add_column("id", [f"{word(row, 'doc')}:{word(row, column)}" for row in table.rows])


def _grouped(table: Table, key: Callable[[Row], Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for number, row in enumerate(table.rows):
        groups[key(row)].append(number)
    return list(groups.values())


def _keys(row: Row) -> Row:
    """What shows whether the id means the same item in the benchmark."""
    return {"id": row["id"], "doc": word(row, "doc"), "source": _MARK.sub("", row["source"])}


def _one_text(table: Table, rows: list[int], column: str) -> str:
    """The text without its marks, as most of these rows have it."""
    texts = [_MARK.sub("", table.rows[row][column]) for row in rows]
    counts = Counter(texts)
    usual = min(counts, key=lambda text: (-counts[text], len(text), text))
    for row, text in zip(rows, texts, strict=True):
        if text != usual and SequenceMatcher(None, text.strip(), usual.strip()).quick_ratio() < _LEAST_LIKENESS:
            other = table.line(rows[texts.index(usual)])
            raise table.refusal(row, f"the {column} differs from {other}, which is for the same segment. Correct one.")
    return usual


def _place(segment_id: str) -> tuple[str, int, str]:
    """A key to sort by, under which 9 comes before 10."""
    document, _, number = segment_id.rpartition(":")
    return document, len(number), number


def _to_items(table: Table) -> None:
    groups = _grouped(table, lambda row: row["id"])
    # Rows are often sorted by system, and a system may lack some segments.
    groups.sort(key=lambda rows: _place(table.rows[rows[0]]["id"]))
    items = []
    for rows in groups:
        item = _keys(table.rows[rows[0]]) | {"source": _one_text(table, rows, "source")}
        by_reference = defaultdict(list)
        for row in rows:
            if match := REFERENCE_SYSTEM.fullmatch(word(table.rows[row], "system")):
                by_reference[f"ref{match[1] or 1}"].append(row)
        items.append(item | {name: _one_text(table, own, "target") for name, own in sorted(by_reference.items())})
    replace_rows(table, [rows[0] for rows in groups], items)


def _to_outputs(table: Table) -> None:
    references = sorted({word(row, "system") for row in table.rows if REFERENCE_SYSTEM.fullmatch(word(row, "system"))})
    if references and "system" not in table.filter_columns:
        # As a system, a reference would get the best score of every metric.
        leave_out(table, lambda row: word(row, "system") in references, f"of the reference {listed(references)}")
        table.remarks.append(f"To add a reference as a system, say {where_control('system', references[0])}.")
    groups = _grouped(table, lambda row: (row["id"], word(row, "system")))
    outputs = []
    for rows in groups:
        first = table.rows[rows[0]]
        outputs.append(_keys(first) | {"system": first.get("system"), "output": _one_text(table, rows, "target")})
    replace_rows(table, [rows[0] for rows in groups], outputs)


def _to_ratings(table: Table) -> ColumnMapping:
    groups = _grouped(table, lambda row: (row["id"], word(row, "system"), word(row, "rater")))
    ratings = []
    for rows in groups:
        first = table.rows[rows[0]]
        tenths = sum(_penalty_in_tenths(table, row) for row in rows)
        errors = [_marked_error(table.rows[row]).model_dump() for row in rows if not _is_no_error(table.rows[row])]
        rating = _keys(first) | {"system": first.get("system"), "rater": first.get("rater")}
        ratings.append(rating | {"score": Number(-tenths / _TENTHS), SPANS: json.dumps(errors)})
    table.remarks.append(
        f"Summed {counted(len(table.rows), 'row')} into {counted(len(ratings), 'rating')}: -1 for a minor error, -0.1 "
        "in punctuation, -5 for a major one and -25 for a non-translation."
    )
    replace_rows(table, [rows[0] for rows in groups], ratings)
    return _map_scale(table, "score")


def _is_no_error(row: Row) -> bool:
    return re.fullmatch("no.?error", word(row, "severity").lower()) is not None


def _penalty_in_tenths(table: Table, row: int) -> int:
    severity = word(table.rows[row], "severity").lower()
    if not _SEVERITIES.fullmatch(severity):
        raise table.refusal(row, f"the severity {quoted(severity)} has no weight. Write Major, Minor or No-error.")
    error = f"{severity}:{word(table.rows[row], 'category').lower()}"
    return next(weight for pattern, weight in _WEIGHTS if pattern.search(error))


def _marked_error(row: Row) -> MarkedError:
    error = MarkedError(start=None, end=None, severity=word(row, "severity").lower(), category=word(row, "category"))
    in_target = _MARKED.search(row["target"])
    if mark := in_target or _MARKED.search(row["source"]):
        error.text = mark[1]
    if in_target:
        error.start = in_target.start()
        error.end = in_target.start() + len(in_target[1])
    return error


def _map_scale(table: Table, column: str) -> ColumnMapping:
    """Penalties have a long tail. With the ends given, a rare -9 is not taken for the code of a missing rating."""
    [scores] = numbers(table, [column])
    known = [0, *(score for score in scores if score is not None)]
    low, high = (without_decimals(f"{end:f}") for end in (min(known), max(known)))
    return ColumnMapping(fills={"rating_scale": [f"{low} to {high} as observed"]})


def _read_averages(upload: Upload, schema: Schema) -> Table | None:
    """A tab follows the system, and a space the score."""
    if opening(upload).partition("\n")[0].split() != _AVERAGES_HEADER:
        return None
    lines = split_lines(decode_records(upload))
    filled = [number for number, line in enumerate(lines, 1) if number > 1 and line.strip()]
    table = Table(upload.name, "a table between spaces", list(_AVERAGES_HEADER), {}, [], filled)
    for row, number in enumerate(filled):
        parts = lines[number - 1].strip().rsplit(maxsplit=2)
        if len(parts) < len(_AVERAGES_HEADER):
            raise table.refusal(row, "the row needs a system, a score and a segment's id. Correct or remove it.")
        table.rows.append(dict(zip(_AVERAGES_HEADER, parts, strict=True)))
    return table


def _imply_averages(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    # The benchmark may well lack these segments.
    leave_out(table, lambda row: word(row, "mqm_avg_score") == "None", "of segments that nobody rated")
    return _map_scale(table, "mqm_avg_score")


ERRORS = KnownFormat(
    name="MQM annotations",
    maker="Google",
    columns=("rater", "severity"),
    mappings={
        UploadKind.ITEMS: ColumnMapping(layout=Layout.ITEM_ROWS),
        UploadKind.REFERENCES: ColumnMapping(layout=Layout.ITEM_ROWS),
        UploadKind.OUTPUTS: NO_MAPPING,
        UploadKind.RATINGS: ColumnMapping.parse(["score=score"], ["criterion=mqm"]),
    },
    confirm=_has_errors,
    imply=_imply,
    read=_read_errors,
)
AVERAGES = KnownFormat(
    name="MQM scores by segment",
    maker="Google",
    columns=("mqm_avg_score", "seg_id"),
    mappings={UploadKind.RATINGS: ColumnMapping.parse(["score=mqm_avg_score"], ["criterion=mqm"])},
    confirm=lambda table: "mqm_avg_score" in table.header,
    imply=_imply_averages,
    read=_read_averages,
)
