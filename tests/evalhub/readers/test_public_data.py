import json

import pytest

from evalhub.readers import read_items, read_outputs, read_ratings, read_scores
from tests.shared_data import DATA, needs_data

pytestmark = needs_data


@pytest.mark.parametrize(
    ("folder", "item_count", "system_count"),
    [("mqm-ted-en-de", 529, 13), ("summeval", 100, 12), ("webnlg2020", 178, 16), ("e2e", 630, 21), ("rankme", 100, 3)],
)
def test_rated_sets(folder, item_count, system_count):
    items = read_items(DATA / folder / "items.jsonl")
    outputs = read_outputs([DATA / folder / "outputs.jsonl"], items.ids)
    assert (len(items.ids), len(outputs.systems)) == (item_count, system_count)
    found = {
        (item_id, system.name, text)
        for system in outputs.systems
        for item_id, text in zip(items.ids, system.samples[""], strict=True)
    }
    with (DATA / folder / "outputs.jsonl").open("rb") as lines:
        assert found == {(row["id"], row["system"], row["output"]) for row in map(json.loads, lines)}
    ratings = DATA / folder / "ratings.csv"
    assert len(read_ratings(ratings, items.ids).rows) == ratings.read_bytes().count(b"\n") - 1


@pytest.mark.parametrize(("folder", "item_count", "empty"), [("wmt23-en-de", 557, 0), ("wmt24-en-zh", 998, 5)])
def test_plain_text_sets(folder, item_count, empty):
    items = read_items(refs=[DATA / folder / "refA.txt"], sources=DATA / folder / "source.txt")
    outputs = read_outputs(sorted((DATA / folder / "systems").iterdir()), items.ids)
    texts = [text for system in outputs.systems for text in system.samples[""]]
    assert (items.references.set_names, len(texts), texts.count("")) == (["refA"], item_count * 12, empty)
    assert not texts[0].startswith("\ufeff")


def test_wmt_xml_and_its_published_scores():
    path = DATA / "wmt22-liv-en" / "wmttest2022.liv-en.all.xml"
    items = read_items(path)
    assert (len(items.ids), items.language, items.fields[0]["doc"]) == (420, "en", "349")
    systems = {system.name for system in read_outputs([path], items.ids).systems}
    scores = read_scores(path.with_name("published_system_scores.csv"), items.ids).rows
    assert len(systems) == 5
    assert {(row.position, row.system) for row in scores} == {(None, system) for system in systems}


@pytest.mark.parametrize(("task", "count"), [("commongen", 993), ("abductive", 1532), ("shakespeare", 2924)])
def test_tasks(task, count):
    items = read_items(DATA / "tasks" / f"{task}.jsonl")
    assert len(items.ids) == count
    assert all(references[0] for references in items.references.texts)
    assert all(items.keywords) == (task == "commongen")
    assert all(items.sources) == (task == "shakespeare")
