"""Loss curves, trajectories and alignments as plots."""

from typing import Any

from evalhub.reports.plots import Mark, Plot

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
            plots.append(Plot("Step", f"{stage} loss", marks, validation, training, whole_x=True, caption=caption))
    return plots


def _outside(view: dict[str, list[float]], at: int) -> bool:
    return not view["low"][at] - 1e-9 <= view["values"][at] <= view["high"][at] + 1e-9


def trajectory_plot(document: dict[str, Any], name: str) -> Plot:
    view, caption = document["views"][name], "At each sentence, the band holds 95% of the bridges between the two ends."
    marks = [
        Mark(at + 1, view["values"][at], f"{at + 1}. {sentence}", stands_out=_outside(view, at))
        for at, sentence in enumerate(document["sentences"])
    ]
    band = list(zip(range(1, len(marks) + 1), view["low"], view["high"], strict=True))
    return Plot(
        "Sentence", _VIEWS[name], marks, curve=marks, band=band, whole_x=True, caption=f"{caption} Green: outside it."
    )


def alignment_plot(result: dict[str, Any]) -> Plot:
    first, second = (document["sentences"] for document in result["documents"])
    marks = [Mark(a + 1, b + 1, f"{first[a]}\n{second[b]}") for a, b in result["alignment"]]
    caption = f"Matched sentences lie {result['distance']:.2f} apart on average."
    return Plot("Sentence of the first", "Sentence of the second", marks, marks, whole_x=True, caption=caption)


def shown(result: dict[str, Any]) -> dict[str, Any]:
    """For the page."""
    documents = [
        {
            "coherence": document["coherence"],
            "plots": [trajectory_plot(document, name) for name in _VIEWS],
            "sentences": [
                (sentence, any(_outside(view, at) for view in document["views"].values()))
                for at, sentence in enumerate(document["sentences"])
            ],
        }
        for document in result["documents"]
    ]
    texts = [document["sentences"] for document in result["documents"]]
    pairs = [(a + 1, texts[0][a], b + 1, texts[1][b]) for a, b in result["alignment"]]
    return {"documents": documents, "pairs": pairs, "alignment": alignment_plot(result) if pairs else None}
