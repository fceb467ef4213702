"""Writes a benchmark in the folder layout of Google's mt-metrics-eval, as a zip."""

import re
import zipfile
from collections.abc import Iterable, Sequence
from typing import IO

import numpy as np

from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import System
from evalhub.benchmarks.texts import field_values, item_sources, load_runs, stored_sets
from evalhub.common.tables import fits_a_line, json_text
from evalhub.exchange.mt_metrics_eval_loader import Loader
from evalhub.reports.board import Board
from metrics.arrays import Floats
from metrics.errors import InputError
from metrics.stats.floats import present

_LONGEST_NAME = 60
# The characters that each kind of name may hold. The layout splits file names at dots and dashes, and lines at blanks.
_IN_SYSTEM_NAMES = r"\w.@+()-"
_IN_REFERENCE_NAMES = r"\w"
_IN_SCORE_NAMES = r"\w+-"
# In the name of a metric's file, these stand for every reference and for none.
_ALL_REFERENCES = "all"
_SOURCE_ONLY = "src"


def check_pair(pair: str) -> None:
    """The pair becomes part of file names, so it must be two plain language codes."""
    if not re.fullmatch(r"[A-Za-z_]{1,20}-[A-Za-z_]{1,20}", pair):
        raise InputError(f"{pair!r} is not a language pair. Give one such as en-de (--pair).")


def _safe_names(given: Sequence[str], allowed: str, reserved: Sequence[str] = ()) -> list[str]:
    """Distinct names that hold only the allowed characters, in the order of those given."""
    # On import, a name may not end in a version's mark, nor differ from another only by a last period.
    unsafe = rf"[^{allowed}]|^[.]|[.]$|@(?=v\d+$)"
    names = [re.sub(unsafe, "_", name[:_LONGEST_NAME]) for name in given]
    taken = set(reserved)
    # A name that is fine as it stands keeps it.
    unchanged_first = sorted(range(len(names)), key=lambda index: names[index] != given[index])
    for index in unchanged_first:
        while names[index].casefold() in taken:
            names[index] += "_"
        taken.add(names[index].casefold())
    return names


def write_layout(board: Board, file: IO[bytes], pair: str) -> list[str]:
    """Returns notes on what the layout could not hold as it is."""
    check_pair(pair)
    rows = [row for row, system in enumerate(board.systems) if _is_complete(system, board)]
    if not rows:
        raise InputError("This layout needs a system with exactly one output for every item, and there is none.")
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        return _LayoutWriter(board, archive, pair, rows).write()


def _is_complete(system: System, board: Board) -> bool:
    return len(system.samples) == 1 and system.items_covered == board.access.benchmark.item_count


