"""Nothing lost, nothing doubled."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from random import Random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.campaigns.lifecycle import progress_of
from annotation.models import Assignment, Rating
from annotation.results.raters import set_excluded
from tests.fixtures import leaderboard_of
from tests.raters import ScriptedRater


def let_leases_lapse():
    Assignment.objects.exclude(held_until=None).update(held_until=timezone.now() - timedelta(hours=9))


def test_a_reload_shows_the_same_screens_and_a_repeated_request_stores_one_rating(open_campaign, toy):
    rater = ScriptedRater(open_campaign())
    screen = rater.sync()["screens"][0]
    assert rater.sync()["screens"][0] == screen
    assert rater.answer(screen, 4) == rater.answer(screen, 4) == {"id": screen["id"], "revision": 1, "problem": None}
    assert "That answer stands" in rater.answer(screen, 1)["problem"]
    rating = Rating.objects.get()
    assert leaderboard_of(toy)[rating.output.system.name]["human:fluency"]["value"] == rating.score == 4
    assert rater.reply["answered"] == 1


def test_a_correction_replaces_the_answer_and_an_old_request_cannot_undo_it(open_campaign, toy):
    rater = ScriptedRater(open_campaign())
    screen = rater.sync()["screens"][0]
    rater.answer(screen, 4)
    leaderboard_of(toy)
    assert rater.answer(screen, 2, revision=2)["problem"] is None
    rater.answer(screen, 4)
    assert leaderboard_of(toy)[Rating.objects.get().output.system.name]["human:fluency"]["value"] == 2


@pytest.mark.parametrize("answers", [{"fluency": {"score": 0}}, {"fluency": {"score": 6}}, {"fluency": {}}, {}])
def test_an_invalid_answer_is_not_stored_and_is_asked_again(open_campaign, answers):
    rater = ScriptedRater(open_campaign())
    screen = rater.sync()["screens"][0]
    assert "not stored" in rater.sync({"id": screen["id"], "answers": answers})["receipts"][0]["problem"]
    assert not Rating.objects.exists() and rater.screens[0] == screen


def test_nobody_answers_for_another_or_is_told_any_answer(open_campaign, client):
    campaign = open_campaign(raters_per_output=2)
    first = ScriptedRater(campaign)
    second = ScriptedRater(campaign)
    screen = first.sync()["screens"][0]
    assert "another browser" in second.answer(screen)["problem"] and not Rating.objects.exists()
    first.answer(screen, 5, comment="a private remark")
    second.work()
    assert not any(word in reply for reply in first.received + second.received for word in ("score", "remark"))
    forged = {"token": first.settings["token"][:-1] + "!"}
    assert client.post(first.settings["syncUrl"], forged, content_type="application/json").status_code == 403


def test_abandoned_screens_go_to_another_rater_and_a_late_answer_is_kept(open_campaign):
    campaign = open_campaign(items=1)
    idle = ScriptedRater(campaign)
    busy = ScriptedRater(campaign)
    screen = idle.sync()["screens"][0]
    assert len(busy.work()) == 1
    let_leases_lapse()
    assert len(busy.work()) == 2
    assert idle.answer(screen)["problem"] is None and not idle.screens
    assert (Rating.objects.count(), progress_of(campaign).finished) == (4, 3)


def test_a_late_answer_takes_its_slot_back_if_it_is_still_free(open_campaign):
    campaign = open_campaign(items=1)
    idle = ScriptedRater(campaign)
    other = ScriptedRater(campaign)
    first, second = idle.sync()["screens"]
    assert idle.sync(leaving=True)["completion"] is None
    idle.answer(first)
    assert idle.screens[0] == second
    idle.sync(leaving=True)
    assert len(other.work()) == 2 and Rating.objects.count() == 3


def test_an_exclusion_opens_the_slots_and_can_be_undone(open_campaign, toy):
    campaign = open_campaign()
    careless = ScriptedRater(campaign, lambda text: 1)
    careful = ScriptedRater(campaign, lambda text: 5)
    careless.work(6)
    assert len(careful.work()) == 4
    set_excluded(campaign.pool, "rater-1", True, "hurried")
    assert not careless.sync()["held"] and len(careful.work(3)) == 3
    assert {row["human:fluency"]["value"] for row in leaderboard_of(toy).values()} == {5}
    set_excluded(campaign.pool, "rater-1", False)
    careful.work()
    assert progress_of(campaign).finished == 12 and Rating.objects.count() == 12 + 5
    assert min(row["human:fluency"]["value"] for row in leaderboard_of(toy).values()) < 5


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_the_free_slots_add_up_and_all_get_filled(open_campaign, seed):
    campaign = open_campaign(raters_per_output=2, check_every=4)
    rng = Random(seed)
    raters = [ScriptedRater(campaign) for _ in range(4)]
    seen = []
    for rater in raters:
        rater.sync()
    for _ in range(60):
        rater = rng.choice(raters)
        event = rng.randrange(10)
        seen += [(rater, screen) for screen in rater.screens]
        if event == 0:
            let_leases_lapse()
        elif event == 1:
            set_excluded(campaign.pool, f"rater-{rng.randint(1, 2)}", rng.random() < 0.5)
        elif event < 4:
            rater.sync(leaving=event == 2)
        elif seen:
            rater, screen = rng.choice(seen[-6:])
            rater.answer(screen, rng.randint(1, 5), revision=rng.randint(1, 2))
        for screen in campaign.screens.all():
            taken = screen.assignments.filter(rater__excluded=False).exclude(held_until=None, finished=None)
            assert screen.free == 2 - taken.count()
    let_leases_lapse()
    for rater in raters[2:]:
        rater.work()
    assert progress_of(campaign).finished == 24
    assert set(Counter(Rating.objects.values_list("output", "rater")).values()) == {1}


@pytest.mark.django_db(transaction=True)
def test_raters_at_once_give_each_output_exactly_its_raters(open_campaign):
    campaign = open_campaign(raters_per_output=3)

    def work(rater):
        rater.work()
        connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, [ScriptedRater(campaign) for _ in range(6)]))
    pairs = list(Rating.objects.values_list("output", "rater"))
    assert len(set(pairs)) == len(pairs) == progress_of(campaign).wanted == 36
    assert set(Counter(output for output, _ in pairs).values()) == {3}


@pytest.mark.sqlite_only
def test_an_answer_takes_the_same_few_steps_early_and_late_in_a_campaign(open_campaign, wide):
    rater = ScriptedRater(open_campaign(wide, raters_per_output=2))
    costs = []
    for most in (2, 200):
        rater.work(most)
        steps = Counter()
        connection.connection.set_progress_handler(lambda steps=steps: steps.update(["steps"]), 10)
        with CaptureQueriesContext(connection) as queries:
            rater.answer(rater.screens[0])
        connection.connection.set_progress_handler(None, 0)
        costs.append((len(queries), steps["steps"]))
    assert costs[0][0] == costs[1][0] < 20 and costs[1][1] < 1.2 * costs[0][1]
