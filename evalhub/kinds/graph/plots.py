"""Degree distributions, and a run's curves."""

import math

from django.db.models import QuerySet

from evalhub.benchmarks.access import Access
from evalhub.common.plots import Mark, Plot
from evalhub.generation.models import Points, RunReport
from evalhub.kinds.graph.models import GraphScores
from metrics.graph.scoring import VERSION


def _line_plot(
    name: str,
    x_title: str,
    y_title: str,
    solid: Points,
    dashed: Points = (),
    *,
    caption: str = "",
    whole_x: bool = True,
) -> Plot:
    solid_marks = [Mark(x, y, "") for x, y in solid]
    dashed_marks = [Mark(x, y, "") for x, y in dashed]
    all_marks = solid_marks + dashed_marks
    return Plot(x_title, y_title, all_marks, dashed_marks, solid_marks, whole_x=whole_x, caption=caption, name=name)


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
    return _line_plot(
        name=own.system.label,
        x_title="log₁₀ degree",
        y_title="log₁₀ share at or above",
        solid=_log_log(own.degrees),
        dashed=_log_log(training.degrees),
        caption="The dashed line is the training graph's.",
        whole_x=False,
    )


def _log_log(points: Points) -> Points:
    return [(math.log10(x), math.log10(y)) for x, y in points]


def degree_plots(access: Access) -> list[Plot]:
    """Of every system whose graphs the viewer may see."""
    rows = with_degrees(access)
    training = rows.filter(system__is_reference=True).first()
    return [degree_plot(row, training) for row in rows] if training else []


def run_plots(report: RunReport) -> list[Plot]:
    """A plot for each curve that the generator recorded."""
    curves = report.get("curves", {})
    plots = []
    for name in sorted(curves):
        if name.startswith("validation:"):
            model = name.removeprefix("validation:")
            plots.append(_line_plot(name, "Step", f"Validation AUC of {model}", curves[name]))
    if "exploration:FAST" in curves:
        plots += _walk_plots(report)
    if "handover" in curves:
        plots.append(_line_plot("handover", "Nodes before the hand-over", "Validation AUC", curves["handover"]))
    return plots


def _walk_plots(report: RunReport) -> list[Plot]:
    """How the walks of FLOWGEN's small model, FAST, differ from those of its large one and from real ones."""
    curves = report["curves"]
    steepest_rise = report["facts"]["steepest_rise"]
    exploration = _line_plot(
        name="exploration",
        x_title="Node of the walk",
        y_title="Share of unseen windows",
        solid=curves["exploration:FAST"],
        dashed=curves["exploration:SLOW"],
        caption=f"FAST's walks; dashed, SLOW's. The steepest rise follows node {steepest_rise}.",
    )
    displacement = _line_plot(
        name="displacement",
        x_title="Node of the walk",
        y_title="Squared displacement",
        solid=curves["displacement:FAST"],
        dashed=curves["displacement:fit"],
        caption="FAST's walks; dashed, the diffusion that fits real ones.",
    )
    return [exploration, displacement]
