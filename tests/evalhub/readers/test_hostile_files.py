"""Damaged files are read or refused, and those past a limit are refused within a cap on memory and processor time."""

import gzip
import io
import json
import resource
import subprocess
import sys
import zipfile
from contextlib import suppress

import pandas
import pyarrow
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from evalhub import readers
from evalhub.readers.labelled import read_labelled
from evalhub.readers.long_texts import read_long_texts
from evalhub.readers.topics import read_topics
from metrics.errors import InputError

FRAME = pandas.DataFrame(
    {
        "id": [1, 2],
        "system": "s",
        "rater": "r",
        "criterion": "c",
        "metric": "m",
        "score": [1.5, 2],
        "source": ['a "b"', "# H\nc. d."],
    }
    | {"reference": [["x"], ["y"]], "output": ["o", ""], "text": "t. u.", "topic": ["a", "b"], "words": "w, v"}
    | {"system_a": "s", "system_b": "t", "winner": "s"}
)
FRAME.to_excel(sheet := io.BytesIO(), index=False)
SAMPLES = {
    "f.csv": FRAME.to_csv(index=False).encode(),
    "f.tsv": FRAME.to_csv(index=False, sep="\t").encode(),
    "f.json": FRAME.to_json(orient="records", indent=1).encode(),
    "f.jsonl": FRAME.to_json(orient="records", lines=True).encode(),
    "f.parquet": FRAME.to_parquet(compression=None),
    "f.xlsx": sheet.getvalue(),
    "f.txt": b"one\n\ntwo\n",
    "f.xml": b'<dataset><doc id="d"><src><seg id="1">a</seg><seg id="2">b</seg></src>'
    b'<ref translator="A"><seg id="1">c</seg></ref>'
    b'<hyp system="s"><seg id="1">d</seg><seg id="2">e</seg></hyp></doc></dataset>',
}
SAMPLES["f.csv.gz"] = gzip.compress(SAMPLES["f.csv"], mtime=0)
PIECES = [
    b"",
    b'"',
    b"\n",
    b",",
    b"\t",
    b"[",
    b"{",
    b"}",
    b"null",
    b"-1e999",
    b"9" * 30,
    b"\xff",
    b"\0",
    b"<",
    b"\r",
    b"\\ud800",
]
READERS = [
    readers.read_items,
    lambda file: readers.read_outputs([file], ["1", "2"]),
    lambda file: readers.read_references([file], ["1", "2"]),
    *(
        lambda file, read=read: read(file, ["1", "2"])
        for read in (readers.read_ratings, readers.read_scores, readers.read_preferences)
    ),
    read_labelled,
    read_long_texts,
    read_topics,
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=settings().max_examples * 5)
@given(st.data())
def test_a_damaged_file_is_read_or_refused(write, data):
    content = bytearray(SAMPLES[name := data.draw(st.sampled_from(list(SAMPLES)))])
    for _ in range(data.draw(st.integers(0, 3))):
        at = data.draw(st.integers(0, len(content)))
        content[at : at + data.draw(st.integers(0, 9))] = data.draw(st.sampled_from(PIECES))
    file = write(name, bytes(content))
    for read in READERS:
        with suppress(InputError):
            assert read(file) is not None


REFUSE = """
import json, pathlib, sys
from evalhub.readers import read_items
from evalhub.readers.graphs import read_graphs
for path in map(pathlib.Path, sys.argv[1:]):
    try:
        read_graphs(path, []) if path.stem == "graph" else read_items(path)
    except Exception as error:
        print(json.dumps(f"{type(error).__name__}: {error}"))
"""


def test_each_limit_is_a_quick_refusal(write, tmp_path):
    with (tmp_path / "large.txt").open("wb") as file:
        file.truncate(500_000_001)
    with (
        zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.txt", "w") as member,
    ):
        for _ in range(501):
            member.write(bytes(10**6))
    repeated = pyarrow.DictionaryArray.from_arrays([0] * 100_000, ["x" * 90_000])
    parquet.write_table(pyarrow.table({"source": repeated}), tmp_path / "bomb.parquet", store_schema=False)
    laughs = "".join(f'<!ENTITY e{at} "{f"&e{at - 1};" * 10 if at else "ha"}">' for at in range(12))
    files = {
        tmp_path / "large.txt": "limit of 500 MB",
        tmp_path / "bomb.zip": "limit of 500 MB",
        tmp_path / "bomb.parquet": "limit of 500 MB",
        write("many.txt", "a\n" * 2_000_001): "limit of 2,000,000",
        write("many.jsonl", '"a"\n' * 2_000_001): "limit of 2,000,000",
        write("long.csv", "source\n" + "a" * 100_001): "100,000",
        write("name.csv", f"id,source\n{'a' * 201},b"): "200 characters",
        write("deep.json", "[" * 10**6): "nested too deeply",
        write(
            "laughs.xml", f'<!DOCTYPE d [{laughs}]><dataset><doc><src><seg id="1">&e11;</seg></src></doc></dataset>'
        ): "laughs.xml",
        write(
            "graph.graphml", f'<!DOCTYPE d [{laughs}]><graphml><graph><node id="&e11;"/></graph></graphml>'
        ): "graph.graphml",
        write(
            "graph.mtx", "%%MatrixMarket matrix coordinate real general\n3000000000 3000000000 1\n1 2 1\n"
        ): "limit of 2,000,000",
        write("dense/graph.mtx", "%%MatrixMarket matrix array real general\n90000 90000\n1\n"): "limit",
        write(
            "graph.csv", "source,target,sample\n" + "".join(f"a,b,{at}\n" for at in range(1001))
        ): "limit of 1,000 graphs",
    }

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 * 10**9,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    run = subprocess.run(
        [sys.executable, "-c", REFUSE, *files], capture_output=True, text=True, preexec_fn=cap, check=True
    )
    for said, expected in zip(map(json.loads, run.stdout.splitlines()), files.values(), strict=True):
        assert said.startswith("InputError") and expected in said
