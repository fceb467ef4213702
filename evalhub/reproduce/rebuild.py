"""Each step is skipped if its result is already stored, so the command resumes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
from tabulate import tabulate

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.storing import carry_out
from evalhub.benchmarks.texts import item_sources
from evalhub.common.console import say
from evalhub.generation.runs import start_runs
from evalhub.generation.waiting import finish_runs
from evalhub.jobs.waiting import finish_here
from evalhub.kinds.text.add_benchmark import plan_text_benchmark
from evalhub.kinds.text.add_outputs import plan_reference_system, plan_systems
from evalhub.kinds.text.generation.records import write_runs
from evalhub.readers import SystemOutputs
from evalhub.reports.board import Board
from evalhub.reports.board_report import build_report
from evalhub.reproduce.data import written
from evalhub.reproduce.graphs import graph_tables
from evalhub.reproduce.helpers import with_helpers
from evalhub.reproduce.ordering import ordering_table
from evalhub.reproduce.tables import TABLES, Table
from evalhub.scoring.columns import add_column
from evalhub.scoring.queueing import queue_scoring
from generators.tasks import Item, find_task
from metrics.errors import InputError
from metrics.home import home_folder
from metrics.stats.bootstrap import RESAMPLES, interval


def rebuild(data: Path, names: Sequence[str], items: int, share: str) -> Iterator[str]:
    """Each table, as Markdown."""
    for name in set(names) - {"ordering", "graphs", *TABLES}:
        raise InputError(f"There is no table {name!r}. The tables are ordering, graphs, {', '.join(TABLES)}.")
    (folder := home_folder() / "reproduce").mkdir(exist_ok=True)
    for name in names:
        if name == "ordering":
            yield ordering_table(data, folder)
            continue
        if name == "graphs":
            yield from graph_tables(data, share)
            continue
        table = TABLES[name]
        rows = table.rows(data, share)[:items]
        benchmark = _benchmark(f"{name}-{share}-{len(rows)}", table, written(rows, folder / f"{name}.jsonl"))
        for system, (generator, settings) in table.systems.items():
            own = with_helpers(settings, data, folder) | {"task": table.task}
            say(f"{benchmark}: {system}")
            finish_runs(start_runs(benchmark, generator, own, system=system, by_operator=True))
        for column, (metric, options) in table.columns.items():
            if not benchmark.columns.filter(name=column).exists():
                finish_here(
                    add_column(benchmark, metric, with_helpers(options, data, folder), column, by_operator=True)
                )
        finish_here(queue_scoring(benchmark))
        _refuse_shared_models(benchmark)
        write_runs(benchmark, folder / f"{benchmark}.runs.jsonl")
        yield "\n\n".join([f"## {benchmark}", *_report(Board(Access(benchmark)), table)])


def _benchmark(name: str, table: Table, items: Path) -> Benchmark:
    """With the row that needs no generator: people's references, or else the input unchanged."""
    options: dict[str, Any] = {"language": "en", "metrics": ["length"], "description": table.description}
    found = Benchmark.objects.filter(name=name).first()
    benchmark = found or carry_out(None, lambda: plan_text_benchmark(name, items=items, **options)).benchmark
    assert benchmark
    if sets := benchmark.current_references().set_names:
        carry_out(benchmark, lambda: plan_reference_system(benchmark, sets[0]))
    else:
        copied = SystemOutputs("copy-input", "the sources", {"": list(item_sources(benchmark))})
        carry_out(benchmark, lambda: plan_systems(benchmark, [copied]))
    return benchmark


def _refuse_shared_models(benchmark: Benchmark) -> None:
    guides = {pin for pins in benchmark.runs.values_list("pins", flat=True) for pin in pins.values()}
    for column in benchmark.columns.all():
        if column.pins.get("model") in guides:
            raise InputError(f"The model of the column {column.name} also guided a system of {benchmark}.")


def _median_perplexities(board: Board) -> dict[str, str]:
    medians = {}
    for system, values in zip(board.systems, board.column("perplexity").load(None).per_item, strict=True):
        known = values[~np.isnan(values)]
        low, high = interval(np.median(np.random.default_rng(0).choice(known, (RESAMPLES, len(known))), 1))
        medians[system.label] = f"{np.median(known):.0f} [{low:.0f}, {high:.0f}]"
    return medians


def _report(board: Board, table: Table) -> Iterator[str]:
    (scores,) = build_report("leaderboard", board, {"column": next(iter(table.columns))}).tables()
    extra = {"Median perplexity": _median_perplexities(board)} if "perplexity" in table.columns else {}
    rows = [[row[0], *row[2:], *(column[row[0]] for column in extra.values())] for row in scores.rows]
    yield tabulate(rows, ["System", *scores.header[2:], *extra], "github", disable_numparse=True)
    for column, a, b in table.comparisons:
        yield f"{column}: " + build_report("comparison", board, {"column": column, "a": a, "b": b}).findings()[0]
    for item in board.access.benchmark.items.all()[:2]:
        problem = find_task(table.task).pose(Item(item.source, item.keywords, item.fields))
        given = " … ".join(problem.parts[part] for part in find_task(table.task).inputs) or "nothing"
        outputs = [(system.label, system.outputs.get(position=item.position).text) for system in board.systems]
        yield "\n".join([f"For: {given}", "", *(f"- {system}: {shorten(text, 500)}" for system, text in outputs)])
