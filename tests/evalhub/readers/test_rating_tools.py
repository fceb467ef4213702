import csv
import io
import json
import random
import re

import pytest

from evalhub.readers import Caution, read_items, read_outputs, read_preferences, read_ratings, read_scores
from evalhub.readers.key_columns import KeyColumn
from evalhub.readers.mapping import ColumnMapping
from evalhub.readers.schemas import UploadKind
from evalhub.readers.shapes import describe_files
from metrics.errors import InputError
from tests.evalhub.readers import rating_tools as tools
from tests.evalhub.readers.rating_tools import IDS, SOURCES


def ratings(path, *maps, fills=(), where=(), ids=IDS, columns=()):
    read = read_ratings(path, ids, SOURCES, columns, mapping=ColumnMapping.parse(maps, fills, where))
    return "; ".join(f"{ids[row.position]} {row.system} {row.rater} {row.criterion} {row.score:g}" for row in read.rows)


def preferences(path, *maps, fills=(), ids=IDS):
    read = read_preferences(path, ids, SOURCES, mapping=ColumnMapping.parse(maps, fills))
    assert {row.systems for row in read.rows} == {("alpha", "beta")}
    return "; ".join(f"{ids[row.position]} {row.rater} {row.score:g}" for row in read.rows)


@pytest.mark.parametrize("name", [*tools.RATINGS, *tools.PREFERENCES])
def test_each_export_is_read_without_options_and_alike_with_the_previews_guesses(write, name):
    text, maker, expected = (tools.RATINGS | tools.PREFERENCES)[name]
    kind, read = (UploadKind.RATINGS, ratings) if name in tools.RATINGS else (UploadKind.PREFERENCES, preferences)
    path = write(name, text)
    assert read(path) == expected
    [shape] = describe_files([path], kind)
    assert f"({maker})" in shape.format
    assert read(path, *(f"{role}={column}" for column, role in shape.guesses.items())) == expected


@pytest.mark.parametrize("name", ["da.csv", "qualtrics.csv", "batch.csv", "job.csv"])
def test_rows_that_do_not_count_stay_out_under_a_respelled_header(write, name):
    text, _, expected = tools.RATINGS[name]
    header, _, rows = text.replace(',"Approve","Reject"', "").partition("\n")
    header = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", header).replace("_golden", "_Golden")
    assert ratings(write(name, f"{header}\n{rows}")) == expected


def test_other_ways_of_saving(write):
    assert (
        ratings(write("esa.csv", tools.APPRAISE_DA.partition("\n")[2].replace(",", ";"))) == tools.RATINGS["da.csv"][2]
    )
    assert ratings(write("q.csv", "Our survey\n\n" + tools.QUALTRICS)) == tools.RATINGS["qualtrics.csv"][2]


def test_mqm_refuses_to_keep_only_some_errors(write, refusal):
    assert "would drop the segments" in refusal(ratings, write("mqm.tsv", tools.MQM), where=["severity=Major"])


def test_mqm_keeps_its_spans(write):
    rows = read_ratings(write("mqm.tsv", tools.MQM), IDS).rows
    assert json.loads(rows[0].spans) == [
        {"start": 4, "end": 8, "severity": "major", "category": "Accuracy/Mistranslation", "text": "Zeit"},
        {"start": 20, "end": 21, "severity": "minor", "category": "Fluency/Punctuation", "text": "."},
    ]
    assert rows[1].spans == "[]"
    [omission] = json.loads(rows[3].spans)
    assert (omission["start"], omission["text"]) == (None, "at dawn")


@pytest.mark.parametrize(
    ("error", "score"),
    [
        ("Fluency/Punctuation\tMajor", "-5"),
        ("Non-translation!\tMajor", "-25"),
        ("Source error\tMajor", "0"),
        ("Source issue\tminor", "0"),
        ("Accuracy/Creative Reinterpretation\tminor", "0"),
        ("Accuracy/Addition\tcritical", "-5"),
    ],
)
def test_mqm_has_the_published_weights_and_leaves_out_attention_checks(write, error, score):
    header = (
        "system\tdoc\tdocSegId\tglobalSegId\trater\tsource\ttarget\tcategory\tseverity\tmetadata\t# Documentation: x\n"
    )
    rows = [f"alpha\td\t1\t2\tr\ts\tt\t{each}\t{{}}\n" for each in (error, "Found\tHOTW-test")]
    assert ratings(write("mqm.tsv", header + "".join(rows))) == f"2 alpha r mqm {score}"


