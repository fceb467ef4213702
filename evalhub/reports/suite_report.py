"""The ranking of a suite: in each track, and overall."""

import math
from collections.abc import Iterator, Sequence
from typing import NotRequired, TypedDict
from urllib.parse import urlencode

import numpy as np

from evalhub.benchmarks.access import Access, Viewer, access_to
from evalhub.benchmarks.columns import Column
from evalhub.common.figures import shown
from evalhub.common.tables import Table
from evalhub.common.wording import counted, listed
from evalhub.reports.board import Board, final_split
from evalhub.reports.cells import Cell, CellDocument, Standing
from evalhub.reports.conclusions import range_and_cluster
from evalhub.reports.field_controls import listed_conditions, where_controls
from evalhub.reports.models import Suite
from evalhub.reports.report import Control, Linked, Record, Report
from evalhub.reports.selection import in_plain_words, parse_conditions
from evalhub.reports.suites import find_suite
from evalhub.reports.systems.leaderboard import RANGES_NOTE
from evalhub.reports.systems.standings import dependence_of, standings, tests_of
from evalhub.reports.systems.verdict import Verdict
from metrics.arrays import Ints
from metrics.errors import InputError
from metrics.stats.floats import or_none
from metrics.stats.rank_ranges import rank_by
from metrics.stats.significance import PairedTests, across_tracks
from metrics.stats.step_down import Dependence, dependence_across_tracks


class OverallDocument(TypedDict):
    """A system's mean over the tracks, which has no interval."""

    value: float | None
    rank: int | None
    rank_range: list[int] | None
    cluster: int | None
    adjusted: NotRequired[float]


class SuiteSystemDocument(TypedDict):
    """One system in a suite. It has an overall score only if it is in every track."""

    overall: OverallDocument | None
    tracks: dict[str, CellDocument]


class SuiteDocument(TypedDict):
    """A suite's ranking as JSON. The signatures go by track."""

    suite: str
    column: str
    signatures: dict[str, str]
    systems: dict[str, SuiteSystemDocument]


class _Track:
    """One benchmark of the suite, in the column that ranks it."""

    def __init__(self, board: Board, column: Column) -> None:
        self.board = board
        self.column = column
        self.name = board.access.benchmark.name
        self.standing = standings(board, [column])[0] if board.systems else Standing(column, [])
        # Those of the systems that have a score, by label.
        self.cells = {
            label: cell for label, cell in zip(board.labels, self.standing.cells, strict=True) if cell.value is not None
        }

    def pairs(self, labels: Sequence[str]) -> PairedTests:
        """The tests between these systems."""
        block = self._block(labels)
        return PairedTests(*(table[block] for table in tests_of(self.board, self.column).pairs))

    def dependence(self, labels: Sequence[str]) -> Dependence | None:
        """How the figures of these systems vary together."""
        whole = dependence_of(self.board, self.column)
        if whole is None:
            return None
        block = self._block(labels)
        return Dependence(whole.covariance[block], whole.units, whole.described[block])

    def _block(self, labels: Sequence[str]) -> tuple[Ints, ...]:
        rows = [self.board.row(label) for label in labels]
        return np.ix_(rows, rows)


