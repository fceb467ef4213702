"""What the commands share: the command groups, common options, and output."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from metrics.errors import InputError
from metrics.home import home_folder

_QUIET_SECONDS = 15

# Commands import their work inside the function: `evalhub score` should not wait for Django to load.
commands = Typer(
    help="Score generated text and graphs, collect ratings, and compare systems.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
add_commands = Typer(help="Store a benchmark, or add to one.", no_args_is_help=True, rich_markup_mode=None)
commands.add_typer(add_commands, name="add")

Name = Annotated[str, Argument(metavar="NAME", help="This is the benchmark's name.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what was understood, and store nothing.")]
ItemsFile = Annotated[
    Path | None, Option("--items", help="Read the ids, sources and references from this table or WMT XML file.")
]
ReferenceFiles = Annotated[
    list[Path] | None, Option("--refs", help="Read a set of references, one a line. Repeat it for more sets.")
]
SourcesFile = Annotated[Path | None, Option("--sources", help="Read the sources from this file, one a line.")]
GraphFile = Annotated[
    Path | None,
    Option(
        "--graph", help="Read the graph from this edge list, GraphML, GML, Pajek, Matrix Market or sparse npz file."
    ),
]
LabelsFile = Annotated[Path | None, Option("--labels", help="Read the classes of the graph's nodes from this table.")]
Language = Annotated[
    str, Option(help="Give the outputs' language, such as de or zh. By default it follows the references' script.")
]
MetricNames = Annotated[
    str, Option("--metrics", help="Use these metrics, comma-separated. `evalhub metrics` lists them.")
]
Task = Annotated[str, Option(help="The task chooses the default metrics. `evalhub metrics` lists the tasks.")]
Settings = Annotated[list[str] | None, Option("--set", help="Set a metric's option, as in bleu.lowercase=true.")]
Public = Annotated[bool, Option("--public", help="Let anyone read it.")]
Owner = Annotated[str, Option(help="This account becomes its owner. Administrators can manage every benchmark anyway.")]
Partial = Annotated[bool, Option("--partial", help="Allow a system to leave out some ids.")]


def comma_separated(names: str) -> list[str]:
    """The names, without the blanks around them or any empty ones."""
    return [name.strip() for name in names.split(",") if name.strip()]


def assignments(settings: Iterable[str]) -> dict[str, str]:
    """The values of such as ["top_p=0.9"], by option. Of two for one option, the later counts."""
    values = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"{setting!r} should look like option=value.")
        values[key.strip()] = value.strip()
    return values


def address_file() -> Path:
    """It holds the address that this home folder was last served at."""
    return home_folder() / "address"


def site() -> str:
    """The address that printed links start with."""
    if configured := os.environ.get("EVALHUB_URL", "").rstrip("/"):
        return configured
    file = address_file()
    last_served = file.read_text() if file.exists() else ""
    return last_served or "http://127.0.0.1:8000"


def say(*lines: str) -> None:
    """Print to standard error, so that standard output holds only the result."""
    for line in lines:
        print(line, file=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    """Say each, marked as a warning."""
    say(*(f"Warning: {warning}" for warning in warnings))


def print_json(document: Any) -> None:
    """Print strict JSON, in which a missing number must be None and not NaN."""
    print(json.dumps(document, allow_nan=False))


def table(header: Sequence[str], rows: Iterable[Sequence[str]], *, labels: int = 1) -> str:
    """The first `labels` columns are aligned left, and the rest right."""
    from tabulate import tabulate

    alignment = ["left" if column < labels else "right" for column in range(len(header))]
    return tabulate(list(rows), header, disable_numparse=True, colalign=alignment)


@contextmanager
def progress_display() -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal; elsewhere a line for each new step, and now and then during a long one."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=1)
            yield lambda fraction, step: bar.update(task, completed=fraction, description=escape(step))
    else:
        last_wording = ""
        last_said_at = 0.0

        def show(fraction: float, step: str) -> None:
            nonlocal last_wording, last_said_at
            # A step that only counts on is no new one.
            wording = re.sub(r"[\d,]+", "", step)
            is_due = time.monotonic() - last_said_at > _QUIET_SECONDS
            if step and (wording != last_wording or is_due):
                last_wording = wording
                last_said_at = time.monotonic()
                say(f"{fraction:4.0%} {step}")

        yield show
