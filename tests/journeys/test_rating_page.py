"""The rater's page in Chromium: each protocol, and each fault that could lose or double an answer."""

import json
import sqlite3
from contextlib import closing
from itertools import count
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

from tests.journeys.finger import Finger
from tests.journeys.visitor import Rater, Visitor
from tests.services import Instance, chromium

TEXTS = {
    "best": "so 👩‍👩‍👧 wrong <b>words</b> here",
    "middle": "我今天想喝𠮷热茶",
    "worst": "ذَهَبَ الولد إلى المدرسة اليوم",
}
# Their second and third words.
MARKED = {"best": "👩‍👩‍👧 wrong", "middle": "今天", "worst": "الولد إلى"}
MERITS = dict(zip(TEXTS.values(), (5, 3, 1), strict=True))


class Site:
    def __init__(self, folder, instance, server, browser):
        self.folder = folder
        self.instance = instance
        self.server = server
        self.browser = browser
        self.numbers = count()

    def open(self, **settings):
        self.name = f"c{next(self.numbers)}"
        file = self.folder / f"{self.name}.json"
        file.write_text(json.dumps({"items": 1, "tutorial": False} | settings))
        return self.instance.json("add", "campaign", "b", file, "--site", self.server.address)["link"]

    def rater(self, link=None, **options):
        rater = Rater(self.browser, self.server.address, **options)
        if link:
            rater.start(link)
            rater.screen()
        return rater

    def stored(self):
        self.instance.run("answers", "b", self.name, "--out", self.folder / "out.jsonl")
        return list(map(json.loads, (self.folder / "out.jsonl").read_text().splitlines()))

    def scores(self):
        return [row["score"] for row in self.stored()]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rating")
    instance = Instance(folder / "home")
    for name, text in (TEXTS | {"source": "Der Text, aus dem die anderen entstanden sind."}).items():
        (folder / f"{name}.txt").write_text(f"{text}\n" * 2)
    instance.run("add", "benchmark", "b", "--sources", folder / "source.txt", "--metrics", "length")
    instance.run("add", "outputs", "b", *(folder / f"{name}.txt" for name in TEXTS))
    with instance.serve("--no-demo") as server, chromium() as browser:
        yield Site(folder, instance, server, browser)


@pytest.fixture
def site(running):
    yield running
    for context in running.browser.contexts:
        context.close()
    assert "Traceback" not in running.server.log()


def shown_merits(page):
    return [MERITS[text] for text in page.locator("#text, .candidate .text").all_text_contents()]


def places(protocol, merits):
    """For each row, which option to choose, from 1."""
    return {
        "likert": merits,
        "pairwise": [1 if merits[0] > merits[-1] else 3],
        "ranking": [1 + sum(other > own for other in merits) for own in merits],
        "best-worst": [merits.index(choose(merits)) + 1 for choose in (max, min)],
    }.get(protocol, [])


def answer_by_keys(page, protocol):
    merits = shown_merits(page)
    page.keyboard.type("".join(map(str, places(protocol, merits))))
    if protocol in ("esa", "mqm"):
        onwards = "ArrowLeft" if merits == [1] else "ArrowRight"
        for key in (onwards, "Space", onwards, "Space"):
            page.keyboard.press(key)
        page.keyboard.type("2\n" if protocol == "esa" else "2Style\n")
    page.keyboard.type(str(20 * merits[0]) if protocol in ("slider", "esa") else "")


def answer_by_taps(page, protocol):
    merits = shown_merits(page)
    for row, place in enumerate(places(protocol, merits)):
        page.locator(".question").nth(row).locator("label").nth(place - 1).tap()
    if protocol in ("esa", "mqm"):
        for word in (2, 1):
            page.tap(f"[data-word='{word}']")
        page.get_by_label("Severity").select_option("major")
    if protocol == "mqm":
        page.get_by_label("Category").select_option("Style")
    if protocol in ("slider", "esa"):
        width = page.locator("[type=range]").bounding_box()["width"]
        page.tap("[type=range]", position={"x": 12 + (width - 24) * merits[0] / 5, "y": 20})


