"""The files of other tools, read without options as outputs and as items."""

import json
import random
import struct
import zipfile
import zlib

import pyarrow
import pytest

from evalhub.readers import Caution, read_items, read_outputs, read_references
from evalhub.readers.key_columns import item_columns
from evalhub.readers.mapping import ColumnMapping
from evalhub.readers.schemas import UploadKind
from evalhub.readers.shapes import describe_files
from metrics.errors import InputError
from tests.evalhub.readers.tool_files import (
    ANSWERS,
    COCO,
    FAIRSEQ,
    GEM,
    INSPECT_HEADER,
    INSPECT_SAMPLES,
    OUTPUT_FILES,
    REFERENCES,
    SOURCES,
    batch_result,
    chat_body,
    fairseq_sentence,
    harness_sample,
    inspect_sample,
    lines,
    mt_bench_answer,
    response_body,
)

MARKER = "[No translation supplied]"
KEEP_CUT_OFF = ColumnMapping.parse(["ignore=cut_off"])
QUESTIONS = lines(
    {"question_id": 81, "category": "math", "turns": ["Two plus two?", "Times three?"], "reference": ["Four.", "12."]},
    {"question_id": 82, "category": "writing", "turns": ["Name a fruit.", "Another?"]},
)


def system_for(items, path, **options):
    known = {"sources": items.sources, "columns": item_columns(items), "has_own_ids": items.has_own_ids}
    [system] = read_outputs([path], items.ids, **known, **options).systems
    return system


@pytest.mark.parametrize("name", OUTPUT_FILES)
def test_each_tools_outputs_land_on_their_items(write, texts, name):
    assert texts(write(name, OUTPUT_FILES[name]), sources=SOURCES) == ANSWERS


@pytest.mark.parametrize(
    "name", ["generate-test.txt", "generated_predictions.jsonl", "samples.jsonl", "inspect.json", "mtme.jsonl"]
)
def test_a_file_with_sources_and_references_gives_items_too(write, name):
    path = write(name, OUTPUT_FILES[name])
    items = read_items(path)
    read = zip(items.sources, items.references.texts, system_for(items, path).samples[""], strict=True)
    assert sorted(read) == [(SOURCES[at], [REFERENCES[at]], ANSWERS[at]) for at in (0, 1)]
    assert read_references([path], ["1", "2"], SOURCES).texts == [[text] for text in REFERENCES]


@pytest.mark.parametrize("name", ["model_outputs.json", "submission.json"])
def test_a_file_names_its_system(write, name):
    assert read_outputs([write(name, OUTPUT_FILES[name])], None).systems[0].name == "tiny"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "H-1\t-0.5\tis a code\nA second line.\n", ["H-1\t-0.5\tis a code", "A second line."]),
        ("a.txt", "H-1 visas\nD-2\tis a seat\n", ["H-1 visas", "D-2\tis a seat"]),
        ("a.tsv", "seat\tscore\toutput\nH-1\t-0.5\ta\nH-2\t-0.5\tb\n", ["a", "b"]),
        ("a.eval", "a\nb\n", ["a", "b"]),
        ("a.jsonl", lines(*({"custom_id": n, "response": text} for n, text in ("1a", "2b"))), ["a", "b"]),
        ("a.jsonl", lines(*({"predict": "x", "label": "y", "output": text} for text in "ab")), ["a", "b"]),
        ("a.jsonl", lines(*({"image_id": 5, "caption": "x", "output": text} for text in "ab")), ["a", "b"]),
        ("a.jsonl", lines(*({"id": n, "input": "", "target": "", "output": t} for n, t in ("1a", "2b"))), ["a", "b"]),
        ("a.jsonl", lines(*({"instruction": t, "output": t, "generator": t, "system": "s"} for t in "ab")), ["a", "b"]),
        ("a.jsonl", lines(*({"hypotheses": text, "cut_off": "no"} for text in "ab")), ["a", "b"]),
        ("a.json", lines(*({"eval": {"task": "x"}, "images": [], "output": text} for text in "ab")), ["a", "b"]),
        ("a.json", json.dumps({"eval": {"task": "x"}, "samples": [{"output": "a"}, {"output": "b"}]}), ["a", "b"]),
        ("a.json", json.dumps({"annotations": [{"output": "a"}, {"output": "b"}]}), ["a", "b"]),
        ("a.json", json.dumps({"tasks": [{"output": "a"}, {"output": "b"}]}), ["a", "b"]),
    ],
)
def test_outputs_that_only_resemble_a_format_are_not_claimed(write, name, content, expected):
    read = read_outputs([write(name, content)], ["1", "2"])
    assert read.systems[0].samples[""] == expected and "recognised" not in read.notes[0]


