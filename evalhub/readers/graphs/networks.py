"""GML, Pajek and adjacency lists, which NetworkX parses once the forms that it would misread are dealt with."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from metrics.errors import InputError
from metrics.extras import require_extra

from .. import limits
from ..formats import refuse_other_formats
from ..formats.counting import check_lines
from ..formats.text import decode_records, peek, split_lines
from ..names import checked_name
from ..uploads import Upload
from ..wording import printable, quoted

_GML = "GML"
_PAJEK = "Pajek"
_ADJACENCY_LIST = "an adjacency list"
_SUFFIXES = {".gml": _GML, ".paj": _PAJEK, ".pajek": _PAJEK, ".adjlist": _ADJACENCY_LIST, ".adj": _ADJACENCY_LIST}
_START_BYTES = 4096
_SHOWN_CHARACTERS = 200
_GML_GRAPH = re.compile(r"^\s*graph\s*\[", re.MULTILINE)
# Many edge lists are named .net too, so Pajek is known by its first lines.
_PAJEK_START = re.compile(r"(?:\s|%.*+|\*network.*+)*+\*vertices\s", re.IGNORECASE)
_PAJEK_VERTEX = re.compile(r'(\d{1,9})(?:\s+(?:"([^"]*)"|(\S+)).*)?')


class Network(NamedTuple):
    """A graph as NetworkX read it."""

    format: str
    nodes: list[str]
    # Into `nodes`.
    pairs: list[tuple[int, int]]
    # For each pair, whatever the file has, or None.
    weights: list[Any]


def network_format(upload: Upload) -> str | None:
    """The file's format, if it is one of the three."""
    start = peek(upload, _START_BYTES)
    if _PAJEK_START.match(start):
        return _PAJEK
    return _GML if _GML_GRAPH.search(start) else _SUFFIXES.get(upload.suffix)


def read_network(upload: Upload, format: str) -> Network:
    """Nodes are named by their labels where each has its own, and else by their numbers."""
    require_extra("formats", f"{upload.name}: reading {format}")
    import networkx

    refuse_other_formats(upload)
    check_lines(upload, limits.MAX_ROWS)
    text = decode_records(upload)
    parse = {_GML: _parse_gml, _PAJEK: _parse_pajek, _ADJACENCY_LIST: _parse_adjacency_list}[format]
    try:
        graph = parse(upload.name, text)
    except InputError:
        raise
    except (networkx.NetworkXError, ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
        raise InputError(
            f"{upload.name}: this cannot be read as {format}: {printable(str(error)[:_SHOWN_CHARACTERS])}. "
            "Correct it, or save the graph as an edge list."
        ) from None
    limits.check_count(upload.name, len(graph), limits.MAX_NODES, "nodes")
    numbers = {node: number for number, node in enumerate(graph)}
    edges = list(graph.edges(data="weight"))
    pairs = [(numbers[source], numbers[target]) for source, target, _ in edges]
    return Network(format, _node_names(upload.name, graph), pairs, [weight for _, _, weight in edges])


def _node_names(file: str, graph: Any) -> list[str]:
    # igraph keeps names under "name".
    for attribute in ("label", "name"):
        labels = [label for _, label in graph.nodes(data=attribute)]
        if all(isinstance(label, str | int) and str(label).strip() for label in labels):
            names = [checked_name(str(label), "node", file) for label in labels]
            if len(set(names)) == len(names):
                return names
    names = [checked_name(str(node), "node", file) for node in graph]
    if len(set(names)) < len(names):
        raise InputError(f"{file}: two nodes have the same name, in different spellings. Spell them alike.")
    return names


def _parse_gml(file: str, text: str) -> Any:
    import networkx

    # NetworkX refuses a repeated edge, unless the file declares that it has some.
    declared = _GML_GRAPH.sub(r"\g<0> multigraph 1 ", text, count=1)
    return networkx.parse_gml(split_lines(declared), label=None)


def _parse_adjacency_list(file: str, text: str) -> Any:
    import networkx

    rows: list[list[str]] = []
    for number, line in enumerate(split_lines(text), 1):
        # Further down, a node may be called #tag.
        is_comment = line.startswith("# ") or (line.startswith("#") and not rows)
        cells = line.split()
        if is_comment or not cells:
            continue
        if cells[0].endswith(":") or any(mark in line for mark in ",;{"):
            raise InputError(
                f"{file}, line {number}: {quoted(line)} is no node followed by its neighbours. Put only spaces between "
                "the names, or save the graph as an edge list."
            )
        rows.append(cells)
    if len(rows) > 2 and all(len(cells) == len(rows) and set(cells) <= {"0", "1", "0.0", "1.0"} for cells in rows):
        raise InputError(f"{file}: this is an adjacency matrix, not a list. Save it as Matrix Market or an edge list.")
    # No text has a NUL character, so nothing more is taken for a comment.
    return networkx.parse_adjlist(map(" ".join, rows), comments="\0", create_using=networkx.MultiDiGraph)


def _parse_pajek(file: str, text: str) -> Any:
    """NetworkX gets the plainest form. It would take *Edgeslist for weighted edges, and merge nodes with one label."""
    import networkx

    size = 0
    section = ""
    labels = {}
    edges: list[str] = []
    for number, line in enumerate(map(str.strip, split_lines(text)), 1):
        where = f"{file}, line {number}"
        if not line or line.startswith("%") or line.lower().startswith("*network"):
            continue
        if line.startswith("*"):
            section = line.split()[0].lower()
            if section == "*vertices" and not size:
                size = _vertex_count(where, line)
            elif section not in ("*edges", "*arcs", "*edgeslist", "*arcslist"):
                raise InputError(
                    f"{where}: Pajek's {quoted(line)} is not read. Save one network, with *Edges or *Arcs."
                )
        elif section != "*vertices":
            edges += _pajek_edges(where, line, size, is_list=section.endswith("list"))
        elif vertex := _PAJEK_VERTEX.fullmatch(line):
            labels[_vertex(where, vertex[1], size)] = vertex[2] or vertex[3]
        else:
            raise InputError(f"{where}: {quoted(line)} is no vertex. Give its number, and then its label in quotes.")
    vertices = [f"{vertex} {vertex}" for vertex in range(1, size + 1)]
    graph = networkx.parse_pajek([f"*vertices {size}", *vertices, "*arcs", *edges])
    networkx.set_node_attributes(graph, labels, "label")
    return graph


def _vertex_count(where: str, line: str) -> int:
    count = re.match(r"\S+\s+(\d{1,18})\b", line)
    if not count:
        raise InputError(f"{where}: the number of vertices is missing. Write it after *Vertices.")
    limits.check_count(where, int(count[1]), limits.MAX_NODES, "nodes")
    return int(count[1])


def _pajek_edges(where: str, line: str, size: int, *, is_list: bool) -> Iterator[str]:
    first, *others = line.split()
    source = _vertex(where, first, size)
    if is_list:
        for target in others:
            yield f"{source} {_vertex(where, target, size)}"
    elif others:
        weight = [cell for cell in others[1:2] if re.fullmatch(r"[\w.+-]+", cell)]
        yield " ".join([source, _vertex(where, others[0], size), *weight])
    else:
        raise InputError(f"{where}: the edge has only one vertex. Give two.")


def _vertex(where: str, spelling: str, size: int) -> str:
    if not (re.fullmatch(r"[0-9]{1,9}", spelling) and 1 <= int(spelling) <= size):
        raise InputError(f"{where}: {quoted(spelling)} is not one of the vertices 1 to {size:,}. Correct it.")
    return str(int(spelling))
