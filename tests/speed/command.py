"""The whole `evalhub score` command against the whole `sacrebleu` command, which takes a quarter of an hour."""

import json
import subprocess
import sys
from pathlib import Path

from tests.services import COMMAND
from tests.shared_data import DATA
from tests.speed.timing import duration, timed, times_faster


def run(*command):
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def rows():
    reference, systems = DATA / "wmt23-en-de" / "refA.txt", sorted(DATA.glob("wmt23-en-de/systems/*.txt"))
    our_time, ours = timed(
        lambda: run(COMMAND, "score", *systems, "--refs", reference, "--metrics", "bleu,chrf,ter", "--json"), budget=10
    )
    sacrebleu = Path(sys.executable).with_name("sacrebleu")
    peer_time, theirs = timed(
        lambda: run(sacrebleu, reference, "-i", *systems, "-m", "bleu", "chrf", "ter", "-w", "12")
    )
    differences = [
        abs(float(row[column]) - ours["systems"][Path(row["system"]).stem][name]["value"])
        for row in theirs
        for name, column in {"bleu": "BLEU", "chrf": "chrF2", "ter": "TER"}.items()
    ]
    yield {
        "Job": "BLEU, chrF and TER of wmt23-en-de",
        "sacrebleu": duration(peer_time),
        "evalhub score": duration(our_time),
        "Ratio": times_faster(peer_time, our_time),
        "Largest difference": f"{max(differences):.0e}",
    }
