"""Plain text, CSV, TSV and JSON, read as outputs."""

import json

import pytest

from evalhub.readers import read_outputs

SAME_AS_CLEAN = [
    ("s.txt", "a\nb\n"),
    ("s.de", "a\nb"),
    ("s.hyp", "\ufeffa\r\nb\r\n"),
    ("s.txt", "a\nb\n\n \n"),
    ("s.txt", "a\nb\n".encode("utf-16")),
    ("s.CSV", "id,output\n1,a\n2,b\n"),
    ("s.csv", "\ufeff ID ;Prediction\r\n2;b\r\n\r\n1;a\r\n;\r\n"),
    ("s.csv", "id,output\r1,a\r2,b\r"),
    ("s.csv", "Results of run 3\n\nItem ID,hypothesis\n1,a\n2,b\n"),
    ("s.csv", "Model,ours\nDate,today\n\nid,output\n1,a\n2,b\n"),
    ("s.csv", 'A "title\nid,output\n1,a\n2,b\n'),
    ("s.csv", "sep=;\nid;output\n1;a\n2;b\n"),
    ("s.csv", 'id, output\n1, a\n2, "b"\n'),
    ("s.csv", "id,output,\n1,a,\n2,b,\n"),
    ("s.csv", "id,output\n1,a,\n2,b,\n"),
    ("s.csv", ",id,output\n0,1,a\n1,2,b\n"),
    ("s.csv", "id\toutput\n1\ta\n2\tb\n"),
    ("s.csv", "output\na\nb\n\n"),
    ("s.csv", "id,target\n1,a\n2,b\n"),
    ("s.csv", "id,target,output\n1,x,a\n2,y,b\n"),
    ("s.tsv", '"id"\t"output"\n"1"\t"a"\n"2"\t"b"\n'),
    ("s.json", '["a", "b"]'),
    ("s.json", '{"2": "b", "1": "a"}'),
    ("s.json", '{"2": {"output": "b"}, "1": {"output": "a"}}'),
    ("s.json", '[{"id": 2, "output": "b"}, {"output": "a", "id": "1"}]'),
    ("s.json", '{"data": [{"output": "a"}, {"output": "b"}]}'),
    ("s.json", '{"version": 3, "data": ["a", "b"]}'),
    ("s.json", '{"predictions": {"1": "a", "2": "b"}}'),
    ("s.json", '{"output": "a"}\n{"output": "b"}\n'),
    ("s.jsonl", '{"id": 1, "output": "a"}\r\n\r\n{"id": 2, "output": "b"}'),
    ("s.jsonl", '"a"\r"b"\r'),
    ("s.jsonl", '[\n"a",\n"b"\n]'),
    ("s.jsonl", '{"data": ["a", "b"]}'),
]


@pytest.mark.parametrize(("name", "content"), SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_like_a_clean_one(write, texts, name, content):
    assert texts(write(name, content)) == ["a", "b"]


@pytest.mark.parametrize("text", ["NA", "null", "007", "1e3", " padded ", "", 'say "hi"', '"hi"', '"open', "e\u0301"])
def test_text_stays_as_written(write, texts, text):
    doubled = text.replace('"', '""')
    files = {
        "s.txt": f"{text}\nb\n",
        "s.tsv": f"id\toutput\n1\t{text}\n2\tb\n",
        "s.csv": f'id,output\n1,"{doubled}"\n2,b\n',
        "s.json": json.dumps([text, "b"]),
    }
    assert [texts(write(*file)) for file in files.items()] == [[text, "b"]] * 4


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("s.txt", "a\u2028b\x85c\fd\re\nf\n", ["a\u2028b\x85c\fd\re", "f"]),
        ("s.txt", "a\n\n", ["a", ""]),
        ("s.csv", "output\n\nb\n", ["", "b"]),
        ("s.csv", 'id,output\n1,"a\r\nb, c"\n2,\n', ["a\r\nb, c", ""]),
        ("s.csv", "id,output\n1,a;b;c\n2,d;e;f\n", ["a;b;c", "d;e;f"]),
        ("s.csv", "output\ntext\nid\n", ["text", "id"]),
        ("s.tsv", 'id\toutput\n1\t"Go, he said.\n2\tNow."\n', ['"Go, he said.', 'Now."']),
        ("s.tsv", 'id\toutput\n1\t"say ""hi"""\n2\tb\n', ['say "hi"', "b"]),
        ("s.tsv", 'id\toutput\n1\t"a\nb"\n2\t"c\td"\n', ["a\nb", "c\td"]),
        ("s.json", "[1e3, 1.50]", ["1e3", "1.50"]),
        ("s.jsonl", '{"output": true}\n{"output": "a\u2028\\ud83d\\ude00"}', ["true", "a\u2028😀"]),
    ],
)
def test_texts_that_are_easy_to_misread(write, texts, name, content, expected):
    found = texts(write(name, content))
    assert found == expected
    assert {type(text) for text in found} == {str}


