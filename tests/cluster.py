"""A web server and workers that share only PostgreSQL and Redis, as on separate hosts."""

import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import psycopg
import requests

from evalhub.client import Client
from tests.services import COMMAND, Instance, free_port, postgres, redis, wait_for


class Cluster:
    def __init__(self, folder, database, broker, undo, policy, heartbeat):
        self.folder = folder
        self.database = database
        self.broker = broker
        self._undo = undo
        self._policy = policy
        self._environment = {
            "DATABASE_URL": database,
            "BROKER_URL": broker,
            "EVALHUB_HEARTBEAT_SECONDS": str(heartbeat),
        }
        self.web = self._host("web")
        self.port = free_port()
        # The first process of each host, which leads a process group.
        self.groups = {}
        self.address = f"http://127.0.0.1:{self.port}"
        self.token = self.web.administrators_token()
        self.client = Client(self.address, self.token, timeout=120)
        self.start_web()

    def _host(self, name):
        (self.folder / name).mkdir(exist_ok=True)
        (self.folder / name / "models.toml").write_text(self._policy)
        return Instance(self.folder / name, EVALHUB_WORKER_NAME=name, OMP_NUM_THREADS="1", **self._environment)

    def _start(self, name, *arguments, cores=None):
        # Through a pipe, since a cap on the size of files would stop the log too.
        with (self.folder / "log").open("a") as log:
            writer = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=log)
        pin = (lambda: os.sched_setaffinity(0, cores)) if cores else None
        options = {"stdout": writer.stdin, "stderr": writer.stdin, "start_new_session": True, "preexec_fn": pin}
        self.groups[name] = subprocess.Popen([COMMAND, *arguments], env=self._host(name).environment, **options)
        writer.stdin.close()
        self._undo.callback(self.stop, name)

    def start_web(self):
        self._start("web", "serve", "--port", str(self.port), "--no-workers", "--no-demo")

    def start_worker(self, name, queues="default,models", cores=None):
        self._start(name, "worker", "--queues", queues, cores=cores)

    def stop(self, name):
        if process := self.groups.pop(name, None):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def processes(self, name, pattern="."):
        found = subprocess.run(["pgrep", "-g", str(self.groups[name].pid), "-f", pattern], capture_output=True)
        return list(map(int, found.stdout.split()))

    def query(self, statement):
        with psycopg.connect(self.database) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def api(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        response = requests.request(method, f"{self.address}/api/{path}", headers=headers, timeout=120, **options)
        response.raise_for_status()
        return response

    def wait_until_ready(self, workers):
        def healthy():
            with suppress(requests.ConnectionError):
                return requests.get(f"{self.address}/health", timeout=60).ok

        wait_for(lambda: healthy() and self.query("SELECT count(*) FROM jobs_worker") == [(workers,)])

    def wait_until_idle(self, seconds=240):
        wait_for(lambda: not self.query("SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running')"), seconds)


@contextmanager
def cluster(folder, policy="", heartbeat=5):
    with postgres("-F") as database, redis(folder) as broker, ExitStack() as undo:
        yield Cluster(folder, database, broker, undo, policy, heartbeat)
