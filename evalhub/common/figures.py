"""Numbers as every page, table and command shows them."""

import math

# From here on, a number is shown with an exponent.
_LARGE = 1e9


def shown(number: float | None, decimals: int) -> str:
    """A missing number is a dash, and one that rounds to zero has no sign."""
    if number is None or math.isnan(number):
        return "–"
    if abs(number) < _LARGE:
        return f"{number:z.{decimals}f}"
    return f"{number:.3g}"


def with_interval(value: float | None, low: float | None, high: float | None, decimals: int) -> str:
    """Such as "31.2 [29.8, 32.5]", or the value alone where it has no interval."""
    if low is None:
        return shown(value, decimals)
    return f"{shown(value, decimals)} [{shown(low, decimals)}, {shown(high, decimals)}]"


def p_value(p: float | None) -> str:
    """To three decimals, and never as zero."""
    if p is not None and p < 0.001:
        return "< 0.001"
    return shown(p, 3)
