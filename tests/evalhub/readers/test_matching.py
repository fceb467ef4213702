"""Rows are matched by what identifies them. In these files, item N's reference is "rN" and its output "oN"."""

import csv
import io
import json
import random

import pytest

from evalhub.kinds.text.score_files import read_inputs
from evalhub.readers import read_items
from metrics.errors import InputError

IN_ORDER, MOVED = [0, 1, 2, 3], [2, 0, 3, 1]
QUESTIONS = ["Name a yellow fruit.", "What do bees make?", "Where do penguins live?", "How far is the moon?"]
NUMBERS, FROM_ONE, NAMES = [81, 82, 83, 84], [1, 2, 3, 4], ["k7", "m2", "z9", "b4"]
DOCUMENTS, SEGMENTS, KINDS = ["news", "news", "blog", "blog"], [1, 2, 1, 2], ["math", "math", "law", "law"]


def rows(text_column, order=IN_ORDER, **columns):
    """`columns` are given in the items' order, and the rows come in `order`."""
    prefix = "r" if text_column == "reference" else "o"
    return [{name: cells[at] for name, cells in columns.items()} | {text_column: f"{prefix}{at}"} for at in order]


def numbered(table, column="id", start=1):
    return [{column: number} | row for number, row in enumerate(table, start)]


@pytest.fixture
def save(write):
    def save(name, table):
        if name.endswith(".jsonl"):
            return write(name, "".join(json.dumps(row) + "\n" for row in table))
        content = io.StringIO()
        csv.writer(content).writerows([table[0], *(row.values() for row in table)])
        return write(name, content.getvalue())

    return save


@pytest.fixture
def paired(save):
    """For each system and sample, the numbers of the outputs that the items get, in the order of their references."""

    def paired(items, *systems, partial=False, suffixes=("jsonl", "jsonl")):
        files = [save(f"s{number}.{suffixes[1]}", table) for number, table in enumerate(systems)]
        _, corpus, read = read_inputs(files, save(f"items.{suffixes[0]}", items), [], None, "", partial)
        order = sorted(range(len(items)), key=lambda at: int(corpus.references[at][0][1:]))
        runs = [texts for system in read for texts in system.samples.values()]
        return [[texts[at] and int(texts[at][1:]) for at in order] for texts in runs]

    return paired


@pytest.mark.parametrize(
    ("in_items", "in_outputs", "key"),
    [
        ({"question_id": NAMES}, {"question_id": NAMES}, '"question_id"'),
        ({"idx": IN_ORDER}, {"idx": IN_ORDER}, '"idx"'),
        ({"instruction": QUESTIONS}, {"Instruction": QUESTIONS}, '"Instruction"'),
        ({"uid": NAMES}, {"custom_id": NAMES}, '"custom_id"'),
        ({"id": NAMES}, {"qid": NAMES}, '"qid"'),
        ({}, {"custom_id": FROM_ONE}, '"custom_id"'),
        ({"question_id": NUMBERS}, {"id": NUMBERS}, '"id"'),
        ({"source": QUESTIONS}, {"english": [f" {text}\n" for text in QUESTIONS]}, '"english"'),
        ({"source": QUESTIONS}, {"id": NAMES, "prompt": QUESTIONS}, '"prompt"'),
        ({"source": QUESTIONS}, {"id": IN_ORDER, "prompt": QUESTIONS}, '"prompt"'),
        ({"question_id": NUMBERS}, {"question_id": ["81", 82.0, "83.0", 84]}, '"question_id"'),
        ({"doc": DOCUMENTS, "segment": SEGMENTS}, {"doc_id": DOCUMENTS, "seg": SEGMENTS}, '"doc_id" and "seg"'),
        ({"doc": DOCUMENTS, "seg_id": SEGMENTS}, {"doc": DOCUMENTS, "seg_id": SEGMENTS}, '"doc" and "seg_id"'),
        ({"doc": DOCUMENTS, "segment": SEGMENTS}, {"doc": DOCUMENTS, "seg_id": SEGMENTS}, '"seg_id" and "doc"'),
        ({"qid": [7, 7, 9, 9], "turn": SEGMENTS}, {"qid": [7, 7, 9, 9], "turn": SEGMENTS}, '"qid" and "turn"'),
        ({"keywords": [["a", "b"], ["c"], ["d"], ["e"]]}, {"concepts": ["a,b", "c", "d", "e"]}, '"concepts"'),
        ({"turns": [[text, "Why?"] for text in QUESTIONS]},) * 2 + ('"turns"',),
        ({}, {"target": ["r0", "r1", "r2", "r3"]}, '"target"'),
        ({}, {"references": [["r0"], ["r1"], ["r2"], ["r3"]]}, '"references"'),
    ],
)
@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_a_shared_column_is_the_key_and_is_named(paired, capsys, in_items, in_outputs, key, suffix):
    files = rows("reference", **in_items), rows("output", MOVED, **in_outputs)
    assert paired(*files, suffixes=("jsonl", suffix)) == [IN_ORDER]
    # The note on the columns' roles names an id.
    assert key == '"id"' or f"s0.{suffix}: Matched the rows with the items by {key}.\n" in capsys.readouterr().err


