"""A third kind of benchmark gets the whole site from one file and one line of settings."""

import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from scipy import stats

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import change_settings
from evalhub.benchmarks.models import Benchmark, Item, Output
from evalhub.benchmarks.splits import private_items
from evalhub.exchange.archive import plan_archive
from tests.fixtures import leaderboard_of, report_of, with_roles

GOLD = [("tabby", "beagle", "finch")[number % 3] for number in range(60)]
ITEMS = ["id,source,gold_label", *(f"i{number},photo {number},{label}" for number, label in enumerate(GOLD))]
API = "/api/benchmarks/pets"


def labels(correct):
    """The lines of a system that is right on the first so many items."""
    return [label if number < correct else "ferret" for number, label in enumerate(GOLD)]


def upload(name, lines):
    return SimpleUploadedFile(name, "\n".join(lines).encode())


def confirm(client, address, form, key):
    """Send a form, and confirm its preview."""
    preview = client.post(address, form).text if form else client.get(address).text
    value = re.search(rf'name="{key}"\s+value="([^"]+)"', preview)[1]
    texts = {name: text for name, text in form.items() if isinstance(text, str)}
    assert client.post(address, texts | {key: value}).status_code == 302


def pages_from(client, start):
    """Every page of the benchmark that links lead to, by its address."""
    pages = {}
    waiting = [start]
    while waiting:
        address = waiting.pop()
        if address not in pages:
            pages[address] = client.get(address)
            if not pages[address].streaming:
                links = re.findall(rf'href="({start}[^"#]*)', pages[address].text)
                waiting += [html.unescape(link) for link in links]
    return pages


@pytest.fixture
def pets(settings, client_of, people, store, write):
    settings.EXTENSIONS = [*settings.EXTENSIONS, "tests.examples.classification.ClassificationKind"]
    owner = client_of("owner")
    assert "/new/classification/" in owner.get("/new/").text
    confirm(owner, "/new/classification/", {"name": "pets", "items": upload("items.csv", ITEMS)}, "stage")
    benchmark = Benchmark.objects.get(name="pets")
    store(plan_outputs, benchmark, [write("good.txt", labels(54)), write("poor.txt", labels(21))])
    return benchmark


def test_outputs_come_by_page_endpoint_and_command(pets, client_of, write, run_jobs, monkeypatch):
    from evalhub.site.benchmarks.commands import add_outputs

    owner = client_of("owner")
    confirm(owner, "/b/pets/add/outputs/", {"files": upload("paged.txt", labels(45))}, "stage")
    assert owner.post(f"{API}/outputs", {"files": upload("posted.txt", labels(30))}).json()["stored"]
    monkeypatch.setattr("evalhub.common.home.start_django", lambda: None)
    add_outputs("pets", [write("typed.txt", labels(15))])
    run_jobs()

    accuracies = {name: row["accuracy"]["value"] for name, row in leaderboard_of(pets).items()}
    assert accuracies == pytest.approx({"good": 90, "paged": 75, "posted": 50, "poor": 35, "typed": 25})
    assert not pets.jobs.exclude(state="done").exists()
    assert not owner.post(f"{API}/outputs", {"files": upload("posted.txt", labels(30))}).json()["stored"]
    assert owner.post(f"{API}/outputs", {"files": upload("posted.txt", labels(31))}).status_code == 400


def test_the_reports_have_intervals_and_tests(pets):
    good, poor = (leaderboard_of(pets)[name]["accuracy"] for name in ("good", "poor"))
    assert 0 < poor["low"] < 35 < poor["high"] < good["low"] < 90 < good["high"] <= 100
    (pair,) = report_of(pets, "head-to-head").document()["pairs"]
    # The two differ on 33 of the 60 items, so this is the paired t interval of such differences.
    expected = stats.ttest_1samp([100] * 33 + [0] * 27, 0).confidence_interval()
    assert (pair["a"], pair["b"], pair["significant"]) == ("good", "poor", True)
    assert (pair["low"], pair["high"]) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("viewer", ["owner", None])
def test_every_link_leads_to_a_page(pets, client_of, viewer):
    change_settings(pets, public=True)
    pages = pages_from(client_of(viewer), "/b/pets/")
    assert {address: page.status_code for address, page in pages.items() if page.status_code != 200} == {}
    tabs = ["compare/", "compare/history/", "paper/"]
    if viewer:
        tabs += ["jobs/", "export/", "add/outputs/", "settings/systems/", "settings/task/reveal/"]
    assert {f"/b/pets/{tab}" for tab in tabs} <= pages.keys()


def test_a_shared_task_keeps_its_quota_and_hides_labels_and_private_scores(pets, people, client_of, run_jobs):
    with_roles(pets, people)
    change_settings(pets, quota=1, private_items="50%")
    submitter = client_of("submitter")
    assert submitter.post(f"{API}/outputs", {"files": upload("team.txt", labels(25))}).json()["stored"]
    assert "0 left" in submitter.post(f"{API}/outputs", {"files": upload("more.txt", labels(9))}).json()["detail"]
    run_jobs()

    def accuracy_seen():
        return submitter.get(f"{API}/leaderboard").json()["systems"]["team"]["accuracy"]["value"]

    is_private = private_items(pets, "50%")
    assert accuracy_seen() == pytest.approx(100 * (~is_private)[:25].sum() / 30)
    for address, page in pages_from(submitter, "/b/pets/").items():
        assert page.status_code == 200, address
        assert b"beagle" not in page.getvalue(), address
    assert submitter.get(f"{API}/export").status_code == 403
    assert submitter.get(f"{API}/leaderboard", {"where": "gold_label=beagle"}).status_code in (400, 403)

    confirm(
        client_of("owner"), "/b/pets/settings/task/reveal/", {"revealed": "on", "private_items": "50%"}, "confirmation"
    )
    assert accuracy_seen() == pytest.approx(100 * is_private[:25].sum() / 30)


def test_it_and_its_systems_can_be_renamed_and_deleted(pets, client_of):
    owner = client_of("owner")
    good, poor = pets.systems.all()
    confirm(owner, f"/b/pets/settings/systems/{good.pk}/edit/", {"name": "best"}, "confirmation")
    confirm(owner, f"/b/pets/settings/systems/{poor.pk}/delete/", {}, "confirmation")
    confirm(owner, "/b/pets/settings/rename/", {"name": "animals"}, "confirmation")
    assert list(owner.get("/api/benchmarks/animals/leaderboard").json()["systems"]) == ["best"]

    confirm(owner, "/b/animals/settings/delete/", {}, "confirmation")
    assert not (Benchmark.objects.exists() or Item.objects.exists() or Output.objects.exists())


def test_an_archive_restores_it(pets, client_of, store, tmp_path):
    file = tmp_path / "pets.zip"
    file.write_bytes(client_of("owner").get(f"{API}/export").getvalue())
    copy = store(lambda name: plan_archive(file, name=name), "copy").benchmark
    assert copy.kind == "classification"
    assert leaderboard_of(copy) == leaderboard_of(pets)