@pytest.mark.parametrize("phone", [False, True], ids=["keyboard", "phone"])
@pytest.mark.parametrize("protocol", ["likert", "slider", "pairwise", "ranking", "best-worst", "esa", "mqm"])
def test_each_protocol_can_be_completed(site, protocol, phone):
    rater = site.rater(site.open(protocol=protocol), phone=phone)
    page = rater.page
    for number, _ in enumerate(rater.screens()):
        page.keyboard.press("Enter")
        if protocol != "esa":
            expect(page.locator("#feedback")).to_be_visible()
        else:
            page.keyboard.press("ArrowUp")
        (answer_by_taps if phone else answer_by_keys)(page, protocol)
        if number == 0:
            rater.look(f"rate-{protocol}")
            rater.audit()
        if phone:
            page.tap("#submit")
        else:
            page.keyboard.press("Enter")
    expect(page.locator("#end")).to_contain_text("Your answers are saved")
    rows = site.stored()
    assert len(rows) == 3 and not rater.problems
    for row in rows:
        if "winner" in row:
            assert row["winner"] == min(row["system_a"], row["system_b"])
            continue
        text = TEXTS[row["system"]]
        merit = MERITS[text]
        assert row["score"] == pytest.approx(
            {"likert": merit, "mqm": -5}.get(protocol, 20 * merit),
            abs=phone * 0.05 * row["score"] if row["score"] > 5 else 0,
        )
        for span in row["spans"] if protocol in ("esa", "mqm") else ():
            assert (text[span["start"] : span["end"]], span["severity"]) == (MARKED[row["system"]], "major")


def test_consent_the_tutorial_and_criteria_with_other_contexts(site):
    rater = site.rater()
    rater.page.goto(site.open(tutorial=True, criteria=["meaning", "fluency"], completion_code="DONE1"))
    page = rater.page
    rater.click("Start", "button")
    expect(page.locator("#welcome")).to_be_visible()
    rater.look("welcome")
    rater.audit()
    rater.start(page.url)
    for keys, feedback in [("5\n", "Not quite"), ("1\n", "Right"), ("\n5\n", "Right")]:
        page.keyboard.type(keys)
        expect(page.locator("#feedback")).to_contain_text(feedback)
    rater.look("tutorial")
    page.keyboard.press("Enter")
    for step, _ in enumerate(rater.screens()):
        assert page.locator(".context").count() == step % 2
        page.keyboard.type(f"{2 + step % 2}\n")
    expect(page.locator("#code")).to_contain_text("DONE1")
    rater.look("end")
    rater.audit()
    assert {(row["criterion"], row["score"]) for row in site.stored()} == {("fluency", 2), ("meaning", 3)}


def test_a_drag_snaps_to_words(site):
    page = site.rater(site.open(protocol="esa", systems=["best"])).page
    first, last = (page.locator(f"[data-word='{word}']").bounding_box() for word in (2, 6))
    # Chromium selects nothing when a synthetic drag starts on a glyph's exact middle.
    page.mouse.move(first["x"] + first["width"] * 0.3, first["y"] + 10)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"] / 2, last["y"] + 10, steps=4)
    page.mouse.up()
    expect(page.locator(".marks .quote")).to_have_text("wrong <b>words")


def on_a_small_phone(site, protocol):
    """So small that the page scrolls."""
    page = site.rater(site.open(protocol=protocol, systems=["best"]), phone=True).page
    page.set_viewport_size({"width": 390, "height": 400})
    page.get_by_text("Instructions", exact=True).tap()
    return page, Finger(page)


def test_a_slider_takes_taps_and_sideways_drags_and_no_scroll(site):
    page, finger = on_a_small_phone(site, "slider")
    slider = page.locator("[type=range]")
    score = page.locator("output")

    def scroll_over_it():
        before = score.inner_text(), slider.input_value()
        assert finger.touch(slider, 0.2, (0, -100)) > 0
        assert finger.touch(slider, 0.88, (-40, -100)) > 0
        # A thumb's arc, which starts sideways.
        finger.touch(slider, 0.5, (20, -5), (30, -120))
        slider.hover()
        page.mouse.wheel(0, 40)
        slider.click(button="middle")
        assert (score.inner_text(), slider.input_value()) == before

    scroll_over_it()
    expect(score).to_have_text("–")
    finger.touch(slider, 0.5)
    expect(score).to_have_text("50")
    finger.touch(slider, 0.5, (-200, 15))
    expect(score).to_have_text("0")
    finger.touch(slider, 0.2, (300, -15))
    expect(score).to_have_text("100")
    page.keyboard.type("91")
    scroll_over_it()
    page.tap("#submit")
    expect(page.locator("#end")).to_contain_text("Your answers are saved")
    assert site.scores() == [91]


