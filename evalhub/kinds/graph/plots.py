"""Degree distributions, and a run's curves."""

import math
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from evalhub.benchmarks.access import Access
from evalhub.common.plots import Mark, Plot
from evalhub.kinds.graph.models import GraphScores
from metrics.graph.scoring import VERSION

Points = Sequence[Sequence[float]]


def _plot(
    name: str, x_title: str, y_title: str, own: Points, dashed: Points = (), caption: str = "", whole_x: bool = True
) -> Plot:
    curve, line = ([Mark(x, y, "") for x, y in points] for points in (own, dashed))
    return Plot(x_title, y_title, curve + line, line, curve, whole_x=whole_x, caption=caption, name=name)


def visible_scores(access: Access) -> QuerySet[GraphScores]:
    """Of the systems whose graphs the viewer may see."""
    rows = GraphScores.objects.filter(system__benchmark=access.benchmark, system__withdrawn=False, version=VERSION)
    if not access.sees_outputs:
        rows = rows.filter(system__is_reference=True)
    return rows if access.sees_hidden_edges else rows.filter(system__copies_references=False)


def with_degrees(access: Access) -> QuerySet[GraphScores]:
    """Those of the visible scores that have a degree distribution, without their large fields."""
    rows = visible_scores(access).exclude(degrees=[])
    return rows.select_related("system").defer("arrays", "drawing").order_by("system")


def degree_plot(own: GraphScores, training: GraphScores) -> Plot:
    """A system's degree distribution beside the training graph's, under the system's name."""
    curve, line = (
        [(math.log10(degree), math.log10(share)) for degree, share in each.degrees] for each in (own, training)
    )
    caption = "The dashed line is the training graph's."
    return _plot(own.system.label, "log₁₀ degree", "log₁₀ share at or above", curve, line, caption, whole_x=False)


def degree_plots(access: Access) -> list[Plot]:
    """Of every system whose graphs the viewer may see."""
    rows = with_degrees(access)
    training = rows.filter(system__is_reference=True).first()
    return [degree_plot(row, training) for row in rows] if training else []


def run_plots(report: dict[str, Any]) -> list[Plot]:
    curves = report.get("curves", {})
    plots = [
        _plot(name, "Step", f"Validation AUC of {name.partition(':')[2]}", curves[name])
        for name in sorted(curves)
        if name.startswith("validation:")
    ]
    if "exploration:FAST" in curves:
        caption = f"FAST's walks; dashed, SLOW's. The steepest rise follows node {report['facts']['steepest_rise']}."
        plots.append(
            _plot(
                "exploration",
                "Node of the walk",
                "Share of unseen windows",
                curves["exploration:FAST"],
                curves["exploration:SLOW"],
                caption,
            )
        )
        caption = "FAST's walks; dashed, the diffusion that fits real ones."
        plots.append(
            _plot(
                "displacement",
                "Node of the walk",
                "Squared displacement",
                curves["displacement:FAST"],
                curves["displacement:fit"],
                caption,
            )
        )
    if "handover" in curves:
        plots.append(_plot("handover", "Nodes before the hand-over", "Validation AUC", curves["handover"]))
    return plots
