import math


def shown(number: float | None, decimals: int) -> str:
    if number is None or math.isnan(number):
        return "–"
    return f"{number:z.{decimals}f}" if abs(number) < 1e9 else f"{number:.3g}"


def with_interval(value: float | None, low: float | None, high: float | None, decimals: int) -> str:
    return shown(value, decimals) + ("" if low is None else f" [{shown(low, decimals)}, {shown(high, decimals)}]")


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else shown(p, 3)
