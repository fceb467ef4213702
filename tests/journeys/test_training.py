import pytest
from playwright.sync_api import expect

from tests.journeys.test_server import only_the_model_worker_has_torch
from tests.journeys.visitor import Visitor
from tests.services import Instance
from tests.tiny_models import DEMO, TEXTS, tiny_model

LABELLED = [{"text": text, "label": "formal" if row % 3 else "casual"} for row, text in enumerate(TEXTS[:45])]


@pytest.mark.parametrize("any_instance", ["embedded"], indirect=True)
def test_a_classifier_from_the_browser_scores_after_a_restore_elsewhere(any_instance, browser, write, tmp_path):
    evalhub = any_instance
    evalhub.run("add", "benchmark", "toy", "--items", write("items.jsonl", DEMO[:3]), "--metrics", "length")
    (evalhub.home / "models.toml").write_text(f'[folders]\nencoder = "{tiny_model("bert")}"\n')
    with evalhub.serve() as server:
        owner = Visitor(browser, server.address)
        page = owner.page
        owner.create_account(server.link)
        page.goto("/b/toy/generate/models/")
        owner.click("Classifier")
        page.fill("[name=name]", "tone")
        page.set_input_files("[name=file]", write("few.jsonl", LABELLED[:10]))
        page.select_option("[name=model]", "encoder")
        page.get_by_text("More options").click()
        page.fill("[name=epochs]", "2")
        owner.click("Start training", "button")
        expect(page.get_by_role("alert")).to_contain_text("It takes 30")
        expect(page.locator("[name=epochs]")).to_be_visible()
        owner.look("train-classifier-refused")

        page.set_input_files("[name=file]", write("labelled.jsonl", LABELLED))
        owner.click("Start training", "button")
        expect(page.locator("#live")).to_contain_text("casual, formal")
        page.get_by_text("by epoch").click()
        expect(page.get_by_text("Epoch 2")).to_be_visible()
        owner.look("trained-classifier")
        owner.audit()

        owner.click("Score with it")
        page.select_option("[name=model]", "tone")
        page.fill("[name=label]", "formal")
        with page.expect_navigation():
            page.locator("main form button").click()
        assert only_the_model_worker_has_torch(server)

    # The other host has the database, and none of the operator's models.
    evalhub.run("backup", "--out", tmp_path / "backup.zip")
    other = Instance(tmp_path / "other")
    other.run("restore", tmp_path / "backup.zip")
    other.run("add", "outputs", "toy", write("mine.txt", TEXTS[:3]))
    cell = other.json("leaderboard", "toy")["systems"]["mine"]["classifier"]
    assert cell["n"] == 3 and "tone@" in cell["signature"]
