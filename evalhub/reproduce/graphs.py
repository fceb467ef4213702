"""FlowGen's three tables. Each split of each graph is a leaderboard, and the tables give the means over the splits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from tabulate import tabulate

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.storing import carry_out
from evalhub.common.console import say
from evalhub.common.figures import shown
from evalhub.generation.runs import start_runs
from evalhub.generation.waiting import finish_runs
from evalhub.kinds.graph.add_benchmark import TRAINING_ROW, plan_graph_benchmark
from evalhub.reports.board import Board
from evalhub.reports.board_report import build_report
from evalhub.reports.suites import save_suite
from metrics.graph import GRAPH_METRICS

_GRAPHS = {"cora_ml": "Cora-ML", "citeseer": "Citeseer", "polblogs": "PolBlogs"}
# The options were chosen on the validation edges of the tuning split.
_SEEDS = {"test": range(1, 6), "tuning": [100]}
_STRUCTURE = "max_degree assortativity triangles power_law inter_density intra_density clustering_claw path_length"
_COLUMNS = ["edge_overlap", "link_auc", "distance", *_STRUCTURE.split()]
_RULES = ("steepest", "walk", "diffusion")
_PLAIN = {"overlap": 0, "keep_degrees": False}
_SYSTEMS: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name, {}) for name in ("flowgen", "flowgen-fast", "flowgen-slow")},
    **{f"flowgen-{rule}": ("flowgen", {"handover": rule, "graphs": 0}) for rule in _RULES},
    "fast-plain-assembly": ("flowgen-fast", _PLAIN),
    "fast-counts": ("flowgen-fast", {"scores": "counts", "graphs": 0}),
    "fast-plain-training": ("flowgen-fast", {"lookahead": 0, "smoothing": 0, "graphs": 0}),
    "fast-one-step": ("flowgen-fast", {"steps": 1, "graphs": 0}),
    **{name: (name, {}) for name in ("cell", "block-model", "configuration-model", "adamic-adar", "node2vec", "vgae")},
    "netgan": ("netgan", {"steps": 1000, "check_every": 100, "patience": 10}),
}
# It takes longer than all the others together.
_FIRST_SPLIT_ONLY = "netgan"
_TIMED = ("flowgen-fast", "flowgen-slow", "flowgen", *(f"flowgen-{rule}" for rule in _RULES))
# By graph, system and figure: the value in each split.
Figures = dict[tuple[str, str, str], list[float]]


def _leaderboard(data: Path, graph: str, seed: int, systems: Sequence[str]) -> Benchmark:
    name, files = f"{graph}-{seed}", {kind: data / "graphs" / f"{graph}.{kind}.tsv" for kind in ("edges", "labels")}
    options: dict[str, Any] = {"graph": files["edges"], "labels": files["labels"], "metrics": [*_COLUMNS, "link_ap"]}
    found = Benchmark.objects.filter(name=name).first()
    benchmark = found or carry_out(None, lambda: plan_graph_benchmark(name, seed=seed, **options)).benchmark
    assert benchmark
    for system in systems:
        say(f"{benchmark}: {system}")
        finish_runs(start_runs(benchmark, *_SYSTEMS[system], system=system, by_operator=True))
    return benchmark


def _figures(benchmark: Benchmark) -> Iterator[tuple[str, str, float | None]]:
    for system, cells in build_report("leaderboard", Board(Access(benchmark)), {}).document()["systems"].items():
        yield from ((system, column, cell["value"]) for column, cell in cells.items())
    for run in benchmark.runs.filter(system__isnull=False):
        facts = run.report["facts"]
        yield from ((run.name, name, facts.get(name)) for name in ("generation_seconds", "handover"))
        yield run.name, "seconds", sum(value for name, value in facts.items() if name.endswith("_seconds"))


def _tables(figures: Figures) -> Iterator[str]:
    def mean(graph: str, system: str, name: str, decimals: int) -> str:
        return shown(fmean(figures[graph, system, name] or [float("nan")]), decimals)

    def auc(graph: str, system: str) -> str:
        values = figures[graph, system, "link_auc"]
        return mean(graph, system, "link_auc", 4) + (f" ± {stdev(values):.4f}" if len(values) > 1 else "")

    def table(title: str, header: Sequence[str], rows: list[list[str]]) -> str:
        return f"## {title}\n\n" + tabulate(rows, ["System", *header], "github", disable_numparse=True)

    rows = [
        [system, *(f"{auc(g, system)} ({mean(g, system, 'seconds', 0)} s)" for g in _GRAPHS)] for system in _SYSTEMS
    ]
    yield table("Test AUC, and the whole run's time", list(_GRAPHS.values()), rows)
    drawn = [system for system in [TRAINING_ROW, *_SYSTEMS] if figures["cora_ml", system, "distance"]]
    rows = [[system, *(mean("cora_ml", system, c, GRAPH_METRICS[c].decimals) for c in _COLUMNS)] for system in drawn]
    yield table("The structure of Cora-ML", [GRAPH_METRICS[column].title for column in _COLUMNS], rows)
    rows = [
        [system, *(f"{mean(g, system, 'generation_seconds', 2)} s, {mean(g, system, 'handover', 1)}" for g in _GRAPHS)]
        for system in _TIMED
    ]
    yield table("The time to generate the walks, and the nodes before the hand-over", list(_GRAPHS.values()), rows)


def graph_tables(data: Path, share: str) -> Iterator[str]:
    figures: Figures = defaultdict(list)
    for graph in _GRAPHS:
        boards: list[Benchmark] = []
        for seed in _SEEDS[share]:
            boards.append(
                _leaderboard(data, graph, seed, [name for name in _SYSTEMS if not boards or name != _FIRST_SPLIT_ONLY])
            )
            for system, name, value in _figures(boards[-1]):
                figures[graph, system, name] += [] if value is None else [value]
        if len(boards) > 1:
            save_suite(graph, boards, None)
    return _tables(figures)
