"""Where an installation keeps its data, caches and settings."""

import os
from pathlib import Path

from metrics.errors import InputError


def home_folder() -> Path:
    """The folder that EVALHUB_HOME names, or else ~/.evalhub. If it is missing, it is made for its owner alone."""
    folder = Path(os.environ.get("EVALHUB_HOME") or "~/.evalhub").expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"EVALHUB_HOME cannot be {folder}: {error.strerror}.") from None
    return folder
