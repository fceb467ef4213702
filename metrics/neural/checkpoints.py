"""From a model's name to exact files."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from metrics.errors import InputError
from metrics.extras import require_extra
from metrics.model_policy import load_policy

_MODEL_FILES = (".json", ".txt", ".model", ".safetensors", ".bin")


class _FileState(NamedTuple):
    """While this stays the same, a file need not be hashed again."""

    path: Path
    size: int
    modified_ns: int


@dataclass(frozen=True)
class Checkpoint:
    """One exact state of a model, and the precision to run it in."""

    # For signatures and messages, which should not show the server's paths.
    name: str
    # A name on the hub, or a folder's path.
    location: str
    # A commit of the hub, or a digest of a folder's files.
    revision: str
    precision: str = "float32"

    def file(self, name: str) -> Path | None:
        """The path of one of the model's files, downloaded if need be, or None if the model has no such file."""
        from huggingface_hub import hf_hub_download, is_offline_mode, try_to_load_from_cache
        from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError

        if Path(self.location).is_dir():
            path = Path(self.location) / name
            return path if path.exists() else None
        # The cache also remembers which files a revision lacks.
        if known := try_to_load_from_cache(self.location, name, revision=self.revision):
            return Path(known) if isinstance(known, str) else None
        try:
            return Path(hf_hub_download(self.location, name, revision=self.revision))
        except RemoteEntryNotFoundError:
            return None
        except LocalEntryNotFoundError as error:
            # A mirror of the hub may answer with a plain 404.
            cause = error.__cause__
            if is_offline_mode() or (isinstance(cause, HfHubHTTPError) and cause.response.status_code == 404):
                return None
            # To take the file for absent would replace its settings with defaults.
            raise InputError(
                f"huggingface.co did not deliver the {name} of the model {self.name!r}. "
                "Try again, or set HF_HUB_OFFLINE=1 if all of the model's files have been downloaded."
            ) from None

    def json(self, name: str) -> Any:
        """The content of a JSON file, or None if the model has no such file."""
        path = self.file(name)
        try:
            return json.loads(path.read_bytes()) if path else None
        except ValueError:
            raise self.unreadable(name) from None

    def unreadable(self, name: str) -> InputError:
        """The error to raise for a file that is missing or damaged."""
        return InputError(f"The {name} of the model {self.name!r} is missing, or cannot be read.")

    def not_understood(self, setting: str, file: str) -> InputError:
        """The error to raise for a setting that we would otherwise ignore, and so give wrong scores."""
        return InputError(
            f"The {file} of the model {self.name!r} has {setting}, which evalhub cannot follow. Choose another model."
        )


def unavailable(name: str) -> InputError:
    """The error to raise for a model that cannot be downloaded."""
    return InputError(
        f"The model {name!r} could not be had. Check its name, and that the machine that scores can reach "
        "huggingface.co (a gated model needs HF_TOKEN). Or copy the model into a folder there and give that, "
        "on a server under [folders] in models.toml. Or choose another model."
    )


def resolve(name: str, precision: str = "float32", revision: str | None = None) -> Checkpoint:
    """The checkpoint of a name in models.toml, a folder or a name on the hub, tried in that order.

    A hub model stays at `revision` if one is given. A folder is taken as it is now.
    """
    require_extra("models", "Running a model")
    from huggingface_hub import hf_hub_download

    listed_folder = load_policy().folders.get(name)
    folder = Path(listed_folder or name).expanduser()
    if (folder / "config.json").is_file():
        shown_name = name if listed_folder else folder.resolve().name
        return Checkpoint(shown_name, str(folder.resolve()), _digest(_model_files(folder)), precision)
    if listed_folder or folder.is_dir():
        raise InputError(f"The folder of the model {Path(name).name!r} is missing, or has no config.json.")
    try:
        config = hf_hub_download(name, "config.json", revision=revision)
    except (OSError, ValueError):
        raise unavailable(name) from None
    # The file lands in a folder named after its commit.
    return Checkpoint(name, location=name, revision=Path(config).parent.name, precision=precision)


def _model_files(folder: Path) -> tuple[_FileState, ...]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in _MODEL_FILES)
    return tuple(_FileState(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths)


@cache
def _digest(files: tuple[_FileState, ...]) -> str:
    digest = hashlib.sha256()
    for state in files:
        with state.path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
