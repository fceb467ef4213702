"""What a standard writer wrote is read back exactly, and nothing makes a reader crash."""

import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evalhub.readers import read_items, read_ratings, read_scores
from metrics.errors import InputError

quick = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
CHARACTERS = "ab1 ,;\"'\\\u2028\x85é猫😀"


def text_lists(more_characters):
    return st.lists(st.text(CHARACTERS + more_characters, max_size=12), min_size=1, max_size=6)


@quick
@given(text_lists("\t"), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_plain_text(write, texts, lines, end, encoding):
    assert texts(write("s.txt", "".join(line + end for line in lines).encode(encoding)), None) == lines


@quick
@given(text_lists("\t\r\n"), st.sampled_from(",;"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_csv(write, texts, outputs, delimiter, quoting):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter, quoting=quoting).writerows([("id", "output"), *enumerate(outputs)])
    assert texts(write("s.csv", content.getvalue()), None) == outputs


@quick
@given(text_lists("\t\r\n{}[]:"), st.booleans(), st.sampled_from([None, 1]))
def test_json(write, texts, outputs, escaped, indent):
    document = json.dumps(dict(enumerate(outputs)), ensure_ascii=escaped, indent=indent)
    lines = "\n".join(json.dumps({"output": output}, ensure_ascii=escaped) for output in outputs)
    assert texts(write("s.json", document), None) == texts(write("s.jsonl", lines), None) == outputs


@quick
@given(st.floats(-1e30, 1e30, exclude_min=True, exclude_max=True), st.sampled_from(".,"))
def test_numbers(write, number, mark):
    content = f"system;metric;score\ns;m;{number!r}\nt;m;0.5\n".replace(".", mark)
    assert read_scores(write("s.csv", content), []).rows[0].score == number


PIECES = ["id", "source", "system", "score", "references", "1", "null", "\\ud800", *'[]{}:,;"\t\r\n <>']


@pytest.mark.parametrize("suffix", ["txt", "csv", "tsv", "json", "jsonl", "xml", "xlsx", "zip"])
@quick
@given(st.binary(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_content_is_read_or_refused_by_name(write, suffix, content):
    path = write(f"f.{suffix}", content)
    for read in (lambda: read_items(path).ids, lambda: read_ratings(path, ["1"]).rows):
        try:
            assert read()
        except InputError as error:
            assert str(error).startswith(path.name)
