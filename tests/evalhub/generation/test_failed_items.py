"""A run at an endpoint that fails at some items."""

import pytest

from evalhub.benchmarks.texts import load_runs
from evalhub.generation.models import Run
from evalhub.generation.runs import start_runs
from evalhub.kinds.text.generation.runs import start_trial
from evalhub.site.benchmarks.creation import plan_benchmark
from generators import Item
from tests.fixtures import SOURCES, leaderboard_of
from tests.mock_endpoint import chat_reply

# On PostgreSQL, the threads that ask write to the ledger.
pytestmark = pytest.mark.django_db(transaction=True)
REFUSAL = chat_reply(None, refusal="I can't help.")
OUTPUTS = [source.upper() for source in SOURCES]


@pytest.fixture
def ask(run_jobs):
    def start_and_run(benchmark, **settings):
        (run,) = start_runs(benchmark, "endpoint", {"endpoint": "lab"} | settings)
        while run_jobs():
            pass
        return Run.objects.get(pk=run.pk)

    return start_and_run


def fail_at(endpoint, replies):
    endpoint.requests.clear()
    endpoint.answer = lambda prompt: replies.get(prompt) or chat_reply(prompt.upper())


def asked(endpoint):
    return sorted(request["messages"][0]["content"] for request in endpoint.requests)


@pytest.fixture
def sixty(store, write):
    sources = write("sixty.txt", [f"item {number}" for number in range(1, 61)])
    return store(plan_benchmark, "sixty", sources=sources, metrics=["length"]).benchmark


def test_it_makes_no_system_until_a_retry_has_asked_for_the_failed_items(toy, endpoint, ask):
    fail_at(endpoint, {SOURCES[0]: REFUSAL, SOURCES[2]: chat_reply("It", "error")})
    error = ask(toy).job.error
    assert "Item 1: The endpoint 'lab' refused" in error and "Item 3: " in error and "2 of 4 outputs are kept" in error
    assert "endpoint" not in leaderboard_of(toy)
    fail_at(endpoint, {})
    assert load_runs(ask(toy).system, 4) == [OUTPUTS]
    assert asked(endpoint) == sorted([SOURCES[0], SOURCES[2]])


@pytest.mark.parametrize(("temperature", "asked_again"), [(0, 1), (1, 4)])
def test_more_tokens_settle_a_cut_off_and_only_samples_are_all_drawn_again(
    toy, endpoint, ask, temperature, asked_again
):
    fail_at(endpoint, {SOURCES[1]: chat_reply("<think>Hmm", "length")})
    assert "Raise max_tokens from 128" in ask(toy, temperature=temperature).job.error
    fail_at(endpoint, {})
    system = ask(toy, temperature=temperature, max_tokens=500).system
    assert (system.label, load_runs(system, 4)) == ("endpoint", [OUTPUTS])
    assert [request["max_tokens"] for request in endpoint.requests] == [500] * asked_again


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ({"max_tokens": 500}, {}),
        ({"keep_cut_off": True}, {"max_tokens": 500}),
        ({"keep_cut_off": True}, {"keep_cut_off": True, "max_tokens": 500}),
    ],
)
def test_outputs_that_another_limit_could_have_changed_are_not_reused(toy, endpoint, ask, earlier, later):
    fail_at(endpoint, {SOURCES[1]: REFUSAL})
    ask(toy, **earlier)
    fail_at(endpoint, {})
    ask(toy, **later)
    assert asked(endpoint) == sorted(SOURCES)


def test_a_partial_system_lacks_the_refused_item_and_the_leaderboard_says_so(toy, endpoint, ask, client_of):
    fail_at(endpoint, {SOURCES[0]: REFUSAL})
    settings = {"constraints": "length", "length.threshold": 5}
    ask(toy, **settings)
    run = ask(toy, partial=True, **settings)
    assert load_runs(run.system, 4) == [[None, *OUTPUTS[1:]]] and len(endpoint.requests) == 5
    assert run.job.log == "Item 1 is left out. The endpoint 'lab' refused: I can't help.\n"
    row = leaderboard_of(toy)["endpoint"]
    assert (row["bleu"]["n"], row["run:met"]["n"], row["run:met"]["value"]) == (3, 3, 100)
    assert "n = 3" in client_of("member").get("/b/toy/").text


def test_no_output_at_all_is_a_failure_even_where_some_may_be_missing(toy, endpoint, ask, run_jobs):
    endpoint.answer = lambda prompt: REFUSAL
    assert ask(toy, partial=True).job.error.startswith("Items 1, 2, 3, 4: ")
    start_trial(toy, "endpoint", {"endpoint": "lab", "partial": True}, Item("ask"))
    assert "refused" in run_jobs()[0].error


def test_a_run_stops_once_its_first_fifty_items_have_all_failed(sixty, endpoint, ask):
    endpoint.configure("concurrency = 1")
    endpoint.answer = lambda prompt: chat_reply("<think>Hmm", "length")
    assert "its first items all failed" in ask(sixty).job.error
    assert 50 <= len(endpoint.requests) < 60


def test_the_first_releases_outputs_are_not_reused(toy, endpoint, ask):
    fail_at(endpoint, {SOURCES[1]: REFUSAL})
    old = ask(toy)
    old.outputs.update(text="<think>Hmm")
    Run.objects.update(version=1)
    fail_at(endpoint, {})
    assert load_runs(ask(toy).system, 4) == [OUTPUTS]
