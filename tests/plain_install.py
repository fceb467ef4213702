"""What `pip install .` gives, put together from the packages that are installed here."""

import subprocess
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PACKAGES = ["annotation", "evalhub", "generators", "metrics"]


def distributions_for(requirements):
    """By name, with all that they require in turn."""
    found, seen = {}, set()
    pending = [Requirement(text) for text in requirements]
    while pending:
        requirement = pending.pop()
        installed = distribution(requirement.name)
        found[installed.name] = installed
        for extra in {"", *requirement.extras}:
            if (installed.name, extra) not in seen:
                seen.add((installed.name, extra))
                needed = map(Requirement, installed.requires or ())
                pending += [each for each in needed if not each.marker or each.marker.evaluate({"extra": extra})]
    return found


def plain_environment(folder):
    """A virtual environment with links to those packages alone. Returns its `evalhub` command."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    packages = next(folder.glob("lib/*/site-packages"))
    for installed in distributions_for(PROJECT["dependencies"]).values():
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(installed.locate_file(top))
    (packages / "evalhub.pth").write_text(str(ROOT))
    metadata = packages / f"evalhub-{PROJECT['version']}.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: evalhub\nVersion: {PROJECT['version']}\n")
    module, _, function = PROJECT["scripts"]["evalhub"].partition(":")
    command = folder / "bin/evalhub"
    command.write_text(f"#!{folder}/bin/python\nfrom {module} import {function}\n{function}()\n")
    command.chmod(0o755)
    return command
