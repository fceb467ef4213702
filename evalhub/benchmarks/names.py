"""What benchmarks and systems may be called."""

import re

from evalhub.benchmarks.models import Benchmark, has_version_mark
from metrics.errors import InputError

_LONGEST_SYSTEM_NAME = 200


def check_address_name(name: str, noun: str) -> None:
    """For a benchmark or a suite, as `noun` says."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}", name):
        raise InputError(
            f"{name!r} cannot be a {noun}'s name, which is part of its address. Use up to 80 letters, digits, "
            "dots, dashes and underscores, starting with a letter or digit."
        )


def check_new_name(name: str) -> None:
    """For a benchmark. Names that differ only in case count as one."""
    check_address_name(name, "benchmark")
    if Benchmark.objects.filter(name__iexact=name).exists():
        raise InputError(f"The name {name!r} is taken. Choose another.")


def refuse_version_mark(name: str, where: str = "") -> None:
    """A system named NAME@v2 could not be told from the second version of NAME."""
    if has_version_mark(name):
        raise InputError(f"{where}{name!r} cannot be a system's name, because @v marks a version.")


def check_system_name(name: str) -> None:
    """Whether the name is taken is not checked, since that may make a new version."""
    if len(name) > _LONGEST_SYSTEM_NAME or not name.isprintable():
        raise InputError(f"A system's name may have up to {_LONGEST_SYSTEM_NAME} printable characters.")
    refuse_version_mark(name)
