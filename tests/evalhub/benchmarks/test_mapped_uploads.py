"""Mappings on an upload's preview and in the API: what is shown, stored and remembered."""

import ast
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

import evalhub.readers
from annotation.models import Rater, Rating
from evalhub.accounts.models import RememberedMapping
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.texts import load_runs, stored_sets
from evalhub.benchmarks.uploads import choices, previews
from evalhub.common.controls import LAYOUT_CHOICES
from evalhub.readers import Layout, UndecodedTextError, UploadKind
from tests.fixtures import REFERENCES, leaderboard_of
from tests.toy_graphs import communities, edge_lines

OUTPUTS_PAGE = "/b/toy/add/outputs/"
UNKNOWN = ["nr,said,meant", "4,d,D", "3,c,C", "2,b,B", "1,a,A"]


def file(name, lines, encoding="utf-8"):
    return SimpleUploadedFile(name, "".join(f"{line}\n" for line in lines).encode(encoding))


class Page(HTMLParser):
    """A preview, whose form is sent as a browser would send it."""

    def __init__(self, client, address, data):
        super().__init__()
        self.client = client
        self.address = address
        self.values = {}
        self.names = {}
        self.buttons = set()
        self.response = client.post(address, data)
        self.text = self.response.content.decode()
        self.feed(self.text.partition("<main>")[2])

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        name = given.get("name")
        self.names[given.get("aria-label")] = name
        if tag == "button":
            self.buttons.add(given.get("value"))
        elif tag == "select":
            self._menu = self.values.setdefault(name, [])
            self._menu.append("")
        elif tag == "option" and "selected" in given:
            self._menu[-1] = given["value"]
        elif tag == "input" and (given["type"] not in ("checkbox", "radio") or "checked" in given):
            self.values.setdefault(name, []).append(given.get("value", "on" if "checked" in given else ""))

    def press(self, button, roles=None, **controls):
        data = self.values | {name.replace("__", "-"): value for name, value in controls.items()}
        data |= {self.names[f"Role of {column}"]: role for column, role in (roles or {}).items()}
        return Page(self.client, self.address, data | {"pressed": button})

    @property
    def reason(self):
        return self.response.context["preview"].reason


@pytest.fixture
def upload(empty_benchmark, client_of):
    def open_preview(*files, by="member"):
        return Page(client_of(by), OUTPUTS_PAGE, {"files": files})

    return open_preview


def stored(benchmark):
    return {system.name: "".join(load_runs(system, 4)[0]) for system in benchmark.systems.all()}


def place_and_store(upload):
    upload(file("first.csv", UNKNOWN)).press("choose", {"nr": "id", "said": "output"}).press("store")


def test_a_file_that_cannot_be_placed_lands_on_the_preview_and_cannot_be_stored(upload, empty_benchmark):
    page = upload(file("mine.csv", UNKNOWN))
    assert "menu" in page.reason and "--" not in page.reason
    assert "store" not in page.buttons
    assert "store" not in page.press("store").buttons
    assert stored(empty_benchmark) == {}


def test_only_what_was_last_previewed_is_stored(upload, empty_benchmark):
    first = upload(file("mine.csv", UNKNOWN)).press("choose", {"nr": "id", "said": "output"})
    changed = first.press("store", {"said": "", "meant": "output"})
    assert "Nothing is stored yet" in changed.text
    # The older preview is still open in another tab.
    again = first.press("store")
    renamed = again.press("store", system="other")
    assert stored(empty_benchmark) == {}
    renamed.press("store")
    assert stored(empty_benchmark) == {"other": "abcd"}


def test_a_guess_can_be_taken_back_and_a_role_filled(upload, empty_benchmark):
    page = upload(file("mine.csv", ["id,model,output", "1,w,a", "2,x,b", "3,y,c", "4,z,d"]))
    assert page.values[page.names["Role of model"]] == ["system"]
    page.press("choose", {"model": "ignore"}, files__fill__key="system", files__fill__value="all").press("store")
    assert stored(empty_benchmark) == {"all": "abcd"}


def test_choices_that_contradict_each_other_stay_on_the_page(upload):
    roles = {"nr": "id", "said": "output", "meant": "system"}
    page = upload(file("mine.csv", UNKNOWN)).press("choose", roles, files__fill__key="system", files__fill__value="x")
    assert page.reason == 'The role "system" has both a column and a text. Keep one.'
    assert "store" in page.press("choose", {"meant": ""}).buttons


def test_an_option_settles_a_refusal_without_a_second_upload(upload, empty_benchmark):
    place_and_store(upload)
    page = upload(file("first.csv", UNKNOWN)).press("choose", {"said": "", "meant": "output"})
    assert "new version" in page.reason and "--" not in page.reason
    page.press("choose", new_version="on").press("store")
    assert empty_benchmark.systems.count() == 2


