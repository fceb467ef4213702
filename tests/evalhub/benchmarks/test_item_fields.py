"""Adding, correcting, renaming and deleting the fields of stored items, and what follows them."""

import re
from dataclasses import replace

import pytest

from annotation.campaigns.lifecycle import change_campaign, create_campaign
from annotation.design import Design
from annotation.models import Campaign
from annotation.screens.content import contexts_of
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import change_settings
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.splits import private_items
from evalhub.benchmarks.texts import each_item_fields, field_names, field_values
from evalhub.exchange.archive import plan_archive, write_archive
from evalhub.generation.runs import start_runs
from evalhub.kinds.text.add_fields import plan_fields
from evalhub.kinds.text.field_corrections import plan_field_deletion, plan_field_rename
from evalhub.scoring.columns import add_column
from evalhub.scoring.corrections import plan_column_edit
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics import InputError, score
from tests.fixtures import OUTPUTS, REFERENCES, SOURCES, board_of, correct, leaderboard_of, report_of
from tests.tiny_models import tiny_language_model

DOCUMENTS = ["id,domain,doc", "1,news,a", "2,news,a", "3,talk,b", "4,talk,c"]
DOMAINS = ["news", "news", "talk", "talk"]


@pytest.fixture
def add(toy, store, write):
    def add_fields(lines, name="fields.csv", to=toy, **options):
        return store(plan_fields, to, write(name, lines), **options).plan

    return add_fields


def column_file(name, values):
    return [f"id,{name}", *(f"{item},{value}" for item, value in enumerate(values, 1))]


@pytest.mark.parametrize(
    ("name", "lines", "columns"),
    [
        ("by-id.tsv", ["id\tdomain", "4\ttalk", "1\tnews", "3\ttalk", "2\tnews"], ""),
        ("by-source.csv", ["source,domain", *(f"{SOURCES[at]},{DOMAINS[at]}" for at in (3, 0, 2, 1))], ""),
        ("by-reference.jsonl", [{"ref": REFERENCES[at], "domain": DOMAINS[at]} for at in (3, 0, 2, 1)], ""),
        ("by-order.csv", [",domain", "0,news", "1,news", "2,talk", "3,talk"], ""),
        ("no-header.txt", DOMAINS, "domain"),
        ("no-header.csv", ["4;talk", "1;news", "3;talk", "2;news"], "id,domain"),
        ("quoted.tsv", [f'"{domain}"\t' for domain in DOMAINS], "domain"),
        ("header-after-all.txt", ["domain", *DOMAINS], "domain"),
    ],
)
def test_rows_find_their_items(toy, add, name, lines, columns):
    add(lines, name, columns=columns)
    assert list(each_item_fields(toy)) == [{"domain": domain} for domain in DOMAINS]


@pytest.mark.parametrize(
    ("name", "lines", "columns", "message"),
    [
        ("f.tsv", ["news\ta"] * 4, "", "name its columns"),
        ("f.docs", ["news\ta"] * 4, "", "name its columns"),
        ("f.docs", ["news\ta"] * 4, "domain", "2 cells, but you named 1 column"),
        ("f.docs", ["news\ta", "news"], "domain,doc", "line 2: the row has 1 cell"),
        ("f.jsonl", [{"domain": "news"}] * 4, "domain", "only the columns of CSV"),
        ("f.csv", ["domain", "news"], "", "has 1 row, but the benchmark has 4 items"),
        ("f.csv", ["id,domain", "9,news"], "", 'the id "9" is not in'),
        ("f.csv", ["id,domain", "1,news", "1,talk"], "", "is repeated"),
        ("f.csv", ["id,source", "1,quelle eins"], "", "no field in it"),
    ],
)
def test_a_file_that_leaves_doubt_stores_nothing(toy, add, name, lines, columns, message):
    with pytest.raises(InputError, match=message):
        add(lines, name, columns=columns)
    assert not field_names(toy) and toy.fields_revision == 0


def test_added_documents_give_the_leaderboard_of_a_benchmark_made_with_them(toy, add, store, write):
    def for_new_documents(benchmark):
        return report_of(benchmark, "leaderboard", documents="new").document()

    without = for_new_documents(toy)
    add(DOCUMENTS)
    items = [{"source": s, "reference": r, "doc": d} for s, r, d in zip(SOURCES, REFERENCES, "aabc", strict=True)]
    twin = store(plan_benchmark, "twin", items=write("i.jsonl", items), metrics=["bleu", "ter", "length"]).benchmark
    store(plan_outputs, twin, [write(f"{name}.txt", lines) for name, lines in OUTPUTS.items()])
    assert for_new_documents(toy) == for_new_documents(twin) != without


