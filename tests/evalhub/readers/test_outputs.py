import pytest

from evalhub.readers import SystemOutputs, read_outputs
from metrics.errors import InputError

IDS = ["x", "y"]


def test_a_system_is_named_by_its_column_or_else_its_file(write):
    table = write("all.csv", "system,output\n a ,1\nb,2\na,3\nb,4\n")
    assert read_outputs([table, write("gpt-4.1.txt", "5\n6\n")], IDS).systems == [
        SystemOutputs("a", "all.csv", {"": ["1", "3"]}),
        SystemOutputs("b", "all.csv", {"": ["2", "4"]}),
        SystemOutputs("gpt-4.1", "gpt-4.1.txt", {"": ["5", "6"]}),
    ]


@pytest.mark.parametrize("column", ["sample", "Seed"])
def test_samples(write, column):
    path = write("s.csv", f"id,{column},output\ny,0,b\nx,0,a\nx,1,c\ny,1,d\n")
    assert read_outputs([path], IDS).systems[0].samples == {"0": ["a", "b"], "1": ["c", "d"]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("output\na\n", 'line 2: the file has 1 row for system "s", but the benchmark has 2 items'),
        ("output\na\nb\nc\n", "line 4: the file has 3 rows"),
        ("output\na\n\nb\n", "line 4: the file has 3 rows"),
        ("id,output\nx,a\nz,b\n", 'line 3: the id "z" is not in the benchmark'),
        ("id,output\nx,a\ny,b\nx,a\n", 'line 4: the id "x" is repeated for system "s"; it is also on line 2'),
        ("id,output\nx,a\n,b\n", "line 3: the id is empty"),
        ("id,system,output\nx,a,1\ny, ,2\n", "line 3: the system is empty"),
        ("id,system,output\nx,a\x1bb,1\n", 'line 2: the system "a\\x1bb" has a control character'),
        (f"id,system,output\nx,{'a' * 201},1\n", "longer than 200 characters"),
        ("id,system,output\nx,base,1\ny,Base,2\n", 'line 3: the system "Base" is nearly the same as "base"'),
        ("id,sample,output\nx,1,a\ny,,b\n", "line 3: the sample is empty"),
        ("about,output\ny,b\nx,a\n", 'line 2: "about" is "y", but by its place in the file the row belongs to'),
    ],
)
@pytest.mark.parametrize("partial", [False, True])
def test_refusals(write, refusal, content, cause, partial):
    assert cause in refusal(read_outputs, [write("s.csv", content)], IDS, partial=partial)


def test_missing_ids_need_partial(write, refusal):
    path = write("s.csv", "id,seed,output\nx,0,a\ny,0,b\ny,1,\n")
    assert 'missing for system "s", sample "1": "x"' in refusal(read_outputs, [path], IDS)
    assert read_outputs([path], IDS, partial=True).systems[0].samples == {"0": ["a", "b"], "1": [None, ""]}


def test_an_empty_json_string_is_not_a_spare_line(write, texts, refusal):
    assert "has 3 rows" in refusal(texts, write("s.json", '["a", "b", ""]'))


def test_an_unknown_column_of_ids_in_order_is_harmless(write, texts):
    assert texts(write("s.csv", "qid,output\nx,a\ny,b\n"), IDS) == ["a", "b"]


def test_accents_match_however_they_are_stored(write, texts):
    assert texts(write("s.csv", "id,output\ne\u0301,a\n"), ["é"]) == ["a"]


def test_one_system_in_two_files_is_refused(write, refusal):
    files = [write("a.txt", "1\n2\n"), write("b.csv", "system,output\na,1\na,2\n")]
    assert refusal(read_outputs, files, IDS).startswith('b.csv: the system "a" is also in a.txt')


def test_without_items_the_first_system_defines_them(write, refusal):
    first = write("a.json", '{"q": "1", "p": "2"}')
    outputs = read_outputs([first, write("b.json", '{"p": "3", "q": "4"}')], None)
    assert [system.samples[""] for system in outputs.systems] == [["1", "2"], ["4", "3"]]
    assert 'the first system ("a") has 2 items' in refusal(read_outputs, [first, write("c.txt", "5\n")], None)


def test_a_sorted_sheet_without_ids_is_matched_by_its_sources(write):
    ids, path = ["1", "2", "3"], write("s.csv", "src,prediction\ndrei,three\neins,one\nzwei,two\n")
    (system,) = read_outputs([path], ids, sources=["eins", "zwei", "drei"]).systems
    assert system.samples[""] == ["one", "two", "three"]
    with pytest.raises(InputError, match="some are the same"):
        read_outputs([write("t.csv", "src,prediction\nb,1\na,2\na,3\n")], ids, sources=["a", "a", "b"])
