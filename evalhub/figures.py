import math


def or_none(number: float | None) -> float | None:
    """JSON and the database have null where the arrays have NaN."""
    return None if number is None or math.isnan(number) else float(number)


def shown(number: float | None, decimals: int) -> str:
    if number is None or math.isnan(number):
        return "–"
    return f"{number:z.{decimals}f}" if abs(number) < 1e9 else f"{number:.3g}"
