import json

import pytest
from playwright.sync_api import expect

from tests.journeys.test_server import only_the_model_worker_has_torch
from tests.journeys.visitor import Visitor
from tests.tiny_models import long_settings
from tests.toy_documents import documents, rows


@pytest.mark.parametrize("any_instance", ["embedded"], indirect=True)
def test_train_cancel_resume_generate_and_draw_in_the_browser(any_instance, browser, write):
    evalhub, settings = any_instance, long_settings("time-control", decoder_epochs=20)
    items = write("items.jsonl", [{"reference": each.text} for each in documents(86)[80:]])
    evalhub.run("add", "benchmark", "toy", "--items", items, "--metrics", "section_order,section_lengths")
    folders = {option: settings.pop(option) for option in ("model", "decoder_model")}
    (evalhub.home / "models.toml").write_text("[folders]\n" + "".join(f'{k} = "{v}"\n' for k, v in folders.items()))
    with evalhub.serve() as server:
        owner = Visitor(browser, server.address)
        page = owner.page
        owner.create_account(server.link)
        page.goto("/b/toy/generate/")
        owner.click("Train")
        page.fill("[name=name]", "towns")
        page.set_input_files("[name=file]", write("documents.jsonl", rows()))
        for summary in page.locator("summary").all():
            summary.click()
        for option in folders:
            page.select_option(f"[name={option}]", option)
        for option, value in settings.items():
            page.fill(f"[name={option}]", str(value))
        owner.look("train")
        owner.audit()
        owner.click("Start training", "button")
        expect(page.locator(".job")).to_contain_text("Decoder: epoch")
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator(".job")).to_contain_text("cancelled")
        owner.look("training-cancelled")
        page.get_by_role("button", name="Retry").click()
        expect(page.locator("#live")).to_contain_text("Order, 5 apart")
        expect(page.locator(".plot")).to_have_count(2)
        owner.look("trained")
        owner.audit()

        owner.click("Generate with it")
        owner.click("Generate and score", "button")
        expect(page.locator(".job")).to_have_count(0)
        owner.click("time-control")
        expect(page.locator(".output")).to_have_count(6)
        page.get_by_role("link", name="Its trajectory").first.click()
        page.fill("[name=second]", documents()[0].text)
        owner.click("Draw", "button")
        expect(page.locator(".plot")).to_have_count(5)
        owner.look("trajectory")
        owner.audit()
        owner.click("Leaderboard")
        expect(page.locator(".board")).to_contain_text("Section order")
        assert only_the_model_worker_has_torch(server)


def test_the_commands_go_from_documents_to_a_leaderboard(instance, write, tmp_path):
    file, model = write("documents.jsonl", rows()), tmp_path / "model"
    settings = long_settings("time-control", epochs=3, decoder_epochs=1)
    options = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    report = instance.json("train", "time-control", file, "--out", model, *options)
    assert report["order_accuracy"].keys() == {"5", "10"} and report["order_accuracy"]["5"] > 50

    items = instance.run("held-out", file, "--model", model, "--task", "infilling").stdout.splitlines()
    texts = {"{left}\n{reference}\n{right}".format_map(json.loads(item)) for item in items}
    assert len(texts) == report["examples"]["held_out"] and texts < {each.text for each in documents()}
    other = write("other.jsonl", rows(79))
    assert "was not trained on" in instance.run("held-out", other, "--model", model, fails=True).stderr

    instance.run("add", "benchmark", "gaps", "--items", write("items.jsonl", items), "--metrics", "bleu")
    instance.run("generate", "gaps", "--generator", "time-control", "--set", f"model={model}")
    assert instance.json("leaderboard", "gaps")["systems"]["time-control"]["bleu"]["n"] == len(items)

    text, picture = write("one.txt", [documents()[0].text]), tmp_path / "path.png"
    (drawn,) = instance.json("trajectory", text, "--model", model, "--out", picture)["documents"]
    assert drawn["sentences"] == documents()[0].lines() and picture.read_bytes().startswith(b"\x89PNG")
