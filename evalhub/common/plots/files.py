"""The size of a plot, and its bytes in each format."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from threading import Lock
from typing import Any

import matplotlib.style

from evalhub.common.plots.content import PlotContent
from evalhub.common.plots.drawing import POINTS_PER_INCH, STYLE, Drawing
from evalhub.common.plots.lettering import Lettering, embeddable_lettering
from evalhub.common.plots.markup import finished_svg

# In points. An ACL paper's columns are 7.7 cm wide, and its text 16 cm.
_COLUMN_WIDTH = 3.03 * POINTS_PER_INCH
_PAGE_WIDTH = 6.29 * POINTS_PER_INCH
# A browser scales these to the room that it has.
_SCREEN_WIDTH = 280
_SMALL_SCREEN_WIDTH = 180
_MOST_ROWS_IN_A_COLUMN = 50
_MOST_LABELS_IN_A_COLUMN = 16
_PNG_PIXELS = 1920

_FILE_STYLE = {
    # TrueType, since publishers refuse Type 3.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    # Without it, ids are random.
    "svg.hashsalt": "evalhub",
}
_NO_FONT = "A code in brackets stands for a letter that the server has no font for."
_lock = Lock()


def page_svg(plot: PlotContent) -> str:
    """With links, and without the caption, which the page sets as text."""
    with _own_settings():
        drawing = Drawing(plot, Lettering(), _SMALL_SCREEN_WIDTH if plot.is_small else _SCREEN_WIDTH)
        return _svg(plot, drawing, linked=True)


def plot_file(plot: PlotContent, format_name: str) -> bytes:
    """SVG, PNG or PDF. A PDF keeps its caption among its properties, since a paper sets its own."""
    with _own_settings():
        if format_name == "svg":
            return _svg(plot, _for_paper(plot, Lettering(), plot.caption), linked=False).encode()
        labels = [mark.label for mark in plot.marks]
        lettering = embeddable_lettering([plot.x_title, plot.y_title, plot.caption, *labels])
        warning = _NO_FONT if lettering.missing else ""
        if format_name == "pdf":
            drawing = _for_paper(plot, lettering, warning)
            return _saved(drawing, "pdf", metadata={"CreationDate": None, "Subject": plot.caption})
        drawing = _for_paper(plot, lettering, f"{plot.caption} {warning}".strip())
        return _saved(drawing, "png", dpi=_PNG_PIXELS / drawing.figure.get_figwidth())


@contextmanager
def _own_settings() -> Iterator[None]:
    """matplotlib's settings are global, so threads take turns. Those of a user's matplotlibrc are set aside."""
    with _lock, matplotlib.style.context(["default", STYLE, _FILE_STYLE]):
        yield


def _for_paper(plot: PlotContent, lettering: Lettering, caption: str) -> Drawing:
    """As wide as a column, or as the page where a column has no room for the names."""
    if plot.in_rows and len(plot.marks) > _MOST_ROWS_IN_A_COLUMN:
        return Drawing(plot, lettering, _PAGE_WIDTH, caption=caption, panels=2)
    if not plot.in_rows and sum(bool(mark.label) for mark in plot.marks) > _MOST_LABELS_IN_A_COLUMN:
        return Drawing(plot, lettering, _PAGE_WIDTH, caption=caption)
    return Drawing(plot, lettering, _COLUMN_WIDTH, caption=caption)


def _svg(plot: PlotContent, drawing: Drawing, *, linked: bool) -> str:
    return finished_svg(_saved(drawing, "svg"), plot, drawing, linked=linked)


def _saved(drawing: Drawing, format_name: str, **options: Any) -> bytes:
    file = BytesIO()
    drawing.figure.savefig(file, format=format_name, **options)
    return file.getvalue()
