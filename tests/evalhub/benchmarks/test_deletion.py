from django.apps import apps

from evalhub.site.installed import APPS
from tests.fixtures import leaderboard_of
from tests.raters import ScriptedRater


def test_a_system_goes_with_just_the_ratings_that_were_announced(rated, rate, client_of):
    owner, path = client_of("owner"), f"/api/benchmarks/toy/systems/{rated.systems.get(name='poor').pk}"
    before, asked = leaderboard_of(rated), owner.delete(path).json()
    assert not asked["deleted"]
    assert asked["lines"] == [
        "4 outputs, with the scores.",
        "4 ratings of fluency, in ratings.",
        "In ratings, the scale of fluency is then 2 to 5 as observed.",
    ]
    rate([(1, "poor", "r2", 2)])
    assert "has changed" in owner.delete(f"{path}?confirmation={asked['confirmation']}").text
    assert owner.delete(f"{path}?confirmation={owner.delete(path).json()['confirmation']}").json()["deleted"]
    after = leaderboard_of(rated)
    assert (
        list(after) == ["good", "fair"]
        and after["good"]["human:fluency"]["value"] == before["good"]["human:fluency"]["value"]
    )


def test_a_benchmark_goes_whole_but_a_campaigns_system_stays(rated, open_campaign, client_of):
    (rater := ScriptedRater(campaign := open_campaign(protocol="pairwise", criteria=["fluency"]))).work(2)
    owner = client_of("owner")
    assert "Withdraw it instead" in owner.delete(f"/api/benchmarks/toy/systems/{rated.systems.first().pk}").text
    page = owner.get("/b/toy/settings/delete/")
    assert "12 ratings of fluency, in ratings." in page.text and "2 preferences of fluency, in pilot." in page.text
    assert "The open campaign pilot" in page.text and "Its link stops working" in page.text
    assert owner.post("/b/toy/settings/delete/", {"confirmation": page.context["correction"].confirmation}).url == "/"
    own = (model for model in apps.get_models() if model.__module__.removesuffix(".models") in APPS)
    assert {model.__name__ for model in own if model.objects.exists()} - {"Spending"} == {"User", "Token"}
    assert rater.client.get(campaign.rater_path).status_code == 404
    late = rater.client.post(rater.settings["syncUrl"], {"token": rater.settings["token"]}, "application/json")
    assert late.status_code == 404 and "may have deleted it" in late.json()["detail"]