def test_an_id_may_have_gained_decimals(paired):
    assert paired(rows("reference", id=NUMBERS), rows("output", MOVED, id=[81.0, 82.0, 83.0, 84.0])) == [IN_ORDER]
    sections = ["1", "1.0", "1.1", "1.10"]
    assert paired(rows("reference", id=sections), rows("output", MOVED, id=sections)) == [IN_ORDER]


@pytest.mark.parametrize(
    ("items", "outputs", "cause"),
    [
        (rows("reference", category=KINDS), rows("output", MOVED, category=KINDS), "some are the same"),
        (rows("reference", mood=KINDS), rows("output", MOVED, tone=KINDS), "some are the same"),
        (rows("reference"), rows("output", MOVED, idx=IN_ORDER), 'line 1: "idx" is "2"'),
        (rows("reference"), rows("output", position=[2, 1, 4, 3]), "by chance"),
        (rows("reference"), rows("output", MOVED, guess=["r0", "r1", "r2", "r3"]), "by chance"),
        (rows("reference", id=[3, 1, 4, 2]), numbered(rows("output"), "line"), "by chance"),
        (
            rows("reference", source=QUESTIONS),
            rows("output", MOVED, source=[*QUESTIONS[:3], "Edited."]),
            "its value on line 3 is no item's",
        ),
        (
            rows("reference", question_id=NUMBERS),
            rows("output", MOVED, question_id=[81, 82, 83, 83]),
            "its value on line 1 is repeated",
        ),
        (
            rows("reference", question_id=NAMES, source=QUESTIONS),
            rows("output", question_id=NAMES, source=QUESTIONS[::-1]),
            'by "question_id" the row belongs to the item "1", whose "source"',
        ),
        (
            rows("reference", id=NAMES, source=QUESTIONS),
            rows("output", id=NAMES, source=QUESTIONS[::-1]),
            "The columns disagree",
        ),
        (rows("reference", question_id=NAMES), numbered(rows("output", MOVED, question_id=NAMES)), "disagree"),
        (rows("reference", idx=IN_ORDER), numbered(rows("output", MOVED, idx=IN_ORDER)), "disagree"),
        (rows("reference", category=KINDS), numbered(rows("output", MOVED, category=KINDS)), "disagree"),
        (rows("reference", MOVED, question_id=FROM_ONE), rows("output", id=FROM_ONE), 'rename it to "question_id"'),
        (
            rows("reference", doc=DOCUMENTS, turn=[1, 2, 1, 3]),
            rows("output", doc=DOCUMENTS, turn=[1, 3, 1, 2]),
            'the columns "doc", "turn" disagree',
        ),
        (rows("reference", uid=NAMES), rows("output", [3, 1], uid=NAMES), 'are missing for system "s0": "1", "3"'),
        (
            rows("reference", id=NAMES, source=QUESTIONS),
            rows("output", id=[*NAMES[:3], "typo"], source=QUESTIONS),
            'the id "typo" is not in',
        ),
    ],
)
def test_columns_that_cannot_settle_the_order_refuse_it(paired, refusal, items, outputs, cause):
    assert cause in refusal(paired, items, outputs)


