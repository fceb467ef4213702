import numpy as np
import pytest

from annotation.campaigns.crowd import Identity
from annotation.campaigns.lifecycle import change_campaign, progress_of
from annotation.campaigns.outlook import describe
from annotation.campaigns.schedule import depths_of
from annotation.models import Criterion, Schedule
from annotation.rating.assignment import Submission, exchange
from annotation.screens.content import texts_of
from evalhub.benchmarks.access import Access
from evalhub.reports.board import Board
from metrics.errors import InputError
from tests.fixtures import leaderboard_of, merge_pool
from tests.raters import ScriptedRater
from tests.replay import Replay, covers

_RNG = np.random.default_rng(0)
SCORES = np.rint(
    np.array([[1.5], [2], [2.5], [3], [3.7], [4]]) + _RNG.normal(0, 0.6, 40) + _RNG.normal(0, 0.6, (6, 40))
)
SCORES = SCORES.clip(1, 5)


def merit(text):
    return int(SCORES[tuple(map(int, text.split()[-2:]))])


def test_the_campaign_asks_for_just_what_the_replay_does_and_says_when_it_is_settled(open_campaign, wide):
    campaign = open_campaign(wide, goal="find-best")
    answers = []
    assert "needs a few ratings" in describe(campaign, "")["race"]["advice"]
    while held := exchange(campaign, Identity("script"), answers, hold=1).held:
        answers = [Submission(id=held[0].pk, answers={"fluency": {"score": merit(texts_of(held[0])[0])}})]
    schedule = Schedule.objects.get()
    replay = Replay(np.arange(240).reshape(6, 40), SCORES[:, schedule.positions], np.zeros((6, 40), int))
    replayed = replay.finish()
    assert list(depths_of(schedule).values()) == replayed.depths.tolist()
    assert progress_of(campaign).finished == replayed.depths.sum() < 120
    race = describe(campaign, "")["race"]
    assert race["leader"] == "s5" and race["settled"] and "would change little" in race["advice"]
    board = Board(Access(wide))
    estimates = board.data(board.column("fluency")).sequential(None)
    assert estimates.values == pytest.approx(replay.estimates(replayed).values)
    assert covers(estimates, SCORES.mean(axis=1)).all()
    assert "find-best" in board.column("fluency").signature


def test_the_budget_is_kept_and_can_be_raised_and_a_system_can_join(open_campaign, wide, client_of):
    settings = {"budget": 50, "raters_per_output": 2, "covariate": "length", "stop_when_settled": False}
    campaign = open_campaign(wide, goal="find-best", systems=["s0", "s1", "s2", "s3"], **settings)
    raters = [ScriptedRater(campaign, merit) for _ in range(2)]
    assert [len(rater.work()) for rater in raters] == [25, 25]
    assert "budget is spent" in describe(campaign, "")["race"]["advice"]
    with pytest.raises(InputError, match="50 ratings already planned"):
        change_campaign(campaign, budget=10)
    change_campaign(campaign, budget=120, add_systems=["s5"])
    assert [len(rater.work()) for rater in raters] == [35, 35]
    assert "s5 leads" in client_of("owner").get(campaign.get_absolute_url()).text
    assert "Ratings went in rounds" in client_of("owner").get(campaign.pool.get_absolute_url()).text
    open_campaign(wide, name="plain")
    with pytest.raises(InputError, match="cannot be merged"):
        merge_pool(wide, "pilot", "plain")


def assert_agrees_with_the_leaderboard(campaign, column):
    race = describe(campaign, "")["race"]
    board = leaderboard_of(campaign.pool.benchmark)
    cells = {label: board[label][column] for label in race["systems"]}
    assert cells[race["leader"]]["rank"] == 1
    could_be_best = {label for label, cell in cells.items() if cell["rank_range"] and cell["rank_range"][0] == 1}
    assert set(race["could_be_best"]) == could_be_best
    assert ("could be the best" in race["advice"]) == (len(could_be_best) > 1)
    for standing in race["standings"]:
        for key in ("value", "adjusted", "rank", "rank_range"):
            assert standing[key] == cells[standing["system"]].get(key)
    return race


def test_the_campaign_agrees_with_the_leaderboard_at_every_stage(open_campaign, wide):
    campaign = open_campaign(wide, goal="find-best", stop_when_settled=False)
    contenders = set()
    for screens, strictness in [(1, 0), (6, 1), (12, 0), (25, 1), (200, 0)]:
        ScriptedRater(campaign, lambda text, less=strictness: max(merit(text) - less, 1)).work(screens)
        race = assert_agrees_with_the_leaderboard(campaign, "human:fluency")
        contenders.add(len(race["could_be_best"]))
    assert {0, 1} < contenders


def test_a_race_reads_its_own_column_where_merged_pools_have_the_criterions_name(open_campaign, wide):
    for name in ("first", "second"):
        ScriptedRater(open_campaign(wide, name=name), lambda text: 6 - merit(text)).work(18)
    merge_pool(wide, "second", "first")
    campaign = open_campaign(wide, goal="find-best", systems=["s0", "s2", "s5"])
    ScriptedRater(campaign, merit).work()
    race = assert_agrees_with_the_leaderboard(campaign, "human:fluency@pilot")
    assert race["leader"] == "s5"
    assert list(race["systems"]) == ["s5", "s2", "s0"]


def test_where_lower_is_better_the_race_seeks_the_lowest(open_campaign, wide):
    campaign = open_campaign(wide, goal="find-best")
    Criterion.objects.update(higher_is_better=False)
    ScriptedRater(campaign, merit).work()
    race = assert_agrees_with_the_leaderboard(campaign, "human:fluency")
    assert race["leader"] == "s0"
    assert race["systems"]["s0"]["chance"] > 0.5
    assert race["systems"]["s0"]["items"] > race["systems"]["s5"]["items"]


def test_equal_ratings_name_no_single_leader_and_withdrawn_systems_leave(open_campaign, wide, client_of):
    campaign = open_campaign(wide, goal="find-best", systems=["s0", "s1", "s2"])
    ScriptedRater(campaign).work()
    assert "s0, s1 and s2 share the lead" in client_of("owner").get(campaign.get_absolute_url()).text
    wide.systems.exclude(name="s1").update(withdrawn=True)
    assert describe(campaign, "")["race"]["verdict"] == "s1 is the only system with a score."
    wide.systems.update(withdrawn=True)
    assert describe(campaign, "")["race"]["leader"] is None
