import json
import re
from datetime import timedelta
from io import BytesIO

import pytest
import sacrebleu
from django.utils import timezone

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import change_settings
from evalhub.benchmarks.forms import TaskForm
from evalhub.benchmarks.splits import private_items
from evalhub.kinds.graph.models import Network
from evalhub.kinds.text.add_outputs import plan_reference_system
from evalhub.scoring.add_scores import plan_scores
from evalhub.scoring.columns import add_column
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.errors import InputError
from tests.evalhub.accounts.addresses import endpoints, filler, pages
from tests.fixtures import with_roles
from tests.mock_endpoint import KEY, completion

REFERENCES = [f"the MARKER{at} sat on mat number {at} today" for at in range(12)]
OUTPUTS = [f"the cat sat on mat number {at}" + " today" * (at % 3) for at in range(12)]


@pytest.fixture
def task(store, write, people):
    items = [
        {"source": f"s {at}", "reference": text, "split": "test" if at > 4 else "dev", "note": "MARKER"}
        for at, text in enumerate(REFERENCES)
    ]
    benchmark = store(
        plan_benchmark, "task", items=write("items.jsonl", items), metrics=["bleu"], owner=people["owner"]
    ).benchmark
    change_settings(benchmark, private_items="split=test", quota=2)
    return with_roles(benchmark, people)


def submit(client, system, lines=OUTPUTS, **form):
    (file := BytesIO("\n".join(lines).encode())).name = "out.txt"
    return client.post("/api/benchmarks/task/outputs", {"files": file, "system": system, **form})


def test_a_submitter_sees_the_public_score_until_the_private_one_is_revealed(task, client_of, run_jobs):
    submitter, member = client_of("submitter"), client_of("member")
    submit(submitter, "mine"), run_jobs()

    def bleu(client, query=""):
        return client.get(f"/api/benchmarks/task/leaderboard{query}").json()["systems"]["mine"]["bleu"]["value"]

    public, private, whole = (
        pytest.approx(sacrebleu.corpus_bleu(OUTPUTS[part], [REFERENCES[part]]).score)
        for part in (slice(5), slice(5, None), slice(None))
    )
    assert (bleu(submitter), bleu(member), bleu(member, "?split=private"), bleu(submitter)) == (
        public,
        whole,
        private,
        public,
    )
    key = member.post("/api/benchmarks/task/snapshots").json()["key"]
    for path, status in {"leaderboard?split=private": 400, "history?split=all": 400, f"snapshots/{key}": 404}.items():
        assert submitter.get(f"/api/benchmarks/task/{path}").status_code == status
    change_settings(task, revealed=True)
    assert (bleu(submitter), bleu(member), bleu(submitter, "?split=public")) == (private, private, public)
    assert "have been revealed" in submit(submitter, "late").text
    assert 'name="files"' not in submitter.get("/b/task/add/outputs/").text
    assert b"7 private items alone" in member.get("/api/benchmarks/task/leaderboard?format=tex").getvalue()


def private_now(task):
    task.refresh_from_db()
    return private_items(task, task.private_items).tolist()


def test_the_split_cannot_change_under_submitters(task, client_of):
    change_settings(task, private_items="50%")
    submit(client_of("submitter"), "mine")
    drawn = private_now(task)
    for rule in ("", "60%"):
        with pytest.raises(InputError, match="Reveal the final scores first"):
            change_settings(task, private_items=rule)
    for field in ("split", "note", ""):
        change_settings(task, document_field=field)
        assert (private_now(task), task.document_field) == (drawn, field)


def test_a_reveal_is_undone_only_by_asking_for_that(task, client_of):
    owner = client_of("owner")
    deadline = timezone.now().replace(year=2100, hour=23, minute=59, second=59, microsecond=0)
    change_settings(task, document_field="split", private_items="50%", deadline=deadline)
    submit(client_of("submitter"), "mine")
    form = {"private_items": "50%", "quota": 3, "deadline": f"{deadline:%Y-%m-%dT%H:%M:%S}"}
    assert f'value="{form["deadline"]}"' in owner.get("/b/task/settings/task/").text
    change_settings(task, revealed=True)
    drawn = private_now(task)

    assert owner.post("/b/task/settings/", {"document_field": ""}).status_code == 302
    assert owner.post("/b/task/settings/task/", form).status_code == 302
    assert "have been revealed" in owner.post("/b/task/settings/task/", form | {"private_items": ""}).text
    assert (private_now(task), task.revealed, task.document_field) == (drawn, True, "")
    assert (task.quota, task.deadline) == (3, deadline)
    assert "have been revealed" in submit(client_of("submitter"), "late").text

    assert "have been revealed" in owner.post("/b/task/settings/task/reveal/", {"revealed": "on"}).text
    undo = {"private_items": "25%"}
    preview = owner.post("/b/task/settings/task/reveal/", undo).context["correction"]
    assert "Submissions open again, within the deadline and the quota." in preview.lines
    assert private_now(task) == drawn and task.revealed
    owner.post("/b/task/settings/task/reveal/", undo | {"confirmation": preview.confirmation})
    assert (sum(private_now(task)), task.revealed) == (3, False)


