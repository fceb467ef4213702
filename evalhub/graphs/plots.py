"""Degree distributions, and a run's curves."""

import math
from collections.abc import Sequence
from typing import Any

from evalhub.reports.plots import Mark, Plot

Points = Sequence[Sequence[float]]


def _plot(
    x_title: str, y_title: str, own: Points, dashed: Points = (), caption: str = "", whole_x: bool = True
) -> Plot:
    curve, line = ([Mark(x, y, "") for x, y in points] for points in (own, dashed))
    return Plot(x_title, y_title, curve + line, line, curve, whole_x=whole_x, caption=caption)


def degree_plot(own: Points, training: Points) -> Plot | None:
    curve, line = ([(math.log10(degree), math.log10(share)) for degree, share in each] for each in (own, training))
    return _plot("log₁₀ degree", "log₁₀ share at or above", curve, line, whole_x=False) if own else None


def run_plots(report: dict[str, Any]) -> list[Plot]:
    curves = report.get("curves", {})
    plots = [
        _plot("Step", f"Validation AUC of {name.partition(':')[2]}", curves[name])
        for name in sorted(curves)
        if name.startswith("validation:")
    ]
    if "exploration:FAST" in curves:
        caption = f"FAST's walks; dashed, SLOW's. The steepest rise follows node {report['facts']['steepest_rise']}."
        plots.append(
            _plot(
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
                "Node of the walk",
                "Squared displacement",
                curves["displacement:FAST"],
                curves["displacement:fit"],
                caption,
            )
        )
    if "handover" in curves:
        plots.append(_plot("Nodes before the hand-over", "Validation AUC", curves["handover"]))
    return plots
