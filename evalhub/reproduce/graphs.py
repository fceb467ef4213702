"""FlowGen's three tables. Each split of each graph is a leaderboard, and the tables give the means over the splits."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.models import Benchmark
from evalhub.common.console import say
from evalhub.common.figures import shown
from evalhub.generation.runs import start_runs
from evalhub.generation.waiting import finish_runs
from evalhub.kinds.graph.add_benchmark import TRAINING_ROW, plan_graph_benchmark
from evalhub.reports.board import Board
from evalhub.reports.board_report import build_report
from evalhub.reports.suites import save_suite
from evalhub.reproduce.benchmarks import find_or_store
from evalhub.reproduce.data import Split
from evalhub.reproduce.markdown import markdown_table
from evalhub.reproduce.tables import System
from metrics.graph import GRAPH_METRICS

GRAPHS = {"cora_ml": "Cora-ML", "citeseer": "Citeseer", "polblogs": "PolBlogs"}
# Each seed divides a graph's edges anew. The options were chosen on the validation edges of the tuning split.
SEEDS: dict[Split, Sequence[int]] = {"test": range(1, 6), "tuning": [100]}
_COLUMNS = [
    "edge_overlap",
    "link_auc",
    "distance",
    "max_degree",
    "assortativity",
    "triangles",
    "power_law",
    "inter_density",
    "intra_density",
    "clustering_claw",
    "path_length",
]
SYSTEMS = {
    "flowgen": System("flowgen", {}),
    "flowgen-fast": System("flowgen-fast", {}),
    "flowgen-slow": System("flowgen-slow", {}),
    "flowgen-steepest": System("flowgen", {"handover": "steepest", "graphs": 0}),
    "flowgen-walk": System("flowgen", {"handover": "walk", "graphs": 0}),
    "flowgen-diffusion": System("flowgen", {"handover": "diffusion", "graphs": 0}),
    "fast-plain-assembly": System("flowgen-fast", {"overlap": 0, "keep_degrees": False}),
    "fast-counts": System("flowgen-fast", {"scores": "counts", "graphs": 0}),
    "fast-plain-training": System("flowgen-fast", {"lookahead": 0, "smoothing": 0, "graphs": 0}),
    "fast-one-step": System("flowgen-fast", {"steps": 1, "graphs": 0}),
    "cell": System("cell", {}),
    "block-model": System("block-model", {}),
    "configuration-model": System("configuration-model", {}),
    "adamic-adar": System("adamic-adar", {}),
    "node2vec": System("node2vec", {}),
    "vgae": System("vgae", {}),
    "netgan": System("netgan", {"steps": 1000, "check_every": 100, "patience": 10}),
}
# It takes longer than all the others together.
_FIRST_SPLIT_ONLY = "netgan"
_TIMED = ("flowgen-fast", "flowgen-slow", "flowgen", "flowgen-steepest", "flowgen-walk", "flowgen-diffusion")


class _Figures:
    """One graph's figures: by system and name, the value in each split that has one."""

    def __init__(self) -> None:
        self.values: dict[tuple[str, str], list[float]] = defaultdict(list)

    def add_split(self, benchmark: Benchmark) -> None:
        leaderboard = build_report("leaderboard", Board(Access(benchmark)), {}).document()
        for system, cells in leaderboard["systems"].items():
            for column, cell in cells.items():
                self._add(system, column, cell["value"])
        for run in benchmark.runs.filter(system__isnull=False):
            facts = run.report["facts"]
            self._add(run.name, "generation_seconds", facts.get("generation_seconds"))
            self._add(run.name, "handover", facts.get("handover"))
            self._add(run.name, "seconds", sum(value for name, value in facts.items() if name.endswith("_seconds")))

    def _add(self, system: str, name: str, value: float | None) -> None:
        if value is not None:
            self.values[system, name].append(value)

    def mean(self, system: str, name: str, decimals: int) -> str:
        values = self.values[system, name]
        return shown(fmean(values) if values else None, decimals)


def graph_tables(data: Path, split: Split) -> list[str]:
    """Link prediction, structure and speed, as Markdown."""
    by_graph = {graph: _evaluate(data, graph, SEEDS[split]) for graph in GRAPHS}
    figures = list(by_graph.values())
    return [_link_table(figures), _structure_table(by_graph["cora_ml"]), _speed_table(figures)]


def _evaluate(data: Path, graph: str, seeds: Sequence[int]) -> _Figures:
    figures = _Figures()
    benchmarks = []
    for seed in seeds:
        systems = [name for name in SYSTEMS if name != _FIRST_SPLIT_ONLY or seed == seeds[0]]
        benchmark = _leaderboard(data, graph, seed, systems)
        figures.add_split(benchmark)
        benchmarks.append(benchmark)
    if len(benchmarks) > 1:
        save_suite(graph, benchmarks, None)
    return figures


def _leaderboard(data: Path, graph: str, seed: int, systems: Sequence[str]) -> Benchmark:
    name = f"{graph}-{seed}"
    edges = data / "graphs" / f"{graph}.edges.tsv"
    labels = data / "graphs" / f"{graph}.labels.tsv"
    benchmark = find_or_store(
        name, lambda: plan_graph_benchmark(name, graph=edges, labels=labels, seed=seed, metrics=[*_COLUMNS, "link_ap"])
    )
    for system in systems:
        say(f"{benchmark}: {system}")
        generator, settings = SYSTEMS[system]
        finish_runs(start_runs(benchmark, generator, settings, system=system, by_operator=True))
    return benchmark


def _link_table(graphs: Sequence[_Figures]) -> str:
    rows = []
    for system in SYSTEMS:
        rows.append([system, *(_link_cell(figures, system) for figures in graphs)])
    return markdown_table(["System", *GRAPHS.values()], rows, "Test AUC, and the whole run's time")


def _link_cell(figures: _Figures, system: str) -> str:
    values = figures.values[system, "link_auc"]
    deviation = f" ± {stdev(values):.4f}" if len(values) > 1 else ""
    return f"{figures.mean(system, 'link_auc', 4)}{deviation} ({figures.mean(system, 'seconds', 0)} s)"


def _structure_table(figures: _Figures) -> str:
    rows = []
    for system in [TRAINING_ROW, *SYSTEMS]:
        # Some systems only predict links, and draw no graph.
        if figures.values[system, "distance"]:
            cells = [figures.mean(system, column, GRAPH_METRICS[column].decimals) for column in _COLUMNS]
            rows.append([system, *cells])
    titles = [GRAPH_METRICS[column].title for column in _COLUMNS]
    return markdown_table(["System", *titles], rows, "The structure of Cora-ML")


def _speed_table(graphs: Sequence[_Figures]) -> str:
    rows = []
    for system in _TIMED:
        row = [system]
        for figures in graphs:
            seconds = figures.mean(system, "generation_seconds", 2)
            row.append(f"{seconds} s, {figures.mean(system, 'handover', 1)}")
        rows.append(row)
    title = "The time to generate the walks, and the nodes before the hand-over"
    return markdown_table(["System", *GRAPHS.values()], rows, title)