def test_a_mapping_is_remembered_for_its_own_account_and_for_pages_only(upload, client_of, people, empty_benchmark):
    place_and_store(upload)
    assert "store" not in upload(file("next.csv", UNKNOWN), by="owner").buttons
    answer = client_of("member").post("/api/benchmarks/toy/outputs", {"files": file("next.csv", UNKNOWN)})
    assert answer.status_code == 400 and "--map" in answer.json()["detail"]

    page = upload(file("next.csv", ["meant,said,nr", "D,z,4", "C,y,3", "B,x,2", "A,w,1"]))
    assert "remembered" in page.text
    page.press("store")
    assert stored(empty_benchmark)["next"] == "wxyz"

    page = upload(file("third.csv", UNKNOWN)).press("forget-files")
    assert "remembered" not in page.text and "store" not in page.buttons
    assert not RememberedMapping.objects.exists()


def test_an_account_remembers_so_many_and_takes_them_with_it(people, monkeypatch):
    monkeypatch.setattr(choices, "MOST_REMEMBERED", 2)
    user = people["outsider"]
    for shape in "abac":
        choices.remember_choices(user, UploadKind.OUTPUTS, shape, choices.Choices(columns={"id": ["nr"]}))
    assert {each.shape for each in RememberedMapping.objects.all()} == {"a", "c"}
    user.delete()
    assert not RememberedMapping.objects.exists()


def test_files_of_different_shapes_get_no_menus(upload):
    plain = file("plain.txt", "abcd")
    assert "store" in upload(plain, file("table.csv", ["output", *"wxyz"])).buttons
    page = upload(file("plain.txt", "abcd"), file("mine.csv", UNKNOWN))
    assert "different columns" in page.text and "Role of" not in page.text and "store" not in page.buttons


def test_excels_unicode_text_can_be_read_as_a_table(upload, empty_benchmark):
    page = upload(file("excel.txt", [line.replace(",", "\t") for line in UNKNOWN], "utf-16"))
    page.press("choose", files__table="on").press("choose", {"nr": "id", "said": "output"}).press("store")
    assert stored(empty_benchmark) == {"excel": "abcd"}


def test_a_file_without_a_header_gets_its_columns_named(upload, empty_benchmark):
    upload(file("bare.csv", UNKNOWN[1:])).press("choose", files__header="id,output,note").press("store")
    assert stored(empty_benchmark) == {"bare": "abcd"}
    assert not RememberedMapping.objects.exists()


@pytest.mark.parametrize(
    "name", ["a=b", "<b>&", "two\nlines", " padded ", "nul\0", "half \ud800", "x" * 5000], ids=range(7)
)
def test_any_name_of_a_column_can_stand_under_a_menu(upload, empty_benchmark, name):
    page = upload(file("odd.jsonl", [json.dumps({"said": text, name: "1"}) for text in "abcd"]))
    assert "<b>&" not in page.text
    page.press("choose", {"said": "output"}).press("store")
    assert stored(empty_benchmark) == {"odd": "abcd"}


def test_a_path_has_a_menu_and_a_very_wide_file_fits_one_request(upload, empty_benchmark):
    spare = {f"note {number}": "" for number in range(1200)}
    page = upload(file("deep.jsonl", [json.dumps({"reply": [{"said": text}]} | spare) for text in "abcd"]))
    assert "Only the first 300" in page.text
    page.press("choose", {"reply.0.said": "output"}).press("store")
    assert stored(empty_benchmark) == {"deep": "abcd"}


def test_each_file_of_a_new_benchmark_has_its_own_controls(client_of):
    files = {
        "items": file("items.csv", ["key,area", "x,soup", "y,fish"]),
        "sources": file("sources.csv", ["area,deutsch", "soup,Suppe", "fish,Fisch"]),
        "refs": file("refs.txt", ["soup", "a soup", "", "fish", "a fish"]),
    }
    page = Page(client_of("owner"), "/new/", files | {"name": "menu", "task": "general"})
    page = page.press("choose", {"key": "id", "deutsch": "source"}, refs__layout="reference-groups")
    page.press("store")
    benchmark = Benchmark.objects.get()
    assert list(benchmark.items.values_list("key", "source")) == [("x", "Suppe"), ("y", "Fisch")]
    assert list(stored_sets(benchmark).values()) == [["soup", "fish"], ["a soup", "a fish"]]


