"""The leaderboard: every system in every column, and who could be the best."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from typing import NamedTuple, NotRequired, cast

from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import System
from evalhub.common.console import comma_separated
from evalhub.common.figures import shown
from evalhub.common.plots import Plot
from evalhub.common.tables import Table
from evalhub.common.wording import counted, in_words, listed
from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.cache import cached_for_column
from evalhub.reports.cells import Standing
from evalhub.reports.options import systems as options
from evalhub.reports.report import Control, Record, plain_choices
from evalhub.reports.systems.section import Section, SectionDocument
from evalhub.reports.systems.shortfall import Shortfall, StoredShortfall, shortfall_of
from evalhub.reports.systems.slices import Slices, slices_of
from evalhub.reports.systems.standings import interval_plot, leading, standings, tests_of
from evalhub.reports.systems.verdict import Verdict

RANGES_NOTE = (
    "A rank such as 1–3 holds that system's true rank with 95% confidence. Each range is for its own system: for a "
    "claim on all pairs at once, see head to head."
)
_WILCOXON_NOTE = (
    "Ranks and clusters are made as by WMT24: signed-rank tests on the items' scores at the 5% level, with no "
    "allowance for documents, raters or the number of pairs. So some equal pair is often called different."
)


class MacroDocument(SectionDocument):
    """The macro-average as JSON."""

    # For each column, the values whose slices count.
    averaged: dict[str, list[str]]


class LeaderboardDocument(SectionDocument):
    """The table on all the items, and with `by` also the slices' tables."""

    split: str
    submitters: NotRequired[dict[str, str]]
    by: NotRequired[str]
    slices: NotRequired[dict[str, SectionDocument]]
    macro: NotRequired[MacroDocument]


class SlicedSections(NamedTuple):
    """The further tables that `by` adds."""

    found: Slices
    macro: Section
    # By the field's value.
    slices: dict[str, Section]


