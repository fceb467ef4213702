"""A trained model's folder is written whole or not at all."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from metrics.errors import InputError
from metrics.neural.trained import TRAINING_FORMAT, TRAINING_KEY


def check_writable(out: Path) -> None:
    """Find out before training, and not after, whether the model can be saved."""
    try:
        if out.exists() and (out.is_file() or any(out.iterdir())):
            raise InputError(f"{out} is not empty. Give a new folder.")
        out.resolve().parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryDirectory(dir=out.resolve().parent).cleanup()
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}.") from None


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """A scratch folder, which becomes `out` if the block ends without an error."""
    with tempfile.TemporaryDirectory(dir=out.resolve().parent) as scratch:
        folder = Path(scratch) / "model"
        folder.mkdir()
        yield folder
        folder.replace(out.resolve())


def config_entry(report: Mapping[str, object], **facts: object) -> dict[str, dict[str, object]]:
    """Our entry in config.json: the report, and any `facts` that using the model needs."""
    return {TRAINING_KEY: {"format": TRAINING_FORMAT, "report": report, **facts}}


def save_model(out: Path, model: Any, tokenizer: Any, report: Mapping[str, object], **facts: object) -> None:
    """Save a model of transformers in its usual form, with our entry in its config.json."""
    model.config.update(config_entry(report, **facts))
    with new_folder(out) as folder:
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
