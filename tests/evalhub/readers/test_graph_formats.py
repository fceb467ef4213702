"""GML, Pajek and adjacency lists, graph formats that are not read, and edge lists with a line of counts."""

import io
import random

import igraph
import networkx as nx
import numpy as np
import pytest

from evalhub.readers.graphs import read_graph_systems, read_graphs
from metrics.errors import InputError

EDGES = {("Ada", "Bo"), ("Bo", "Cy"), ("Ada", "Di")}
PAJEK = '% made by hand\n*Network n\n*Vertices 4\n1 "Ada" 0.1 0.2\n2 Bo\n3 "Cy"\n4 "Di"\n'
FILES = [
    ("g.gml", "\n".join(nx.generate_gml(nx.Graph(sorted(EDGES))))),
    ("g.net", "\n".join(nx.generate_pajek(nx.Graph(sorted(EDGES))))),
    ("g.adjlist", "#script.py\n# GMT\n" + "\n".join(nx.generate_adjlist(nx.Graph(sorted(EDGES))))),
    ("g.net", PAJEK + "*Edgeslist\n1 2 4\n*Arcslist\n3 2\n"),
    ("g.net", PAJEK + '*Arcs :1 "likes"\n1 2 2.5 c Red\n*Edges\n2 3\n4 1\n3 4 0\n'),
    ("g.net", "Ada Bo\nBo Cy\nDi Ada\n"),
    ("g.txt", "\n".join(nx.generate_gml(nx.MultiGraph(sorted(EDGES) * 2))).replace("multigraph 1", "")),
    ("g.txt", "\n".join(nx.generate_graphml(nx.Graph(sorted(EDGES))))),
]


def edges_of(file):
    (named,) = read_graphs(file, [])
    return {tuple(sorted(named.nodes[node] for node in edge)) for edge in named.graph.edges}


@pytest.mark.parametrize(("name", "content"), FILES, ids=range(len(FILES)))
def test_each_format_gives_the_same_graph(write, name, content):
    assert edges_of(write(name, content)) == EDGES


def test_what_igraph_writes(tmp_path):
    graph = igraph.Graph.TupleList(EDGES)
    graph.write_gml(str(tmp_path / "g.gml"))
    graph.vs["id"] = graph.vs["name"]
    graph.write_pajek(str(tmp_path / "g.net"))
    assert edges_of(tmp_path / "g.gml") == edges_of(tmp_path / "g.net") == EDGES


def test_nodes_without_labels_of_their_own_keep_their_numbers(write):
    gml = "graph\n[\n node [ id 7 ]\n node [ id 8 ]\n node [ id 9 ]\n edge [ source 7 target 8 ]\n]\n"
    assert read_graphs(write("g.gml", gml), [])[0].nodes == ["7", "8", "9"]
    assert edges_of(write("g.net", "*Vertices 3\n*Edges\n1 2\n2 3\n")) == {("1", "2"), ("2", "3")}
    assert edges_of(write("g.net", "*Vertices 3\n1 a\n2 a\n3 b\n*Edges\n1 2\n2 3\n")) == {("1", "2"), ("2", "3")}


def test_weights_are_scores_in_a_file_of_scores(write):
    (reference,) = read_graphs(write("g.txt", "Ada Bo\nCy Di\n"), [])
    [system] = read_graph_systems([write("s.scores.net", PAJEK + "*Edges\n1 2 0.25\n")], reference, [])
    assert system.scored[1].tolist() == [0.25]
    with pytest.raises(InputError, match="not every pair has a number"):
        read_graph_systems([write("s.scores.net", PAJEK + "*Edges\n1 2\n")], reference, [])


def pickled_npz():
    np.savez(file := io.BytesIO(), {"_A_obs": 1})
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.mat", b"MATLAB 5.0 MAT-file \xff\0", "a MATLAB file.*GraphML, GML, Pajek"),
        ("g.bin", b"MATLAB 5.0 MAT-file \xff\0", "a MATLAB file"),
        ("g.xml", '<?xml version="1.0"?>\n<gexf version="1.2">\n</gexf>', "this is GEXF.*GraphML"),
        ("g.npz", pickled_npz(), "NetGAN's own files hold a pickle.*save_npz"),
        ("g.gml", "graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "as GML: .*undefined target"),
        ("g.net", PAJEK + "*Edges\n1 5\n", 'line 9: "5" is not one of the vertices 1 to 4'),
        ("g.net", PAJEK + "*Matrix\n0 1 0 0\n", 'line 8: Pajek\'s "\\*Matrix" is not read'),
        ("g.net", "*Vertices 9000000000\n", "limit of 2,000,000"),
        ("g.adjlist", "a: b, c\n", "line 1: .* only spaces"),
        ("g.adj", "0 1 1\n1 0 0\n1 0 0\n", "an adjacency matrix"),
        ("g.txt", "a b\nb c d e\n", "name it .adjlist"),
        ("g.txt", "3 2\n1 2\n2 3\n", 'line 1: "3 2" could be an edge, or the numbers'),
        ("g.tsv", "Ada\tlikes\tBo\nBo\tlikes\tCy\n", "line 1: .* third column"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 10 else "",
)
def test_refusals_name_the_format_or_the_line(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_graphs(write(name, content), [])


@pytest.mark.parametrize(("counts", "weight"), [("4 5", ""), ("4 4 5", ""), ("4 5", " 0.5"), ("4 4 5", " 2")])
def test_a_line_of_counts_is_no_edge(write, counts, weight):
    edges = "".join(f"{pair}{weight}\n" for pair in ("1 2", "2 3", "3 4", "4 1", "1 3"))
    (named,) = read_graphs(write("g.txt", f"{counts}\n{edges}"), notes := [])
    assert (named.nodes, len(named.graph)) == (["1", "2", "3", "4"], 5)
    assert any("as the numbers of nodes and edges" in note for note in notes)


@pytest.mark.parametrize("start", ["4 5\n", "1 2\n", "source target\n3 2\n"])
def test_a_first_edge_stays_one(write, start):
    assert len(edges_of(write("g.txt", start + "7 8\n8 9\n"))) == 3


@pytest.mark.parametrize(
    "content", ["source,target,weight\n1,2,high\n2,3,\n1,3,0\n", "1 2 NA\n2 3 2\n1 3 0\n", "1 2 x\n2 3 y\n"]
)
def test_a_weight_that_cannot_be_read_is_ignored(write, content):
    assert edges_of(write("g.txt", content)) == {("1", "2"), ("2", "3")}


def test_damaged_files_are_read_or_refused(write):
    rng = random.Random(0)
    pieces = [
        "",
        '"',
        "'",
        "\n",
        "[",
        "]",
        "*",
        "-1",
        "0",
        "9" * 5000,
        " id ",
        " label [ a 1 ] ",
        "²",
        "&#xd800;",
        "\\",
    ]
    refused = 0
    for _ in range(600):
        name, content = rng.choice(FILES[:7])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content))
            content = content[:at] + rng.choice(pieces) + content[at + rng.randint(0, 4) :]
        try:
            read_graphs(write(name, content), [])
        except InputError as error:
            assert str(error).startswith(name) and str(error).isprintable()
            refused += 1
    assert 0 < refused < 600
