import json

import pytest
from django.conf import settings
from sacrebleu import corpus_bleu

from evalhub.benchmarks import item_storage
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import change_settings, set_withdrawn
from evalhub.benchmarks.models import Benchmark, Output
from evalhub.benchmarks.storing import carry_out
from evalhub.kinds.text.add_outputs import plan_reference_system
from evalhub.kinds.text.add_references import plan_references
from evalhub.site.benchmarks.creation import plan_benchmark
from evalhub.site.demo import ITEMS
from metrics import InputError
from tests.fixtures import OUTPUTS, REFERENCES, SOURCES, leaderboard_of, make_public

OTHER = ["a quick fox", "we go home at dawn", "cats sleep all day", "snow fell on it"]


def test_the_same_upload_again_changes_nothing(toy, store, write):
    shuffled = [{"id": str(number), "output": OUTPUTS["good"][number - 1]} for number in (3, 1, 4, 2)]
    outcome = store(plan_outputs, toy, [write("good.jsonl", shuffled)])
    assert (outcome.stored, outcome.jobs, toy.systems.count()) == (False, [], 3)


def test_other_text_under_a_taken_name_is_refused_whole_or_becomes_a_version(rated, store, write):
    files = [write("fresh.txt", OTHER[::-1]), write("good.txt", OTHER)]
    before = leaderboard_of(rated)["good"]
    with pytest.raises(InputError, match=r"good\.txt.*new version"):
        store(plan_outputs, rated, files)
    assert rated.systems.count() == 3

    store(plan_outputs, rated, files, new_version=True)
    after = leaderboard_of(rated)
    for column, cell in before.items():
        assert after["good"][column] | {"rank_range": None} == cell | {"rank_range": None}
    assert after["good@v2"]["human:fluency"]["value"] is None


def test_a_failure_while_storing_leaves_nothing(empty_benchmark, store, write, monkeypatch):
    real = item_storage.insert_rows

    def disk_fills_up(*arguments):
        if Output.objects.exists():
            raise OSError
        real(*arguments)

    monkeypatch.setattr(item_storage, "insert_rows", disk_fills_up)
    with pytest.raises(OSError):
        store(plan_outputs, empty_benchmark, [write(f"{name}.txt", lines) for name, lines in OUTPUTS.items()])
    assert not empty_benchmark.systems.exists()


def test_an_upload_that_another_overtakes_is_planned_again(empty_benchmark, store, write):
    files, rivals = [write("good.txt", OUTPUTS["good"])], [Benchmark.objects.get()]

    def overtaken():
        plan = plan_outputs(empty_benchmark, files)
        if rivals:
            store(plan_outputs, rivals.pop(), files)
        return plan

    assert not carry_out(empty_benchmark, overtaken).stored
    assert empty_benchmark.systems.count() == 1


@pytest.mark.parametrize("replace", [False, True])
def test_new_references_rescore_the_systems_and_keep_the_ratings(rated, store, write, replace):
    before = leaderboard_of(rated)["fair"]
    store(plan_references, rated, [write("refB.txt", OTHER)], replace=replace)
    after = leaderboard_of(rated)["fair"]
    expected = corpus_bleu(OUTPUTS["fair"], [OTHER] if replace else [REFERENCES, OTHER]).score
    assert after["bleu"]["value"] == pytest.approx(expected)
    assert after["bleu"]["signature"] != before["bleu"]["signature"]
    assert after["human:fluency"] == before["human:fluency"]
    assert rated.reference_versions.get(number=1).rows.get(position=0).texts == REFERENCES[:1]


def test_old_scores_leave_the_column_as_soon_as_the_references_change(toy, write):
    carry_out(toy, lambda: plan_references(toy, [write("refB.txt", OTHER)]))
    assert leaderboard_of(toy)["fair"]["bleu"]["value"] is None


def test_a_reference_set_is_not_overwritten_unasked(toy, store, write):
    with pytest.raises(InputError, match="replace"):
        store(plan_references, toy, [write("refA.txt", OTHER)])
    assert not store(plan_references, toy, [write("copy.txt", REFERENCES)]).stored


def test_a_benchmark_with_no_references_gains_their_metrics_with_them(store, write):
    benchmark = store(plan_benchmark, "open", sources=write("prompts.txt", OTHER)).benchmark
    store(plan_outputs, benchmark, [write("good.txt", OUTPUTS["good"])])
    assert "bleu" not in leaderboard_of(benchmark)["good"]
    assert leaderboard_of(benchmark)["good"]["distinct1"]["value"] == pytest.approx(100 * 18 / 19)
    store(plan_references, benchmark, [write("refA.txt", REFERENCES)])
    assert leaderboard_of(benchmark)["good"]["bleu"]["value"] > 0


def test_a_reference_that_stands_as_a_system_is_not_scored_against_itself(toy, store):
    store(plan_reference_system, toy, "refA")
    cells = leaderboard_of(toy)["refA"]
    assert (cells["bleu"]["value"], cells["length"]["value"]) == (None, 5.25)


def test_an_item_with_no_reference_is_named_and_left_out(store, write):
    outcome = store(plan_benchmark, "gappy", refs=[write("refA.txt", [REFERENCES[0], "", *REFERENCES[2:]])])
    assert "1 item (2)" in outcome.plan.warnings[0]
    store(plan_outputs, outcome.benchmark, [write("good.txt", OUTPUTS["good"])])
    counts = {name: cell["n"] for name, cell in leaderboard_of(outcome.benchmark)["good"].items()}
    assert counts == dict.fromkeys(["bleu", "chrf", "ter", "rouge1", "rouge2", "rougeL"], 3) | {"length": 4}