@pytest.mark.parametrize(
    ("in_items", "in_outputs"),
    [
        ({}, {"rank": [2, 1, 4, 3]}),
        ({"rank": FROM_ONE, "score": [7, 9, 8, 6]}, {"rank": [2, 1, 4, 3], "score": [9, 8, 7, 6]}),
        ({"split": ["test"] * 4}, {"split": ["test"] * 4}),
        ({"hard": [True, False, True, False]}, {"cached": [False, True, True, False]}),
        ({"id": FROM_ONE, "label": KINDS}, {"id": FROM_ONE, "label": KINDS[::-1], "position": [2, 1, 4, 3]}),
        ({"id": FROM_ONE, "question_id": [2, 1, 4, 3]}, {"id": FROM_ONE}),
        ({"source": QUESTIONS}, {"source": QUESTIONS, "distractor": QUESTIONS[::-1]}),
        ({"source": QUESTIONS}, {"previous_sentence": ["", *QUESTIONS[:3]]}),
        ({"source": QUESTIONS}, {"source": [*QUESTIONS[:3], "Edited."]}),
        ({"idx": FROM_ONE}, {"idx": IN_ORDER}),
        ({"Unnamed: 0": MOVED}, {"Unnamed: 0": IN_ORDER}),
        ({"category": KINDS}, {"category": KINDS, "request_id": NAMES}),
    ],
)
def test_columns_that_are_alike_by_chance_change_nothing(paired, in_items, in_outputs):
    assert paired(rows("reference", **in_items), rows("output", **in_outputs)) == [IN_ORDER]


def test_a_repeated_source_is_no_obstacle_if_its_rows_are_the_same(paired, refusal):
    sources = [*QUESTIONS[:3], QUESTIONS[0]]
    items, outputs = rows("reference", source=sources), rows("output", MOVED, source=sources)
    assert "some are the same" in refusal(paired, items, outputs)
    outputs[2]["output"] = "o0"
    assert paired(items, outputs) == [[0, 1, 2, 0]]


def test_a_files_own_numbering_gives_way_to_a_key(paired):
    items = rows("reference", id=NAMES, idx=IN_ORDER, source=QUESTIONS)
    assert paired(items, numbered(rows("output", MOVED, id=NAMES), "idx", 0)) == [IN_ORDER]
    assert paired(items, numbered(rows("output", MOVED, source=QUESTIONS), "idx", 0)) == [IN_ORDER]
    assert paired(items, numbered(rows("output", MOVED, source=QUESTIONS))) == [IN_ORDER]


def test_a_partial_file_is_matched_by_its_key(paired, refusal):
    items = rows("reference", question_id=NUMBERS, source=QUESTIONS)
    for key in ({"question_id": NUMBERS}, {"qid": NUMBERS}, {"id": NUMBERS}, {"instruction": QUESTIONS}):
        assert paired(items, rows("output", [3, 1], **key), partial=True) == [[None, 1, None, 3]]
    from_zero = rows("output", [3, 1], id=IN_ORDER, source=QUESTIONS)
    assert "disagree" in refusal(paired, items, from_zero, partial=True)
    assert "has 2 rows" in refusal(paired, items, rows("output", [3, 1], idx=IN_ORDER), partial=True)


