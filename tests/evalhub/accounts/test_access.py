"""Every page and endpoint of a benchmark, as each kind of person."""

import re

import pytest
from django.urls import URLResolver, get_resolver

from annotation.campaigns.design import Design
from annotation.campaigns.lifecycle import change_campaign, create_campaign
from evalhub.api import api
from evalhub.benchmarks.add_outputs import plan_reference_system
from evalhub.benchmarks.add_references import plan_references
from evalhub.benchmarks.changes import change_settings
from evalhub.reports.options import REPORTS
from evalhub.reports.snapshots import freeze
from tests.fixtures import OUTPUTS, REFERENCES, report_of

PAGES = {
    "viewer": "leaderboard correlations items item agreement head-to-head comparison ngrams trade-off history search "
    "combination powered snapshot graphs drawing",
    "member": "add-outputs add-scores add-ratings jobs cancel-job retry-job metrics add-column rescore "
    "campaigns new-campaign campaign add-preferences pool export-answers take-snapshot change-combination export "
    "runs new-run playground run trainings training trajectory",
    "owner": "add-references settings systems withdraw-system members remove-member remove-column merge-pool",
}
ENDPOINTS = {
    "viewer": "GET, GET/systems, GET/columns, GET/leaderboard, GET/correlations, GET/items, GET/items/{number}, "
    "GET/agreement, GET/head-to-head, GET/comparison, GET/ngrams, GET/trade-off, GET/history, GET/search, "
    "GET/combination, GET/powered, GET/snapshots/{key}, GET/graph, GET/graph/{part}",
    "member": "POST/outputs, POST/scores, POST/ratings, POST/columns, POST/rescore, GET/jobs, GET/jobs/{job}, "
    "POST/jobs/{job}/cancel, POST/jobs/{job}/retry, GET/campaigns, POST/campaigns, PATCH/campaigns/{campaign}, "
    "GET/campaigns/{campaign}, GET/campaigns/{campaign}/methods, POST/campaign-estimates, POST/preferences, GET/pools, "
    "PATCH/pools/{pool}, GET/pools/{pool}/raters, PATCH/pools/{pool}/raters/{rater}, GET/pools/{pool}/answers, "
    "POST/snapshots, POST/combinations, DELETE/combinations, GET/export, POST/runs, POST/trials, GET/runs, "
    "GET/runs/{run}, GET/runs/{run}/outputs, POST/trainings, GET/trainings, GET/trainings/{training}, "
    "GET/trainings/{training}/items, POST/trajectories, GET/trajectories/{trajectory}",
    "owner": "PATCH, POST/references, POST/reference-systems, PATCH/systems/{system}, DELETE/columns/{column}, "
    "POST/pool-merges, GET/members, PUT/members/{username}, DELETE/members/{username}",
}
ALLOWED = {"viewer": {None, "outsider", "member", "owner"}, "member": {"member", "owner"}, "owner": {"owner"}}
# One body that passes every endpoint's validation, so that each gets as far as its check.
BODY = {"metric": "chrf", "name": "x", "pool": "x", "standardised": False, "excluded": False}
BODY |= {"into": None, "withdrawn": False, "role": "member", "generator": "none", "model": "x", "first": "x"}
STRICT_BODIES = {"POST/reference-systems": {"set": "x"}, "PATCH/campaigns/{campaign}": {}}
STRICT_BODIES |= {"POST/campaigns": {"name": "x"}, "POST/campaign-estimates": {"name": "y"}}


def benchmark_pages(patterns=None):
    for pattern in patterns or get_resolver().url_patterns:
        if isinstance(pattern, URLResolver):
            yield from benchmark_pages(pattern.url_patterns)
        elif str(pattern.pattern).startswith("b/"):
            yield pattern.name, "/" + str(pattern.pattern)


def benchmark_endpoints():
    for path, operations in api.get_openapi_schema()["paths"].items():
        for method, operation in operations.items() if "{name}" in path else ():
            kinds = operation.get("requestBody", {}).get("content", {})
            yield method.upper() + path.partition("{name}")[2], method, path, "multipart/form-data" in kinds


@pytest.fixture
def fill(rated):
    campaign = create_campaign(rated, Design(name="pilot"))
    change_campaign(campaign, state="closed")
    values = {"name": "toy", "number": 1, "metric": "chrf", "username": "outsider", "campaign": campaign.pk}
    values |= {"job": rated.jobs.first().pk, "system": rated.systems.first().pk, "column": rated.columns.last().pk}
    values |= {"pool": rated.pools.first().pk, "rater": "rater-1", "key": freeze(report_of(rated, "leaderboard")).key}
    run = {"generator": "greedy", "version": 1, "settings": {"task": "plain"}, "pins": {}, "seed": 0, "item_count": 1}
    values["run"] = rated.runs.create(name="x", **run).pk
    values["training"] = rated.trainings.create(name="x", kind="ilm", settings={"held_out": 0.1}, documents=[]).pk
    values["trajectory"] = rated.trajectories.create(model="x", texts=[], job=rated.jobs.first()).pk
    return lambda path: re.sub(r"[<{](?:\w+:)?(\w+)[>}]", lambda match: str(values[match[1]]), path)


@pytest.mark.parametrize("public", [False, True])
@pytest.mark.parametrize("person", [None, "outsider", "member", "owner"])
def test_each_page_and_endpoint_admits_just_the_right_people(rated, fill, client_of, write, person, public):
    change_settings(rated, public=public)
    client = client_of(person)
    visible = public or person in ALLOWED["member"]

    page_needs = {name: need for need, names in PAGES.items() for name in names.split()}
    assert dict(benchmark_pages()).keys() == page_needs.keys()
    for name, path in benchmark_pages():
        response = client.get(fill(path))
        if response.status_code == 405:
            response = client.post(fill(path))
        sent_to_login = response.headers.get("Location", "").startswith("/login/")
        if visible and person in ALLOWED[page_needs[name]]:
            assert response.status_code < 400 and not sent_to_login, name
        else:
            assert sent_to_login if person is None else response.status_code == (403 if visible else 404), name

    endpoint_needs = {name: need for need, names in ENDPOINTS.items() for name in names.split(", ")}
    assert {name for name, *_ in benchmark_endpoints()} == endpoint_needs.keys()
    for name, method, path, takes_files in benchmark_endpoints():
        if takes_files:
            upload = write("new.txt", OUTPUTS["poor"][::-1])
            with upload.open("rb") as first, upload.open("rb") as second:
                response = client.post(fill(path), {"file": first, "files": second, "model": "x"})
        else:
            body = STRICT_BODIES.get(name, BODY)
            response = getattr(client, method)(
                fill(path), None if method == "get" else body, content_type="application/json"
            )
        if visible and person in ALLOWED[endpoint_needs[name]]:
            assert response.status_code in (200, 400), name
        else:
            assert response.status_code == (404 if not visible else 403 if person else 401), name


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
    change_settings(rated, public=True)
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
    change_settings(rated, public=True)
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
