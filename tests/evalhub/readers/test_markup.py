"""Markup and JSON are never scored as lines of text, and text that only holds tags or braces still is."""

import json

import pytest

from evalhub.readers import Caution, ColumnMapping, read_items, read_outputs

PROLOG = '<?xml version="1.0" encoding="UTF-8"?>\n'
DOCUMENTS = [
    ("XLIFF", PROLOG + '<xliff version="1.2">\n<file><target>a</target></file>\n</xliff>\n'),
    ("TMX", PROLOG + '<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<!-- a > b -->\n<tmx version="1.4"><body/></tmx>'),
    ("SGML", '<tstset setid="t" trglang="de">\n<doc docid="d">\n<seg id="1">a & b</seg>\n</doc>\n</tstset>\n'),
    ("SGML", '<seg id="1">a</seg>\n<seg id="2">b</seg>\n'),
    ("HTML", "<!doctype html>\n<html lang=en>\n<p>Not found\n"),
    ("XML", PROLOG + "<texts><text>a</text>\n</texts>"),
    ("XML", "<texts>\n  <text>a</text>\n  <text>b</text>\n</texts>\n"),
]
ROWS = [{"id": 2, "output": "b"}, {"id": 1, "output": "a"}]


@pytest.mark.parametrize(("format", "content"), DOCUMENTS)
@pytest.mark.parametrize(("name", "encoding"), [("s.txt", "utf-8"), ("s.de", "utf-16"), ("s.tsv", "utf-8-sig")])
def test_markup_is_refused_by_name(write, texts, refusal, format, content, name, encoding):
    assert f"{name}: this is {format}, " in refusal(texts, write(name, content.encode(encoding)), None)


def test_the_extension_and_the_root_name_it_too(write, texts, refusal):
    assert "this is XLIFF" in refusal(texts, write("s.xlf", "a\nb\n"))
    assert "this is TMX" in refusal(texts, write("s.xml", DOCUMENTS[1][1]))


@pytest.mark.parametrize("name", ["s.txt", "s.out", "s.csv"])
@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(json.dumps, ROWS)),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        json.dumps(["a", "b"], indent=0),
        json.dumps({"2": "b", "1": "a"}),
        json.dumps([row | {"log": "x" * 50_000} for row in ROWS]),
        '<dataset>\n<doc><src><seg id="1">x</seg><seg id="2">y</seg></src>\n'
        '<hyp system="s"><seg id="1">a</seg><seg id="2">b</seg></hyp></doc></dataset>',
    ],
    ids=range(7),
)
def test_json_and_wmt_xml_are_read_under_any_name(write, texts, name, content):
    assert texts(write(name, content)) == ["a", "b"]


@pytest.mark.parametrize("content", ['[\n  "a",\n  "b",\n]', '{"output": "a"}\n{"output": "b"}\n{"outp'])
def test_damaged_json_is_no_text(write, texts, refusal, content):
    assert "not valid JSON" in refusal(texts, write("s.txt", content), None)


@pytest.mark.parametrize(
    "lines",
    [
        ["<b>Hello</b> there", "Press <g id='1'>Save</g>"],
        ["<p><b>a</b> <i>b</i> <i>c</i></p>", "<p>d</p>"],
        ["<html><p>a</p></html>", "<html><p>b</p></html>"],
        ["<unk>", "<unk> b"],
        ["<s> a", "<s> b </s>"],
        ["<t> a </t> <t> b </t>"],
        ["<html> starts a page.", "It ends with another tag."],
        ["{name} is here", "{0} files"],
        ["[1] Smith", "[2]"],
        ['["Hello"] he said', "Fine."],
        ['{"a": 1}', "That is JSON."],
        ['"a"', '"b"'],
        ["[", "b"],
    ],
)
def test_text_with_tags_or_braces_stays_text(write, texts, lines):
    assert texts(write("s.txt", "\n".join(lines)), None) == lines


def test_answers_in_json_are_not_silently_cut_down_to_one_key(write):
    path = write("s.txt", '{"answer": "a", "sure": true}\n{"answer": "b", "sure": false}\n')
    [caution] = [note for note in read_outputs([path], None).notes if isinstance(note, Caution)]
    assert "--fill format=lines" in caution


@pytest.mark.parametrize("line", ['{"name": "f", "args": [1]}', '["a", "b"]', '{"output": {"a": 1}}'])
def test_a_refusal_of_json_in_a_text_file_says_how_to_take_its_lines(write, texts, refusal, line):
    assert "--fill format=lines" in refusal(texts, write("s.txt", f"{line}\n{line}\n"))


@pytest.mark.parametrize("count", [1, 30_000])
@pytest.mark.parametrize("line", ['{"answer": "a", "sure": true}', '["a", "b"]', "<html><p>Hello</p></html>"])
def test_lines_are_texts_if_the_user_says_so(write, texts, line, count):
    mapping = ColumnMapping.from_json(ColumnMapping.parse(fills=["format=lines"]).to_json())
    path = write("s.txt", f"{line}\n" * count)
    assert texts(path, None, mapping=mapping) == [line] * count
    items = read_items(write("i.jsonl", '{"source": "x"}\n' * count), refs=[path], mapping=mapping)
    assert list(items.sources) == ["x"] * count