def test_each_system_and_sample_of_a_file_is_matched_on_its_own(paired):
    runs = [("a", 0, MOVED), ("a", 1, IN_ORDER), ("b", 0, MOVED[::-1])]
    table = [
        {"system": system, "sample": sample} | row
        for system, sample, order in runs
        for row in rows("output", order, uid=NAMES)
    ]
    assert paired(rows("reference", MOVED, uid=NAMES, idx=IN_ORDER), numbered(table, "idx", 0)) == [IN_ORDER] * 3


def test_a_system_with_ids_lends_its_other_columns_to_the_next(paired):
    first, second = rows("output", id=FROM_ONE, uid=NAMES), rows("output", MOVED, uid=NAMES)
    assert paired(rows("reference"), first, second) == [IN_ORDER] * 2


@pytest.mark.parametrize("column", [{"uid": NAMES}, {"question": QUESTIONS}, {"category": KINDS}])
def test_systems_in_different_orders_are_refused_if_the_items_cannot_say_which_is_right(paired, refusal, column):
    items, first = rows("reference"), rows("output", **column)
    assert "in different orders" in refusal(paired, items, first, rows("output", MOVED, **column))
    assert paired(items, first, first) == [IN_ORDER] * 2


def test_systems_may_have_the_same_results_on_different_items(paired):
    own = {"finish_reason": ["stop", "length"] * 2, "bleu": [0, 100, 50, 20], "gpu_id": [0, 1] * 2, "ok": [0, 1] * 2}
    reversed_own = {name: cells[::-1] for name, cells in own.items()}
    assert paired(rows("reference"), rows("output", **own), rows("output", **reversed_own)) == [IN_ORDER] * 2


def test_without_items_systems_in_a_zip_are_matched_with_the_first(save, write_zip):
    tables = {"a.csv": rows("output", MOVED, uid=NAMES), "b.jsonl": rows("output", uid=NAMES)}
    archive = write_zip({name: save(name, table).read_bytes() for name, table in tables.items()})
    _, _, (first, second) = read_inputs([archive], None, [], None, "", False)
    assert first.samples == second.samples == {"": ["o2", "o0", "o3", "o1"]}


@pytest.mark.parametrize(
    ("in_sources", "in_references"),
    [
        ({}, {"source": QUESTIONS}),
        ({}, {"id": NAMES, "src": QUESTIONS}),
        ({"uid": NAMES}, {"uid": NAMES}),
        ({"uid": NAMES}, {"id": NAMES}),
        ({"id": NAMES}, {"uid": NAMES}),
    ],
)
def test_references_are_matched_with_the_sources_whose_order_the_items_keep(save, write, in_sources, in_references):
    sources = save("sources.csv", rows("note", source=QUESTIONS, **in_sources))
    files = [save("a.jsonl", rows("reference", MOVED, **in_references)), write("b.txt", "r0\nr1\nr2\nr3\n")]
    items = read_items(refs=files, sources=sources)
    assert (items.sources, items.references.texts) == (QUESTIONS, [[f"r{at}"] * 2 for at in IN_ORDER])
    assert items.ids == (NAMES if "id" in in_sources | in_references else ["1", "2", "3", "4"])


def test_references_are_matched_with_each_other_and_keep_their_columns(save, write, refusal):
    files = [save("a.csv", rows("reference", uid=NAMES)), save("b.csv", rows("reference", MOVED, uid=NAMES))]
    items = read_items(refs=files)
    assert items.references.texts == [[f"r{at}"] * 2 for at in IN_ORDER]
    assert items.fields == [{"uid": name} for name in NAMES]
    assert "in different orders" in refusal(read_items, refs=files, sources=write("s.txt", "\n".join(QUESTIONS)))


def test_references_that_a_sources_file_has_for_other_items_are_refused(save, write, refusal):
    sources = save("sources.csv", rows("reference", source=QUESTIONS))
    assert "for other items" in refusal(read_items, refs=[write("a.txt", "r1\nr0\nr2\nr3\n")], sources=sources)


