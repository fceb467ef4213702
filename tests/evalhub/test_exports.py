"""An export is whole and exact, or is refused with the name of a format that can hold it."""

import csv
import io
import json
import tracemalloc

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from openpyxl import load_workbook

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.common.pages import download
from evalhub.common.tables import FORMATS, Export, save, table_bytes, table_file
from evalhub.readers import read_items, read_outputs
from evalhub.reports.systems import search
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.errors import InputError
from tests.fixtures import report_of

PIECES = [*"=+-@'\", ;\t\n\r\x0b\x85\u2028\ufeff<>&a1é😀", "_x000D_", "<r>", "</r>", "id,source,reference"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
IDS = ["-1", "007", "=A1", "'=A1", "@you", "+1", "1e3", "2024-01-02"]
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_others_read(content, format_name):
    if format_name == "jsonl":
        return [list(json.loads(line).values()) for line in content.decode().splitlines()]
    if format_name == "csv":
        return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))[1:]
    rows = list(load_workbook(io.BytesIO(content)).active.iter_rows(min_row=2))
    assert all(cell.data_type != "f" for row in rows for cell in row)
    return [["" if cell.value is None else cell.value for cell in row] for row in rows]


@pytest.mark.parametrize("format_name", FORMATS)
@given(source=TEXTS, key=st.sampled_from(IDS))
@example(source="<r>1</r>", key="-1")
@example(source="a\nid,source,reference\nb", key="007")
def test_a_source_comes_back_as_it_was_or_is_refused(tmp_path_factory, format_name, source, key):
    export = Export(["id", "source"], [[key, source], ["last", "text"]], verbatim=["source"])
    try:
        content = table_bytes(export, format_name)
    except InputError as error:
        assert f"source of id {key!r}" in str(error) and "JSON Lines" in str(error)
        cannot_hold = {
            "csv": source.startswith(FORMULA_STARTS),
            "xlsx": any(piece in source for piece in ("\r", "\x0b", "_x000D_")),
        }
        assert cannot_hold[format_name]
        return
    written_key, written_source = as_others_read(content, format_name)[0]
    assert written_source == source
    if format_name == "csv":
        assert all(cell[1:].isdecimal() for cell in (written_key, written_source) if cell.startswith(FORMULA_STARTS))
    save(path := tmp_path_factory.mktemp("export") / f"sources.{format_name}", content)
    items = read_items(path)
    assert (items.ids, items.sources) == ([key, "last"], [source, "text"])


@pytest.mark.parametrize("format_name", FORMATS)
def test_numbers_keep_every_digit(format_name):
    numbers = [0.1 + 0.2, 1 / 3, -1e-300, 12345678.901234567]
    (row,) = as_others_read(table_bytes(Export(list("abcd"), [numbers]), format_name), format_name)
    assert list(map(float, row)) == numbers


@pytest.fixture
def sources_of(store, write, people, client_of):
    def fetch(format_name, source, **more):
        items = write("items.jsonl", [{"id": "-1", "source": source, **more}, {"id": "007", "source": "next"}])
        store(plan_benchmark, "task", items=items, metrics=["length"], owner=people["owner"])
        return client_of("owner").get("/api/benchmarks/task/sources", {"format": format_name} if format_name else {})

    return fetch


@pytest.mark.parametrize(
    ("format_name", "source"),
    [
        ("csv", "- Hello"),
        ("xlsx", "a" * 32_768),
        ("xlsx", "😀" * 16_384),
        ("xlsx", "one\r\ntwo"),
        *(("txt", source) for source in ("one\ntwo", "one\u2028two", "one\x0ctwo", "\ufeffone")),
    ],
    ids=lambda value: ascii(value[:8]),
)
def test_the_sources_are_never_handed_out_altered(sources_of, client_of, format_name, source):
    refusal = sources_of(format_name, source)
    assert refusal.status_code == 400 and "id '-1'" in refusal.text and "JSON Lines" in refusal.text
    assert "JSON Lines" in client_of("owner").get("/b/task/items/", {"format": format_name}).text
    default = client_of("owner").get("/api/benchmarks/task/sources").getvalue()
    assert as_others_read(default, "jsonl") == [["-1", source], ["007", "next"]]


