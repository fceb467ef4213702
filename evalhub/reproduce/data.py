"""The public files, divided so that nothing that is trained or tuned on is also tested on."""

import hashlib
import json
from collections.abc import Callable
from itertools import permutations
from pathlib import Path
from typing import Any, Literal

from evalhub.readers.long_texts import read_long_texts
from generators.time_control.collection import Collection, ItemTask
from generators.time_control.options import HELD_OUT
from metrics.errors import InputError
from metrics.neural.spacing import normal_spacing

# A line of a JSON Lines file, with whatever keys that data set has.
Row = dict[str, Any]
Split = Literal["tuning", "test", "guides", "judge"]
# Percentiles of each file. The models that guide generators and the one that judges them learn from different texts.
_SPLITS: dict[Split, range] = {
    "tuning": range(8),
    "test": range(8, 22),
    "guides": range(22, 66),
    "judge": range(66, 100),
}
# The sentences to rewrite have this many words.
_WORD_COUNTS = range(4, 26)
CITIES = "wikisection_cities"


def read(path: Path) -> list[Row]:
    """The rows of a JSON Lines file."""
    if not path.is_file():
        raise InputError(f"There is no {path}. docs/generation-results.md lists the files that the folder must hold.")
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def write(rows: list[Row], path: Path) -> None:
    """As JSON Lines."""
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.lower().encode()).digest()[:8])


def _read_splits(path: Path, key: Callable[[Row], str], *splits: Split) -> list[Row]:
    """One row for each key, in an order that has nothing to do with the file's."""
    by_digest = {_digest(key(row)): row for row in read(path)}
    percentiles = {percentile for split in splits for percentile in _SPLITS[split]}
    return [by_digest[digest] for digest in sorted(by_digest) if digest % 100 in percentiles]


def rated_sentences(data: Path, split: Split) -> list[Row]:
    """Each has a `text` and a `score` of its formality, from -3 to 3."""
    rows = _read_splits(data / "tasks/formality.jsonl", lambda row: normal_spacing(row["text"]), split)
    return [{"text": normal_spacing(row["text"]), "score": row["score"]} for row in rows]


def informal_sentences(data: Path, split: Split) -> list[Row]:
    """The rated sentences that are to be rewritten."""
    informal = [row for row in rated_sentences(data, split) if row["score"] < 0]
    return [row for row in informal if len(row["text"].split()) in _WORD_COUNTS]


def paraphrases(data: Path) -> list[Row]:
    """Shakespeare in modern English, and several people's wordings of the same facts."""
    plays = read(data / "tasks/shakespeare.jsonl")
    pairs = [(row["source"], row["reference"]) for row in plays if row["source_style"] == "original"]
    for row in read(data / "webnlg2020/items.jsonl"):
        pairs += permutations(row["references"], 2)
    return [{"source": source, "reference": reference} for source, reference in pairs]


def observations(data: Path, *splits: Split) -> list[Row]:
    """ART's pairs of observations, with the hypotheses that explain them as references."""
    return _read_splits(data / "tasks/abductive.jsonl", lambda row: row["obs1"], *splits)


def stories(data: Path) -> list[Row]:
    """Stories of three sentences, from the observations that no table uses."""
    rows = observations(data, "guides", "judge")
    return [{"text": " ".join([row["obs1"], row["references"][0], row["obs2"]])} for row in rows]


def concept_sets(data: Path, split: Split) -> list[Row]:
    """CommonGen's items."""
    return _read_splits(data / "tasks/commongen.jsonl", lambda row: " ".join(row["concepts"]), split)


def documents(name: str) -> Callable[[Path], list[Row]]:
    """What reads all documents of this collection from the data folder."""
    return lambda data: read(data / f"documents/{name}.jsonl")


def unseen_documents(name: str, task: ItemTask) -> Callable[[Path, Split], list[Row]]:
    """What reads a table's items from this collection, which is divided as training divides it."""

    def items(data: Path, split: Split) -> list[Row]:
        collection = Collection(read_long_texts(data / f"documents/{name}.jsonl"), HELD_OUT)
        return collection.items(task, "validation" if split == "tuning" else "held_out")

    return items