def test_wmt_documents_with_the_same_source_are_told_apart_by_their_ids(write):
    documents = [
        f'<doc id="d{at}"><src><seg id="1">Yes.</seg></src><ref><seg id="1">r{at}</seg></ref>'
        f'<hyp system="s"><seg id="1">o{at}</seg></hyp></doc>'
        for at in IN_ORDER
    ]
    test_set = write("test.xml", f"<dataset>{''.join(documents)}</dataset>")
    moved = write("hyp.xml", f"<dataset>{''.join(documents[at] for at in MOVED)}</dataset>")
    for items, refs in [(test_set, []), (None, [test_set])]:
        _, _, (system,) = read_inputs([moved], items, refs, None, "", False)
        assert system.samples[""] == ["o0", "o1", "o2", "o3"]
    assert read_items(refs=[moved], sources=test_set).references.texts == [[f"r{at}"] for at in IN_ORDER]


def test_wmt_segments_that_repeat_within_a_moved_document_are_refused(write, refusal):
    hypotheses = '<hyp system="s"><seg id="1">a</seg><seg id="2">b</seg></hyp>'
    first = f'<doc id="a"><src><seg id="1">Yes.</seg><seg id="2">Yes.</seg></src>{hypotheses}</doc>'
    second = f'<doc id="b"><src><seg id="1">No.</seg><seg id="2">Well.</seg></src>{hypotheses}</doc>'
    test_set, moved = write("test.xml", f"<set>{first}{second}</set>"), write("hyp.xml", f"<set>{second}{first}</set>")
    assert "some are the same" in refusal(read_inputs, [moved], test_set, [], None, "", False)


def random_key(rng, count):
    """The columns of a key, as the items and as the outputs name them."""
    numbers = rng.sample(range(count + 1, 1000), count)
    texts = [f"Is question number {number} hard?" for number in numbers]
    pairs = {"doc": [f"d{at // 2}" for at in range(count)], "turn": [at % 2 for at in range(count)]}
    return rng.choice(
        [
            ({"id": numbers}, {rng.choice(["id", "qid"]): numbers}),
            ({"question_id": numbers}, {rng.choice(["question_id", "uid", "id"]): list(map(float, numbers))}),
            ({"question_id": range(1, count + 1)},) * 2,
            ({"idx": range(count)},) * 2,
            ({rng.choice(["source", "instruction"]): texts}, {rng.choice(["prompt", "english"]): texts}),
            (pairs, pairs),
            ({}, {"gold": [f"r{at}" for at in range(count)]}),
        ]
    )


def test_shuffling_files_that_carry_a_key_changes_nothing(paired):
    rng = random.Random(0)
    for _ in range(300):
        count = rng.randint(2, 14)
        in_items, in_outputs = random_key(rng, count)
        kinds = {"category": rng.choices("xy", k=count)} if rng.random() < 0.5 else {}
        items = rows("reference", rng.sample(range(count), count), **in_items, **kinds)
        systems = []
        for _ in range(2):
            own = {"rank": rng.sample(range(1, count + 1), count), "cached": rng.choices([True, False], k=count)}
            systems.append(rows("output", rng.sample(range(count), count), **in_outputs, **kinds, **own))
        suffixes = rng.choices(["csv", "jsonl"], k=2)
        assert paired(items, *systems, suffixes=suffixes) == [list(range(count))] * 2, (items, systems)


def test_part_of_a_shuffled_file_is_matched_rightly_or_refused(paired):
    rng = random.Random(0)
    matched = 0
    for _ in range(300):
        count = rng.randint(3, 14)
        in_items, in_outputs = random_key(rng, count)
        items = rows("reference", rng.sample(range(count), count), **in_items)
        kept = rng.sample(range(count), rng.randint(1, count - 1))
        try:
            found = paired(items, rows("output", kept, **in_outputs), partial=True)
        except InputError:
            continue
        assert found == [[at if at in kept else None for at in range(count)]], (items, kept, in_outputs)
        matched += 1
    assert matched > 250
