"""What a plot shows, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field

Bounds = tuple[float | None, float | None]


@dataclass
class Mark:
    """One point, with its intervals."""

    x: float
    y: float
    # Shown when it is pointed at.
    title: str
    label: str = ""
    url: str = ""
    x_bounds: Bounds = (None, None)
    y_bounds: Bounds = (None, None)
    # It is a green diamond, where the others are blue dots.
    stands_out: bool = False


@dataclass
class PlotContent:
    """The marks, lines and texts of one plot."""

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
    # Outside reports, a page has several plots, and a download asks for one by this.
    name: str = ""

    @property
    def is_small(self) -> bool:
        """Whether it has only curves."""
        return bool(self.curve) and not self.band

    @property
    def dots(self) -> list[Mark]:
        """The marks that are drawn as points."""
        if not self.is_small:
            return self.marks
        # A path through one mark draws nothing.
        return [path[0] for path in (self.line, self.curve) if len(path) == 1]