class _LayoutWriter:
    """Writes the files of one export, for the systems in those rows of the board."""

    def __init__(self, board: Board, archive: zipfile.ZipFile, pair: str, rows: list[int]) -> None:
        self._board = board
        self._benchmark = board.access.benchmark
        self._archive = archive
        self._pair = pair
        self._rows = rows
        self._systems = [board.systems[row] for row in rows]
        self._system_names = _safe_names([system.label for system in self._systems], _IN_SYSTEM_NAMES)
        self._reference_sets = stored_sets(self._benchmark)
        set_names = _safe_names(list(self._reference_sets), _IN_REFERENCE_NAMES, [_ALL_REFERENCES, _SOURCE_ONLY])
        self._loader = Loader(pair, references=set_names)
        self._notes: list[str] = []

    def write(self) -> list[str]:
        """Returns the notes, which also go into NOTES.txt."""
        self._note_systems()
        self._write_texts(f"sources/{self._pair}", "source", item_sources(self._benchmark))
        documents = self._write_documents()
        for name, texts in zip(self._loader.references, self._reference_sets.values(), strict=True):
            self._write_texts(f"references/{self._pair}.{name}", "target", texts)
        for name, system in zip(self._system_names, self._systems, strict=True):
            (outputs,) = load_runs(system, self._benchmark.item_count)
            self._write_texts(f"system-outputs/{self._pair}/{name}", "hypothesis", outputs)

        columns = self._board.human_columns + self._board.metric_columns
        score_names = _safe_names([column.criterion for column in columns], _IN_SCORE_NAMES)
        for name, column in zip(score_names, columns, strict=True):
            self._write_scores(name, column)

        self._write_lines("load.py", self._loader.script())
        self._notes += self._loader.notes(documents)
        signatures = [f"{column.name}: {column.signature}" for column in columns]
        self._write_lines("NOTES.txt", self._notes + signatures)
        return self._notes

    def _note_systems(self) -> None:
        for system in self._board.systems:
            if not _is_complete(system, self._board):
                self._notes.append(f"Left out {system.label}, which lacks items or has several samples.")
        for name, system in zip(self._system_names, self._systems, strict=True):
            if name != system.label:
                self._notes.append(f"{system.label} is written as {name}.")

    def _write_lines(self, path: str, lines: Iterable[str]) -> None:
        self._archive.writestr(f"{self._benchmark.name}/{path}", "".join(f"{line}\n" for line in lines))

    def _write_texts(self, stem: str, json_key: str, given: Iterable[str | None]) -> None:
        texts = [text or "" for text in given]
        if all(fits_a_line(text) for text in texts):
            self._write_lines(f"{stem}.txt", texts)
        else:
            self._write_lines(f"{stem}.jsonl", (json_text({json_key: text}) for text in texts))
            self._notes.append(f"{stem} is written as JSON Lines, since plain text cannot hold one of its texts.")

    def _write_documents(self) -> list[str]:
        """Returns each item's document. An item that has none is a document of its own."""
        benchmark = self._benchmark
        if benchmark.document_field:
            given = field_values(benchmark, benchmark.document_field)
        else:
            given = [None] * benchmark.item_count
        documents = [f"item-{number}" if name in (None, "") else str(name) for number, name in enumerate(given, 1)]
        documents = _without_blanks(documents)
        domains = _without_blanks([str(domain or "unknown") for domain in field_values(benchmark, "domain")])
        lines = (f"{domain}\t{document}" for domain, document in zip(domains, documents, strict=True))
        self._write_lines(f"documents/{self._pair}.docs", lines)
        return documents

    def _write_scores(self, name: str, column: Column) -> None:
        """One file for the level of systems, and one for that of segments."""
        if column.sign < 0:
            self._notes.append(f"{column.name} is negated, since higher is better in this layout.")
        uses_references = column.from_references and bool(self._reference_sets)
        if column.kind == "human":
            stem = f"human-scores/{self._pair}.{name}"
        else:
            against = _ALL_REFERENCES if uses_references else _SOURCE_ONLY
            stem = f"metric-scores/{self._pair}/{name}-{against}"

        data = column.load(self._rows)
        for level, scores in {"sys": data.values[:, None], "seg": data.per_item}.items():
            # Adding 0.0 turns the -0.0 of a negated zero into 0.0.
            lines = _score_lines(column, self._system_names, column.sign * scores + 0.0)
            if not lines:
                if present(scores).any():
                    self._notes.append(f"Left out the {level} scores of {column.name}, which has gaps.")
                continue
            self._write_lines(f"{stem}.{level}.score", lines)
            if column.kind == "human":
                self._loader.gold.setdefault(level, name)
            else:
                by_system = zip(self._system_names, scores, strict=True)
                unscored = [system for system, own in by_system if not present(own).any()]
                self._loader.add_metric(name, unscored, uses_references=uses_references)


def _without_blanks(names: Sequence[str]) -> list[str]:
    """Names that differ still do, or two documents would be resampled as one."""
    taken = set(names)
    written = {}
    for name in dict.fromkeys(names):
        new = re.sub(r"\s", "_", name)
        while new != name and new in taken:
            new += "_"
        taken.add(new)
        written[name] = new
    return [written[name] for name in names]


def _score_lines(column: Column, system_names: Sequence[str], scores: Floats) -> list[str]:
    """A line for each score of each system that has any. Only people's scores may have gaps."""
    is_scored = np.asarray(present(scores).any(axis=1))
    if column.kind != "human" and not present(scores[is_scored]).all():
        return []
    lines = []
    for row in np.flatnonzero(is_scored).tolist():
        for score in scores[row].tolist():
            text = "None" if np.isnan(score) else repr(score)
            lines.append(f"{system_names[row]}\t{text}")
    return lines
