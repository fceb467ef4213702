"""The test sets that sacrebleu knows by name. It downloads them, and keeps them in ~/.sacrebleu."""

import shutil
from pathlib import Path

from evalhub.common.wording import listed
from metrics.errors import InputError


def named_test_set(name: str, folder: Path) -> tuple[Path, list[Path], str]:
    """For a name such as wmt23:en-de: copies of its sources and references, and the outputs' language."""
    from sacrebleu.dataset import DATASETS

    test_set, _, pair = name.partition(":")
    if test_set not in DATASETS:
        raise InputError(f"sacrebleu has no test set {test_set!r}. `sacrebleu --list` names them.")
    dataset = DATASETS[test_set]
    if pair not in dataset.langpairs:
        raise InputError(
            f"Give one of its language pairs, as in {test_set}:PAIR. They are {listed(list(dataset.langpairs))}."
        )
    try:
        files = [dataset.get_source_file(pair), *dataset.get_reference_files(pair)]
    # It exits where a download fails or has the wrong checksum.
    except (OSError, SystemExit) as error:
        raise InputError(
            f"{name} could not be downloaded ({error}). Copy it into ~/.sacrebleu from another machine."
        ) from None
    copies = []
    for file in files:
        # The ending says what a file holds, as in wmt23.en-de.ref-refA.
        content = Path(file).suffix.removeprefix(".")
        copies.append(Path(shutil.copy(file, folder / f"{content}.txt")))
    source, *references = copies
    _, _, target_language = pair.partition("-")
    return source, references, target_language
