import json
import random
from collections.abc import Sequence

import numpy as np
import pytest

from metrics.shifts import find_shift, fits_no_item
from tests.shared_data import DATA, needs_data
from tests.speed.rated_sets import rated_set

pytestmark = pytest.mark.filterwarnings("error")
LATIN = "abcdefghijklmnopqrstuvwxyz    "
CYRILLIC = "абвгдежзиклмнопрстуфхцчшыэюя    "
CHINESE = "".join(map(chr, range(0x4E00, 0x5000)))
THAI = "".join(map(chr, range(0x0E01, 0x0E2F)))


def random_texts(count, alphabet=LATIN, seed=0):
    generator = random.Random(seed)
    return ["".join(generator.choices(alphabet, k=generator.randint(15, 120))) for _ in range(count)]


def reworded(texts):
    return [text[len(text) // 2 :] + text[: len(text) // 3] for text in texts]


def as_references(texts):
    return [[text] for text in texts]


def slid(outputs, offset, start=0, stop=None):
    moved = list(outputs)
    for position in range(start, stop or len(outputs)):
        moved[position] = outputs[position + offset] if 0 <= position + offset < len(outputs) else ""
    return moved


def assert_found(shift, start, offset, within=3):
    assert shift is not None
    assert shift.offset == offset
    assert abs(shift.start - start) <= within


@pytest.mark.parametrize("alphabet", [LATIN, CYRILLIC, CHINESE, THAI], ids=["latin", "cyrillic", "chinese", "thai"])
@pytest.mark.parametrize("offset", [-3, -2, -1, 1, 2, 3])
def test_a_shift_of_the_whole_file_is_found_in_any_script(alphabet, offset):
    texts = random_texts(30, alphabet)
    assert find_shift(reworded(texts), as_references(texts), []) is None
    assert_found(find_shift(slid(reworded(texts), offset), as_references(texts), []), 0, offset)


@pytest.mark.parametrize(("count", "start", "stop"), [(100, 40, 60), (1000, 613, 690), (5000, 4321, 5000)])
def test_a_shifted_stretch_is_found_with_its_start(count, start, stop):
    texts = random_texts(count)
    assert_found(find_shift(slid(reworded(texts), 1, start, stop), as_references(texts), []), start, 1)


def test_the_first_of_two_shifts_is_reported():
    texts = random_texts(600)
    outputs = slid(slid(reworded(texts), -1, 100, 200), 2, 300)
    assert_found(find_shift(outputs, as_references(texts), []), 100, -1)


def test_lengths_alone_reveal_a_shift_against_sources_in_another_language():
    sources = random_texts(200)
    generator = random.Random(1)
    outputs = ["".join(generator.choices(CHINESE, k=len(text) // 3 + generator.randint(0, 3))) for text in sources]
    assert find_shift(outputs, [[]] * 200, sources) is None
    assert_found(find_shift(slid(outputs, 1, 80), [[]] * 200, sources), 80, 1, within=10)


def test_missing_outputs_and_references_do_not_hide_a_shift():
    texts = random_texts(200)
    outputs = [None if position % 5 == 0 else text for position, text in enumerate(reworded(texts))]
    references = [[] if position % 7 == 0 else ["", text] for position, text in enumerate(texts)]
    assert find_shift(outputs, references, []) is None
    assert_found(find_shift(slid(outputs, 2), references, []), 0, 2)


@pytest.mark.parametrize("count", range(7))
def test_a_tiny_file_is_too_little_evidence(count):
    texts = random_texts(count)
    assert find_shift(slid(texts, 1), as_references(texts), texts) is None


def test_nothing_to_compare_with_gives_no_shift():
    assert find_shift(random_texts(50), [[]] * 50, [""] * 50) is None


@pytest.mark.parametrize("output", [None, "", " ", "the same answer every time", "\ud800\0"], ids=ascii)
def test_a_constant_output_is_not_a_shift(output):
    assert find_shift([output] * 300, as_references(random_texts(300)), []) is None


def test_unrelated_outputs_are_not_a_shift():
    references = as_references(random_texts(280))
    assert not any(find_shift(random_texts(280, seed=seed), references, []) for seed in range(1, 30))


@pytest.mark.parametrize("copies", [2, 3, 10])
def test_repeated_items_are_not_a_shift(copies):
    texts = [text for text in random_texts(100) for _ in range(copies)]
    assert find_shift(reworded(texts), as_references(texts), []) is None


def test_a_wordy_system_on_items_sorted_by_length_is_not_a_shift():
    sources = ["a" * length for length in range(5, 250)]
    assert find_shift(["я" * (len(source) + 3) for source in sources], [], sources) is None


class Column(Sequence):
    """Two million texts that are made as they are read, and a count of the reads."""

    def __init__(self, text_at):
        self.text_at, self.reads = text_at, 0

    def __len__(self):
        return 2_000_000

    def __getitem__(self, position):
        self.reads += 1
        return self.text_at(position)


def test_a_huge_file_is_sampled_and_the_start_is_still_found():
    def text_at(position):
        return random_texts(1, seed=position)[0]

    outputs, sources = Column(lambda position: text_at(position + (position >= 1_234_567))), Column(text_at)
    assert_found(find_shift(outputs, [], sources), 1_234_567, 1)
    assert outputs.reads + sources.reads < 6000


def read_rated_set(name):
    def lines(path):
        return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")

    folder = DATA / name
    if (folder / "systems").is_dir():
        systems = [lines(path) for path in sorted((folder / "systems").iterdir())]
        return systems, as_references(lines(folder / "refA.txt")), lines(folder / "source.txt")
    items = [json.loads(line) for line in lines(folder / "items.jsonl")]
    outputs = {}
    for row in map(json.loads, lines(folder / "outputs.jsonl")):
        outputs.setdefault(row["system"], {})[row["id"]] = row["output"]
    systems = [[by_id.get(item["id"]) for item in items] for by_id in outputs.values()]
    return systems, [item["references"] for item in items], [item["source"] for item in items]


@needs_data
@pytest.mark.parametrize("with_references", [True, False])
@pytest.mark.parametrize(
    "name", ["e2e", "mqm-ted-en-de", "mtbench-pairs", "rankme", "summeval", "webnlg2020", "wmt23-en-de", "wmt24-en-zh"]
)
def test_real_systems_raise_no_alarm_until_they_are_shifted(name, with_references):
    systems, references, sources = read_rated_set(name)
    references = references if with_references else [[]] * len(sources)
    assert systems
    for outputs in systems:
        assert find_shift(outputs, references, sources) is None
        assert find_shift(slid(outputs, 1), references, sources).offset == 1


@needs_data
@pytest.mark.parametrize("folder", ["e2e", "mqm-ted-en-de", "rankme", "summeval", "webnlg2020"])
def test_only_shuffled_real_outputs_fit_no_item(folder):
    data = rated_set(folder, slice(None))
    assert not any(fits_no_item(outputs, data.references) for outputs in data.systems.values())
    shuffled = [random.Random(seed).sample(run, len(run)) for seed, run in enumerate(data.systems.values())]
    assert np.mean([fits_no_item(outputs, data.references) for outputs in shuffled]) > 0.9
