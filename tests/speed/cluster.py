"""One worker against two, each on a core of its own; and a long run of faults."""

import os
import tempfile
import time
from pathlib import Path
from unittest import mock

from tests import faults
from tests.cluster import cluster
from tests.speed.product import write_files
from tests.speed.timing import duration, times_faster

SCORER, WRITER = "sentence-transformers/all-MiniLM-L6-v2", "distilbert/distilgpt2"


def sharing_rows():
    with (
        tempfile.TemporaryDirectory() as scratch,
        cluster(Path(scratch), f'allowed = ["{SCORER}", "{WRITER}"]') as site,
    ):
        write_files(files := site.folder / "files", 5000)
        lines = (files / "ref.txt").read_text().splitlines()

        def scoring(name, count):
            texts = {
                kind: (f"{kind}.txt", "\n".join((files / f"{stem}.txt").read_text().splitlines()[:count]))
                for kind, stem in (("sources", "ref"), ("files", "s0"))
            }
            site.api(
                "POST",
                "benchmarks",
                data={"name": name, "language": "en", "metrics": "usim", "settings": f"usim.model={SCORER}"},
                files={"sources": texts["sources"]},
            )
            site.api("POST", f"benchmarks/{name}/outputs", files={"files": texts["files"]})

        def writing(name, count):
            site.api(
                "POST",
                "benchmarks",
                data={"name": name, "metrics": "length"},
                files={"sources": ("s.txt", "\n".join(lines[:count]))},
            )
            settings = {"model": WRITER, "task": "plain", "max_tokens": 24}
            site.api("POST", f"benchmarks/{name}/runs", json={"generator": "nucleus", "settings": settings})

        def timed(job, name, count):
            job(name, count)
            while any(each["finished"] is None for each in site.api("GET", f"benchmarks/{name}/jobs").json()["items"]):
                time.sleep(0.5)
            ((seconds,),) = site.query(
                "SELECT extract(epoch FROM finished - created) FROM jobs_job "
                "WHERE queue = 'models' ORDER BY id DESC LIMIT 1"
            )
            return float(seconds), site.client.leaderboard(name).iloc[0].to_dict()

        # What starts the job, its outputs, and those of a first job whose pieces reach both workers.
        jobs = {"USIM of 5,000 outputs": (scoring, 5000, 1000), "Generating 640 outputs": (writing, 640, 96)}
        results = {}
        for workers, core in enumerate(sorted(os.sched_getaffinity(0))[:2], 1):
            site.start_worker(f"host{workers}", cores={core})
            site.wait_until_ready(2 * workers)
            for title, (job, count, few) in jobs.items():
                # Each worker loads the model first.
                timed(job, f"warm-{job.__name__}-{workers}", few)
                results[title, workers] = timed(job, f"{job.__name__}-{workers}", count)
    for title in jobs:
        (one, first), (two, second) = results[title, 1], results[title, 2]
        same = all(first[name] == second[name] for name in first if name != "run:seconds")
        yield {
            "Job": title,
            "One worker": duration(one),
            "Two": duration(two),
            "Ratio": times_faster(one, two),
            "Same scores": same,
        }


def fault_rows():
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, EVALHUB_HOME=scratch),
        cluster(Path(scratch), faults.policy(), heartbeat=1) as site,
    ):
        for name in faults.WORKERS:
            site.start_worker(name)
        yield faults.survive(site, 100, seed=1, pause=2)
