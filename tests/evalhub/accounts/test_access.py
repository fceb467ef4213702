"""What outsiders and members are shown."""

from annotation.campaigns.lifecycle import change_campaign, create_campaign
from annotation.design import Design
from evalhub.benchmarks.changes import change_settings
from evalhub.kinds.text.add_outputs import plan_reference_system
from evalhub.kinds.text.add_references import plan_references
from evalhub.reports.options import REPORTS
from tests.fixtures import OUTPUTS, REFERENCES, make_public


def everything_readable(client):
    paths = ["/", "/api/benchmarks", "/b/toy/", "/b/toy/items/", "/b/toy/items/?q=fox"]
    paths += [f"/b/toy/correlation/?level={level}&metric=bleu" for level in ("system", "pooled", "item")]
    paths += [
        f"{root}/items/{number}{end}"
        for root, end in [("/b/toy", "/"), ("/api/benchmarks/toy", "")]
        for number in (1, 2, 3, 4)
    ]
    paths += [
        f"/api/benchmarks/toy{end}" for end in ("", "/systems", "/columns", "/leaderboard", "/correlations", "/items")
    ]
    responses = [client.get(path) for path in paths]
    assert {response.status_code for response in responses} == {200}
    # These may be refused, but must give nothing away.
    for name, entry in REPORTS.items():
        for query in (
            "",
            "column=bleu&a=fair&b=refB",
            "column=length&a=fair&b=good&by=gold",
            "level=pooled&metric=length",
        ):
            responses += [
                client.get(f"{path}?{query}") for path in (f"/b/toy/{entry.path}", f"/api/benchmarks/toy/{name}")
            ]
    assert {response.status_code for response in responses} == {200, 400}
    return "".join(response.text for response in responses)


def test_hidden_references_reach_members_only(rated, store, write, client_of):
    store(plan_references, rated, [write("refB.txt", [f"MARKER {text}" for text in REFERENCES])])
    store(plan_reference_system, rated, "refB")
    rated.items.update(fields={"gold": "MARKER"})
    make_public(rated)
    assert "MARKER" in everything_readable(client_of(None))

    change_settings(rated, hide_references=True)
    assert "MARKER" in everything_readable(client_of("member"))
    for client in map(client_of, [None, "outsider"]):
        assert "MARKER" not in everything_readable(client)
        outputs = client.get("/api/benchmarks/toy/items/1").json()["outputs"]
        assert {name for output in outputs for name in output["scores"]} == {"human:fluency", "length"}
        assert client.get("/api/benchmarks/toy/leaderboard").json()["systems"]["good"]["bleu"]["value"] > 0
        correlations = client.get("/api/benchmarks/toy/correlations").json()["correlations"]
        assert {row["level"] for row in correlations if row["metric"] == "bleu"} == {"system"}
        assert client.get("/b/toy/correlation/?level=pooled&metric=bleu").context["metric"].name == "length"
        pair = client.get("/api/benchmarks/toy/comparison?column=bleu&a=good&b=poor").json()
        assert pair["p"] and not (pair["wins"] or pair["slices"] or pair["a_wins_most"])
        assert not client.get("/api/benchmarks/toy/ngrams").json()["against_references"]
        assert client.get("/api/benchmarks/toy/search?column=bleu&least=50").status_code == 400


def test_while_a_campaign_is_open_only_members_see_who_wrote_what(rated, client_of):
    make_public(rated)
    campaign = create_campaign(rated, Design(name="pilot"))
    change_campaign(campaign, state="paused")
    text = OUTPUTS["fair"][1]
    assert text in everything_readable(client_of("member"))
    assert text not in everything_readable(client_of("outsider"))
    assert {row["level"] for row in client_of(None).get("/api/benchmarks/toy/correlations").json()["correlations"]} == {
        "system"
    }
    change_campaign(campaign, state="closed")
    assert text in everything_readable(client_of("outsider"))


def test_a_private_benchmark_is_listed_only_for_its_members(toy, client_of):
    for person, listed in {None: False, "outsider": False, "member": True}.items():
        assert ("toy" in client_of(person).get("/").text) == listed
        assert bool(client_of(person).get("/api/benchmarks").json()) == listed


def test_users_text_stays_text_in_pages(toy, store, write, rate, client_of):
    from evalhub.benchmarks.add_outputs import plan_outputs

    markup = "<b id=x>"
    store(plan_outputs, toy, [write("any.txt", [markup] * 4)], system=markup, description=markup)
    rate(
        [(1, system, "r", score) for score, system in enumerate([markup, "good", "fair"])],
        criterion=markup,
        pool=markup,
    )
    toy.items.update(source=markup, fields={markup: markup, "items": 1})
    client = client_of("owner")
    pages = ["items/", "items/1/", "correlation/?level=pooled", "campaigns/", "campaigns/new/", "agreement/"]
    for page in pages + [entry.path for name, entry in REPORTS.items() if name != "combination"]:
        text = client.get(f"/b/toy/{page}").text
        assert markup not in text
        assert "&lt;b id=x&gt;" in text
