from datetime import timedelta

import pytest
from django.utils import timezone

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.storing import carry_out
from evalhub.jobs import attempts, control, recovery, runner
from evalhub.jobs.models import Job
from evalhub.jobs.runner import run_job
from evalhub.scoring.models import Score
from metrics import InputError
from metrics.overlap.ter import Ter
from tests.fixtures import OUTPUTS, leaderboard_of


@pytest.fixture
def job(empty_benchmark, write, monkeypatch):
    monkeypatch.setattr(attempts, "_REPORT_SECONDS", 0)
    return carry_out(empty_benchmark, lambda: plan_outputs(empty_benchmark, [write("good.txt", OUTPUTS["good"])])).jobs[
        0
    ]


def scored(job):
    return {name for name, cell in leaderboard_of(job.benchmark)["good"].items() if cell["value"] is not None}


def at_step(name, action):
    return lambda fraction, step: step.startswith(name) and action()


def test_progress_is_written_to_the_row_as_the_job_runs(job):
    seen = []
    ended = run_job(job.pk, lambda *_: seen.append(Job.objects.values_list("progress", "step").get()))
    assert seen == sorted(seen, key=lambda row: row[0])
    assert (1 / 3, "ter for good") in seen
    assert (ended.state, ended.progress) == ("done", 1)


def test_a_failing_metric_leaves_the_others_and_a_retry_does_only_the_rest(job, monkeypatch, client_of):
    with monkeypatch.context() as patch:
        patch.setattr(Ter, "statistics", lambda self, batch: 1 / 0)
        assert run_job(job.pk).state == "failed"
    assert scored(job) == {"bleu", "length"}
    assert "ter failed. An unexpected ZeroDivisionError" in client_of("member").get("/b/toy/").text

    kept = set(Score.objects.values_list("pk", flat=True))
    client_of("member").post(f"/b/toy/jobs/{job.pk}/retry/")
    ended = run_job(job.pk)
    assert (ended.state, ended.error, ended.log.count("bleu")) == ("done", "", 1)
    assert scored(job) == {"bleu", "ter", "length"}
    assert kept < set(Score.objects.values_list("pk", flat=True))


def test_a_cancelled_job_stops_and_keeps_what_it_stored(job):
    assert run_job(job.pk, at_step("ter", lambda: control.cancel(job))).state == "cancelled"
    assert scored(job) == {"bleu"}
    control.retry(job)
    assert run_job(job.pk).state == "done"
    with pytest.raises(InputError, match="already ended"):
        control.cancel(job)


def test_a_job_cancelled_in_the_queue_never_runs(job):
    control.cancel(job)
    assert run_job(job.pk) is None
    assert scored(job) == set()


def test_a_message_delivered_twice_runs_once(job):
    second_deliveries = []
    run_job(job.pk, lambda *_: second_deliveries.append(run_job(job.pk)))
    assert set(second_deliveries) == {None}
    assert run_job(job.pk) is None


def test_a_superseded_attempt_writes_nothing(job):
    def cancel_retry_and_finish():
        control.cancel(job)
        control.retry(job)
        run_job(job.pk)

    ended = run_job(job.pk, at_step("ter", cancel_retry_and_finish))
    assert (ended.state, ended.attempt, ended.log.count("ter")) == ("done", 2, 1)


def test_a_stopping_worker_gives_its_job_back(job):
    def stop():
        Job.objects.update(holder="one")
        recovery.give_jobs_back("another")
        assert Job.objects.get().state == "running"
        recovery.give_jobs_back("one")

    assert run_job(job.pk, at_step("ter", stop)).state == "queued"
    assert scored(job) == {"bleu"}


def test_a_silent_workers_job_is_requeued_but_not_for_ever(job):
    def state_after(silence):
        Job.objects.update(state="running", touched=timezone.now() - silence)
        recovery.recover()
        return Job.objects.get().state

    assert state_after(timedelta(seconds=10)) == "running"
    assert [state_after(timedelta(minutes=1)) for _ in range(3)] == ["queued", "queued", "failed"]


def test_a_job_that_a_command_ran_gets_its_reports_from_a_worker_once(job):
    runner.announce(Job.objects.all())
    assert not job.benchmark.report_parts.exists()
    run_job(job.pk)
    runner.announce(Job.objects.all())
    assert job.benchmark.report_parts.all().delete()[0]
    runner.announce(Job.objects.all())
    assert not job.benchmark.report_parts.exists()
