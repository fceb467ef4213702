"""Graph scores in the shape that the reports take."""

import json
from functools import partial

import numpy as np

from evalhub.benchmarks.column_data import ColumnData, Flagged, Rows
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Benchmark, System
from evalhub.common.arrays import unpack
from evalhub.kinds.graph.models import GraphScores, StoredGraphScore
from metrics.arrays import Floats
from metrics.graph.scoring import GRAPH_METRICS, VERSION, signature

# The only column that has a value for each test pair, and so intervals and tests.
_LINK_AUC = "link_auc"

_ABOUT_AUC = (
    " Its interval and tests are DeLong's, over the test pairs. A system with no scores for pairs is scored by how "
    "many of its graphs have each."
)


class _StoredScores:
    """The scores of a benchmark's systems under today's version of the metrics."""

    def __init__(self, benchmark: Benchmark, systems: list[System]) -> None:
        self.benchmark = benchmark
        self.systems = systems
        self._rows = GraphScores.objects.filter(system__benchmark=benchmark, version=VERSION).order_by("pk")
        # By the system's key, and then by metric.
        self.values: dict[int, dict[str, StoredGraphScore]] = dict(self._rows.values_list("system", "values"))
        self._training = benchmark.systems.get(is_reference=True)

    def load(self, metric: str, rows: Rows) -> ColumnData:
        chosen = self.systems if rows is None else [self.systems[row] for row in rows]
        scores = [self._score(system, metric) for system in chosen]
        # None becomes NaN.
        values = np.array([score["value"] for score in scores], float)
        spreads = np.array([score["spread"] for score in scores], float)
        flags: list[Flagged] = [dict.fromkeys(score["flags"], ()) for score in scores]

        if metric == _LINK_AUC:
            per_item = self._auc_contributions(chosen)
        else:
            per_item = np.full((len(chosen), 1), np.nan)
        # The training graph is the target, and takes no rank.
        is_training = [system.is_reference for system in chosen]
        merits = np.where(is_training, np.nan, self._merits(metric, values))
        return ColumnData(values, spreads, per_item, per_item[..., None], flags=flags, merits=merits)

    def _score(self, system: System, metric: str) -> StoredGraphScore:
        missing = StoredGraphScore(value=None, spread=None, flags=[])
        return self.values.get(system.pk, {}).get(metric, missing)

    def _auc_contributions(self, systems: list[System]) -> Floats:
        """[system, test pair]"""
        contributions = np.full((len(systems), self.benchmark.network.test_count), np.nan)
        keys = [system.pk for system in systems]
        for key, arrays in self._rows.filter(system__in=systems).values_list("system", "arrays"):
            contributions[keys.index(key)] = unpack(arrays).get("contributions", np.nan)
        return contributions

    def _merits(self, metric: str, values: Floats) -> Floats:
        """What ranks the systems: higher is better."""
        match GRAPH_METRICS[metric].best:
            case "high":
                return values
            case "low":
                return -values
            case "nearest":
                target = np.array(self._score(self._training, metric)["value"], float)
                return np.asarray(-abs(values - target))
        return np.full(len(values), np.nan)


def graph_columns(benchmark: Benchmark, systems: list[System]) -> list[Column]:
    """One for each of the benchmark's metrics."""
    stored = _StoredScores(benchmark, systems)
    return [_column(name, stored) for name in benchmark.network.metrics]


def _column(name: str, stored: _StoredScores) -> Column:
    metric = GRAPH_METRICS[name]
    is_auc = name == _LINK_AUC
    description = metric.description
    if is_auc:
        description += _ABOUT_AUC
    if metric.best == "nearest":
        description += " Nearest the training graph's is best."
    return Column(
        name=name,
        title=metric.title,
        kind="graph",
        signature=signature(name, stored.benchmark.network.digest),
        description=description,
        higher_is_better={"high": True, "low": False}.get(metric.best or ""),
        from_references=True,
        decimals=metric.decimals,
        revision=str(list(stored.values)),
        load=partial(stored.load, name),
        at=lambda position: np.full(len(stored.systems), np.nan),
        ends=(0, 1) if is_auc else (-np.inf, np.inf),
        family=json.dumps([name, VERSION]),
        # A copy of the training graph matches every statistic, and only these two show it up.
        beside=() if name.startswith("link_") else ("edge_overlap", _LINK_AUC),
        leads=name == "distance",
        units="test pairs",
        test_title="DeLong",
        is_tested_first=is_auc,
        why_no_test="" if is_auc else "Of a graph's columns, only Link AUC has.",
    )
