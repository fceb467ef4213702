"""A trial's curves as plots."""

from evalhub.common.plots import Mark, Plot

_MOST_POINTS = 400
_KINDS = {"energy": "Energy", "loss": "Loss", "multiplier": "Multiplier"}


def _marks(values: list[float | None]) -> list[Mark]:
    every = -(-len(values) // _MOST_POINTS) or 1
    return [Mark(step, value, "") for step, value in list(enumerate(values, 1))[::every] if value is not None]


def plots_of(curves: dict[str, list[float | None]]) -> list[Plot]:
    plots = []
    for kind, title in _KINDS.items():
        for name in sorted(curves):
            own, _, owner = name.partition(":")
            if own == kind and (path := _marks(curves[name])):
                limit = _marks(curves.get(f"threshold:{owner}", [])) if kind == "loss" else []
                caption = "The dashed line is the threshold." if limit else ""
                heading = f"{title}: {owner}" if owner else title
                plots.append(Plot("Step", heading, path + limit, limit, path, whole_x=True, caption=caption, name=name))
    return plots
