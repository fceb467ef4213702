from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from annotation.campaigns import create_campaign, progress_of, set_open
from annotation.models import Assignment, Rating
from metrics.rubrics import RUBRICS
from tests.fixtures import OUTPUTS, SOURCES, leaderboard_of


@pytest.fixture
def open_campaign(toy):
    def create(name="pilot", **options):
        return create_campaign(toy, name=name, systems=list(toy.systems.all()), criteria=["fluency"], **options)

    return create


class ScriptedRater:
    def __init__(self, campaign):
        self.client, self.url = Client(), campaign.rater_path
        self.field = f"score-{campaign.pool.criteria.get().pk}"
        self.client.post(self.url)

    def see(self):
        """The assignment on the page, if there is one."""
        self.html = self.client.get(self.url).text
        return self.html.partition('name="assignment" value="')[2].partition('"')[0]

    def answer(self, assignment, score=3):
        return self.client.post(self.url, {"assignment": assignment, self.field: score})

    def finish(self):
        while assignment := self.see():
            self.answer(assignment)


def test_the_page_shows_the_rubric_and_nothing_of_the_system(open_campaign):
    rater = ScriptedRater(open_campaign())
    rater.see()
    for anchor in RUBRICS["fluency"].anchors:
        assert anchor.split(": ")[0] in rater.html
    assert not any(word in rater.html for word in [*OUTPUTS, *SOURCES, "toy", "pilot"])


def test_opening_the_link_hands_out_nothing(open_campaign, client):
    assert "Start rating" in client.get(open_campaign().rater_path).text
    assert not Assignment.objects.exists()


def test_systems_meet_the_same_items_in_a_seeded_random_order(open_campaign):
    def order(name, seed):
        tasks = open_campaign(name, item_count=3, seed=seed).tasks.order_by("pk")
        return list(tasks.values_list("output__position", "output__system__name"))

    first = order("a", 1)
    assert first == order("b", 1) != order("c", 2)
    groups = [first[start : start + 3] for start in (0, 3, 6)]
    assert all(len({position for position, _ in group}) == 1 for group in groups)
    assert len({tuple(system for _, system in group) for group in groups}) > 1


def test_a_reload_shows_the_same_text_and_a_double_click_stores_one_rating(open_campaign, toy):
    rater = ScriptedRater(open_campaign())
    assignment = rater.see()
    assert rater.see() == assignment
    rater.answer(assignment, 4)
    rater.answer(assignment, 4)
    assert rater.see() != assignment and "first answer stands" not in rater.html
    rater.answer(assignment, 1)
    rater.see()
    assert "first answer stands" in rater.html
    rating = Rating.objects.get()
    assert leaderboard_of(toy)[rating.output.system.name]["human:fluency"]["value"] == rating.score == 4


@pytest.mark.parametrize("score", [0, 6, "", 2.5])
def test_an_answer_off_the_scale_is_not_stored(open_campaign, score):
    rater = ScriptedRater(open_campaign())
    rater.answer(rater.see(), score)
    assert not Rating.objects.exists()


def test_nobody_answers_for_another_or_after_the_close(open_campaign):
    campaign = open_campaign()
    first, second = ScriptedRater(campaign), ScriptedRater(campaign)
    assignment = first.see()
    second.answer(assignment)
    set_open(campaign, False)
    first.answer(assignment)
    assert not first.see() and "was not stored" in first.html
    assert not Rating.objects.exists()


def test_an_abandoned_text_goes_to_another_rater_and_a_late_answer_is_kept(open_campaign):
    campaign = open_campaign(item_count=1)
    idle, busy = ScriptedRater(campaign), ScriptedRater(campaign)
    assignment = idle.see()
    busy.finish()
    assert Rating.objects.count() == 2
    Assignment.objects.filter(pk=assignment).update(held_until=timezone.now() - timedelta(seconds=1))
    busy.finish()
    assert Rating.objects.count() == 3
    idle.answer(assignment)
    assert Rating.objects.count() == 4


@pytest.mark.django_db(transaction=True)
def test_raters_at_once_give_each_output_exactly_its_raters(open_campaign):
    campaign = open_campaign(raters_per_output=3)

    def work(rater):
        rater.finish()
        connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, [ScriptedRater(campaign) for _ in range(6)]))
    pairs = list(Rating.objects.values_list("output", "rater"))
    assert len(set(pairs)) == len(pairs) == progress_of(campaign).wanted == 36
    assert set(Counter(output for output, _ in pairs).values()) == {3}


def test_the_api_opens_and_closes_a_campaign(toy, client_of, client):
    member, body = client_of("member"), {"name": "pilot", "systems": ["good", "poor"], "criteria": ["formality"]}
    created = member.post("/api/benchmarks/toy/campaigns", body, content_type="application/json").json()
    assert created["wanted"] == 8 and "Very formal" in client.get(created["link"]).text
    member.patch(f"/api/benchmarks/toy/campaigns/{created['id']}", {"is_open": False}, content_type="application/json")
    assert "has closed" in client.get(created["link"]).text
