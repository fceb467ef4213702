"""Loss curves, trajectories and alignments as plots."""

from typing import Any

from evalhub.common.plots import Mark, Plot

_VIEWS = {"progress": "Towards the usual end", "detour": "Along the widest detour"}


def loss_plots(curves: dict[str, list[list[float]]]) -> list[Plot]:
    plots = []
    for stage in ("Encoder", "Decoder"):
        training, validation = (
            [
                Mark(step, loss, f"{loss:.3f}", stands_out=part == "validation")
                for step, loss in curves.get(f"{stage}:{part}", [])
            ]
            for part in ("training", "validation")
        )
        if training:
            caption = "Green: on the validation documents, after each epoch." if validation else ""
            marks = training + validation
            title = f"{stage} loss"
            plots.append(
                Plot("Step", title, marks, validation, training, whole_x=True, caption=caption, name=stage.lower())
            )
    return plots


def _outside(view: dict[str, list[float]], at: int) -> bool:
    return not view["low"][at] - 1e-9 <= view["values"][at] <= view["high"][at] + 1e-9


def trajectory_plot(document: dict[str, Any], view_name: str, prefix: str = "") -> Plot:
    """One view of a document's path. The plot's name is the view's, after the prefix."""
    view = document["views"][view_name]
    caption = "At each sentence, the band holds 95% of the bridges between the two ends. Green diamonds: outside it."
    marks = [
        Mark(at + 1, view["values"][at], f"{at + 1}. {sentence}", stands_out=_outside(view, at))
        for at, sentence in enumerate(document["sentences"])
    ]
    band = list(zip(range(1, len(marks) + 1), view["low"], view["high"], strict=True))
    name = prefix + view_name
    return Plot("Sentence", _VIEWS[view_name], marks, curve=marks, band=band, whole_x=True, caption=caption, name=name)


def alignment_plot(result: dict[str, Any]) -> Plot:
    first, second = (document["sentences"] for document in result["documents"])
    marks = [Mark(a + 1, b + 1, f"{first[a]}\n{second[b]}") for a, b in result["alignment"]]
    caption = f"Matched sentences lie {result['distance']:.2f} apart on average."
    return Plot(
        "Sentence of the first", "Sentence of the second", marks, marks, whole_x=True, caption=caption, name="alignment"
    )


def _document_plots(result: dict[str, Any], index: int) -> list[Plot]:
    prefix = "second-" if index else ""
    return [trajectory_plot(result["documents"][index], view_name, prefix) for view_name in _VIEWS]


def trajectory_plots(result: dict[str, Any] | None) -> list[Plot]:
    """All that the page shows. There are none until the job has its result."""
    if not result:
        return []
    plots = [plot for index in range(len(result["documents"])) for plot in _document_plots(result, index)]
    if result["alignment"]:
        plots.append(alignment_plot(result))
    return plots


def shown(result: dict[str, Any]) -> dict[str, Any]:
    """For the page."""
    documents = [
        {
            "coherence": document["coherence"],
            "plots": _document_plots(result, index),
            "sentences": [
                (sentence, any(_outside(view, at) for view in document["views"].values()))
                for at, sentence in enumerate(document["sentences"])
            ],
        }
        for index, document in enumerate(result["documents"])
    ]
    texts = [document["sentences"] for document in result["documents"]]
    pairs = [(a + 1, texts[0][a], b + 1, texts[1][b]) for a, b in result["alignment"]]
    return {"documents": documents, "pairs": pairs, "alignment": alignment_plot(result) if pairs else None}
