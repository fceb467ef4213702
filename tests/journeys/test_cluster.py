"""Several hosts with no disk in common."""

import json

from generators import Item, generate
from tests import faults
from tests.cluster import cluster
from tests.services import Instance, wait_for
from tests.tiny_models import TEXTS, long_settings, tiny_language_model
from tests.toy_documents import rows


def test_workers_share_jobs_and_models_and_survive_each_fault_and_the_instance_moves(tmp_path, write):
    training = long_settings("document-lm", decoder_epochs=1)
    policy = faults.policy() + f'decoder = "{training["decoder_model"]}"\n'
    with cluster(tmp_path, policy, heartbeat=0.7) as site:
        for name in faults.WORKERS:
            site.start_worker(name)
        faults.survive(site, len(faults.FAULTS), seed=0, pause=1.5)

        sources = TEXTS[:48]
        site.api(
            "POST",
            "benchmarks",
            data={"name": "c", "metrics": "length"},
            files={"sources": ("s.txt", "\n".join(sources))},
        )
        settings = {"task": "plain", "max_tokens": 20}
        site.api("POST", "benchmarks/c/runs", json={"generator": "beam", "settings": settings | {"model": "writer"}})
        holders = "SELECT DISTINCT holder FROM jobs_piece WHERE holder != ''"
        wait_for(lambda: len(site.query(holders)) == 2, 60)
        site.wait_until_idle()
        alone = generate(list(map(Item, sources)), "beam", settings | {"model": tiny_language_model("gpt2")})
        shared = site.query("SELECT text FROM generation_generated ORDER BY run_id DESC, position LIMIT 48")
        assert [text for (text,) in shared] == [each.text.replace("\0", "") for each in alone]

        options = [f"{key}={value}" for key, value in (training | {"decoder_model": "decoder"}).items()]
        documents = {"file": ("d.jsonl", "\n".join(map(json.dumps, rows())))}
        site.api(
            "POST",
            "benchmarks/c/trainings",
            data={"model": "own", "kind": "document-lm", "set": options},
            files=documents,
        )
        site.wait_until_idle()
        site.stop(site.query("SELECT place FROM jobs_job WHERE kind = 'train'")[0][0])
        body = {
            "generator": "document-lm",
            "limit": 2,
            "settings": {"model": "own", "task": "document", "max_tokens": 20},
        }
        site.api("POST", "benchmarks/c/runs", json=body)
        site.wait_until_idle()
        assert list(site.client.leaderboard("c").dropna().index.sort_values()) == ["beam", "document-lm"]
        assert 'evalhub_jobs{queue="models",state="failed"} 0.0' in site.api("GET", "server/prometheus").text

        site.web.run("backup", "--out", tmp_path / "all.zip")
        (moved := Instance(tmp_path / "moved")).run("restore", tmp_path / "all.zip")
        assert moved.json("leaderboard", "b") == site.api("GET", "benchmarks/b/leaderboard").json()
        assert "not empty" in moved.run("restore", tmp_path / "all.zip", fails=True).stderr
