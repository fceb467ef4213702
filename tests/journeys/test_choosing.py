"""Controls that change a page, in Chromium: by keyboard and by mouse, with and without JavaScript."""

import pytest
from playwright.sync_api import expect

from tests.fixtures import OUTPUTS, REFERENCES, SOURCES
from tests.journeys.visitor import Visitor
from tests.services import Instance, chromium
from tests.tiny_models import tiny_language_model


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("choosing")
    instance = Instance(folder / "home")
    for name, lines in (OUTPUTS | {"source": SOURCES, "ref": REFERENCES}).items():
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")
    files = ["--sources", folder / "source.txt", "--refs", folder / "ref.txt"]
    instance.run("add", "benchmark", "toy", *files, "--metrics", "length")
    instance.run("add", "outputs", "toy", *(folder / f"{name}.txt" for name in OUTPUTS))
    (instance.home / "models.toml").write_text(f'[folders]\ntiny = "{tiny_language_model("gpt2")}"')
    with instance.serve("--no-demo") as server, chromium() as browser:
        owner = Visitor(browser, server.address)
        owner.create_account(server.link)
        signed_in = {"base_url": server.address, "storage_state": owner.page.context.storage_state()}

        def open_page(address, *, script=True):
            context = browser.new_context(**signed_in, java_script_enabled=script)
            visitor = Visitor(browser, server.address, context=context)
            visitor.page.goto(address)
            return visitor

        yield open_page


def last_run(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Generate and score").click()
    page.locator(".rows a").first.click()
    page.get_by_text("All settings").click()
    return dict(zip(page.locator("dt").all_inner_texts(), page.locator("dd").all_inner_texts(), strict=True))


@pytest.mark.parametrize("script", [True, False])
def test_arrow_keys_and_typed_constraints_are_what_runs(visit, script):
    visitor = visit("/b/toy/generate/new/?task=plain", script=script)
    page = visitor.page
    expect(page.locator("#id_generator_helptext")).to_have_count(1)
    expect(page.locator("[hidden]:visible")).to_have_count(0)
    page.select_option("[name=model]", "tiny")
    page.fill("[name=system]", f"script {script}")
    page.fill("[name=seed]", "7")
    page.focus("[name=generator]")
    for _ in range(4):
        page.keyboard.press("ArrowDown")
    page.fill("[name=constraints]", "length")
    run = last_run(page)
    assert (run["Generator"], run["constraints"]) == ("nucleus, for the task plain, with the seed 7", "length")
    visitor.click("New run like this")
    expect(page.locator("[name=seed]")).to_have_value("7")


def test_the_options_follow_the_choice_and_keep_the_focus_and_what_was_typed(visit):
    visitor = visit("/b/toy/generate/playground/?task=plain")
    page = visitor.page
    page.fill("[name=source]", "my own")
    page.get_by_text("Options of Greedy").click()
    page.fill("[name=max_tokens]", "5")
    page.focus("[name=generator]")
    for title in ("Beam", "Temperature"):
        page.keyboard.press("ArrowDown")
        expect(page.locator("#options h2")).to_contain_text(title)

    # The user types on while the answer is on its way.
    held = []
    page.route("**/playground/*", lambda route: held.append(route), times=1)
    page.fill("[name=constraints]", "length")
    page.focus("[name=source]")
    page.keyboard.press("End")
    page.keyboard.type(" te", delay=30)
    held.pop().continue_()
    expect(page.get_by_text("Constraint length")).to_be_visible()
    page.keyboard.type("xt")
    expect(page.locator("[name=source]")).to_have_value("my own text")
    expect(page.locator("[name=max_tokens]")).to_have_value("5")
    visitor.look("chosen-in-playground")
    visitor.audit()

    page.select_option("[name=model]", "tiny")
    with page.expect_navigation():
        page.press("[name=seed]", "Enter")
    assert "like=" in page.url


@pytest.mark.parametrize("script", [True, False])
def test_a_report_that_no_longer_matches_its_controls_cannot_be_downloaded(visit, script):
    visitor = visit("/b/toy/items/search/", script=script)
    page, downloads = visitor.page, visitor.page.locator(".downloads")
    for name, key in [("system", "ArrowDown"), ("q", "e")]:
        expect(downloads).to_be_visible()
        page.press(f"[name={name}]", key)
        page.keyboard.press("Tab")
        expect(downloads).to_be_hidden()
        if script:
            visitor.look("changed-controls")
        with page.expect_navigation():
            visitor.click("Show", "button")
    page.go_back()
    expect(page.locator("[name=q]")).to_have_value("")
    expect(downloads).to_be_visible()
