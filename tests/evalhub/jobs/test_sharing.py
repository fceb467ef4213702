"""Jobs in pieces, outages and quotas. tests/journeys/test_cluster.py has real workers."""

import pytest
from django.db import OperationalError

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.storing import carry_out
from evalhub.jobs import runner, sharing
from evalhub.jobs.handlers import JobHandler
from evalhub.jobs.models import Job, Piece
from evalhub.jobs.runner import run_job
from evalhub.kinds.text.kind import TextKind
from evalhub.scoring import work
from evalhub.scoring.models import Score
from evalhub.scoring.work import score_benchmark
from metrics.overlap.ter import Ter
from tests.fixtures import OUTPUTS


@pytest.fixture
def job(empty_benchmark, write, monkeypatch):
    monkeypatch.setitem(work._PIECE_OUTPUTS, "default", 4)
    rows = [
        {"id": at, "sample": sample, "output": text}
        for sample in ("good", "fair")
        for at, text in enumerate(OUTPUTS[sample], 1)
    ]
    files = [write("two.jsonl", rows), write("poor.txt", OUTPUTS["poor"])]
    return carry_out(empty_benchmark, lambda: plan_outputs(empty_benchmark, files)).jobs[0]


def scores():
    return [
        (s.signature, s.value, s.spread, bytes(s.per_item), s.flags, s.explanations)
        for s in Score.objects.order_by("signature", "system")
    ]


@pytest.fixture
def helper(monkeypatch):
    """Another host's worker, which does so many pieces when the job's own begins."""

    def helps(count):
        turns, given_up = iter(range(count, -1, -1)), set()

        def watcher(fraction, step):
            if step.startswith("bleu") and not watcher.came:
                watcher.came = True
                with monkeypatch.context() as patch:
                    patch.setenv("EVALHUB_WORKER_NAME", "elsewhere")
                    sharing.help_out("default", lambda: next(turns), given_up)
                watcher.done = Piece.objects.filter(holder="elsewhere").count()

        watcher.came = False
        return watcher

    return helps


def test_pieces_give_the_scores_of_the_whole_whoever_does_them(job, helper, monkeypatch):
    statistics = Ter.statistics

    def with_remarks(self, batch):
        for at, text in enumerate(batch.outputs):
            batch.remarks[self].explanations[at] = text
            batch.remarks[self].flags["short"] |= {at} if len(text) < 16 else set()
        return statistics(self, batch)

    monkeypatch.setattr(Ter, "statistics", with_remarks)
    assert run_job(job.pk, watcher := helper(5)).state == "done" and watcher.done == 5
    shared = scores()
    assert not Piece.objects.exists() and len(shared) == 6
    Score.objects.all().delete()
    Job.objects.update(state="queued")
    monkeypatch.setitem(work._PIECE_OUTPUTS, "default", 100)
    run_job(job.pk)
    assert scores() == shared


def test_a_dead_or_failing_helpers_piece_is_done_by_the_jobs_own_worker(job, helper, monkeypatch, settings):
    settings.HEARTBEAT_SECONDS = 0.05
    monkeypatch.setattr("evalhub.jobs.attempts.Attempt.beat", lambda self: None)
    monkeypatch.setitem(TextKind.jobs, "score", JobHandler(score_benchmark, lambda attempt: lambda spec: 1 / 0))
    failing = helper(3)

    def watcher(fraction, step):
        failing(fraction, step)
        ters = [piece.pk for piece in Piece.objects.filter(holder="") if piece.spec["column"] == "ter"]
        Piece.objects.filter(pk__in=ters).update(holder="dead")

    assert run_job(job.pk, watcher).state == "done" and failing.done == 0 and len(scores()) == 6


def test_an_outage_queues_the_job_again_with_its_pieces_but_not_for_ever(job, monkeypatch):
    statistics, calls = Ter.statistics, []

    def second_fails(self, batch):
        calls.append(batch.span.start)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")
        return statistics(self, batch)

    monkeypatch.setattr(Ter, "statistics", second_fails)
    assert [run_job(job.pk).state for _ in range(2)] == ["queued", "done"] and calls == [0, 1, 1, 2]

    def always(attempt):
        raise OperationalError("gone")

    monkeypatch.setitem(TextKind.jobs, "score", JobHandler(always))
    Job.objects.update(state="queued")
    assert [run_job(job.pk).state for _ in range(runner.MOST_OUTAGES + 1)][-2:] == ["queued", "failed"]


def test_a_model_that_runs_out_of_memory_fails_its_column_with_a_reason(job, monkeypatch):
    import torch

    monkeypatch.setattr(Ter, "statistics", lambda self, batch: torch.empty(2**46))
    assert "ter failed. The worker ran out of memory." in run_job(job.pk).error and len(scores()) == 4


def test_an_account_has_a_quota_of_model_jobs_and_of_their_hours(graph_benchmark, client_of, settings):
    settings.MODEL_JOBS = 2

    def start(person, **body):
        return client_of(person).post(
            "/api/benchmarks/towns/runs", {"generator": "cell", "system": person} | body, "application/json"
        )

    assert (
        "2 model jobs waiting" in start("member", sweep={"rank": [1, 2, 3]}).text and not graph_benchmark.runs.exists()
    )
    job = start("member").json()[0]["job"]["id"]
    Job.objects.filter(pk=job).update(state="cancelled", seconds=12 * 3600)
    assert "12 hours a day" in start("member", system="other").text
    assert "12 hours a day" in client_of("member").post(f"/api/benchmarks/towns/jobs/{job}/retry").text
    assert start("owner").status_code == start("administrator", sweep={"rank": [1, 2, 3]}).status_code == 200
