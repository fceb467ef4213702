import json

import pytest

from evalhub.readers import read_items, read_references


def test_items_with_every_kind_of_column(write):
    rows = [
        {"id": 7, "source": "s", "references": ["a", "b"], "concepts": ["dog", "run"], "n": 3, "meta": {"x": [1.5]}},
        {"id": "007", "references": "c", "concepts": "cat, sit ,", "n": float("nan"), "meta": float("inf")},
        {"id": "z", "source": None, "references": [], "ok": True},
    ]
    items = read_items(write("items.jsonl", "\n".join(map(json.dumps, rows))))
    assert (items.ids, items.sources) == (["7", "007", "z"], ["s", "", ""])
    assert items.references.set_names == ["ref1", "ref2"]
    assert items.references.texts == [["a", "b"], ["c", ""], ["", ""]]
    assert items.keywords == [["dog", "run"], ["cat", "sit"], []]
    assert items.fields == [{"n": 3, "meta": {"x": [1.5]}}, {"n": None, "meta": "Infinity"}, {"ok": True}]
    assert "No reference for 1 item." in items.notes


def test_a_number_too_large_for_json_stays_text(write):
    assert read_items(write("items.json", '{"source": "s", "n": 1e999}')).fields == [{"n": "1e999"}]


def test_plain_text_items_are_numbered_sources(write):
    items = read_items(write("items.txt", "a\n\nb\n"))
    assert (items.ids, items.sources, items.references.texts) == (["1", "2", "3"], ["a", "", "b"], [[], [], []])


@pytest.mark.parametrize(
    ("content", "sets"),
    [
        ("source,Target\ns,a\n", {"ref1": "a"}),
        ("ref10,Reference 2,ref_a\nc,a,b\n", {"ref2": "a", "refA": "b", "ref10": "c"}),
        ("reference,reference2\na,b\n", {"ref1": "a", "ref2": "b"}),
        ('references\n"[""a"", ""b""]"\n', {"ref1": "a", "ref2": "b"}),
        ("references\n\"['a', 'b']\"\n", {"ref1": "a", "ref2": "b"}),
        ("references\n[sic] a\n", {"ref1": "[sic] a"}),
        ("reference\n['a']\n", {"ref1": "['a']"}),
        ("source,ref_id\ns,a\n", {}),
    ],
)
def test_reference_columns(write, content, sets):
    references = read_items(write("items.csv", content)).references
    assert (references.set_names, references.texts) == (list(sets), [list(sets.values())])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("i.csv", "id,source\n1,a\n1,b\n", 'line 3: the id "1" is repeated; it is also on line 2'),
        ("i.csv", "reference,target\na,b\n", '"reference", "target" could each be the reference'),
        ("i.csv", "ref1,reference1\na,b\n", "are both ref1"),
        ("i.csv", "references\n['a' 'b']\n", "looks like a list"),
        ("i.csv", "id,source,words\n1,a,1\nTotal,,1\n", 'line 3: the row "Total" looks like a summary'),
        ("i.csv", "a,b\nquestion,text\nc,d\n", "Add a header"),
        ("i.jsonl", '{"id": 1}\n{"source": "a"}', "line 2: the id is empty"),
        ("i.jsonl", '{"references": [["a"]]}', "is a list, not text"),
        ("i.jsonl", '{"meta": {"x": ["\\u0000"]}}', "NUL"),
        ("i.jsonl", '{"\\ud800": 1}', "surrogate"),
        ("i.jsonl", '{"meta": ' + "[" * 60 + "]" * 60 + "}", "nested over 50"),
    ],
)
def test_refusals(write, refusal, name, content, cause):
    assert cause in refusal(read_items, write(name, content))


def test_sources_come_from_one_file(write, refusal):
    path = write("a.txt", "a")
    assert "not both" in refusal(read_items, path, sources=path)
    assert "No items" in refusal(read_items)


def test_parallel_files(write):
    refs = [write("refB.txt", "a\nb\n"), write("human.de", "c\n\n")]
    items = read_items(refs=refs, sources=write("source.txt", "s\nt\n\n"))
    assert (items.ids, items.sources) == (["1", "2"], ["s", "t"])
    assert (items.references.set_names, items.references.texts) == (["refB", "human"], [["a", "c"], ["b", ""]])


def test_an_empty_last_reference_keeps_its_item(write):
    items = read_items(refs=[write("ref.txt", "a\n\n")])
    assert (items.sources, items.references.texts) == (["", ""], [["a"], [""]])


def test_parallel_files_with_ids_are_matched_by_them(write):
    sources = write("source.csv", "id,source,reference,topic\nx,s,hidden,1\ny,t,hidden,2\n")
    items = read_items(refs=[write("r.json", '{"y": "b", "x": "a"}')], sources=sources)
    assert (items.ids, items.references.texts) == (["x", "y"], [["a"], ["b"]])
    assert items.fields == [{"topic": "1"}, {"topic": "2"}]


def test_parallel_files_of_different_lengths_are_refused(write, refusal):
    message = refusal(read_items, refs=[write("ref.txt", "a\n")], sources=write("source.txt", "s\nt\n"))
    assert message.startswith("ref.txt, line 1: the file has 1 line, but source.txt has 2 items")


def test_references_for_an_existing_benchmark(write):
    files = [write("fixed.csv", "id,reference\ny,b\nx,\n"), write("more.json", '{"x": ["c", "d"], "y": ["e"]}')]
    references = read_references(files, ["x", "y"])
    assert references.set_names == ["fixed", "ref1", "ref2"]
    assert references.texts == [["", "c", "d"], ["b", "e", ""]]


def test_refused_references(write, refusal):
    assert 'missing: "y"' in refusal(read_references, [write("r.csv", "id,ref\nx,a\n")], ["x", "y"])
    assert '"r" is also in r.de' in refusal(read_references, [write("r.de", "a"), write("r.txt", "a")], ["x"])
    assert "no reference column" in refusal(read_references, [write("r.csv", "id,note\nx,a\n")], ["x"])