def test_a_mouse_sets_a_slider_by_a_click_or_a_drag(site):
    page = site.rater(site.open(protocol="slider")).page
    page.click("[type=range]")
    expect(page.locator("output")).to_have_text("50")
    page.mouse.down()
    page.mouse.move(0, 0, steps=3)
    page.mouse.up()
    expect(page.locator("output")).to_have_text("0")


@pytest.mark.parametrize("protocol", ["likert", "mqm"])
def test_a_scroll_chooses_and_marks_nothing(site, protocol):
    page, finger = on_a_small_phone(site, protocol)
    answer_by_taps(page, protocol)
    before = page.evaluate("JSON.stringify(sessionStorage)"), page.inner_html("#screen")
    for control in page.locator(".choices label, [data-word='0'], .question :is(select, button)").all():
        assert finger.touch(control, 0.5, (5, -60)) > 0
        control.hover()
        page.mouse.wheel(0, 40)
    assert (page.evaluate("JSON.stringify(sessionStorage)"), page.inner_html("#screen")) == before


def test_going_back_corrects_and_a_comment_and_a_flag_are_kept(site):
    rater = site.rater(site.open())
    page = rater.page
    page.keyboard.type("1\n2\nbb4fcodd one")
    page.keyboard.press("Escape")
    page.keyboard.type("\n\n")
    rater.screen()
    page.keyboard.type("3\n")
    assert rater.screen() is None
    rows = sorted(site.stored(), key=lambda row: row["score"])
    assert [(row["score"], row["comment"], row["flagged"]) for row in rows] == [
        (2, "", 0),
        (3, "", 0),
        (4, "odd one", 1),
    ]

    owner = Visitor(site.browser, site.server.address)
    owner.create_account(site.server.link)
    owner.page.goto("/b/b/campaigns/")
    owner.click(site.name)
    owner.look("campaign-scores")
    owner.click("Raters, methods and export")
    expect(owner.page.locator("main")).to_contain_text("odd one")
    owner.look("raters")
    owner.click("Exclude rater-1", "button")
    expect(owner.page.locator("#methods")).to_contain_text("We excluded 1 rater")
    assert not site.stored()
    owner.click("Restore rater-1", "button")
    with owner.page.expect_download() as download:
        owner.click("CSV", "button")
    assert download.value.path().read_text().count("\n") == 4


def test_a_double_click_stores_one_answer(site):
    rater = site.rater(site.open())
    rater.page.keyboard.type("4")
    rater.page.dblclick("#submit")
    expect(rater.page.locator("#saving")).to_have_text("Saved")
    expect(rater.page.locator("#feedback")).to_be_hidden()
    assert site.scores() == [4]


def test_two_tabs_are_one_rater_and_the_first_answer_stands_until_it_is_corrected(site):
    link = site.open(raters_per_output=2)
    first = site.rater(link)
    second = site.rater(context=first.page.context)
    second.page.goto(link)
    assert second.screen() == first.screen()
    first.page.keyboard.type("4\n")
    expect(first.page.locator("#saving")).to_have_text("Saved")
    second.page.keyboard.type("1\n")
    expect(second.page.locator("#problem")).to_contain_text("another tab")
    assert site.scores() == [4]
    with second.page.expect_response("**/sync/"):
        second.page.keyboard.type("b2\n")
    assert site.scores() == [2]


def test_a_reload_keeps_half_an_answer_and_the_way_back(site):
    rater = site.rater(site.open(criteria=["fluency", "formality"]))
    rater.page.keyboard.type("11\n4")
    before = rater.screen()
    rater.page.reload()
    assert rater.screen() == before
    rater.page.keyboard.type("\n5\nb")
    expect(rater.page.locator("#title")).to_have_text("Correct your answer")
    expect(rater.page.locator("#saving")).to_have_text("Saved")
    assert site.scores() == [1, 1, 4, 5]


