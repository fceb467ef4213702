"""A table of generated texts: its benchmark, runs and columns, and what is printed about them."""

from pathlib import Path
from textwrap import shorten

import numpy as np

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
from evalhub.reproduce.benchmarks import find_or_store
from evalhub.reproduce.data import Split, write
from evalhub.reproduce.helpers import with_helpers
from evalhub.reproduce.markdown import markdown_table
from evalhub.reproduce.tables import TABLES, Table
from evalhub.scoring.columns import add_column
from evalhub.scoring.queueing import queue_scoring
from generators.tasks import Item, find_task
from metrics.errors import InputError
from metrics.stats.bootstrap import RESAMPLES, interval

_SAMPLE_ITEMS = 2
_SAMPLE_CHARACTERS = 500


def text_table(name: str, data: Path, folder: Path, item_count: int, split: Split) -> str:
    """One of `TABLES`, with its paired tests and some outputs. The helper models and the runs go into `folder`."""
    table = TABLES[name]
    rows = table.rows(data, split)[:item_count]
    items = folder / f"{name}.jsonl"
    write(rows, items)
    benchmark = _benchmark(f"{name}-{split}-{len(rows)}", table, items)
    _generate(benchmark, table, data, folder)
    _score(benchmark, table, data, folder)
    _refuse_shared_models(benchmark)
    write_runs(benchmark, folder / f"{benchmark}.runs.jsonl")

    board = Board(Access(benchmark))
    return "\n\n".join(
        [f"## {benchmark}", _scores(board, table), *_paired_tests(board, table), *_samples(board, table)]
    )


def _benchmark(name: str, table: Table, items: Path) -> Benchmark:
    """With the row that needs no generator: people's references, or else the input unchanged."""
    benchmark = find_or_store(
        name,
        lambda: plan_text_benchmark(
            name, items=items, language="en", metrics=["length"], description=table.description
        ),
    )
    reference_sets = benchmark.current_references().set_names
    if reference_sets:
        carry_out(benchmark, lambda: plan_reference_system(benchmark, reference_sets[0]))
    else:
        copied = SystemOutputs("copy-input", "the sources", {"": list(item_sources(benchmark))})
        carry_out(benchmark, lambda: plan_systems(benchmark, [copied]))
    return benchmark


def _generate(benchmark: Benchmark, table: Table, data: Path, folder: Path) -> None:
    for name, system in table.systems.items():
        settings = with_helpers(system.settings, data, folder) | {"task": table.task}
        say(f"{benchmark}: {name}")
        finish_runs(start_runs(benchmark, system.generator, settings, system=name, by_operator=True))


def _score(benchmark: Benchmark, table: Table, data: Path, folder: Path) -> None:
    for name, column in table.columns.items():
        if not benchmark.columns.filter(name=name).exists():
            options = with_helpers(column.options, data, folder)
            finish_here(add_column(benchmark, column.metric, options, name, by_operator=True))
    finish_here(queue_scoring(benchmark))


def _refuse_shared_models(benchmark: Benchmark) -> None:
    guides = {pin for pins in benchmark.runs.values_list("pins", flat=True) for pin in pins.values()}
    for column in benchmark.columns.all():
        if column.pins.get("model") in guides:
            raise InputError(f"The model of the column {column.name} also guided a system of {benchmark}.")


def _scores(board: Board, table: Table) -> str:
    """The leaderboard in the order of the table's first column, without its ranks."""
    first_column = next(iter(table.columns))
    (leaderboard,) = build_report("leaderboard", board, {"column": first_column}).tables()
    header = ["System", *leaderboard.header[2:]]
    rows = [[system, *cells] for system, _rank, *cells in leaderboard.rows]
    if "perplexity" in table.columns:
        medians = _median_perplexities(board)
        header.append("Median perplexity")
        for row in rows:
            row.append(medians[row[0]])
    return markdown_table(header, rows)


def _median_perplexities(board: Board) -> dict[str, str]:
    """By system, with a bootstrap interval."""
    medians = {}
    for system, values in zip(board.systems, board.column("perplexity").load(None).per_item, strict=True):
        known = values[~np.isnan(values)]
        resamples = np.random.default_rng(0).choice(known, (RESAMPLES, len(known)))
        low, high = interval(np.median(resamples, axis=1))
        medians[system.label] = f"{np.median(known):.0f} [{low:.0f}, {high:.0f}]"
    return medians


def _paired_tests(board: Board, table: Table) -> list[str]:
    verdicts = []
    for column, a, b in table.comparisons:
        report = build_report("comparison", board, {"column": column, "a": a, "b": b})
        verdicts.append(f"{column}: {report.findings()[0]}")
    return verdicts


def _samples(board: Board, table: Table) -> list[str]:
    """Every system's output for the first items."""
    task = find_task(table.task)
    samples = []
    for item in board.access.benchmark.items.all()[:_SAMPLE_ITEMS]:
        problem = task.make_problem(Item(item.source, item.keywords, item.fields))
        given = " … ".join(problem.parts[part] for part in task.inputs)
        lines = [f"For: {given or 'nothing'}", ""]
        for system in board.systems:
            text = system.outputs.get(position=item.position).text
            lines.append(f"- {system.label}: {shorten(text, _SAMPLE_CHARACTERS)}")
        samples.append("\n".join(lines))
    return samples
