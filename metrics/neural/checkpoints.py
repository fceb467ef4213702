"""From a model's name to exact files."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from metrics.errors import InputError
from metrics.model_policy import load_policy

_MODEL_FILES = (".json", ".txt", ".model", ".safetensors", ".bin")


@dataclass(frozen=True)
class Checkpoint:
    # For signatures and messages, which should not show the server's paths.
    name: str
    location: str
    # A commit of the hub, or a digest of a folder's files.
    revision: str
    precision: str = "float32"

    def file(self, name: str) -> Path | None:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        if Path(self.location).is_dir():
            return path if (path := Path(self.location) / name).exists() else None
        try:
            return Path(hf_hub_download(self.location, name, revision=self.revision))
        except EntryNotFoundError:
            return None


def unavailable(name: str) -> InputError:
    return InputError(
        f"The model {name!r} could not be had. Check its name, and that the machine that scores can reach "
        "huggingface.co (a gated model needs HF_TOKEN). Or copy the model into a folder there and give that, "
        "on a server under [folders] in models.toml. Or choose another model."
    )


def resolve(name: str, precision: str = "float32", revision: str | None = None) -> Checkpoint:
    """A hub model stays at `revision` if one is given. A folder is taken as it is now."""
    from huggingface_hub import hf_hub_download

    listed = load_policy().folders.get(name)
    folder = Path(listed or name).expanduser()
    if (folder / "config.json").is_file():
        files = sorted(path for path in folder.rglob("*") if path.suffix in _MODEL_FILES)
        digest = _digest(tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in files))
        return Checkpoint(name if listed else folder.resolve().name, str(folder.resolve()), digest, precision)
    if listed or folder.is_dir():
        raise InputError(f"The folder of the model {Path(name).name!r} is missing, or has no config.json.")
    try:
        # The file lands in a folder named after its commit.
        return Checkpoint(
            name, name, Path(hf_hub_download(name, "config.json", revision=revision)).parent.name, precision
        )
    except (OSError, ValueError):
        raise unavailable(name) from None


@cache
def _digest(files: tuple[tuple[Path, int, int], ...]) -> str:
    digest = hashlib.sha256()
    for path, *_ in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
