"""The correlations of some criteria, ready to be looked up, ranked and made into verdicts."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from evalhub.benchmarks.columns import Column
from evalhub.reports.options import trust as options
from evalhub.reports.trust.correlation import (
    CONSTANT,
    RATERS,
    Row,
    Test,
    correlations,
    floors_and_ceilings,
    length_baseline,
    oriented,
    tests_of_lead,
)
from evalhub.reports.trust.sides import Sides
from evalhub.reports.trust.verdict import (
    ENOUGH_POINTS,
    Basis,
    Contest,
    Figure,
    Lead,
    OtherLevel,
    Verdict,
    baseline_threshold,
)
from metrics.stats.meta import COEFFICIENTS, STATISTICS
from metrics.stats.meta_preferences import NEED_SCORES


class Agreement:
    """How the metrics that the viewer may see agree with one criterion."""

    def __init__(
        self,
        sides: Sides,
        human: Column,
        length: Column,
        rows: Sequence[Row],
        asked: options.Correlation,
        these_documents: int,
    ) -> None:
        self.these_documents = these_documents
        self.sides = sides
        self.human = human
        self.length = length
        self.rows = rows
        self.asked = asked
        self.metrics = [column for column in sides.board.metric_columns if column is not length]
        self.by_preference = rows[0]["by_preference"]
        self._results = {(row["metric"], row["level"], row["statistic"]): oriented(row) for row in rows}
        self._tests: dict[tuple[Column, str], dict[str, Test]] = {}
        # Soft accuracy exists only between systems.
        self.asked_level = asked.level or ("system" if asked.statistic == "spa" else None)
        self.level = self.asked_level or self._supported_level()

    @property
    def unit(self) -> str:
        """What the intervals and tests take to be drawn by chance, besides systems."""
        return "item" if self.these_documents or self.sides.board.documents is None else "document"

    def _supported_level(self) -> str:
        """It goes by how much was judged, and not by the results, which would let luck choose."""
        for level, enough in ENOUGH_POINTS.items():
            figures = [self._figure(metric, level, "kendall") for metric in self.metrics]
            if any(figure and figure.n >= enough for figure in figures):
                return level
        return "system"

    def statistics(self, level: str) -> list[str]:
        """Those that have a meaning at the level."""
        withheld = NEED_SCORES if self.by_preference and level != "system" else ()
        return [name for name in STATISTICS[level] if name not in withheld]

    def statistic(self, level: str) -> str:
        """The one that was asked for, or the nearest that has a meaning at the level."""
        if self.asked.statistic not in STATISTICS[level]:
            return "acc23"
        return self.asked.statistic if self.asked.statistic in self.statistics(level) else "kendall"

    def result(self, name: str, level: str, statistic: str = "") -> Row | None:
        """With higher meaning more agreement. None where the viewer may not see it."""
        return self._results.get((name, level, statistic or self.statistic(level)))

    def _named_figure(self, name: str, title: str, level: str, statistic: str = "") -> Figure | None:
        row = self.result(name, level, statistic)
        if row is None or row["value"] is None:
            return None
        return Figure(name, title, row["value"], row["low"], row["high"], row["n"])

    def _figure(self, metric: Column, level: str, statistic: str = "") -> Figure | None:
        return self._named_figure(metric.name, metric.title, level, statistic)

    def _trend(self, metric: Column, level: str) -> Figure | None:
        statistic = self.statistic(level)
        return self._figure(metric, level, statistic if statistic in COEFFICIENTS else "kendall")

    def ranked(self, level: str) -> list[Column]:
        """The metrics that can be seen at the level, best first, and then length."""

        def place(metric: Column) -> tuple[bool, float, str]:
            figure = self._figure(metric, level)
            # Neither rounding error nor the order of upload may decide a tie.
            rank_key = -round(figure.value, 9) if figure else math.inf
            return metric is self.length, rank_key, metric.name

        return sorted((metric for metric in [*self.metrics, self.length] if self.result(metric.name, level)), key=place)

    def _competitors(self, level: str) -> dict[Column, Figure]:
        """The metrics that compete, best first. One with few points could top those with enough by luck alone."""
        figures = {metric: self._figure(metric, level) for metric in self.ranked(level) if metric is not self.length}
        defined = {metric: figure for metric, figure in figures.items() if figure}
        with_enough = {metric: figure for metric, figure in defined.items() if figure.n >= ENOUGH_POINTS[level]}
        return with_enough or defined

    def tests(self, anchor: Column, level: str) -> dict[str, Test]:
        """Of the anchor's lead over each other metric and baseline that has a figure."""
        if not self._figure(anchor, level):
            return {}
        if (anchor, level) not in self._tests:
            others = [metric for metric in self.ranked(level) if metric is not anchor and self._figure(metric, level)]
            found = tests_of_lead(self.sides, anchor, others, self.human, level, self.statistic(level))
            self._tests[anchor, level] = found
        return self._tests[anchor, level]

    @property
    def leader(self) -> Column | None:
        """The metric with the highest figure at the verdict's level, significant or not."""
        return next(iter(self._competitors(self.level)), None)

    def _basis(self, level: str, leader: Column | None) -> Basis:
        points = self._competitors(level)[leader].n if leader else 0
        return Basis(level, self.statistic(level), points, self.by_preference)

    @cached_property
    def verdict(self) -> Verdict:
        """Which metric to trust, with all that this rests on."""
        level = self.level
        leader = self.leader
        competitors = self._competitors(level)
        ceiling = self._named_figure(RATERS, "", level)
        return Verdict(
            criterion=self.human.criterion,
            title=self.human.title,
            basis=self._basis(level, leader),
            level_was_asked=self.asked_level is not None,
            unit="system" if level == "system" else self.unit,
            lead=self._lead(leader) if leader else None,
            reason="" if leader else self._why_no_leader(),
            ceiling=ceiling.value if ceiling else None,
            unjudged=tuple(sorted(metric.title for metric in self.metrics if metric not in competitors)),
        )

    def _why_no_leader(self) -> str:
        rows = [self.result(metric.name, self.level) for metric in self.metrics]
        if reasons := {row["reason"] for row in rows if row and row["reason"]}:
            return ", or ".join(sorted(reasons))
        return "only length can be shown at this level" if self.metrics else "there is none but length"

    def _lead(self, leader: Column) -> Lead:
        competitors = self._competitors(self.level)
        tests = self.tests(leader, self.level)

        def contest(other: Figure) -> Contest:
            test = tests[other.name]
            return Contest(other, test["difference"], test["p_permutation"], test["units"])

        def against_baseline(name: str, title: str) -> Contest | None:
            figure = self._named_figure(name, title, self.level)
            if figure is None or name not in tests:
                return None
            return replace(contest(figure), threshold=baseline_threshold(len(competitors)))

        others = [self._other_level(leader, level) for level in STATISTICS if level != self.level]
        return Lead(
            figure=competitors[leader],
            trend=self._trend(leader, self.level),
            rivals=tuple(contest(figure) for metric, figure in competitors.items() if metric is not leader),
            length=against_baseline(self.length.name, "length"),
            constant=against_baseline(CONSTANT, "a constant"),
            other_levels=tuple(other for other in others if other),
        )

    def _other_level(self, leader: Column, level: str) -> OtherLevel | None:
        competitors = self._competitors(level)
        trend = self._trend(leader, level)
        if leader not in competitors or trend is None:
            return None
        return OtherLevel(self._basis(level, leader), next(iter(competitors.values())), competitors[leader], trend)


def agreements(sides: Sides, criteria: Sequence[Column], asked: options.Correlation) -> list[Agreement]:
    """One for each criterion, from a few queries for all."""
    length = length_baseline(sides.board)
    metrics = list(dict.fromkeys([*sides.board.metric_columns, length]))
    by_criterion: dict[str, list[Row]] = {human.criterion: [] for human in criteria}
    for row in correlations(sides, criteria, metrics) + floors_and_ceilings(sides, criteria):
        by_criterion[row["criterion"]].append(row)
    return [
        Agreement(sides, human, length, by_criterion[human.criterion], asked, these_documents)
        for human, these_documents in zip(criteria, sides.these_documents(criteria), strict=True)
    ]
