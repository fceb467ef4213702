"""A small shared task from start to end, with a move to PostgreSQL behind a TLS proxy."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from evalhub.client import Client, EvalhubError
from tests.fixtures import OUTPUTS, REFERENCES, SOURCES
from tests.journeys.visitor import Visitor
from tests.services import PASSWORD, Instance, free_port, is_listening, program, wait_for


def test_organise_submit_reveal_move_and_delete(instance, browser, write, postgres_url, tmp_path):
    with instance.serve("--no-demo") as server:
        owner, guest = Visitor(browser, server.address), Visitor(browser, server.address)
        owner.create_account(server.link)
        owner.create_benchmark(
            "task", "translation", "4 items", refs=write("ref.txt", REFERENCES), sources=write("src.txt", SOURCES)
        )
        owner.click("Settings")
        owner.click("Shared task")
        for field, value in {"deadline": "2999-06-30T23:59", "quota": "2", "private_items": "50%"}.items():
            owner.page.fill(f"[name={field}]", value)
        owner.click("Save", "button")
        owner.look("shared-task")
        owner.click("Members")
        owner.page.select_option("[name=role]", "submitter")
        owner.click("Add or invite", "button")

        owner.look("members")
        guest.create_account(owner.page.get_by_label("Invitation link").input_value(), "team")
        guest.upload_outputs(write("good.txt", OUTPUTS["good"]), "1 submission left")
        expect(guest.page.locator("#live")).not_to_contain_text("under way")
        expect(guest.page.locator(".notes")).to_contain_text("2 public items")
        guest.look("submitter-leaderboard")
        guest.click("Items")
        guest.look("submitter-items")
        guest.click("team")
        guest.page.fill("[name=name]", "script")
        guest.click("Create token", "button")
        client = Client(server.address, token := guest.page.get_by_label("Token", exact=True).input_value())
        client.upload("task", "fair", dict(zip(client.sources("task")["id"], OUTPUTS["fair"], strict=True)))
        assert list(client.leaderboard("task").index) == ["good", "fair"]
        with pytest.raises(EvalhubError, match="have 0 left"):
            client.upload("task", "poor", OUTPUTS["poor"])

        assert instance.run("invite", "task").stdout.startswith(f"{server.address}/join/")
        assert "revealed: True" in instance.run("task", "task", "--reveal").stdout
        final = client.report("task", "leaderboard")
        owner.click("Leaderboard")
        expect(owner.page.locator(".notes")).to_contain_text("2 private items")
        owner.look("final-leaderboard")
        owner.click("Server")
        expect(owner.page.locator("#live")).to_contain_text("models")
        owner.page.locator("[value=first]").click()
        owner.look("server")
        owner.audit()
        owner.page.goto("/api/docs")
        expect(owner.page.get_by_text("Get Prometheus")).to_be_visible()
        assert not owner.problems
        instance.run("backup", "--out", tmp_path / "all.zip")

    web, front = free_port(), free_port()
    team = Instance(tmp_path / "team", DATABASE_URL=postgres_url, EVALHUB_URL=f"https://localhost:{front}")
    team.run("restore", tmp_path / "all.zip")
    team.run("check", "--deploy", "--fail-level", "WARNING")
    settings = (Path(__file__).parents[2] / "deploy/Caddyfile").read_text()
    caddyfile = write(
        "Caddyfile",
        ["{\nadmin off\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1\n}", settings],
    )
    environment = {
        "EVALHUB_DOMAIN": f"localhost:{front}",
        "EVALHUB_WEB": f"127.0.0.1:{web}",
        "HOME": str(tmp_path),
        "PATH": os.environ["PATH"],
    }
    proxy = subprocess.Popen(
        [program("caddy"), "run", "--config", caddyfile], env=environment, stderr=subprocess.DEVNULL
    )
    try:
        with team.serve("--no-workers", port=web) as server:
            wait_for(lambda: is_listening(front) and list(tmp_path.rglob("localhost.crt")))
            session, site = requests.Session(), f"https://localhost:{front}"
            trusting = {"verify": str(next(tmp_path.rglob("root.crt")))}
            moved = session.get(
                f"{site}/api/benchmarks/task/leaderboard", headers={"Authorization": f"Bearer {token}"}, **trusting
            )
            assert moved.json()["systems"]["good"]["bleu"]["value"] == final["value"][0]
            assert "max-age" in moved.headers["Strict-Transport-Security"]
            assert requests.get(server.address, allow_redirects=False).headers["Location"] == f"{site}/"
            assert requests.get(f"{server.address}/health").json() == {"status": "ok"}

            owner = Visitor(browser, site, context=browser.new_context(base_url=site, ignore_https_errors=True))
            owner.page.goto("/b/task/settings/delete/")
            for field, value in {"username": "first", "password": PASSWORD}.items():
                owner.page.fill(f"[name={field}]", value)
            owner.click("Sign in", "button")
            expect(owner.page.locator("main")).to_contain_text(re.compile("2 systems.*No ratings", re.DOTALL))
            assert all(cookie["secure"] for cookie in owner.page.context.cookies())
            owner.look("delete")
            owner.click("Delete for good", "button")
            owner.create_benchmark("next", "general", "4 items", refs=write("ref.txt", REFERENCES))
    finally:
        proxy.kill()
        proxy.wait()
