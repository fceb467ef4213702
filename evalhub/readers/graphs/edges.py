"""Each format becomes lists of pairs, before anything is made of their direction or their repeats."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.errors import InputError

from .. import cells, limits
from ..formats.markup import markup_name
from ..names import clean_name, names
from ..numbers import is_number, numbers
from ..schemas import EDGES
from ..table import Table
from ..uploads import Upload, unzip
from ..wording import counted, listed, printable, quoted
from .lists import Columns, read_list
from .networks import Network, network_format, read_network

_OTHER_FORMATS = {
    ".mat": "MATLAB",
    **dict.fromkeys((".dot", ".gv"), "Graphviz"),
    **dict.fromkeys((".pkl", ".pickle", ".gpickle", ".pt"), "pickle"),
    **dict.fromkeys((".g6", ".s6"), "graph6"),
    ".gexf": "GEXF",
    ".npy": "dense NumPy",
}
_MATLAB_START = b"MATLAB 5.0 MAT-file"
_READ_FORMATS = "an edge list, an adjacency list (.adjlist), GraphML, GML, Pajek, Matrix Market or SciPy's sparse npz"
# What stands for a weight that is not known.
_NO_WEIGHT = {"", "-", "?", "na", "n/a", "nan", "null", "none", "inf", "-inf"}


@dataclass
class Pairs:
    """One graph's pairs of nodes as the file gives them, with any loops and repeats."""

    file: str
    nodes: list[str]
    # [pair, 2], into `nodes`.
    pairs: Ints
    # Where they are scored pairs, and not edges.
    scores: Floats | None = None
    system: str = ""
    # A matrix's nodes have only their order. Their names are made up.
    is_matrix: bool = False
    lines: Ints | None = None
    notes: list[str] = field(default_factory=list)

    def where(self, pair: int) -> str:
        """The file, and the pair's line if the format has lines."""
        return self.file if self.lines is None else f"{self.file}, line {self.lines[pair]}"


def read_pairs(upload: Upload, *, scored: bool = False) -> list[Pairs]:
    """One for each graph in the file. With `scored`, its weights are scores."""
    if upload.suffix in (".mtx", ".npz"):
        return [_from_matrix(upload, scored=scored)]
    markup = markup_name(upload)
    is_matlab = upload.start(len(_MATLAB_START)) == _MATLAB_START
    other = "MATLAB" if is_matlab else _OTHER_FORMATS.get(upload.suffix)
    if other:
        raise InputError(f"{upload.name}: this is a {other} file, which is not read. Save it as {_READ_FORMATS}.")
    if markup == "GraphML" or upload.suffix == ".graphml" or (upload.suffix == ".xml" and markup in (None, "XML")):
        return _from_graphml(upload)
    if markup:
        raise InputError(f"{upload.name}: this is {markup}, which is not read. Save it as {_READ_FORMATS}.")
    if format := network_format(upload):
        return [_from_network(upload.name, read_network(upload, format), scored=scored)]
    return _from_table(read_list(upload, EDGES, ("source", "target", "weight")), scored=scored)


def numbered(table: Table, *roles: str) -> tuple[list[str], Ints]:
    """The distinct names, and [row, role] into them."""
    columns = [table.column(role) for role in roles]
    spellings = [table.cells(each) if isinstance(table, Columns) else cells.texts(table, each) for each in columns]
    found: dict[str, int] = {}
    node_numbers: dict[str, int] = {}
    for own in spellings:
        for spelling in dict.fromkeys(own):
            node_numbers[spelling] = found.setdefault(clean_name(spelling), len(found))
    rows = np.array([np.fromiter(map(node_numbers.__getitem__, own), np.int64, len(own)) for own in spellings]).T
    limits.check_count(table.file, len(found), limits.MAX_NODES, "nodes")
    for name, number in found.items():
        if not 0 < len(name) <= limits.MAX_NAME_CHARACTERS:
            problem = f"{quoted(name)} is over {limits.MAX_NAME_CHARACTERS} characters" if name else "a name is empty"
            raise table.refusal(int((rows == number).any(1).argmax()), f"{problem}. Correct it, or remove the row.")
    return list(found), rows


def _values(table: Table, role: str) -> Floats:
    column = table.column(role)
    if not table.point_may_group:
        # The reader of typed numbers would take a minute over a few million.
        with suppress(TypeError, ValueError):
            values = np.array(table.cells(column), float)
            if np.isfinite(values).all():
                return values
    values = np.array(numbers(table, [column])[0], float)
    if np.isnan(values).any():
        raise table.refusal(int(np.isnan(values).argmax()), f"the {role} is missing. Fill it in, or remove the row.")
    return values


