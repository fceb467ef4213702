"""Time Control's table of order accuracies."""

from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from tabulate import tabulate

from evalhub.reproduce import data
from evalhub.reproduce.helpers import SENTENCE_BERT, Helper, trained
from generators.tasks import GPT2
from generators.time_control.options import DISTANCES
from metrics.neural.checkpoints import resolve
from metrics.neural.trained import training_of

_SEEDS = range(3)
_SETS = {"Wikisection": data.CITIES, "TicketTalk": "tickettalk_prefixes"}
_RAW = {
    "gpt2": GPT2,
    "sbert": SENTENCE_BERT,
    "bert": "google-bert/bert-base-uncased",
    "albert": "albert/albert-base-v2",
}
_METHODS: dict[str, dict[str, Any]] = {
    **{f"time-control-{size}": {"dimensions": size} for size in (8, 16, 32)},
    "time-control-16-pinned-ends": {"pinning": "ends"},
    **{f"{objective}-16": {"objective": objective} for objective in ("motion", "implicit", "vae")},
    **{f"raw-{name}": {"objective": "raw", "model": model} for name, model in _RAW.items()},
}


def ordering_table(data_folder: Path, folder: Path) -> str:
    """The mean over the seeds and their deviation. Raw features have no seed, and get their interval."""

    def cells(method: str, name: str) -> list[str]:
        settings, probes = _METHODS[method] | {"decoder": False}, []
        for seed in _SEEDS[: 1 if method.startswith("raw") else None]:
            helper = Helper("time-control", data.documents(name), settings | {"seed": seed})
            model = trained(f"{name}-{method}-{seed}", helper, data_folder, folder)
            probes.append(training_of(resolve(model))["report"]["order_probe"].values())
        if len(probes) == 1:
            return ["{accuracy:.1f} [{low:.1f}, {high:.1f}]".format_map(probe) for probe in probes[0]]
        accuracies = ([probe["accuracy"] for probe in by_seed] for by_seed in zip(*probes, strict=True))
        return [f"{fmean(each):.1f} ± {stdev(each):.1f}" for each in accuracies]

    header = ["Encoder", *(f"{title}, k = {distance}" for title in _SETS for distance in DISTANCES)]
    rows = [[method, *(cell for name in _SETS.values() for cell in cells(method, name))] for method in _METHODS]
    return "## ordering\n\n" + tabulate(rows, header, "github", disable_numparse=True)
