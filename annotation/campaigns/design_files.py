"""Reading a design from TOML or JSON."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path

from annotation.design import Design, parse_design
from evalhub.readers import read_document
from metrics.errors import InputError


def read_design(file: Path) -> Design:
    """A TOML or JSON file. The campaign is named after it, unless it gives a name."""
    values = parse_settings(read_document(file), file.name, is_json=file.suffix.lower() == ".json")
    try:
        return parse_design({"name": file.stem, **values})
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def parse_settings(text: str, where: str, *, is_json: bool = False) -> Mapping[str, object]:
    """The raw settings in a text. `where` names it in a refusal."""
    try:
        values = json.loads(text, object_pairs_hook=_without_repeats) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}: this is not valid {'JSON' if is_json else 'TOML'}: {error}.") from None
    if not isinstance(values, dict):
        raise InputError(f"{where}: this must be one JSON object of settings.")
    return values


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    values = dict(pairs)
    if len(values) < len(pairs):
        raise ValueError("a setting is given twice")
    return values