def test_a_correction_needs_replace_and_changes_only_its_own_cells(toy, add):
    add(DOCUMENTS)
    assert not add(DOCUMENTS).changes_anything and toy.fields_revision == 1
    swapped = ["id,Domain", "1,talk", "2,news", "3,news", "4,talk"]
    with pytest.raises(InputError, match=r"differs from what is stored for 2 items.*choose to replace"):
        add(swapped)
    assert add(swapped, replace=True).rows == [["domain", "1", "news → talk"], ["domain", "3", "talk → news"]]
    assert add(["id,doc", "4,b"], replace=True).summary == "The field doc has 1 value corrected."
    assert field_values(toy, "domain") == ["talk", "news", "news", "talk"]
    assert board_of(toy).documents.tolist() == [0, 0, 1, 1] and toy.fields_revision == 3


def test_values_that_look_alike_are_pointed_out(add):
    (warning,) = add(column_file("domain", ["news", "News ", "talk", "talk"])).warnings
    assert warning.startswith("domain has both 'news' and 'News '.")


def test_ids_that_contradict_a_stored_key_correct_nothing(add):
    add(column_file("question_id", ["q1", "q2", "q3", "q4"]))
    with pytest.raises(InputError, match="columns disagree"):
        add(["id,question_id,level", "1,q2,a", "2,q1,b", "3,q3,c", "4,q4,d"], replace=True)


def test_a_field_of_a_few_late_items_is_listed_and_can_be_filled_in(add, store, write):
    long = store(plan_benchmark, "long", refs=[write("r.txt", [f"text {at}" for at in range(300)])]).benchmark
    assert add([{"id": 300, "year": 2023}], "f.jsonl", long).warnings[0].startswith("year has no value for 299 items")
    assert field_names(long) == ["year"]
    assert add(["id,year", "300,2023", "1,1999"], to=long).summary == "The field year has 1 value added."


