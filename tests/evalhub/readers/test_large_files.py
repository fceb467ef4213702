"""A large file's faults are refused from its start, and a sound one is never refused for being cut short."""

import csv
import gzip
import io
import json
import random
from contextlib import contextmanager

import pytest

from evalhub import readers
from evalhub.readers import ColumnMapping, first_rows, limits, uploads
from evalhub.readers.formats.counting import check_json_size
from evalhub.readers.key_columns import KeyColumn
from metrics.errors import InputError
from tests.speed.refusals import write_packed, write_workbook

IDS = [str(number) for number in range(1, 101)]
READERS = {
    "outputs": lambda path: readers.read_outputs([path], IDS),
    "references": lambda path: readers.read_references([path], IDS),
    "ratings": lambda path: readers.read_ratings(path, IDS),
    "scores": lambda path: readers.read_scores(path, IDS),
    "preferences": lambda path: readers.read_preferences(path, IDS),
    "items": readers.read_items,
}


@pytest.fixture(autouse=True)
def short_starts(monkeypatch):
    monkeypatch.setattr(first_rows, "_FIRST_BYTES", 4096)


@pytest.fixture
def furthest(monkeypatch):
    """How far each packed file has been unpacked."""
    positions = [0]

    def watched(opener):
        @contextmanager
        def watching(*arguments):
            with opener(*arguments) as stream:
                try:
                    yield stream
                finally:
                    positions.append(stream.tell())

        return watching

    for name in ("_open_member", "_open_gzip"):
        monkeypatch.setattr(uploads, name, watched(getattr(uploads, name)))
    return lambda: max(positions)


@pytest.mark.parametrize("packing", ["zip", "gz"])
@pytest.mark.parametrize(
    ("kind", "name", "start", "row", "end", "cause"),
    [
        ("outputs", "s.csv", "id,output\n", "x,a\n", "", 'line 2: the id "x" is not in the benchmark'),
        ("outputs", "s.csv", "id,output\n1,a,b\n", "2,a\n", "", "line 2: the row has 3 cells"),
        ("outputs", "s.jsonl", "", '{"id":1,"output":""}\n', "", 'line 2: the id "1" is repeated'),
        ("outputs", "s.jsonl", '"a"\n{\n', '"a"\n', "", "line 2: this is not valid JSON"),
        ("outputs", "s.txt", "", "text\n", "", "line 101: the file has more rows"),
        ("outputs", "s.txt", "a\n\0\n", "text\n", "", "line 2: there is a NUL"),
        ("outputs", "s.json", "[", '"a",', '"a"]', "(entry 101): the file has more rows"),
        ("outputs", "s.json", '{"v":1,"data":[', '"],",', '"a"]}', "(entry 101): the file has more rows"),
        ("outputs", "s.json", "{", '"1":"a",', '"2":"b"}', 'the key "1" is repeated'),
        ("references", "r.txt", "", "text\n", "", "line 101: the file has more rows"),
        ("items", "i.csv", "id,source\n", "1,a\n", "", 'line 3: the id "1" is repeated'),
        ("ratings", "r.csv", "id,system,fluency\n", "x,s,1\n", "", 'line 2: the id "x" is not in'),
        ("ratings", "r.csv", "id,system,criterion,score\n", "1,s,c,ok\n", "", 'line 2: "ok" in "score"'),
        ("scores", "r.csv", "id,system,metric,score\n", "1,s,m,1\n", "", 'line 3: the score of "s" is repeated'),
        ("preferences", "p.csv", "id,system_a,system_b,winner\n", "x,s,t,s\n", "", 'line 2: the id "x" is not in'),
    ],
)
def test_an_early_fault_is_refused_from_the_start(
    tmp_path, refusal, furthest, packing, kind, name, start, row, end, cause
):
    path = tmp_path / f"{name}.{packing}"
    write_packed(path, start, row, 200_000, end)
    assert cause in refusal(READERS[kind], path)
    assert 0 < furthest() < 100_000


def test_a_workbook_is_refused_from_its_start(tmp_path, refusal, furthest):
    write_workbook(tmp_path / "s.xlsx", "id,output", "x,a", 50_000)
    assert 'line 2: the id "x" is not in' in refusal(READERS["outputs"], tmp_path / "s.xlsx")
    assert 0 < furthest() < 100_000