def test_mqm_gives_items_and_outputs_without_their_marks(write):
    path = write("mqm.tsv", tools.MQM)
    items = read_items(path)
    assert (items.ids, items.sources, items.fields) == (IDS, SOURCES, [{"doc": "sea.1"}, {"doc": "sea.2"}])
    assert items.references.texts == [["Es herrscht Ebbe."], ["Wir segeln im Morgengrauen."]]
    outputs = {system.name: system.samples[""] for system in read_outputs([path], IDS, sources=SOURCES).systems}
    assert outputs == {"alpha": ["Die Zeit ist niedrig.", "Wir segeln."], "beta": ["Es ist Ebbe.", "Wir segeln früh."]}
    [reference] = read_outputs([path], IDS, mapping=ColumnMapping.parse(where=["system=ref"])).systems
    assert reference.name == "ref"


def test_mqm_refuses_an_unknown_severity_and_two_texts_for_one_segment(write, refusal):
    assert 'line 2: the severity "grave"' in refusal(ratings, write("a.tsv", tools.MQM.replace("Major", "Grave")))
    two_texts = write("b.tsv", tools.MQM.replace("Die Zeit ist niedrig<v>", "Ganz was anderes<v>"))
    assert "the target differs from line" in refusal(read_outputs, [two_texts], IDS)


def test_appraise_keeps_its_spans(write):
    [row, _] = read_ratings(write("esa.csv", tools.APPRAISE_ESA), IDS).rows
    expected = [{"start": 4, "end": 8, "severity": "major"}, {"start": None, "end": None, "severity": "minor"}]
    assert json.loads(row.spans) == expected


def test_appraise_with_a_criterion_of_the_users_own(write):
    text = tools.APPRAISE_DA.replace("\n", ",quality\n").replace("timeEnd,quality", "timeEnd,criterion")
    assert ratings(write("a.csv", text)) == "1 alpha ann quality 91; 1 beta ann quality 60; 1 alpha bob quality 87"


def test_appraise_ids_that_count_from_zero_are_caught_by_their_documents(write, refusal):
    path = write("esa.csv", tools.APPRAISE_ESA)
    documents = [KeyColumn.of("doc", ["canary", "sea.1"])]
    assert "--map id=itemId+1" in refusal(ratings, path, columns=documents)
    assert ratings(path, "id=itemId+1", columns=documents) == "2 alpha ann esa 40; 2 beta ann esa 95"


def test_appraise_with_two_language_pairs_needs_a_choice(write, refusal):
    path = write("a.csv", tools.APPRAISE_DA.partition("\n")[2] + "cy,alpha,2,TGT,eng,zho,50,1.0,2.0\n")
    assert "--where trgLang=ces" in refusal(ratings, path)
    assert ratings(path, where=["trgLang=zho"]) == "2 alpha cy da 50"


def test_an_id_that_may_be_label_studios_own_needs_a_word(write, refusal):
    path = write("a.csv", tools.LABEL_STUDIO_CSV.replace(",2,1,", ",2,2,"))
    assert "--map id=id" in refusal(ratings, path)
    assert ratings(path, "id=id") == "1 alpha 7 fluency 4; 2 beta 7 fluency 2"


def test_numbers_that_may_be_the_tasks_data_need_a_word(write, refusal):
    path = write("job.csv", tools.CROWDFLOWER.replace("quality_gold", "note"))
    assert "--map ignore=COLUMN" in refusal(ratings, path)
    assert ratings(path, "ignore=bleu") == tools.RATINGS["job.csv"][2]


def test_qualtrics_in_its_other_forms(write, write_xlsx):
    expected = tools.RATINGS["qualtrics.csv"][2]
    tabs = tools.qualtrics(tools.QUALTRICS_COLUMNS, *tools.QUALTRICS_ROWS, delimiter="\t")
    assert ratings(write("q.tsv", tabs.encode("utf-16"))) == expected
    assert ratings(write("q.csv", tools.QUALTRICS), where=["system=beta"]) == "2 beta R_c fluency 3"
    rows = list(csv.reader(io.StringIO(tools.QUALTRICS)))
    del rows[2]
    assert ratings(write_xlsx(rows)) == expected


