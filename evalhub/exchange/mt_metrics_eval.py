"""Writes a benchmark in the folder layout of Google's mt-metrics-eval, as a zip."""

import re
import zipfile
from collections.abc import Iterable, Sequence
from typing import IO

import numpy as np

from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.texts import field_values, item_sources, load_runs, stored_sets
from evalhub.common.tables import fits_a_line, json_text
from evalhub.exchange.mt_metrics_eval_loader import Loader
from evalhub.reports.board import Board
from metrics.errors import InputError
from metrics.stats.floats import present


def check_pair(pair: str) -> None:
    if not re.fullmatch(r"[A-Za-z_]{1,20}-[A-Za-z_]{1,20}", pair):
        raise InputError(f"{pair!r} is not a language pair. Give one such as en-de (--pair).")


def _names(wanted: Iterable[str], allowed: str, reserved: Sequence[str] = ()) -> list[str]:
    """The layout splits file names at dots and dashes, and lines at blanks."""
    given = list(wanted)
    # On import, a name may not end in a version's mark, nor differ from another only by a last period.
    names = [re.sub(rf"[^{allowed}]|^[.]|[.]$|@(?=v\d+$)", "_", name[:60]) for name in given]
    taken = set(reserved)
    # A name that is fine as it stands keeps it.
    for at in sorted(range(len(names)), key=lambda at: names[at] != given[at]):
        while names[at].casefold() in taken:
            names[at] += "_"
        taken.add(names[at].casefold())
    return names


def write_layout(board: Board, file: IO[bytes], pair: str) -> list[str]:
    """Returns notes on what the layout could not hold as it is."""
    check_pair(pair)
    benchmark, sets = board.access.benchmark, stored_sets(board.access.benchmark)
    rows = [
        row for row, s in enumerate(board.systems) if len(s.samples) == 1 and s.items_covered == benchmark.item_count
    ]
    if not rows:
        raise InputError("This layout needs a system with exactly one output for every item, and there is none.")
    notes = [
        f"Left out {s.label}, which lacks items or has several samples."
        for row, s in enumerate(board.systems)
        if row not in rows
    ]
    labels = _names((board.systems[row].label for row in rows), r"\w.@+()-")
    notes += [
        f"{board.systems[row].label} is written as {new}."
        for row, new in zip(rows, labels, strict=True)
        if new != board.systems[row].label
    ]
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:

        def write(path: str, lines: Iterable[str]) -> None:
            archive.writestr(f"{benchmark.name}/{path}", "".join(f"{line}\n" for line in lines))

        def write_texts(stem: str, key: str, given: Iterable[str | None]) -> None:
            texts = [text or "" for text in given]
            if all(map(fits_a_line, texts)):
                write(f"{stem}.txt", texts)
            else:
                write(f"{stem}.jsonl", (json_text({key: text}) for text in texts))
                notes.append(f"{stem} is written as JSON Lines, since plain text cannot hold one of its texts.")

        write_texts(f"sources/{pair}", "source", item_sources(benchmark))
        documents = _documents(board)
        write(f"documents/{pair}.docs", documents)
        loader = Loader(pair, references=_names(sets, r"\w", ["all", "src"]))
        for name, texts in zip(loader.references, sets.values(), strict=True):
            write_texts(f"references/{pair}.{name}", "target", texts)
        for row, label in zip(rows, labels, strict=True):
            (outputs,) = load_runs(board.systems[row], benchmark.item_count)
            write_texts(f"system-outputs/{pair}/{label}", "hypothesis", outputs)
        columns = board.human_columns + board.metric_columns
        for column, name in zip(columns, _names((column.criterion for column in columns), r"\w+-"), strict=True):
            notes += [f"{column.name} is negated, since higher is better in this layout."] * (column.sign < 0)
            against = "all" if column.from_references and sets else "src"
            stem = f"human-scores/{pair}.{name}" if column.kind == "human" else f"metric-scores/{pair}/{name}-{against}"
            data = column.load(rows)
            for level, scores in {"sys": data.values[:, None], "seg": data.per_item}.items():
                if lines := _score_lines(column, labels, column.sign * scores + 0.0):
                    write(f"{stem}.{level}.score", lines)
                    if column.kind == "human":
                        loader.gold.setdefault(level, name)
                    else:
                        unscored = [label for label, own in zip(labels, scores, strict=True) if not present(own).any()]
                        loader.add_metric(name, unscored, uses_references=against == "all")
                elif present(scores).any():
                    notes.append(f"Left out the {level} scores of {column.name}, which has gaps.")
        write("load.py", loader.script())
        notes += loader.notes([line.split("\t")[1] for line in documents])
        write("NOTES.txt", [*notes, *(f"{column.name}: {column.signature}" for column in columns)])
    return notes


def _documents(board: Board) -> list[str]:
    benchmark, count = board.access.benchmark, board.access.benchmark.item_count
    given = field_values(benchmark, benchmark.document_field) if benchmark.document_field else [None] * count
    documents = [f"item-{at + 1}" if name in (None, "") else str(name) for at, name in enumerate(given)]
    domains = [str(domain or "unknown") for domain in field_values(benchmark, "domain")]
    lines = zip(_without_blanks(domains), _without_blanks(documents), strict=True)
    return [f"{domain}\t{document}" for domain, document in lines]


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


def _score_lines(column: Column, labels: Sequence[str], scores: np.ndarray) -> list[str]:
    """Only people's scores may have gaps."""
    scored = np.asarray(present(scores).any(axis=1))
    if column.kind != "human" and not present(scores[scored]).all():
        return []
    return [
        f"{label}\t{'None' if np.isnan(score) else repr(score)}"
        for label, own, wanted in zip(labels, scores.tolist(), scored, strict=True)
        for score in own * bool(wanted)
    ]
