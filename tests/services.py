"""Real processes: the command, the server with its worker, PostgreSQL, Redis and Chromium."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.forked import run_forked

COMMAND = str(Path(sys.executable).with_name("evalhub"))
PASSWORD = "a long test passphrase"
# In the command line of a child of Celery's pool.
MODEL_PROCESS = "billiard.spawn"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def model_processes(group):
    """The children in which the model workers of that process group run their tasks."""
    found = subprocess.run(["pgrep", "-g", str(group), "-f", MODEL_PROCESS], capture_output=True)
    return list(map(int, found.stdout.split()))


class Instance:
    """An evalhub with a home folder of its own. With a `command`, each run starts that program from nothing."""

    def __init__(self, home, command=None, **environment):
        self.home = home
        self.command = command
        inherited = {key: value for key, value in os.environ.items() if key != "DJANGO_SETTINGS_MODULE"}
        self.environment = inherited | {key: str(value) for key, value in {"EVALHUB_HOME": home, **environment}.items()}

    def run(self, *arguments, fails=False):
        words = list(map(str, arguments))
        if self.command:
            result = subprocess.run([self.command, *words], env=self.environment, capture_output=True, text=True)
        else:
            result = run_forked(words, self.environment)
        assert (result.returncode != 0) == fails, result.stderr
        assert "Traceback" not in result.stderr
        return result

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def administrators_token(self):
        """Creates the account "admin"."""
        create = "create_token(User.objects.create(username='admin', is_superuser=True), 'tests')"
        return self.run("shell", "-v0", "-c", f"from evalhub.accounts.tokens import *; print({create})").stdout.strip()

    @contextmanager
    def serve(self, *options, port=0):
        """Yields the process, with its `address` and first-account `link`."""
        with tempfile.NamedTemporaryFile("w+") as log:
            server = subprocess.Popen(
                [self.command or COMMAND, "serve", "--port", str(port), *options],
                env=self.environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            server.log = Path(log.name).read_text
            try:
                wait_for(lambda: "Ctrl-C" in server.log() or server.poll() is not None)
                server.address = re.search(r"http://[^/]+", server.log())[0]
                server.link = next(iter(re.findall(r"http\S+/join/\S+", server.log())), None)
                yield server
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(server.pid, signal.SIGKILL)
                server.wait()
                print(server.log(), end="")


@pytest.fixture
def instance(tmp_path):
    return Instance(tmp_path / "home")


def program(name, *other_places):
    found = shutil.which(name) or next(map(str, other_places), None)
    return found or pytest.skip(f"{name} is not installed")


class Service(str):
    """A server's URL. `restart()` kills it and starts it again, and `pid()` gives its main process."""

    def __str__(self):
        return self[:]


@contextmanager
def postgres(options=""):
    tools = Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin/initdb"))).resolve().parent
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        port = free_port()
        data = f"{folder}/data"

        def run(*command, check=True):
            subprocess.run(command, user=user, cwd=folder, check=check, stdout=subprocess.DEVNULL)

        def start():
            run(
                tools / "pg_ctl",
                "-D",
                data,
                "-l",
                "log",
                "-o",
                f"-p {port} -k {folder} -h 127.0.0.1 {options}",
                "start",
            )

        def stop():
            run(tools / "pg_ctl", "-D", data, "-m", "immediate", "stop", check=False)

        run(tools / "initdb", "-D", data, "-U", "evalhub", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        start()
        url = Service(f"postgres://evalhub@127.0.0.1:{port}/postgres")
        url.restart = lambda: (stop(), start())
        url.pid = lambda: int(Path(data, "postmaster.pid").read_text().split()[0])
        try:
            yield url
        finally:
            stop()


@pytest.fixture
def postgres_url():
    # It need not outlive the machine.
    with postgres("-F") as url:
        yield url


@contextmanager
def redis(folder):
    port = free_port()
    servers = []

    def stop():
        servers[-1].kill()
        servers.pop().wait()

    def start():
        command = [program("redis-server"), "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
        servers.append(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL))
        wait_for(lambda: is_listening(port))

    start()
    url = Service(f"redis://127.0.0.1:{port}/0")
    url.restart = lambda: (stop(), start())
    try:
        yield url
    finally:
        stop()


@pytest.fixture
def redis_url(tmp_path):
    with redis(tmp_path) as url:
        yield url


@pytest.fixture(params=["embedded", "team"])
def any_instance(request, tmp_path):
    if request.param == "embedded":
        return Instance(tmp_path / "home")
    urls = {"DATABASE_URL": request.getfixturevalue("postgres_url"), "BROKER_URL": request.getfixturevalue("redis_url")}
    return Instance(tmp_path / "home", **urls)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = program("chromium", *filter(None, map(shutil.which, ["chromium-browser", "google-chrome"])))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic", "--disable-gpu"])


@pytest.fixture
def browser():
    with chromium() as launched:
        yield launched
