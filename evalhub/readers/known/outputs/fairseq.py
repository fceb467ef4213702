"""The log of fairseq-generate or fairseq-interactive. Its sentences are numbered from 0, and sorted by length."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from metrics.errors import InputError

from ... import limits
from ...formats.text import check_line_count, decode, split_lines
from ...mapping import ColumnMapping
from ...schemas import Schema, UploadKind
from ...table import Table
from ...uploads import Upload
from ..description import KnownFormat
from ..openings import opening

_FORMAT = "plain text with S-, T-, H- and D- lines"
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet", ".xml")
# Where the error stream went to the same file, a line may start with what is left of a progress bar.
_PROGRESS_BAR = r"(?:.*\r)?(?: *\d+%\|[^\t\]]*\])?"
# S is the source, T the target, H a hypothesis and D the same detokenised. The others hold scores and the like.
_TAGGED = re.compile(_PROGRESS_BAR + r"([STHDPAIEWC])-(\d{1,9})(?:_\d+)?(?:\t(.*))?")
# A hypothesis follows its log probability. An editor may have trimmed the tab before an empty one.
_SCORED = re.compile(r"(?:-\d+(?:\.\d+)?(?:e[-+]\d+)?|0\.0|-inf|nan)(?:\t(.*))?")
_LOGGER = re.compile(r"\[?\d{4}-\d\d-\d\d \d\d:|\| |INFO:|WARNING:|\r")
# How T- lines spell a word that the model's dictionary lacks.
_UNKNOWN_WORD = "<<unk>>"


class _Line(NamedTuple):
    tag: str
    sentence: int
    rest: str


@dataclass
class _Sentence:
    line: int
    # By tag. H and D have a text for each of the n best hypotheses, the best first.
    texts: dict[str, list[str]] = field(default_factory=dict)


def _parse(line: str) -> _Line | None:
    match = _TAGGED.fullmatch(line)
    return _Line(match[1], int(match[2]), match[3] or "") if match else None


def _is_log(start: str) -> bool:
    """A line that only resembles a hypothesis has no other line of its sentence, and stands among ordinary text."""
    if "H-" not in start and "D-" not in start:
        return False
    lines = [line for line in split_lines(start) if line]
    tagged = [parsed for line in lines if (parsed := _parse(line))]
    hypotheses = [line for line in tagged if line.tag in "HD" and _SCORED.fullmatch(line.rest)]
    described = {line.sentence for line in tagged if line.tag in "STP"}
    return bool(hypotheses) and (hypotheses[0].sentence in described or len(tagged) > len(lines) / 2)


def _read(upload: Upload, schema: Schema) -> Table | None:
    if upload.suffix in _TABLE_SUFFIXES or not _is_log(opening(upload)):
        return None
    text = decode(upload)
    check_line_count(upload.name, text, limits.MAX_ROWS)
    sentences = _sentences(upload.name, split_lines(text))
    numbers = sorted(sentences)
    _refuse_lost_lines(upload.name, sentences)
    rows = [_row(sentences[number]) for number in numbers]
    table = Table(upload.name, _FORMAT, list(rows[0]), {}, rows, [sentences[number].line for number in numbers])
    if numbers[-1] >= len(numbers):
        # Order alone would shift every row after a gap. Items without ids are numbered from 1.
        table.add_column("id", [str(number + 1) for number in numbers])
        table.remarks.append("Some sentences are not in the log, so each has its number plus 1 as its id.")
    if any(len(row["hypotheses"]) > 1 for row in rows):
        table.remarks.append("Took the best of each sentence's hypotheses, as fairseq does for its score.")
    return table


def _sentences(file: str, lines: list[str]) -> dict[int, _Sentence]:
    sentences: dict[int, _Sentence] = {}
    current = None
    stray_line = None
    for number, text in enumerate(lines, 1):
        line = _parse(text)
        if line is None:
            if text.strip() and not _LOGGER.match(text):
                stray_line = stray_line or number
            continue
        if "\r" in line.rest or (stray_line and line.sentence == current):
            raise InputError(
                f"{file}, line {stray_line or number}: other text breaks into the lines of the sentence "
                f"{line.sentence}. Write the log with --results-path, and keep each text on one line."
            )
        stray_line = None
        if line.tag in "STHD":
            sentence = sentences.setdefault(line.sentence, _Sentence(number))
            _add_text(f"{file}, line {number}", sentence, line, follows_own_line=line.sentence == current)
            limits.check_count(file, len(sentences), limits.MAX_ITEMS, "sentences")
        current = line.sentence
    return sentences


def _add_text(where: str, sentence: _Sentence, line: _Line, *, follows_own_line: bool) -> None:
    is_hypothesis = line.tag in "HD"
    texts = sentence.texts.setdefault(line.tag, [])
    if texts and not (is_hypothesis and follows_own_line):
        raise InputError(f"{where}: the sentence {line.sentence} is in the log twice. Give each run its own file.")
    if not is_hypothesis:
        texts.append(line.rest)
    elif match := _SCORED.fullmatch(line.rest):
        texts.append(match[1] or "")
    else:
        raise InputError(f"{where}: the hypothesis has no score before it. Give the log as fairseq wrote it.")


def _refuse_lost_lines(file: str, sentences: dict[int, _Sentence]) -> None:
    """Every sentence of a run has the same kinds of line."""
    tags = {tag for sentence in sentences.values() for tag in sentence.texts}
    for number, sentence in sentences.items():
        if lost := tags - sentence.texts.keys():
            raise InputError(
                f"{file}, line {sentence.line}: the sentence {number} has no {min(lost)}- line. "
                "Check that the run finished, and give the log as fairseq wrote it."
            )


def _row(sentence: _Sentence) -> dict[str, Any]:
    # Early releases wrote no D- lines.
    row: dict[str, Any] = {"hypotheses": sentence.texts.get("D") or sentence.texts["H"]}
    for tag, column in (("S", "source"), ("T", "reference")):
        if tag in sentence.texts:
            row[column] = sentence.texts[tag][0]
    return row


def _prepare(table: Table, kind: UploadKind) -> None:
    if kind is UploadKind.OUTPUTS:
        return
    if "source" not in table.header and "reference" not in table.header:
        raise InputError(f"{table.file}: the log has no S- or T- lines. Give the test set's own files.")
    for row, reference in enumerate(table.cells("reference")):
        if _UNKNOWN_WORD in (reference or ""):
            raise table.refusal(
                row, f"fairseq wrote {_UNKNOWN_WORD} for a word of this reference. Give the test set's own references."
            )


LOG = KnownFormat(
    name="a log of fairseq-generate",
    maker="Meta",
    columns=("hypotheses",),
    mappings={
        UploadKind.ITEMS: ColumnMapping.parse(fills=["layout=item-rows"]),
        UploadKind.REFERENCES: ColumnMapping.parse(fills=["layout=item-rows"]),
        UploadKind.OUTPUTS: ColumnMapping.parse(["output=hypotheses.0"]),
    },
    other_columns=("id", "source", "reference"),
    confirm=lambda table: table.format == _FORMAT,
    prepare=_prepare,
    read=_read,
)
