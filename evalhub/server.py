"""`evalhub serve`: gunicorn and a Celery worker as child processes that start and stop together."""

import os
import signal
import socket
import subprocess
import sys
import threading

from evalhub.console import say
from evalhub.home import start_django
from metrics.errors import InputError

_EVERY_ADDRESS = ("0.0.0.0", "::")
_GRACE_SECONDS = 5
# -P keeps the current folder off the import path: a researcher's own metrics.py would hide ours.
_PYTHON = [sys.executable, "-P", "-m"]
_WORKER = [*_PYTHON, "evalhub", "worker"]


def run_server(host: str, port: int, *, demo: bool) -> None:
    listener = _listen(host, port)
    name = socket.gethostname() if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    os.environ["EVALHUB_HOSTS"] = f"{os.environ.get('EVALHUB_HOSTS', '')} {name}"
    address = f"http://{name}:{listener.getsockname()[1]}"
    first_account = _prepare(demo)

    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    options = "--preload --workers 2 --threads 8 --graceful-timeout 3 --log-level warning --no-control-socket"
    gunicorn = [*_PYTHON, "gunicorn", "evalhub.wsgi", "--bind", f"fd://{listener.fileno()}", *options.split()]
    # gunicorn puts its own folder on the import path.
    web = subprocess.Popen(gunicorn, pass_fds=[listener.fileno()], cwd=os.environ["EVALHUB_HOME"])
    worker = subprocess.Popen(_WORKER)
    listener.close()
    print(f"evalhub is running at {address}/ (Ctrl-C stops it)", flush=True)
    if first_account:
        print(f"Create the first account with this one-time link: {address}{first_account}", flush=True)
    try:
        while not stopping.wait(1):
            if web.poll() is not None or (worker.poll() or 0) > 0:
                raise InputError("The web server or the worker failed; its messages are above.")
            if worker.poll() is not None:
                say("The worker was killed, and is being started again.")
                worker = subprocess.Popen(_WORKER)
    finally:
        _stop([web, worker])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --port."
        ) from None


def _prepare(demo: bool) -> str | None:
    """Get the instance ready, and return the path that creates its first account if it has none."""
    start_django()
    from django.conf import settings
    from django.db import connection
    from kombu.exceptions import OperationalError

    from evalhub.accounts.invitations import first_account_path
    from evalhub.benchmarks.models import Benchmark
    from evalhub.celery import app
    from evalhub.demo.load import load_demo

    os.environ["EVALHUB_HOME"] = str(settings.HOME)
    try:
        # This also creates the embedded broker's tables, which two processes must not both try to do.
        with app.connection_for_write() as broker:
            app.amqp.queues["default"](broker.ensure_connection(max_retries=0).default_channel).declare()
    except OperationalError as error:
        raise InputError(f"The broker at BROKER_URL cannot be reached: {error}") from None
    path = first_account_path()
    if demo and path and not Benchmark.objects.exists():
        load_demo()
    connection.close()
    return path


def _stop(children: list["subprocess.Popen[bytes]"]) -> None:
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
