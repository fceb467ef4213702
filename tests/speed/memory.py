"""Peak memory of a model metric at one size and at ten times that."""

import tempfile
from pathlib import Path

from tests.services import Instance
from tests.speed.product import command, write_files

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def rows():
    row = {"Command": "`score` with BERTScore, on 2 layers of all-MiniLM-L6-v2"}
    with tempfile.TemporaryDirectory() as scratch:
        for items in (1_000, 10_000):
            write_files(folder := Path(scratch) / str(items), items)
            options = ["--metrics", "bertscore", "--set", f"bertscore.model={MODEL}", "--set", "bertscore.layer=2"]
            row[f"{items:,} outputs"] = command(
                Instance(folder / "home"), "score", folder / "s0.txt", "--refs", folder / "ref.txt", *options
            )
    yield row
