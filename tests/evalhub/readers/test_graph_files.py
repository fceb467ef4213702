import io

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import io as matrix_market
from scipy import sparse

from evalhub.readers import Caution
from evalhub.readers.graphs import read_classes, read_graph_systems, read_graphs
from metrics.errors import InputError
from metrics.graph.splits import HeldOut

EDGES = {("007", "7"), ("7", "NA"), ("#tag", "NA"), ("NA", "猫")}
ROWS = "007{0}7\n7{0}NA\nNA{0}#tag\n猫{0}NA\n"
MATRIX = sparse.csr_array(([1.0, 2, 0, 1], ([0, 1, 0, 3], [1, 2, 2, 3])), (5, 5))


def edges_of(file):
    (named,) = read_graphs(file, [])
    return {tuple(sorted(named.nodes[node] for node in edge)) for edge in named.graph.edges}


def saved(save, *arguments, **options):
    save(buffer := io.BytesIO(), *arguments, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.txt", ROWS.format("  ")),
        ("g.txt", "# Directed graph\n# FromNodeId\tToNodeId\n" + ROWS.format("\t")),
        ("g.edges", "% sym\n" + ROWS.format(" ").replace("\n", " 1.5\n") + "007 NA 0\n"),
        ("g.edgelist", ROWS.format(" ").replace("\n", " {'weight': 2}\n")),
        ("g.csv", ROWS.format(",")),
        ("g.csv", "\ufeffMy graph\r\n\r\nSource;Target;\r\n" + ROWS.format(";").replace("\n", ";\r\n") + ";;\r\n"),
        ("g.csv", '"","from","to"\n' + "".join(f'"{at}","{a}","{b}"\n' for at, (a, b) in enumerate(sorted(EDGES)))),
        ("g.tsv", "src\tdst\n" + ROWS.format("\t") * 2 + "7\t007\n7\t7\n"),
        ("g.jsonl", "".join(f'{{"source": "{a}", "target": "{b}"}}\n' for a, b in sorted(EDGES))),
        ("g.graphml", "\n".join(nx.generate_graphml(nx.DiGraph(sorted(EDGES))))),
    ],
)
def test_each_way_of_saving_gives_the_same_graph(write, name, content):
    assert edges_of(write(name, content)) == EDGES


def test_igraphs_names_unknown_headings_and_spaces_in_names(write, tmp_path):
    igraph.Graph.TupleList(EDGES).write_graphml(str(tmp_path / "g.graphml"))
    assert edges_of(tmp_path / "g.graphml") == EDGES
    assert edges_of(write("g.csv", "citing,cited\n1,2\n2,3\n")) == {("1", "2"), ("2", "3")}
    assert edges_of(write("g.csv", 'New York,"Paris, Texas"\n')) == {("New York", "Paris, Texas")}
    assert edges_of(write("g.txt", "a b\nu v\n")) == {("a", "b"), ("u", "v")}


def test_the_notes_say_what_was_done(write):
    read_graphs(write("g.txt", "a b\nb a\na b\na a\nb c\n"), notes := [])
    assert [note[7:] for note in notes[-3:]] == [
        "Dropped 1 self-loop.",
        "Dropped 1 repeated edge.",
        "Merged the two directions of 1 edge.",
    ]


def test_a_likely_slip_gets_a_warning(write):
    read_graphs(write("g.csv", "citing,cited\nAda,Cy\nCY,Ada\n"), notes := [])
    header, alike = (note for note in notes if isinstance(note, Caution))
    assert '"citing", "cited", as data' in header and "look alike" in alike


def test_matrices_keep_their_own_numbers_and_as_outputs_follow_the_nodes_order(write):
    files = {f"{layout}.npz": saved(sparse.save_npz, MATRIX.asformat(layout)) for layout in ("csr", "csc", "coo")}
    assert [edges_of(write(*file)) for file in files.items()] == [{("0", "1"), ("1", "2")}] * 3
    market = write("m.mtx", saved(matrix_market.mmwrite, MATRIX))
    assert edges_of(market) == {("1", "2"), ("2", "3")}
    (reference,) = read_graphs(write("g.txt", "10 9\n0 b\nb a\n"), [])
    assert reference.nodes == ["0", "9", "10", "a", "b"]
    assert read_graph_systems([market], reference, [])[0].graphs[0].edges.tolist() == [[0, 1], [1, 2]]


