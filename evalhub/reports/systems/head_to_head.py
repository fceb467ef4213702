"""The test of every pair of systems in one column."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple, TypedDict
from urllib.parse import quote

import numpy as np
from django.urls import reverse
from django.utils.html import escape
from django.utils.safestring import mark_safe

from evalhub.common.figures import p_value, shown, with_interval
from evalhub.common.plots import Plot
from evalhub.common.tables import Table
from evalhub.common.wording import counted
from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.cache import cached_for_column
from evalhub.reports.conclusions import bounds_of_differences, pair_count
from evalhub.reports.documents import only_for_these
from evalhub.reports.options import REPORTS
from evalhub.reports.options import systems as options
from evalhub.reports.report import Control, Record
from evalhub.reports.systems.standings import (
    chosen_standing,
    interval_plot,
    row_order,
    standings,
    tests_of,
)
from evalhub.reports.systems.verdict import Verdict, adjustment_notes, scope_sentence
from metrics.arrays import Floats
from metrics.errors import InputError
from metrics.stats.floats import or_none, present
from metrics.stats.jackknife import Sample
from metrics.stats.ordering import positions_in
from metrics.stats.resampling_tests import approximate_randomisation, paired_bootstrap
from metrics.stats.significance import LEVEL, PairedTests, paired_tests
from metrics.stats.step_down import Corrected
from metrics.stats.wilcoxon import wilcoxon_ranking

_TESTS = {
    "jackknife": "Step-down max-t",
    "bootstrap": "Paired bootstrap",
    "randomisation": "Approximate randomisation",
    "wilcoxon": "WMT24's Wilcoxon",
}
_METHODS = {
    "bootstrap": "As in sacrebleu, p is about one-sided, and not corrected for the number of pairs.",
    "randomisation": "As in sacrebleu, p is not corrected for the number of pairs.",
    "wilcoxon": "As at WMT24, p is that of a signed-rank test, and not corrected for the number of pairs.",
}
_MOST_RESAMPLED_SYSTEMS = 30


class PairDocument(TypedDict):
    """The test of system a against system b, on the n items that both have."""

    a: str
    b: str
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    p_corrected: float | None
    significant: bool
    n: int


class HeadToHeadDocument(TypedDict):
    """Every pair's test as JSON."""

    column: str
    signature: str
    test: str
    documents: int | None
    adjusted: bool
    pairs: list[PairDocument]


class _MatrixRow(NamedTuple):
    label: str
    ranks: str
    # The markup of its differences from every system.
    cells: str


