"""Plots, as SVG that needs no style sheet: for a page, a file, or a PNG."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from textwrap import wrap
from typing import Any

import numpy as np
from django.template.loader import render_to_string

_WIDTH, _HEIGHT, _ROW_HEIGHT = 480, 366, 18
_SMALL = 300, 220
_MOST_LABELS = 25
_LETTER_WIDTH, _LINE_HEIGHT = 6.2, 12
# Where a label can stand from its point, nearest first: the side, how far across, and how far down.
_SPOTS = sorted(
    product((1, -1), range(7, 300, 12), range(-305, 315, 10)), key=lambda spot: math.hypot(spot[1], spot[2] - 3)
)
Bounds = tuple[float | None, float | None]


@dataclass
class Mark:
    x: float
    y: float
    # Shown when it is pointed at.
    title: str
    label: str = ""
    url: str = ""
    x_bounds: Bounds = (None, None)
    y_bounds: Bounds = (None, None)
    stands_out: bool = False


@dataclass
class Plot:
    x_title: str
    y_title: str
    marks: list[Mark]
    # Marks to join, in this order.
    line: list[Mark] = field(default_factory=list)
    # Marks that are drawn as one curve: in a small plot with no dots, unless there is a band.
    curve: list[Mark] = field(default_factory=list)
    # A shaded area: at each x, its lower and upper edge.
    band: Sequence[tuple[float, float, float]] = ()
    # In place of a vertical scale: each mark gets a row, under its label.
    in_rows: bool = False
    whole_x: bool = False
    caption: str = ""

    def svg(self, *, captioned: bool = False) -> str:
        marks, names = self.marks, [_shortened(mark.label) for mark in self.marks]
        left = 14 + _LETTER_WIDTH * max(map(len, names)) if self.in_rows else 62
        small, edge = self.curve and not self.band, [(x, low) for x, low, _ in self.band]
        edge += [(x, high) for x, _, high in reversed(self.band)]
        width, height = _SMALL if small else (_WIDTH, 58 + _ROW_HEIGHT * len(marks) if self.in_rows else _HEIGHT)
        right, top, bottom = width - 12, 14, height - 44
        across, x_ticks = _axis([end for m in marks for end in (m.x, *m.x_bounds)], left, right, self.whole_x)
        if self.in_rows:
            ys = [top + _ROW_HEIGHT * (row + 0.5) for row in range(len(marks))]
            y_ticks, bars = list(zip(ys, names, strict=True)), []
        else:
            heights = [end for m in marks for end in (m.y, *m.y_bounds)] + [y for _, y in edge]
            down, y_ticks = _axis(heights, bottom, top, False)
            ys = [down(mark.y) for mark in marks]
            bars = [
                f"M{across(m.x)} {down(a)}V{down(b)}"
                for m in marks
                for a, b in [m.y_bounds]
                if a is not None and b is not None
            ]
        points: list[dict[str, Any]] = [{"x": across(m.x), "y": y, "mark": m} for m, y in zip(marks, ys, strict=True)]
        bars += [
            f"M{across(a)} {y}H{across(b)}"
            for m, y in zip(marks, ys, strict=True)
            for a, b in [m.x_bounds]
            if a is not None and b is not None
        ]
        if not self.in_rows and len(marks) <= _MOST_LABELS:
            _place_labels(points, names, (left, right + 10), (top, bottom))
        caption = wrap(self.caption, 80) if captioned else []
        places = {id(point["mark"]): f"{point['x']} {point['y']}" for point in points}
        frame: dict[str, Any] = {
            "width": width,
            "height": height,
            "left": left,
            "right": right,
            "top": top,
            "bottom": bottom,
        }
        line, curve = ("L".join(places[id(mark)] for mark in each) for each in (self.line, self.curve))
        # A path through one mark draws nothing.
        dotted = [id(path[0]) for path in (self.line, self.curve) if len(path) == 1]
        points = [point for point in points if not small or id(point["mark"]) in dotted]
        drawn = {"points": points, "bars": "".join(bars), "line": line, "curve": curve}
        drawn["band"] = "L".join(f"{across(x)} {down(y)}" for x, y in edge)
        frame |= {
            "caption": [(height + 13 * at, line) for at, line in enumerate(caption, 1)],
            "whole_height": height + 13 * len(caption) + 8 * bool(caption),
        }
        middles = {"middle_x": (left + right) / 2, "middle_y": (top + bottom) / 2}
        return render_to_string(
            "reports/plot.svg", {"plot": self, "x_ticks": x_ticks, "y_ticks": y_ticks} | frame | drawn | middles
        )

    def png(self) -> bytes:
        from resvg_py import svg_to_bytes

        # A server may have no fonts of its own, and matplotlib brings one.
        package: Any = find_spec("matplotlib")
        fonts = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"
        files = [str(fonts / name) for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf")]
        return bytes(svg_to_bytes(svg_string=self.svg(captioned=True), zoom=4, font_files=files))


def _shortened(name: str) -> str:
    return name if len(name) <= 24 else name[:12] + "…" + name[-11:]


def _axis(
    given: Sequence[float | None], start: float, end: float, whole: bool
) -> tuple[Callable[[float], float], list[tuple[float, str]]]:
    values = np.array([value for value in given if value is not None])
    margin = 0.06 * (np.ptp(values) if np.ptp(values) > 1e-9 * abs(values[0]) else abs(values[0]) or 1)
    low, high = float(values.min() - margin), float(values.max() + margin)
    magnitude = max(10.0 ** math.floor(math.log10((high - low) / 6)), whole)
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if (high - low) / (magnitude * factor) <= 7)

    def place(number: float) -> float:
        return round(start + (float(number) - low) / (high - low) * (end - start), 1)

    ticks = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    return place, [(place(tick), f"{tick:z.6g}") for tick in ticks]


def _place_labels(
    points: list[dict[str, Any]], labels: list[str], xs: tuple[float, float], ys: tuple[float, float]
) -> None:
    """Put each label at the nearest spot that is free, with a line to its point if that is some way off."""
    boxes = [(point["x"] - 4, point["x"] + 4, point["y"] + 4) for point in points]
    for point, label in sorted(zip(points, labels, strict=True), key=lambda pair: not pair[0]["mark"].stands_out):
        width = _LETTER_WIDTH * len(label)
        for side, gap, rise in _SPOTS if label else ():
            near, y = point["x"] + side * gap, point["y"] + rise
            x = near - width * (side < 0)
            if (
                xs[0] <= x <= xs[1] - width
                and ys[0] + 6 <= y <= ys[1]
                and all(x > stop or x + width < start or abs(y - line) >= _LINE_HEIGHT for start, stop, line in boxes)
            ):
                point |= {
                    "label": label,
                    "label_x": round(near, 1),
                    "label_y": round(y, 1),
                    "anchor": "start" if side > 0 else "end",
                }
                if math.hypot(gap, rise - 3) > 15:
                    point["leader"] = f"M{point['x']} {point['y']}L{near - side:.1f} {y - 4:.1f}"
                boxes.append((x, x + width, y))
                break
