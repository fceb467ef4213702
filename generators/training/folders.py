"""A trained model's folder is written whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from metrics.errors import InputError
from metrics.neural.trained import TRAINING_FORMAT, TRAINING_KEY


def claim(out: Path) -> None:
    """Find out before training, and not after, whether the model can be saved."""
    try:
        if out.exists() and (out.is_file() or any(out.iterdir())):
            raise InputError(f"{out} is not empty. Give a new folder.")
        out.resolve().parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryDirectory(dir=out.resolve().parent).cleanup()
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}.") from None


@contextmanager
def writing(out: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=out.resolve().parent) as scratch:
        (folder := Path(scratch) / "model").mkdir()
        yield folder
        folder.replace(out.resolve())


def described(report: dict[str, Any], **facts: Any) -> dict[str, Any]:
    """Our entry in config.json."""
    return {TRAINING_KEY: {"format": TRAINING_FORMAT, "report": report, **facts}}


def save(out: Path, model: Any, tokenizer: Any, report: dict[str, Any], **facts: Any) -> None:
    model.config.update(described(report, **facts))
    with writing(out) as folder:
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
