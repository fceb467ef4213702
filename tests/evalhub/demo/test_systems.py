import json

import pytest

from evalhub.demo.systems import ITEMS, demo_systems

ROWS = [json.loads(line) for line in ITEMS.read_text(encoding="utf-8").splitlines()]
SOURCES = [row["source"] for row in ROWS]


def outputs_for(sources, **options):
    return {system.name: system.outputs for system in demo_systems(sources, **options)}


def test_there_are_forty_distinct_items_with_two_references_each():
    assert len(ROWS) == len({row["id"] for row in ROWS}) == len(set(SOURCES)) == 40
    assert all(len(set(row["references"])) == 2 and row["topic"] for row in ROWS)


def test_every_system_answers_every_item_and_none_copies_a_reference():
    outputs = outputs_for(SOURCES)
    assert list(outputs) == ["copy-input", "rule-based", "rule-based-shuffled", "model-written"]
    assert outputs["copy-input"] == SOURCES
    for texts in outputs.values():
        assert all(text and text not in row["references"] for text, row in zip(texts, ROWS, strict=True))


def test_an_output_follows_its_source_into_any_order_or_subset():
    assert outputs_for(SOURCES[::-3]) == {name: texts[::-3] for name, texts in outputs_for(SOURCES).items()}


def test_the_control_has_the_same_words_in_an_order_set_by_the_seed():
    outputs = outputs_for(SOURCES)
    for intact, damaged in zip(outputs["rule-based"], outputs["rule-based-shuffled"], strict=True):
        assert damaged != intact
        assert sorted(damaged.split()) == sorted(intact.split())
    assert outputs_for(SOURCES, seed=1)["rule-based-shuffled"] != outputs["rule-based-shuffled"]


def test_a_source_from_elsewhere_is_refused():
    with pytest.raises(ValueError, match="not one of the demo's sources"):
        demo_systems(["hello there"])