class Leaderboard(BoardReport[options.Leaderboard]):
    """`sorter` is the standing that orders the rows, and that the findings are about."""

    template = "reports/leaderboard.html"
    has_plot = True

    def __init__(self, board: Board, options: options.Leaderboard) -> None:
        super().__init__(board, options)
        named = [board.column(name) for name in comma_separated(options.columns)]
        chosen = [board.column(options.column)] if options.column else []
        beside = [board.column(name) for column in [*named, *chosen] for name in column.beside]
        self.columns = list(dict.fromkeys([*named, *chosen, *beside])) if named else board.columns
        self.standings = standings(board, self.columns, options.test)
        candidates = chosen or named or self.columns
        self.sorter = leading([standing for standing in self.standings if standing.column in candidates])
        self.labels = board.labels
        self.whole = Section(board, "All items" if options.by else "", self.standings, self.sorter, board.item_count)
        self.sliced = self._sliced() if options.by and self.sorter else None

    def _sliced(self) -> SlicedSections:
        found = slices_of(self.board, list(self.columns), self.options.by, self.options.test)

        def section(title: str, table: list[Standing], item_count: int) -> Section:
            return Section(self.board, title, table, table[self._sorter_place], item_count)

        slices = {
            value: section(
                f"{found.field}: {value} ({counted(count, 'item')})",
                [each.slices[value] for each in found.columns],
                count,
            )
            for value, count in found.item_counts.items()
        }
        averaged = {value for each in found.columns for value in each.averaged}
        item_count = sum(found.item_counts[value] for value in averaged)
        macro = section(f"Macro-average over {found.field}", [each.macro for each in found.columns], item_count)
        return SlicedSections(found, macro, slices)

    @property
    def _sorter_place(self) -> int:
        return next(place for place, standing in enumerate(self.standings) if standing is self.sorter)

    @property
    def sections(self) -> list[Section]:
        """Its tables, in the order in which they are shown."""
        return [self.sliced.macro, *self.sliced.slices.values(), self.whole] if self.sliced else [self.whole]

    @cached_property
    def submitters(self) -> dict[str, str]:
        """By system, as far as the viewer may know them."""
        board = self.board
        known = {
            each.pk: each.label for each in board.systems if each.submitter_id and board.access.sees_submitter_of(each)
        }
        rows = System.objects.filter(pk__in=known).values_list("pk", "submitter__username")
        return {known[pk]: name for pk, name in rows if name}

    def document(self) -> LeaderboardDocument:
        whole = self.whole.document()
        document = LeaderboardDocument(
            systems=whole["systems"], columns=whole["columns"], item_count=whole["item_count"], split=self.board.split
        )
        if self.submitters:
            document["submitters"] = self.submitters
        if self.sliced:
            averaged = {each.macro.column.name: each.averaged for each in self.sliced.found.columns}
            document["by"] = self.options.by
            document["slices"] = {value: section.document() for value, section in self.sliced.slices.items()}
            document["macro"] = {**self.sliced.macro.document(), "averaged": averaged}
        return document

    def records(self) -> Iterator[Record]:
        sections = {"(all)": self.whole}
        if self.sliced:
            sections["(macro-average)"] = self.sliced.macro
            sections |= self.sliced.slices
        for name, section in sections.items():
            for row in section.rows:
                about: dict[str, object] = {"slice": name} if self.sliced else {}
                about["system"] = self.labels[row]
                if self.submitters:
                    about["submitter"] = self.submitters.get(self.labels[row])
                for record in section.records(row):
                    yield {**about, **record}

    def tables(self) -> list[Table]:
        names = [
            f"{label} (by {self.submitters[label]})" if label in self.submitters else label for label in self.labels
        ]
        return [section.table(names) for section in self.sections]

    def findings(self) -> list[str]:
        if not self.board.systems:
            return ["There are no systems yet."]
        if not self.sorter:
            return []
        if self.sorter.column.beside:
            firsts = [row for row in self.whole.rows if self.sorter.cells[row].rank == 1]
            return [self._with_its_checks(self.sorter.column, row) for row in firsts]
        if self.sliced:
            return self._on_slices(self.sliced)
        return Verdict.of(self.sorter, self.labels).sentences() + self._what_would_decide(self.sorter)

    def _on_slices(self, sliced: SlicedSections) -> list[str]:
        whole = self.standings[self._sorter_place]
        own = sliced.found.columns[self._sorter_place]
        field = sliced.found.field
        sentences = Verdict.of(own.macro, self.labels).sentences(f" averaged over {field}")
        on_all = self._firsts(whole)
        on_average = self._firsts(own.macro)
        both_cells = zip(whole.cells, own.macro.cells, strict=True)
        firsts_are_averaged = all(averaged.rank for cell, averaged in both_cells if cell.rank == 1)
        if on_all and on_average and on_all != on_average and firsts_are_averaged:
            sentences.append(
                f"First in the macro-average is {on_average}, and with every item counting alike {on_all}."
            )
        scored = [value for value, standing in own.slices.items() if any(cell.n for cell in standing.cells)]
        if left_out := [value for value in scored if value not in own.averaged]:
            sentences.append(
                f"The macro-average leaves out each {field} with only one scored item: {listed(left_out)}."
            )
        return sentences

    def _firsts(self, standing: Standing) -> str:
        return in_words(
            sorted(label for label, cell in zip(self.labels, standing.cells, strict=True) if cell.rank == 1)
        )

    def _what_would_decide(self, sorter: Standing) -> list[str]:
        """Of the first two, where both could be the best."""
        contenders = [row for row in self.whole.rows if sorter.cells[row].could_be_best]
        if len(contenders) < 2 or sorter.test != "jackknife" or not sorter.column.is_over_items:
            return []
        first, second = contenders[:2]

        def compute() -> StoredShortfall:
            shortfall = shortfall_of(self.board, sorter, tests_of(self.board, sorter.column), first, second)
            return cast(StoredShortfall, asdict(shortfall) if shortfall else {})

        # Stored by itself, since reading all the column's tests would slow the page.
        stored = cached_for_column(self.board, f"shortfall {first} {second}", sorter.column, compute)
        lead = f"the lead of {self.labels[first]} over {self.labels[second]}"
        return [Shortfall(**stored).sentence(lead)] if stored else []

    def _with_its_checks(self, column: Column, row: int) -> str:
        checks = (each for each in self.standings if each.column.name in column.beside)
        figures = in_words(
            [f"{each.column.title} {shown(each.cells[row].value, each.column.decimals)}" for each in checks]
        )
        (distances,) = standings(self.board, [self.board.column("distance")])
        first = f"{self.labels[row]} comes first"
        if "copy" in distances.cells[row].flags:
            first += ", but only by copying the training graph"
        return f"On {column.title}, {first}. Beside that stand {figures}."

    def notes(self) -> list[str]:
        if not self.sorter:
            return []
        column = self.sorter.column
        if not any(cell.rank_range for cell in self.sorter.cells):
            on_ranks = f"No rank by {column.title} is tested."
        else:
            on_ranks = _WILCOXON_NOTE if self.sorter.test == "wilcoxon" else RANGES_NOTE
        notes = [f"The intervals of {column.title} are 95%, over {self.sorter.basis}. {on_ranks}"]
        if self.sorter.covers_raters:
            notes.append(
                "Other raters could move all the scores together, so systems can differ though their intervals overlap."
            )
        if column.beside:
            notes.append(
                "A copy of the training graph has no distance from it, an edge overlap of 1 and an AUC of 0.5. "
                "A statistic is the mean over a system's graphs, with their deviation (sd)."
            )
        notes += self._on_raters() + self._on_adjustment() + self._on_missing_intervals()
        if self.sliced:
            notes.append(self._on_slices_documents(self.sliced))
        return notes

    def _on_raters(self) -> list[str]:
        titles = [
            standing.column.title
            for standing in self.standings
            if standing.column.kind == "human" and not standing.covers_raters and any(cell.n for cell in standing.cells)
        ]
        if not titles:
            return []
        return [
            f"Nothing shows how raters differ on {listed(titles)}, as with one rater, so it holds for these raters."
        ]

    def _on_adjustment(self) -> list[str]:
        if not any(standing.adjusted for section in self.sections for standing in section.standings):
            return []
        if self.options.test == "wilcoxon":
            return [
                "A column marked * shows the mean of the items' scores, which the ranks go by, beside the plain score."
            ]
        return [
            "In a column marked *, systems met different items or raters. It is ranked by the first figure, which "
            "allows for each item's difficulty and each rater's strictness. The plain score stands beside it."
        ]

    def _on_missing_intervals(self) -> list[str]:
        reasons = {
            cell.no_interval
            for section in self.sections
            for standing in section.standings
            for cell in standing.cells
            if cell.no_interval and cell.bounds[0] is None and standing.column.is_over_items
        }
        return [f"A score has no interval where {', or where '.join(sorted(reasons))}."] if reasons else []

    def _on_slices_documents(self, sliced: SlicedSections) -> str:
        note = "Each slice is ranked by itself, with no correction for the number of slices."
        slices = sliced.found.columns[self._sorter_place].slices
        if few := [value for value, standing in slices.items() if standing.new_documents]:
            note += f" These hold for their own documents, and not for new ones: {listed(few)}."
        return note

    def controls(self) -> list[Control]:
        if not self.board.access.benchmark.item_count:
            return []
        tests = [("jackknife", "Max-t ranges"), ("wilcoxon", "WMT24's Wilcoxon")]
        test = Control("test", "Ranks", self.options.test, tests)
        candidates = [*(condition.field for condition in self.listed_conditions), self.options.by]
        fields = dict.fromkeys(field for field in candidates if field)
        if not fields:
            return [test]
        return [Control("by", "Slice by", self.options.by, [("", "Nothing"), *plain_choices(fields)]), test]

    def context(self) -> dict[str, object]:
        """Its view adds the tables, whose order is the reader's choice."""
        return {
            "has_systems": bool(self.board.systems),
            "standings": self.standings,
            "sorter": self.sorter,
            "split": self.board.split,
            "has_untested": any(not standing.column.is_over_items for standing in self.standings),
        }

    def plot(self) -> Plot | None:
        first = self.sections[0]
        return interval_plot(self.board, first.sorter, first.title) if first.sorter else None
