"""Appraise's scores from direct assessment (DA) and error span annotation (ESA). Its export has no header."""

import csv
import json
import re
from dataclasses import replace
from typing import Any

from evalhub.common.controls import where_control

from ...cells import parse_literal
from ...errors import UnplacedColumnsError
from ...formats import read_columns
from ...judged_items import ID_PLUS_ONE, advice_on_counting
from ...mapping import NO_MAPPING, ColumnMapping
from ...numbers import is_number
from ...parsed import Caution
from ...schemas import RATINGS, Schema, UploadKind
from ...spans import SPANS, MarkedError
from ...table import Table
from ...uploads import Upload
from ...wording import listed, quoted
from ..description import KnownFormat
from ..openings import opening
from .rows import Row, first_word, is_true, leave_out, respell, word

_FIRST_COLUMNS = ("username", "system", "itemId", "itemType", "srcLang", "trgLang", "score")
# TGT is an output and CHK its repeat. BAD is a copy that was spoiled on purpose, and REF is the reference.
_ITEM_TYPE = re.compile(r"TGT|CHK|REF|BAD(\..*)?")
_COUNTED_TYPES = ("TGT", "CHK")
_LANGUAGE = re.compile(r"[a-z]{2,3}([-_]\w+)?")
_NUMBER = re.compile(r"\d{1,12}(\.\d*)?")
_ERRORS = "errorSpans"
_ONE_QUESTION = ("username", "system", "itemId", "itemType", "documentId", "criterion")
# WMT fills up an account with parts of documents and with copies, which it leaves out of its results.
_FILLER = re.compile("#(incomplete|dup|bad)")


def _read(upload: Upload, schema: Schema) -> Table | None:
    if schema.given_header or upload.suffix not in (".csv", ".tsv", ".txt"):
        return None
    first_lines = opening(upload).splitlines()[:1]
    for delimiter in ",;\t":
        try:
            header = _header_for(next(csv.reader(first_lines, delimiter=delimiter), []))
        except csv.Error:
            return None
        if header:
            return read_columns(upload, replace(schema, given_header=header))
    return None


def _header_for(cells: list[str]) -> list[str]:
    """The names of the first row's cells, or none if it is not Appraise's. Later columns depend on the campaign."""
    first = dict(zip(_FIRST_COLUMNS, cells, strict=False))
    rest = cells[len(_FIRST_COLUMNS) :]
    if not rest or not _ITEM_TYPE.fullmatch(first["itemType"]) or not first["itemId"].isdecimal():
        return []
    if not (_LANGUAGE.fullmatch(first["srcLang"]) and _LANGUAGE.fullmatch(first["trgLang"])):
        return []
    header = list(_FIRST_COLUMNS)
    if len(rest) > 1 and rest[1].lower() in ("true", "false"):
        header += ["documentId", "isCompleteDocument"]
    if "".join(cells[len(header) : len(header) + 1]).startswith("["):
        header.append(_ERRORS)
    header += ["timeStart", "timeEnd"]
    if len(cells) == len(header) + 2:
        header += ["batchNo", "batchItemId"]
    return header if len(cells) == len(header) and is_number(first["score"]) else []


def _has_item_types(table: Table) -> bool:
    return _ITEM_TYPE.fullmatch(first_word(table, "itemType")) is not None


def _is_control(row: Row) -> bool:
    is_tutorial = "tutorial" in word(row, "system")
    return word(row, "itemType") not in _COUNTED_TYPES or is_tutorial or bool(_FILLER.search(word(row, "documentId")))


def _prepare(table: Table, kind: UploadKind) -> None:
    respell(table, *_FIRST_COLUMNS, "documentId", "isCompleteDocument", _ERRORS, "timeEnd")
    for number, row in enumerate(table.rows):
        if not _ITEM_TYPE.fullmatch(word(row, "itemType")):
            raise table.refusal(number, f"the item type {quoted(word(row, 'itemType'))} is not TGT, CHK, BAD or REF.")
    leave_out(table, _is_control, "of quality control, tutorials and fillers")
    leave_out(table, lambda row: is_true(row, "isCompleteDocument"), "that score a whole document")
    for column in ("trgLang", "srcLang"):
        _require_one_language(table, column)
    if "documentId" in table.header:
        _keep_latest(table)
        table.add_column("doc", table.cells("documentId"))
    if _ERRORS in table.header:
        table.add_column(SPANS, [_spans(table, row) for row in range(len(table.rows))])
    ids = [word(row, "itemId") for row in table.rows]
    table.add_column(ID_PLUS_ONE, [str(int(float(each)) + 1) if _NUMBER.fullmatch(each) else each for each in ids])


def _require_one_language(table: Table, column: str) -> None:
    languages = sorted({word(row, column) for row in table.rows})
    if len(languages) > 1:
        raise UnplacedColumnsError(
            f"{table.file}: it holds several language pairs, whose {quoted(column)} is {listed(languages)}. "
            f"Choose one, as with {where_control(column, quoted(languages[0])[1:-1])}.",
            table.file,
        )


def _keep_latest(table: Table) -> None:
    """Within a document a rater can go back and change a score, which adds a row. WMT counts only the last."""

    def key(row: Row) -> tuple[str, ...]:
        return tuple(word(row, column) for column in _ONE_QUESTION)

    def end(row: Row) -> float:
        seconds = word(row, "timeEnd").replace(",", ".")
        return float(seconds) if _NUMBER.fullmatch(seconds) else 0

    latest = {key(row): row for row in sorted(table.rows, key=end)}
    leave_out(table, lambda row: end(row) < end(latest[key(row)]), "that the rater later changed")


def _spans(table: Table, row: int) -> str:
    cell = table.rows[row].get(_ERRORS)
    marks: Any = parse_literal(cell or "[]") if isinstance(cell, str) else cell
    if not isinstance(marks, list) or not all(isinstance(mark, dict) for mark in marks):
        raise table.refusal(row, f"{quoted(_ERRORS)} is not a list of marked errors. Write [] if there are none.")
    errors = []
    for mark in marks:
        error = MarkedError(start=None, end=None, severity=word(mark, "severity").lower())
        # An omission has "missing" at both ends. Otherwise the end is the last marked character.
        if _NUMBER.fullmatch(word(mark, "start_i")) and _NUMBER.fullmatch(word(mark, "end_i")):
            error.start = int(float(word(mark, "start_i")))
            error.end = int(float(word(mark, "end_i"))) + 1
        if word(mark, "error_type"):
            error.category = word(mark, "error_type")
        errors.append(error)
    return json.dumps([error.model_dump() for error in errors])


def _imply(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    if "id" not in given.roles:
        table.remarks.append(Caution(f'Took "itemId" as the item\'s id.{advice_on_counting(table)}'))
    if any(RATINGS.is_name_of("criterion", column) for column in table.header):
        return NO_MAPPING
    return ColumnMapping(fills={"criterion": ["esa" if _ERRORS in table.header else "da"]})


SCORES = KnownFormat(
    name="an export of scores",
    maker="Appraise",
    columns=("username", "itemId", "itemType", "srcLang", "trgLang"),
    mappings={UploadKind.RATINGS: ColumnMapping.parse(["id=itemId", "rater=username"], ["rating_scale=0 to 100"])},
    confirm=_has_item_types,
    prepare=_prepare,
    imply=_imply,
    read=_read,
)
