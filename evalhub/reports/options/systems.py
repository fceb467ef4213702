"""The reports that say which system is better."""

from typing import Literal

from evalhub.reports.options.base import Entry, OneColumn, Text, WithConclusions


class Leaderboard(OneColumn):
    """Which columns and slices the leaderboard has, and how it ranks."""

    columns: Text = ""
    """Show only these columns, comma-separated."""
    by: Text = ""
    """Add the leaderboard for each value of this item field, and their macro-average."""
    test: Literal["jackknife", "wilcoxon"] = "jackknife"
    """The test behind the ranks. wilcoxon ranks and clusters as WMT24, with no allowance for raters or many pairs."""


class HeadToHead(OneColumn):
    """Which pairs of systems are tested, and how."""

    test: Literal["jackknife", "bootstrap", "randomisation", "wilcoxon"] = "jackknife"
    """The test of each pair. bootstrap and randomisation are sacrebleu's, and wilcoxon WMT24's, all uncorrected."""
    baseline: Text = ""
    """Test only the pairs with this system."""


class TwoSystems(OneColumn):
    """The options of a report that sets one system against another."""

    a: Text = ""
    """The first system to compare. Default: the best."""
    b: Text = ""
    """The system to compare it with. Default: the next best."""


class Comparison(TwoSystems):
    """Which two systems are compared, and on which slices of the items."""

    by: Text = ""
    """Split the scores by this item field. Default: by the length of the source."""


class History(OneColumn):
    """Whose versions are shown."""

    system: Text = ""
    """The name of the system to follow, with no version. Default: the one with the most versions."""


class TradeOff(WithConclusions):
    """The two columns that are set against each other."""

    x: Text = ""
    """The column on the horizontal axis. Default: the first other metric."""
    y: Text = ""
    """The column on the vertical axis. Default: the one that orders the leaderboard."""


LEADERBOARD = Entry(
    title="Leaderboard",
    summary="Show each system's scores, with 95% intervals and the ranks that it could have.",
    options=Leaderboard,
    report_class="evalhub.reports.systems.leaderboard.Leaderboard",
    # It is the benchmark's own page, which has a view of its own.
    path="",
    command="leaderboard",
    kind="any",
)
HEAD_TO_HEAD = Entry(
    title="Head to head",
    summary="Test every pair of systems.",
    options=HeadToHead,
    report_class="evalhub.reports.systems.head_to_head.HeadToHead",
    path="compare/",
    command="head-to-head",
    kind="any",
    group="compare",
)
COMPARISON = Entry(
    title="Two systems",
    summary="Show where one system beats another.",
    options=Comparison,
    report_class="evalhub.reports.systems.comparison.Comparison",
    path="compare/pair/",
    command="compare",
    group="compare",
)
NGRAMS = Entry(
    title="N-grams",
    summary="List the n-grams that one system gets and another misses.",
    options=TwoSystems,
    report_class="evalhub.reports.systems.ngrams.Ngrams",
    path="compare/ngrams/",
    command="ngrams",
    group="compare",
    needs_outputs=True,
)
TRADE_OFF = Entry(
    title="Trade-off",
    summary="Set two columns against each other, with the Pareto front.",
    options=TradeOff,
    report_class="evalhub.reports.systems.trade_off.TradeOff",
    path="compare/trade-off/",
    command="trade-off",
    kind="any",
    group="compare",
)
HISTORY = Entry(
    title="History",
    summary="Follow a system through its versions.",
    options=History,
    report_class="evalhub.reports.systems.history.History",
    path="compare/history/",
    command="history",
    kind="any",
    group="compare",
)