class HeadToHead(BoardReport[options.HeadToHead]):
    """By our own test with its correction for many pairs, or by another tool's with none."""

    template = "reports/head_to_head.html"
    has_plot = True

    def __init__(self, board: Board, options: options.HeadToHead) -> None:
        super().__init__(board, options)
        usual = next((column.name for column in board.columns if column.is_tested_first), "")
        self.standing = chosen_standing(board, options.column or usual, fewest_systems=2)
        self.column = self.standing.column
        self.columns = [self.column]
        if options.test == "wilcoxon":
            self.standing = standings(board, [self.column], options.test)[0]
        self.baseline = board.row(options.baseline) if options.baseline else None
        self.order = [row for row in row_order(board, self.standing) if self.standing.cells[row].value is not None]
        if options.test == "jackknife":
            tests = tests_of(board, self.column)
            self.pairs = tests.pairs
            self.corrected = tests.corrected.over_all if self.baseline is None else self._for_baseline(tests.corrected)
        else:
            self.pairs = self._by_named_test()
            self.corrected = np.full(self.pairs.p_values.shape, np.nan)
        self.p_values = self.pairs.p_values
        if self.baseline is not None:
            involved = np.arange(len(board.systems)) == self.baseline
            self.p_values = np.where(involved | involved[:, None], self.p_values, np.nan)
        # The p-values that say whether a pair differs.
        self.deciding = self.corrected if options.test == "jackknife" else self.p_values

    def _for_baseline(self, corrected: Corrected) -> Floats:
        own = np.full(corrected.over_own.shape, np.nan)
        own[self.baseline] = own[:, self.baseline] = corrected.over_own[self.baseline]
        return own

    def _by_named_test(self) -> PairedTests:
        """Another tool's test, on the plain scores of the items that both systems have."""
        test = self.options.test
        if test != "wilcoxon" and self.baseline is None and len(self.order) > _MOST_RESAMPLED_SYSTEMS:
            raise InputError(f"With over {_MOST_RESAMPLED_SYSTEMS} systems, choose a baseline for this test.")

        board = self.board
        column = self.column

        def compute() -> list[list[list[float | None]]]:
            data = board.data(column)
            order = board.draw_order
            if data.answers or data.sequential:
                raise InputError(f"{column.title} comes from a fitted model, so it has only the default test.")
            if test == "wilcoxon":
                sample = Sample(data.per_item[..., None])
                p_values = wilcoxon_ranking(data.per_item).p_values
            else:
                by_document = board.conclusions(column).by_document
                sample = data.sample(order.units if by_document else positions_in(order.positions))
                resample = paired_bootstrap if test == "bootstrap" else approximate_randomisation
                p_values = resample(sample, self.baseline)
            pairs = paired_tests(sample)._replace(p_values=p_values)
            return [_as_json(table) for table in pairs]

        stored = cached_for_column(board, f"{test} {self.baseline}", column, compute)
        return PairedTests(*np.array(stored, float))

    def _pairs(self) -> Iterator[PairDocument]:
        lows, highs = bounds_of_differences(self.column, self.pairs)
        if self.baseline is None:
            pairs = list(combinations(self.order, 2))
        else:
            pairs = [(row, self.baseline) for row in self.order if row != self.baseline]
        for a, b in pairs:
            yield PairDocument(
                a=self.board.labels[a],
                b=self.board.labels[b],
                difference=or_none(self.pairs.differences[a, b]),
                low=or_none(lows[a, b]),
                high=or_none(highs[a, b]),
                p=or_none(self.p_values[a, b]),
                p_corrected=or_none(self.corrected[a, b]),
                significant=bool(self.deciding[a, b] < LEVEL),
                n=int(np.nan_to_num(self.pairs.items[a, b])),
            )

    @property
    def _is_adjusted(self) -> bool:
        """Whether the differences are those of adjusted figures. A metric's are on the items that both systems have."""
        return self.standing.adjusted and self.column.kind == "human" and self.options.test == "jackknife"

    def document(self) -> HeadToHeadDocument:
        return HeadToHeadDocument(
            column=self.column.name,
            signature=self.column.signature,
            test=self.options.test,
            documents=self.standing.documents,
            adjusted=self._is_adjusted,
            pairs=list(self._pairs()),
        )

    def records(self) -> Iterator[Record]:
        return ({**pair, "test": self.options.test, "signature": self.column.signature} for pair in self._pairs())

    def tables(self) -> list[Table]:
        header = ["A", "B", f"{self.column.directed_title}, A − B", "p", "Corrected p", "Significant", "Items"]
        return [Table(header, [self._table_row(pair) for pair in self._pairs()], labels=2)]

    def _table_row(self, pair: PairDocument) -> list[str]:
        significant = "yes" if pair["significant"] else "no"
        if pair["p"] is None:
            significant = "not tested"
        difference = with_interval(pair["difference"], pair["low"], pair["high"], self.column.decimals)
        p_values = [p_value(pair["p"]), p_value(pair["p_corrected"])]
        return [pair["a"], pair["b"], difference, *p_values, significant, f"{pair['n']:,}"]

    def findings(self) -> list[str]:
        tested = pair_count(present(self.deciding))
        different = pair_count(self.deciding < LEVEL)
        if not tested and self.column.why_no_test:
            return [f"{self.column.title} has no test. {self.column.why_no_test}"]
        if not tested and not self.standing.confounded_pairs:
            return [
                f"No pair can be tested on {self.column.title}: that takes scores of two or more items that both have."
            ]
        verdict = Verdict.of(self.standing, [system.label for system in self.board.systems])
        sentences = []
        if tested:
            sentences.append(
                f"On {self.column.title}, {different:,} of {counted(tested, 'pair')} tested differ significantly."
            )
        if tested and verdict.new_documents and self.options.test == "jackknife":
            new = verdict.new_documents
            # The figures for new documents are corrected over all pairs, and a baseline's tests are not.
            sentences.append(scope_sentence(new) if self.baseline is None else only_for_these(new.documents))
        return sentences + (verdict.on_confounding() if self.options.test == "jackknife" else [])

    def notes(self) -> list[str]:
        if self.options.test != "jackknife":
            by_document = self.standing.documents and self.options.test != "wilcoxon"
            note = f"Each pair is tested on the items that both have, by {'document' if by_document else 'item'}."
            raters = " It takes the raters as given, and so can mistake their strictness for quality."
            return [f"{note} {_METHODS[self.options.test]}" + (raters if self.column.kind == "human" else "")]
        pairs = "any equal pair" if self.baseline is None else "any of the baseline's equals"
        on_items = "" if self.column.kind == "human" else " Each pair is tested on the items that both have."
        return [
            f"The tests and intervals are over {self.standing.basis}.{on_items} The intervals are each pair's own.",
            f"The correction keeps the chance that {pairs} is called different to 5%. The rank ranges hold each for "
            "its own system, and so can tell more pairs apart.",
            *(adjustment_notes(self.standing) if self._is_adjusted else []),
        ]

    def plot(self) -> Plot | None:
        return interval_plot(self.board, self.standing)

    def controls(self) -> list[Control]:
        tests = dict(_TESTS)
        if self.column.test_title:
            tests["jackknife"] = self.column.test_title
        return [
            self.column_control("column", "Column", self.column),
            Control("test", "Test", self.options.test, list(tests.items())),
            self.system_control("baseline", "Baseline", self.options.baseline, "All pairs"),
        ]

    def context(self) -> dict[str, object]:
        if self.baseline is not None:
            return super().context()
        return {"matrix": self._matrix(), "plot": self.plot()}

    def _pair_page(self) -> str:
        """Where a cell leads: to the two systems side by side, if the benchmark has that report."""
        benchmark = self.board.access.benchmark
        name = "comparison" if REPORTS["comparison"].serves(benchmark.kind) else self.board.kind.data_page
        return reverse(name or "leaderboard", args=[benchmark.name])

    def _matrix(self) -> list[_MatrixRow]:
        """The cells' markup is built here, because a template takes too long over ten thousand."""
        quoted = [quote(label, safe="") for label in self.board.labels]
        start = escape(f"{self._pair_page()}?{self.scope_query(column=self.column.name)}&")
        differences = self.pairs.differences.tolist()
        p_values = self.deciding.tolist()
        sign = self.column.sign

        def cell(a: int, b: int) -> str:
            if a == b:
                return '<td class="self"></td>'
            outcome = ""
            text = shown(differences[a][b], self.column.decimals)
            if p_values[a][b] < LEVEL:
                outcome = "wins" if sign * differences[a][b] > 0 else "loses"
                text += "*"
            link = f'href="{start}a={quoted[a]}&amp;b={quoted[b]}" title="p {p_value(p_values[a][b])}"'
            return f'<td class="{outcome}"><a {link}>{text}</a></td>'

        matrix = []
        for a in self.order:
            cells = mark_safe("".join(cell(a, b) for b in self.order))
            matrix.append(_MatrixRow(self.board.labels[a], self.standing.cells[a].ranks, cells))
        return matrix


def _as_json(table: Floats) -> list[list[float | None]]:
    return [[or_none(value) for value in row] for row in table]
