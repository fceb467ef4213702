"""The ranking of a suite: in each track, and overall."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlencode

import numpy as np

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Benchmark
from evalhub.common.figures import shown
from evalhub.common.tables import Table
from evalhub.common.wording import counted, listed
from evalhub.reports.board import Board, final_split
from evalhub.reports.cells import Cell, Standing
from evalhub.reports.field_controls import listed_conditions, where_controls
from evalhub.reports.models import Suite
from evalhub.reports.report import Control, Linked, Report
from evalhub.reports.selection import in_plain_words, parse_conditions
from evalhub.reports.systems.leaderboard import RANGES_NOTE
from evalhub.reports.systems.standings import dependence_of, standings, tests_of
from evalhub.reports.systems.verdict import Verdict
from metrics.errors import InputError
from metrics.stats.floats import or_none
from metrics.stats.rank_ranges import rank_by
from metrics.stats.significance import Pairs, across_tracks
from metrics.stats.step_down import Dependence, dependence_across_tracks

_OVERALL_KEYS = ("value", "adjusted", "rank", "rank_range", "cluster")


def _board_of_track(access: Access, where: Sequence[str]) -> Board:
    try:
        return Board(access, final_split(access), parse_conditions(access, list(filter(None, where))))
    except InputError as error:
        raise InputError(f"In {access.benchmark.name}: {error}") from None


class SuiteReport(Report):
    def __init__(self, suite: Suite, accesses: Sequence[Access], column: str, where: Sequence[str] = ()) -> None:
        self.suite = suite
        boards = [_board_of_track(access, where) for access in accesses]
        self.accesses, self.where = accesses, boards[0].where
        shared = set.intersection(
            *({c.name for c in board.columns if c.higher_is_better is not None} for board in boards)
        )
        self.names = {c.name: c.title for c in boards[0].columns if c.name in shared}
        if not self.names or (column and column not in self.names):
            raise InputError(
                "Choose a column that ranks systems in every benchmark. They are: "
                f"{listed(list(self.names)) or 'none'}."
            )
        self.name = column or next(iter(self.names))
        self.columns: dict[str, Column] = {board.access.benchmark.name: board.column(self.name) for board in boards}
        self.standings = {
            track: standing
            for board, (track, own) in zip(boards, self.columns.items(), strict=True)
            for standing in standings(board, [own])
        }
        self.tracks: dict[str, dict[str, Cell]] = {track: {} for track in self.columns}
        for board in boards:
            name = board.access.benchmark.name
            for system, cell in zip(board.systems, self.standings[name].cells if board.systems else [], strict=True):
                if cell.value is not None:
                    self.tracks[name][system.label] = cell
        self.first = next(iter(self.columns.values()))
        self.alike = len({(own.family, own.higher_is_better) for own in self.columns.values()}) == 1
        labels = sorted({label for cells in self.tracks.values() for label in cells}, key=str.casefold)
        everywhere = [label for label in labels if self.alike and all(label in cells for cells in self.tracks.values())]
        self.overall = self._overall(boards, everywhere) if everywhere else {}
        ranks = {label: cell.rank for label, cell in self.overall.items()}
        self.labels = sorted(labels, key=lambda label: (label not in ranks, ranks.get(label) or len(labels) + 1))

    def _overall(self, boards: Sequence[Board], labels: list[str]) -> dict[str, Cell]:
        """Ranked by the mean of the figures that each track ranks by, so that easy items or raters gain nothing."""
        tracks, dependences = [], []
        for board, column in zip(boards, self.columns.values(), strict=True):
            rows = list(map(board.row, labels))
            block = np.ix_(rows, rows)
            tracks.append(Pairs(*(table[block] for table in tests_of(board, column).pairs)))
            own = dependence_of(board, column)
            dependences.append(own and Dependence(own.covariance[block], own.units, own.described[block]))

        cells = [[own[label] for label in labels] for own in self.tracks.values()]
        values = np.array([[cell.value for cell in own] for own in cells], float).mean(axis=0)
        figures = np.array([[cell.figure if cell.rank else None for cell in own] for own in cells], float).mean(axis=0)
        sign = self.first.sign
        ranking = rank_by(sign * figures, sign, across_tracks(tracks), dependence_across_tracks(dependences))
        is_adjusted = any(standing.adjusted for standing in self.standings.values())
        return {
            label: Cell(
                value=float(value),
                low=None,
                high=None,
                rank=rank,
                rank_range=place and [place.best, place.worst],
                cluster=place and place.cluster,
                n=None,
                adjusted=or_none(figure) if is_adjusted else None,
                no_rank="" if rank else "it has no rank in some track",
            )
            for label, value, figure, rank, place in zip(
                labels, values, figures, ranking.ranks, ranking.places, strict=True
            )
        }

    def signatures(self) -> dict[str, str]:
        return {track: column.signature for track, column in self.columns.items()}

    def document(self) -> dict[str, Any]:
        def entry(label: str) -> dict[str, Any]:
            tracks = {track: cells[label].document() for track, cells in self.tracks.items() if label in cells}
            overall = self.overall.get(label)
            return {
                "overall": overall
                and {key: value for key, value in overall.document().items() if key in _OVERALL_KEYS},
                "tracks": tracks,
            }

        return {
            "suite": self.suite.name,
            "column": self.name,
            "signatures": self.signatures(),
            "systems": {label: entry(label) for label in self.labels},
        }

    def records(self) -> Iterator[dict[str, Any]]:
        for track, cells in ({"(overall)": self.overall} | self.tracks).items():
            for label, cell in cells.items():
                best, worst = cell.rank_range or (None, None)
                figures = {key: getattr(cell, key) for key in ("value", "low", "high", "rank", "cluster")}
                yield (
                    {"track": track, "system": label}
                    | figures
                    | {
                        "best_rank": best,
                        "worst_rank": worst,
                        "signature": self.signatures().get(track),
                        "adjusted": cell.adjusted,
                    }
                )

    def tables(self) -> list[Table]:
        def text(cells: dict[str, Cell], label: str) -> str:
            if label not in cells:
                return "–"
            cell, decimals = cells[label], self.first.decimals
            plain = "" if cell.figure == cell.value else f", plain {shown(cell.value, decimals)}"
            return f"{shown(cell.figure, decimals)} ({cell.ranks or '–'}){plain}"

        query = urlencode({"column": self.name, "where": list(map(str, self.where))}, doseq=True)
        header = [Linked(track, f"{Benchmark(name=track).get_absolute_url()}?{query}") for track in self.tracks]
        rows = [
            [label, *(text(cells, label) for cells in (self.overall, *self.tracks.values()))] for label in self.labels
        ]
        return [Table(["System", "Overall", *header], rows, f"{self.first.directed_title}, with ranks")]

    def findings(self) -> list[str]:
        if not self.alike:
            return [
                f"{self.first.title} has other options or another scale in some tracks, so there is no overall score."
            ]
        if not self.overall:
            return ["No system is in every track under one name, so there is no overall score."]
        verdict = Verdict.of(Standing(self.first, list(self.overall.values())), list(self.overall))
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
        if adjusted := [track for track, standing in self.standings.items() if standing.adjusted]:
            notes.append(f"The figures allow for the items and raters that each system met in {listed(adjusted)}.")
        if few := [track for track, standing in self.standings.items() if standing.new_documents]:
            notes.append(f"The ranks hold for the few documents of {listed(few)}, and need not for new ones.")
        return notes

    def controls(self) -> list[Control]:
        first, *others = (listed_conditions(access) for access in self.accesses)
        in_all = [condition for condition in first if all(condition in own for own in others)]
        return [Control("column", "Column", self.name, list(self.names.items())), *where_controls(in_all, self.where)]
