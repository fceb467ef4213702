"""Checks, the dashboard, agreement, exports and the methods paragraph."""

import csv
import io
import json
import re
from random import Random

import krippendorff
import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from annotation.campaigns.lifecycle import change_campaign
from annotation.campaigns.methods import methods_paragraph
from annotation.imports.preferences import plan_preferences
from annotation.models import Assignment, Rating
from annotation.results.agreement import FIGURES, agreement_document
from annotation.results.export import export_answers
from annotation.results.raters import rater_records, set_excluded
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.common.tables import save
from tests.fixtures import OUTPUTS, leaderboard_of
from tests.raters import ScriptedRater, wide_text


def attentive(text):
    found = re.fullmatch(r"one two three four five (\d) (\d+)", text)
    return 2 + (int(found[1]) + int(found[2])) % 4 if found else 1


def guessing(seed):
    rng = Random(seed)
    return lambda text: rng.randint(1, 5)


@pytest.mark.parametrize("protocol", ["likert", "slider", "pairwise", "ranking", "best-worst", "mqm"])
def test_checks_look_like_work_count_in_no_score_and_tell_attention_from_guessing(open_campaign, wide, protocol):
    good = "one two three four five 3 0"
    bad = "zzz"
    gold = {"texts": [good, bad]} if protocol in ("pairwise", "ranking", "best-worst") else {"texts": [bad]}
    gold |= {"likert": {"scores": [1, 1]}, "slider": {"scores": [0, 20]}, "mqm": {"scores": [-25, -20]}}.get(
        protocol, {}
    )
    settings = {"check_every": 3, "gold": [gold] * 4, "raters_per_output": 2, "criteria": ["fluency"]}
    campaign = open_campaign(wide, protocol=protocol, **settings)
    screens = ScriptedRater(campaign, attentive).work(90)
    ScriptedRater(campaign, guessing(1)).work(90)
    assert len({tuple(screen) for screen in screens}) == 1
    checks = Assignment.objects.filter(screen=None)
    assert 54 <= checks.count() <= 62 and not Rating.objects.filter(assignment__in=checks).exists()
    careful, careless = rater_records(campaign.pool, identified=False)
    assert careful.checks.keys() == {"gold", "degraded", "repeat"} and not careful.concerns
    rates = [np.divide(*np.sum(list(rater.checks.values()), axis=0)) for rater in (careful, careless)]
    assert rates[0] >= 0.9 and rates[1] <= 0.7


def test_time_on_a_screen_is_the_browsers_but_no_more_than_can_have_passed(open_campaign):
    rater = ScriptedRater(open_campaign())
    first, second = rater.sync()["screens"]
    rater.answer(first, seconds=0.001)
    rater.answer(second, seconds=5000)
    short, capped = (Assignment.objects.get(pk=screen["id"]).seconds for screen in (first, second))
    assert short == 0.001 < capped < 60


def test_standardised_scores_equal_pandas_and_take_out_a_raters_strictness(rate, toy):
    rows = [
        (item, system, "mild", 3 + (system == "good") + item % 2) for item in (1, 2, 3) for system in ("good", "poor")
    ]
    rows += [(item, system, "harsh", 1 + (system == "good") * 2) for item in (3, 4) for system in ("good", "fair")]
    rate(rows)
    toy.pools.update(standardised=True)
    frame = pd.DataFrame(rows, columns=["item", "system", "rater", "score"])
    frame["z"] = frame.groupby("rater").score.transform(lambda own: (own - own.mean()) / own.std())
    expected = frame.groupby(["system", "item"]).z.mean().groupby("system").mean()
    assert {name: row["human:fluency.z"]["value"] for name, row in leaderboard_of(toy).items()} == pytest.approx(
        dict(expected)
    )
    with export_answers(toy.pools.get(), "csv").file as file:
        assert list(pd.read_csv(file).z) == pytest.approx(list(frame.z))