def test_a_survey_with_a_question_for_each_output_takes_a_pattern(write, refusal):
    survey = write("q.csv", tools.QUALTRICS_WIDE)
    form = write("f.csv", tools.FORM_WIDE)
    for path in (survey, form):
        assert "--map 'score={id}_{system}_{criterion}'" in refusal(ratings, path)
    found = ratings(survey, "score=Item {id} - {system}", fills=["criterion=style"])
    assert found == "1 alpha R_a style 5; 1 beta R_a style 2"
    found = ratings(form, "score={id}: {system} [{criterion}]")
    assert found == "1 alpha response on line 2 word order 5; 2 beta response on line 2 word order 2"


def test_patterns_in_any_table(write, refusal):
    path = write("r.csv", "rater,1_big_model_style,2_alpha_vs_beta\nann,4,B\n")
    assert ratings(path, "score={id}_{system}_style", fills=["criterion=style"]) == "1 big_model ann style 4"
    assert preferences(path, "winner={id}_{system_a}_vs_{system_b}") == "2 ann 0"
    assert "no column fits" in refusal(ratings, path, "score={id}-{system}")
    assert "nothing separates" in refusal(ratings, path, "score={id}{system}")
    assert "no open role" in refusal(ratings, path, "score={id}_{system_a}")
    timed = write("t.csv", "1_alpha_style,1_alpha_Page Submit\n4,31.5\n")
    assert ratings(timed, "score={id}_{system}_{criterion}") == "1 alpha  style 4"
    paired = write("p.csv", "id,by1,by2,style1,style2\n1,beta,alpha,2,5\n")
    assert ratings(paired, "score=style{n}", "system=by{n}", fills=["criterion=c"]) == "1 beta  c 2; 1 alpha  c 5"


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        (["Answer.fluency.1", "Answer.fluency.4"], ["false", "true"]),
        (["Answer.taskAnswers"], ['[{"fluency": {"1": false, "4": true}}]']),
        (["Answer.taskAnswers"], ['[{"fluency": 4, "comment": "fine"}]']),
        (["Answer.fluency.label"], ["4"]),
    ],
)
def test_the_answers_of_a_crowd_form(write, columns, cells):
    text = tools.mturk(["Input.id", "Input.system", *columns], ("W1", "Approved", 1, "beta", *cells))
    assert ratings(write("b.csv", text)) == "1 beta W1 fluency 4"


def test_a_hit_with_several_outputs_pairs_them_by_number(write):
    columns = ["Input.id", "Input.system1", "Input.system2", "Answer.style_1", "Answer.style_2"]
    text = tools.mturk(columns, ("W1", "Approved", 2, "beta", "alpha", 2, 5))
    assert ratings(write("b.csv", text)) == "2 beta W1 style 2; 2 alpha W1 style 5"


def test_rejected_work_stays_out_whatever_is_mapped(write, refusal):
    maps = ["id=Input.id", "system=Input.system", "rater=WorkerId", "score=Answer.fluency"]
    reviewed = write("b.csv", tools.mturk(tools.MTURK_COLUMNS, *tools.MTURK_ROWS, review=["x", ""]))
    assert ratings(reviewed, *maps, fills=["criterion=fluency"]) == tools.RATINGS["batch.csv"][2]
    to_reject = write("c.csv", tools.mturk(tools.MTURK_COLUMNS, *tools.MTURK_ROWS, review=["", "Random clicks"]))
    assert "only rows of rejected work" in refusal(ratings, to_reject)


def test_votes_on_mt_bench_give_items_outputs_and_preferences_by_turn(write):
    path = write("human.jsonl", tools.MT_BENCH)
    ids = ["81-1", "81-2"]
    assert preferences(path, ids=ids) == "81-2 expert_3 1; 81-1 author_0 0.5; 81-2 expert_4 1"
    items = read_items(path)
    assert dict(zip(items.ids, items.sources, strict=True)) == dict(zip(ids, SOURCES, strict=True))
    assert [system.samples[""] for system in read_outputs([path], ids).systems] == [["Yes.", "Good."], ["No.", "Pity."]]


