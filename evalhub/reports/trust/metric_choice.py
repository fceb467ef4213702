"""The correlation report: every statistic, and which metric to trust for each criterion."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypedDict

from evalhub.benchmarks.columns import Column
from evalhub.common.figures import p_value, shown, with_interval
from evalhub.common.plots import Plot
from evalhub.common.tables import Table
from evalhub.common.wording import listed
from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.documents import only_for_these
from evalhub.reports.options import trust as options
from evalhub.reports.report import Control, Record
from evalhub.reports.trust.agreement import Agreement, agreements
from evalhub.reports.trust.correlation import (
    CONSTANT,
    NO_SECOND_RATER,
    RATERS,
    Row,
    Test,
    length_baseline,
    visible_levels,
)
from evalhub.reports.trust.left_out import left_out_labels, left_out_notes
from evalhub.reports.trust.points import Disagreement, disagreements, scatter
from evalhub.reports.trust.sides import Sides
from evalhub.reports.trust.verdict_wording import TITLES, sentences
from metrics.stats.meta import COEFFICIENTS
from metrics.stats.meta_preferences import NO_SCORES

_QUESTIONS = {
    "system": "Does the metric order systems as people do?",
    "pooled": "Does the metric tell good outputs from bad ones?",
    "item": "Does the metric pick the better output for one input?",
}
_POINTS_OF_RATINGS = {
    "system": "One point for each system, with its scores on the items that people rated.",
    "pooled": "One point for each output, all items together.",
    "item": "Across systems within each item, then averaged.",
}
_POINTS_OF_PREFERENCES = {
    "system": "The metric picks a winner in each pair that people compared, and the wins are counted for each system.",
    "pooled": "One point for each pair that people compared, all items together.",
    "item": "Over the pairs that people compared within each item, then averaged.",
}
# With more, a table with intervals is wider than a paper's page.
_MOST_CRITERIA_WITH_INTERVALS = 3


class VerdictDocument(TypedDict):
    """The verdict on one criterion. The leader has the highest figure, and is the best only if that is no luck."""

    criterion: str
    level: str
    statistic: str
    best: str | None
    leader: str | None
    significant: bool
    tests: dict[str, Test]
    sentence: str


class FocusDocument(TypedDict):
    """The metric that is looked at closely, against the first criterion."""

    metric: str
    criterion: str
    tests: dict[str, Test]
    disagreements: list[Disagreement]


class CorrelationsDocument(TypedDict):
    """The correlation report as JSON."""

    correlations: list[Row]
    baselines: list[Row]
    verdicts: list[VerdictDocument]
    left_out: list[str]
    signatures: dict[str, str]
    focus: FocusDocument | None


class _Line(NamedTuple):
    """A row of a table: a metric or a baseline."""

    name: str
    title: str
    # Whether it has no better end, and is turned whichever way suits it.
    is_undirected: bool = False

    @property
    def has_plot(self) -> bool:
        return self.name not in (CONSTANT, RATERS)

    def mark(self, row: Row | None) -> str:
        return "(−) " if self.is_undirected and row and row["negated"] and not row["reason"] else ""


class _HeatCell(NamedTuple):
    criterion: str
    text: str
    colour: str
    chosen: bool


class _DetailRow(NamedTuple):
    """Every statistic of one line, and its tests against the metric in focus."""

    line: _Line
    results: list[Row]
    # Why none of them has a value, if none has.
    reason: str
    # The permutation test's, and Williams's.
    p_values: list[str]


class MetricChoice(BoardReport[options.Correlation]):
    """Each metric against each criterion, with a verdict on which to trust."""

    template = "reports/correlation.html"
    has_plot = True

    def __init__(self, board: Board, options: options.Correlation) -> None:
        super().__init__(board, options)
        self.sides = Sides(board)
        self.criteria = [board.human_column(options.criterion)] if options.criterion else board.human_columns
        self.columns = [*self.criteria, *board.metric_columns]
        if options.metric and options.metric != length_baseline(board).name:
            board.column(options.metric, board.metric_columns)
        self.agreements = agreements(self.sides, self.criteria, options)

    @property
    def rows(self) -> list[Row]:
        """Every statistic of the benchmark's own metrics."""
        names = {column.name for column in self.board.metric_columns}
        return [row for agreement in self.agreements for row in agreement.rows if row["metric"] in names]

    @property
    def baselines(self) -> list[Row]:
        """Every statistic of length, of a constant and of half of the raters."""
        return [
            row
            for agreement in self.agreements
            for row in agreement.rows
            if row["metric"] in (agreement.length.name, CONSTANT, RATERS)
        ]

    @cached_property
    def verdicts(self) -> list[VerdictDocument]:
        """One for each criterion."""
        return [_verdict_document(agreement) for agreement in self.agreements]

    @cached_property
    def _focus(self) -> Column | None:
        """The metric to look at closely, against the first criterion."""
        if not self.agreements:
            return None
        agreement = self.agreements[0]
        ranked = agreement.ranked(agreement.level)
        named = next((metric for metric in ranked if metric.name == self.options.metric), None)
        return named or agreement.leader or next(iter(ranked), None)

    def document(self) -> CorrelationsDocument:
        focus: FocusDocument | None = None
        if metric := self._focus:
            agreement = self.agreements[0]
            focus = {
                "metric": metric.name,
                "criterion": agreement.human.criterion,
                "tests": agreement.tests(metric, agreement.level),
                "disagreements": disagreements(self.sides, metric, agreement.human),
            }
        return {
            "correlations": self.rows,
            "baselines": self.baselines,
            "verdicts": self.verdicts,
            "left_out": left_out_labels(self.board, self.sides.left_out),
            "signatures": self.signatures(),
            "focus": focus,
        }

    def records(self) -> Iterator[Record]:
        for agreement in self.agreements:
            signatures = {column.name: column.signature for column in [*agreement.metrics, agreement.length]}
            for row in agreement.rows:
                signature = signatures.get(row["metric"])
                yield {**row, "signature": signature, "criterion_signature": agreement.human.signature}

    def tables(self) -> list[Table]:
        """Metrics by criteria, at the level and by the statistic of the verdicts. Most often those are all alike."""
        groups: dict[tuple[str, str], list[Agreement]] = {}
        for agreement in self.agreements:
            groups.setdefault((agreement.level, agreement.statistic(agreement.level)), []).append(agreement)
        tables = [_table(group, level, statistic) for (level, statistic), group in groups.items()]
        return [table for table in tables if table.rows]

    def findings(self) -> list[str]:
        if not self.criteria:
            return [self.board.why_no_ratings]
        findings = [verdict["sentence"] for verdict in self.verdicts]
        if count := max(agreement.these_documents for agreement in self.agreements):
            findings.append(only_for_these(count))
        return findings

    def notes(self) -> list[str]:
        unit = " or ".join(sorted({f"{agreement.unit}s" for agreement in self.agreements})) or "items"
        notes = [
            "Higher always means more agreement: a metric marked − is negated first, and so is a criterion on which "
            f"lower is better. Intervals are 95%, over {unit} and, at system level, over systems. They take the raters "
            "as given.",
            "A metric is recommended only if it is significantly better than length and than a constant, which calls "
            "every pair a tie. Half of the raters against the other half is a rough ceiling; the mean of all raters is "
            "steadier than either half, so a metric can pass it.",
        ]
        ceilings = [agreement.result(RATERS, agreement.level) for agreement in self.agreements]
        if unknown := [row["criterion"] for row in ceilings if row and row["reason"] == NO_SECOND_RATER]:
            notes.append(f"There is no ceiling for {listed(unknown)}: {NO_SECOND_RATER}.")
        if any(agreement.by_preference for agreement in self.agreements):
            notes.append(
                "Against preferences, only the pairs that people compared are counted. Pearson and Spearman exist only "
                f"at system level, since {NO_SCORES}."
            )
        whole = {row["metric"] for row in self.rows if row["covers_unrated"] and not row["reason"]}
        if titles := [column.title for column in self.board.metric_columns if column.name in whole]:
            notes.append(
                f"The system scores of {listed(titles)} came whole, and cover items that people did not judge."
            )
        return notes + left_out_notes(self.board, self.sides.left_out)

    def plot(self) -> Plot | None:
        if not self._focus:
            return None
        return scatter(self.sides, self._focus, self.agreements[0].human, self.agreements[0].level)

    def controls(self) -> list[Control]:
        if not self.agreements:
            return []
        agreement = self.agreements[0]
        automatic = "Automatic" if self.options.level else f"Automatic ({agreement.level})"
        levels = [(level, level.capitalize()) for level in visible_levels(self.board, *self.criteria)]
        statistics = [(name, TITLES[name]) for name in agreement.statistics(agreement.level)]
        return [
            self.criterion_control(agreement.human),
            Control("level", "Level", self.options.level or "", [("", automatic), *levels]),
            Control("statistic", "Statistic", agreement.statistic(agreement.level), statistics),
        ]

    def context(self) -> dict[str, object]:
        metric = self._focus
        if not metric:
            return {}
        own = self.agreements[0]
        level = own.level
        statistic = own.statistic(level)
        # The page shows the other criteria beside the chosen one.
        everyone = self.agreements
        if self.options.criterion:
            everyone = agreements(self.sides, self.board.human_columns, self.options)

        def heat(line: _Line, agreement: Agreement) -> _HeatCell:
            row = agreement.result(line.name, level, statistic)
            value = row["value"] if row else None
            chosen = agreement.human is own.human and line.name == metric.name
            text = line.mark(row) + shown(value, 2)
            return _HeatCell(agreement.human.criterion, text, _colour(statistic, value), chosen)

        def p_values(line: _Line) -> list[str]:
            test = own.tests(metric, level).get(line.name)
            return [p_value(test["p_permutation"]), p_value(test["p_williams"])] if test else ["", ""]

        lines = _lines([own], level)
        points = _POINTS_OF_PREFERENCES if own.by_preference else _POINTS_OF_RATINGS
        return {
            "human": own.human,
            "metric": metric,
            "level": level,
            "explanation": f"{points[level]} {_QUESTIONS[level]}",
            "verdicts": [sentences(agreement.verdict) for agreement in everyone],
            "heat": [(line, [heat(line, agreement) for agreement in everyone]) for line in lines],
            "statistics": [TITLES[name] for name in own.statistics(level)],
            "lines": [_detail_row(own, line, level, p_values(line)) for line in lines],
            "tested": TITLES[statistic],
            "plot": self.plot(),
            "disagreements": disagreements(self.sides, metric, own.human),
        }


