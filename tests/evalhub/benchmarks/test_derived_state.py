"""Hiding, warnings and version numbers follow what is stored now, in whatever order it came."""

import json

import pytest

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import set_withdrawn
from evalhub.benchmarks.inspections import suspicions_of
from evalhub.benchmarks.models import Inspection, ReferenceInspection
from evalhub.benchmarks.system_corrections import plan_system_deletion
from evalhub.kinds.text.add_references import plan_references
from evalhub.scoring.add_scores import plan_scores
from evalhub.site.benchmarks.creation import plan_benchmark
from evalhub.site.demo import ITEMS
from tests.fixtures import OUTPUTS, correct, leaderboard_of, make_public

DEMO = [json.loads(line) for line in ITEMS.read_text().splitlines()]
RIGHT = [item["references"][0] for item in DEMO]
SECRET = [f"{text} secret{at}x" for at, text in enumerate(RIGHT)]


def shortened(texts, words):
    return [" ".join(text.split()[:-words]) for text in texts]


def slid(texts):
    return [*texts[:12], *texts[13:], "The end."]


@pytest.fixture
def benchmark_with(store, write):
    def create(references, **files):
        return store(plan_benchmark, "demo", refs=[write("refA.txt", references)], metrics=["bleu", "length"], **files)

    return create


def seen_by_anyone(client):
    pair = "a=copy&b=plain&column=length"
    paths = [f"items/{number}" for number in range(1, len(RIGHT) + 1)]
    paths += [
        "search",
        "search?page=2",
        "search?q=secret",
        "search?format=jsonl",
        f"ngrams?{pair}",
        f"comparison?{pair}",
    ]
    paths += [f"correlations?metric=length&level={level}" for level in ("pooled", "item")]
    responses = [client.get(f"/api/benchmarks/demo/{path}") for path in paths]
    responses += [client.get(f"/b/demo/items/{number}/") for number in (1, 40)]
    assert {response.status_code for response in responses} <= {200, 400}
    return "".join(response.getvalue().decode() for response in responses)


@pytest.mark.parametrize("references_first", [False, True])
@pytest.mark.parametrize("copied", [40, 35, 1])
def test_an_output_that_equals_a_hidden_reference_is_hidden(
    benchmark_with, store, write, client, references_first, copied
):
    from annotation.imports.ratings import plan_ratings

    benchmark = benchmark_with(RIGHT).benchmark
    make_public(benchmark, hide_references=True)
    own = [f"my own text number {at}" for at in range(copied, 40)]
    files = [write("copy.txt", SECRET[:copied] + own), write("plain.txt", shortened(RIGHT, 2))]
    uploads = [(plan_outputs, files), (plan_references, [write("refB.txt", SECRET)])]
    for planner, paths in reversed(uploads) if references_first else uploads:
        store(planner, benchmark, paths)
    ratings = [f"{at + 1},{system},r,fluency,{1 + at % 5}" for at in range(40) for system in ("copy", "plain")]
    store(plan_ratings, benchmark, write("r.csv", ["id,system,rater,criterion,score", *ratings]))

    seen = seen_by_anyone(client)
    assert "secret" not in seen and shortened(RIGHT, 2)[0] in seen
    assert all(text in seen for text in own)
    assert client.get("/api/benchmarks/demo/search?q=secret").json()["total"] == 0

    store(plan_references, benchmark, [write("refA.txt", RIGHT)], replace=True)
    # The dropped set differs from the one that is left by a word.
    assert "secret" not in seen_by_anyone(client)
    others = [f"quite another text, number {at}" for at in range(len(RIGHT))]
    store(plan_references, benchmark, [write("refA.txt", others)], replace=True)
    assert "secret0x" in seen_by_anyone(client)


@pytest.mark.parametrize("disguise", [lambda texts: [text.upper().replace(",", " ,") for text in texts], slid])
def test_a_tokenised_or_shifted_copy_is_hidden_too(benchmark_with, store, write, client, disguise):
    benchmark = benchmark_with(SECRET).benchmark
    make_public(benchmark, hide_references=True)
    store(plan_outputs, benchmark, [write("copy.txt", disguise(SECRET)), write("plain.txt", shortened(RIGHT, 2))])
    assert "secret" not in seen_by_anyone(client).lower()
    # As in a database from before these were stored.
    Inspection.objects.all().delete()
    assert "secret" not in seen_by_anyone(client).lower()


