"""The reports that set metrics against people."""

from typing import Literal

from evalhub.reports.options.base import Entry, Options, Text, WithConclusions

Level = Literal["system", "pooled", "item"]
Statistic = Literal["pearson", "spearman", "kendall", "accuracy", "acc23", "spa"]


class OneCriterion(Options):
    """The options of a report that rests on people's judgments."""

    criterion: Text = ""
    """The criterion that people judged, such as fluency. Default: the first."""


class Correlation(OneCriterion, WithConclusions):
    """What the verdict goes by, and which metric is looked at closely."""

    level: Level | None = None
    """The level of the verdict, its table and the plot. Default: the one that has the data for a verdict."""
    statistic: Statistic = "kendall"
    """The statistic that the verdict and its table go by."""
    metric: Text = ""
    """The metric to plot, and to test the others against. Default: the best."""


class Combination(OneCriterion):
    """Which metrics are fitted to which ratings."""

    metrics: Text = ""
    """The metrics to combine, comma-separated. Default: all that score single outputs."""


class Powered(OneCriterion, WithConclusions):
    """Which metric helps to estimate which ratings."""

    metric: Text = ""
    """The metric that narrows the intervals. Default: the one that correlates most with single outputs' ratings."""


CORRELATIONS = Entry(
    title="Correlation",
    summary="Show how far each metric agrees with people, and which to trust.",
    options=Correlation,
    report_class="evalhub.reports.trust.metric_choice.MetricChoice",
    path="correlation/",
    command="correlate",
    group="correlation",
)
COMBINATION = Entry(
    title="Combine metrics",
    summary="Fit a combination of metrics to a criterion's ratings, and cross-validate it.",
    options=Combination,
    report_class="evalhub.reports.trust.combination.CombinationReport",
    path="correlation/combine/",
    command="combine",
    group="correlation",
)
POWERED = Entry(
    title="Few ratings",
    summary="Narrow the intervals of human scores with a metric.",
    options=Powered,
    report_class="evalhub.reports.trust.powered.Powered",
    path="correlation/powered/",
    command="powered",
    group="correlation",
)
