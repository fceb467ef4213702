import json
import os
import random
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from tests.metrics.texts import edited, random_text
from tests.services import is_listening, model_processes, wait_for


def query(instance, statement):
    with closing(sqlite3.connect(instance.home / "evalhub.sqlite3", timeout=30, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def processes(server, *pattern):
    return subprocess.run(["pgrep", "-g", str(server.pid), *pattern], capture_output=True, text=True).stdout.split()


def only_the_model_worker_has_torch(server):
    with_torch = {int(pid) for pid in processes(server) if "libtorch" in Path(f"/proc/{pid}/maps").read_text()}
    return with_torch == set(model_processes(server.pid))


def test_the_first_start_is_safe_has_a_demo_and_stops_on_ctrl_c(instance):
    with instance.serve() as server:
        assert server.address.startswith("http://127.0.0.1:")
        wait_for(lambda: query(instance, "SELECT DISTINCT state FROM jobs_job") == [("done",)])
        board = json.load(urlopen(f"{server.address}/api/benchmarks/formality-demo/leaderboard"))
        assert (len(board["systems"]), board["item_count"]) == (4, 40)
        assert query(instance, "SELECT state FROM annotation_campaign") == [("open",)]
        assert query(instance, "SELECT 1 FROM annotation_rating UNION SELECT 1 FROM accounts_user") == []
        assert {(instance.home / name).stat().st_mode & 0o77 for name in ("", "secret-key", "evalhub.sqlite3")} == {0}
        for request, status in [
            (f"{server.address}/none", 404),
            (Request(server.address, headers={"Host": "x.invalid"}), 400),
        ]:
            with pytest.raises(HTTPError) as refusal:
                urlopen(request)
            assert refusal.value.code == status and b"DEBUG" not in refusal.value.read()
        port = int(server.address.rpartition(":")[2])
        assert "Choose another" in instance.run("serve", "--port", port, fails=True).stderr

        os.killpg(server.pid, signal.SIGINT)
        assert server.wait(30) == 0
        wait_for(lambda: not processes(server))
        assert not is_listening(port)
    key = (instance.home / "secret-key").read_text()
    with instance.serve():
        assert query(instance, "SELECT count(*) FROM benchmarks_benchmark") == [(1,)]
        assert (instance.home / "secret-key").read_text() == key


def test_a_job_outlives_its_killed_worker(instance, write):
    rng = random.Random(0)
    references = [random_text(rng, 150, 60) for _ in range(3000)]
    outputs = write("s.txt", [edited(rng, text, 4) for text in references])
    instance.run("add", "benchmark", "long", "--refs", write("ref.txt", references), "--metrics", "bleu,ter")
    instance.run("add", "outputs", "long", outputs)
    undisturbed = instance.json("leaderboard", "long")
    query(instance, "DELETE FROM scoring_score")
    query(instance, "UPDATE jobs_job SET state = 'queued', log = ''")
    with instance.serve() as server:
        (worker,) = wait_for(lambda: processes(server, "-f", "worker --queues default"))
        wait_for(lambda: query(instance, "SELECT 1 FROM scoring_score"))
        os.kill(int(worker), signal.SIGKILL)
        assert query(instance, "SELECT state FROM jobs_job") == [("running",)]
        # Spare the test the half minute of silence.
        query(instance, "UPDATE jobs_job SET touched = '2000-01-01 00:00:00'")
        # The command's attempt, the killed one, and one more.
        wait_for(lambda: query(instance, "SELECT state, attempt FROM jobs_job") == [("done", 3)])
    assert instance.json("leaderboard", "long") == undisturbed
