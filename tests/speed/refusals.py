"""Small files that unpack into millions of rows: how long the whole command takes to refuse each, and its memory."""

import gzip
import io
import subprocess
import sys
import tempfile
import zipfile
from itertools import chain, repeat
from pathlib import Path

import openpyxl

from tests.services import COMMAND, Instance
from tests.speed.timing import duration

ITEMS = 1000
MILLION = 10**6
AT_ONCE = 10_000
# A child's peak memory starts at its parent's, so a small process starts each command.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
assert subprocess.run(sys.argv[1:]).returncode != 0
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
RATING = '{"id": "x", "system": "s", "criterion": "c", "score": 1}'
# The kind of upload, the file's name, and its start, its repeated row, their number in millions, and its end.
CASES = [
    ("outputs", "wrong-id.csv.zip", "id,output\n", "x,an output\n", 2, ""),
    ("outputs", "wrong-id.csv.gz", "id,output\n", "x,an output\n", 2, ""),
    ("outputs", "repeated-id.jsonl.zip", "", '{"id": 1, "output": "a"}\n', 2, ""),
    ("outputs", "not-json.jsonl.gz", '{"output": "a"}\n{oops}\n', '{"output": "a"}\n', 2, ""),
    ("outputs", "too-many.txt.zip", "", "an output\n", 2, ""),
    ("outputs", "array.json.zip", "[", '{"output":"a"},', 30, "{}]"),
    ("outputs", "texts.json.gz", "[", '"a",', 30, '"a"]'),
    ("outputs", "wrapped.json.zip", '{"data": [', '{"output":"a"},', 30, "{}]}"),
    ("outputs", "object.json.zip", "{", '"1":"a",', 30, '"2":"b"}'),
    ("outputs", "nested.json.zip", '{"name": "x", "log": [', "{},", 30, "{}]}"),
    ("outputs", "wrong-id.xlsx", "id,output", "x,a", 2, ""),
    ("outputs", "bomb.txt.gz", "", "\0" * 1000, 1, ""),
    ("ratings", "wrong-id.csv.zip", "id,system,criterion,score\n", "x,s,c,1\n", 2, ""),
    ("ratings", "wrong-score.csv.gz", "id,system,criterion,score\n1,s,c,good\n", "1,s,c,1\n", 2, ""),
    ("ratings", "wrong-id.json.zip", "[", RATING + ",", 2, RATING + "]"),
    ("ratings", "array.json.zip", "[", "{},", 30, "{}]"),
    ("scores", "wrong-id.csv.zip", "id,system,metric,score\n", "x,s,m,1\n", 2, ""),
    ("scores", "repeated.csv.gz", "id,system,metric,score\n", "1,s,m,1\n", 2, ""),
    ("scores", "wrong-id.xlsx", "id,system,metric,score", "x,s,m,1", 2, ""),
    ("items", "array.json.zip", "[", '{"source":"a"},', 30, "{}]"),
    ("items", "too-many.csv.zip", "source\n", "a\n", 10, ""),
    ("items", "bomb.txt.gz", "", "a" * 999 + "\n", 1, ""),
]


def write_packed(path, start, row, count, end):
    pieces = chain([start.encode()], repeat(row.encode() * AT_ONCE, count // AT_ONCE), [end.encode()])
    if path.suffix == ".gz":
        with gzip.open(path, "wb", compresslevel=6) as stream:
            stream.writelines(pieces)
        return
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open(path.stem, "w") as stream:
        stream.writelines(pieces)


def sheet_row(cells):
    return "<row>" + "".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in cells.split(",")) + "</row>"


def write_workbook(path, header, row, count):
    """The sheet's XML is written directly, which is many times faster than through a library."""
    empty = io.BytesIO()
    openpyxl.Workbook().save(empty)
    sheet = "xl/worksheets/sheet1.xml"
    with zipfile.ZipFile(empty) as parts, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in sorted(set(parts.namelist()) - {sheet}):
            archive.writestr(name, parts.read(name))
        with archive.open(sheet, "w") as stream:
            stream.write(f"<worksheet><sheetData>{sheet_row(header)}".encode())
            stream.writelines(repeat(sheet_row(row).encode() * AT_ONCE, count // AT_ONCE))
            stream.write(b"</sheetData></worksheet>")


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        instance = Instance(Path(scratch, "home"))
        texts = Path(scratch, "s.txt")
        texts.write_text("".join(f"text {number}\n" for number in range(ITEMS)))
        instance.run("add", "benchmark", "b", "--refs", texts, "--metrics", "length")
        instance.run("add", "outputs", "b", texts)
        for kind, name, start, row, millions, end in CASES:
            path = Path(scratch, name)
            if path.suffix == ".xlsx":
                write_workbook(path, start, row, millions * MILLION)
            else:
                write_packed(path, start, row, millions * MILLION, end)
            arguments = ["benchmark", "new", "--items", path] if kind == "items" else [kind, "b", path]
            launcher = [sys.executable, "-S", "-c", MEASURE, COMMAND, "add", *map(str, arguments)]
            result = subprocess.run(launcher, env=instance.environment, capture_output=True, text=True, check=True)
            seconds, processor_seconds, kilobytes = result.stdout.split()[-3:]
            yield {
                "Upload": f"{kind}: {name}, {path.stat().st_size / 1000:,.0f} kB",
                "Rows": f"{millions} million",
                "Time": duration(float(seconds)),
                "Processor": duration(float(processor_seconds)),
                "Memory": f"{int(kilobytes) // 1024} MB",
                "Refusal": " ".join(result.stderr.split())[:110],
            }