def test_agreement_counts_a_shared_text_once_and_follows_exclusions(open_campaign, toy, store, write):
    store(plan_outputs, toy, [write("twin.txt", OUTPUTS["good"])])
    campaign = open_campaign(raters_per_output=3)
    given = []
    for seed in range(3):
        screens = ScriptedRater(
            campaign, merit := lambda text, seed=seed: (len(text) + seed * text.count("e")) % 5 + 1
        ).work()
        given.append([merit(screen["texts"][0]) for screen in screens])
    for kept in (3, 2):
        result = agreement_document(toy)["criteria"]["fluency"]
        assert result["n"] == 12
        assert result["alpha_ordinal"] == pytest.approx(
            krippendorff.alpha(given[:kept], level_of_measurement="ordinal")
        )
        set_excluded(campaign.pool, "rater-3", True, "too fast")
    change_campaign(campaign, state="closed")
    methods = methods_paragraph(campaign, rater_records(campaign.pool, identified=False))
    assert methods.startswith("We evaluated 4 systems on 4 items") and "24 answers to 12 screens" in methods
    assert "3 raters took part" in methods and "We excluded 1 rater (too fast), with 12 answers" in methods
    assert f"ordinal alpha was {result['alpha_ordinal']:.2f} for fluency" in methods


def test_ratings_that_never_vary_have_no_alpha(rate, toy, client_of):
    rate([(item, "good", rater, 4) for item in (1, 2) for rater in "ab"])
    result = client_of("member").get("/api/benchmarks/toy/agreement").json()["criteria"]["fluency"]
    assert (result["alpha_interval"], result["raw_agreement"], result["n"]) == (None, 1, 2)
    page = client_of("member").get("/b/toy/agreement/").text
    assert "undefined: no variation" in page and "100.0%" in page


def test_raters_who_always_choose_alike_agree_fully(open_campaign, wide):
    campaign = open_campaign(wide, protocol="pairwise", criteria=["fluency"], raters_per_output=2, items=2)
    for _ in range(2):
        ScriptedRater(campaign, lambda text: -int(text.split()[5])).work()
    result = agreement_document(wide)["criteria"]["fluency"]
    assert [result[figure] for figure in FIGURES] == pytest.approx([1] * len(FIGURES))
    records = rater_records(campaign.pool, identified=False)
    assert [record.agreement for record in records] == pytest.approx([1, 1])
    assert "counted in both orders, was 1.00 for fluency" in methods_paragraph(campaign, records)


def test_an_export_has_pseudonyms_unless_an_owner_asks_and_its_text_stays_text(open_campaign, client_of):
    campaign = open_campaign(platform="prolific", completion_code="C1")
    rater = ScriptedRater(campaign, PROLIFIC_PID="5f3worker")
    rater.answer(rater.sync()["screens"][0], comment="=1+1", flagged=True)
    pool = f"/api/benchmarks/toy/pools/{campaign.pool_id}"

    def export(person, query=""):
        return b"".join(client_of(person).get(f"{pool}/answers?{query}").streaming_content)

    (row,) = csv.DictReader(io.StringIO(export("owner").decode("utf-8-sig")))
    assert (row["rater"], row["comment"], row["flagged"]) == ("rater-1", "'=1+1", "True")
    assert json.loads(export("owner", "format=jsonl&worker_ids=true"))["rater"] == "5f3worker"
    cells = [
        cell for cell in load_workbook(io.BytesIO(export("member", "format=xlsx"))).active[2] if cell.value == "=1+1"
    ]
    assert [cell.data_type for cell in cells] == ["s"]
    assert client_of("member").get(f"{pool}/answers?worker_ids=true").status_code == 403
    for path in (f"{pool}/raters", campaign.pool.get_absolute_url()):
        assert (
            "5f3worker" in client_of("owner").get(path).text and "5f3worker" not in client_of("member").get(path).text
        )


@pytest.mark.parametrize("protocol", ["ranking", "best-worst"])
def test_pairs_that_a_rater_met_twice_import_to_the_same_agreement(
    open_campaign, wide, store, write, tmp_path, protocol
):
    store(plan_outputs, wide, [write("twin.txt", [wide_text(at % 6, at) for at in range(40)])])
    campaign = open_campaign(wide, protocol=protocol, raters_per_output=2, items=12, texts_per_screen=5)
    for seed in range(2):
        ScriptedRater(campaign, guessing(seed)).work()
    path = tmp_path / "again.csv"
    save(path, export_answers(campaign.pool, "csv").file)
    store(plan_preferences, wide, path)
    first, again = agreement_document(wide)["criteria"].values()
    assert (again["n"], again["alpha_interval"]) == (first["n"], pytest.approx(first["alpha_interval"]))
