import pytest

from evalhub.readers import read_items, read_outputs, read_references

XML = """<?xml version="1.0" encoding="utf-8"?>
<dataset id="d"><collection id="general">
<doc id="news.1" origlang="de">
<src lang="de"><p><seg id="1">eins</seg><seg id="2">zwei</seg></p></src>
<ref lang="en" translator="A"><p><seg id="1">one</seg><seg id="2">two &amp; a<!-- c --> half</seg></p></ref>
<ref lang="en" translator="B"><p><seg id="2">2</seg></p></ref>
<hyp lang="en" system="S"><p><seg id="2"/><seg id="1"> an</seg></p></hyp>
</doc>
<doc id="news.2" origlang="de">
<src lang="de"><p><seg id="1">drei</seg></p></src>
<ref lang="en" translator="A"><p><seg id="1">three</seg></p></ref>
<hyp lang="en" system="S"><p><seg id="1">tree</seg></p></hyp>
</doc>
</collection></dataset>"""
IDS = ["1", "2", "3"]


def test_one_file_gives_items_references_and_outputs(write, texts):
    path = write("wmt.xml", XML)
    items = read_items(path)
    assert (items.ids, items.sources, items.language) == (IDS, ["eins", "zwei", "drei"], "en")
    assert [fields["doc"] for fields in items.fields] == ["news.1", "news.1", "news.2"]
    for references in (items.references, read_references([path], IDS)):
        assert references.set_names == ["refA", "refB"]
        assert references.texts == [["one", ""], ["two & a half", "2"], ["three", ""]]
    assert texts(path, IDS) == texts(path, None) == [" an", "", "tree"]
    assert read_outputs([path], IDS).systems[0].name == "S"


def test_a_missing_segment_needs_partial(write, texts, refusal):
    path = write("wmt.xml", XML.replace('<seg id="2"/>', ""))
    assert 'missing for system "S": "2"' in refusal(texts, path, IDS)
    assert texts(path, IDS, partial=True) == [" an", None, "tree"]


def test_another_test_set_is_refused_even_if_partial(write, texts, refusal):
    assert "has 3 source segments" in refusal(texts, write("wmt.xml", XML), [*IDS, "4"], partial=True)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("&amp;", "&", "line 5: this is not valid XML"),
        ("tree", "a <b>tree</b>", "line 12: the <seg> holds a tag"),
        ('<seg id="2"/>', '<seg id="9"/>', 'line 7: the segment "9" is not in the <src>'),
        ('<seg id="2"/>', '<seg id="1"/>', "line 7: the <seg> has no id, or a repeated one"),
        (' system="S"', "", "line 7: the system is empty"),
        ("<dataset", '<!DOCTYPE dataset [<!ENTITY e "text">]><dataset', "declares entities"),
        ("doc", "item", "no <doc> has segments"),
        ("src", "source", "has 0 <src>"),
        ('"en" system="S"><p><seg id="1">', '"cs" system="S"><p><seg id="1">', 'into "cs", "en"'),
    ],
)
def test_refusals(write, texts, refusal, old, new, cause):
    assert cause in refusal(texts, write("wmt.xml", XML.replace(old, new)), IDS)


def test_an_external_entity_is_not_loaded(write, refusal):
    doctype = f'<!DOCTYPE dataset [<!ENTITY e SYSTEM "{write("other.txt", "text").as_uri()}">]><dataset'
    path = write("wmt.xml", XML.replace("<dataset", doctype).replace("eins", "&e;"))
    assert "declares entities" in refusal(read_items, path)


def test_documents_in_another_order_are_matched_by_their_sources(write):
    (system,) = read_outputs([write("wmt.xml", XML)], IDS, sources=["drei", "eins", "zwei"]).systems
    assert system.samples[""] == ["tree", " an", ""]