def test_no_change_of_a_field_redraws_the_private_items(add, store, write):
    long = store(plan_benchmark, "long", refs=[write("r.txt", [f"text {at}" for at in range(60)])]).benchmark
    change_settings(long, private_items="50%")
    drawn = private_items(long, "50%").tolist()
    add(column_file("doc", [at // 3 for at in range(60)]), to=long)
    add(["id,doc", "1,7"], to=long, replace=True)
    long.refresh_from_db()
    assert long.document_field == "doc" and private_items(long, "50%").tolist() == drawn

    change_settings(long, private_items="60%")
    by_document = private_items(long, "60%").tolist()
    with pytest.raises(InputError, match="would change which they are"):
        add(column_file("doc", [at % 7 for at in range(60)]), to=long, replace=True)
    with pytest.raises(InputError, match="would change which they are"):
        correct(long, plan_field_deletion, "doc")
    correct(long, plan_field_rename, "doc", name="story")
    long.refresh_from_db()
    assert long.document_field == "story" and private_items(long, "60%").tolist() == by_document


def test_a_rule_follows_its_fields_name_and_guards_its_values(toy, add):
    add(DOCUMENTS)
    change_settings(toy, private_items="domain=talk")
    add(["id,domain", "1,social"], replace=True)
    with pytest.raises(InputError, match="would change which they are"):
        add(["id,domain", "1,talk"], replace=True)
    correct(toy, plan_field_rename, "domain", name="genre")
    toy.refresh_from_db()
    assert private_items(toy, toy.private_items).tolist() == [False, False, True, True]


def test_a_column_that_reads_a_field_follows_it(toy, add, run_jobs):
    options = {"model": tiny_language_model(), "right": "after"}

    def expected(texts):
        fields = [{"after": text} for text in texts]
        found = score(OUTPUTS, REFERENCES, ["coherence_right"], options={"coherence_right": options}, fields=fields)
        return pytest.approx(found["fair"]["coherence_right"].value, abs=1e-5)

    def value():
        run_jobs()
        return leaderboard_of(toy)["fair"]["coherence_right"]["value"]

    add(column_file("after", REFERENCES))
    add(column_file("other", SOURCES))
    add_column(toy, "coherence_right", options, by_operator=True)
    assert value() == expected(REFERENCES)
    assert "is computed again" in " ".join(add(column_file("after", OUTPUTS["good"]), replace=True).notes)
    assert value() == expected(OUTPUTS["good"]) != expected(REFERENCES).expected

    # Scores under the column's earlier options must not come back.
    column = toy.columns.get(name="coherence_right")
    correct(toy, plan_column_edit, column, options={"right": "other"})
    run_jobs()
    add(column_file("after", REFERENCES), replace=True)
    correct(toy, plan_column_edit, toy.columns.get(pk=column.pk), options={"right": "after"})
    assert value() == expected(REFERENCES)

    scores = set(toy.columns.get(pk=column.pk).scores().values_list("pk"))
    correct(toy, plan_field_rename, "after", name="next")
    assert value() == expected(REFERENCES) and set(toy.columns.get(pk=column.pk).scores().values_list("pk")) == scores
    column.jobs.update(state="running")
    with pytest.raises(InputError, match="is being scored"):
        add(["id,next", "1,other words"], replace=True)
    assert "The column coherence_right, which reads it." in correct(toy, plan_field_deletion, "next")
    assert field_names(toy) == ["other"] and not toy.columns.filter(pk=column.pk).exists()


def test_a_later_run_does_not_reuse_outputs_for_other_inputs(toy, add, run_jobs):
    def start(name):
        settings = {"model": tiny_language_model("gpt2"), "max_tokens": 4, "task": "continuation"}
        return start_runs(toy, "nucleus", settings, system=name, by_operator=True)[0]

    add(column_file("prefix", SOURCES))
    first = start("first")
    with pytest.raises(InputError, match="is under way"):
        add(column_file("prefix", REFERENCES), replace=True)
    run_jobs()
    first.outputs.update(text="for the old prefix")
    add(column_file("prefix", REFERENCES), replace=True)
    second = start("second")
    run_jobs()
    assert second.outputs.exclude(text="for the old prefix").count() == 4


def test_a_campaign_goes_on_showing_a_renamed_field(toy, add):
    add(column_file("right", REFERENCES))
    campaign = create_campaign(toy, Design(name="pilot", criteria=["right_coherence"]))
    correct(toy, plan_field_rename, "right", name="after")
    assert contexts_of(toy.pk, Campaign.objects.get().design, [1])[1]["right"] == REFERENCES[1]
    with pytest.raises(InputError, match="Close the campaign first"):
        correct(toy, plan_field_deletion, "after")
    change_campaign(campaign, state="closed")
    assert "keeps its ratings" in correct(toy, plan_field_deletion, "after")[-1]
    with pytest.raises(InputError, match="the items have no such text"):
        change_campaign(Campaign.objects.get(), state="open")


def test_an_archive_holds_added_fields(toy, add, store, tmp_path):
    add(DOCUMENTS)
    with (tmp_path / "toy.zip").open("wb") as file:
        write_archive(toy, file)
    copy = store(lambda name: plan_archive(tmp_path / "toy.zip", name=name), "copy").benchmark
    assert (field_values(copy, "domain"), copy.document_field) == (DOMAINS, "doc")


def test_the_pages_and_endpoints_add_rename_and_delete(toy, client_of, write):
    client, api = client_of("owner"), "/api/benchmarks/toy/fields"
    preview = client.post("/b/toy/add/fields/", {"file": write("f.csv", DOCUMENTS).open("rb")})
    assert not field_names(toy)
    client.post("/b/toy/add/fields/", {"stage": preview.context["stage"]})
    assert client.post(api, {"file": write("f.txt", "abcd").open("rb"), "columns": "a/b"}).json()["stored"]
    assert client.patch(f"{api}/domain", {"name": "DOC"}, content_type="application/json").status_code == 400
    renamed = client.patch(f"{api}/a/b", {"name": "c&d"}, content_type="application/json").json()
    assert renamed == [{"name": name, "items_covered": 4} for name in ("c&d", "doc", "domain")]

    address = re.search(r'href="([^"]+/delete/\?field[^"]+)', client.get("/b/toy/settings/fields/").text)[1]
    client.post(address, {"confirmation": client.get(address).context["correction"].confirmation})
    client.delete(f"{api}/doc?confirmation={client.delete(f'{api}/doc').json()['confirmation']}")
    assert field_names(toy) == ["domain"] and board_of(toy).access.benchmark.document_field == ""


def test_a_preview_no_longer_holds_once_it_would_say_more_of_what_goes():
    shown = Plan("The field doc is added.", None)
    assert replace(shown, notes=["An unfinished run loses its outputs."]).digest != shown.digest
