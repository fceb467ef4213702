"""Searching items and outputs, and what a frozen copy says of its readers."""

import random
import re
import unicodedata
from urllib.parse import parse_qsl, urlsplit

import pytest

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import change_settings
from evalhub.kinds.text.add_fields import plan_fields
from evalhub.reports.browse import find_items
from evalhub.reports.snapshots import freeze
from evalhub.reports.text_search import have_ngram
from evalhub.site.benchmarks.creation import plan_benchmark
from tests.fixtures import board_of, report_of

TEXTS = ["Über alles", "darüber", unicodedata.normalize("NFD", "über"), "uber (x)", "ΟΔΟΣ", "οδος", "КОТ", "STRASSE"]
FOUND = {"über": [1, 2, 3], "ÜBER": [1, 2, 3], "οδοσ": [5, 6], "ΟΔΟΣ": [5, 6], "кот": [7], "Straße": [8], "ü.": []}


def test_neither_search_tells_cases_apart(store, write):
    benchmark = store(plan_benchmark, "b", sources=write("s.txt", TEXTS), metrics=["length"]).benchmark
    store(plan_outputs, benchmark, [write("mine.txt", TEXTS)])
    for query, numbers in FOUND.items():
        assert [int(item.key) for item in find_items(board_of(benchmark).access, query)] == numbers, query
        assert [found["number"] for found in report_of(benchmark, "search", q=query).records()] == numbers, query


def test_an_ngrams_link_finds_the_outputs_that_were_counted(store, write):
    benchmark = store(plan_benchmark, "b", sources=write("s.txt", "abcd"), metrics=["length"]).benchmark
    one = ["我今天，想喝茶。", "今天想", "Well, it's ÜBER-good", "it"]
    other = ["明天", "茶", "swell its", "s"]
    store(plan_outputs, benchmark, [write("one.txt", one), write("other.txt", other)])
    tables = report_of(benchmark, "ngrams", a="one", b="other").tables()
    assert {"今 天 想", "it s"} <= {row[0] for row in tables[0].rows}
    for side, table in enumerate(tables, 1):
        for row in table.rows:
            options = dict(parse_qsl(urlsplit(row[0].url).query))
            assert len(report_of(benchmark, "search", **options).document()["outputs"]) == int(row[side]), row


def test_ngrams_are_found_within_one_text_only():
    rng = random.Random(0)
    texts = [" ".join(rng.choices(["a", "b", "ab"], k=rng.randint(0, 4))) for _ in range(200)]
    for ngram in ("a", "a b", "b ab a", "c"):
        assert have_ngram(texts, ngram).tolist() == [f" {ngram} " in f" {text} " for text in texts]
    assert not have_ngram(texts, "?").any()


def test_a_fields_value_is_chosen_from_a_list(toy, store, write):
    values = [10, "2", 2.0, None]
    rows = [{"id": at + 1, "part": value, "genre": "News"} for at, value in enumerate(values)]
    store(plan_fields, toy, write("f.jsonl", rows))

    def search(**options):
        return report_of(toy, "search", system="good", **options)

    choices = [value for value, _ in search(field="part").controls()[-1].choices]
    assert choices == ["", "2", "10", "(none)"]
    assert [search(field="part", value=value).total for value in [*choices, "10.0"]] == [4, 2, 1, 1, 1]
    assert search(field="genre", value="news").total == 4
    assert search(field="genre", value="2").findings()[-1] == "No item has '2' as its genre. The values are: News."


@pytest.mark.parametrize("public", [False, True])
@pytest.mark.parametrize("rules", [{}, {"private_items": "50%"}, {"private_items": "50%", "revealed": True}])
def test_a_frozen_copy_says_who_can_read_it(toy, client_of, public, rules):
    change_settings(toy, public=public, **rules)
    address = freeze(report_of(toy, "leaderboard")).get_absolute_url()
    page = client_of("member").get(address)
    today = page.context["audience"].partition(". ")[0]
    assert today in page.text.replace("&#x27;", "'")
    assert (client_of(None).get(address).status_code == 200) == today.startswith("Anyone")
    assert (client_of("submitter").get(address).status_code == 200) == bool(re.search("Anyone|submitters", today))
    assert '<th class="system" scope="row"><div dir="auto">good' in page.text
