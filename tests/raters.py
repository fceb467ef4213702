"""Scripts that stand in for raters, and speak to the server as the rater's page does."""

import json
import re

import pytest
from django.test import Client


def page_settings(html):
    """What the rater's page tells its script."""
    return json.loads(re.search(r'<script id="settings" type="application/json">(.*?)</script>', html, re.DOTALL)[1])


def plain_answer(protocol, screen, merit):
    """What a rater answers who thinks that a text is worth `merit(text)`, from 1 to 5."""
    merits = [merit(text) for text in screen["texts"]]
    if protocol in ("pairwise", "ranking"):
        return {"ranks": [1 + sum(other > own for other in merits) for own in merits]}
    if protocol == "best-worst":
        worst_to_best = sorted(range(len(merits)), key=lambda index: merits[index])
        ranks = [2] * len(merits)
        ranks[worst_to_best[0]] = 3
        ranks[worst_to_best[-1]] = 1
        return {"ranks": ranks}
    if protocol == "mqm":
        return {"marks": [{"words": None, "severity": "major", "category": "Other"}] * (5 - merits[0])}
    if protocol == "likert":
        return {"score": merits[0]}
    if protocol == "esa":
        return {"score": 20 * merits[0], "marks": []}
    return {"score": 20 * merits[0]}


class ScriptedRater:
    """It opens the campaign's link with `query`, and judges each text by `merit`."""

    def __init__(self, campaign, merit=lambda text: 3, **query):
        self.client = Client()
        self.merit = merit
        # Those of the last reply.
        self.screens = []
        # The text of every reply.
        self.received = []
        self.page = self.client.get(campaign.rater_path, query)
        self.settings = page_settings(self.page.text)

    def sync(self, *submissions, **more):
        body = {"token": self.settings["token"], "submissions": submissions, **more}
        response = self.client.post(self.settings["syncUrl"], body, content_type="application/json")
        assert response.status_code == 200, response.text
        self.received.append(response.text)
        self.reply = response.json()
        self.screens = self.reply["screens"]
        return self.reply

    def submission(self, screen, merit=None, **more):
        answer = plain_answer(self.settings["protocol"], screen, merit or self.merit)
        answers = {question["name"]: answer for step in self.settings["steps"] for question in step}
        return {"id": screen["id"], "answers": answers, **more}

    def answer(self, screen, score=None, **more):
        """Returns the receipt."""
        merit = (lambda text: score) if score else self.merit
        return self.sync(self.submission(screen, merit, **more))["receipts"][0]

    def work(self, most=10**6):
        """Returns the screens that it answered."""
        self.sync()
        answered = []
        while self.screens and len(answered) < most:
            answered.append(self.screens[0])
            assert self.answer(self.screens[0])["problem"] is None
        return answered


@pytest.fixture
def open_campaign(toy):
    """Opens a campaign with these settings, and by default with no checks."""
    from annotation.campaigns.lifecycle import create_campaign
    from annotation.design import parse_design

    def create(benchmark=toy, **settings):
        return create_campaign(benchmark, parse_design({"name": "pilot", "check_every": 0} | settings))

    return create


@pytest.fixture
def wide(store, write, people):
    """40 items and 6 systems. A text names its item and its system's number, and is otherwise like the others."""
    from evalhub.benchmarks.add_outputs import plan_outputs
    from evalhub.site.benchmarks.creation import plan_benchmark

    items = [
        {"id": f"i{at}", "source": f"source {at}", "references": [f"the right text for item {at}"], "end": f"end {at}"}
        for at in range(40)
    ]
    benchmark = store(
        plan_benchmark, "wide", items=write("items.jsonl", items), metrics=["length"], owner=people["owner"]
    )
    files = [write(f"s{system}.txt", [wide_text(system, at) for at in range(40)]) for system in range(6)]
    store(plan_outputs, benchmark.benchmark, files)
    return benchmark.benchmark


def wide_text(system, item):
    return f"one two three four five {system} {item}"
