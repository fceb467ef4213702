"""The list of reports, and what one more line in it gives."""

import json
from runpy import run_module
from types import ModuleType

import pytest
from django.urls import path
from django.utils.module_loading import import_string
from lxml import html
from ninja import NinjaAPI
from typer.testing import CliRunner

from evalhub.accounts.tokens import TokenOrAnonymous
from evalhub.common.console import commands
from evalhub.reports.board_report import BoardReport
from evalhub.reports.options import REPORTS
from tests.examples.report.options import PODIUM
from tests.fixtures import leaderboard_of


@pytest.mark.parametrize("entry", REPORTS.values(), ids=REPORTS)
def test_every_entry_names_a_report_and_has_a_sentence_for_each_option(entry):
    assert issubclass(import_string(entry.report_class), BoardReport)
    for field in entry.options.model_fields.values():
        first_sentence = field.description.split(". ")[0]
        assert field.description.endswith(".") and len(first_sentence.split()) >= 3
        assert not first_sentence.startswith(("Default", "Such as"))


@pytest.fixture
def with_podium(monkeypatch, settings):
    """Adds the line to the list, and runs the modules that read the list as a process does at its start."""
    import evalhub.reports.commands  # noqa: F401
    from evalhub.site.urls import urlpatterns

    monkeypatch.setitem(REPORTS, "podium", PODIUM)

    api = NinjaAPI(auth=TokenOrAnonymous(), urls_namespace="with-podium")
    api.add_router("", run_module("evalhub.reports.api.reports")["router"])
    urls = ModuleType("urls")
    urls.urlpatterns = [path("api/", api.urls), *run_module("evalhub.reports.urls")["urlpatterns"], *urlpatterns]
    settings.ROOT_URLCONF = urls
    monkeypatch.setattr(commands, "registered_commands", [])
    run_module("evalhub.reports.commands.reports")
    # The test's database is open already.
    monkeypatch.setattr("evalhub.common.home.start_django", lambda: None)


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_a_new_report_is_a_page_a_pill_a_file_an_endpoint_and_a_command(toy, client_of, with_podium):
    client = client_of("member")
    scores = {system: cells["ter"]["value"] for system, cells in leaderboard_of(toy).items()}
    expected = {"winners": [{"system": system, "score": scores[system]} for system in ("good", "fair")]}
    query = {"column": "ter", "places": 2}

    page = html.fromstring(client.get("/b/toy/compare/podium/", query).text)
    assert [cell.text_content().strip() for cell in page.xpath("//tbody/tr/td[1]")] == ["good", "fair"]
    assert 'href="/b/toy/compare/podium/"' in client.get("/b/toy/compare/history/").text
    file = client.get("/b/toy/compare/podium/", query | {"format": "jsonl"}).getvalue()
    assert [json.loads(line) for line in file.splitlines()] == expected["winners"]
    assert client.get("/api/benchmarks/toy/podium", query).json() == expected
    printed = CliRunner().invoke(commands, ["podium", "toy", "--column", "ter", "--places", "2", "--json"])
    assert json.loads(printed.stdout) == expected
    assert client_of("outsider").get("/b/toy/compare/podium/").status_code == 404
