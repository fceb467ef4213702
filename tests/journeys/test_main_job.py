"""A new user's whole path, in Chromium, against the real server and worker."""

import json

from playwright.sync_api import expect
from sacrebleu import corpus_bleu

from evalhub.site.demo import ITEMS
from tests.journeys.visitor import Visitor, run_campaign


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
        owner.choose("level", "pooled")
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