def test_shifted_outputs_are_pointed_out_before_they_are_stored(store, write):
    benchmark = store(plan_benchmark, "demo", items=ITEMS).benchmark
    sources = [json.loads(line)["source"] + " ok" for line in ITEMS.read_text().splitlines()]
    plan = plan_outputs(benchmark, [write("right.txt", sources), write("slid.txt", [*sources[:9], *sources[10:], ""])])
    assert [warning.split(":")[0] for warning in plan.warnings] == ["slid looks shifted"]


def test_changing_the_language_rescores(toy, run_jobs):
    change_settings(toy, language="zh-CN")
    run_jobs()
    cell = leaderboard_of(toy)["good"]["bleu"]
    assert "tok:zh" in cell["signature"] and cell["value"] > 0


def test_a_withdrawn_system_leaves_the_ranks_and_can_come_back(toy):
    before, best = leaderboard_of(toy), toy.systems.get(name="good").pk
    set_withdrawn(toy, best, True)
    assert {name: cells["bleu"]["rank"] for name, cells in leaderboard_of(toy).items()} == {"fair": 1, "poor": 2}
    set_withdrawn(toy, best, False)
    assert leaderboard_of(toy) == before


@pytest.mark.parametrize("name", ["TOY", "a/b", "..", "", "a b"])
def test_a_name_that_is_taken_or_unfit_for_an_address_is_refused(toy, store, write, name):
    with pytest.raises(InputError, match="name"):
        store(plan_benchmark, name, refs=[write("refA.txt", REFERENCES)])


def test_the_page_stores_only_what_its_own_user_confirms(empty_benchmark, client_of, write):
    member, url = client_of("member"), "/b/toy/add/outputs/"
    with write("good.txt", OUTPUTS["good"]).open("rb") as file:
        stage = member.post(url, {"files": [file]}).context["stage"]
    client_of("owner").post(url, {"stage": stage})
    member.post("/b/toy/add/scores/", {"stage": stage})
    assert not empty_benchmark.systems.exists()
    for _ in range(2):
        assert member.post(url, {"stage": stage}).url == "/b/toy/"
    assert [system.name for system in empty_benchmark.systems.all()] == ["good"]
    assert not (settings.HOME / "uploads" / stage.hex).exists()


def test_the_page_names_a_bad_file(empty_benchmark, client_of, write):
    with write("short.txt", ["one line"]).open("rb") as file:
        response = client_of("member").post("/b/toy/add/outputs/", {"files": [file]})
    (error,) = response.context["form"].non_field_errors()
    assert "short.txt" in error and str(settings.HOME) not in error


def test_the_api_previews_stores_and_scores(client_of, write, run_jobs):
    client = client_of("outsider")

    def post(path, field, file, **options):
        with file.open("rb") as opened:
            return client.post(f"/api/benchmarks{path}", {field: [opened], **options}).json()

    assert post("", "refs", write("refA.txt", REFERENCES), name="mine", metrics="bleu", settings=["bleu.order=2"])[
        "stored"
    ]
    outputs = write("good.txt", OUTPUTS["good"])
    preview = post("/mine/outputs", "files", outputs, dry_run=True)
    assert (preview["stored"], preview["preview"][0]["System"]) == (False, "good")
    assert "detail" in post("/mine/outputs", "files", outputs, dryrun=True)
    (job,) = post("/mine/outputs", "files", outputs)["jobs"]
    run_jobs()
    assert client.get(f"/api/benchmarks/mine/jobs/{job['id']}").json()["state"] == "done"
    assert "order:2" in client.get("/api/benchmarks/mine/leaderboard").json()["systems"]["good"]["bleu"]["signature"]
    assert "short.txt" in post("/mine/outputs", "files", write("short.txt", ["one"]))["detail"]
    assert client_of(None).post("/api/benchmarks", {"name": "theirs"}).status_code == 401


def test_a_body_past_the_limit_is_refused_unread(client):
    response = client.post("/api/benchmarks", CONTENT_LENGTH=str(600 * 10**6))
    assert (response.status_code, response.json()["detail"]) == (413, "An upload may hold 500 MB at most.")


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        (["id,output", "1,a", "2,b", "3,c"], "looks like a header"),
        (SOURCES, "are the items' sources"),
        (REFERENCES, "are references"),
    ],
)
def test_a_file_that_is_likely_a_mistake_gets_a_warning(empty_benchmark, write, lines, warning):
    (said,) = plan_outputs(empty_benchmark, [write("mine.txt", lines)]).warnings
    assert warning in said


def test_outputs_in_a_wrong_order_are_pointed_out(store, write):
    benchmark = store(plan_benchmark, "demo", items=ITEMS).benchmark
    sources = [json.loads(line)["source"] + " ok" for line in ITEMS.read_text().splitlines()]
    plan = plan_outputs(benchmark, [write("right.txt", sources), write("sorted.txt", sorted(sources))])
    assert [warning.split(" fit ")[0] for warning in plan.warnings] == ["The texts of sorted"]


def test_outputs_that_copy_hidden_references_are_hidden_too(toy, store, write, client_of):
    store(plan_outputs, toy, [write("oracle.txt", REFERENCES)])
    make_public(toy, hide_references=True)
    assert leaderboard_of(toy)["oracle"]["bleu"]["value"] == pytest.approx(100)
    assert REFERENCES[1] not in client_of(None).get("/api/benchmarks/toy/items/2").text
