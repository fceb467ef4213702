"""Seeded faults against a cluster, while people upload, generate and rate."""

import os
import random
import resource
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
import requests
from celery import Celery

from evalhub.client import EvalhubError
from generators import Item, generate
from metrics import score
from tests.load import Load, open_large_campaign, run_raters, stored_ratings
from tests.services import MODEL_PROCESS
from tests.tiny_models import TEXTS, tiny_language_model, tiny_model

WORKERS = ("one", "two")
SOURCES = TEXTS[:24]
REFERENCES = TEXTS[24:48]
GENERATING = {"task": "plain", "max_tokens": 12}
METRICS = ["bleu", "ter", "bertscore"]
BERTSCORE = {"layer": 2}


def policy():
    return f'[folders]\nwriter = "{tiny_language_model("gpt2")}"\nreader = "{tiny_model("bert")}"\n'


def _capped(pids, limit, value_of, seconds):
    for pid in pids:
        with suppress(ProcessLookupError, FileNotFoundError, PermissionError):
            resource.prlimit(pid, limit, (value_of(pid), resource.RLIM_INFINITY))
    time.sleep(seconds)
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            resource.prlimit(pid, limit, (resource.RLIM_INFINITY,) * 2)


def kill_a_worker(site, rng):
    """The worker of either queue, or only the process that runs the models."""
    pattern = rng.choice(["queues default$", "queues models$", MODEL_PROCESS])
    for pid in site.processes(rng.choice(WORKERS), pattern):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def kill_the_web_server(site, rng):
    site.stop("web")
    site.start_web()


def restart_redis_empty(site, rng):
    site.broker.restart()


def restart_postgresql(site, rng):
    site.database.restart()


def deliver_tasks_again(site, rng):
    with Celery(broker=str(site.broker)) as app:
        for job, queue in site.query("SELECT id, queue FROM jobs_job ORDER BY state = 'done', id DESC LIMIT 6"):
            app.send_task("evalhub.work", [job], queue=queue)
        pieces = "SELECT jobs_piece.id, queue FROM jobs_piece JOIN jobs_job ON job_id = jobs_job.id WHERE sent LIMIT 6"
        for piece, queue in site.query(pieces):
            app.send_task("evalhub.piece", [piece], queue=queue)


def fill_the_disk(site, rng):
    """No process can add a byte to a file. PostgreSQL then stops, and is started again as its operator would."""
    database = [site.database.pid()]
    database += map(int, subprocess.run(["pgrep", "-P", str(database[0])], capture_output=True).stdout.split())
    pattern = f"gunicorn|queues (default|models)$|{MODEL_PROCESS}"
    own = [pid for name in site.groups for pid in site.processes(name, pattern)]
    _capped(own + database, resource.RLIMIT_FSIZE, lambda pid: 0, 1)
    site.database.restart()


def run_out_of_memory(site, rng):
    def below_its_use(pid):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[5]) * resource.getpagesize() // 2

    _capped(site.processes(rng.choice(WORKERS), MODEL_PROCESS), resource.RLIMIT_DATA, below_its_use, 1)


FAULTS = [
    kill_a_worker,
    kill_the_web_server,
    restart_redis_empty,
    restart_postgresql,
    deliver_tasks_again,
    fill_the_disk,
    run_out_of_memory,
]


def shuffled_faults(how_many, rng):
    """Every kind comes once before any comes again."""
    faults = []
    while len(faults) < how_many:
        faults += rng.sample(FAULTS, len(FAULTS))
    return faults[:how_many]


def outputs_of(number):
    rng = random.Random(number)
    references = [text.split() for text in REFERENCES]
    return [" ".join(rng.sample(words, len(words) - 1)) for words in references]


def generator_of(number):
    """Beam search has small pieces, so its runs are shared among the workers. The others are done whole."""
    return "beam" if number % 2 else "nucleus"


def until_acknowledged(action):
    deadline = time.monotonic() + 120
    while True:
        try:
            return action()
        except (requests.RequestException, EvalhubError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def survive(site, faults, seed, pause):
    """Asserts that nothing was lost, doubled or changed, and returns what happened."""
    folder = site.folder
    rng = random.Random(seed)
    ended = threading.Event()
    load = Load()
    link = open_large_campaign(site.web, folder, 30 * faults, 4, site.address, raters_per_output=3, check_every=0)
    site.wait_until_ready(4)
    texts = {name: (f"{name}.txt", "\n".join(lines)) for name, lines in (("refs", REFERENCES), ("sources", SOURCES))}
    settings = ["bertscore.model=reader", "bertscore.layer=2"]
    site.api("POST", "benchmarks", data={"name": "b", "metrics": ",".join(METRICS), "settings": settings}, files=texts)

    def repeatedly(action, seconds):
        for number in count():
            until_acknowledged(lambda number=number: action(number))
            if ended.wait(seconds):
                break
        return number + 1

    def start_run(number):
        body = {
            "generator": generator_of(number),
            "system": f"run{number}",
            "seed": number,
            "settings": GENERATING | {"model": "writer"},
        }
        site.api("POST", "benchmarks/b/runs", json=body)

    with ThreadPoolExecutor() as pool:
        uploads = pool.submit(
            repeatedly, lambda at: site.client.upload("b", f"up{at}", outputs_of(at), wait=False), 2 * pause
        )
        runs = pool.submit(repeatedly, start_run, 3 * pause)
        raters = pool.submit(repeatedly, lambda at: run_raters(link, 3, 10, 0.3, load), 0)
        try:
            for fault in shuffled_faults(faults, rng):
                time.sleep(rng.uniform(0.5, 1.5) * pause)
                fault(site, rng)
                until_acknowledged(lambda: site.api("GET", "benchmarks"))
        finally:
            ended.set()
        uploads, runs, _ = uploads.result(), runs.result(), raters.result()

    site.wait_until_idle()
    retried = site.query("SELECT id, error FROM jobs_job WHERE state = 'failed'")
    for job, _ in retried:
        site.api("POST", f"benchmarks/b/jobs/{job}/retry")
    site.wait_until_idle()
    assert site.query("SELECT DISTINCT state, error FROM jobs_job") == [("done", "")]

    systems = {f"up{at}": outputs_of(at) for at in range(uploads)}
    for at in range(runs):
        written = generate(
            list(map(Item, SOURCES)), generator_of(at), GENERATING | {"model": tiny_language_model("gpt2")}, seed=at
        )
        systems[f"run{at}"] = [each.text.replace("\0", "") for each in written]
    undisturbed = score(systems, REFERENCES, METRICS, options={"bertscore": BERTSCORE | {"model": tiny_model("bert")}})
    stored = site.client.leaderboard("b")
    assert sorted(stored.index) == sorted(systems)
    for system, scores in undisturbed.items():
        assert [stored.loc[system, name] for name in METRICS] == pytest.approx(
            [scores[name].value for name in METRICS], abs=1e-6
        )
    ratings = stored_ratings(site.web, folder)
    assert sorted(rating for rating, _ in ratings) == sorted(load.acknowledged)
    assert len({(text, rater) for (text, _), rater in ratings}) == len(ratings) > 0
    ((requeued,),) = site.query("SELECT count(*) FROM jobs_job WHERE attempt > 1")
    counts = {"Faults": faults, "Uploads": uploads, "Runs": runs, "Ratings": len(ratings), "Jobs begun again": requeued}
    return counts | {"Retried by hand": dict(Counter(error for _, error in retried))}
