"""Child processes that start and stop together."""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence

from evalhub.common.console import say
from metrics.errors import InputError

Starter = Callable[[], subprocess.Popen[bytes]]
# -P keeps the current folder off the import path: a researcher's own metrics.py would hide ours.
PYTHON_MODULE = [sys.executable, "-P", "-m"]
# How long a child may take to stop, before it is killed.
_GRACE_SECONDS = 5
# A child that fails this soon is most likely set up wrongly, and would only fail again.
_OUTSET_SECONDS = 30
_POLL_SECONDS = 1


def workers(queues: Sequence[str]) -> dict[str, Starter]:
    """What starts the worker of each queue, by the name that messages give it."""
    return {f"The worker of the {queue} queue": _worker_starter(queue) for queue in queues}


def _worker_starter(queue: str) -> Starter:
    return lambda: subprocess.Popen([*PYTHON_MODULE, "evalhub", "worker", "--queues", queue])


def supervise(starters: dict[str, Starter], started: Callable[[], None] = lambda: None) -> None:
    """Run until told to stop. A child that ends starts again, unless it fails at the outset, which ends all."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    children = {name: start() for name, start in starters.items()}
    first_children = list(children.values())
    end_of_outset = time.monotonic() + _OUTSET_SECONDS
    try:
        started()
        while not stopping.wait(_POLL_SECONDS):
            for name, child in children.items():
                if child.poll() is None:
                    continue
                # The status is negative if a signal killed it.
                has_failed = child.returncode > 0
                if has_failed and child in first_children and time.monotonic() < end_of_outset:
                    raise InputError(f"{name} failed; its messages are above.")
                say(f"{name} has ended, and is being started again.")
                children[name] = starters[name]()
    finally:
        _stop(list(children.values()))


def _stop(children: Sequence[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