class SuiteReport(Report):
    """The systems of several benchmarks by one column that all of them have. Systems are matched by name."""

    def __init__(self, suite: Suite, accesses: Sequence[Access], column: str, where: Sequence[str] = ()) -> None:
        self.suite = suite
        boards = [_board_of_track(access, where) for access in accesses]
        self.where = boards[0].where
        self.titles = _titles_of_shared_columns(boards)
        if not self.titles or (column and column not in self.titles):
            raise InputError(
                "Choose a column that ranks systems in every benchmark. They are: "
                f"{listed(list(self.titles)) or 'none'}."
            )
        name = column or next(iter(self.titles))
        self.tracks = [_Track(board, board.column(name)) for board in boards]
        # The first track's stands for all, with its title and its direction.
        self.column = self.tracks[0].column
        scales = {(track.column.family, track.column.higher_is_better) for track in self.tracks}
        self.has_one_scale = len(scales) == 1

        labels = sorted({label for track in self.tracks for label in track.cells}, key=str.casefold)
        in_all_tracks = [label for label in labels if all(label in track.cells for track in self.tracks)]
        self.overall = self._overall(in_all_tracks) if in_all_tracks and self.has_one_scale else {}
        self.labels = sorted(labels, key=self._place)

    def _place(self, label: str) -> tuple[bool, float]:
        """First those with an overall rank, then those with only an overall score, and then the rest."""
        cell = self.overall.get(label)
        rank = cell.rank if cell else None
        return cell is None, rank or math.inf

    def _overall(self, labels: list[str]) -> dict[str, Cell]:
        """Ranked by the mean of the figures that each track ranks by, so that easy items or raters gain nothing."""
        cells = [[track.cells[label] for label in labels] for track in self.tracks]
        values = np.array([[cell.value for cell in own] for own in cells], float).mean(axis=0)
        ranked_figures = [[cell.figure if cell.rank else None for cell in own] for own in cells]
        figures = np.array(ranked_figures, float).mean(axis=0)

        pairs = []
        dependences = []
        for track in self.tracks:
            pairs.append(track.pairs(labels))
            dependences.append(track.dependence(labels))
        sign = self.column.sign
        ranking = rank_by(sign * figures, sign, across_tracks(pairs), dependence_across_tracks(dependences))

        is_adjusted = any(track.standing.adjusted for track in self.tracks)
        overall = {}
        for index, label in enumerate(labels):
            rank = ranking.ranks[index]
            rank_range, cluster = range_and_cluster(ranking.ranges[index])
            overall[label] = Cell(
                value=float(values[index]),
                low=None,
                high=None,
                rank=rank,
                rank_range=rank_range,
                cluster=cluster,
                n=None,
                adjusted=or_none(figures[index]) if is_adjusted else None,
                no_rank="" if rank else "it has no rank in some track",
            )
        return overall

    def signatures(self) -> dict[str, str]:
        return {track.name: track.column.signature for track in self.tracks}

    def document(self) -> SuiteDocument:
        return SuiteDocument(
            suite=self.suite.name,
            column=self.column.name,
            signatures=self.signatures(),
            systems={label: self._system_document(label) for label in self.labels},
        )

    def _system_document(self, label: str) -> SuiteSystemDocument:
        return SuiteSystemDocument(
            overall=_overall_document(self.overall[label]) if label in self.overall else None,
            tracks={track.name: track.cells[label].document() for track in self.tracks if label in track.cells},
        )

    def records(self) -> Iterator[Record]:
        signatures = self.signatures()
        cells_by_track = {"(overall)": self.overall} | {track.name: track.cells for track in self.tracks}
        for track, cells in cells_by_track.items():
            for label, cell in cells.items():
                yield {
                    "track": track,
                    "system": label,
                    "value": cell.value,
                    "low": cell.low,
                    "high": cell.high,
                    "rank": cell.rank,
                    "cluster": cell.cluster,
                    "best_rank": cell.best_rank,
                    "worst_rank": cell.worst_rank,
                    "signature": signatures.get(track),
                    "adjusted": cell.adjusted,
                }

    def tables(self) -> list[Table]:
        query = urlencode({"column": self.column.name, "where": [str(each) for each in self.where]}, doseq=True)
        links = [
            Linked(track.name, f"{track.board.access.benchmark.get_absolute_url()}?{query}") for track in self.tracks
        ]
        rows = []
        for label in self.labels:
            cells = [self.overall.get(label), *(track.cells.get(label) for track in self.tracks)]
            rows.append([label, *(self._text(cell) for cell in cells)])
        return [Table(["System", "Overall", *links], rows, f"{self.column.directed_title}, with ranks")]

    def _text(self, cell: Cell | None) -> str:
        if cell is None:
            return "–"
        decimals = self.column.decimals
        return f"{shown(cell.figure, decimals)} ({cell.ranks or '–'}){cell.plain_remark(decimals)}"

    def findings(self) -> list[str]:
        if not self.has_one_scale:
            return [
                f"{self.column.title} has other options or another scale in some tracks, so there is no overall score."
            ]
        if not self.overall:
            return ["No system is in every track under one name, so there is no overall score."]
        verdict = Verdict.of(Standing(self.column, list(self.overall.values())), list(self.overall))
        return [
            f"The overall score is the mean of {counted(len(self.tracks), 'track')}, for the "
            f"{counted(len(self.overall), 'system')} in all of them.",
            *verdict.sentences(" overall"),
        ]

    def notes(self) -> list[str]:
        notes = [
            "Systems are matched by name. Tracks count equally, and are taken to have independent items and raters.",
            f"In brackets are the ranks. {RANGES_NOTE}",
        ]
        if self.where:
            notes.append(f"This is on the items whose {in_plain_words(self.where)}.")
        adjusted = [track.name for track in self.tracks if track.standing.adjusted]
        if adjusted:
            notes.append(f"The figures allow for the items and raters that each system met in {listed(adjusted)}.")
        with_few = [track.name for track in self.tracks if track.standing.new_documents]
        if with_few:
            notes.append(f"The ranks hold for the few documents of {listed(with_few)}, and need not for new ones.")
        return notes

    def controls(self) -> list[Control]:
        first, *others = (listed_conditions(track.board.access) for track in self.tracks)
        in_all = [condition for condition in first if all(condition in own for own in others)]
        columns = Control("column", "Column", self.column.name, list(self.titles.items()))
        return [columns, *where_controls(in_all, self.where)]


def suite_report_for(viewer: Viewer, name: str, column: str, where: Sequence[str]) -> SuiteReport:
    """With each track as this viewer may see it."""
    suite = find_suite(viewer, name)
    accesses = [access_to(viewer, benchmark.name, kind="any") for benchmark in suite.benchmarks.all()]
    return SuiteReport(suite, accesses, column, where)


def _board_of_track(access: Access, where: Sequence[str]) -> Board:
    try:
        conditions = parse_conditions(access, [text for text in where if text])
        return Board(access, final_split(access), conditions)
    except InputError as error:
        raise InputError(f"In {access.benchmark.name}: {error}") from None


def _titles_of_shared_columns(boards: Sequence[Board]) -> dict[str, str]:
    """By name, for the columns that have a better end on every board."""
    directed = [{column.name for column in board.columns if column.higher_is_better is not None} for board in boards]
    shared = set.intersection(*directed)
    return {column.name: column.title for column in boards[0].columns if column.name in shared}


def _overall_document(cell: Cell) -> OverallDocument:
    document = OverallDocument(value=cell.value, rank=cell.rank, rank_range=cell.rank_range, cluster=cell.cluster)
    if cell.adjusted is not None:
        document["adjusted"] = cell.adjusted
    return document