@pytest.mark.parametrize(
    "row",
    [
        {"mr": "a sentence in Marathi", "ref": "r"},
        {"id": "1", "mr": "name[Mill]", "ref": "r"},
        {"question_id": 1, "source": "s", "turns": ["a", "b"], "reference": "r"},
        {"image_id": 1, "caption": "c", "reference": "r"},
        {"instruction": "i", "input": "s", "output": "o", "generator": "g", "reference": "r"},
        {"predict": "p", "label": "l", "reference": "r"},
    ],
)
def test_items_that_only_resemble_a_format_are_not_claimed(write, row):
    items = read_items(write("a.jsonl", lines(row)))
    assert items.references.texts == [["r"]] and "recognised" not in items.notes[0]


def test_a_fairseq_log_is_sorted_by_number_and_gives_the_best_hypothesis(write, texts):
    numbers = list(range(12))
    random.Random(0).shuffle(numbers)
    bar = "\r  8%|#    | 1/12 [00:01<00:11,  1.00s/it, wps=90]"
    log = "".join(bar + fairseq_sentence(n, "same", "r", f"best {n}." if n else "", "second.") for n in numbers)
    path = write("run.log", ("A warning.\n" + log).replace("\n", "\r\n").encode("utf-16"))
    ids = [f"item{n}" for n in range(12)]
    assert texts(path, ids) == ["", *(f"best {n}." for n in range(1, 12))]
    assert texts(path, ids, mapping=ColumnMapping.parse(["output=hypotheses.1"])) == ["second."] * 12
    assert texts(write("grepped.txt", "H-1\t-1.5\tb\nH-0\t-2e-05\ta\tz\n")) == ["a\tz", "b"]


def test_a_gap_in_a_fairseq_log_shifts_nothing(write, texts, refusal):
    path = write("g.txt", fairseq_sentence(2, "z", "r", "c") + fairseq_sentence(0, "x", "r", "a"))
    assert texts(path, ["1", "2", "3"], partial=True) == ["a", None, "c"]
    assert 'the id "3" is not in' in refusal(texts, path)


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (FAIRSEQ * 2, "line 14: the sentence 1 is in the log twice"),
        (FAIRSEQ.replace("wax.", "wax.\nAnd more."), "line 6: other text breaks into"),
        (FAIRSEQ.replace("wax.", "w\r 50%|ax."), "line 5: other text breaks into"),
        (FAIRSEQ[: FAIRSEQ.index("D-0")], "line 7: the sentence 0 has no D- line"),
        (FAIRSEQ.replace("D-0\t-0.41", "D-0"), "line 10: the hypothesis has no score"),
        (FAIRSEQ.replace("honey", "<<unk>>"), "line 2: fairseq wrote <<unk>>"),
    ],
)
def test_a_damaged_fairseq_log_is_refused(write, refusal, log, message):
    assert message in refusal(read_items, write("g.txt", log))


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (batch_result("1", {"error": {"message": "Slow down."}}, 429), "failed"),
        ({"id": "b", "custom_id": "1", "response": None, "error": {"code": "batch_expired"}}, "failed"),
        (batch_result("1", chat_body("A le", "length")), "was cut off"),
        (batch_result("1", chat_body("A le", "content_filter")), "was refused"),
        (batch_result("1", chat_body(None, refusal="No.")), "was refused"),
        (batch_result("1", chat_body(None)), "gave no text"),
        (batch_result("1", response_body("A le", status="incomplete")), "was cut off"),
        (batch_result("1", response_body({"type": "refusal", "refusal": "No."})), "was refused"),
        (batch_result("1", response_body("A le", status="failed")), "failed"),
        (batch_result("1", response_body()), "gave no text"),
    ],
)
def test_a_request_without_a_whole_answer_has_no_output_and_an_empty_answer_is_one(write, refusal, result, cause):
    path = write("b.jsonl", lines(batch_result("2", chat_body("")), result))
    message = refusal(read_outputs, [path], ["1", "2"])
    assert f"line 2: the generation {cause}" in message and "--partial" in message
    read = read_outputs([path], ["1", "2"], partial=True)
    assert read.systems[0].samples[""] == [None, ""]
    assert any(isinstance(note, Caution) and cause in note for note in read.notes)
    kept = read_outputs([path], ["1", "2"], partial=True, mapping=KEEP_CUT_OFF)
    assert kept.systems[0].samples[""] == ["A le" if cause == "was cut off" else None, ""]
    assert any("Took 1 cut-off text" in note for note in kept.notes) == (cause == "was cut off")
    assert "No row has one" in refusal(read_outputs, [write("e.jsonl", lines(result))], ["1"], partial=True)


