"""Prints the measured tables of the docs. Run it on a quiet machine: `make speed ARGS="library product"`."""

import sys

from tabulate import tabulate

from tests.shared_data import DATA
from tests.speed import (
    agreement,
    cluster,
    command,
    coverage,
    designs,
    find_best,
    generation,
    graphs,
    library,
    memory,
    million,
    models,
    more_models,
    product,
    rating,
    refusals,
    reports,
    time_control,
)

SECTIONS = {
    "library": library.rows,
    "command": command.rows,
    "product": product.rows,
    "models": models.rows,
    "more-models": more_models.rows,
    "memory": memory.rows,
    "decoders": generation.rows,
    "ordinary": generation.ordinary_rows,
    "presets": generation.preset_rows,
    "time-control": time_control.rows,
    "graph-statistics": graphs.statistic_rows,
    "graph-sizes": graphs.size_rows,
    "flowgen": graphs.generation_rows,
    "flowgen-size": graphs.large_run_rows,
    "workers": cluster.sharing_rows,
    "faults": cluster.fault_rows,
    "million": million.rows,
    "refusals": refusals.rows,
    "rating-load": rating.load_rows,
    "rating-size": rating.size_rows,
    "significance": reports.significance_rows,
    "correlations": reports.correlation_rows,
    "report-size": reports.size_rows,
    "coverage": coverage.rows,
    "designs": designs.rows,
    "rank-ranges": designs.range_rows,
    "find-best": find_best.rows,
    "find-best-validity": find_best.validity_rows,
    "find-best-errors": find_best.error_rows,
    "agreement": agreement.rows,
    "nli": agreement.nli_rows,
    "infilling": agreement.infilling_rows,
    "judge-choice": agreement.choosing_rows,
    "judge-agreement": agreement.judge_rows,
    "judge-robustness": agreement.robustness_rows,
}

if not DATA.is_dir():
    sys.exit(f"The benchmarks read the public data sets in {DATA}.")
for name in sys.argv[1:] or SECTIONS:
    print(
        tabulate(list(SECTIONS[name]()), headers="keys", tablefmt="github", disable_numparse=True),
        end="\n\n",
        flush=True,
    )
