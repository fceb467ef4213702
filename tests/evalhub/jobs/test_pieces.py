"""Jobs in pieces, outages and quotas. tests/journeys has real workers."""

import itertools
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import OperationalError
from django.utils import timezone

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.storing import carry_out
from evalhub.benchmarks.system_corrections import plan_system_deletion
from evalhub.benchmarks.texts import load_runs
from evalhub.common.arrays import pack, unpack
from evalhub.generation.runs import start_runs
from evalhub.jobs import attempts, failures, loaded, runner
from evalhub.jobs.celery_app import PIECE_TASK
from evalhub.jobs.control import cancel, retry, wake_worker
from evalhub.jobs.handlers import JobHandler
from evalhub.jobs.models import Job, Piece, Worker
from evalhub.jobs.recovery import give_jobs_back, recover
from evalhub.jobs.runner import run_job
from evalhub.jobs.turns import MODEL_PIECES_PER_TURN
from evalhub.jobs.waiting import finish_here
from evalhub.kinds.text.kind import TextKind
from evalhub.scoring import work
from evalhub.scoring.corrections import plan_column_edit
from evalhub.scoring.models import Score
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.judge import spending
from metrics.overlap.ter import Ter
from tests.fixtures import OUTPUTS, correct
from tests.mock_endpoint import chat_reply

LONG_AGO = timezone.now() - timedelta(hours=1)


@pytest.fixture
def job(empty_benchmark, write, monkeypatch):
    """Three columns for two systems, each in three pieces."""
    monkeypatch.setitem(work._PIECE_OUTPUTS, "default", 4)
    rows = [
        {"id": at, "sample": sample, "output": text}
        for sample in ("good", "fair")
        for at, text in enumerate(OUTPUTS[sample], 1)
    ]
    files = [write("two.jsonl", rows), write("poor.txt", OUTPUTS["poor"])]
    return carry_out(empty_benchmark, lambda: plan_outputs(empty_benchmark, files)).jobs[0]


@pytest.fixture
def begun(job, broker):
    """The job, with two of its pieces done and the next one's message in the broker."""
    Worker.objects.create(place="one", queue="default", process=1)
    broker.after(wake_worker, [job])
    for _ in range(3):
        broker.deliver()
    return job


def scores():
    return [
        (s.signature, s.value, s.spread, bytes(s.per_item), s.flags, s.explanations)
        for s in Score.objects.order_by("signature", "system")
    ]


def state_of(job):
    job.refresh_from_db()
    return job.state


def assert_scored_as_without_pieces(job):
    assert state_of(job) == "done" and not Piece.objects.exists()
    in_pieces = scores()
    Score.objects.all().delete()
    Job.objects.filter(pk=job.pk).update(state="queued")
    work._PIECE_OUTPUTS["default"] = 100
    run_job(job.pk)
    assert in_pieces and scores() == in_pieces


def let_time_pass():
    Job.objects.update(touched=LONG_AGO)
    Piece.objects.update(touched=LONG_AGO)


@pytest.fixture
def ter_calls(monkeypatch):
    """The first item of each batch that TER gets from now on. It also makes remarks, which pieces must carry."""
    statistics = Ter.statistics
    calls = []

    def with_remarks(self, batch):
        calls.append(batch.span.start)
        for at, text in enumerate(batch.outputs):
            batch.remarks[self].explanations[at] = text
            batch.remarks[self].flags["short"] |= {at} if len(text) < 16 else set()
        return statistics(self, batch)

    monkeypatch.setattr(Ter, "statistics", with_remarks)
    return calls


def test_pieces_give_the_scores_of_the_whole_in_any_order_and_any_process(job, broker, ter_calls):
    for name in "abc":
        Worker.objects.create(place=name, queue="default", process=1)
    broker.after(wake_worker, [job])
    broker.deliver()
    delivered = []
    while broker.messages:
        delivered.append(broker.messages.pop())
        broker.deliver(delivered[-1], elsewhere=True)
    assert [(name, queue) for name, _, queue in delivered] == [(PIECE_TASK, "default")] * 9
    assert ter_calls != sorted(ter_calls)
    assert_scored_as_without_pieces(job)