def test_ratings_with_a_column_for_each_rater_are_placed_on_the_page(toy, client_of):
    lines = ["id,system,Ann,Bo", "1,good,5,4", "2,good,4,4", "1,fair,2,3", "2,fair,3,1"]
    page = Page(client_of("member"), "/b/toy/add/ratings/", {"file": file("marks.csv", lines)})
    fills = {"file__fill__key": ["criterion"], "file__fill__value": ["fluency"]}
    page = page.press("choose", {"Ann": "score", "Bo": "score"}, **fills)
    assert "--" not in page.text
    page.press("store")
    assert Rating.objects.count() == 8 and Rater.objects.count() == 2
    assert "human:fluency" in leaderboard_of(toy)["good"]


def test_preferences_take_a_mapping_in_the_api(toy, client_of):
    form = {
        "file": file("duels.csv", ["id,best", "1,good", "2,fair", "3,good"]),
        "map": "winner=best",
        "fill": ["system_a=good", "system_b=fair", "rater=Ann"],
    }
    answer = client_of("member").post("/api/benchmarks/toy/preferences", form).json()
    assert answer["stored"] and "3 " in answer["summary"]


def test_undecoded_text_becomes_a_choice_of_two(upload, monkeypatch):
    plan = previews.PendingUpload._plan

    def refuse_until_chosen(pending):
        if pending.staged.files[0].choices.mapping().text != "keep":
            raise UndecodedTextError("The lines have subword marks.")
        return plan(pending)

    monkeypatch.setattr(previews.PendingUpload, "_plan", refuse_until_chosen)
    page = upload(file("mine.txt", "abcd"))
    assert "subword marks. Choose below" in page.reason and page.text.count('type="radio"') == 2
    page = page.press("choose", undecoded="keep")
    assert page.values["undecoded"] == ["keep"] and page.press("store").response.status_code == 302


def test_a_survey_with_a_question_for_each_output_is_placed_by_a_pattern(toy, client_of):
    def open_survey(name, answers):
        lines = ["Timestamp,Email Address,1_good_fit,1_fair_fit,2_good_fit", f"2024/01/01 10:00:00,a@b.c,{answers}"]
        return Page(client_of("member"), "/b/toy/add/ratings/", {"file": file(name, lines)})

    page = open_survey("first.csv", "5,2,4")
    assert "Find columns by a pattern" in page.reason and "--" not in page.reason
    page = page.press("choose", {"1_good_fit": "score"})
    page = page.press("choose", file__pattern__key="score", file__pattern__value="{id}_{system}_{criterion}")
    # The menus show what is read, and the pattern decides that.
    page = page.press("choose", {"2_good_fit": "ignore"})
    assert page.values[page.names["Role of 2_good_fit"]] == ["score"]
    assert any('; "fit" (filled in) as criterion' in note for note in page.response.context["plan"].notes)
    page.press("store")
    assert Rating.objects.count() == 3
    assert [leaderboard_of(toy)[system]["human:fit"]["value"] for system in ("good", "fair")] == [4.5, 2]

    open_survey("second.csv", "1,3,2").press("store")
    assert Rating.objects.count() == 6


def test_patterns_pair_numbered_columns_and_a_wrong_one_stays_on_the_page(toy, client_of):
    lines = ["id,by1,fit_1,by2,fit_2", "1,good,5,fair,2", "2,fair,1,good,4"]
    page = Page(client_of("member"), "/b/toy/add/ratings/", {"file": file("marks.csv", lines)})
    page = page.press("choose", file__pattern__key="score", file__pattern__value="Q{id}")
    assert "no column fits" in page.reason and "Role of by1" in page.names
    page = page.press(
        "choose", file__pattern__key=["score", "system"], file__pattern__value=["{criterion}_{n}", "by{n}"]
    )
    page.press("store")
    assert [leaderboard_of(toy)[system]["human:fit"]["value"] for system in ("good", "fair")] == [4.5, 1.5]


def batch_results(*finish_reasons):
    rows = []
    for number, reason in enumerate(finish_reasons, 1):
        choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", "content": "text"}}
        response = {"status_code": 200, "body": {"choices": [choice]}}
        rows.append(
            json.dumps({"id": f"batch_req_{number}", "custom_id": str(number), "response": response, "error": None})
        )
    return file("batch.jsonl", rows)


def test_failed_rows_are_left_out_with_the_pages_own_option(upload):
    page = upload(batch_results("stop", "length", "stop", "stop"))
    assert '"Partial"' in page.reason and "--" not in page.reason
    assert "store" in page.press("choose", partial="on").buttons


def test_a_known_format_is_named_with_its_maker_even_if_the_file_is_refused(upload):
    assert "batch results (OpenAI)" in upload(batch_results("length")).text