def test_with_no_connection_the_next_screen_shows_and_the_answers_outlive_the_tab(site):
    link = site.open()
    rater = site.rater(link)
    context = rater.page.context
    first = rater.screen()
    context.set_offline(True)
    rater.page.keyboard.type("4\n")
    assert rater.screen() not in (first, None)
    rater.page.keyboard.type("2\n")
    expect(rater.page.locator("#saving")).to_contain_text("Not saved yet")
    assert not site.stored()
    rater.page.close()
    context.set_offline(False)
    again = site.rater(context=context)
    again.page.goto(link)
    expect(again.page.locator("#count")).to_contain_text("2 of about 3")
    assert site.scores() == [4, 2]


def test_an_answer_whose_receipt_is_lost_is_sent_again_and_stored_once(site):
    page = site.rater(site.open()).page
    page.route("**/sync/", lambda route: (route.fetch(), route.abort()), times=2)
    page.keyboard.type("4\n")
    expect(page.locator("#saving")).to_have_text("Saved")
    expect(page.locator("#problem")).to_be_hidden()
    assert site.scores() == [4]


def test_an_answer_on_a_page_left_overnight_is_kept_though_another_rater_has_filled_its_slot(site):
    link = site.open()
    idle = site.rater(link)
    with closing(sqlite3.connect(site.instance.home / "evalhub.sqlite3")) as database, database:
        database.execute("UPDATE annotation_assignment SET held_until = '2000-01-01' WHERE held_until NOT NULL")
    busy = site.rater(link)
    for _ in busy.screens():
        busy.page.keyboard.type("3\n")
    idle.page.keyboard.type("5\n")
    expect(idle.page.locator("#saving")).to_have_text("Saved")
    assert site.scores() == [3, 3, 3, 5]


def test_in_a_frame_on_a_stand_in_for_mturk_the_page_submits_the_assignment(site):
    link = site.open(platform="mturk", screens_per_rater=1)
    posted = []
    page = site.rater().page
    page.context.grant_permissions(["local-network-access"])
    query = "workerId=W1&assignmentId=A1&hitId=H1&turkSubmitTo=https://workersandbox.mturk.com"

    def stand_in(route):
        posted.append((route.request.url, parse_qs(route.request.post_data)))
        route.fulfill(content_type="text/html", body=f"<iframe width=900 height=800 src='{link}?{query}'>")

    page.route("https://*.mturk.com/**", stand_in)
    page.goto("https://worker.mturk.com/")
    frame = page.frame_locator("iframe")
    frame.get_by_label("I have read this").check()
    frame.get_by_role("button", name="Start").click()
    frame.locator(".choices label").last.click()
    frame.locator("#submit").click()
    with page.expect_response("**/externalSubmit"):
        frame.get_by_role("button", name="Submit the HIT").click()
    assert posted[1] == (
        "https://workersandbox.mturk.com/mturk/externalSubmit",
        {"assignmentId": ["A1"], "answered": ["1"]},
    )
    assert site.scores() == [5]


def test_whoever_comes_during_a_pause_is_asked_for_consent_afterwards(site):
    link = site.open()
    page = site.rater().page
    site.instance.run("campaign", "b", site.name, "--state", "paused")
    page.goto(link)
    expect(page.locator("#end-text")).to_have_text("Please come back later.")
    site.instance.run("campaign", "b", site.name, "--state", "open")
    page.click("#again")
    expect(page.locator("#welcome")).to_be_visible()


def test_a_correction_that_was_not_submitted_does_not_look_stored(site):
    page = site.rater(site.open()).page
    page.keyboard.type("1\n2\nb5b\n")
    expect(page.locator(".choices input").nth(1)).to_be_checked()
    expect(page.locator("#saving")).to_have_text("Saved")
    assert site.scores() == [1, 2]


def test_an_answer_after_closing_is_not_counted_as_done(site):
    page = site.rater(site.open()).page
    site.instance.run("campaign", "b", site.name, "--state", "closed")
    page.keyboard.type("1\n")
    expect(page.locator("#end-text")).to_contain_text("not stored. If a site for paid tasks")
    expect(page.locator("#count")).to_have_text("0 done")


def test_a_rater_of_a_deleted_campaign_is_told_so_and_not_to_wait(site):
    page = site.rater(site.open()).page
    site.instance.run("delete", "b", "--campaign", site.name, "--yes")
    page.keyboard.type("1\n")
    expect(page.locator("#end-title")).to_have_text("This campaign is gone")
    expect(page.locator("#saving")).to_have_text("Not saved")
    expect(page.locator("#again")).to_be_hidden()
