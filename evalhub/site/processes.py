"""Child processes that start and stop together."""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from evalhub.common.console import say
from metrics.errors import InputError

Starter = Callable[[], "subprocess.Popen[Any]"]
# -P keeps the current folder off the import path: a researcher's own metrics.py would hide ours.
PYTHON_MODULE = [sys.executable, "-P", "-m"]
_GRACE_SECONDS, _OUTSET_SECONDS = 5, 30


def workers(queues: Sequence[str]) -> dict[str, Starter]:
    command = [*PYTHON_MODULE, "evalhub", "worker", "--queues"]
    return {f"The worker of the {queue} queue": partial(subprocess.Popen, [*command, queue]) for queue in queues}


def supervise(starters: dict[str, Starter], started: Callable[[], None] = lambda: None) -> None:
    """Run until told to stop. A child that ends starts again, unless it fails at the outset, which ends all."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    children = {name: start() for name, start in starters.items()}
    first, settled = list(children.values()), time.monotonic() + _OUTSET_SECONDS
    try:
        started()
        while not stopping.wait(1):
            for name, child in children.items():
                if child.poll() is not None:
                    if child.returncode > 0 and child in first and time.monotonic() < settled:
                        raise InputError(f"{name} failed; its messages are above.")
                    say(f"{name} has ended, and is being started again.")
                    children[name] = starters[name]()
    finally:
        for child in children.values():
            child.terminate()
        for child in children.values():
            try:
                child.wait(_GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
