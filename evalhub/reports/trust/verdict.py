"""Which metric to trust for one criterion: the figures, and what follows from them."""

from dataclasses import dataclass

from metrics.stats.significance import LEVEL, groups_needed

# The points that a level needs to carry a verdict, in order of preference. Kendall's tau over 30 systems is still
# uncertain by about 0.25. Within items comes before pooled, where telling easy items from hard ones is enough.
ENOUGH_POINTS = {"system": 30, "item": 20, "pooled": 30}
# A perfect order of fewer points comes about by chance more than one time in twenty.
_FEWEST_FOR_PERFECT = 6
_POWER = 0.8
# Statistics that differ by no more are equal.
ROUNDING_ERROR = 1e-9
# So many times today's ratings are out of anyone's reach.
_MOST_GROWTH = 100


@dataclass(frozen=True)
class Figure:
    """A metric's statistic, with higher meaning more agreement."""

    name: str
    title: str
    value: float
    low: float | None
    high: float | None
    n: int

    @property
    def above_chance(self) -> bool:
        """For a coefficient. A perfect one has no spread to give it an interval."""
        if self.value > 1 - ROUNDING_ERROR:
            return self.n >= _FEWEST_FOR_PERFECT
        return self.value > 0 and self.low is not None and self.low > 0


@dataclass(frozen=True)
class Contest:
    """The leader against another metric or a baseline."""

    other: Figure
    # On what both score. None where there is no test.
    lead: float | None
    p: float | None
    # How many systems, items or documents the test rests on.
    units: int
    # What p must fall under.
    threshold: float = LEVEL

    @property
    def won(self) -> bool:
        """Whether the leader is significantly ahead on what both score."""
        return self.lead is not None and self.p is not None and self.lead > 0 and self.p < self.threshold

    @property
    def is_open(self) -> bool:
        """Whether there is a lead that more data could confirm."""
        return self.lead is not None and self.lead > ROUNDING_ERROR and self.p is not None

    @property
    def units_needed(self) -> int | None:
        """To win four times in five, if the lead is the true one. None if that is out of reach."""
        from scipy.special import ndtri

        if not self.lead or self.p is None or self.p >= 1:
            return None
        # The error that the p-value implies, widened where the threshold is stricter than the usual level.
        error = self.lead / ndtri(1 - self.p / 2)
        strictness = (ndtri(1 - self.threshold / 2) + ndtri(_POWER)) / (ndtri(1 - LEVEL / 2) + ndtri(_POWER))
        needed = groups_needed(self.lead, float(error * strictness), self.units)
        return needed if needed and needed <= _MOST_GROWTH * self.units else None


def baseline_threshold(metrics: int) -> float:
    """The best of many metrics tends to beat a baseline by luck: Bonferroni's bound, on one side of a two-sided p."""
    return min(LEVEL, 2 * LEVEL / metrics)


@dataclass(frozen=True)
class Basis:
    """What a figure is, and rests on."""

    level: str
    statistic: str
    points: int
    by_preference: bool

    @property
    def is_enough(self) -> bool:
        """Whether the level has the points to carry a verdict."""
        return self.points >= ENOUGH_POINTS[self.level]


@dataclass(frozen=True)
class OtherLevel:
    """How the verdict's leader does at another level."""

    basis: Basis
    leader: Figure
    own: Figure
    # The verdict's leader's coefficient.
    trend: Figure


@dataclass(frozen=True)
class Lead:
    """The metric with the highest figure, beside all that it is measured against."""

    figure: Figure
    # Its coefficient. An accuracy has no fixed level of chance, so there this is Kendall's tau.
    trend: Figure | None
    # Highest first.
    rivals: tuple[Contest, ...]
    length: Contest | None
    # Tested only for an accuracy. For a coefficient, chance takes its place.
    constant: Contest | None
    other_levels: tuple[OtherLevel, ...]

    @property
    def above_chance(self) -> bool:
        """Whether its agreement with people is significant."""
        return self.trend is not None and self.trend.above_chance

    @property
    def unbeaten_baselines(self) -> list[Contest]:
        """Of length and the constant, those that it is not shown to beat."""
        return [contest for contest in (self.length, self.constant) if contest and not self.beats(contest)]

    @property
    def unbeaten_rivals(self) -> list[Contest]:
        """The other metrics that it is not shown to beat, the highest first."""
        return [contest for contest in self.rivals if not self.beats(contest)]

    def beats(self, contest: Contest) -> bool:
        """It must win the test, and also have the higher figure, which may rest on other outputs."""
        return contest.won and self.figure.value > contest.other.value


@dataclass(frozen=True)
class Verdict:
    """All that the sentences on one criterion rest on."""

    criterion: str
    title: str
    basis: Basis
    # Whether the reader chose the level.
    level_was_asked: bool
    # What the tests swap: "system", "item" or "document".
    unit: str
    lead: Lead | None
    # Why there is no lead.
    reason: str
    # Half of the raters against the other half.
    ceiling: float | None
    # The titles of the metrics that have no figure at this level, or one on too few points.
    unjudged: tuple[str, ...]

    @property
    def lacks_data(self) -> bool:
        """Whether no level has enough points. A reader who chose the level gets a verdict anyway."""
        return not self.level_was_asked and not self.basis.is_enough

    @property
    def recommended(self) -> Figure | None:
        """The leader, if it is significantly better than chance, than length and than a constant."""
        if not self.lead or self.lacks_data or not self.lead.above_chance or self.lead.unbeaten_baselines:
            return None
        return self.lead.figure

    @property
    def beats_every_metric(self) -> bool:
        """Whether the recommended metric has rivals, and is significantly ahead of each."""
        return bool(self.recommended and self.lead and self.lead.rivals and not self.lead.unbeaten_rivals)
