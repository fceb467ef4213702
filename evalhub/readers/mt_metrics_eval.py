"""One language pair of a test set in the folder layout of Google's mt-metrics-eval."""

import math
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from metrics.errors import InputError

from . import cells
from .formats import read_table
from .formats.text import decode, split_lines
from .schemas import texts_schema
from .uploads import Budget, Upload, open_files
from .wording import counted, listed, quoted

# By the name of the measure, then by "sys" or "seg", then by system.
Scores = dict[str, dict[str, dict[str, list[float | None]]]]
_FLAT, _BY_PAIR = ("sources", "documents", "references", "human-scores"), ("system-outputs", "metric-scores")
# Where a file is JSON Lines, the key of its texts.
_TEXT_KEYS = {"sources": "source", "references": "target", "system-outputs": "hypothesis"}


@dataclass
class Layout:
    pair: str
    sources: list[str]
    # Each segment's domain and document. Empty where the layout has none.
    documents: list[list[str]]
    references: dict[str, list[str]]
    outputs: dict[str, list[str]]
    human_scores: Scores
    metric_scores: Scores
    notes: list[str]


def _place(path: PurePosixPath) -> tuple[str, str, str] | None:
    """A file's kind, its language pair, and the rest of its name."""
    if path.parent.name in _FLAT:
        pair, _, rest = path.name.partition(".")
        return path.parent.name, pair, rest
    return (path.parent.parent.name, path.parent.name, path.name) if path.parent.parent.name in _BY_PAIR else None


def _files(source: Path, pair: str) -> tuple[str, dict[tuple[str, str], Upload]]:
    budget, found = Budget(), dict[PurePosixPath, Path | Upload]()
    if source.is_dir():
        found |= {PurePosixPath(path): path for path in sorted(source.rglob("[!.]*")) if path.is_file()}
    else:
        found |= {PurePosixPath(upload.name): upload for upload in open_files([source], budget)}
    placed = [(place, path) for path in found if (place := _place(path))]
    pairs = [own for (kind, own, _), _ in placed if kind == "sources"]
    chosen = [own for own in pairs if pair in ("", own)]
    if len(chosen) != 1:
        problem = (
            "it holds several test sets"
            if len(set(chosen)) == 1
            else f"its language pairs are: {listed(pairs) or 'none'}"
        )
        raise InputError(f"{source.name}: {problem}. Give one test set, with a sources folder, and one pair (--pair).")
    files = {}
    for (kind, own, rest), path in placed:
        if own == chosen[0]:
            file = found[path]
            files[kind, rest] = next(open_files([file], budget)) if isinstance(file, Path) else file
    return chosen[0], files


def read_layout(source: Path, pair: str = "") -> Layout:
    """From the test set's folder, or a zip of it."""
    pair, files = _files(source, pair)
    sources = _texts("sources", next(file for (kind, _), file in files.items() if kind == "sources"))
    layout, skipped = Layout(pair, sources, [], {}, {}, {}, {}, []), 0
    for (kind, rest), file in files.items():
        if kind in ("documents", "references", "system-outputs"):
            if len(lines := _texts(kind, file)) != len(sources):
                raise InputError(
                    f"{file.name}: it has {counted(len(lines), 'line')}, and the source has {len(sources):,}."
                )
            if kind == "documents":
                layout.documents = _fields(file, lines, "a domain and a document")
            else:
                (layout.references if kind == "references" else layout.outputs)[_stem(rest)] = lines
    for (kind, rest), file in files.items():
        name, _, level = rest.removesuffix(".score").rpartition(".")
        if kind.endswith("scores") and level in ("sys", "seg"):
            scores = layout.human_scores if kind == "human-scores" else layout.metric_scores
            scores.setdefault(name, {})[level] = _scores(file, layout, 1 if level == "sys" else len(sources))
        else:
            skipped += kind.endswith("scores")
    if skipped:
        layout.notes.append(f"Skipped {counted(skipped, 'file')} of scores for other units than segments and systems.")
    return layout


def _stem(name: str) -> str:
    return name.removesuffix(".jsonl" if name.endswith(".jsonl") else ".txt")


def _texts(kind: str, file: Upload) -> list[str]:
    if file.suffix != ".jsonl" or kind not in _TEXT_KEYS:
        return split_lines(decode(file))
    table = read_table(file, texts_schema(_TEXT_KEYS[kind]))
    if "text" not in table.roles:
        raise InputError(f"{file.name}: each line should have its text under {quoted(_TEXT_KEYS[kind])}.")
    return cells.texts(table, table.column("text"))


def _fields(file: Upload, lines: list[str], wanted: str) -> list[list[str]]:
    rows = [line.split() for line in lines]
    for number, row in enumerate(rows, 1):
        if len(row) != 2:
            raise InputError(f"{file.name}, line {number}: it should have {wanted}, with a blank between them.")
    return rows


def _scores(file: Upload, layout: Layout, each: int) -> dict[str, list[float | None]]:
    scores: dict[str, list[float | None]] = {}
    for number, (system, text) in enumerate(
        _fields(file, split_lines(decode(file).rstrip()), "a system and a score"), 1
    ):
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
        if len(own) != each:
            raise InputError(
                f"{file.name}: {quoted(system)} has {counted(len(own), 'score')}, and should have {each:,}."
            )
    return scores
