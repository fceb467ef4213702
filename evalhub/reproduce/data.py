"""The public files, divided so that nothing that is trained or tuned on is also tested on."""

import hashlib
import json
from collections.abc import Callable
from itertools import permutations
from pathlib import Path
from typing import Any

from evalhub.readers.long_texts import read_long_texts
from generators.time_control.collection import Collection, ItemTask
from generators.time_control.options import HELD_OUT
from metrics.errors import InputError
from metrics.neural.spacing import normal_spacing

Row = dict[str, Any]
# Percentages of each file. The guides and the judge learn from different texts.
_SHARES = {"tuning": range(8), "test": range(8, 22), "guides": range(22, 66), "judge": range(66, 100)}
_WORDS = range(4, 26)
CITIES = "wikisection_cities"


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.lower().encode()).digest()[:8])


def read(path: Path) -> list[Row]:
    if not path.is_file():
        raise InputError(f"There is no {path}. docs/generation-results.md lists the files that the folder must hold.")
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def _share(path: Path, key: Callable[[Row], str], *shares: str) -> list[Row]:
    """One row for each key, in an order that has nothing to do with the file's."""
    rows = sorted({_digest(key(row)): row for row in read(path)}.items())
    return [row for digest, row in rows if any(digest % 100 in _SHARES[share] for share in shares)]


def rated_sentences(data: Path, share: str) -> list[Row]:
    rows = _share(data / "tasks/formality.jsonl", lambda row: normal_spacing(row["text"]), share)
    return [{"text": normal_spacing(row["text"]), "score": row["score"]} for row in rows]


def informal_sentences(data: Path, share: str) -> list[Row]:
    return [row for row in rated_sentences(data, share) if row["score"] < 0 and len(row["text"].split()) in _WORDS]


def paraphrases(data: Path) -> list[Row]:
    """Shakespeare in modern English, and several people's wordings of the same facts."""
    plays = [row for row in read(data / "tasks/shakespeare.jsonl") if row["source_style"] == "original"]
    facts = [pair for row in read(data / "webnlg2020/items.jsonl") for pair in permutations(row["references"], 2)]
    pairs = [(row["source"], row["reference"]) for row in plays] + facts
    return [{"source": source, "reference": reference} for source, reference in pairs]


def observations(data: Path, *shares: str) -> list[Row]:
    return _share(data / "tasks/abductive.jsonl", lambda row: row["obs1"], *shares)


def stories(data: Path) -> list[Row]:
    rows = observations(data, "guides", "judge")
    return [{"text": " ".join([row["obs1"], row["references"][0], row["obs2"]])} for row in rows]


def concept_sets(data: Path, share: str) -> list[Row]:
    return _share(data / "tasks/commongen.jsonl", lambda row: " ".join(row["concepts"]), share)


def documents(name: str) -> Callable[[Path], list[Row]]:
    return lambda data: read(data / f"documents/{name}.jsonl")


def unseen_documents(name: str, task: ItemTask) -> Callable[[Path, str], list[Row]]:
    """These files are divided as training divides them."""

    def items(data: Path, share: str) -> list[Row]:
        collection = Collection(read_long_texts(data / f"documents/{name}.jsonl"), HELD_OUT)
        return collection.items(task, "validation" if share == "tuning" else "held_out")

    return items


def written(rows: list[Row], path: Path) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
