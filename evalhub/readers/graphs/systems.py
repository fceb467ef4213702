"""Generated graphs and scores for pairs, on the nodes of a given graph."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from evalhub.common.tables import unguarded
from metrics.arrays import Floats, Ints
from metrics.errors import InputError
from metrics.graph.graphs import Graph, look_up, pair_keys
from metrics.graph.splits import HeldOut

from .. import limits
from ..names import checked_name
from ..uploads import Budget, open_files
from ..wording import counted, quoted
from .edges import Pairs, read_pairs
from .nodes import NamedGraph, cleaning_notes, in_order

_SCORES = re.compile(r"(?i)(?:^|[._-])scores?$")
# In place of a node's number.
_DROPPED = -1
_UNKNOWN = -2


@dataclass
class GraphSystem:
    """A generator's sampled graphs, and any scores that it gives to pairs of nodes."""

    name: str
    graphs: list[Graph] = field(default_factory=list)
    # The scored pairs' keys, in order, and their scores.
    scored: tuple[Ints, Floats] | None = None

    def scores_of(self, held_out: HeldOut, size: int) -> Floats | None:
        """[2, pair]. A pair with no score ranks below all the others."""
        scored = self.scored
        if not scored:
            return None
        return held_out.scored_by(lambda pairs: look_up(*scored, pair_keys(pairs, size), -np.inf))


def read_graph_systems(
    files: Sequence[Path],
    reference: NamedGraph | None,
    notes: list[str],
    *,
    dropped: Collection[str] = (),
    system: str = "",
    strangers: bool = False,
) -> list[GraphSystem]:
    """A file is a system, unless `system` names one for them all. NAME.scores.tsv holds the scores of NAME.

    Pairs with a node that was `dropped` are left out. With no reference each graph keeps its own nodes, and with
    `strangers` so does one whose nodes are not the reference's.
    """
    systems: dict[str, GraphSystem] = {}
    scores: dict[str, Pairs] = {}
    stems: dict[str, str] = {}
    for upload in open_files(files, Budget()):
        for given in read_pairs(upload, scored=bool(_SCORES.search(upload.stem))):
            name = checked_name(
                system or given.system or _SCORES.sub("", upload.stem) or upload.stem, "system", upload.name
            )
            notes += given.notes
            if given.scores is not None:
                if scores.setdefault(name, given) is not given:
                    raise InputError(f"{upload.name}: {quoted(name)} already has scores. Give one score for each pair.")
                continue
            if not system and stems.setdefault(name, upload.name) != upload.name:
                raise InputError(
                    f"{upload.name} and {stems[name]} would both be the system {quoted(name)}. Rename one."
                )
            notes += cleaning_notes(given)
            if reference and not (strangers and _has_other_nodes(given, reference)):
                pairs = _renumbered(given, reference, dropped, notes)
                graph = Graph(len(reference.nodes), pairs[(pairs >= 0).all(1)])
            else:
                graph = NamedGraph.of(given).graph
            graphs = systems.setdefault(name, GraphSystem(name)).graphs
            graphs.append(graph)
            limits.check_count(upload.name, len(graphs), limits.MAX_GRAPHS, "graphs")
    for name, given in scores.items():
        own = f"{name}.edges" if f"{name}.edges" in systems else name
        systems.setdefault(own, GraphSystem(own)).scored = (
            _scored(given, reference, dropped, notes) if reference else None
        )
    return list(systems.values())


def _has_other_nodes(given: Pairs, reference: NamedGraph) -> bool:
    return given.is_matrix or not reference.numbers.keys() >= set(given.nodes)


def _renumbered(given: Pairs, reference: NamedGraph, dropped: Collection[str], notes: list[str]) -> Ints:
    """The pairs in the reference's numbers, with _DROPPED for a node that was dropped."""
    nodes = given.nodes
    left_out = set(dropped)
    if given.is_matrix:
        nodes = reference.nodes if len(given.nodes) == len(reference.nodes) else in_order([*reference.nodes, *dropped])
        if len(given.nodes) != len(nodes):
            raise InputError(
                f"{given.file}: the matrix has {len(given.nodes):,} rows, and the graph {len(reference.nodes):,} nodes."
            )
    # Our CSV files put an apostrophe before a name that a spreadsheet would run.
    nodes = [name if name in reference.numbers else unguarded(name) for name in nodes]
    numbers = np.array(
        [reference.numbers.get(name, _DROPPED if name in left_out else _UNKNOWN) for name in nodes], np.int64
    )
    pairs = numbers[given.pairs]
    unknown = np.argwhere(pairs == _UNKNOWN)
    if len(unknown):
        row, side = unknown[0]
        raise InputError(
            f"{given.where(row)}: the graph has no node {quoted(nodes[given.pairs[row, side]])}. "
            f"Name the nodes as it does, such as {quoted(reference.nodes[0])}."
        )
    if outside := int((pairs < 0).any(1).sum()):
        notes.append(f"{given.file}: Dropped {counted(outside, 'pair')} outside the largest component.")
    return np.asarray(pairs)


def _scored(given: Pairs, reference: NamedGraph, dropped: Collection[str], notes: list[str]) -> tuple[Ints, Floats]:
    assert given.scores is not None
    pairs = _renumbered(given, reference, dropped, notes)
    rows = np.flatnonzero((pairs >= 0).all(1))
    # The last bit of a key is the pair's direction, so that its two directions lie side by side once sorted.
    is_reversed = pairs[rows, 0] > pairs[rows, 1]
    keys = 2 * pair_keys(pairs[rows], len(reference.nodes)) + is_reversed
    order = keys.argsort(kind="stable")
    rows = rows[order]
    keys = keys[order]
    conflicting = rows[1:][(np.diff(keys) == 0) & (np.diff(given.scores[rows]) != 0)]
    if len(conflicting):
        raise InputError(f"{given.where(conflicting[0])}: this pair already has another score. Keep one.")

    starts_direction = np.diff(keys, prepend=-1) != 0
    keys = keys[starts_direction] // 2
    values = given.scores[rows[starts_direction]]
    starts_pair = np.diff(keys, prepend=-1) != 0
    pair_numbers = starts_pair.cumsum() - 1
    note = f"{given.file}: It scores {counted(int(starts_pair.sum()), 'pair')}, and the others rank below these."
    if not starts_pair.all():
        note += " A pair's two directions were averaged."
    notes.append(note)
    return keys[starts_pair], np.bincount(pair_numbers, values) / np.bincount(pair_numbers)
