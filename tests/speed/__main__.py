"""Prints the tables of docs/speed.md. Run it on a quiet machine: `make speed`, or `make speed ARGS=library`."""

import sys

from tabulate import tabulate

from tests.shared_data import DATA
from tests.speed import command, library, product

SECTIONS = {"library": library.rows, "command": command.rows, "product": product.rows}

if not DATA.is_dir():
    sys.exit(f"The benchmarks read the public data sets in {DATA}.")
for name in sys.argv[1:] or SECTIONS:
    print(
        tabulate(list(SECTIONS[name]()), headers="keys", tablefmt="github", disable_numparse=True),
        end="\n\n",
        flush=True,
    )