@pytest.mark.parametrize(
    ("name", "start", "row", "end"),
    [
        ("i.txt.gz", "", "text\n", ""),
        ("i.csv.zip", "source\n", "text\n", ""),
        ("i.jsonl.gz", "", '{"source":"a"}\n', ""),
        ("i.json.zip", "[", '"text",', '"a"]'),
        ("i.json.gz", '{"v":1,"log":[', '{"source":"a"},', "{}]}"),
    ],
)
def test_rows_are_counted_while_unpacking(tmp_path, refusal, furthest, monkeypatch, name, start, row, end):
    monkeypatch.setattr(limits, "MAX_ITEMS", 10_000)
    monkeypatch.setattr(first_rows, "_ENOUGH_ROWS", 1)
    write_packed(tmp_path / name, start, row, 1_000_000, end)
    assert "limit of 10,000" in refusal(readers.read_items, tmp_path / name)
    assert furthest() <= 2**20


def test_a_gzip_bomb_is_refused_at_the_limit(write, refusal, furthest, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 2**20)
    assert "larger than the limit" in refusal(readers.read_items, write("i.txt.gz", gzip.compress(b"a" * 2**24)))
    assert furthest() <= 2**21


def test_a_preview_reads_only_the_start(tmp_path, furthest):
    write_packed(tmp_path / "s.json.zip", "[", '{"answer":"a"},', 1_000_000, "{}]")
    [shape] = readers.describe_files([tmp_path / "s.json.zip"], readers.UploadKind.OUTPUTS)
    assert shape.columns == ["answer"]
    assert furthest() <= 2**21


def awkward_texts(count):
    rng = random.Random(0)
    pieces = ['"', "\\", "\n", "\t", ",", "]", "}", "{", "猫", "😀", "\ufffd", "word "]
    return ["x" + "".join(rng.choices(pieces, k=rng.randint(0, 400))) + "x" for _ in range(count)]


def delimited(rows, delimiter):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_sound_files_are_read_wherever_the_cut_falls(write, texts, encoding):
    outputs = awkward_texts(400)
    ids = [f"i{number}" for number in range(len(outputs))]
    rows = [{"id": item_id, "output": output} for item_id, output in zip(ids, outputs, strict=True)][::-1]
    files = {
        "s.csv": delimited(rows, ","),
        "s.tsv": delimited(rows, "\t"),
        "s.json": json.dumps({"model": "m", "data": rows}, ensure_ascii=False),
        "keyed.json": json.dumps(dict(zip(ids, outputs, strict=True)), indent=1),
        "s.jsonl": "\n".join(map(json.dumps, rows)),
    }
    for name, content in files.items():
        assert texts(write(name, content.encode(encoding)), ids) == outputs


def test_a_sound_workbook_is_read(write_xlsx, texts):
    ids = [f"i{number}" for number in range(1500)]
    assert texts(write_xlsx([["id", "output"], *([item_id, item_id] for item_id in ids)]), ids) == ids


def test_what_later_rows_or_other_columns_settle_is_not_refused(write, texts):
    long = "a" * 2000
    keyed = write("k.csv", "id,output\n" + "".join(f"q{item_id},{long}\n" for item_id in IDS))
    outputs = readers.read_outputs([keyed], IDS, columns=[KeyColumn.of("question_id", [f"q{each}" for each in IDS])])
    assert outputs.systems[0].samples[""] == [long] * len(IDS)

    splits = write("w.csv", "split,output\n" + "dev,x\n" * 20_000 + "test,a\ntest,b\n")
    assert texts(splits, mapping=ColumnMapping.parse(where=["split=test"])) == ["a", "b"]
    assert texts(write("e.txt", "a\nb\n" + "\n" * 70_000)) == ["a", "b"]
    ratings = write("r.csv", "id;system;criterion;score\n" + "1;s;c;1,234\n" * 6000 + "1;s;c;3,5\n")
    assert readers.read_ratings(ratings, IDS).rows[0].score == 1.234


@pytest.mark.parametrize("chunk_bytes", [1, 7, 4096])
def test_json_entries_are_counted_exactly_across_pieces(write, monkeypatch, chunk_bytes):
    monkeypatch.setattr(uploads, "_CHUNK_BYTES", chunk_bytes)
    entries = [{"a": [text[:40], text[:9]]} for text in awkward_texts(30)]
    upload = uploads.open_one_file(write("s.json", json.dumps(entries, ensure_ascii=False)), uploads.Budget())
    commas = len(entries) - 1
    check_json_size(upload, commas)
    with pytest.raises(InputError, match="limit"):
        check_json_size(upload, commas - 1)
