"""What happens to one column, or to one system, leaves the others' scoring alone."""

import pytest

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.storing import carry_out
from evalhub.benchmarks.system_corrections import plan_system_deletion, plan_system_edit
from evalhub.jobs import attempts
from evalhub.jobs.control import cancel
from evalhub.jobs.runner import run_job
from evalhub.scoring import work
from evalhub.scoring.add_scores import plan_scores
from evalhub.scoring.columns import add_column
from evalhub.scoring.corrections import plan_column_deletion, plan_column_edit
from evalhub.scoring.queueing import queue_scoring, unfinished_jobs
from metrics import InputError, score
from tests.fixtures import OUTPUTS, REFERENCES, correct, leaderboard_of
from tests.mock_endpoint import completion


@pytest.fixture
def judge(toy, endpoint, monkeypatch):
    """Adds a judge's column, and returns its job."""
    monkeypatch.setattr(attempts, "_REPORT_SECONDS", 0)
    endpoint.answer = lambda prompt: completion("Better: A" if "<A>" in prompt else f"Score: {1 + len(prompt) % 5}")

    def add(metric="judge", name="", **options):
        (job,) = add_column(toy, metric, {"endpoint": "lab"} | options, name)
        return job

    return add


def once_at(step, action):
    waiting = [action]
    return lambda fraction, now: now.startswith(step) and waiting and waiting.pop()()


def values(benchmark, column):
    return {system: cells[column]["value"] for system, cells in leaderboard_of(benchmark).items()}


def test_deleting_a_column_stops_its_job_and_no_other(toy, judge, endpoint):
    first, second = judge(), judge(name="formal", criterion="formality")
    delete = once_at("judge for", lambda: correct(toy, plan_column_deletion, toy.columns.get(name="judge")))
    assert run_job(first.pk, delete).state == "cancelled"
    assert not endpoint.requests and unfinished_jobs(toy) == [second]
    assert run_job(second.pk).state == "done"


@pytest.mark.parametrize("piece_outputs", [500, 4])
def test_a_system_that_is_deleted_during_a_job_fails_nobody(toy, judge, monkeypatch, piece_outputs):
    monkeypatch.setitem(work._PIECE_OUTPUTS, "models", piece_outputs)
    job = judge()

    def delete_midway(fraction, step):
        if fraction > 0.4 and toy.systems.filter(name="good").exists():
            correct(toy, plan_system_deletion, toy.systems.get(name="good"))

    assert run_job(job.pk, delete_midway).state == "done"
    expected = score(
        {name: OUTPUTS[name] for name in ("fair", "poor")},
        REFERENCES,
        ["judge"],
        options={"judge": {"endpoint": "lab"}},
    )
    assert values(toy, "judge") == {name: pytest.approx(row["judge"].value) for name, row in expected.items()}


def test_a_quick_column_that_is_edited_or_deleted_during_a_job_fails_nobody(empty_benchmark, write, run_jobs):
    toy = empty_benchmark
    (job,) = carry_out(toy, lambda: plan_outputs(toy, [write("fair.txt", OUTPUTS["fair"])])).jobs

    def change():
        correct(toy, plan_column_edit, toy.columns.get(name="bleu"), options={"order": 1}, name="bleu-1")
        correct(toy, plan_column_deletion, toy.columns.get(name="ter"))

    assert run_job(job.pk, once_at("bleu for", change)).state == "done"
    run_jobs()
    expected = score({"fair": OUTPUTS["fair"]}, REFERENCES, ["bleu"], options={"bleu": {"order": 1}})["fair"]["bleu"]
    cells = leaderboard_of(toy)["fair"]
    assert list(cells) == ["bleu-1", "length"] and cells["length"]["value"]
    assert (cells["bleu-1"]["value"], cells["bleu-1"]["signature"]) == (expected.value, expected.signature)


def test_only_new_texts_or_a_rescore_restart_a_cancelled_model_job(toy, judge, store, write, rate, endpoint, run_jobs):
    cancel(job := judge())
    store(plan_scores, toy, write("s.csv", ["system,metric,score", "good,comet,1"]))
    rate([(1, "good", "r", 3)])
    add_column(toy, "chrf", {})
    correct(toy, plan_system_edit, toy.systems.get(name="good"), name="best")
    run_jobs()
    assert not endpoint.requests and unfinished_jobs(toy) == [job]
    store(plan_outputs, toy, [write("late.txt", REFERENCES[::-1])])
    assert None not in values(toy, "judge").values() and unfinished_jobs(toy) == []


def test_a_column_has_one_waiting_job_and_no_old_one_stands_above_it(toy, judge, run_jobs, client_of):
    judge()
    correct(toy, plan_column_deletion, toy.columns.get(name="judge"))
    job = judge()
    with pytest.raises(InputError, match="already shows"):
        judge(name="again")
    assert job in queue_scoring(toy) and toy.jobs.filter(queue="models", state="queued").count() == 1
    run_jobs()
    cancel(queue_scoring(toy)[0])
    assert "cancelled" not in client_of("member").get("/b/toy/").text


def test_a_broken_column_fails_only_its_own_job_and_can_be_mended(toy, judge, store, write, run_jobs):
    judge("judge_pairwise", baseline="god")
    assert [job.state for job in run_jobs()] == ["failed"]
    add_column(toy, "chrf", {})
    assert [job.state for job in run_jobs()] == ["done"]
    correct(toy, plan_column_edit, toy.columns.get(name="judge_pairwise"), options={"baseline": "good"})
    assert [job.state for job in run_jobs()] == ["done"]
    assert unfinished_jobs(toy) == [] and values(toy, "judge_pairwise")["fair"] == 50


def test_a_baseline_is_followed_through_renames_and_takes_its_column_with_it(toy, judge, store, write, run_jobs):
    store(plan_outputs, toy, [write("good.txt", REFERENCES[::-1])], new_version=True)
    judge("judge_pairwise", "first", baseline="good")
    judge("judge_pairwise", "second", baseline="good@v2")
    run_jobs()
    scores = toy.columns.get(name="second").scores()
    kept = set(scores.exclude(system__version=1, system__name="good").values_list("pk", flat=True))

    lines = correct(toy, plan_system_deletion, toy.systems.get(name="good", version=1))
    assert "The column first, whose baseline it is." in lines
    correct(toy, plan_system_edit, toy.systems.get(name="good"), name="best")
    column = toy.columns.get(name="second")
    assert column.options["baseline"] == "best" and "|baseline:best@" in column.signature
    assert [job.queue for job in queue_scoring(toy)] == ["default"]
    assert set(toy.columns.get(name="second").scores().values_list("pk", flat=True)) == kept
