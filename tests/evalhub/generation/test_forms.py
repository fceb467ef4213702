"""A form runs what its page shows. Each test reads the page's own HTML, and sends what a browser would."""

import pytest
from django.urls import reverse
from lxml import html

from evalhub.generation.models import Run
from evalhub.generation.runs import start_runs
from evalhub.kinds.text.generation.runs import start_trial
from evalhub.reports.options import REPORTS
from generators import Item
from generators.recipe import Recipe
from generators.registry import generator_class, generator_names
from tests.tiny_models import tiny_language_model

NEW, PLAYGROUND = "/b/toy/generate/new/", "/b/toy/generate/playground/"


class Page:
    def __init__(self, client, address):
        self.client, self.address = client, address
        self._read(client.get(address))

    def _read(self, response):
        self.response = response
        if response.status_code == 200:
            self.tree = html.fromstring(response.text)
            (form,) = self.tree.xpath("//main//form[contains(@class, 'form') or @data-choosing]")
            self.values = dict(form.form_values())
            for field in form.xpath(".//input[not(@value) and (@type='text' or @type='number')]"):
                self.values[field.name] = ""
            for area in form.xpath(".//textarea"):
                self.values[area.name] = area.text.removeprefix("\n").replace("\n", "\r\n")
            self.alerts = " ".join(self.tree.xpath("//*[@role='alert']/text()"))

    def press(self, button="run", **typed):
        self._read(self.client.post(self.address, self.values | typed | {"pressed": button}))
        return self


@pytest.fixture
def visit(client_of, policy):
    policy(f'[folders]\ntiny = "{tiny_language_model("gpt2")}"')
    client = client_of("member")
    return lambda address: Page(client, address)


def test_every_generators_form_submits_its_own_defaults(toy, visit, monkeypatch):
    sent = []
    monkeypatch.setattr("evalhub.generation.forms.start_runs", lambda *given, **_: sent.append(given[-1]) or [])
    for generator in generator_names():
        kind = generator_class(generator)
        for preset in kind.presets:
            chosen = {"task": "infilling" if kind.tasks else "counterfactual", "preset": preset}
            visit(f"{NEW}?generator={generator}&task={chosen['task']}&preset={preset}").press()
            assert Recipe(generator, sent.pop()).settings == Recipe(generator, chosen).settings


@pytest.mark.parametrize("address", [NEW, PLAYGROUND])
def test_a_generator_and_constraints_count_without_choose(toy, visit, address):
    visit(address).press(generator="nucleus", constraints="length", model="tiny", max_tokens="7", seed="3")
    run = Run.objects.get()
    assert (run.generator, run.seed) == ("nucleus", 3)
    assert (run.settings["constraints"], run.settings["max_tokens"]) == ("length", 7)


def test_a_choice_that_changes_what_was_shown_is_shown_before_it_runs(toy, visit):
    page = visit(NEW).press(task="style", model="tiny", system="mine")
    assert "Nothing has started" in page.alerts and not Run.objects.exists()
    assert page.values["max_tokens"] == "50"
    page.press()
    run = Run.objects.get()
    assert (run.name, run.settings["task"], run.settings["max_tokens"]) == ("mine", "style", 50)


def test_enter_applies_a_new_choice_and_otherwise_runs(toy, visit):
    page = visit(NEW).press("enter", constraints="length", model="tiny")
    assert "length.threshold" in page.values and not Run.objects.exists()
    page.press("enter")
    assert Run.objects.get().settings["constraints"] == "length"


def test_what_was_typed_outlasts_other_choices_and_errors_and_the_rest_follows_them(toy, visit):
    typed = {"top_p": "0.35", "prompt": "\r\nSay:\r\n{source} ", "model": "tiny", "limit": "2"}
    page = visit(f"{NEW}?generator=nucleus").press("choose", generator="beam", **typed)
    assert "top_p" not in page.values
    assert "no constraint 'lenght'" in page.press(constraints="lenght").alerts
    assert page.values["constraints"] == "lenght"
    assert "no preset 'paper'" in page.press(constraints="", preset="paper").alerts
    page.press("choose", generator="nucleus", task="style", preset="fast")
    assert page.values.items() >= (typed | {"max_tokens": "50"}).items() and not Run.objects.exists()


