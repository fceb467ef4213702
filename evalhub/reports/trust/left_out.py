"""Copies of the references stay out of every comparison of a metric with people.

A metric gives them its top score whatever people think, and one such outlier can decide a correlation.
"""

import numpy as np

from evalhub.benchmarks.inspections import inspections_of
from evalhub.common.wording import listed
from evalhub.reports.board import Board

# Short texts often equal a reference by merit, so a share under "nearly all" counts only where it is far from usual.
_MOSTLY_COPIED = 0.5
_SELDOM_COPIED = 0.1


def reference_copies(board: Board) -> list[int]:
    """The rows of the reference sets that stand as systems, and of the systems that copy the references."""
    if not board.systems:
        return []
    benchmark = board.access.benchmark
    inspections = inspections_of(benchmark, board.systems)
    shares = np.array(
        [each.copied_items(benchmark.item_count).sum() / max(each.system.items_covered, 1) for each in inspections]
    )
    copies = np.array([each.system.is_reference or each.nearly_all_copied for each in inspections])
    if not copies.all() and np.quantile(shares[~copies], 0.5, method="lower") < _SELDOM_COPIED:
        copies |= shares > _MOSTLY_COPIED
    return [int(row) for row in np.flatnonzero(copies)]


def _may_know_of_copies(board: Board) -> bool:
    """To name a copy tells what its outputs are, and where the references can be read."""
    return board.access.sees_references and board.access.sees_outputs


def left_out_labels(board: Board, rows: list[int]) -> list[str]:
    """Those that the viewer may know of. Anyone can see that a system is a reference set."""
    systems = [board.systems[row] for row in rows]
    return sorted(system.label for system in systems if system.is_reference or _may_know_of_copies(board))


def left_out_notes(board: Board, rows: list[int]) -> list[str]:
    """For a viewer who may not know of copies, they are the same whether there are any or not."""
    notes = []
    if labels := left_out_labels(board, rows):
        notes.append(f"Left out, as references or copies of them: {listed(labels)}.")
    if not _may_know_of_copies(board):
        notes.append("Any system that copies the references is left out.")
    return notes