def test_each_turn_of_mt_bench_is_an_item_with_its_own_reference(write, refusal):
    items = read_items(write("question.jsonl", QUESTIONS))
    assert items.ids == ["81-1", "81-2", "82-1", "82-2"]
    assert items.references.texts == [["Four."], ["12."], [""], [""]]
    assert items.sources[1] == "Times three?"
    turns = ["Two plus two?", "Times three?"]
    assert items.fields[1] == {"doc": 81, "question_id": 81, "category": "math", "turn": 2, "user_turns": turns}
    assert "has 4 items" in refusal(system_for, items, write("first-turn.txt", "4\nFig.\n"))
    assert "for each turn" in refusal(read_items, write("q.jsonl", QUESTIONS.replace('"Four.", ', "")))
    first_turns = ColumnMapping.parse(["source=turns.0", "reference=reference.0"])
    assert read_items(write("q.jsonl", QUESTIONS), mapping=first_turns).references.texts == [["Four."], [""]]


def test_mt_bench_answers_are_split_by_turn_and_choice(write, refusal):
    items = read_items(write("question.jsonl", QUESTIONS))
    answers = lines(mt_bench_answer(82, ["c", ""], ["C", "$ERROR$"]), mt_bench_answer(81, ["a", "b"], ["A", "B"]))
    path = write("answers.jsonl", answers)
    system = system_for(items, path, partial=True)
    assert (system.name, system.samples) == ("tiny", {"0": ["a", "b", "c", ""], "1": ["A", "B", "C", None]})
    assert "line 1: the generation failed" in refusal(system_for, items, path)


def test_alpaca_evals_baseline_is_neither_a_reference_nor_a_field(write):
    items = read_items(write("alpaca_eval.json", OUTPUT_FILES["model_outputs.json"]))
    assert (items.sources, items.references.set_names, items.fields) == (SOURCES[::-1], [], [{}, {}])


def test_a_harness_target_that_spells_a_list_is_several_references(write):
    code = "['a', 'b']"
    log = lines(
        harness_sample(0, "Red planet?", "['the planet Mars', 'Mars']", "Mars"),
        harness_sample(1, "list('ab')?", code, code, doc={"output": code}),
        harness_sample(2, "Primes?", "[2, 3]", "2"),
    )
    path = write("samples.jsonl", log)
    items = read_items(path)
    assert items.references.texts == [["the planet Mars", "Mars"], [code, ""], ["[2, 3]", ""]]
    assert system_for(items, path).samples[""] == ["Mars", code, "2"]


def test_a_harness_prompt_may_be_a_chat(write):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]
    log = lines(harness_sample(0, [json.dumps(chat)], "r", "a"), harness_sample(1, chat[1:], "s", "b"))
    assert read_items(write("samples.jsonl", log)).sources == ["system: Be brief.\n\nuser: Why?", "Why?"]


def test_a_harness_filter_can_be_chosen(write, texts):
    path = write("s.jsonl", lines(*(harness_sample(1, "q", "r", name, filter=name) for name in ("strict", "loose"))))
    assert texts(path, ["1"]) == ["strict"]
    assert texts(path, ["1"], mapping=ColumnMapping.parse(where=["filter=loose"])) == ["loose"]


def zstandard_zip(members):
    """Python's zipfile cannot write one."""
    body = directory = b""
    for name, text in members.items():
        data = text.encode()
        # Inspect writes a large member as several frames.
        packed = b"".join(pyarrow.compress(part, "zstd", asbytes=True) for part in (data[:9], data[9:]))
        common = struct.pack("<5H3L2H", 63, 0, 93, 0, 33, zlib.crc32(data), len(packed), len(data), len(name), 0)
        directory += b"PK\1\2?\0" + common + struct.pack("<3H2L", 0, 0, 0, 0, len(body)) + name.encode()
        body += b"PK\3\4" + common + name.encode() + packed
    count = len(members)
    return body + directory + b"PK\5\6" + struct.pack("<4H2LH", 0, 0, count, count, len(directory), len(body), 0)


ARCHIVE = {f"samples/{sample['id']}_epoch_1.json": json.dumps(sample) for sample in INSPECT_SAMPLES[::-1]} | {
    "header.json": json.dumps(INSPECT_HEADER)
}