def test_systems_samples_and_scores(write):
    (reference,) = read_graphs(write("g.txt", "a b\nb c\nc @d\n"), [])
    files = [
        write("one.edges.csv", "source,target,sample\na,b,1\na,c,2\nb,'@d,2\n"),
        write("one.scores.txt", "a b 1\nb a 3\nc a -5\nc a -5\nx a 9\n"),
        write("two.csv", "source;target;score\na;b;0,5\n"),
    ]
    one, two = read_graph_systems(files, reference, [], dropped=["x"])
    assert (one.name, list(map(len, one.graphs)), two.name, two.graphs) == ("one.edges", [1, 2], "two", [])
    held_out = HeldOut(np.array([[2, 1], [1, 3]]), np.array([[0, 1], [2, 3]]))
    assert one.scores_of(held_out, 4).tolist() == [[2, -5], [-np.inf, -np.inf]]
    assert two.scores_of(held_out, 4)[0, 0] == 0.5
    assert len(read_graph_systems([files[0], write("more.txt", "a b\n")], reference, [], system="all")[0].graphs) == 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.txt", "a b\nb c d e f\n", "line 2.*5 cells"),
        ("g.txt", "New York Boston\n", "not a finite number"),
        ("g.csv", "source,target\na,b\na,\n", "line 3: a name is empty"),
        ("g.csv", "source,target\na,b\nsource,target\n", "line 3: the header appears again"),
        ("g.csv", "source,target\na,b\nb,z\n", 'line 3: the graph has no node "z"'),
        ("g.csv", "source,target,score\na,b,1\na,b,2\n", "line 3: this pair already has another score"),
        ("g.csv", "source,target,score\na,b,nan\n", "line 2"),
        ("g.npz", saved(np.savez, format=np.array(["csr"], object), shape=[3, 3]), "allow_pickle"),
        (
            "g.npz",
            saved(np.savez, format="csr", shape=[3, 3], data=[1], indices=[99], indptr=[0, 1, 1, 1]),
            "indices must be",
        ),
        ("g.npz", saved(sparse.save_npz, MATRIX), "has 5 rows, and the graph 3 nodes"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 99999999999\n", "limit"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n3 2 1\n1 1 1\n", "square"),
        ("g.graphml", "<graphml><graph><hyperedge/></graph></graphml>", "<hyperedge> cannot be read"),
        ("g.graphml", "<graphml><graph>", "damaged"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,
)
def test_what_cannot_be_read_is_refused(write, name, content, message):
    (reference,) = read_graphs(write("reference.txt", "a b\nb c\n"), [])
    with pytest.raises(InputError, match=message):
        read_graph_systems([write(name, content)], reference, [])


def test_every_node_needs_one_class(write):
    assert read_classes(write("c.txt", "b x\na y\nz y\n"), ["a", "b"], []).tolist() == [1, 0]
    for content, message in [
        ("node,label\na,x\n", 'no class is given for "b"'),
        ("a x\nb x\na y\n", "line 3.*second class"),
    ]:
        with pytest.raises(InputError, match=message):
            read_classes(write("c.csv", content), ["a", "b"], [])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.data())
def test_a_damaged_file_is_read_or_refused(write, data):
    samples = {
        "g.csv": b"source,target,weight,sample\n" + ROWS.format(",").replace("\n", ",1,2\n").encode(),
        "g.txt": ROWS.format(" ").encode(),
        "g.mtx": saved(matrix_market.mmwrite, MATRIX),
        "g.npz": saved(sparse.save_npz, MATRIX, compressed=False),
        "g.graphml": "\n".join(nx.generate_graphml(nx.Graph(sorted(EDGES)))).encode(),
    }
    content = bytearray(samples[name := data.draw(st.sampled_from(list(samples)))])
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(content)))
        content[at : at + data.draw(st.integers(0, 9))] = data.draw(
            st.sampled_from([b"", b'"', b"\n", b",", b" ", b"-1", b"9" * 30, b"\xff", b"\0", b"<", b"#", b"\r"])
        )
    try:
        assert all(len(each.graph) for each in read_graphs(write(name, bytes(content)), []))
    except InputError as error:
        assert str(error).startswith(name)
