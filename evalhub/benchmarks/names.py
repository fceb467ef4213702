"""What benchmarks and systems may be called."""

import re

from evalhub.benchmarks.models import Benchmark, has_version_mark
from metrics.errors import InputError


def check_address_name(name: str, kind: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}", name):
        raise InputError(
            f"{name!r} cannot be a {kind}'s name, which is part of its address. Use up to 80 letters, digits, "
            "dots, dashes and underscores, starting with a letter or digit."
        )


def check_new_name(name: str) -> None:
    check_address_name(name, "benchmark")
    if Benchmark.objects.filter(name__iexact=name).exists():
        raise InputError(f"The name {name!r} is taken. Choose another.")


def refuse_version_mark(name: str, where: str = "") -> None:
    if has_version_mark(name):
        raise InputError(f"{where}{name!r} cannot be a system's name, because @v marks a version.")


def check_system_name(name: str) -> None:
    if len(name) > 200 or not name.isprintable():
        raise InputError("A system's name may have up to 200 printable characters.")
    refuse_version_mark(name)
