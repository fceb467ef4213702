"""Small model-written exports of each rating tool, about the items 1 and 2 and the systems alpha and beta."""

import csv
import io
import json

IDS = ["1", "2"]
SOURCES = ["The tide is low.", "We sail at dawn."]


def table(*rows, delimiter=",", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(rows)
    return text.getvalue()


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


MQM = """system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity
alpha\tsea.1\t1\t1\tr1\tThe tide is low.\tDie <v>Zeit</v> ist niedrig.\tAccuracy/Mistranslation\tMajor
alpha\tsea.1\t1\t1\tr1\tThe tide is low.\tDie Zeit ist niedrig<v>.</v>\tFluency/Punctuation\tMinor
beta\tsea.1\t1\t1\tr1\tThe tide is low.\tEs ist Ebbe.\tNo-error\tNo-error
ref\tsea.1\t1\t1\tr2\tThe tide is low.\tEs herrscht Ebbe.\tNo-error\tNo-error
alpha\tsea.2\t1\t2\tr2\tWe sail <v>at dawn</v>.\tWir segeln.\tAccuracy/Omission\tMinor
beta\tsea.2\t1\t2\tr2\tWe sail at dawn.\t<v>Wir segeln</v> früh.\tStyle/Awkward\tNeutral
ref\tsea.2\t1\t2\tr1\tWe sail at dawn.\tWir segeln im Morgengrauen.\tNo-error\tNo-error
"""
MQM_AVERAGES = "system mqm_avg_score seg_id\nalpha\t-1.000000 1\nbeta\t-5.000000 1\nalpha\tNone 77\n"

APPRAISE_DA = """username,system,itemId,itemType,srcLang,trgLang,score,timeStart,timeEnd
ann,alpha,1,TGT,eng,ces,91,10.5,20.5
ann,alpha,1,BAD,eng,ces,4,21.0,28.0
ann,beta,1,TGT,eng,ces,60,30.0,35.5
bob,alpha,1,CHK,eng,ces,87,40.0,49.0
bob,beta,1,REF,eng,ces,99,50.0,60.0
"""
_MARKS = json.dumps(
    [
        {"start_i": 4, "end_i": 7, "severity": "major", "error_type": None},
        {"start_i": "missing", "end_i": "missing", "severity": "minor", "error_type": None},
    ]
)
APPRAISE_ESA = table(
    ["ann", "ende-tutorial1", 1000001, "TGT", "eng", "deu", 0, "ende-tutorial1", False, "[]", 1.5, 2.5],
    ["ann", "alpha", 1, "TGT", "eng", "deu", 40, "sea.1", False, _MARKS, 30.5, 31.5],
    ["ann", "alpha", 1, "TGT", "eng", "deu", 80, "sea.1", False, "[]", 3.5, 4.5],
    ["ann", "beta", 1, "TGT", "eng", "deu", 95, "sea.1", False, "[]", 5.5, 6.5],
    ["ann", "beta", 1, "BAD", "eng", "deu", 9, "sea.1#bad", False, "[]", 7.5, 8.5],
    ["ann", "beta", 1, "TGT", "eng", "deu", 9, "sea.1#dup", False, "[]", 9.5, 10.5],
    ["ann", "beta", 2, "TGT", "eng", "deu", 9, "sea.1", True, "[]", 11.5, 12.5],
)


def _annotation(user, value, **more):
    comment = {"from_name": "note", "type": "textarea", "value": {"text": ["3"]}}
    return {
        "id": 7,
        "completed_by": user,
        "lead_time": 8.5,
        "result": [{"from_name": "fluency", "value": value}, comment],
    } | more


LABEL_STUDIO_JSON = json.dumps(
    [
        {"id": 1, "data": {"id": 1, "system": "alpha", "bleu": 31.5}, "annotations": []},
        {
            "id": 2,
            "data": {"id": 1, "system": "beta", "bleu": 20.5},
            "annotations": [_annotation(3, {"rating": 2}), _annotation(4, {"rating": 5}, was_cancelled=True)],
            "predictions": [{"result": [{"from_name": "fluency", "value": {"rating": 1}}]}],
        },
        {
            "id": 1,
            "data": {"id": 2, "system": "alpha", "bleu": 8.5},
            "annotations": [_annotation({"id": 4, "email": "bo@example.org"}, {"choices": ["4"]})],
        },
    ],
    indent=1,
)
LABEL_STUDIO_PAIRS = json.dumps(
    [
        {
            "id": 9,
            "data": {"source": SOURCES[1], "model_a": "alpha", "model_b": "beta"},
            "annotations": [_annotation(3, {"selected": "right"})],
        }
    ]
)
_STAMPS = {"annotator": 3, "annotation_id": 11, "created_at": "2025-02-03T04:05:06Z", "lead_time": 61.5}
LABEL_STUDIO_MIN = json.dumps(
    [
        {"id": 2, "item_id": 1, "system": "alpha", "rating": [{"rating": 5}]} | _STAMPS,
        {"id": 1, "item_id": 2, "system": "beta", "rating": [{"rating": 3}]} | _STAMPS,
    ]
)
LABEL_STUDIO_CSV = """annotation_id,annotator,created_at,fluency,id,lead_time,system
31,7,2025-02-03T04:05:06Z,4,1,3.5,alpha
32,7,2025-02-03T04:06:06Z,2,1,99.5,beta
"""

_QUALTRICS_OWN = ["StartDate", "EndDate", "Status", "Duration (in seconds)", "RecordedDate", "ResponseId"]


def qualtrics(columns, *responses, **options):
    """`columns` has each one's tag, text and import id. A response starts with its status and its id."""
    tags, texts, import_ids = zip(*columns, strict=True)
    return table(
        [*_QUALTRICS_OWN, *tags],
        ["Start Date", "End Date", "Response Type", "Duration (in seconds)", "Recorded Date", "Response ID", *texts],
        [json.dumps({"ImportId": name}) for name in ["a", "b", "status", "duration", "c", "_recordId", *import_ids]],
        *(["2025-02-03", "2025-02-03", status, 75, "2025-02-03", *rest] for status, *rest in responses),
        **options,
    )


QUALTRICS_COLUMNS = [
    ("fluency", "How fluent is it,\nfrom 1 to 5?", "QID1"),
    ("Q2_Page Submit", "Timing - Page Submit", "QID2_PAGE_SUBMIT"),
    *((name, name, name) for name in ("id", "system", "arm")),
]
QUALTRICS_ROWS = [
    (0, "R_a", 5, 9.5, 1, "alpha", 1),
    (1, "R_b", 1, 9.5, 1, "alpha", 1),
    ("IP Address", "R_c", 3, 2.5, 2, "beta", 2),
    ("Spam", "R_d", 1, 2.5, 2, "beta", 2),
]
QUALTRICS = qualtrics(QUALTRICS_COLUMNS, *QUALTRICS_ROWS)
QUALTRICS_WIDE = qualtrics(
    [("Q1_1", "Item 1 - alpha", "QID1_1"), ("Q1_2", "Item 1 - beta", "QID1_2"), ("Q2", "Your age", "QID2_TEXT")],
    (0, "R_a", 5, 2, 44),
)

FORM = table(
    ["Timestamp", "Username", "Item ID", "System", "Fluency", "Age"],
    ["2025/02/03 4:05:06 PM GMT+1", "ann@example.org", 1, "alpha", 5, 44],
    ["2025/02/03 4:07:06 PM GMT+1", "bob@example.org", 2, "beta", 2, 31],
)
FORM_WIDE = table(
    ["Timestamp", "1: alpha [word order]", "2: beta [word order]", "Anything else?"],
    ["2/3/2025 16:05:06", 5, 2, "7"],
)


def mturk(columns, *assignments, review=()):
    """An assignment starts with its worker and its status."""
    own = ["HITId", "Title", "Reward", "MaxAssignments", "WorkTimeInSeconds", "WorkerId", "AssignmentStatus"]
    rows = [["H1", "Rate texts", "$0.10", 3, 42, *cells, *review] for cells in assignments]
    return table([*own, *columns, "Approve", "Reject"], *rows, quoting=csv.QUOTE_ALL)


MTURK_COLUMNS = ["Input.id", "Input.system", "Input.score", "Answer.fluency", "Answer.timeSpent"]
MTURK_ROWS = [
    ("W1", "Approved", 1, "alpha", 0.3, 5, 12),
    ("W2", "Rejected", 1, "alpha", 0.3, 1, 1),
    ("W2", "Submitted", 2, "beta", 0.9, 3, 15),
]
MTURK = mturk(MTURK_COLUMNS, *MTURK_ROWS)

CROWDFLOWER = """_unit_id,_created_at,_golden,_id,_tainted,_trust,_worker_id,quality,bleu,quality_gold,source,system
801,2/3/2025 04:05,false,2,false,0.9,41,6,0.4,,The tide is low.,alpha
802,2/3/2025 04:05,true,1,false,0.9,41,1,0.4,1,A test question.,alpha
803,2/3/2025 04:05,false,3,true,0.2,42,1,0.1,,We sail at dawn.,beta
803,2/3/2025 04:05,false,4,false,0.9,41,3,0.1,,We sail at dawn.,beta
"""


def _conversation(*answers):
    messages = []
    for source, answer in zip(SOURCES, answers, strict=False):
        messages += [{"role": "user", "content": source}, {"role": "assistant", "content": answer}]
    return messages


_PAIR = {"model_a": "alpha", "model_b": "beta"}
_BATTLE = _PAIR | {"judge": "arena_user_7", "turn": 1, "anony": True, "tstamp": 1700000000.5}
_BATTLE |= {"conversation_a": _conversation("Yes."), "conversation_b": _conversation("No.")}
ARENA = json_lines(
    _BATTLE | {"question_id": "1", "winner": "model_b"},
    _BATTLE | {"question_id": "2", "winner": "tie (bothbad)"},
    _BATTLE | {"question_id": "3", "winner": "model_a", "anony": False},
    _BATTLE | {"question_id": "4", "winner": "model_a", "model_b": "alpha"},
)
ARENA_FLAGS = "id,model_a,model_b,winner_model_a,winner_model_b,winner_tie\n1,alpha,beta,0,1,0\n2,alpha,beta,0,0,1\n"
VOTE = _PAIR | {"question_id": 81, "judge": "expert_3", "turn": 2, "winner": "model_a"}
VOTE |= {"conversation_a": _conversation("Yes.", "Good."), "conversation_b": _conversation("No.", "Pity.")}
MT_BENCH = json_lines(VOTE, VOTE | {"judge": "author_0", "turn": 1, "winner": "tie"}, VOTE | {"judge": "expert_4"})
GRADE = {"question_id": 81, "model": "alpha", "judge": ["gpt-4", "single-v1"], "user_prompt": "Grade it."}
GRADE |= {"judgment": "Rating: [[9]]", "score": 9, "turn": 1}

ALPACA_ROW = {"instruction": SOURCES[1], "output_1": "Yes.", "output_2": "No.", "preference": 2.0}
ALPACA_ROW |= {"generator_1": "alpha", "generator_2": "beta", "time_per_example": 4.5}
ALPACA = json.dumps(
    [
        ALPACA_ROW | {"annotator_index": 15},
        ALPACA_ROW | {"annotator_index": 0, "instruction": SOURCES[0], "preference": 1.5},
    ]
)

# By a file's name: its text, its tool, and each rating's id, system, rater, criterion and score.
RATINGS = {
    "mqm.tsv": (
        MQM,
        "Google",
        "1 alpha r1 mqm -5.1; 1 beta r1 mqm 0; 1 ref r2 mqm 0; 2 alpha r2 mqm -1; 2 beta r2 mqm 0; 2 ref r1 mqm 0",
    ),
    "averages.tsv": (MQM_AVERAGES, "Google", "1 alpha  mqm -1; 1 beta  mqm -5"),
    "da.csv": (APPRAISE_DA, "Appraise", "1 alpha ann da 91; 1 beta ann da 60; 1 alpha bob da 87"),
    "bare.csv": (APPRAISE_DA.partition("\n")[2], "Appraise", "1 alpha ann da 91; 1 beta ann da 60; 1 alpha bob da 87"),
    "esa.csv": (APPRAISE_ESA, "Appraise", "1 alpha ann esa 40; 1 beta ann esa 95"),
    "tasks.json": (LABEL_STUDIO_JSON, "Label Studio", "1 beta 3 fluency 2; 2 alpha bo@example.org fluency 4"),
    "min.json": (LABEL_STUDIO_MIN, "Label Studio", "1 alpha 3 rating 5; 2 beta 3 rating 3"),
    "studio.csv": (LABEL_STUDIO_CSV, "Label Studio", "1 alpha 7 fluency 4; 1 beta 7 fluency 2"),
    "qualtrics.csv": (QUALTRICS, "Qualtrics", "1 alpha R_a fluency 5; 2 beta R_c fluency 3"),
    "form.csv": (FORM, "Google Forms", "1 alpha ann@example.org Fluency 5; 2 beta bob@example.org Fluency 2"),
    "batch.csv": (MTURK, "Amazon Mechanical Turk", "1 alpha W1 fluency 5; 2 beta W2 fluency 3"),
    "job.csv": (CROWDFLOWER, "CrowdFlower", "1 alpha 41 quality 6; 2 beta 41 quality 3"),
}
# The same, with each choice's id, rater and alpha's share of the win.
PREFERENCES = {
    "pairs.json": (LABEL_STUDIO_PAIRS, "Label Studio", "2 3 0"),
    "battles.jsonl": (ARENA, "LMSYS", "1 arena_user_7 0; 2 arena_user_7 0.5"),
    "train.csv": (ARENA_FLAGS, "LMSYS", "1  0; 2  0.5"),
    "alpaca.json": (ALPACA, "Tatsu Lab", "2 15 0; 1 0 0.5"),
    "choices.csv": (
        mturk(
            ["Input.id", "Input.system_a", "Input.system_b", "Answer.q"], ("W1", "Approved", 2, "alpha", "beta", "A")
        ),
        "Amazon Mechanical Turk",
        "2 W1 1",
    ),
}