REFUSED = [
    ("s.txt", "a\nbär\n".encode("latin-1"), "s.txt, line 2: the text is not valid UTF-8. Save the file as UTF-8."),
    ("s.txt", b"\xef\xbb\xbfa\n\xff\n", "line 2: the text is not valid UTF-8"),
    ("s.txt", "a\nb\0\n", "line 2: there is a NUL"),
    ("s.txt", "", "the file is empty"),
    ("s.txt", "a\rb\r", "end in CR alone"),
    ("s.csv", "1,a\n2,b\n", "Add a header"),
    ("s.csv", "id,output\n", "no rows of data"),
    ("s.csv", "id,source\n1,a\n2,b\n", "no output column"),
    ("s.csv", "id,output,prediction\n1,a,a\n2,b,b\n", '"output", "prediction" could each be the output'),
    ("s.csv", "id,text,target\n1,a,a\n2,b,b\n", '"text", "target" could each be the output'),
    ("s.csv", "id,output,output\n1,a,a\n2,b,b\n", 'two columns are named "output"'),
    ("s.csv", "id,output\n1,a\nid,output\n2,b\n", "line 3: the header appears again"),
    ("s.csv", "id,output\n1,a, too\n2,b\n", "line 2: the row has 3 cells"),
    ("s.csv", "id,output\n1,a\n2,b,\n", "line 3: the row has 3 cells"),
    ("s.csv", "id,output\n1,a,\n2,b\n", "line 3: the row has 2 cells"),
    ("s.csv", "output\na,\nb,\n", "line 2: the row has 2 cells"),
    ("s.csv", "id,output\n1\n2,b\n", "line 2: the row has 1 cell"),
    ("s.csv", 'id,output\n1,"a\n2,b\n', "line 2: a quote is not closed"),
    ("s.csv", 'id,output\n1,"a\n2,b"\n', "line 2: a quote is not closed"),
    ("s.csv", 'id,output\n1,"a" he said\n2,b\n', "line 2: a quote is not closed, or a text goes on"),
    ("s.csv", "id,output\n1,a\rb\n2,b\n", "line 2: a text has a lone CR"),
    ("s.csv", "```csv\noutput\na\n```\n", "code fence"),
    ("s.json", '[\n"a",\n"b",\n]', "line 4: this is not valid JSON"),
    ("s.json", '[\n"a",\nnull]', "line 3 (entry 2): the output is null or absent"),
    ("s.json", '{"1": "a",\n"1": "b"}', 'line 2: the key "1" is repeated'),
    ("s.json", '{"1": {"id": "2", "output": "a"}}', "has another id"),
    ("s.json", '["a", {"output": "b"}]', "some entries are objects"),
    ("s.json", '{"id": [1, 2], "output": ["a", "b"]}', "holds columns"),
    ("s.json", '"a"', "a single value"),
    ("s.json", "[]", "no rows of data"),
    ("s.jsonl", '{"output": "a"}\n{"id2": 2}', 'line 2: "output" is null or absent'),
    ("s.jsonl", '{"output": "a"}\n{"output": NaN}', "null or absent"),
    ("s.jsonl", '{"output": "a"}\n{"output": ["b"]}', "is a list, not text"),
    ("s.jsonl", '{"output": "a", "output": "b"}', 'line 1: the key "output" is repeated'),
    ("s.jsonl", '"a"\n"b\\u0000"', "line 2: the output has a NUL"),
    ("s.jsonl", '"a"\n"b\\ud83d"', "line 2: the output has half of a surrogate pair"),
    ("s.jsonl", '"a"\n{"output": "b', "line 2: this is not valid JSON"),
    ("s.pdf", "a\nb\n", ".pdf files are not read"),
    ("s.jsonl.gz", b"\x1f\x8b", "damaged, was cut short"),
    ("s.csv", b"PK\x03\x04", "a zip or Office file"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED)
def test_a_refusal_names_the_file_and_the_cause(write, texts, refusal, name, content, cause):
    message = refusal(texts, write(name, content), partial=True)
    assert message.startswith(name)
    assert cause in message


@pytest.mark.parametrize("name", ["s.json", "s.jsonl"])
def test_deep_json_is_refused(write, texts, refusal, name):
    assert "nested too deeply" in refusal(texts, write(name, '{"a":' * 100_000))


def test_notes_say_what_was_understood(write):
    path = write("s.csv", 'Run 3\nID;Prediction;secs\n1;"a\nb";3\n;;\n2;;4\n')
    assert read_outputs([path], ["1", "2"]).notes == [
        "s.csv: Read as CSV with semicolons.",
        's.csv: Took "ID" as id; "Prediction" as output.',
        's.csv: Ignored: "secs".',
        "s.csv: Skipped 1 line above the header.",
        "s.csv: Skipped 1 empty row.",
        "s.csv: Quoted text runs over several lines in 1 row, first on line 3. "
        "If it should not, a quote there is unbalanced.",
        's.csv: "s" has 1 empty output.',
    ]


@pytest.mark.parametrize(("content", "hint"), [("1\ta\n", ".tsv"), ("a\rb", "CR")])
def test_plain_text_that_looks_like_another_format_is_pointed_out(write, content, hint):
    assert hint in read_outputs([write("s.txt", content)], None).notes[1]