def test_only_members_and_its_own_team_learn_who_submitted_a_system(task, client_of, people, store, write):
    task.memberships.create(user=people["outsider"], role="submitter")
    submit(client_of("submitter"), "mine"), submit(client_of("outsider"), "theirs", OUTPUTS[::-1])

    def known(person):
        return client_of(person).get("/api/benchmarks/task/leaderboard").json()["submitters"]

    assert known("member") == {"mine": "submitter", "theirs": "outsider"} and known("submitter") == {
        "mine": "submitter"
    }
    assert "outsider" not in readable_by(client_of("submitter"), filler(task), ["format=md"]).replace("/outsider/", "")
    assert "1 submission left" in client_of("submitter").get("/b/task/").text


def test_peoples_scores_come_with_the_private_ones(task, client_of, store, write):
    from annotation.imports.ratings import plan_ratings

    store(plan_outputs, task, [write("a.txt", OUTPUTS)])
    store(plan_ratings, task, write("r.csv", ["id,system,rater,criterion,score", "1,a,r,fluency,3", "2,a,r,fluency,4"]))
    client = client_of("submitter")
    assert "revealed with the private ones" in client.get("/b/task/correlation/").text
    change_settings(task, revealed=True)
    assert "fluency" in client.get("/b/task/correlation/").text and "under the split" in client.get("/b/task/").text


def test_a_day_alone_is_a_deadline_at_its_end():
    given = {"2030-06-30": "2030-06-30 23:59:59", "2030-06-30 00:00": "2030-06-30 00:00:00"}
    assert {text: f"{TaskForm().fields['deadline'].clean(text):%F %T}" for text in given} == given


def test_an_unused_link_can_be_revoked(task, client_of):
    owner = client_of("owner")
    first, second, third = (
        owner.post("/api/benchmarks/task/invitations", {"role": "owner"}, "application/json").json()["link"]
        for _ in range(3)
    )
    assert owner.post("/api/benchmarks/task/invitations/revoke", {"link": first}, "application/json").status_code == 200
    owner.post(re.search(r"/b/task/\S+/invitations/\d+/", owner.get("/b/task/settings/members/").text)[0])
    assert [client_of(None).get(link).status_code for link in (first, second, third)] == [404, 404, 200]


def readable_by(client, fill, queries):
    paths = [path for _, path in pages()] + [path for _, method, path, _ in endpoints() if method == "get"]
    responses = (
        client.get(f"{fill(path)}?{query}")
        for path in paths
        for query in (queries if "name" in path else [""])
        if "logout" not in path
    )
    return "".join(
        response.getvalue().decode(errors="replace")
        for response in responses
        if response.status_code in (200, 400, 403, 404)
    )


def test_nothing_that_a_submitter_can_reach_holds_a_reference_a_key_or_a_private_score(
    task, client_of, store, write, endpoint, run_jobs
):
    from annotation.imports.ratings import plan_ratings

    endpoint.answer = lambda prompt: completion(f"It should say MARKER, by {KEY}. Score: 4")
    store(plan_outputs, task, [write("a.txt", OUTPUTS), write("near.txt", [text + " x" for text in REFERENCES])])
    store(plan_reference_system, task, task.current_references().set_names[0])
    store(plan_scores, task, write("whole.csv", ["system,metric,score", "a,whole,987.654"]))
    ratings = [f"{item},{system},r,fluency,{1 + item % 5}" for item in range(1, 13) for system in ("a", "near")]
    store(plan_ratings, task, write("ratings.csv", ["id,system,rater,criterion,score", *ratings]))
    add_column(task, "judge", {"endpoint": "lab"}), run_jobs()
    task.jobs.update(error=f"MARKER {KEY}", log="MARKER", step="MARKER")
    fill, client = filler(task), client_of("submitter")
    queries = [
        "",
        "column=bleu&a=a&b=near&q=sat&level=pooled&metric=bleu",
        "split=private&format=csv",
        "by=note&field=note&format=jsonl",
    ]
    members = readable_by(client_of("member"), fill, queries[:1])
    assert "MARKER0" in members and "It should say" in members and "987.654" in members

    replies = [
        submit(client, "copy", REFERENCES, dry_run=True),
        submit(client, "shifted", REFERENCES[1:] + REFERENCES[:1], dry_run=True),
    ]
    assert [reply.json()["warnings"] for reply in replies] == [[], []]
    seen = readable_by(client, fill, queries) + submit(client, "short", OUTPUTS[:3]).text
    assert not [secret for secret in ("marker", KEY.lower(), "987.654", task.split_key) if secret in seen.lower()]