def _weights(table: Table, nodes: list[str]) -> Floats:
    """Only a weight of 0 matters, so one that cannot be read counts as 1."""
    spellings = table.cells(table.column("weight"))
    with suppress(TypeError, ValueError):
        return np.array(spellings, float)
    is_word = [_is_word(cell) for cell in spellings]
    # With no header, words in the third column may be the rest of a name, or the tail of a triple.
    if not table.has_header and 2 * sum(is_word) > len(is_word) and not all(map(str.isdecimal, nodes)):
        row = is_word.index(True)
        raise table.refusal(
            row,
            f"{quoted(spellings[row])} in the third column is not a finite number. Names with spaces need tabs or "
            "commas between them. If it is no part of a name, add a header such as: source, target, label.",
        )
    return np.array([0.0 if _is_zero(cell) else 1.0 for cell in spellings])


def _is_word(cell: Any) -> bool:
    return isinstance(cell, str) and cell.strip().lower() not in _NO_WEIGHT and not is_number(cell)


def _is_zero(weight: Any) -> bool:
    try:
        return float(str(weight).replace(",", ".")) == 0
    except ValueError:
        return False


def _from_network(file: str, network: Network, *, scored: bool) -> Pairs:
    pairs = np.array(network.pairs, np.int64).reshape(-1, 2)
    notes = [f"{file}: Read as {network.format}."]
    if scored:
        if not all(isinstance(weight, int | float) and abs(weight) < limits.MAX_SCORE for weight in network.weights):
            raise InputError(f"{file}: not every pair has a number as its weight, which is its score. Fill them in.")
        return Pairs(file, network.nodes, pairs, scores=np.array(network.weights, float), notes=notes)
    weights = np.array([0.0 if _is_zero(weight) else 1.0 for weight in network.weights])
    if any(weight is not None for weight in network.weights):
        notes.append(_about_weights(file, weights))
    return Pairs(file, network.nodes, pairs[weights != 0], notes=notes)


def _from_table(table: Table, *, scored: bool) -> list[Pairs]:
    nodes, pairs = numbered(table, "source", "target")
    lines = np.array(table.lines)
    notes = table.notes()
    role = "score" if "score" in table.roles or (scored and "weight" not in table.roles) else "weight"
    scored = scored or role == "score"
    if scored:
        values = _values(table, role)
    elif role in table.roles:
        values = _weights(table, nodes)
        notes.append(_about_weights(table.file, values))
    else:
        values = np.ones(len(pairs))
    groups = _rows_by_graph(table)
    found = []
    for (system, _), rows in groups.items():
        kept = slice(None) if scored else values[rows] != 0
        own_nodes = nodes
        own_pairs = pairs[rows][kept]
        if len(groups) > 1:
            used, own_pairs = np.unique(own_pairs, return_inverse=True)
            own_nodes = [nodes[number] for number in used]
        scores = values[rows] if scored else None
        found.append(Pairs(table.file, own_nodes, own_pairs, scores, system, lines=lines[rows][kept]))
    found[0].notes = notes
    return found


def _rows_by_graph(table: Table) -> Mapping[tuple[str, str], slice | list[int]]:
    """The rows of each system and sample."""
    if not table.roles.keys() & {"system", "sample"}:
        return {("", ""): slice(None)}
    systems = names(table, "system", optional=True)
    samples = names(table, "sample", optional=True)
    groups: dict[tuple[str, str], list[int]] = {}
    for row, key in enumerate(zip(systems, samples, strict=True)):
        groups.setdefault(key, []).append(row)
    limits.check_count(table.file, len(groups), limits.MAX_GRAPHS, "graphs")
    return groups


def _about_weights(file: str, weights: Floats) -> str:
    zeros = int((weights == 0).sum())
    if zeros:
        return f"{file}: Ignored the weights, and dropped {counted(zeros, 'pair')} of weight 0."
    return f"{file}: Ignored the weights."


def _sparse(upload: Upload) -> Any:
    from scipy import io as matrix_market
    from scipy import sparse

    if upload.suffix == ".mtx":
        # Its reader can run past the end of a file with no last line break.
        data = upload.data.removeprefix(b"\xef\xbb\xbf").strip() + b"\n"
        rows, _, entries = matrix_market.mminfo(io.BytesIO(data))[:3]
        limits.check_count(upload.name, entries, min(limits.MAX_ROWS, max(len(data), rows)), "entries")
        return sparse.coo_array(matrix_market.mmread(io.BytesIO(data.replace(b"\0", b"?"))))
    # NetGAN's files put adj_ before SciPy's names.
    members = {path.stem.removeprefix("adj_"): data for path, data in unzip(upload)}

    if "shape" not in members:
        raise InputError(
            f"{upload.name}: it holds {listed(members)}, and no sparse matrix. NetGAN's own files hold a pickle, which "
            "is not read because it can run code. Load the matrix in Python, and save it with scipy.sparse.save_npz."
        )

    def array(name: str) -> Any:
        return np.load(io.BytesIO(members[name]), allow_pickle=False)

    shape = tuple(array("shape"))
    layout = array("format").astype(str).item() if "format" in members else "csr"
    limits.check_count(upload.name, max(shape), limits.MAX_NODES, "nodes")
    if layout == "coo":
        return sparse.coo_array((array("data"), (array("row"), array("col"))), shape)
    kind: Any = {"csr": sparse.csr_array, "csc": sparse.csc_array}[layout]
    matrix = kind((array("data"), array("indices"), array("indptr")), shape)
    matrix.check_format()
    return matrix.tocoo()


