"""A small benchmark and its people, for the tests that run inside Django."""

import json
from pathlib import Path

import pytest
from django.test import Client

SOURCES = [f"quelle {word}" for word in ("eins", "zwei", "drei", "vier")]
REFERENCES = ["the red fox jumps high", "we sail home at dawn", "cats nap all day long", "rain fell on the old roof"]
OUTPUTS = {
    "good": ["the red fox jumps high", "we sail home at noon", "cats nap all day", "rain fell on the roof"],
    "fair": ["a red fox jumps", "we go home at dawn", "cats sleep all day long", "snow fell on the old roof"],
    "poor": ["fox", "they sail", "", "on the roof it rained and rained"],
}


@pytest.fixture
def write(tmp_path):
    """Write a file from a list of lines, or of objects for JSON Lines."""

    def write_file(name, lines) -> Path:
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines))
        return path

    return write_file


@pytest.fixture
def run_jobs(db):
    def run():
        from evalhub.jobs.models import Job
        from evalhub.jobs.runner import run_job

        return [run_job(job.pk) for job in Job.objects.filter(state="queued").order_by("pk")]

    return run


@pytest.fixture
def store(run_jobs):
    """Carry out an upload, and run the job that it leaves."""

    def carry_out_and_score(planner, benchmark, *arguments, **options):
        from evalhub.benchmarks.storing import carry_out

        existing = None if isinstance(benchmark, str) else benchmark
        outcome = carry_out(existing, lambda: planner(benchmark, *arguments, **options))
        run_jobs()
        return outcome

    return carry_out_and_score


@pytest.fixture
def people(django_user_model):
    guests = {name: {"is_guest": True} for name in ("submitter", "rater")}
    kinds = {"owner": {}, "member": {}, "outsider": {}, "administrator": {"is_superuser": True}} | guests
    return {name: django_user_model.objects.create_user(name, **flags) for name, flags in kinds.items()}


def with_roles(benchmark, people):
    for role in ("member", "submitter", "rater"):
        benchmark.memberships.create(user=people[role], role=role)
    return benchmark


def make_public(benchmark, **settings):
    """Without its submitter, who would make it a shared task."""
    from evalhub.benchmarks.changes import change_settings

    benchmark.memberships.filter(role="submitter").delete()
    change_settings(benchmark, public=True, **settings)


def correct(benchmark, planner, *arguments, **options):
    """Make a correction as the operator, and return its preview's lines."""
    from evalhub.benchmarks.access import Access
    from evalhub.benchmarks.corrections.plans import make_correction

    access = Access(benchmark)
    return make_correction(benchmark, lambda: planner(access, *arguments, **options)).correction.lines


def merge_pool(benchmark, name, into):
    from annotation.corrections.pools import plan_pool_merge

    return correct(benchmark, plan_pool_merge, name, into)


@pytest.fixture
def empty_benchmark(store, write, people):
    from evalhub.site.benchmarks.creation import plan_benchmark

    files = {"refs": [write("refA.txt", REFERENCES)], "sources": write("source.txt", SOURCES)}
    benchmark = store(
        plan_benchmark, "toy", **files, metrics=["bleu", "ter", "length"], owner=people["owner"]
    ).benchmark
    return with_roles(benchmark, people)


@pytest.fixture
def toy(empty_benchmark, store, write):
    from evalhub.benchmarks.add_outputs import plan_outputs

    store(plan_outputs, empty_benchmark, [write(f"{name}.txt", lines) for name, lines in OUTPUTS.items()])
    return empty_benchmark


@pytest.fixture
def rate(toy, store, write):
    """Import ratings from (id, system, rater, score) rows."""

    def import_ratings(rows, name="ratings.csv", criterion="fluency", **options):
        from annotation.imports.ratings import plan_ratings

        lines = [f"{item},{system},{rater},{criterion},{score}" for item, system, rater, score in rows]
        return store(plan_ratings, toy, write(name, ["id,system,rater,criterion,score", *lines]), **options)

    return import_ratings


@pytest.fixture
def rated(toy, rate):
    scores = {"good": [5, 4, 5, 4], "fair": [3, 4, 2, 5], "poor": [1, 2, 1, 3]}
    rate([(item, system, "r1", score) for system, row in scores.items() for item, score in enumerate(row, 1)])
    return toy


@pytest.fixture
def client_of(people):
    """A client with the person's session and API token; for None, an anonymous one."""

    def client(name):
        from evalhub.accounts.tokens import create_token

        if name is None:
            return Client()
        signed_in = Client(headers={"Authorization": f"Bearer {create_token(people[name], 'test')}"})
        signed_in.force_login(people[name])
        return signed_in

    return client


def board_of(benchmark):
    from evalhub.benchmarks.access import Access
    from evalhub.reports.board import Board

    benchmark.refresh_from_db()
    return Board(Access(benchmark))


def leaderboard_of(benchmark):
    return report_of(benchmark, "leaderboard").document()["systems"]


def report_of(benchmark, name, **options):
    from evalhub.reports.board_report import build_report

    return build_report(name, board_of(benchmark), options)


@pytest.fixture
def graph_benchmark(store, write, people):
    from evalhub.site.benchmarks.creation import plan_benchmark
    from tests.toy_graphs import communities, edge_lines

    files = {"graph": write("towns.csv", edge_lines(communities(), "{:03}".format))}
    files["labels"] = write("classes.txt", [f"{node:03} {node // 20}" for node in range(120)])
    benchmark = store(plan_benchmark, "towns", **files, owner=people["owner"]).benchmark
    return with_roles(benchmark, people)
