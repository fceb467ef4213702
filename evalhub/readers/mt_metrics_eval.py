"""One language pair of a test set in the folder layout of Google's mt-metrics-eval."""

import math
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from metrics.errors import InputError

from . import cells
from .failures import NO_TRANSLATION
from .formats import read_table
from .formats.text import decode, split_lines
from .schemas import texts_schema
from .uploads import Budget, Upload, open_files
from .wording import counted, listed, quoted

# By the name of the measure, then by "sys" or "seg", then by system.
Scores = dict[str, dict[str, dict[str, list[float | None]]]]
# Folders whose files start with the language pair, and those with a folder for each pair.
_FLAT = ("sources", "documents", "references", "human-scores")
_BY_PAIR = ("system-outputs", "metric-scores")
# Where a file is JSON Lines, the key of its texts.
_TEXT_KEYS = {"sources": "source", "references": "target", "system-outputs": "hypothesis"}


@dataclass
class Layout:
    """A language pair's texts and scores, all in the order of its segments."""

    pair: str
    sources: list[str]
    # Each segment's domain and document. Empty where the layout has none.
    documents: list[list[str]]
    # None where a translation was not supplied.
    references: dict[str, list[str | None]]
    outputs: dict[str, list[str | None]]
    human_scores: Scores
    metric_scores: Scores
    notes: list[str]


class _FileName(NamedTuple):
    kind: str
    pair: str
    rest: str


def _parse_name(path: PurePosixPath) -> _FileName | None:
    """None for a file that is no part of the layout."""
    if path.parent.name in _FLAT:
        pair, _, rest = path.name.partition(".")
        return _FileName(path.parent.name, pair, rest)
    if path.parent.parent.name in _BY_PAIR:
        return _FileName(path.parent.parent.name, path.parent.name, path.name)
    return None


def _files(source: Path, pair: str) -> tuple[str, dict[tuple[str, str], Upload]]:
    """The language pair, and its files by their kind and the rest of their name."""
    budget = Budget()
    found: dict[PurePosixPath, Path | Upload]
    if source.is_dir():
        found = {PurePosixPath(path): path for path in sorted(source.rglob("[!.]*")) if path.is_file()}
    else:
        found = {PurePosixPath(upload.name.removesuffix(".gz")): upload for upload in open_files([source], budget)}
    names = {path: name for path in found if (name := _parse_name(path))}
    pair = _chosen_pair(source, [name.pair for name in names.values() if name.kind == "sources"], pair)
    files = {}
    for path, name in names.items():
        if name.pair == pair:
            file = found[path]
            files[name.kind, name.rest] = next(open_files([file], budget)) if isinstance(file, Path) else file
    return pair, files


def _chosen_pair(source: Path, pairs: list[str], wanted: str) -> str:
    chosen = [pair for pair in pairs if wanted in ("", pair)]
    if len(chosen) == 1:
        return chosen[0]
    problem = f"its language pairs are: {listed(pairs) or 'none'}"
    if len(set(chosen)) == 1:
        problem = "it holds several test sets"
    raise InputError(f"{source.name}: {problem}. Give one test set, with a sources folder, and one pair (--pair).")


def read_layout(source: Path, pair: str = "") -> Layout:
    """From the test set's folder, or a zip of it."""
    pair, files = _files(source, pair)
    sources = _texts("sources", next(file for (kind, _), file in files.items() if kind == "sources"))
    layout = Layout(pair, sources, documents=[], references={}, outputs={}, human_scores={}, metric_scores={}, notes=[])
    _add_texts(layout, files)
    _add_scores(layout, files)
    return layout


def _add_texts(layout: Layout, files: dict[tuple[str, str], Upload]) -> None:
    segment_count = len(layout.sources)
    for (kind, rest), file in files.items():
        if kind not in ("documents", "references", "system-outputs"):
            continue
        lines = _texts(kind, file)
        if len(lines) != segment_count:
            raise InputError(
                f"{file.name}: it has {counted(len(lines), 'line')}, and the source has {segment_count:,}."
            )
        if kind == "documents":
            layout.documents = _fields(file, lines, "a domain and a document")
        elif kind == "references":
            layout.references[_stem(rest)] = _translations(lines)
        else:
            layout.outputs[_stem(rest)] = _translations(lines)
        if missing := lines.count(NO_TRANSLATION):
            layout.notes.append(f"{file.name}: no translation was supplied for {counted(missing, 'segment')}.")


def _translations(lines: list[str]) -> list[str | None]:
    return [None if line == NO_TRANSLATION else line for line in lines]


def _add_scores(layout: Layout, files: dict[tuple[str, str], Upload]) -> None:
    skipped = 0
    for (kind, rest), file in files.items():
        if not kind.endswith("scores"):
            continue
        name, _, level = rest.removesuffix(".score").rpartition(".")
        if level not in ("sys", "seg"):
            skipped += 1
            continue
        scores = layout.human_scores if kind == "human-scores" else layout.metric_scores
        scores_per_system = 1 if level == "sys" else len(layout.sources)
        by_system = _scores(file, layout, scores_per_system)
        if level == "seg":
            _drop_scores_without_output(by_system, layout)
        scores.setdefault(name, {})[level] = by_system
    if skipped:
        layout.notes.append(f"Skipped {counted(skipped, 'file')} of scores for other units than segments and systems.")


def _drop_scores_without_output(by_system: dict[str, list[float | None]], layout: Layout) -> None:
    """A metric's file must have a number for every segment, also where there was nothing to score."""
    for system, scores in by_system.items():
        for segment, output in enumerate(layout.outputs[system]):
            if output is None:
                scores[segment] = None


def _stem(name: str) -> str:
    return name.removesuffix(".jsonl" if name.endswith(".jsonl") else ".txt")


def _texts(kind: str, file: Upload) -> list[str]:
    if file.suffix != ".jsonl" or kind not in _TEXT_KEYS:
        return split_lines(decode(file))
    table = read_table(file, texts_schema(_TEXT_KEYS[kind]))
    if "text" not in table.roles:
        raise InputError(f"{file.name}: each line should have its text under {quoted(_TEXT_KEYS[kind])}.")
    column = table.column("text")
    for row in table.rows:
        # In JSON Lines, null says what the marker says in plain text.
        if kind != "sources" and column in row and row[column] is None:
            row[column] = NO_TRANSLATION
    return cells.texts(table, column)


def _fields(file: Upload, lines: list[str], wanted: str) -> list[list[str]]:
    rows = [line.split() for line in lines]
    for number, row in enumerate(rows, 1):
        if len(row) != 2:
            raise InputError(f"{file.name}, line {number}: it should have {wanted}, with a blank between them.")
    return rows


def _scores(file: Upload, layout: Layout, expected: int) -> dict[str, list[float | None]]:
    scores: dict[str, list[float | None]] = {}
    rows = _fields(file, split_lines(decode(file).rstrip()), "a system and a score")
    for number, (system, text) in enumerate(rows, 1):
        if system not in layout.outputs:
            raise InputError(f"{file.name}, line {number}: {quoted(system)} has no file among the system outputs.")
        try:
            score = None if text == "None" else float(text)
        except ValueError:
            score = math.nan
        if score is not None and not math.isfinite(score):
            raise InputError(f"{file.name}, line {number}: {quoted(text)} is neither a finite number nor None.")
        scores.setdefault(system, []).append(score)
    for system, own in scores.items():
        if len(own) != expected:
            raise InputError(
                f"{file.name}: {quoted(system)} has {counted(len(own), 'score')}, and should have {expected:,}."
            )
    return scores
