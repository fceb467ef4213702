"""Paths, zips and limits."""

import subprocess
import sys
import zipfile

import pytest

from evalhub.readers import (
    MAX_ITEMS,
    MAX_TEXT_CHARACTERS,
    MAX_UPLOAD_BYTES,
    limits,
    read_items,
    read_outputs,
)


def systems(*paths):
    return {system.name: system.file for system in read_outputs(paths, ["1"]).systems}


def test_a_zip_gives_its_visible_files(write, write_zip, write_xlsx, tmp_path):
    book = write_xlsx([["output"], ["a"]]).read_bytes()
    hidden = {"run/": "", "__MACOSX/run/a.txt": "\0", "run/.DS_Store": "\0", ".git/HEAD": "\0"}
    path = write_zip({"run/a.txt": "a", "run/b.xlsx": book, **hidden})
    assert systems(path, write("c.txt", "c")) == {"a": "all.zip/run/a.txt", "b": "all.zip/run/b.xlsx", "c": "c.txt"}
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("members", "names"),
    [
        (["runs/a/out.txt", "runs/b/out.txt", "runs/c.txt"], ["a", "b", "c"]),
        (["a\\out.txt", "b\\out.txt"], ["a", "b"]),
        (["a/x.txt", "a/y.txt", "b/x.txt", "b/y.txt"], ["a/x", "a/y", "b/x", "b/y"]),
    ],
)
def test_equal_stems_in_a_zip_are_named_by_folder(write_zip, members, names):
    assert list(systems(write_zip(dict.fromkeys(members, "text")))) == names


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"a.txt": "a", "a.de": "a"}, 'all.zip/a.txt: the system "a" is also in all.zip/a.de'),
        ({"a.txt": "a\nb"}, "all.zip/a.txt, line 2"),
        ({"b.zip": "a"}, "a zip inside a zip"),
        ({".hidden": "a"}, "holds no files"),
    ],
)
def test_refused_zips(write_zip, refusal, members, cause):
    assert cause in refusal(systems, write_zip(members))


def test_a_damaged_or_unusual_zip_is_refused(write, write_zip, refusal):
    assert "damaged" in refusal(systems, write("cut.zip", write_zip({"a.txt": "a"}).read_bytes()[:-9]))
    assert "unusual compression" in refusal(systems, write_zip({"a.txt": "a"}, compression=zipfile.ZIP_BZIP2))


def test_an_items_zip_holds_one_file(write_zip, refusal):
    assert read_items(write_zip({"a.txt": "a"})).sources == ["a"]
    assert "one file is needed" in refusal(read_items, write_zip({"a.txt": "a", "b.txt": "b"}))


def test_paths_that_are_no_files(tmp_path, write, refusal):
    assert refusal(systems, tmp_path / "gone.txt").startswith("gone.txt: there is no such file")
    assert "this is a folder" in refusal(systems, tmp_path)
    assert "cannot be opened" in refusal(systems, write("a.txt", "a") / "b.txt")
    assert "No file" in refusal(systems)


def test_a_file_over_the_size_limit_is_refused(write, refusal):
    path = write("a.txt", "")
    with path.open("wb") as sparse:
        sparse.truncate(MAX_UPLOAD_BYTES + 1)
    assert "limit of 500 MB" in refusal(systems, path)


def test_the_size_limit_counts_all_files_unpacked(write, write_zip, refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 1000)
    archive = write_zip({"a.txt": "a" * 600})
    assert list(systems(archive)) == ["a"]
    assert "larger than the limit" in refusal(systems, archive, write("b.txt", "b" * 600))
    assert "larger than the limit" in refusal(systems, write_zip({"a.txt": "a" * 1001}))


def test_too_many_lines_are_refused(write, refusal):
    assert "limit of 2,000,000" in refusal(read_items, write("a.txt", "\n" * (MAX_ITEMS + 1)))


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "text\na\nb\nc\n"), ("a.json", '["a", "b", "c"]'), ("a.jsonl", '"a"\n"b"\n"c"')]
)
def test_every_format_has_the_item_limit(write, refusal, monkeypatch, name, content):
    path = write(name, content)
    monkeypatch.setattr(limits, "MAX_ITEMS", 3)
    assert len(read_items(path).ids) == 3
    monkeypatch.setattr(limits, "MAX_ITEMS", 2)
    assert "limit of 2" in refusal(read_items, path)
    assert "limit of 2" in refusal(read_outputs, [path], None)


@pytest.mark.parametrize(("name", "form"), [("a.txt", "{}"), ("a.csv", "output\n{}"), ("a.json", '["{}"]')])
def test_the_limit_on_a_text(write, texts, refusal, name, form):
    longest = "ä" * MAX_TEXT_CHARACTERS
    assert texts(write(name, form.format(longest)), ["1"]) == [longest]
    for too_long in (longest + "a", longest * 2):
        assert "100,000" in refusal(texts, write(name, form.format(too_long)), ["1"])


def test_importing_the_readers_loads_no_heavy_library():
    code = (
        "import sys, metrics.errors; before = set(sys.modules); import evalhub.readers; "
        "print(*{'django', 'pandas', 'lxml', 'python_calamine', 'zipfile'} & (set(sys.modules) - before))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
