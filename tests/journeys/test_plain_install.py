"""A plain install: what it can do, how large it is, and what it says about the rest."""

import ast
import re
import subprocess
import sys
from importlib.metadata import packages_distributions

import pytest
import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from metrics.extras import EXTRAS
from tests.fixtures import OUTPUTS, REFERENCES, SOURCES
from tests.plain_install import PACKAGES, PROJECT, ROOT, distributions_for, plain_environment
from tests.services import PASSWORD, Instance

OPTIONAL = PROJECT["optional-dependencies"]


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    return plain_environment(tmp_path_factory.mktemp("plain"))


@pytest.fixture
def plain(command, tmp_path, write):
    evalhub = Instance(tmp_path / "home", command=str(command))
    files = ["--refs", write("ref.txt", REFERENCES), "--sources", write("source.txt", SOURCES)]
    evalhub.run("add", "benchmark", "b", *files, "--public")
    return evalhub


def test_it_takes_at_most_800_megabytes_and_has_no_torch():
    found = distributions_for(PROJECT["dependencies"])
    files = [file.locate() for installed in found.values() for file in installed.files]
    # evalhub itself takes 10 MB.
    assert sum(file.stat().st_size for file in files if file.exists()) < 790e6
    assert "torch" not in found


def test_every_package_that_the_source_imports_is_declared():
    declared = [*PROJECT["dependencies"], *(text for extra in OPTIONAL.values() for text in extra)]
    names = {canonicalize_name(Requirement(text).name) for text in declared}
    imported = set()
    for file in (file for package in PACKAGES for file in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    foreign = imported - sys.stdlib_module_names - set(PACKAGES)
    assert {module for module in foreign if names.isdisjoint(map(canonicalize_name, providers[module]))} == set()


def test_each_extra_installs_the_modules_by_which_it_is_known():
    providers = packages_distributions()
    assert {*EXTRAS, "all"} == OPTIONAL.keys()
    for extra, modules in EXTRAS.items():
        installed = distributions_for(OPTIONAL[extra])
        assert [module for module in modules if installed.keys().isdisjoint(providers[module])] == []


def test_it_serves_the_site_with_campaigns_reports_judges_and_the_client(plain, command, endpoint, write, tmp_path):
    plain.environment["LAB_KEY"] = "key"
    (plain.home / "models.toml").write_text(
        f'[endpoints.lab]\nurl = "http://127.0.0.1:{endpoint.server_port}/v1"\nmodels = ["big"]'
    )
    plain.run("add", "outputs", "b", write("good.txt", OUTPUTS["good"]))
    plain.run("add", "metric", "b", "judge", "--set", "judge.endpoint=lab", "--set", "judge.model=big")
    plain.run("generate", "b", "--generator", "endpoint", "--set", "endpoint=lab", "--set", "model=big")
    with plain.serve() as server:
        session = requests.Session()
        token = session.get(server.link) and session.cookies["evalhub_csrf"]
        account = {"username": "first", "password1": PASSWORD, "password2": PASSWORD, "csrfmiddlewaretoken": token}
        session.post(server.link, account)
        program = (
            "import sys; from evalhub.client import Client; client = Client(*sys.argv[1:3]); "
            "client.upload('b', 'same', sys.argv[3:]); print(client.leaderboard('b').loc['same', 'judge'])"
        )
        arguments = [server.address, plain.run("add", "token", "first").stdout.strip(), *REFERENCES]
        printed = subprocess.check_output([command.with_name("python"), "-c", program, *arguments], cwd=tmp_path)
        assert float(printed) == 4

        # Every page that the tabs lead to, and those that they link to in turn.
        pages, pending = {}, ["/b/b/"]
        while pending:
            response = session.get(server.address + pending[-1])
            pages[pending.pop()] = response.status_code
            linked = set(re.findall(r'href="(/b/b/[^"?#]*)"', response.text))
            pending += sorted(linked - pages.keys() - set(pending))
        assert {"/b/b/campaigns/new/", "/b/b/generate/new/", "/b/b/compare/trade-off/"} < pages.keys()
        assert {page: status for page, status in pages.items() if status != 200} == {}
        assert session.get(f"{server.address}/b/b/compare/?format=pdf").content.startswith(b"%PDF")
        assert "Traceback" not in server.log()


def test_a_missing_extra_gives_the_command_that_installs_it(plain, write, tmp_path):
    outputs, japanese = write("good.txt", OUTPUTS["good"]), write("ja.txt", ["今日はお茶を飲みます"])
    texts = write("texts.csv", ["text,label", *(f"text {number},{'ab'[number % 2]}" for number in range(40))])
    edges = write("edges.txt", [f"{a} {b}" for a in range(20) for b in range(a) if (a + b) % 3])
    (tmp_path / "table.parquet").write_bytes(b"PAR1\0\0\0\0PAR1")
    plain.run("add", "outputs", "b", outputs)
    plain.run("add", "benchmark", "g", "--graph", edges)
    cases = [
        ("models", ["score", outputs, "--refs", outputs, "--metrics", "bertscore"]),
        ("models", ["add", "metric", "b", "perplexity"]),
        ("models", ["generate", "b", "--generator", "greedy"]),
        ("models", ["train", "classifier", texts, "--out", tmp_path / "model"]),
        ("graphs", ["generate", "g", "--generator", "flowgen"]),
        ("formats", ["add", "outputs", "b", tmp_path / "table.parquet"]),
        ("languages", ["score", japanese, "--refs", japanese]),
        ("languages", ["score", outputs, "--refs", outputs, "--metrics", "rouge1", "--set", "rouge1.stem=true"]),
    ]
    for extra, words in cases:
        assert f'pip install ".[{extra}]"' in plain.run(*words, fails=True).stderr, words
    for variable, url in [("DATABASE_URL", "postgres://127.0.0.1/none"), ("BROKER_URL", "redis://127.0.0.1/0")]:
        team = Instance(plain.home, command=plain.command, **{variable: url})
        assert 'pip install ".[team]"' in team.run("leaderboard", "b", fails=True).stderr


_EVERY_MODEL_METRIC_AND_GENERATOR = """
from generators import generate
from generators.registry import generator_names
from metrics import score
from metrics.errors import InputError
from metrics.registry import metric_class, metric_names

fields = [{"left": "Before.", "right": "After."}] * 2
calls = {name: lambda name: score({"own": ["a", "b"]}, ["a", "b"], [name], sources=["a", "b"], fields=fields)
         for name in metric_names() if metric_class(name).uses_models}
calls |= {name: lambda name: generate(["a"], name) for name in generator_names()}
for name, call in calls.items():
    try:
        call(name)
    except InputError as error:
        print(name, error)
"""


def test_in_the_libraries_no_model_gives_an_import_error(command, tmp_path):
    program = [command.with_name("python"), "-c", _EVERY_MODEL_METRIC_AND_GENERATOR]
    refusals = subprocess.check_output(program, cwd=tmp_path, text=True).splitlines()
    # The others are refused first for an option that they lack.
    assert sum('pip install ".[models]"' in line for line in refusals) > len(refusals) / 2 > 10


def test_a_users_own_metrics_module_does_not_break_the_command(plain, write, tmp_path, monkeypatch):
    for name in ("metrics.py", "generators.py", "annotation.py"):
        write(name, ["raise SystemExit('This is the user\\'s own module.')"])
    monkeypatch.chdir(tmp_path)
    with plain.serve() as server:
        plain.run("add", "outputs", "b", write("good.txt", OUTPUTS["good"]))
        assert "good" in requests.get(f"{server.address}/b/b/").text
        assert "own module" not in server.log()