@pytest.mark.parametrize("format_name", FORMATS)
def test_the_sources_make_the_same_items_again(sources_of, tmp_path, format_name):
    source, keywords = "a" * 32_767, ["salt, pepper", "pan"]
    save(path := tmp_path / f"again.{format_name}", sources_of(format_name, source, keywords=keywords).getvalue())
    items = read_items(path)
    assert (items.ids, items.sources, items.keywords) == (["-1", "007"], [source, "next"], [keywords, []])


def test_a_download_is_named_after_all_of_a_name():
    assert download(b"", "Étude 1/2.csv")["Content-Disposition"].endswith("''%C3%89tude%201-2.csv")


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_search_downloads_all_that_it_found_as_outputs_that_import(wide, client_of, tmp_path, format_name):
    client = client_of("owner")
    for address in ("/b/wide/items/search/", "/api/benchmarks/wide/search"):
        content = client.get(address, {"q": "five", "format": format_name}).getvalue()
        save(path := tmp_path / f"found.{format_name}", content)
        systems = read_outputs([path], [f"i{at}" for at in range(40)]).systems
        assert {system.name: system.samples[""] for system in systems} == {
            system.name: list(system.outputs.order_by("position").values_list("text", flat=True))
            for system in wide.systems.all()
        }


def test_pages_and_the_endpoints_json_are_paged_and_a_file_is_all_the_pages(wide, client_of, monkeypatch):
    monkeypatch.setattr(search, "_OUTPUTS_AT_ONCE", 70)
    client, query = client_of("owner"), {"column": "length", "order": "highest"}
    pages = [client.get("/api/benchmarks/wide/search", query | {"page": page}).json() for page in range(1, 6)]
    assert pages[0] == client.get("/api/benchmarks/wide/search", query).json() and len(pages[0]["outputs"]) == 50
    whole = json.loads(report_of(wide, "search", **query).file("json"))
    assert whole["outputs"] == [output for page in pages for output in page["outputs"]] and whole["total"] == 240
    assert report_of(wide, "search", **query).file("md").decode().count("one two three") == 240
    assert json.loads(report_of(wide, "search", page=2, **query).file("json")) == pages[1]
    assert 'href="?format=csv"' in client.get("/b/wide/items/search/", {"page": 2}).text


def test_a_search_does_not_alter_an_output_for_csv(toy, store, write):
    store(plan_outputs, toy, [write("listy.txt", ["- one", "b", "c", "d"])])
    with pytest.raises(InputError, match=r"output of id '1' starts with '-'.*JSON Lines \(jsonl\) or XLSX"):
        report_of(toy, "search").file("csv")
    assert "- one" in [row[4] for row in as_others_read(report_of(toy, "search").file("xlsx"), "xlsx")]


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_file_is_not_held_in_memory(format_name):
    table_file(Export(["id"], []), format_name).close()
    tracemalloc.start()
    table_file(Export(["id", "text"], ([at, f"{at:10000}"] for at in range(1000))), format_name).close()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_graphs_training_edges_import_as_a_copy_of_it(store, write, people, client_of, tmp_path, format_name):
    from tests.toy_graphs import communities, edge_lines

    def name(node):
        return ["-{}", "={}x", "@user{}", "{:04}"][node % 4].format(node + 1)

    graph = write("graph.csv", edge_lines(communities(), name))
    benchmark = store(plan_benchmark, "net", graph=graph, metrics=["edge_overlap"], owner=people["owner"]).benchmark
    content = client_of("owner").get("/api/benchmarks/net/graph/training", {"format": format_name}).getvalue()
    save(path := tmp_path / f"copy.{format_name}", content)
    store(plan_outputs, benchmark, [path])
    assert report_of(benchmark, "leaderboard").document()["systems"]["copy"]["edge_overlap"]["value"] == 1
