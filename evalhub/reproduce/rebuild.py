"""Each step is skipped if its result is already stored, so the command resumes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from evalhub.reproduce.data import Split
from evalhub.reproduce.graphs import graph_tables
from evalhub.reproduce.ordering import ordering_table
from evalhub.reproduce.tables import TABLES
from evalhub.reproduce.texts import text_table
from metrics.errors import InputError
from metrics.home import home_folder


def rebuild(data: Path, names: Sequence[str], item_count: int, split: Split) -> Iterator[str]:
    """Each table as Markdown, once it is finished."""
    known = ["ordering", "graphs", *TABLES]
    for name in names:
        if name not in known:
            raise InputError(f"There is no table {name!r}. The tables are {', '.join(known)}.")
    folder = home_folder() / "reproduce"
    folder.mkdir(exist_ok=True)
    for name in names:
        if name == "ordering":
            yield ordering_table(data, folder)
        elif name == "graphs":
            yield from graph_tables(data, split)
        else:
            yield text_table(name, data, folder, item_count, split)
