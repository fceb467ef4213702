"""The wheel and the repository's URL, each installed away from the checkout, with the docs' example plug-in."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import requests

from evalhub.client import Client
from tests.fixtures import OUTPUTS, REFERENCES, SOURCES
from tests.services import PASSWORD, Instance

ROOT = Path(__file__).parents[2]
PARTS = ["annotation", "evalhub", "generators", "metrics"]


def run(*command, **options):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in [*PARTS, "docs"]:
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    for command in (["init", "--quiet"], ["add", "."], ["commit", "-m", "All"]):
        run("git", "-c", "user.name=tests", "-c", "user.email=tests@example.org", *command, cwd=folder)
    return folder


def installed(folder, *sources):
    """A new environment, which borrows only the dependencies and the compiled kernels."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    packages = next(folder.glob("lib/*/site-packages"))
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet", "--no-deps", *sources)
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    for kernel in ROOT.glob("metrics/**/*.nb[ic]"):
        source = kernel.parents[1] / f"{kernel.name.partition('.')[0]}.py"
        if source.exists():
            shutil.copy(kernel, packages / kernel.relative_to(ROOT))
            shutil.copystat(source, packages / source.relative_to(ROOT))
    return str(folder / "bin/evalhub")


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_evalhub_does_the_main_job(route, repository, tmp_path, write, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if route == "wheel":
        run(
            sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", repository, repository / "docs/example-plugin"
        )
    sources = tmp_path.glob("*.whl") if route == "wheel" else [f"git+{repository.as_uri()}"]
    evalhub = Instance(tmp_path / "home", command=installed(tmp_path / "venv", *sources))
    with evalhub.serve() as server:
        session = requests.Session()

        def post(path, **fields):
            token = session.get(path) and session.cookies["evalhub_csrf"]
            return session.post(path, fields | {"csrfmiddlewaretoken": token})

        post(server.link, username="first", password1=PASSWORD, password2=PASSWORD)
        assert "strap" in session.get(f"{server.address}/b/formality-demo/").text
        assert {
            session.get(f"{server.address}/static/{name}").status_code
            for name in ("evalhub/site.css", "annotation/rate.js")
        } == {200}
        evalhub.run(
            "add",
            "benchmark",
            "b",
            "--refs",
            write("ref.txt", REFERENCES),
            "--sources",
            write("s.txt", SOURCES),
            "--metrics",
            "bleu",
        )
        client = Client(server.address, evalhub.run("add", "token", "first").stdout.strip())
        client.upload("b", "same", REFERENCES[:3] + OUTPUTS["good"][3:])
        assert 80 < client.leaderboard("b").loc["same", "bleu"] < 100
        if route == "wheel":
            assert "questions" in session.get(f"{server.address}/b/b/metrics/").text
            assert 'name="words"' in session.get(f"{server.address}/b/b/generate/new/?generator=lead&task=plain").text
            post(f"{server.address}/b/b/metrics/add/questions/")
            evalhub.run("generate", "b", "--generator", "lead", "--set", "words=1")
            assert client.leaderboard("b").loc["lead", "questions"] == 0
        where = evalhub.run("shell", "-v0", "-c", "import metrics; print(metrics.__file__)").stdout
        assert where.startswith(str(tmp_path)) and "Traceback" not in server.log()
