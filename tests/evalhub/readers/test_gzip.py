"""Any file may be gzipped."""

import gzip
import io

import pandas
import pytest

from evalhub.readers import UploadKind, describe_files, limits, read_items, read_outputs, read_ratings
from evalhub.readers.graphs import read_graph_systems

FRAME = pandas.DataFrame({"id": [2, 1], "output": ["b", "ä"]})
FRAME.to_excel(SHEET := io.BytesIO(), index=False)
FILES = {
    "run.v2.txt": "ä\nb\n".encode(),
    "run.v2.csv": FRAME.to_csv(index=False).encode("utf-16"),
    "run.v2.json": FRAME.to_json(orient="records").encode(),
    "run.v2.xlsx": SHEET.getvalue(),
    "run.v2.parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_gzipped_file_is_read_and_named_like_the_file_in_it(write, write_zip, name):
    packed = gzip.compress(FILES[name])
    zipped = write_zip({name: FILES[name]}, "inner.zip").read_bytes()
    for path in (
        write(f"{name}.GZ", packed),
        write_zip({f"{name}.gz": packed}),
        write("a.zip.gz", gzip.compress(zipped)),
    ):
        [system] = read_outputs([path], ["1", "2"]).systems
        assert (system.name, system.samples) == ("run.v2", {"": ["ä", "b"]})


def test_other_kinds_of_upload(write):
    def packed(name, text):
        return write(name, gzip.compress(text.encode()))

    assert read_items(refs=[packed("refA.de.gz", "x\ny")]).references.set_names == ["refA"]
    ratings = packed("r.csv.gz", "id,system,fluency\n1,s,4\n")
    assert [row.score for row in read_ratings(ratings, ["1"]).rows] == [4]
    assert describe_files([ratings], UploadKind.RATINGS)[0].columns == ["id", "system", "fluency"]
    matrix = packed("g.mtx.gz", "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n2 3\n")
    systems = read_graph_systems([matrix, packed("h.txt.gz", "a b\n")], None, [])
    assert [(system.name, len(system.graphs[0])) for system in systems] == [("g", 2), ("h", 1)]


def test_equal_names_take_their_folders(write, write_zip):
    members = {"a/out.txt.gz": gzip.compress(b"x"), "b/out.txt": b"y"}
    for paths in ([write_zip(members)], [write(*member) for member in members.items()]):
        assert [system.name for system in read_outputs(paths, ["1"]).systems] == ["a", "b"]


def test_joined_gzip_files_are_read_to_the_end(write, texts):
    assert texts(write("s.txt.gz", gzip.compress(b"a\n") + gzip.compress(b"b\n"))) == ["a", "b"]


WHOLE = gzip.compress(b"a\nb\n", mtime=0)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("s.txt.gz", WHOLE[:-3], "cut short"),
        ("s.txt.gz", WHOLE[:-8] + b"\1\1\1\1" + WHOLE[-4:], "damaged"),
        ("s.txt.gz", b"a\nb\n", "take .gz off"),
        ("s.txt", WHOLE, "this is a gzip file"),
        ("s.tar.gz", WHOLE, ".tar files are not read"),
        ("s.txt.gz.gz", WHOLE, ".gz files are not read"),
    ],
)
def test_refused_files(write, texts, refusal, name, content, cause):
    assert cause in refusal(texts, write(name, content))


def test_gzipped_files_share_the_size_limit(write, refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 1000)
    first, second = (write(name, gzip.compress(b"a" * 600)) for name in ("a.txt.gz", "b.txt.gz"))
    assert len(read_outputs([first], ["1"]).systems) == 1
    assert "b.txt.gz: the upload is larger" in refusal(read_outputs, [first, second], ["1"])