def test_the_playground_keeps_its_input_and_asks_for_a_new_tasks(toy, visit):
    page = visit(PLAYGROUND).press("choose", generator="beam", source="my own", model="tiny")
    assert page.values["source"] == "my own"
    assert "Nothing has started" in page.press(task="keywords").alerts
    page.press(keywords="dog, park")
    assert Run.objects.get().trial["keywords"] == ["dog", "park"]


def test_a_run_like_this_is_the_same_run(toy, visit):
    settings = {"model": "tiny", "chat": False, "prompt": "\n{source}\n", "top_p": 0.3, "task": "style"}
    settings |= {"constraints": "length,chrf", "length.threshold": 3}
    (run,) = start_runs(toy, "nucleus", settings, system="mine", limit=2, seed=7)
    page = visit(f"{NEW}?like={run.pk}")
    assert page.values["system"] == "mine"
    page.press(system="twin")
    twin = Run.objects.get(name="twin")
    assert (twin.identity, twin.item_count) == (run.identity, 2)


def test_an_option_that_may_be_unset_shows_an_earlier_runs_no(toy, visit, endpoint):
    settings = {"endpoint": "lab", "constraints": "judge", "judge.endpoint": "lab", "judge.reasoning": False}
    (run,) = start_runs(toy, "endpoint", settings | {"partial": True})
    visit(f"{NEW}?like={run.pk}").press(system="twin")
    assert Run.objects.get(name="twin").identity == run.identity


def test_a_trial_comes_back_as_it_was_typed(toy, visit):
    item = Item("it 's  late .", [], {"left": "", "right": ""})
    trial = start_trial(toy, "nucleus", {"model": "tiny", "task": "style"}, item, seed=9)
    visit(f"{PLAYGROUND}?like={trial.pk}").press()
    again = Run.objects.exclude(pk=trial.pk).get()
    assert (again.identity, again.trial) == (trial.identity, trial.trial)
    assert visit(f"{NEW}?like={trial.pk}").values["limit"] == ""


def test_a_model_that_is_not_offered_is_refused_and_not_replaced(toy, visit):
    (run,) = start_runs(toy, "greedy", {"model": tiny_language_model()}, by_operator=True)
    assert "is not allowed here" in visit(f"{NEW}?like={run.pk}").press(system="twin").alerts


@pytest.mark.parametrize("draft", ["{", '{"choice": {}}'])
def test_a_garbled_address_or_form_gets_a_page(toy, visit, draft):
    assert "no generator 'nope'" in visit(f"{NEW}?generator=nope").alerts
    assert visit(NEW).press("choose", draft=draft, generator="beam").values["generator"] == "beam"


def test_a_graphs_form_follows_its_generator_and_an_earlier_run(graph_benchmark, visit):
    page = visit("/b/towns/generate/new/").press(generator="cell", steps="9", seed="4")
    assert "Nothing has started" in page.alerts and page.values["rank"] == "9"
    page.press(rank="5")
    run = Run.objects.get()
    assert (run.generator, run.seed, run.settings["steps"], run.settings["rank"]) == ("cell", 4, 9, 5)
    visit(f"/b/towns/generate/new/?like={run.pk}").press(system="twin")
    assert Run.objects.get(name="twin").identity == run.identity


def test_the_training_form_gives_both_presets_defaults(toy, visit):
    page = visit("/b/toy/generate/models/")
    assert page.tree.xpath("//*[@name='epochs']/@placeholder") == ["20, or 100 with the preset paper"]
    assert "gpt2 with the preset paper" in page.tree.xpath("//*[@name='decoder_model']/option/text()")[0]
    assert "epochs" not in visit("/b/toy/generate/models/?kind=ilm").values


def test_each_list_of_a_report_shows_a_value_that_the_report_used(rated, client_of):
    client, lists = client_of("member"), []
    for name in REPORTS:
        page = html.fromstring(client.get(reverse(name, args=["toy"])).text)
        lists += page.xpath("//form[@data-instant]//select")
    assert lists and [each.name for each in lists if len(each.xpath("option[@selected]")) != 1] == []