@pytest.mark.parametrize(("choice", "outcome"), [("clean", "were cleaned"), ("keep", "are scored as they were")])
def test_the_leaderboard_lists_a_system_once_with_what_became_of_its_text(upload, client_of, choice, outcome):
    page = upload(file("mine.txt", [f"the light@@ house {number}" for number in range(4)]))
    page.press("choose", undecoded=choice, description="Our own.").press("store")
    systems = client_of("member").get("/b/toy/").content.decode().partition("<h2>Systems</h2>")[2]
    assert systems.count("<dt>mine</dt>") == 1
    assert "Our own." in systems and "BPE subword marks" in systems and outcome in systems


def test_a_name_that_was_given_to_one_file_is_not_remembered_for_the_next(upload, empty_benchmark):
    page = upload(file("first.csv", UNKNOWN))
    page.press("choose", {"nr": "id", "said": "output"}, files__fill__key="system", files__fill__value="one").press(
        "store"
    )
    upload(file("second.csv", [UNKNOWN[0], "1,w,", "2,x,", "3,y,", "4,z,"])).press("store")
    assert stored(empty_benchmark) == {"one": "abcd", "second": "wxyz"}

    of_columns = [("criterion", "fit"), ("rater", "{column}"), ("system", "a"), ("system", "b")]
    assert choices.Choices(fills=of_columns).for_next_file().fills == of_columns


def test_taking_cut_off_texts_is_not_remembered(upload, empty_benchmark):
    upload(batch_results("stop", "length", "stop", "stop")).press("choose", {"cut_off": "ignore"}).press("store")
    assert list(stored(empty_benchmark)) == ["batch"]
    assert "was cut off" in upload(batch_results("length", "length", "stop", "stop")).reason


def test_a_submitters_mapping_cannot_probe_the_references(upload, client_of):
    def answers(guesses):
        lines = ["reference,said", *(f"{guess},{text}" for guess, text in zip(guesses, "abcd", strict=True))]
        form = {"files": file("mine.csv", lines), "map": "output=said", "dry_run": True}
        page = upload(file("mine.csv", lines), by="submitter").press("choose", {"said": "output"})
        return client_of("submitter").post("/api/benchmarks/toy/outputs", form).json(), page.response.context["plan"]

    right, right_plan = answers(REFERENCES[::-1])
    wrong, wrong_plan = answers("wxyz")
    assert right == wrong and right["preview"][0]["First output"] == "a"
    assert right_plan.digest == wrong_plan.digest


def test_the_api_takes_a_mapping_and_keeps_the_folders_that_it_is_sent(empty_benchmark, client_of):
    files = [file("one.csv", UNKNOWN), file("two.csv", UNKNOWN)]
    body = encode_multipart(BOUNDARY, {"files": files, "map": ["id=nr", "output=said"]})
    body = body.replace(b"one.csv", b"runs/a/out.csv").replace(b"two.csv", b"../runs/b/out.csv")
    answer = client_of("member").generic("POST", "/api/benchmarks/toy/outputs", body, MULTIPART_CONTENT)
    assert answer.json()["stored"]
    assert stored(empty_benchmark) == {"a": "abcd", "b": "abcd"}
    assert not (settings.HOME / "uploads" / "runs").exists()


def test_graphs_refuse_a_mapping(graph_benchmark, client_of):
    edges = ["source,target", "001,002"]
    for address, field, more in (("/towns/outputs", "files", {}), ("", "graph", {"name": "other"})):
        form = {field: file("edges.csv", edges), "where": "source=001", **more}
        assert "do not apply to graphs" in client_of("owner").post(f"/api/benchmarks{address}", form).json()["detail"]


def test_a_graphs_preview_has_no_menus(client_of):
    form = {"name": "towns", "seed": 0, "graph": file("towns.csv", edge_lines(communities(), str))}
    page = Page(client_of("owner"), "/new/graph/", form)
    assert "Role of" not in page.text
    assert page.press("store").response.url == "/b/towns/"


def test_every_layout_has_a_label():
    assert set(LAYOUT_CHOICES) == set(Layout)


def test_no_reader_spells_a_mappings_option_into_a_message():
    """A page would show it. evalhub.common.controls names the control instead."""
    spelled = []
    for path in Path(evalhub.readers.__file__).parent.rglob("*.py"):
        tree = ast.parse(path.read_text())
        allowed = set()
        for node in ast.walk(tree):
            is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            callee = getattr(getattr(node, "func", None), "id", "")
            # A page gives `_pairs` no text that it would refuse.
            if is_docstring or callee in ("control", "option_aside", "_pairs"):
                allowed |= set(ast.walk(node))
        for node in set(ast.walk(tree)) - allowed:
            if isinstance(node, ast.Constant) and re.search(r"--(map|fill|where|partial)", str(node.value)):
                spelled.append(f"{path.name}:{node.lineno}")
    assert not spelled
