"""A trial's curves as plots."""

import math

from evalhub.common.plots import Mark, Plot

# A value for each step, or None. A curve is named QUANTITY, or QUANTITY:CONSTRAINT.
Curves = dict[str, list[float | None]]

_MOST_POINTS = 400
# In the order in which they are shown.
_QUANTITY_TITLES = {"energy": "Energy", "loss": "Loss", "multiplier": "Multiplier"}


def plots_of(curves: Curves) -> list[Plot]:
    """A plot for each curve that has a value. A constraint's loss stands beside its threshold."""
    plots = []
    for quantity, title in _QUANTITY_TITLES.items():
        for name in sorted(curves):
            own_quantity, _, constraint = name.partition(":")
            if own_quantity != quantity:
                continue
            curve = _marks(curves[name])
            if not curve:
                continue
            threshold = _marks(curves.get(f"threshold:{constraint}", [])) if quantity == "loss" else []
            caption = "The dashed line is the threshold." if threshold else ""
            heading = f"{title}: {constraint}" if constraint else title
            plot = Plot("Step", heading, curve + threshold, threshold, curve, whole_x=True, caption=caption, name=name)
            plots.append(plot)
    return plots


def _marks(values: list[float | None]) -> list[Mark]:
    """A long curve is thinned out evenly."""
    stride = max(math.ceil(len(values) / _MOST_POINTS), 1)
    steps = list(enumerate(values, 1))[::stride]
    return [Mark(step, value, "") for step, value in steps if value is not None]
