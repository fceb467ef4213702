"""Every address of the site, and who may use it."""

import re

from django.urls import URLResolver, get_resolver
from django.utils import timezone

from evalhub.site.api import api

PAGES = {
    "viewer": "leaderboard correlations items item agreement head-to-head comparison ngrams trade-off history search "
    "combination powered paper snapshot graphs drawing output-scores",
    "submitter": "add-outputs",
    "member": "add-scores add-ratings jobs cancel-job retry-job metrics add-column rescore "
    "campaigns new-campaign campaign add-preferences pool export-answers take-snapshot change-combination export "
    "runs new-run playground run trainings training trajectory edit-column correct-score edit-pool edit-criterion "
    "edit-run delete-run edit-model delete-model delete-combination",
    "owner": "add-references settings systems withdraw-system members remove-member delete-column merge-pool "
    "revoke-invitation task delete-benchmark delete-system edit-system reveal rename-benchmark delete-snapshot "
    "delete-pool delete-criterion add-fields fields edit-field delete-field add-reference-system",
}
ENDPOINTS = {
    "viewer": "GET, GET/systems, GET/columns, GET/leaderboard, GET/correlations, GET/items, GET/items/{number}, "
    "GET/agreement, GET/head-to-head, GET/comparison, GET/ngrams, GET/trade-off, GET/history, GET/search, "
    "GET/combination, GET/powered, GET/paper, GET/snapshots/{key}, GET/sources, GET/graph, GET/graph/{part}, "
    "GET/output-scores",
    "submitter": "POST/outputs, GET/jobs/{job}",
    "member": "POST/scores, POST/ratings, POST/columns, POST/rescore, GET/jobs, "
    "POST/jobs/{job}/cancel, POST/jobs/{job}/retry, GET/campaigns, POST/campaigns, PATCH/campaigns/{campaign}, "
    "GET/campaigns/{campaign}, GET/campaigns/{campaign}/methods, POST/campaign-estimates, POST/preferences, GET/pools, "
    "PATCH/pools/{pool}, GET/pools/{pool}/raters, PATCH/pools/{pool}/raters/{rater}, GET/pools/{pool}/answers, "
    "POST/snapshots, POST/combinations, DELETE/combinations, GET/export, POST/runs, POST/trials, GET/runs, "
    "GET/runs/{run}, GET/runs/{run}/outputs, POST/trainings, GET/trainings, GET/trainings/{training}, "
    "GET/trainings/{training}/items, POST/trajectories, GET/trajectories/{trajectory}, "
    "PATCH/columns/{column}, PUT/columns/{column}/score, PATCH/criteria/{criterion}, PATCH/runs/{run}, "
    "DELETE/runs/{run}, PATCH/trainings/{training}, DELETE/trainings/{training}, GET/fields",
    "owner": "PATCH, POST/references, POST/reference-systems, PATCH/systems/{system}, DELETE/columns/{column}, "
    "POST/pool-merges, GET/members, PUT/members/{username}, DELETE/members/{username}, POST/invitations, "
    "POST/invitations/revoke, DELETE, DELETE/systems/{system}, PUT/name, DELETE/snapshots/{key}, "
    "DELETE/pools/{pool}, DELETE/campaigns/{campaign}, DELETE/criteria/{criterion}, "
    "POST/fields, PATCH/fields/{field}, DELETE/fields/{field}",
}
# What a graph benchmark has. Only it has the first two of each.
GRAPH_PAGES = (
    "graphs drawing leaderboard head-to-head trade-off history snapshot take-snapshot add-outputs jobs cancel-job "
    "retry-job runs new-run run export settings systems withdraw-system members remove-member task delete-benchmark "
    "delete-system revoke-invitation edit-system rename-benchmark delete-snapshot edit-run delete-run paper"
)
GRAPH_ENDPOINTS = (
    "GET/graph, GET/graph/{part}, GET, GET/systems, GET/leaderboard, GET/head-to-head, GET/trade-off, GET/history, "
    "GET/snapshots/{key}, POST/snapshots, POST/outputs, GET/jobs, GET/jobs/{job}, POST/jobs/{job}/cancel, "
    "POST/jobs/{job}/retry, GET/export, POST/runs, GET/runs, GET/runs/{run}, GET/runs/{run}/outputs, PATCH, "
    "PATCH/systems/{system}, POST/invitations/revoke, "
    "GET/members, PUT/members/{username}, DELETE/members/{username}, POST/invitations, DELETE, "
    "DELETE/systems/{system}, PUT/name, DELETE/snapshots/{key}, PATCH/runs/{run}, DELETE/runs/{run}, GET/paper"
)
# Outside any benchmark. Those that take a secret, or name a suite, have tests of their own.
OTHERS = {
    "anyone": "home login logout health join reset rate rate-sync rate-practice suite, GET/api/benchmarks, "
    "GET/api/metrics, GET/api/generators, GET/api/suites, GET/api/suites/{suite}, DELETE/api/suites/{suite}, "
    "PATCH/api/suites/{suite}",
    "account": "account password revoke-token new-suite rename-suite delete-suite, PUT/api/suites/{suite}",
    "creator": "new-benchmark new-benchmark-of-kind, POST/api/benchmarks",
    "administrator": "server, GET/api/server/prometheus",
}
PEOPLE = [None, "outsider", "rater", "submitter", "member", "owner", "administrator"]
ALLOWED = {
    "viewer": PEOPLE,
    "anyone": PEOPLE,
    "account": PEOPLE[1:],
    "submitter": PEOPLE[3:],
    "member": PEOPLE[4:],
    "owner": PEOPLE[5:],
    "administrator": PEOPLE[6:],
    "creator": ["outsider", *PEOPLE[4:]],
}
NEEDS = {
    name: need
    for table in (PAGES, ENDPOINTS, OTHERS)
    for need, names in table.items()
    for name in re.split(",? ", names)
}
# One body that passes every endpoint's validation, so that each gets as far as its check.
BODY = {"metric": "chrf", "name": "x", "pool": "x", "standardised": False, "excluded": False}
BODY |= {
    "into": None,
    "withdrawn": False,
    "role": "member",
    "generator": "none",
    "model": "x",
    "first": "x",
    "link": "x",
    "benchmarks": [],
}
STRICT_BODIES = {"POST/reference-systems": {"set": "x"}, "PATCH/campaigns/{campaign}": {}}
STRICT_BODIES |= {"POST/campaigns": {"name": "x"}, "POST/campaign-estimates": {"name": "y"}}
STRICT_BODIES |= {f"PATCH/{things}": {} for things in ("systems/{system}", "columns/{column}", "pools/{pool}")}
STRICT_BODIES |= {"PATCH/criteria/{criterion}": {}, "PUT/columns/{column}/score": {"system": "x", "score": 1}}
STRICT_BODIES |= {
    name: {"name": "/"} for name in ("PUT/name", "PATCH/trainings/{training}", "PATCH/api/suites/{suite}")
}
STRICT_BODIES |= {"PATCH": {}, "POST/combinations": {}}
STRICT_BODIES |= {"POST/columns": {"metric": "chrf"}, "POST/trajectories": {"model": "x", "first": "x"}}
STRICT_BODIES |= {name: {"generator": "none"} for name in ("POST/runs", "POST/trials")}
STRICT_BODIES["PATCH/runs/{run}"] = {"name": "x"}
STRICT_BODIES["PATCH/fields/{field}"] = {"name": "x"}


