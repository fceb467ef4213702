"""`evalhub serve`: gunicorn, and a Celery worker for each queue."""

import os
import socket
import subprocess

from evalhub.common.console import address_file, site
from evalhub.common.home import start_django
from evalhub.jobs.queues import JOBS_AT_ONCE
from evalhub.site.processes import PYTHON_MODULE, supervise, workers
from metrics.errors import InputError

_EVERY_ADDRESS = ("0.0.0.0", "::")
_GUNICORN_OPTIONS = [
    "--preload",
    "--workers=2",
    "--threads=8",
    "--graceful-timeout=3",
    "--log-level=warning",
    "--no-control-socket",
]


def run_server(host: str, port: int, *, demo: bool, queues: list[str]) -> None:
    """Serve until told to stop, with a worker for each of the queues."""
    listener = _listen(host, port)
    name = _name_in_urls(host)
    os.environ["EVALHUB_HOSTS"] = f"{os.environ.get('EVALHUB_HOSTS', '')} {name}"
    address = f"http://{name}:{listener.getsockname()[1]}"
    first_account = _prepare(demo=demo)
    address_file().write_text(address)

    def announce() -> None:
        lines = [f"evalhub is running at {address}/ (Ctrl-C stops it)"]
        if first_account:
            lines.append(f"Create the first account with this one-time link: {site()}{first_account}")
        print("\n".join(lines), flush=True)

    def start_gunicorn() -> subprocess.Popen[bytes]:
        command = [*PYTHON_MODULE, "gunicorn", "evalhub.site.wsgi", f"--bind=fd://{listener.fileno()}"]
        # gunicorn puts its own folder on the import path.
        folder = os.environ["EVALHUB_HOME"]
        return subprocess.Popen(command + _GUNICORN_OPTIONS, pass_fds=[listener.fileno()], cwd=folder)

    supervise({"The web server": start_gunicorn, **workers(queues)}, announce)


def _name_in_urls(host: str) -> str:
    if host in _EVERY_ADDRESS:
        return socket.gethostname()
    return f"[{host}]" if _is_ipv6(host) else host


def _is_ipv6(host: str) -> bool:
    return ":" in host


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if _is_ipv6(host) else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --port."
        ) from None


def _prepare(*, demo: bool) -> str | None:
    """Get the instance ready, and return the path that creates its first account if it has none."""
    start_django()
    from django.conf import settings
    from django.db import connection
    from kombu.exceptions import OperationalError

    from evalhub.benchmarks.invitations import first_account_path
    from evalhub.benchmarks.models import Benchmark
    from evalhub.jobs.celery_app import app
    from evalhub.site.demo.load import load_demo

    os.environ["EVALHUB_HOME"] = str(settings.HOME)
    try:
        # This also creates the embedded broker's tables, which two processes must not both try to do.
        with app.connection_for_write() as broker:
            channel = broker.ensure_connection(max_retries=0).default_channel
            for queue in JOBS_AT_ONCE:
                app.amqp.queues[queue].bind(channel).declare()
    except OperationalError as error:
        raise InputError(f"The broker at BROKER_URL cannot be reached: {error}") from None
    path = first_account_path()
    if demo and path and not Benchmark.objects.exists():
        load_demo()
    connection.close()
    return path
