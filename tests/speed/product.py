"""Each interface, on generated text at a usual size and at ten times that."""

import random
import subprocess
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path
from urllib.request import urlopen

from tests.journeys.visitor import Visitor
from tests.metrics.texts import edited
from tests.services import COMMAND, Instance, chromium
from tests.speed.timing import duration, timed

SYSTEMS = 12
SIZES = (10, 1_000, 10_000)
RATERS = 3
# A child's peak memory starts at its parent's, so a small process starts each command.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write_files(folder, items):
    """Sentences of about 25 words with Zipf's frequencies, and ratings of a fifth of the items."""
    rng = random.Random(items)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    references = [" ".join(rng.choices(words, cum_weights=weights, k=rng.randint(8, 42))) + "." for _ in range(items)]
    texts = {"ref": references} | {f"s{n}": [edited(rng, text, 3) for text in references] for n in range(SYSTEMS + 5)}
    folder.mkdir()
    for name, lines in texts.items():
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")
    rated = [(item, n, rater) for item in range(1, items + 1, 5) for n in range(SYSTEMS) for rater in range(RATERS)]
    ratings = "".join(f"{item},s{n},r{rater},fluency,{rng.randint(1, 5)}\n" for item, n, rater in rated)
    (folder / "ratings.csv").write_text("id,system,rater,criterion,score\n" + ratings)


def command(instance, *arguments):
    launcher = [sys.executable, "-S", "-c", MEASURE, COMMAND, *map(str, arguments)]
    result = subprocess.run(launcher, env=instance.environment, capture_output=True, check=True)
    seconds, kilobytes = result.stdout.split()[-2:]
    return f"{duration(float(seconds))}, {int(kilobytes) // 1024} MB"


def commands(instance, folder, name):
    references, outputs = folder / "ref.txt", [folder / f"s{n}.txt" for n in range(SYSTEMS)]
    instance.run("add", "benchmark", name, "--refs", references, "--public")
    return {
        "`score`, one system": command(instance, "score", outputs[0], "--refs", references),
        "`score`, 12 systems": command(instance, "score", *outputs, "--refs", references),
        "`add outputs`, 12 systems": command(instance, "add", "outputs", name, *outputs),
        "`add ratings`": command(instance, "add", "ratings", name, folder / "ratings.csv"),
        "`leaderboard`, first time": command(instance, "leaderboard", name),
        "`correlate`, first time": command(instance, "correlate", name),
    }


def upload_until_scored(owner, folder, name, number):
    owner.page.goto(f"/b/{name}/add/outputs/")
    owner.page.set_input_files("[name=files]", folder / f"s{number}.txt")
    start = time.perf_counter()
    owner.click("Preview", "button")
    owner.click("Store", "button")
    owner.page.wait_for_selector("#live:has(.board):not(:has(.job))")
    elapsed = time.perf_counter() - start
    assert owner.column("ROUGE-L")[f"s{number}"][0] != "–"
    # Let the worker finish refreshing the reports.
    urlopen(f"{owner.address}/api/benchmarks/{name}/correlations").read()
    time.sleep(2)
    return elapsed


def pages(owner, folder, name):
    uploads = sorted(upload_until_scored(owner, folder, name, SYSTEMS + n) for n in range(5))
    paths = {
        "Leaderboard page": f"/b/{name}/",
        "Correlation page, pooled": f"/b/{name}/correlation/?level=pooled",
        "Item page": f"/b/{name}/items/6/",
        "API: leaderboard": f"/api/benchmarks/{name}/leaderboard",
        "API: correlations": f"/api/benchmarks/{name}/correlations",
    }
    for path in paths.values():
        urlopen(owner.address + path).read()
    return {"Browser: upload one system, until its scores show": duration(uploads[2])} | {
        title: duration(timed(lambda path=path: urlopen(owner.address + path).read())[0])
        for title, path in paths.items()
    }


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        instance, results = Instance(Path(scratch) / "home"), {}
        for items in SIZES:
            write_files(Path(scratch) / f"b{items}", items)
            results[items] = commands(instance, Path(scratch) / f"b{items}", f"b{items}")
        with instance.serve() as server, chromium() as browser:
            owner = Visitor(browser, server.address)
            owner.create_account(server.link)
            for items in SIZES:
                results[items] |= pages(owner, Path(scratch) / f"b{items}", f"b{items}")
    for title in results[SIZES[0]]:
        yield {"": title} | {f"{items:,} items": results[items][title] for items in SIZES}
