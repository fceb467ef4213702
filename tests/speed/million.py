"""A million outputs, in both shapes: importing them, and then each page."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

from evalhub.reports.options import REPORTS
from tests.services import Instance, wait_for
from tests.speed.product import command, write_files
from tests.speed.timing import duration, timed

SHAPES = ((100, 10_000), (10, 100_000), (1, 1_000_000))
PAGES = [REPORTS[name].path for name in ("leaderboard", "head-to-head", "comparison", "ngrams", "trade-off", "history")]
PAGES += [
    "items/",
    "items/?page=400",
    "items/?q=zzz",
    "items/5000/",
    "items/search/",
    "items/search/?q=zzz",
    "items/search/?column=bleu&order=lowest",
]


def files(folder, systems, items):
    """Ten thousand generated sentences of about 25 words, each with a number of its own for every repeat."""
    write_files(folder, 10_000)
    texts = {path.stem: path.read_text().splitlines() for path in folder.glob("*.txt")}
    with (folder / "refs.txt").open("w") as file:
        file.writelines(f"{texts['ref'][at % 10_000]} {at}\n" for at in range(items))
    with (folder / "outputs.jsonl").open("w") as file:
        for system in range(systems):
            own = texts[f"s{system % 12}"]
            rows = (
                {"id": at + 1, "system": f"s{system}", "output": f"{own[at % 10_000]} {at + system}"}
                for at in range(items)
            )
            file.writelines(json.dumps(row) + "\n" for row in rows)


def wait_until_quiet(server):
    """Its worker first computes the reports that the commands have outdated."""

    def ticks():
        found = subprocess.run(["pgrep", "-g", str(server.pid)], capture_output=True).stdout.split()
        return sum(int(Path(f"/proc/{int(pid)}/stat").read_text().split()[13]) for pid in found)

    def is_quiet():
        before = ticks()
        time.sleep(2)
        return ticks() - before < 20

    wait_for(is_quiet, 600)


def shape_row(systems, items):
    with tempfile.TemporaryDirectory() as scratch:
        files(folder := Path(scratch, "files"), systems, items)
        instance, row = Instance(Path(scratch, "home")), {"Systems × items": f"{systems:,} × {items:,}"}
        row["`add benchmark`"] = command(
            instance, "add", "benchmark", "b", "--refs", folder / "refs.txt", "--metrics", "length", "--public"
        )
        row["`add outputs`"] = command(instance, "add", "outputs", "b", folder / "outputs.jsonl")
        row["Adding BLEU"] = command(instance, "add", "metric", "b", "bleu")
        with instance.serve("--no-demo") as server:
            times = {}
            wait_until_quiet(server)
            for path in (
                path for path in PAGES if systems > 1 or not path.startswith(("compare/pair", "compare/ngrams"))
            ):
                started = time.perf_counter()
                urlopen(address := f"{server.address}/b/b/{path}").read()
                times[path] = (
                    time.perf_counter() - started,
                    timed(lambda address=address: urlopen(address).read(), budget=0.5)[0],
                )
        for title, at in (("Slowest first view", 0), ("Slowest page", 1)):
            slowest = max(times, key=lambda path, at=at: times[path][at])
            row[title] = f"{duration(times[slowest][at])} (`{slowest}`)"
        return row


def rows():
    return (shape_row(*shape) for shape in SHAPES)
