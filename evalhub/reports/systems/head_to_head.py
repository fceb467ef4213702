from collections.abc import Iterator
from itertools import combinations
from typing import Any
from urllib.parse import quote

import numpy as np
from django.urls import reverse
from django.utils.html import escape
from django.utils.safestring import mark_safe

from evalhub.benchmarks.columns import Column
from evalhub.common.figures import p_value, shown, with_interval
from evalhub.common.plots import Plot
from evalhub.common.tables import Table
from evalhub.common.wording import counted
from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.cache import cached
from evalhub.reports.conclusions import bounds_of_differences
from evalhub.reports.documents import only_for_these
from evalhub.reports.options import REPORTS
from evalhub.reports.options import systems as options
from evalhub.reports.report import Control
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
from metrics.stats.ordering import places_in
from metrics.stats.resampling_tests import approximate_randomisation, paired_bootstrap
from metrics.stats.significance import LEVEL, Pairs, paired_tests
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


class HeadToHead(BoardReport[options.HeadToHead]):
    template = "reports/head_to_head.html"
    has_plot = True

    def __init__(self, board: Board, options: options.HeadToHead) -> None:
        super().__init__(board, options)
        usual = next((column.name for column in board.columns if column.is_tested_first), "")
        self.standing = chosen_standing(board, options.column or usual, 2)
        self.column, self.columns = self.standing.column, [self.standing.column]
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
            self.corrected = self.pairs.p_values * np.nan
        self.p_values = self.pairs.p_values
        if self.baseline is not None:
            involved = np.arange(len(board.systems)) == self.baseline
            self.p_values = np.where(involved | involved[:, None], self.p_values, np.nan)
        self.deciding = self.corrected if options.test == "jackknife" else self.p_values

    def _for_baseline(self, corrected: Corrected) -> Floats:
        own = np.full(corrected.over_own.shape, np.nan)
        own[self.baseline] = own[:, self.baseline] = corrected.over_own[self.baseline]
        return own

    def _by_named_test(self) -> Pairs:
        """Another tool's test, on the plain scores of the items that both systems have."""
        test = self.options.test
        if test != "wilcoxon" and self.baseline is None and len(self.order) > _MOST_RESAMPLED_SYSTEMS:
            raise InputError(f"With over {_MOST_RESAMPLED_SYSTEMS} systems, choose a baseline for this test.")

        def compute(board: Board, column: Column) -> Any:
            data, order = board.data(column), board.draw_order
            if data.answers or data.sequential:
                raise InputError(f"{column.title} comes from a fitted model, so it has only the default test.")
            if test == "wilcoxon":
                sample = Sample(data.per_item[..., None])
                p_values = wilcoxon_ranking(data.per_item).p_values
            else:
                by_document = board.conclusions(column).by_document
                sample = data.sample(order.units if by_document else places_in(order.positions))
                resample = paired_bootstrap if test == "bootstrap" else approximate_randomisation
                p_values = resample(sample, self.baseline)
            pairs = paired_tests(sample)._replace(p_values=p_values)
            return [[list(map(or_none, row)) for row in table] for table in pairs]

        return Pairs(*np.array(cached(self.board, f"{test} {self.baseline}", [(self.column,)], compute)[0], float))

    def _pairs(self) -> Iterator[dict[str, Any]]:
        (lows, highs), systems = bounds_of_differences(self.column, self.pairs), self.board.systems
        against = [(row, self.baseline) for row in self.order if self.baseline is not None and row != self.baseline]
        for a, b in combinations(self.order, 2) if self.baseline is None else against:
            gap = self.pairs.differences[a, b]
            figures = {"difference": gap, "low": lows[a, b], "high": highs[a, b]}
            figures |= {"p": self.p_values[a, b], "p_corrected": self.corrected[a, b]}
            yield (
                {"a": systems[a].label, "b": systems[b].label}
                | {key: or_none(figure) for key, figure in figures.items()}
                | {"significant": bool(self.deciding[a, b] < LEVEL), "n": int(np.nan_to_num(self.pairs.items[a, b]))}
            )

    @property
    def _is_adjusted(self) -> bool:
        """Whether the differences are those of adjusted figures. A metric's are on the items that both systems have."""
        return self.standing.adjusted and self.column.kind == "human" and self.options.test == "jackknife"

    def document(self) -> dict[str, Any]:
        about = {"column": self.column.name, "signature": self.column.signature, "test": self.options.test}
        return about | {
            "documents": self.standing.documents,
            "adjusted": self._is_adjusted,
            "pairs": list(self._pairs()),
        }

    def records(self) -> Iterator[dict[str, Any]]:
        return (pair | {"test": self.options.test, "signature": self.column.signature} for pair in self._pairs())

    def tables(self) -> list[Table]:
        rows = [
            [
                *(
                    pair["a"],
                    pair["b"],
                    with_interval(pair["difference"], pair["low"], pair["high"], self.column.decimals),
                ),
                *(
                    p_value(pair["p"]),
                    p_value(pair["p_corrected"]),
                    "not tested" if pair["p"] is None else "yes" if pair["significant"] else "no",
                    f"{pair['n']:,}",
                ),
            ]
            for pair in self._pairs()
        ]
        return [
            Table(
                ["A", "B", f"{self.column.directed_title}, A − B", "p", "Corrected p", "Significant", "Items"],
                rows,
                labels=2,
            )
        ]

    def findings(self) -> list[str]:
        tested, different = (int(flags.sum()) // 2 for flags in (present(self.deciding), self.deciding < LEVEL))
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
        return [
            self.column_control("column", "Column", self.column),
            Control(
                "test",
                "Test",
                self.options.test,
                list((_TESTS | {"jackknife": self.column.test_title or _TESTS["jackknife"]}).items()),
            ),
            self.system_control("baseline", "Baseline", self.options.baseline, "All pairs"),
        ]

    def context(self) -> dict[str, Any]:
        if self.baseline is not None:
            return super().context()
        labels = {row: self.board.systems[row].label for row in self.order}
        quoted = {row: quote(label, safe="") for row, label in labels.items()}
        benchmark = self.board.access.benchmark
        pair_page = "comparison" if REPORTS["comparison"].serves(benchmark.kind) else self.board.kind.data_page
        page = reverse(pair_page or "leaderboard", args=[benchmark.name])
        start = escape(f"{page}?{self.scope_query(column=self.column.name)}&")
        gaps, deciding, sign = self.pairs.differences.tolist(), self.deciding.tolist(), self.column.sign

        def cell(a: int, b: int) -> str:
            """Built here, because a template takes too long over ten thousand."""
            if a == b:
                return '<td class="self"></td>'
            kind = "" if not deciding[a][b] < LEVEL else "wins" if sign * gaps[a][b] > 0 else "loses"
            link = f'href="{start}a={quoted[a]}&amp;b={quoted[b]}" title="p {p_value(deciding[a][b])}"'
            return f'<td class="{kind}"><a {link}>{shown(gaps[a][b], self.column.decimals)}{"*" * bool(kind)}</a></td>'

        matrix = [
            (labels[a], self.standing.cells[a].ranks, mark_safe("".join(cell(a, b) for b in self.order)))
            for a in self.order
        ]
        return {"matrix": matrix, "plot": self.plot()}