def test_an_inspect_archive_reads_as_its_json_does(write, write_zip, refusal, monkeypatch):
    for path in (write_zip(ARCHIVE, "old.eval"), write("new.eval", zstandard_zip(ARCHIVE))):
        items = read_items(path)
        assert (items.sources, items.fields) == (SOURCES, [{}, {}])
        system = system_for(items, path)
        assert (system.name, system.samples) == ("lab/tiny", {"": ANSWERS})
    assert "unusual compression" in refusal(read_items, write_zip(ARCHIVE, "b.eval", zipfile.ZIP_BZIP2))
    monkeypatch.setattr("evalhub.readers.limits.MAX_UPLOAD_BYTES", 5000)
    large = write("large.eval", zstandard_zip(ARCHIVE | {"samples/3_epoch_1.json": " " * 9000}))
    assert "larger than the limit" in refusal(read_items, large)


def test_inspects_epochs_are_samples_and_its_failures_are_no_outputs(write):
    thought = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "a"}]
    samples = [
        inspect_sample(1, [{"role": "user", "content": "q"}], ["r", "s"], thought),
        inspect_sample(2, "p", "t", "b", "max_tokens"),
        inspect_sample(3, "o", "u", "c", limit={"type": "token"}),
        inspect_sample(1, "q", ["r", "s"], "", epoch=2),
        inspect_sample(2, "p", "t", "b", epoch=2, error={"message": "Timeout"}),
        inspect_sample(3, "o", "u", "No.", "content_filter", epoch=2),
    ]
    path = write("log.json", json.dumps(INSPECT_HEADER | {"status": "cancelled", "samples": samples}))
    items = read_items(path)
    assert (items.sources, items.references.texts[0]) == (["q", "p", "o"], ["r", "s"])
    assert any(isinstance(note, Caution) and "cancelled" in note for note in items.notes)
    assert system_for(items, path, partial=True).samples == {"1": ["a", None, None], "2": ["", None, None]}


def test_cocos_captions_are_grouped_by_image(write, refusal):
    broken = write("broken.json", json.dumps(COCO).replace('"caption"', '"text"', 1))
    assert "annotation 1: it has no caption" in refusal(read_items, broken)
    items = read_items(write("captions.json", json.dumps(COCO)))
    assert (items.ids, items.fields[0]) == (["7", "9"], {"file_name": "7.jpg"})
    assert items.references.texts == [[REFERENCES[0], "A ripe banana."], [REFERENCES[1], ""]]
    results = write("results.json", json.dumps([{"image_id": 9, "caption": "b"}, {"image_id": 7, "caption": "a"}]))
    assert system_for(items, results).samples[""] == ["a", "b"]


def test_a_table_of_captions_with_its_own_ids_keeps_them(write):
    items = read_items(write("items.csv", "id,image_id,caption\nq1,7,A pear.\nq2,7,A fig.\n"))
    assert items.ids == ["q1", "q2"]


def test_a_label_beside_a_source_stays_a_field(write):
    items = read_items(write("items.csv", "id,source,label,predict\nq1,A fine film.,positive,negative\n"))
    assert items.fields == [{"label": "positive", "predict": "negative"}]


def test_a_gem_submission_with_several_tasks_needs_a_choice(write, texts, refusal):
    path = write("s.json", json.dumps(GEM | {"tasks": GEM["tasks"] | {"other": {"values": ["a", "b"]}}}))
    assert '"toy_test", "other". Choose one with --where task=NAME' in refusal(texts, path)
    assert texts(path, mapping=ColumnMapping.parse(where=["task=other"])) == ["a", "b"]
    assert "2 values and 1 keys" in refusal(texts, write("s.json", json.dumps(GEM).replace('"2", ', "")))


def test_a_gem_test_set_has_its_references_once(write):
    rows = lines(
        {"gem_id": "t-0", "target": "a", "references": ["a", "b"]}, {"gem_id": "t-1", "target": "c", "references": []}
    )
    items = read_items(write("test.jsonl", rows))
    assert (items.ids, items.references.texts, items.fields) == (["t-0", "t-1"], [["a", "b"], ["c", ""]], [{}, {}])


def test_e2es_rows_are_grouped_by_their_meaning_representation(write):
    mill, inn = "name[Mill], area[riverside]", "name[Inn], food[Thai]"
    table = write("devset.csv", f'mr,ref\n"{mill}",a\n"{mill}",b\n"{inn}",c\n')
    sources = write("testset.csv", f'MR\n"{mill}"\n"{inn}"\n')
    outputs = write("system.tsv", f'"MR"\t"output"\n"{inn}"\t"y"\n"{mill}"\t"x"\n')
    for items in (read_items(table), read_items(None, [table], sources)):
        assert (items.sources, items.references.texts) == ([mill, inn], [["a", "b"], ["c", ""]])
        assert system_for(items, outputs).samples[""] == ["x", "y"]


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", f"{MARKER}\n\n"), ("a.jsonl", lines({"hypothesis": MARKER}, {"hypothesis": ""}))]
)
def test_a_translation_that_was_not_supplied_is_missing(write, texts, refusal, name, content):
    assert f"line 1: the generation is marked {MARKER}" in refusal(texts, write(name, content))
    assert texts(write(name, content), partial=True) == [None, ""]
    assert read_items(None, [write("ref.txt", f"{MARKER}\nb\n")]).references.texts == [[""], ["b"]]