def _from_matrix(upload: Upload, *, scored: bool) -> Pairs:
    is_matrix_market = upload.suffix == ".mtx"
    kind = "Matrix Market" if is_matrix_market else "SciPy's sparse npz (CSR, CSC or COO)"
    first = 1 if is_matrix_market else 0
    try:
        matrix = _sparse(upload)
        values = matrix.data.astype(float, casting="same_kind")
    except InputError:
        raise
    except (
        ValueError,
        TypeError,
        KeyError,
        EOFError,
        OverflowError,
        MemoryError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"{upload.name}: this cannot be read as {kind}: {printable(str(error))[:200]}") from None
    if len(set(matrix.shape)) > 1 or not np.isfinite(values).all():
        raise InputError(f"{upload.name}: the matrix must be square, and hold finite numbers.")
    size = matrix.shape[0]
    limits.check_count(upload.name, size, limits.MAX_NODES, "nodes")
    notes = [f"{upload.name}: Read as {kind}, with the nodes numbered from {first}."]
    pairs = np.stack([matrix.row, matrix.col], 1).astype(np.int64)
    nodes = [str(number) for number in range(first, first + size)]
    if scored:
        return Pairs(upload.name, nodes, pairs, scores=values, is_matrix=True, notes=notes)
    if (values != 1).any():
        notes.append(_about_weights(upload.name, values))
    return Pairs(upload.name, nodes, pairs[values != 0], is_matrix=True, notes=notes)


def _from_graphml(upload: Upload) -> list[Pairs]:
    from lxml import etree

    found: list[Pairs] = []
    ids: dict[str, int] = {}
    labels: dict[int, str] = {}
    ends: list[int] = []
    name_keys: set[str | None] = set()
    events = etree.iterparse(
        io.BytesIO(upload.data),
        tag=["{*}key", "{*}node", "{*}edge", "{*}hyperedge", "{*}graph"],
        resolve_entities=False,
    )
    try:
        for _, element in events:
            tag = element.tag.rpartition("}")[2]
            parent = element.getparent()
            if tag == "key":
                if element.get("attr.name") == "name":
                    name_keys.add(element.get("id"))
            elif tag == "graph" and parent is not None and parent.getparent() is None:
                # igraph numbers the ids, and keeps the names as data.
                named = len(set(labels.values())) == len(ids) and all(re.fullmatch(r"n\d+", each) for each in ids)
                nodes = [labels[at] for at in ids.values()] if named else list(ids)
                found.append(Pairs(upload.name, nodes, np.array(ends, np.int64).reshape(-1, 2)))
                limits.check_count(upload.name, len(ids), limits.MAX_NODES, "nodes")
                limits.check_count(upload.name, len(found), limits.MAX_GRAPHS, "graphs")
                ids.clear()
                labels.clear()
                ends.clear()
            else:
                id_attributes = ["id"] if tag == "node" else ["source", "target"]
                given = [clean_name(element.get(attribute, "")) for attribute in id_attributes]
                if parent is None or not all(0 < len(each) <= limits.MAX_NAME_CHARACTERS for each in given):
                    raise InputError(
                        f"{upload.name}, line {element.sourceline}: this <{tag}> cannot be read. A graph needs plain "
                        f"nodes and edges, with ids of up to {limits.MAX_NAME_CHARACTERS} characters."
                    )
                own = [ids.setdefault(each, len(ids)) for each in given]
                if tag == "edge":
                    ends += own
                else:
                    for data in element:
                        if data.get("key") in name_keys and data.text:
                            labels[own[0]] = clean_name(data.text)
                # The tree would take many times the file's size.
                element.clear()
                while element.getprevious() is not None:
                    del parent[0]
    except etree.XMLSyntaxError as error:
        raise InputError(f"{upload.name}: the XML is damaged: {printable(str(error))}") from None
    if not found:
        raise InputError(f"{upload.name}: there is no <graph> in it. Give a GraphML file.")
    found[0].notes = [f"{upload.name}: Read as GraphML. Ignored any weights."]
    return found
