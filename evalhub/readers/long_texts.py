"""Documents to train on: sentence lists, dialogues or plain text."""

from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from metrics.documents import Document
from metrics.errors import InputError

from . import cells
from .formats import read_table
from .names import names
from .numbers import holds_numbers, numbers
from .schemas import DOCUMENTS
from .table import Table
from .uploads import Budget, open_files
from .wording import listed


class _Sentence(NamedTuple):
    text: str
    section: str
    speaker: str


def read_long_texts(file: Path) -> list[Document]:
    """The documents of a file or a zip, without the empty ones. docs/time-control.md has the layouts."""
    tables = [read_table(upload, DOCUMENTS) for upload in open_files([file], Budget())]
    documents = [document for table in tables for document in _documents(table, alone=len(tables) == 1)]
    return [document for document in documents if len(document)]


def _documents(table: Table, *, alone: bool) -> list[Document]:
    if "sentences" in table.roles:
        return [_from_lists(table, row) for row in range(len(table.rows))]
    # "turn" can also be a turn's number.
    role = "text" if "text" in table.roles else "sentence"
    if role not in table.roles:
        raise InputError(f'{table.file}: there is no "sentences" or "text" column, only {listed(table.header)}.')
    texts = cells.texts(table, table.column(role), optional=True)
    if not table.has_header and table.format.startswith("plain"):
        # Of several plain files, each is one document.
        blocks = _plain(texts) if alone else ["\n".join(texts)]
        return [Document.of(block) for block in blocks]
    ids = names(table, "document", optional=True)
    if "document" in table.roles and 2 * len(set(ids)) <= len(ids):
        return _from_rows(table, names(table, "document"), texts, whole=role == "sentence" or "speaker" in table.roles)
    if role == "sentence":
        raise InputError(f'{table.file}: with a sentence in each row, a column "document_id" must say whose it is.')
    return list(map(Document.of, texts))


def _plain(lines: list[str]) -> list[str]:
    """Empty lines part the documents. With none between the texts, each line is one."""
    blocks = ["\n".join(block) for filled, block in groupby(lines, lambda line: bool(line.strip())) if filled]
    return blocks if len(blocks) > 1 else lines


def _document(sentences: list[_Sentence]) -> Document:
    kept = [sentence for sentence in sentences if sentence.text.strip()]
    texts = [" ".join(sentence.text.split()) for sentence in kept]
    sections = [" ".join(sentence.section.split()) for sentence in kept]
    speakers = [" ".join(sentence.speaker.split()) for sentence in kept]
    return Document(texts, sections if any(sections) else (), speakers if all(speakers) else ())


def _from_lists(table: Table, row: int) -> Document:
    record = table.rows[row]
    column = table.column("sentences")
    cell = record.get(column)
    if isinstance(cell, list) and all(isinstance(turn, dict) for turn in cell):
        return _document([_turn(table, row, column, turn) for turn in cell])
    if not isinstance(cell, list) and not cells.looks_like_list(cell):
        return Document.of(cells.text(table, row, column, cell))
    texts = cells.text_list(table, row, column, cell)
    sections = _sentence_labels(table, row, "section", len(texts))
    speakers = _sentence_labels(table, row, "speaker", len(texts))
    return _document([_Sentence(*parts) for parts in zip(texts, sections, speakers, strict=True)])


def _sentence_labels(table: Table, row: int, role: str, count: int) -> list[str]:
    """The section or speaker of each of a row's `count` sentences."""
    column = table.roles.get(role, [""])[0]
    cell = table.rows[row].get(column)
    labels = cells.text_list(table, row, column, cell) if cell else [""] * count
    if len(labels) != count:
        problem = f"{table.label(column)} has {len(labels)} entries for {count} sentences. Give one for each."
        raise table.refusal(row, problem)
    return labels


def _turn(table: Table, row: int, column: str, turn: dict[str, Any]) -> _Sentence:
    roles = DOCUMENTS.match(table.where(row), turn)
    said = roles.get("text") or roles.get("sentence")
    if not said:
        raise table.refusal(row, f'an entry of {table.label(column)} has no "text", only {listed(list(turn))}.')
    keys = said[0], *(roles.get(role, [""])[0] for role in ("section", "speaker"))
    text, section, speaker = (cells.text(table, row, column, turn.get(key), optional=True) for key in keys)
    return _Sentence(text, section, speaker)


def _from_rows(table: Table, ids: list[str], texts: list[str], *, whole: bool) -> list[Document]:
    """Several rows for each document. Unless each is `whole`, a row may be a paragraph."""
    sections, speakers = (names(table, role, optional=True) for role in ("section", "speaker"))
    order = list(range(len(ids)))
    numberings = list(table.roles.get("position", []))
    if "text" in table.roles:
        numberings += table.roles.get("sentence", [])
    for column in numberings:
        if holds_numbers(table, column):
            (positions,) = numbers(table, [column])
            if None in positions:
                raise table.refusal(positions.index(None), f"{table.label(column)} is empty. Fill it in.")
            order.sort(key=lambda row: positions[row] or 0)
            break
    found: dict[str, list[_Sentence]] = defaultdict(list)
    for row in order:
        pieces = [texts[row]] if whole else Document.of(texts[row]).sentences
        found[ids[row]] += [_Sentence(piece, sections[row], speakers[row]) for piece in pieces]
    return list(map(_document, found.values()))