@pytest.mark.parametrize(
    "records",
    [
        [tools.VOTE | {"judge": "gpt4_pair"}],
        [tools.VOTE, tools.VOTE | {"judge": ["gpt-4", "pair-v2"]}],
        [tools.VOTE | {"judge": "claude-3-opus"}],
        [{"question_id": 81, "model_1": "a", "model_2": "b", "g1_winner": "tie", "g2_winner": "tie", "judge": ["x"]}],
        [{"uid": "u", "model": "alpha", "judge": "x", "games": [{"judgment": "[[A>B]]", "score": "A>B"}]}],
        [tools.GRADE],
        [tools.ALPACA_ROW | {"annotator": "weighted_alpaca_eval_gpt4_turbo", "preference": 1.0003}],
        [tools.ALPACA_ROW | {"annotator": "mine", "raw_completion": "M"}],
    ],
)
def test_a_models_verdicts_are_refused_whatever_is_mapped(write, refusal, records):
    path = write("verdicts.jsonl", tools.json_lines(*records))
    for fills in ([], ["rater=ann", "system_a=alpha", "system_b=beta", "id=1"]):
        assert f"line {len(records)}: this verdict is by the model" in refusal(preferences, path, fills=fills)


def test_a_models_grades_are_scores_and_no_ratings(write, refusal):
    path = write("single.jsonl", tools.json_lines(tools.GRADE, tools.GRADE | {"turn": 2, "score": -1}))
    assert "Add the file as scores" in refusal(ratings, path, fills=["criterion=quality"])
    assert read_scores(path, ["81-1", "81-2"]).rows == [(1, 0, "alpha", "mt-bench-gpt-4", 9)]


def test_alpaca_eval_without_a_sign_of_people_needs_a_word(write, refusal):
    path = write("a.json", json.dumps([tools.ALPACA_ROW]))
    assert "--fill rater=NAME" in refusal(preferences, path)
    assert preferences(path, fills=["rater=ann"]) == "2 ann 0"


def test_a_rater_named_like_a_model_gets_a_warning(write):
    notes = read_ratings(write("r.csv", "id,system,rater,style\n1,a,gpt-4o,3\n1,a,Claude,3\n"), IDS).notes
    assert [note for note in notes if isinstance(note, Caution)] == [
        'r.csv: Raters count as people, but some are named like a model: "gpt-4o". Leave a model out.'
    ]


def test_a_source_that_is_no_single_items_is_refused(write, refusal):
    path = write("a.json", tools.ALPACA)
    assert "several items have the source" in refusal(read_preferences, path, IDS, [SOURCES[1]] * 2)
    assert "no item has the source" in refusal(read_preferences, path, IDS, ["Other.", SOURCES[1]])


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        (read_ratings, "id,system,rater,severity,category\n1,alpha,r,3,style\n"),
        (read_ratings, "username,system,itemId,itemType,srcLang,trgLang,style\nu,alpha,1,news,eng,deu,3\n"),
        (read_ratings, "id,system,annotator,lead_time,style\n1,alpha,r,3.5,3\n"),
        (read_ratings, "id,system,annotations,data,style\n1,alpha,none,none,3\n"),
        (read_ratings, "id,system,StartDate,EndDate,style\n1,alpha,today,today,3\n"),
        (read_ratings, "Timestamp,id,system,style\n2025-02-03T04:05:06Z,1,alpha,3\n"),
        (read_ratings, "Timestamp,id,system,criterion,score\n2/3/2025 16:05:06,1,alpha,style,3\n"),
        (read_ratings, "HITId,WorkerId,id,system,style\nH,W,1,alpha,3\n"),
        (read_ratings, "unit_id,worker_id,id,system,style\n5,W,1,alpha,3\n"),
        (read_preferences, "question_id,model_a,model_b,winner,judge,turn\n1,alpha,beta,tie,ann,2\n"),
        (read_preferences, "id,model_a,model_b,winner,tstamp\n1,alpha,beta,tie,1700000000\n"),
        (read_preferences, "id,instruction,output_1,output_2,preference,left,right\n1,x,y,z,left,alpha,beta\n"),
    ],
)
def test_near_misses_are_plain_tables(write, reader, text):
    read = reader(write("near.csv", text), IDS)
    assert read.notes[0] == "near.csv: Read as CSV."
    assert len(read.rows) == 1


