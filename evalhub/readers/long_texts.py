"""Documents to train on: sentence lists, dialogues or plain text."""

from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import Any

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

# A sentence, its section and its speaker.
_Sentence = tuple[str, str, str]


def read_long_texts(file: Path) -> list[Document]:
    tables = [read_table(upload, DOCUMENTS) for upload in open_files([file], Budget())]
    return [each for table in tables for each in _documents(table, alone=len(tables) == 1) if len(each)]


def _documents(table: Table, alone: bool) -> list[Document]:
    if "sentences" in table.roles:
        return [_from_lists(table, row) for row in range(len(table.rows))]
    # "turn" can also be a turn's number.
    role = "text" if "text" in table.roles else "sentence"
    if role not in table.roles:
        raise InputError(f'{table.file}: there is no "sentences" or "text" column, only {listed(table.header)}.')
    texts = cells.texts(table, table.column(role), optional=True)
    if not table.has_header and table.format.startswith("plain"):
        return list(map(Document.of, _plain(texts) if alone else ["\n".join(texts)]))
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
    kept = [[" ".join(part.split()) for part in each] for each in sentences if each[0].strip()]
    texts, sections, speakers = ([each[at] for each in kept] for at in range(3))
    return Document(texts, sections if any(sections) else (), speakers if all(speakers) else ())


def _from_lists(table: Table, row: int) -> Document:
    record, column = table.rows[row], table.column("sentences")
    if isinstance(cell := record.get(column), list) and all(isinstance(turn, dict) for turn in cell):
        return _document([_turn(table, row, column, turn) for turn in cell])
    if not isinstance(cell, list) and not cells.looks_like_list(cell):
        return Document.of(cells.text(table, row, column, cell))
    texts, marks = cells.text_list(table, row, column, cell), []
    for role in ("section", "speaker"):
        own = table.roles.get(role, [""])[0]
        marks.append(cells.text_list(table, row, own, record[own]) if record.get(own) else [""] * len(texts))
        if len(marks[-1]) != len(texts):
            problem = f"{table.label(own)} has {len(marks[-1])} entries for {len(texts)} sentences. Give one for each."
            raise table.refusal(row, problem)
    return _document(list(zip(texts, *marks, strict=True)))


def _turn(table: Table, row: int, column: str, turn: dict[str, Any]) -> _Sentence:
    roles = DOCUMENTS.match(table.where(row), turn)
    if not (said := roles.get("text") or roles.get("sentence")):
        raise table.refusal(row, f'an entry of {table.label(column)} has no "text", only {listed(list(turn))}.')
    keys = said[0], *(roles.get(role, [""])[0] for role in ("section", "speaker"))
    text, section, speaker = (cells.text(table, row, column, turn.get(key), optional=True) for key in keys)
    return text, section, speaker


def _from_rows(table: Table, ids: list[str], texts: list[str], whole: bool) -> list[Document]:
    """Several rows for each document. Unless each is `whole`, a row may be a paragraph."""
    sections, speakers = (names(table, role, optional=True) for role in ("section", "speaker"))
    order = list(range(len(ids)))
    for column in table.roles.get("position", []) + table.roles.get("sentence", []) * ("text" in table.roles):
        if holds_numbers(table, column):
            (places,) = numbers(table, [column])
            if None in places:
                raise table.refusal(places.index(None), f"{table.label(column)} is empty. Fill it in.")
            order.sort(key=lambda row: places[row] or 0)
            break
    found: dict[str, list[_Sentence]] = defaultdict(list)
    for row in order:
        pieces = [texts[row]] if whole else Document.of(texts[row]).sentences
        found[ids[row]] += [(piece, sections[row], speakers[row]) for piece in pieces]
    return list(map(_document, found.values()))