def test_a_chunk_whose_last_pieces_end_together_is_stored_at_the_end(job, broker, monkeypatch):
    stored_statistics = work.ScoringJob._stored_statistics

    def never_in_time(self, spec, without=None):
        return stored_statistics(self, spec) if without is None else None

    with monkeypatch.context() as patch:
        patch.setattr(work.ScoringJob, "_stored_statistics", never_in_time)
        broker.after(wake_worker, [job])
        broker.deliver_all(elsewhere=True)
    assert_scored_as_without_pieces(job)


def test_one_worker_loads_the_texts_once_and_lets_go_of_them(job, broker, monkeypatch):
    load_corpus = work.load_corpus
    loads = []
    monkeypatch.setattr(work, "load_corpus", lambda *args, **kwargs: loads.append(1) or load_corpus(*args, **kwargs))
    broker.after(wake_worker, [job])
    broker.deliver_all()
    assert state_of(job) == "done" and loads == [1] and not loaded._idle


def test_a_doubled_message_does_its_piece_once(begun, broker, ter_calls):
    while broker.messages:
        message = broker.messages.popleft()
        broker.deliver(message)
        broker.deliver(message)
    assert ter_calls == [0, 1, 2]
    assert_scored_as_without_pieces(begun)


def test_a_lost_message_is_sent_again_and_costs_the_job_nothing(begun, broker):
    broker.messages.clear()
    broker.after(recover)
    assert not broker.messages
    let_time_pass()
    broker.after(recover)
    broker.deliver_all()
    assert (state_of(begun), begun.attempt) == ("done", 1)
    assert_scored_as_without_pieces(begun)


def test_a_dead_workers_piece_is_done_again_and_the_finished_ones_are_kept(begun, broker):
    broker.messages.clear()
    Piece.objects.waiting().update(holder="dead", touched=LONG_AGO)
    finished = list(Piece.objects.with_data())
    broker.after(recover)
    assert (state_of(begun), begun.workers_lost) == ("queued", 1)
    broker.deliver()
    assert len(finished) == 2 and list(Piece.objects.with_data()) == finished
    broker.deliver_all()
    assert_scored_as_without_pieces(begun)


def test_a_stopping_worker_gives_back_the_job_whose_piece_it_holds(begun, broker):
    Piece.objects.waiting().update(holder="one")
    give_jobs_back("another")
    assert state_of(begun) == "running"
    give_jobs_back("one")
    broker.after(recover)
    broker.deliver_all()
    assert_scored_as_without_pieces(begun)


def test_a_job_that_a_backup_restores_without_its_pieces_is_planned_again(begun, broker):
    Piece.objects.all().delete()
    let_time_pass()
    broker.after(recover)
    broker.deliver_all()
    assert_scored_as_without_pieces(begun)


def test_a_command_takes_over_a_job_whose_workers_have_all_gone(begun):
    Worker.objects.all().delete()
    let_time_pass()
    finish_here([begun])
    assert_scored_as_without_pieces(begun)


def test_a_job_that_the_last_release_left_running_finishes_with_its_pieces(begun, broker, ter_calls):
    broker.messages.clear()
    Job.objects.update(distributed=False)
    Piece.objects.update(sent=False, holder="its job's worker")
    for piece in Piece.objects.with_data():
        arrays = unpack(piece.result)
        Piece.objects.filter(pk=piece.pk).update(result=pack(rows=arrays["rows"], remarks=arrays["remarks"]))
    let_time_pass()
    broker.after(recover)
    broker.deliver_all(elsewhere=True)
    assert_scored_as_without_pieces(begun)


def test_a_cancelled_jobs_messages_do_nothing_and_a_retry_goes_on(begun, broker):
    cancel(begun)
    (old_message,) = broker.messages
    broker.deliver_all()
    assert state_of(begun) == "cancelled" and not scores() and not loaded._idle
    broker.after(retry, begun)
    broker.deliver()
    broker.deliver(old_message)
    assert Piece.objects.unfinished().count() == 7
    broker.deliver_all()
    assert_scored_as_without_pieces(begun)


