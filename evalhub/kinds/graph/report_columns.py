"""Graph scores in the shape that the reports take."""

import json
from functools import partial
from typing import Any

import numpy as np

from evalhub.benchmarks.column_data import ColumnData, Flagged, Rows
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Benchmark, System
from evalhub.common.arrays import unpack
from evalhub.kinds.graph.models import GraphScores
from metrics.graph.scoring import GRAPH_METRICS, VERSION, signature

_AUC = (
    " Its interval and tests are DeLong's, over the test pairs. A system with no scores for pairs is scored by how "
    "many of its graphs have each."
)


def graph_columns(benchmark: Benchmark, systems: list[System]) -> list[Column]:
    stored = GraphScores.objects.filter(system__benchmark=benchmark, version=VERSION).order_by("pk")
    values: dict[int, Any] = dict(stored.values_list("system", "values"))
    training = values.get(benchmark.systems.get(is_reference=True).pk, {})

    def load(name: str, rows: Rows) -> ColumnData:
        chosen = systems if rows is None else [systems[row] for row in rows]
        cells = [values.get(system.pk, {}).get(name, {}) for system in chosen]
        own, spreads = (np.array([cell.get(key) for cell in cells], float) for key in ("value", "spread"))
        per_item = np.full((len(chosen), benchmark.network.test_count if name == "link_auc" else 1), np.nan)
        for system, arrays in (
            stored.filter(system__in=chosen).values_list("system", "arrays") if name == "link_auc" else ()
        ):
            per_item[[each.pk for each in chosen].index(system)] = unpack(arrays).get("contributions", np.nan)
        target = np.array(training.get(name, {}).get("value"), float)
        merits = {"nearest": -abs(own - target), "low": -own, "high": own, None: own * np.nan}[GRAPH_METRICS[name].best]
        merits = np.where([system.is_reference for system in chosen], np.nan, merits)
        flags: list[Flagged] = [dict.fromkeys(cell.get("flags", ()), ()) for cell in cells]
        return ColumnData(own, spreads, per_item, per_item[..., None], flags=flags, merits=merits)

    return [
        Column(
            name=name,
            title=metric.title,
            kind="graph",
            signature=signature(name, benchmark.network.digest),
            description=metric.description
            + _AUC * (name == "link_auc")
            + " Nearest the training graph's is best." * (metric.best == "nearest"),
            higher_is_better={"high": True, "low": False}.get(metric.best or ""),
            from_references=True,
            decimals=metric.decimals,
            revision=str(list(values)),
            load=partial(load, name),
            at=lambda position: np.full(len(systems), np.nan),
            ends=(0, 1) if name == "link_auc" else (-np.inf, np.inf),
            family=json.dumps([name, VERSION]),
            beside=() if name.startswith("link_") else ("edge_overlap", "link_auc"),
            leads=name == "distance",
            units="test pairs",
            test_title="DeLong",
            is_tested_first=name == "link_auc",
            why_no_test="" if name == "link_auc" else "Of a graph's columns, only Link AUC has.",
        )
        for name in benchmark.network.metrics
        for metric in [GRAPH_METRICS[name]]
    ]
