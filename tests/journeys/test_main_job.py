"""A new user's whole path, in Chromium, against the real server and worker."""

import csv
import json

import pytest
from playwright.sync_api import expect
from sacrebleu import corpus_bleu

from evalhub.demo import ITEMS
from tests.journeys.visitor import Rater, Visitor
from tests.shared_data import DATA, needs_data


def choose(owner, name, value):
    with owner.page.expect_navigation():
        owner.page.select_option(f"[name={name}]", value)
        owner.page.evaluate("document.querySelector('.controls').requestSubmit()")


def run_campaign(owner, browser, items, criteria, judge):
    """A script stands in for the rater. Returns the HTML that it was sent."""
    owner.click("Campaigns")
    owner.look("campaigns")
    owner.click("New campaign")
    owner.page.fill("[name=name]", "pilot")
    owner.page.fill("[name=items]", str(items))
    for criterion in criteria:
        owner.page.check(f"[value={criterion}]")
    owner.page.get_by_text("What raters see").click()
    owner.page.uncheck("[name=tutorial]")
    owner.page.get_by_text("Crowd platforms and checks").click()
    owner.page.fill("[name=check_every]", "0")
    expect(owner.page.locator("#estimate")).to_contain_text(f"0 checks, on {items} item")
    owner.look("new-campaign")
    owner.click("Open the campaign", "button")
    rater, pages = Rater(browser, owner.address), []
    rater.start(owner.page.get_by_label("Link for raters").input_value())
    for _ in rater.screens():
        pages.append(rater.page.content())
        rater.page.keyboard.type(str(judge(rater.page.text_content("#text"))) * len(criteria) + "\n")
    rater.look("thanks")
    owner.page.reload()
    expect(owner.page.locator("main")).to_contain_text(f"{len(pages)} of {len(pages)} rated, by 1 rater")
    owner.look("campaign")
    return pages


def test_upload_score_rate_and_read_the_reports(any_instance, browser, write):
    items = [json.loads(line) for line in ITEMS.read_text().splitlines()]
    sources, references = [item["source"] for item in items], [item["references"][0] for item in items]
    systems = {
        "sys-copy": sources,
        "sys-capitals": [text.capitalize() + " Thank you." for text in sources],
        "sys-backwards": [" ".join(text.split()[::-1]) for text in sources],
        "sys-formal": [item["references"][1] for item in items],
    }
    verdicts = {text: score for outputs, score in zip(systems.values(), [2, 4, 1, 5], strict=True) for text in outputs}
    with any_instance.serve() as server:
        owner = Visitor(browser, server.address)
        owner.create_account(server.link)
        owner.look("home")
        owner.page.get_by_text("formality-demo").click()
        expect(owner.page.locator(".job")).to_have_count(0)
        assert len(owner.column("BLEU")) == 4
        expect(owner.page.locator(".kind.human")).to_have_count(0)
        owner.look("demo")

        files = {"refs": write("refs.txt", references), "sources": write("sources.txt", sources)}
        owner.create_benchmark("mine", "general", "40 items with 1 reference each", **files)
        owner.upload_outputs([write(f"{name}.txt", lines) for name, lines in systems.items()], "4 new systems")
        shown = {system: cell[0] for system, cell in owner.column("BLEU").items()}
        assert shown == {name: f"{corpus_bleu(lines, [references]).score:.2f}" for name, lines in systems.items()}
        owner.click("Correlation")
        owner.look("empty-correlation")

        pages = run_campaign(owner, browser, 3, ["fluency", "coherence", "formality"], verdicts.get)
        assert len(pages) == 12
        assert not any("sys-" in page for page in pages)

        owner.click("Leaderboard")
        owner.page.get_by_role("link", name="formality").click()
        ranked = [(system, cell[0]) for system, cell in owner.column("formality").items()]
        assert ranked[0] == ("sys-formal", "5.00")
        assert ranked[-1] == ("sys-backwards", "1.00")
        owner.page.get_by_role("link", name="formality").click()
        assert list(owner.column("formality")) == [system for system, _ in reversed(ranked)]
        owner.look("leaderboard")

        owner.click("Correlation")
        expect(owner.page.locator(".plot circle")).to_have_count(4)
        choose(owner, "level", "pooled")
        expect(owner.page.locator(".plot circle")).to_have_count(12)
        owner.page.locator(".plot circle").last.click()
        expect(owner.page.locator(".output")).to_have_count(4)
        expect(owner.page.locator(".output").first).to_contain_text("fluency 2.00")
        owner.look("item")
        for page in (
            "Outputs",
            "Campaigns",
            "Agreement",
            "Metrics",
            "Jobs",
            "Export",
            "Settings",
            "Systems",
            "Members",
            "first",
        ):
            owner.click(page)
            owner.look(f"page-{page.lower()}")
        owner.click("API")
        expect(owner.page.get_by_text("/api/benchmarks/{name}/leaderboard")).to_be_visible()
        assert not owner.problems
        assert "Traceback" not in server.log()


@needs_data
def test_the_same_path_on_wmt23_and_summeval(instance, browser):
    wmt, summeval = DATA / "wmt23-en-de", DATA / "summeval"
    with instance.serve("--no-demo") as server:
        owner = Visitor(browser, server.address)
        owner.create_account(server.link)
        owner.create_benchmark("wmt23", "translation", "557 items", refs=wmt / "refA.txt", sources=wmt / "source.txt")
        owner.upload_outputs(sorted(wmt.glob("systems/*.txt")), "12 new systems")
        columns = {"bleu-refA": owner.column("BLEU"), "chrf-refA": owner.column("chrF")}
        for row in csv.DictReader((wmt / "published_system_scores.csv").read_text().splitlines()):
            assert float(columns[row["metric"]][row["system"]][0]) == pytest.approx(float(row["score"]), abs=0.0051)
        assert len(run_campaign(owner, browser, 1, ["fluency"], lambda text: 1 + len(text) % 5)) == 12
        owner.click("Leaderboard")
        owner.look("wmt23")

        owner.create_benchmark("summeval", "summarization", "11 references", items=summeval / "items.jsonl")
        owner.upload_outputs(summeval / "outputs.jsonl", "12 new systems")
        owner.click("Upload")
        owner.click("Ratings")
        owner.preview_and_store("ratings", "14,400 new ratings", file=summeval / "ratings.csv")
        expect(owner.page.locator(".job")).to_have_count(0)
        assert next(iter(owner.column("coherence"))) == "M22"
        owner.look("summeval")
        owner.click("Correlation")
        for level, points in {"system": 12, "pooled": 1200, "item": 1200}.items():
            choose(owner, "level", level)
            expect(owner.page.locator(".plot circle")).to_have_count(points)
            owner.look(f"correlation-{level}")