def pages(patterns=None):
    for pattern in patterns or get_resolver().url_patterns:
        if not isinstance(pattern, URLResolver):
            yield pattern.name, "/" + str(pattern.pattern)
        elif pattern.app_name != "ninja":
            yield from pages(pattern.url_patterns)


def endpoints():
    """Those that delete come last."""
    found = []
    for path, operations in api.get_openapi_schema()["paths"].items():
        for method, operation in operations.items():
            kinds = operation.get("requestBody", {}).get("content", {})
            found.append((method.upper() + path.rpartition("{name}")[2], method, path, "multipart/form-data" in kinds))
    return sorted(found, key=lambda endpoint: endpoint[1] == "delete")


def filler(benchmark):
    """What fills an address's blanks with things that exist."""
    from annotation.campaigns.lifecycle import change_campaign, create_campaign
    from annotation.design import Design
    from evalhub.reports.snapshots import freeze
    from tests.fixtures import report_of

    values = {"name": benchmark.name, "metric": "chrf", "username": "outsider", "rater": "rater-1", "part": "training"}
    values |= {"job": benchmark.jobs.filter(kind="score").first().pk, "system": benchmark.systems.first().pk}
    snapshot = freeze(report_of(benchmark, "leaderboard"))
    values |= {"key": snapshot.key, "snapshot": snapshot.pk}
    run = {"generator": "cell", "version": 1, "settings": {"task": "plain"}, "pins": {}, "seed": 0, "item_count": 1}
    values["run"] = benchmark.runs.create(name="x", **run).pk
    if benchmark.kind == "text":
        change_campaign(campaign := create_campaign(benchmark, Design(name="pilot")), state="closed")
        values |= {"campaign": campaign.pk, "column": benchmark.columns.last().pk, "pool": benchmark.pools.first().pk}
        values["training"] = benchmark.trainings.create(
            name="x", kind="ilm", settings={"held_out": 0.1}, documents=[]
        ).pk
        values["model"] = values["training"]
        rated = {"name": "spare", "low": 1, "high": 5, "first_rated": timezone.now()}
        values["criterion"] = benchmark.pools.create(name="spare").criteria.create(**rated).pk
        fit = {"criterion": "x", "terms": [], "intercept": 0, "higher_is_better": True}
        values["combination"] = benchmark.combinations.create(**fit).pk
        values["trajectory"] = benchmark.trajectories.create(model="x", texts=[], job=benchmark.jobs.first()).pk
    return lambda path: re.sub(r"[<{](?:\w+:)?(\w+)[>}]", lambda match: str(values.get(match[1], 1)), path)
