"""A plot as a matplotlib figure. All lengths are in points, from the figure's lower left corner."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from evalhub.common.plots.content import Mark, PlotContent
from evalhub.common.plots.lettering import LINE_HEIGHT, TYPE_SIZE, Lettering
from evalhub.common.plots.names import short_names
from evalhub.common.plots.placing import Floats, labelling_order, place_labels
from evalhub.common.plots.scales import Scale, scale_for

# The (x, y) pairs that a line joins.
Segment = Sequence[Any]

POINTS_PER_INCH = 72
# The green is much lighter than the blue, so that they also differ in grey.
BLUE = "#24429e"
GREEN = "#35a169"
_DARK_GREEN = "#0d4a2c"
_PALE_BLUE = "#a9b9e8"
_BAND = "#e3e9f8"
_INK = "#1b2430"
_MUTED = "#59636f"
_GRID = "#e8ebef"

_EDGE = 2
_RIGHT_MARGIN = 8
_TICK_GAP = 3
_ROW_HEIGHT = 10
_MOST_TITLE_LINES = 3
_MOST_SOLID_DOTS = 50
_WIDEST_LABEL = 96
# Beyond this many labels, or with less of the axes' area for each, their leader lines cannot be followed.
_MOST_LABELS = 40
_ROOM_FOR_A_LABEL = 1500
# The rows' labels take at most this share of their panel's width.
_LABEL_SHARE = 0.48
# The height of the axes, as a share of the figure's width.
_ASPECT = 0.68
_SMALL_ASPECT = 0.55
# Between an axis's ticks.
_MOST_STEPS = 8
_MOST_SMALL_STEPS = 6
# So many points stand for a line when labels are kept clear of it.
_POINTS_ON_A_LINE = 12
# From the middle of a line of text to its baseline.
_TO_BASELINE = 0.33 * TYPE_SIZE

STYLE: dict[str, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": _MUTED,
    "axes.grid": True,
    "axes.linewidth": 0.5,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": TYPE_SIZE,
    "grid.color": _GRID,
    "grid.linewidth": 0.5,
    "text.hinting": "no_hinting",
    # A dollar sign in a name is no formula.
    "text.parse_math": False,
    "xtick.color": _MUTED,
    "xtick.major.pad": _TICK_GAP,
    "xtick.major.size": 0,
    "ytick.color": _MUTED,
    "ytick.major.pad": _TICK_GAP,
    "ytick.major.size": 0,
}


class Drawing:
    """Draws a plot at a given width, and as high as it needs. It must be made and saved under STYLE.

    The margins are worked out from the widths of the texts. matplotlib's layout engines would draw everything twice,
    and labels can be placed only once the axes are.
    """

    def __init__(
        self, plot: PlotContent, lettering: Lettering, width: float, *, caption: str = "", panels: int = 1
    ) -> None:
        self._plot = plot
        self._lettering = lettering
        self.width = width
        self.figure = Figure(dpi=POINTS_PER_INCH)
        # Unlike pixels, points stay right when a file is saved at another resolution.
        self._in_points = Affine2D().scale(1 / POINTS_PER_INCH) + self.figure.dpi_scale_trans
        # Each mark that is drawn as a point, with its place.
        self.points: list[tuple[Mark, Floats]] = []

        self._x_scale = scale_for((x for mark in plot.marks for x in (mark.x, *mark.x_bounds)), whole=plot.whole_x)
        bottom = self._write_caption(caption)
        if plot.in_rows:
            self._draw_rows(bottom, panels)
        else:
            self._draw_plane(bottom)

    @property
    def height(self) -> float:
        """The whole figure's height, which is known once it is drawn."""
        return self.figure.get_figheight() * POINTS_PER_INCH

    def _draw_rows(self, bottom: float, panels: int) -> None:
        """A row for each mark, in panels that stand side by side on one scale."""
        marks = self._plot.marks
        panel_width = self.width / panels
        labels = self._short_labels(_LABEL_SHARE * panel_width)
        indent = _EDGE + self._lettering.widest(labels) + _TICK_GAP
        axes_width = panel_width - indent - _RIGHT_MARGIN
        rows = max(math.ceil(len(marks) / panels), 1)
        middle = (indent + self.width - _RIGHT_MARGIN) / 2 if panels == 1 else self.width / 2
        bottom = self._write_x_title(bottom, middle)
        top = bottom + rows * _ROW_HEIGHT
        self._set_height(top + _EDGE)

        for panel in range(panels):
            own = slice(panel * rows, (panel + 1) * rows)
            left = panel * panel_width + indent
            axes = self._add_axes(left, bottom, axes_width, top - bottom)
            axes.set_ylim(rows - 0.5, -0.5)
            axes.set_yticks([])
            axes.spines["left"].set_visible(False)
            # Ticks would take several times as long to draw.
            for row, label in enumerate(labels[own]):
                self._write(label, left - _TICK_GAP, top - (row + 0.5) * _ROW_HEIGHT, align="right")
            ys = range(len(marks[own]))
            guides = [((self._x_scale.low, y), (self._x_scale.high, y)) for y in ys]
            _draw_segments(axes, guides, color=_GRID, linewidth=0.5)
            _draw_segments(axes, _x_bars(marks[own], ys), color=_PALE_BLUE, linewidth=2)
            self._draw_dots(axes, marks[own], ys)

    def _draw_plane(self, bottom: float) -> None:
        """Two numeric axes."""
        plot = self._plot
        heights = [y for mark in plot.marks for y in (mark.y, *mark.y_bounds)]
        heights += [y for _, low, high in plot.band for y in (low, high)]
        y_scale = scale_for(heights)
        axes_height = (_SMALL_ASPECT if plot.is_small else _ASPECT) * self.width
        y_ticks = y_scale.ticks(_MOST_SMALL_STEPS if plot.is_small else _MOST_STEPS)
        y_title = self._lettering.lines(plot.y_title, axes_height, _MOST_TITLE_LINES)
        left = _EDGE + len(y_title) * LINE_HEIGHT + self._lettering.widest(y_ticks.values()) + 2 * _TICK_GAP
        right = self.width - _RIGHT_MARGIN
        bottom = self._write_x_title(bottom, (left + right) / 2)
        top = bottom + axes_height
        self._set_height(top + LINE_HEIGHT)
        for number, text in enumerate(y_title):
            self._write(text, _EDGE + (number + 0.5) * LINE_HEIGHT, (bottom + top) / 2, upright=True)

        axes = self._add_axes(left, bottom, right - left, axes_height)
        axes.set_yticks(list(y_ticks), list(y_ticks.values()))
        axes.set_ylim(y_scale.low, y_scale.high)
        if plot.band:
            axes.fill_between(*np.transpose(plot.band), color=_BAND, linewidth=0, zorder=0)
        ys = [mark.y for mark in plot.marks]
        bars = _x_bars(plot.marks, ys) + _y_bars(plot.marks)
        line = [(mark.x, mark.y) for mark in plot.line]
        curve = [(mark.x, mark.y) for mark in plot.curve]
        _draw_segments(axes, bars, color=_PALE_BLUE, linewidth=0.7)
        _draw_segments(axes, [curve], color=BLUE, linewidth=1.2)
        _draw_segments(axes, [line], color=GREEN, linewidth=1, dashes=(3, 2))
        self._draw_dots(axes, plot.dots, [mark.y for mark in plot.dots])
        if any(mark.label for mark, _ in self.points):
            self._label_dots(axes, [*bars, *pairwise(line), *pairwise(curve)])

    def _add_axes(self, left: float, bottom: float, width: float, height: float) -> Axes:
        """With the horizontal scale set."""
        axes = self.figure.add_axes((left / self.width, bottom / self.height, width / self.width, height / self.height))
        ticks = self._ticks_that_fit(self._x_scale, width)
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.set_xlim(self._x_scale.low, self._x_scale.high)
        return axes

    def _ticks_that_fit(self, scale: Scale, width: float) -> dict[float, str]:
        """As many as stand clear of each other and of the figure's edge."""
        per_unit = width / (scale.high - scale.low)
        for most_steps in range(_MOST_STEPS, 0, -1):
            ticks = scale.ticks(most_steps)
            widest = self._lettering.widest(ticks.values())
            if all((b - a) * per_unit > widest + TYPE_SIZE for a, b in pairwise(ticks)):
                break
        return {x: text for x, text in ticks.items() if (scale.high - x) * per_unit + _RIGHT_MARGIN > widest / 2}

    def _draw_dots(self, axes: Axes, marks: Sequence[Mark], ys: Sequence[float]) -> None:
        places = np.column_stack([[mark.x for mark in marks], ys])
        stands_out = np.array([mark.stands_out for mark in marks], dtype=bool)
        # A cloud of outputs shows its density.
        is_cloud = any(mark.url and not mark.label for mark in marks) and len(marks) > _MOST_SOLID_DOTS
        size = 3 if is_cloud or self._plot.band else 4.4
        opacity = 0.3 if is_cloud else None
        axes.plot(*places[~stands_out].T, "o", color=BLUE, markersize=size, markeredgewidth=0, alpha=opacity)
        axes.plot(
            *places[stands_out].T, "D", color=GREEN, markersize=4, markeredgewidth=0.5, markeredgecolor=_DARK_GREEN
        )
        for mark, place in zip(marks, axes.transData.transform(places), strict=True):
            if np.isfinite(place).all():
                self.points.append((mark, place))

    def _label_dots(self, axes: Axes, segments: Sequence[Segment]) -> None:
        left, bottom, right, top = axes.bbox.extents
        named = [index for index, (mark, _) in enumerate(self.points) if mark.label]
        dots = np.array([place for _, place in self.points])
        leading = {index for index in named if self.points[index][0].stands_out}
        most = min(_MOST_LABELS, int((right - left) * (top - bottom) / _ROOM_FOR_A_LABEL))
        chosen = labelling_order(dots, named, leading, most)

        short = self._short_names(_WIDEST_LABEL)
        labels = {index: short[self.points[index][0].label] for index in chosen}
        widths = {index: self._lettering.width(label) for index, label in labels.items()}
        ends = axes.transData.transform(np.reshape(segments, (-1, 2)))
        ends[~np.isfinite(ends)] = np.nan
        ink = np.linspace(ends[0::2], ends[1::2], _POINTS_ON_A_LINE).reshape(-1, 2)
        spots = place_labels(dots, widths, np.array([left + 1, bottom + 1, self.width - _EDGE, top]), ink)

        for index, spot in spots.items():
            start, low, end, high = spot.box
            # A reader's font may be narrower than ours, so the end that is nearer to the point is the fixed one.
            if dots[index][0] < (start + end) / 2:
                self._write(labels[index], start, (low + high) / 2, align="left")
            else:
                self._write(labels[index], end, (low + high) / 2, align="right")
        leaders = [(dots[index], spot.leader[-1]) for index, spot in spots.items() if spot.leader is not None]
        _draw_segments(axes, leaders, color=_MUTED, linewidth=0.4, transform=self._in_points, clip_on=False, zorder=1.9)
        if len(spots) < len(named):
            note = f"There is room to name {len(spots)} of {len(named)} points."
            self._write(note, right, top + LINE_HEIGHT / 2, align="right", colour=_MUTED)

    def _short_names(self, width: float) -> dict[str, str]:
        return short_names((mark.label for mark in self._plot.marks), lambda text: self._lettering.width(text) <= width)

    def _short_labels(self, width: float) -> list[str]:
        short = self._short_names(width)
        return [short[mark.label] for mark in self._plot.marks]

    def _write_caption(self, caption: str) -> float:
        """At the foot. Returns where the room above it starts."""
        lines = self._lettering.lines(caption, self.width - 2 * _EDGE)
        for number, line in enumerate(reversed(lines)):
            self._write(line, _EDGE, _EDGE + (number + 0.5) * LINE_HEIGHT, align="left", colour=_MUTED)
        return _EDGE + (len(lines) + 0.5) * LINE_HEIGHT if lines else _EDGE

    def _write_x_title(self, bottom: float, middle: float) -> float:
        """Returns where the axes start, above the title and the ticks."""
        lines = self._lettering.lines(self._plot.x_title, 2 * (self.width - _EDGE - middle), _MOST_TITLE_LINES)
        for number, line in enumerate(reversed(lines)):
            self._write(line, middle, bottom + (number + 0.5) * LINE_HEIGHT)
        return bottom + (len(lines) + 1) * LINE_HEIGHT + _TICK_GAP

    def _write(
        self, text: str, x: float, y: float, *, align: str = "center", colour: str = _INK, upright: bool = False
    ) -> None:
        """One line, whose middle in height is at the given place."""
        if upright:
            x += _TO_BASELINE
        else:
            y -= _TO_BASELINE
        self.figure.text(
            x,
            y,
            self._lettering.legible(text),
            color=colour,
            fontproperties=self._lettering.font,
            horizontalalignment=align,
            rotation=90 if upright else 0,
            rotation_mode="anchor",
            transform=self._in_points,
        )

    def _set_height(self, height: float) -> None:
        self.figure.set_size_inches(self.width / POINTS_PER_INCH, height / POINTS_PER_INCH)


def _x_bars(marks: Sequence[Mark], ys: Sequence[float]) -> list[Segment]:
    return [[(x, y) for x in mark.x_bounds] for mark, y in zip(marks, ys, strict=True) if None not in mark.x_bounds]


def _y_bars(marks: Sequence[Mark]) -> list[Segment]:
    return [[(mark.x, y) for y in mark.y_bounds] for mark in marks if None not in mark.y_bounds]


def _draw_segments(axes: Axes, segments: Sequence[Segment], **style: Any) -> None:
    """All as one line, which NaN breaks."""
    points = [point for segment in segments for point in (*segment, (np.nan, np.nan))]
    if any(segments):
        axes.plot(*np.transpose(points), solid_capstyle="butt", **style)