@pytest.mark.parametrize(
    "name",
    [
        "lead_time",
        "WorkTimeInSeconds",
        "Duration (in seconds)",
        "timeEnd",
        "Q3_First Click",
        "rt",
        "latency_ms",
        "annotation_id",
        "HITId",
        "_trust",
        "trial_index",
        "output_length",
        "Unnamed: 0",
        "confidence",
    ],
)
def test_bookkeeping_is_no_criterion_unless_it_is_mapped(write, name):
    path = write("r.csv", f"id,system,{name},seen,style\n1,alpha,12,1700000000.5,3\n")
    assert ratings(path) == "1 alpha  style 3"
    assert ratings(path, f"score={name}") == f"1 alpha  {name} 12"


@pytest.mark.parametrize(
    "name", ["word order", "timeliness", "error_count", "valid", "trust", "Is it on time?", "on_time", "Up to date"]
)
def test_criteria_that_only_sound_like_bookkeeping(write, name):
    assert ratings(write("r.csv", f"id,system,{name}\n1,alpha,3\n")) == f"1 alpha  {name} 3"


@pytest.mark.parametrize(("column", "cell"), [("", ""), ("Timestamp,", "1/31/2024 16:05:06,")])
def test_bookkeeping_with_the_values_of_a_scale_is_left_out_with_a_warning(write, column, cell):
    rows = [f"{column}id,system,style,confidence,lead_time", f"{cell}1,alpha,3,4,8", f"{cell}1,beta,3,5,31.5"]
    notes = read_ratings(write("r.csv", "\n".join(rows)), IDS).notes
    [caution] = [note for note in notes if isinstance(note, Caution)]
    assert 'Left out "confidence" as bookkeeping' in caution


def test_the_advice_on_a_timing_can_be_pasted_into_a_shell(write):
    path = write("r.csv", "id,system,criterion,score\n1,alpha,style,3\n1,alpha,reading time,40\n")
    assert any("--where 'criterion=reading time'" in note for note in read_ratings(path, IDS).notes)


def test_a_timing_among_the_rows_is_no_criterion_but_may_be_a_metric(write):
    path = write("r.csv", "id,system,metric,score\n1,alpha,style,3\n1,alpha,lead_time,40\n")
    assert ratings(path) == "1 alpha  style 3"
    assert ratings(path, where=["metric=lead_time"]) == "1 alpha  lead_time 40"
    assert [row.metric for row in read_scores(write("s.csv", "system,latency\nalpha,3\n"), IDS).rows] == ["latency"]


_PIECE = re.compile(r'"[^"\n]*"|[\w.-]+|.', re.DOTALL)
_ODD_PIECES = [
    "",
    "null",
    "true",
    "[]",
    "{}",
    "[[1]]",
    '[{"rating": {}}]',
    "1e999",
    "-1",
    "NaN",
    '"\\ud800"',
    "²",
    "\n",
]
_ODD_PIECES += ["\t", ",", '"', "<v>", "9" * 5000, '"{id}"']


@pytest.mark.parametrize("name", [*tools.RATINGS, *tools.PREFERENCES, "human.jsonl"])
def test_damaged_exports_are_read_or_clearly_refused(write, name, trials=40):
    text = (tools.RATINGS | tools.PREFERENCES).get(name, [tools.MT_BENCH])[0]
    generator = random.Random(name)
    readers = [
        lambda path: read_ratings(path, IDS, SOURCES),
        lambda path: read_preferences(path, [*IDS, "81-1", "81-2"], [*SOURCES, "x", "y"]),
        lambda path: describe_files([path], UploadKind.RATINGS),
        lambda path: read_outputs([path], None, partial=True),
        read_items,
    ]
    for _ in range(trials):
        pieces = _PIECE.findall(text)
        for _ in range(generator.randint(1, 3)):
            pieces[generator.randrange(len(pieces))] = generator.choice(generator.choice([_ODD_PIECES, pieces]))
        damaged = "".join(pieces)
        path = write(name, damaged[: generator.randrange(len(damaged) * 8)])
        for read in readers:
            try:
                read(path)
            except InputError as error:
                assert str(error).startswith(name) and str(error).isprintable()
