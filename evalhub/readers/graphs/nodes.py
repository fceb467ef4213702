"""A graph whose nodes have names, and their classes."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from metrics.arrays import Ints
from metrics.errors import InputError
from metrics.graph.graphs import Graph, distinct

from ..names import likeness, names
from ..parsed import Caution
from ..schemas import CLASSES
from ..uploads import Budget, open_files, open_one_file
from ..wording import counted, listed, quoted
from .edges import Pairs, numbered, read_pairs
from .lists import read_list


def in_order(nodes: list[str]) -> list[str]:
    """Whole numbers by value, then the rest by code point. An order that followed the file would hint at its edges."""
    return sorted(sorted(nodes), key=lambda name: len(name) if name.isascii() and name.isdigit() else math.inf)


@dataclass
class NamedGraph:
    """A graph, and the name of each of its nodes by number."""

    nodes: list[str]
    graph: Graph

    @classmethod
    def of(cls, given: Pairs) -> "NamedGraph":
        """The graph of these pairs, with its nodes numbered as `in_order` sorts them."""
        numbers = {name: at for at, name in enumerate(in_order(given.nodes))}
        renumbered = np.array([numbers[name] for name in given.nodes], int)
        return cls(list(numbers), Graph(len(numbers), renumbered[given.pairs]))

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each node's number by its name."""
        return {name: at for at, name in enumerate(self.nodes)}


def cleaning_notes(given: Pairs) -> list[str]:
    """Notes on the loops, repeats and directions that a simple graph cannot keep."""
    first, second = given.pairs[given.pairs[:, 0] != given.pairs[:, 1]].T
    directed = len(distinct(first * len(given.nodes) + second))
    edges = len(Graph(len(given.nodes), given.pairs))
    done = [
        ("Dropped", len(given.pairs) - len(first), "self-loop"),
        ("Dropped", len(first) - directed, "repeated edge"),
        ("Merged the two directions of", directed - edges, "edge"),
    ]
    return [f"{given.file}: {verb} {counted(count, noun)}." for verb, count, noun in done if count]


def read_graphs(file: Path, notes: list[str]) -> list[NamedGraph]:
    """Those of a file, or of a zip. What was done to them is added to the notes."""
    found = [given for upload in open_files([file], Budget()) for given in read_pairs(upload)]
    for given in found:
        notes += [*given.notes, *cleaning_notes(given)]
        if alike := _first_look_alikes(given.nodes):
            notes.append(Caution(f"{given.file}: Took {listed(alike)} as two nodes, though they look alike."))
        if given.scores is not None:
            notes.append(f"{given.file}: Took every pair as an edge, whatever its score.")
        if not (given.pairs[:, 0] != given.pairs[:, 1]).any():
            raise InputError(f"{given.file}: the graph has no edges.")
    return list(map(NamedGraph.of, found))


def _first_look_alikes(nodes: list[str]) -> tuple[str, str] | None:
    first_spellings: dict[str, str] = {}
    for name in nodes:
        first = first_spellings.setdefault(likeness(name), name)
        if first != name:
            return first, name
    return None


def read_classes(file: Path, nodes: list[str], notes: list[str], dropped: Collection[str] = ()) -> Ints:
    """Each node's class, numbered in the order of the classes' names."""
    table = read_list(open_one_file(file, Budget()), CLASSES, ("node", "class", "unused"))
    spelled, rows = numbered(table, "node")
    classes: dict[str, str] = {}
    for row, (node, name) in enumerate(zip(rows[:, 0].tolist(), names(table, "class"), strict=True)):
        if classes.setdefault(spelled[node], name) != name:
            raise table.refusal(row, f"the node {quoted(spelled[node])} has a second class. Keep one.")
    if missing := [node for node in nodes if node not in classes]:
        raise InputError(
            f"{table.file}: no class is given for {listed(missing)}. Name the nodes as in the graph's file."
        )
    notes += table.notes()
    if others := classes.keys() - {*nodes, *dropped}:
        notes.append(f"{table.file}: Ignored {counted(len(others), 'node')} with no edge in the graph.")
    return np.unique([classes[node] for node in nodes], return_inverse=True)[1]
