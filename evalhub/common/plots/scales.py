"""An axis's range and ticks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from matplotlib.ticker import MaxNLocator

# On each side, as a share of the values' range.
_MARGIN = 0.06
# With a step of more places on either side of the point, ticks may have an exponent.
_MOST_PLACES = 6


@dataclass(frozen=True)
class Scale:
    """The range that an axis shows."""

    low: float
    high: float
    whole: bool = False

    def ticks(self, most_steps: int) -> dict[float, str]:
        """Round values in the range, and their texts."""
        locator = MaxNLocator(most_steps, steps=[1, 2, 5, 10], integer=self.whole, min_n_ticks=1 if self.whole else 2)
        values = [float(value) for value in locator.tick_values(self.low, self.high)]
        step = values[1] - values[0]
        # The allowance keeps a step of 0.0999... from getting two decimals.
        decimals = -math.floor(math.log10(step) + 0.01)
        shape = f"z,.{max(decimals, 0)}f" if abs(decimals) <= _MOST_PLACES else "z.12g"
        return {
            value: format(round(value, decimals), shape).replace("-", "−")
            for value in values
            if self.low <= value <= self.high
        }


def scale_for(given: Iterable[float | None], *, whole: bool = False) -> Scale:
    """A scale that holds all the values, with a margin."""
    values = [float(value) for value in given if value is not None and math.isfinite(value)]
    low = min(values, default=0)
    high = max(values, default=0)
    all_equal = high - low <= 1e-9 * abs(low)
    margin = _MARGIN * (abs(low) or 1) if all_equal else _MARGIN * (high - low)
    return Scale(low - margin, high + margin, whole)