def test_nothing_that_a_submitter_can_reach_changes_with_the_test_edges(graph_benchmark, client_of):
    """A node's name must be shown, so no marker can stand for an edge. Stored scores aside, they play no part."""
    fill, client = filler(graph_benchmark), client_of("submitter")

    def seen():
        return re.sub(
            r'name="csrfmiddlewaretoken" value="\w+"',
            "",
            readable_by(client, fill, ["", "part=validation", "part=test"]),
        )

    before = seen()
    Network.objects.update(hidden=b"")
    assert seen() == before and "training" in before


def test_the_quota_the_deadline_and_other_peoples_names(task, client_of, store, write):
    store(plan_outputs, task, [write("baseline.txt", OUTPUTS)])
    client = client_of("submitter")
    assert "someone else's" in submit(client, "Baseline", new_version=True).text
    assert "every item" in submit(client, "mine", partial=True).text
    assert "1 submission left" in submit(client, "mine").text
    assert submit(client, "mine", OUTPUTS[::-1], new_version=True).json()["stored"]
    assert not submit(client, "mine").json()["stored"]
    task.systems.update(withdrawn=True)
    assert "have 0 left" in submit(client, "third").text
    change_settings(task, quota=None, deadline=timezone.now() - timedelta(seconds=1))
    assert "Submissions closed" in submit(client, "late").text
    assert submit(client_of("member"), "late").json()["stored"]
    sources = client.get("/api/benchmarks/task/sources").getvalue().splitlines()
    assert json.loads(sources[0]) == {"id": "1", "source": "s 0"}
    assert client.get("/b/task/items/?format=txt").getvalue().startswith(b"s 0\ns 1\n")


def test_a_random_split_keeps_documents_whole_and_a_useless_rule_is_refused(task):
    assert private_items(task, "75%").sum() == 9
    change_settings(task, document_field="split", private_items="50%")
    assert private_items(task, "50%").tolist() in ([False] * 5 + [True] * 7, [True] * 5 + [False] * 7)
    for rule, message in {"split=none": "no item", "note=MARKER": "every item", "half": "such as 70%"}.items():
        with pytest.raises(InputError, match=message):
            change_settings(task, private_items=rule)
    task.refresh_from_db()
    assert task.private_items == "50%"


def test_an_organisers_version_under_a_teams_name_leaves_it_theirs(task, client_of, people):
    task.memberships.create(user=people["outsider"], role="submitter")
    submit(client_of("submitter"), "mine")
    assert submit(client_of("owner"), "mine", OUTPUTS[::-1], new_version=True).json()["stored"]
    assert submit(client_of("submitter"), "mine", REFERENCES, new_version=True).json()["stored"]
    assert "someone else's" in submit(client_of("outsider"), "mine", OUTPUTS[1:] + OUTPUTS[:1], new_version=True).text


def test_a_teams_description_is_for_the_organisers(task, client_of, people):
    task.memberships.create(user=people["outsider"], role="submitter")
    change_settings(task, public=True)
    reply = submit(client_of("submitter"), "mine", description="our recipe")
    assert "Only you and the organisers read its description" in reply.text
    fill = filler(task)
    for person, reads in {"submitter": True, "member": True, "outsider": False, None: False}.items():
        assert ("our recipe" in readable_by(client_of(person), fill, ["", "format=csv"])) == reads


def test_signing_out_never_shows_more_than_a_submitter_sees(task, client_of):
    def anyone_reads_references():
        return "MARKER0" in client_of(None).get("/b/task/items/1/").text

    change_settings(task, private_items="", quota=None, public=True)
    assert not anyone_reads_references()
    submit(client_of("submitter"), "mine")
    task.memberships.filter(role="submitter").delete()
    assert not anyone_reads_references()
    task.systems.all().delete()
    assert anyone_reads_references()


def test_a_link_grants_no_more_than_its_maker_still_could(task, client_of, people):
    def invite(person, role):
        return client_of(person).post("/api/benchmarks/task/invitations", {"role": role}, "application/json").json()

    def role_of(person):
        return task.memberships.filter(user=people[person]).values_list("role", flat=True).first()

    client_of("member").post(invite("owner", "owner")["link"])
    assert role_of("member") == "owner"
    kept, stale = invite("member", "rater")["link"], invite("owner", "owner")["link"]
    client_of("member").delete("/api/benchmarks/task/members/owner")
    assert client_of("owner").post(stale).status_code == 404 and role_of("owner") is None
    client_of("member").put("/api/benchmarks/task/members/owner", {"role": "owner"}, "application/json")
    assert client_of("outsider").post(stale).status_code == 404
    assert client_of("submitter").post(kept).status_code == 302 and role_of("submitter") == "submitter"