def test_shifted_references_are_suspected_and_the_marks_go_with_them(benchmark_with, store, write, client_of):
    def page():
        return client_of("administrator").get("/b/demo/").text

    benchmark = benchmark_with(slid(RIGHT)).benchmark
    first = store(plan_outputs, benchmark, [write("one.txt", shortened(RIGHT, 1))])
    assert "one looks shifted" in first.plan.warnings[0] and "or else in the references" in first.plan.warnings[0]
    assert "misaligned?" in page()

    (warning,) = store(plan_outputs, benchmark, [write("two.txt", shortened(RIGHT, 2))]).plan.warnings
    assert warning.startswith("The references refA look shifted: in one, two, from about item 1")
    assert warning in page() and "misaligned?" not in page()

    assert store(plan_references, benchmark, [write("refA.txt", RIGHT)], replace=True).plan.warnings == []
    assert "shifted" not in page() and "misaligned?" not in page()
    assert plan_references(benchmark, [write("refA.txt", slid(RIGHT))], replace=True).warnings == [warning]


def test_the_blame_follows_the_majority_of_the_systems_that_stand(benchmark_with, store, write):
    benchmark = benchmark_with(RIGHT).benchmark
    files = [write(f"slid{words}.txt", slid(shortened(RIGHT, words))) for words in (1, 2)]
    files += [write(f"right{words}.txt", shortened(RIGHT, words)) for words in (1, 2)]
    store(plan_outputs, benchmark, files)
    suspicions = suspicions_of(benchmark)
    assert (list(suspicions.systems), suspicions.references) == (["slid1", "slid2"], [])
    set_withdrawn(benchmark, benchmark.systems.get(name="right1").pk, True)
    suspicions = suspicions_of(benchmark)
    assert (suspicions.systems, len(suspicions.references)) == ({}, 1)


def test_the_sources_tell_whose_fault_a_shift_is(benchmark_with, store, write):
    sources = write("source.txt", [item["source"] for item in DEMO])
    outcome = benchmark_with(slid(RIGHT), sources=sources)
    assert "The references refA and the sources look shifted" in outcome.plan.warnings[0]
    benchmark = outcome.benchmark
    store(plan_outputs, benchmark, [write("one.txt", shortened(RIGHT, 1))])
    ReferenceInspection.objects.all().delete()
    assert suspicions_of(benchmark).systems == {} and "refA look shifted" in suspicions_of(benchmark).references[0]

    store(plan_references, benchmark, [write("refA.txt", RIGHT)], replace=True)
    store(plan_outputs, benchmark, [write(f"slid{words}.txt", slid(shortened(RIGHT, words))) for words in (1, 2)])
    correct(benchmark, plan_system_deletion, benchmark.systems.get(name="one"))
    assert (list(suspicions_of(benchmark).systems), suspicions_of(benchmark).references) == (["slid1", "slid2"], [])


def test_versions_are_numbered_by_what_is_left(toy, store, write):
    before = leaderboard_of(toy)
    store(plan_outputs, toy, [write("good.txt", OUTPUTS["poor"])], new_version=True)
    assert "good@v2 becomes good." in correct(toy, plan_system_deletion, toy.systems.get(name="good", version=1))
    assert store(plan_scores, toy, write("s.csv", ["system,metric,score", "good,comet,1"])).stored
    store(plan_outputs, toy, [write("good.txt", OUTPUTS["fair"])], new_version=True)
    after = leaderboard_of(toy)
    assert after["good"]["bleu"]["value"] == before["poor"]["bleu"]["value"]
    assert after["good@v2"]["bleu"]["value"] == before["fair"]["bleu"]["value"]


def test_a_gap_in_stored_versions_blocks_nothing(toy, store, write):
    toy.systems.filter(name="good").update(version=2)
    assert store(plan_scores, toy, write("s.csv", ["system,metric,score", "good,comet,1"])).stored
    store(plan_outputs, toy, [write("good.txt", OUTPUTS["fair"])], new_version=True)
    assert {"good@v2", "good@v3"} < leaderboard_of(toy).keys()


def test_uploading_a_withdrawn_system_says_why_it_stays_away(toy, write):
    set_withdrawn(toy, toy.systems.get(name="good").pk, True)
    plan = plan_outputs(toy, [write("good.txt", OUTPUTS["good"])])
    assert plan.rows[0][1] == "withdrawn" and "An owner can restore it" in plan.warnings[0]
