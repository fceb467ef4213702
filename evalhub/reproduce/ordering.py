"""Time Control's table of order accuracies."""

from pathlib import Path
from statistics import fmean, stdev

from evalhub.common.figures import with_interval
from evalhub.reproduce import data
from evalhub.reproduce.helpers import SENTENCE_BERT, Helper, trained
from evalhub.reproduce.markdown import markdown_table
from generators.recipe import Settings
from generators.tasks import GPT2
from generators.time_control.options import DISTANCES
from generators.time_control.records import ProbeResult
from metrics.neural.checkpoints import resolve
from metrics.neural.trained import training_of

SEEDS = range(3)
COLLECTIONS = {"Wikisection": data.CITIES, "TicketTalk": "tickettalk_prefixes"}
ENCODERS: dict[str, Settings] = {
    "time-control-8": {"dimensions": 8},
    "time-control-16": {"dimensions": 16},
    "time-control-32": {"dimensions": 32},
    "time-control-16-pinned-ends": {"pinning": "ends"},
    "motion-16": {"objective": "motion"},
    "implicit-16": {"objective": "implicit"},
    "vae-16": {"objective": "vae"},
    "raw-gpt2": {"objective": "raw", "model": GPT2},
    "raw-sbert": {"objective": "raw", "model": SENTENCE_BERT},
    "raw-bert": {"objective": "raw", "model": "google-bert/bert-base-uncased"},
    "raw-albert": {"objective": "raw", "model": "albert/albert-base-v2"},
}


def ordering_table(data_folder: Path, folder: Path) -> str:
    """The mean over the seeds and their deviation. Raw features have no seed, and get their interval."""
    header = ["Encoder"]
    for title in COLLECTIONS:
        header += [f"{title}, k = {distance}" for distance in DISTANCES]
    rows = []
    for encoder, settings in ENCODERS.items():
        seeds = SEEDS[:1] if settings.get("objective") == "raw" else SEEDS
        row = [encoder]
        for collection in COLLECTIONS.values():
            by_seed = [_order_probes(encoder, collection, seed, data_folder, folder) for seed in seeds]
            for distance in DISTANCES:
                row.append(_cell([probes[str(distance)] for probes in by_seed]))
        rows.append(row)
    return markdown_table(header, rows, "ordering")


def _order_probes(encoder: str, collection: str, seed: int, data_folder: Path, folder: Path) -> dict[str, ProbeResult]:
    """By distance."""
    helper = Helper("time-control", data.documents(collection), ENCODERS[encoder] | {"decoder": False, "seed": seed})
    model = trained(f"{collection}-{encoder}-{seed}", helper, data_folder, folder)
    return dict(training_of(resolve(model))["report"]["order_probe"])


def _cell(probes: list[ProbeResult]) -> str:
    """From each seed's probe. With few documents there is no interval, and with short ones no accuracy."""
    accuracies = [probe["accuracy"] for probe in probes if probe["accuracy"] is not None]
    if len(accuracies) > 1:
        return f"{fmean(accuracies):.1f} ± {stdev(accuracies):.1f}"
    return with_interval(probes[0]["accuracy"], probes[0]["low"], probes[0]["high"], 1)
