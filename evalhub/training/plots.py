"""Loss curves, trajectories and alignments as plots."""

from evalhub.common.plots import Mark, Plot
from generators.time_control.trajectories import Trajectories, Trajectory, View
from generators.training.reports import Curves

_VIEW_TITLES = {"progress": "Towards the usual end", "detour": "Along the widest detour"}
# The band has no width at a document's two ends, where rounding must not put a sentence outside it.
_ROUNDING = 1e-9


def _loss_marks(points: list[list[float]], *, stand_out: bool) -> list[Mark]:
    return [Mark(step, loss, f"{loss:.3f}", stands_out=stand_out) for step, loss in points]


def loss_plots(curves: Curves) -> list[Plot]:
    """One for each stage that has begun."""
    plots = []
    for stage in ("Encoder", "Decoder"):
        training = _loss_marks(curves.get(f"{stage}:training", []), stand_out=False)
        validation = _loss_marks(curves.get(f"{stage}:validation", []), stand_out=True)
        if not training:
            continue
        caption = "Green: on the validation documents, after each epoch." if validation else ""
        marks = training + validation
        title = f"{stage} loss"
        plots.append(
            Plot("Step", title, marks, validation, training, whole_x=True, caption=caption, name=stage.lower())
        )
    return plots


def is_outside(view: View, index: int) -> bool:
    """Whether that sentence lies outside the band."""
    return not view["low"][index] - _ROUNDING <= view["values"][index] <= view["high"][index] + _ROUNDING


def trajectory_plot(document: Trajectory, view_name: str, prefix: str = "") -> Plot:
    """One view of a document's path. The plot's name is the view's, after the prefix."""
    view = document["views"][view_name]
    marks = []
    band = []
    for index, sentence in enumerate(document["sentences"]):
        number = index + 1
        marks.append(Mark(number, view["values"][index], f"{number}. {sentence}", stands_out=is_outside(view, index)))
        band.append((number, view["low"][index], view["high"][index]))
    return Plot(
        "Sentence",
        _VIEW_TITLES[view_name],
        marks,
        curve=marks,
        band=band,
        whole_x=True,
        caption="At each sentence, the band holds 95% of the bridges between the two ends. Green diamonds: outside it.",
        name=prefix + view_name,
    )


def alignment_plot(result: Trajectories) -> Plot:
    """Which sentence of the second document each of the first's is matched with."""
    first, second = (document["sentences"] for document in result["documents"])
    marks = [Mark(a + 1, b + 1, f"{first[a]}\n{second[b]}") for a, b in result["alignment"]]
    caption = f"Matched sentences lie {result['distance']:.2f} apart on average."
    return Plot(
        "Sentence of the first", "Sentence of the second", marks, marks, whole_x=True, caption=caption, name="alignment"
    )


def document_plots(result: Trajectories, index: int) -> list[Plot]:
    """Both views of the first document, or of the second."""
    prefix = "second-" if index else ""
    return [trajectory_plot(result["documents"][index], view_name, prefix) for view_name in _VIEW_TITLES]


def trajectory_plots(result: Trajectories | None) -> list[Plot]:
    """All that the page shows. There are none until the job has its result."""
    if not result:
        return []
    plots = []
    for index in range(len(result["documents"])):
        plots += document_plots(result, index)
    if result["alignment"]:
        plots.append(alignment_plot(result))
    return plots
