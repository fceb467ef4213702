"""Placing a file's columns by hand: in Chromium, with and without JavaScript, in commands and through the client."""

import openpyxl
import pandas
import pytest
from playwright.sync_api import expect

from evalhub.client import Client
from tests.fixtures import OUTPUTS, REFERENCES
from tests.journeys.visitor import Visitor
from tests.services import Instance, chromium

SOUP = ["The Kiln serves soup every day.", "You can get soup at the Kiln."]
FISH = ["The Mast is a fish restaurant.", "For fresh fish go to the Mast."]


@pytest.fixture(scope="module")
def instance(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mapping")
    instance = Instance(folder / "home")
    (folder / "ref.txt").write_text("\n".join(REFERENCES) + "\n")
    instance.run("add", "benchmark", "toy", "--refs", folder / "ref.txt", "--metrics", "length")
    return instance


@pytest.fixture(scope="module")
def server(instance):
    with instance.serve("--no-demo") as server:
        yield server


@pytest.fixture(scope="module")
def preview(server):
    with chromium() as browser:
        owner = Visitor(browser, server.address)
        owner.create_account(server.link)
        signed_in = {"base_url": server.address, "storage_state": owner.page.context.storage_state()}

        def open_preview(file, *, script=True):
            context = browser.new_context(**signed_in, java_script_enabled=script)
            visitor = Visitor(browser, server.address, context=context)
            visitor.page.goto("/b/toy/add/outputs/")
            visitor.page.set_input_files("[name=files]", file)
            visitor.click("Preview", "button")
            return visitor

        yield open_preview


def sheet(path, texts, *, spare_columns):
    """In reverse order, so that only the right id gives the right outputs."""
    book = openpyxl.Workbook()
    spare = [f"Notiz {number}" for number in range(spare_columns)]
    book.active.append(["Nummer", *spare, "Antwort", "Teil"])
    for number, text in reversed(list(enumerate(texts, 1))):
        book.active.append([number, *(f"a remark on {name}" for name in spare), text, "test"])
    book.active.append([99, *spare, "only a trial", "dev"])
    book.save(path)
    return path


def stored_outputs(server, instance, system):
    token = instance.run("add", "token", "first").stdout.strip()
    return Client(server.address, token).report("toy", "search", system=system)["output"].tolist()


def test_an_unknown_spreadsheet_is_mapped_by_hand_and_the_next_one_by_itself(preview, server, instance, tmp_path):
    visitor = preview(sheet(tmp_path / "good.xlsx", OUTPUTS["good"], spare_columns=57))
    page = visitor.page
    expect(page.get_by_role("alert")).to_contain_text("good.xlsx")
    expect(page.locator("main")).not_to_contain_text("--")
    expect(page.locator("#store")).to_have_count(0)
    visitor.look("mapping-unplaced")

    page.get_by_label("Role of Antwort").scroll_into_view_if_needed()
    page.get_by_label("Role of Antwort").select_option("output")
    expect(page.locator(".placed")).to_contain_text("Antwort")
    expect(page.get_by_label("Role of Antwort")).to_be_in_viewport()
    page.get_by_label("Role of Nummer").select_option("id")
    expect(page.get_by_role("alert")).to_contain_text('"99"')
    page.get_by_text("Fill in a role, keep only some rows").click()
    page.get_by_label("Column 1", exact=True).select_option("Teil")
    page.get_by_label("Value 1", exact=True).fill("test")
    page.keyboard.press("Tab")
    expect(page.get_by_role("status")).to_contain_text("1 new system")
    visitor.look("mapping-placed")
    visitor.audit()
    visitor.click("Store", "button")
    expect(page.locator(".notice.success")).to_contain_text("Stored")
    assert stored_outputs(server, instance, "good") == OUTPUTS["good"]

    visitor = preview(sheet(tmp_path / "fair.xlsx", OUTPUTS["fair"], spare_columns=57))
    expect(visitor.page.locator("main")).to_contain_text("remembered from your last file")
    visitor.look("mapping-remembered")
    visitor.click("Store", "button")
    expect(visitor.page.locator(".notice.success")).to_contain_text("Stored")
    assert stored_outputs(server, instance, "fair") == OUTPUTS["fair"]


def test_without_javascript_a_button_or_enter_updates_the_preview(preview, server, instance, tmp_path):
    texts = [text.upper() for text in OUTPUTS["good"]]
    visitor = preview(sheet(tmp_path / "loud.xlsx", texts, spare_columns=0), script=False)
    page = visitor.page
    page.get_by_label("Role of Antwort").select_option("output")
    page.get_by_label("Role of Nummer").select_option("id")
    visitor.click("Update the preview", "button")
    page.get_by_text("Fill in a role, keep only some rows").click()
    page.get_by_label("Column 1", exact=True).select_option("Teil")
    page.get_by_label("Value 1", exact=True).fill("test")
    page.keyboard.press("Enter")
    visitor.click("Store", "button")
    expect(page.locator(".notice.success")).to_contain_text("Stored")
    assert stored_outputs(server, instance, "loud") == texts


def test_the_client_maps_a_frame(preview, server, instance):
    client = Client(server.address, instance.run("add", "token", "first").stdout.strip())
    frame = pandas.DataFrame({"nr": [4, 3, 2, 1, 9], "said": list("dcbax"), "run": [1, 1, 2, 2, 3]})
    client.upload("toy", "frame", frame, map={"id": "nr", "output": "said"}, where={"run": [1, 2]}, wait=False)
    assert stored_outputs(server, instance, "frame") == list("abcd")


def bleu(instance, *arguments):
    systems = instance.json("score", *arguments, "--metrics", "bleu")["systems"]
    return {name: round(row["bleu"]["value"], 2) for name, row in systems.items()}


def test_score_reads_references_in_groups_between_blank_lines(instance, write):
    files = [write("out.txt", [SOUP[0], FISH[1]]), "--refs", write("refs.txt", [*SOUP, "", *FISH])]
    assert "--fill layout=reference-groups" in instance.run("score", *files, fails=True).stderr
    assert bleu(instance, *files, "--fill", "layout=reference-groups") == {"out": 100}


def test_score_reads_a_row_for_each_reference(instance, write):
    rows = [f"soup,{text}" for text in SOUP] + [f"fish,{text}" for text in FISH]
    items = ["--items", write("test.csv", ["source,ref", *rows])]
    assert bleu(instance, write("inputs.txt", [SOUP[0], FISH[0]]), *items) == {"inputs": 100}
    per_row = write("rows.txt", [*SOUP, *FISH])
    assert "--fill layout=item-rows" in instance.run("score", per_row, *items, fails=True).stderr
    assert bleu(instance, per_row, *items, "--fill", "layout=item-rows") == {"rows": 100}


def test_score_reads_excels_unicode_text_and_names_systems_after_their_folders(instance, write, tmp_path):
    refs = ["--refs", write("ref.txt", [SOUP[0], FISH[0]])]
    table = tmp_path / "excel.txt"
    table.write_text(f"id\toutput\r\n1\t{SOUP[0]}\r\n2\t{FISH[0]}\r\n", encoding="utf-16")
    assert bleu(instance, table, *refs, "--map", "output=output") == {"excel": 100}
    namesakes = [write(f"{folder}/generated.txt", [SOUP[0], FISH[0]]) for folder in "ab"]
    assert bleu(instance, *namesakes, *refs) == {"a": 100, "b": 100}


def test_score_gives_each_file_its_part_of_the_mapping(instance, write):
    items = write("items.csv", ["key,gold text,split", f"x,{SOUP[0]},test", f"y,{FISH[0]},test", "z,other,dev"])
    answers = write("mine.jsonl", [{"q": "y", "reply": {"text": FISH[0]}}, {"q": "x", "reply": {"text": SOUP[0]}}])
    options = ["--items", items, "--where=split=test"]
    options += [f"--map={pair}" for pair in ("id=key", "id=q", "reference=gold text", "output=reply.text")]
    assert bleu(instance, answers, *options) == {"mine": 100}
    assert '"fold"' in instance.run("score", answers, *options, "--where=fold=1", fails=True).stderr
    assert "do not apply to graphs" in instance.run("score", answers, "--graph", items, "--map=id=q", fails=True).stderr


def test_the_add_commands_take_a_mapping(instance, write):
    table = write("all.csv", ["k,de,en,en2,said,kind,mark", "x,eins,one,a one,1,n,0.5", "y,zwei,two,a two,2,m,0.7"])
    refs = write("refs.txt", ["one", "two"])
    instance.run("add", "benchmark", "own", "--items", table, "--refs", refs, "--map=id=k", "--map=source=de")
    steps = {
        "references": (["--map=reference=en2"], "2 sets"),
        "fields": (["--map=ignore=de"], "Nothing changes"),
        "outputs": (["--map=output=said"], "1 new system"),
        "scores": (["--map=score=mark", "--fill=system=all"], "Stored"),
        "ratings": (["--map=score=mark", "--fill=system=all", "--fill=rater=Ann", "--fill=criterion=fit"], "Stored"),
    }
    for command, (options, expected) in steps.items():
        assert expected in instance.run("add", command, "own", table, "--map=id=k", *options).stdout
