"""The `evalhub` command. Each app's `commands` module adds its own."""

import gc
import os
import sys
from importlib import import_module
from io import TextIOWrapper

from typer.main import get_command

from evalhub.common.console import commands, say
from evalhub.site.installed import COMMAND_MODULES

_DJANGO_COMMANDS = {
    "changepassword",
    "check",
    "createsuperuser",
    "makemigrations",
    "migrate",
    "shell",
    "showmigrations",
}


def main() -> None:
    # Loading numba creates many objects and little garbage; collecting at the usual rate costs a tenth of a second.
    gc.set_threshold(100_000)
    # Our own threads use the cores. OpenBLAS's spin as they wait, which stalls a bootstrap while a job is running.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from metrics.errors import InputError

    # A terminal that is not UTF-8 should still get its table.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for module in COMMAND_MODULES:
        import_module(module)
    try:
        if _DJANGO_COMMANDS.intersection(sys.argv[1:2]):
            _run_django_command()
        else:
            get_command(commands)(prog_name="evalhub")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(1)
    finally:
        # Nor is there anything to collect on the way out.
        gc.freeze()


def _run_django_command() -> None:
    from django.core.management import execute_from_command_line

    from evalhub.common.home import start_django

    start_django()
    execute_from_command_line()