@pytest.mark.parametrize("elsewhere", [False, True])
@pytest.mark.parametrize("change", ["system", "column"])
def test_a_change_between_pieces_has_the_job_planned_again(begun, broker, change, elsewhere):
    benchmark = begun.benchmark
    if change == "system":
        correct(benchmark, plan_system_deletion, benchmark.systems.get(name="poor"))
    else:
        correct(benchmark, plan_column_edit, benchmark.columns.get(name="bleu"), options={"order": 1})
    broker.deliver_all(elsewhere=elsewhere)
    assert_scored_as_without_pieces(begun)
    assert "Going on with what is stored now" in begun.log


def test_a_column_that_fails_in_one_process_is_reported_by_another(job, broker, monkeypatch):
    monkeypatch.setattr(Ter, "statistics", lambda self, batch: 1 / 0)
    broker.after(wake_worker, [job])
    broker.deliver_all(elsewhere=True)
    assert state_of(job) == "failed" and len(scores()) == 4
    assert job.error.startswith("ter failed. An unexpected ZeroDivisionError") and job.log.count("failed") == 1


def test_pieces_that_are_shorter_than_a_heartbeat_are_charged(job, broker, monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(attempts, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    broker.after(wake_worker, [job])
    broker.deliver_all()
    assert state_of(job) == "done" and job.seconds >= 9


def test_a_short_job_passes_a_long_one_on_the_default_queue(begun, broker, store, write):
    other = store(plan_benchmark, "other", sources=write("one.txt", ["a b"]), metrics=["length"]).benchmark
    (short,) = carry_out(other, lambda: plan_outputs(other, [write("x.txt", ["c"])])).jobs
    broker.after(wake_worker, [short])
    broker.deliver()
    broker.deliver()
    assert state_of(short) == "done" and Piece.objects.unfinished().count() == 6


@pytest.fixture
def start_run(store, write, endpoint, broker, monkeypatch):
    """Queues a run on the model queue. Sixty items make fifteen pieces."""
    # The database's ledger would commit behind the test's back.
    monkeypatch.setattr(spending, "_ledger", spending.HomeLedger())
    monkeypatch.setattr("generators.base.PIECE_BATCHES", 4)
    endpoint.configure("concurrency = 1")
    endpoint.answer = lambda prompt: chat_reply(prompt.upper())
    sources = write("sixty.txt", [f"item {number}" for number in range(1, 61)])
    benchmark = store(plan_benchmark, "sixty", sources=sources, metrics=["length"]).benchmark

    def start(**options):
        (run,) = start_runs(benchmark, "endpoint", {"endpoint": "lab"}, **options)
        broker.after(wake_worker, [run.job])
        return run

    return start


def test_a_short_job_waits_one_turn_of_a_long_one_on_the_model_queue(start_run, broker):
    long = start_run()
    broker.deliver()
    short = start_run(system="short", limit=2, seed=1)
    while state_of(short.job) != "done":
        broker.deliver()
    assert long.job.pieces.unfinished().count() == 15 - MODEL_PIECES_PER_TURN
    broker.deliver_all()
    long.refresh_from_db()
    assert load_runs(long.system, 60) == [[f"ITEM {number}" for number in range(1, 61)]]


def test_items_that_fail_in_different_processes_are_reported_and_retried(start_run, broker, endpoint):
    refusal = chat_reply(None, refusal="I can't help.")
    endpoint.answer = lambda prompt: refusal if prompt in ("item 2", "item 59") else chat_reply(prompt)
    job = start_run().job
    broker.deliver_all(elsewhere=True)
    assert state_of(job) == "failed" and job.error.startswith("Items 2, 59: ")
    endpoint.answer = chat_reply
    endpoint.requests.clear()
    broker.after(retry, job)
    broker.deliver_all(elsewhere=True)
    assert state_of(job) == "done"
    assert [request["messages"][0]["content"] for request in endpoint.requests] == ["item 2", "item 59"]


def test_an_unexpected_error_ends_the_model_process_and_the_job_gets_one_more_try(start_run, broker, monkeypatch):
    monkeypatch.setattr("generators.recipe.Recipe.load", lambda self: 1 / 0)
    job = start_run().job
    states = []
    for _ in range(2):
        with pytest.raises(SystemExit):
            broker.deliver_all(elsewhere=True)
        failures.damaged.clear()
        states.append(state_of(job))
    assert states == ["queued", "failed"] and "ZeroDivisionError" in job.error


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
