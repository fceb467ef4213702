import json

import pytest

from evalhub.readers.long_texts import read_long_texts
from metrics.documents import Document
from metrics.errors import InputError

TEXTS = [["It is old.", "It is small."], ["We left.", "It rained."]]
PLAIN = [Document(sentences) for sentences in TEXTS]
SPOKEN = [Document(sentences, (), ["A", "B"]) for sentences in TEXTS]
PARTED = [Document(sentences, ["x", "y"]) for sentences in TEXTS]
ROWS = ["1,2,B,It is small.", "1,1,A,It is old.", "2,1,A,We left.", "2,2,B,It rained."]


@pytest.mark.parametrize(
    ("name", "lines", "expected"),
    [
        ("a.jsonl", [{"sentences": [*each, " "]} for each in TEXTS], PLAIN),
        ("a.jsonl", [{"id": at, "text": " ".join(each)} for at, each in enumerate(TEXTS)], PLAIN),
        ("a.jsonl", [{"sentences": each, "sections": ["x", "y"]} for each in TEXTS], PARTED),
        ("a.jsonl", [{"turns": each, "speakers": ["A", "B"]} for each in TEXTS], SPOKEN),
        (
            "a.jsonl",
            [{"messages": [{"role": "A", "content": a}, {"role": "B", "content": b}]} for a, b in TEXTS],
            SPOKEN,
        ),
        ("a.tsv", ["id\tsentences", *(f"{at}\t{each}" for at, each in enumerate(TEXTS))], PLAIN),
        ("a.csv", ["dialogue_id,turn,speaker,text", *ROWS], SPOKEN),
        ("a.txt", [" ".join(each) for each in TEXTS] + [""], PLAIN),
        ("a.txt", [*TEXTS[0], "", " ", *TEXTS[1]], PLAIN),
        ("a.md", [f"# X\n{a}\n# Y\n{b}\n" for a, b in TEXTS], PARTED),
    ],
)
def test_each_layout_gives_the_same_documents(write, name, lines, expected):
    text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
    assert read_long_texts(write(name, text)) == expected


def test_each_file_of_a_zip_is_one_document_whatever_its_empty_lines(write_zip):
    assert read_long_texts(write_zip({f"{at}.txt": "\n\n".join(each) for at, each in enumerate(TEXTS)})) == PLAIN


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"sentences": ["a", "b"], "sections": ["x"]}, "line 1: .* has 1 entries for 2 sentences"),
        ({"turns": [{"speaker": "A", "words": "a"}]}, 'line 1: .* has no "text"'),
        ({"sentence": "a"}, "document_id"),
        ({"id": "a", "body": "a"}, 'no "sentences" or "text" column'),
    ],
)
def test_a_file_that_is_unclear_is_refused(write, row, message):
    with pytest.raises(InputError, match=message):
        read_long_texts(write("a.jsonl", json.dumps(row)))