def test_wmts_test_suites_are_skipped(write):
    def document(attributes, translation):
        tag = translation.split()[0]
        segment = '<p><seg id="1">{}</seg></p>'.format
        return f"<doc {attributes}><src>{segment('Boat')}</src><{translation}>{segment('Boot')}</{tag}></doc>"

    suite = document('id="s" testsuite="idioms"', 'hyp system="mine"')
    outputs = write("hyp.xml", "<dataset>" + suite + document('id="d"', 'hyp system="mine"') + "</dataset>")
    for more in ("", suite):
        items = read_items(write("test.xml", "<dataset>" + document('id="d"', 'ref lang="de"') + more + "</dataset>"))
        assert system_for(items, outputs).samples[""] == ["Boot"]
    assert any("Skipped 1 document of test suites" in note for note in items.notes)
    assert read_items(write("suite.xml", f"<dataset>{suite}</dataset>")).sources == ["Boat"]


def test_answers_are_matched_by_question_id_and_by_the_sources_of_a_references_file(write):
    rows = list(zip(["k7", "m2"], SOURCES, REFERENCES, strict=True))
    questions = write("q.jsonl", lines(*({"question_id": q, "text": s, "reference": r} for q, s, r in rows)))
    answers = write("a.jsonl", lines(*({"question_id": q, "model_id": "tiny", "text": r} for q, _, r in rows[::-1])))
    assert system_for(read_items(questions), answers).samples[""] == REFERENCES
    references = write("r.jsonl", lines(*({"source": s, "reference": r} for _, s, r in rows)))
    outputs = write("o.jsonl", lines(*({"source": s, "output": r} for _, s, r in rows[::-1])))
    assert system_for(read_items(None, [references]), outputs).samples[""] == REFERENCES


def mutated_value(value, rng):
    """One value, at any depth, is replaced or removed."""
    if not isinstance(value, list | dict) or not value or rng.random() < 0.15:
        return rng.choice([None, "", "x", "[", "\ud800", 0, -1.5, True, [], {}, [None], [[]], {"0": {}}, [{"a": 1}]])
    changed = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.15:
        del changed[key]
    else:
        changed[key] = mutated_value(value[key], rng)
    return changed


def mutated_file(name, content, rng):
    if name.endswith(".json"):
        return json.dumps(mutated_value(json.loads(content), rng))
    if name.endswith(".jsonl"):
        rows = [json.loads(line) for line in content.splitlines()]
        at = rng.randrange(len(rows))
        return lines(*rows[:at], mutated_value(rows[at], rng), *rows[at + 1 :])
    data = content if isinstance(content, bytes) else content.encode()
    at = rng.randrange(len(data))
    return data[:at] + rng.choice([b"", b"\n", b"\t", b"9", b"\xff", b"\r"]) + data[at + rng.choice([1, 1, 30]) :]


FUZZED = OUTPUT_FILES | {
    "question.jsonl": QUESTIONS,
    "answers.jsonl": lines(mt_bench_answer(1, ["a", "b"]), mt_bench_answer(2, ["c", "d"])),
    "captions.json": json.dumps(COCO),
    "gem.jsonl": lines(*({"gem_id": key, "target": "a", "references": ["a"]} for key in "12")),
    "e2e.csv": "mr,ref\nname[Mill],a\nname[Mill],b\nname[Inn],c\n",
    "log.eval": zstandard_zip(ARCHIVE),
}


@pytest.mark.parametrize("name", FUZZED)
def test_a_mutated_file_is_read_or_clearly_refused(write, name):
    rng = random.Random(name)
    readers = (
        read_items,
        lambda path: read_items(None, [path]),
        lambda path: read_outputs([path], None, partial=True),
        lambda path: describe_files([path], UploadKind.OUTPUTS),
    )
    messages = []
    for _ in range(40):
        path = write(name, mutated_file(name, FUZZED[name], rng))
        for read in readers:
            try:
                read(path)
            except InputError as error:
                messages.append(str(error))
    assert all(message.startswith(name) and message.isprintable() for message in messages)
