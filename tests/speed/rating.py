"""Campaigns under load and at size, against the real server."""

import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np

from tests.load import open_large_campaign, run_raters, stored_ratings
from tests.services import Instance, free_port, postgres
from tests.speed.timing import duration, timed


@contextmanager
def serving(database, items, **settings):
    """A server with one campaign of ten systems, which has answered its first requests."""
    with tempfile.TemporaryDirectory() as name, postgres() if database == "PostgreSQL" else nullcontext() as url:
        folder = Path(name)
        port = free_port()
        environment = {"DATABASE_URL": url} if url else {}
        instance = Instance(folder / "home", **environment)
        link = open_large_campaign(instance, folder, items, 10, f"http://127.0.0.1:{port}", **settings)
        with instance.serve("--no-demo", port=port) as server:
            run_raters(link, raters=4, answers=0, pause=0)
            yield instance, folder, link
            assert "Traceback" not in server.log()
            # Or it would be printed among the results.
            server.log = str


def percentiles(load):
    return {title: duration(np.percentile(load.seconds, share)) for title, share in {"Median": 50, "p95": 95}.items()}


def load_rows():
    for database in ("SQLite", "PostgreSQL"):
        for title, settings in {"no checks": {"check_every": 0}, "default checks": {}}.items():
            with serving(database, 2000, raters_per_output=3, **settings) as (instance, folder, link):
                load = run_raters(link, raters=200, answers=30, pause=2)
                answered = sum(rater["answers"] for rater in instance.json("raters", "large", "load")["raters"])
                if settings:
                    assert sorted(rating for rating, _ in stored_ratings(instance, folder)) == sorted(load.acknowledged)
                counts = {"Errors": load.failures, "Acknowledged": len(load.acknowledged), "Stored": answered}
                yield (
                    {"Database": f"{database}, {title}"} | percentiles(load) | {k: f"{n:,}" for k, n in counts.items()}
                )


def size_rows():
    for database in ("SQLite", "PostgreSQL"):
        for slots in (5000, 500_000):
            with serving(database, slots // 50, raters_per_output=5) as (instance, folder, link):
                load = run_raters(link, raters=1, answers=400, pause=0)
                row = {"Database": database, "Slots": f"{slots:,}"} | percentiles(load)
                yield row | {"Export": export_time(instance, folder) if slots > 5000 else ""}


def export_time(instance, folder):
    """The whole command, on 100,000 ratings that are written into the campaign directly."""
    script = """
from django.utils import timezone
from annotation.models import *
campaign = Campaign.objects.get()
criterion = campaign.pool.criteria.get()
rater = Rater.objects.create(pool=campaign.pool, key="x")
now = timezone.now()
done = {"order": [0], "handed": now, "finished": now, "verdicts": {"fluency": {"score": 3}}}
made = Assignment.objects.bulk_create(
    Assignment(campaign=campaign, rater=rater, screen=screen, number=screen.pk, **done)
    for screen in campaign.screens.all()
)
Rating.objects.bulk_create(
    Rating(assignment=a, rater=rater, criterion=criterion, output_id=a.screen.outputs[0][0], score=1 + a.number % 5)
    for a in made
)"""
    instance.run("shell", "--command", f"exec({script!r}, {{}})")
    return duration(timed(lambda: instance.run("answers", "large", "load", "--out", folder / "all.csv"), budget=8)[0])
