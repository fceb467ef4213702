"""A key counts though it is an index, nested, respelled, or stands beside an id in a file of judgments."""

import random

import pandas
import pytest

from evalhub.readers import (
    item_columns,
    read_items,
    read_outputs,
    read_preferences,
    read_ratings,
    read_scores,
)
from metrics.errors import InputError

COUNT = 40
ITEMS = pandas.DataFrame(
    {
        "question_id": range(101, 101 + COUNT),
        "source": [f"What's Question {at}, then?" for at in range(COUNT)],
        "reference": [f"answer {at}" for at in range(COUNT)],
    }
)
ORDER = random.Random(0).sample(range(COUNT), COUNT)
SHUFFLED = ITEMS.assign(output=[f"o{at}" for at in range(COUNT)]).iloc[ORDER]
JUDGMENTS = {
    read_ratings: {"system": "a", "criterion": "fluency", "score": 3},
    read_scores: {"system": "a", "metric": "comet", "score": 0.5},
    read_preferences: {"system_a": "a", "system_b": "b", "winner": "a"},
}


@pytest.fixture
def save(tmp_path):
    def save(name, frame):
        path = tmp_path / name
        if name.endswith(".jsonl"):
            frame.to_json(path, orient="records", lines=True)
        elif name.endswith(".csv"):
            frame.to_csv(path, index=False)
        else:
            frame.to_parquet(path)
        return path

    return save


@pytest.fixture
def is_paired_rightly(save):
    def pair(name, frame, items=ITEMS):
        read = read_items(save("items.jsonl", items))
        outputs = read_outputs([save(name, frame)], read.ids, sources=read.sources, columns=item_columns(read))
        assert not any("Ignored" in note for note in outputs.notes)
        return outputs.systems[0].samples[""] == [f"o{at}" for at in range(COUNT)]

    return pair


@pytest.fixture
def positions(save):
    def read_positions(reader, frame):
        items = read_items(save("items.jsonl", ITEMS))
        file = save("judged.csv", frame.assign(**JUDGMENTS[reader]))
        return [row.position for row in reader(file, items.ids, items.sources, item_columns(items)).rows]

    return read_positions


def test_the_index_of_a_parquet_file_shows_that_it_was_sorted(is_paired_rightly):
    in_order = SHUFFLED.sort_index()
    for frame in (SHUFFLED, in_order.reset_index(drop=True)[::-1]):
        with pytest.raises(InputError, match="another order"):
            is_paired_rightly("s.parquet", frame[["output"]])
    assert is_paired_rightly("s.parquet", in_order.reset_index(drop=True)[["output"]])
    backwards = in_order[["output"]][::-1].set_axis(pandas.RangeIndex(140, 100, -1, name="question_id"))
    assert is_paired_rightly("s.parquet", backwards)


@pytest.mark.parametrize("file", ["s.jsonl", "s.csv"])
@pytest.mark.parametrize(
    "key",
    [
        {"source": SHUFFLED.source.str.lower()},
        {"source": SHUFFLED.source.str.replace(r"([,?'])", r" \1", regex=True)},
        {"asked": SHUFFLED.source.str.upper()},
        {"question_id": SHUFFLED.question_id.map("{:05}".format)},
        {"meta": [{"run": 1, "item": {"question_id": key}} for key in SHUFFLED.question_id]},
    ],
)
def test_a_respelled_or_nested_key_matches_the_rows(is_paired_rightly, file, key):
    assert is_paired_rightly(file, SHUFFLED[["output"]].assign(**key))


@pytest.mark.parametrize(
    "key",
    [
        {"source": SHUFFLED.source.str[:-3]},
        {"prompt": "Answer this: " + SHUFFLED.source},
        {"question_id": SHUFFLED.question_id.map("q{}".format)},
    ],
)
def test_a_piece_of_a_key_shows_a_wrong_order(is_paired_rightly, save, key):
    frame = SHUFFLED[["output"]].assign(**key)
    with pytest.raises(InputError, match=f'line 2: .* resembles .* item "{ORDER[0] + 1}"'):
        is_paired_rightly("s.csv", frame)
    items = read_items(save("items.jsonl", ITEMS))
    file = save("s.csv", frame.sort_index())
    assert read_outputs([file], items.ids, sources=items.sources, columns=item_columns(items)).systems


def test_a_key_may_be_nested_in_the_items(is_paired_rightly):
    items = ITEMS[["reference"]].assign(meta=[{"question_id": key} for key in ITEMS.question_id])
    assert is_paired_rightly("s.csv", SHUFFLED[["question_id", "output"]], items)


def test_sources_that_differ_only_in_case_are_still_told_apart(is_paired_rightly):
    sources = [(str.upper if at % 2 else str.lower)(f"text {at // 2}") for at in range(COUNT)]
    outputs = SHUFFLED[["output"]].assign(source=[sources[at] for at in ORDER])
    assert is_paired_rightly("s.csv", outputs, ITEMS.assign(source=sources))


@pytest.mark.parametrize("reader", JUDGMENTS)
@pytest.mark.parametrize("key", ["question_id", "source"])
def test_judgments_whose_id_contradicts_a_key_are_refused(positions, reader, key):
    # All the items once; and ten of them, four times each.
    for frame in (SHUFFLED[[key]], SHUFFLED[[key]].iloc[[*range(10)] * 4]):
        with pytest.raises(InputError, match=f'line 2: "{key}" is .*disagree'):
            positions(reader, frame.assign(id=range(1, COUNT + 1)))
    assert positions(reader, SHUFFLED[[key]].assign(id=SHUFFLED.index + 1)) == ORDER


def test_one_misnumbered_batch_among_right_ones_is_refused(positions):
    right = ITEMS[["question_id"]].assign(id=range(1, COUNT + 1))
    with pytest.raises(InputError, match="line 42"):
        positions(read_ratings, pandas.concat([right, SHUFFLED[["question_id"]].assign(id=range(1, COUNT + 1))]))


def test_columns_of_a_rating_tools_own_do_not_contradict_the_ids(positions):
    outputs = ["answer 7", *(f"my answer {at}" for at in range(1, COUNT))]
    frame = pandas.DataFrame({"id": range(1, COUNT + 1), "target": outputs, "source": "crowd", "seconds": ORDER})
    assert positions(read_ratings, frame.assign(position=ORDER)) == list(range(COUNT))


def test_the_question_id_of_preferences_is_the_items_field_of_that_name(positions):
    assert positions(read_preferences, SHUFFLED[["question_id"]]) == ORDER