def _verdict_document(agreement: Agreement) -> VerdictDocument:
    verdict = agreement.verdict
    leader = agreement.leader
    return {
        "criterion": verdict.criterion,
        "level": verdict.basis.level,
        "statistic": verdict.basis.statistic,
        "best": verdict.recommended.name if verdict.recommended else None,
        "leader": leader.name if leader else None,
        "significant": verdict.beats_every_metric,
        "tests": agreement.tests(leader, agreement.level) if leader else {},
        "sentence": " ".join(sentences(verdict)),
    }


def _lines(group: Sequence[Agreement], level: str) -> list[_Line]:
    """The metrics in the first criterion's order, and then what they stand beside."""
    first = group[0]
    if not first.result(CONSTANT, level):
        return []
    lines = []
    for metric in first.ranked(level):
        title = f"−{metric.title}" if metric.sign < 0 else metric.title
        if metric is first.length:
            title += " (baseline)"
        lines.append(_Line(metric.name, title, metric.higher_is_better is None))
    return [*lines, _Line(CONSTANT, "Constant (baseline)"), _Line(RATERS, "Half of the raters")]


def _table(group: Sequence[Agreement], level: str, statistic: str) -> Table:
    has_intervals = len(group) <= _MOST_CRITERIA_WITH_INTERVALS

    def text(line: _Line, agreement: Agreement) -> str:
        row = agreement.result(line.name, level, statistic)
        if not row:
            return shown(None, 3)
        figure = with_interval(row["value"], row["low"], row["high"], 3) if has_intervals else shown(row["value"], 3)
        return line.mark(row) + figure

    rows = [[line.title, *(text(line, agreement) for agreement in group)] for line in _lines(group, level)]
    header = ["Metric", *(agreement.human.title for agreement in group)]
    return Table(header, rows, f"Agreement with people: {TITLES[statistic]}, {level} level")


def _detail_row(agreement: Agreement, line: _Line, level: str, p_values: list[str]) -> _DetailRow:
    found = [agreement.result(line.name, level, statistic) for statistic in agreement.statistics(level)]
    results = [row for row in found if row]
    reason = results[-1]["reason"] if all(row["reason"] for row in results) else None
    return _DetailRow(line, results, reason or "", p_values)


def _colour(statistic: str, value: float | None) -> str:
    """The CSS classes of a cell: its direction, and one of eleven depths."""
    if value is None:
        return ""
    # An accuracy runs from 0 to 1, and a coefficient from -1 to 1.
    strength = value if statistic in COEFFICIENTS else 2 * value - 1
    direction = "with" if strength > 0 else "against"
    return f"{direction} depth-{round(10 * abs(strength))}"
