"""Uploads of text that was never decoded. The texts are model-written."""

import json
import zipfile
from unicodedata import normalize

import pytest

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.texts import load_runs, stored_sets
from evalhub.exchange.archive import plan_archive, write_archive
from evalhub.kinds.text.add_outputs import plan_systems
from evalhub.kinds.text.add_references import plan_references
from evalhub.readers import ColumnMapping, SystemOutputs, UndecodedTextError
from evalhub.site.benchmarks.creation import plan_benchmark
from tests.fixtures import leaderboard_of, with_roles

PLAIN = ["die Mühle knarrt die ganze Nacht", "wir öffnen früh das grüne Tor"]
MARKED = ["die Müh@@ le kn@@ arrt die ganze Nacht", "wir öff@@ nen früh das grüne Tor"]
DECOMPOSED = [normalize("NFD", text) for text in PLAIN]
CLEAN = ColumnMapping.parse(fills=["text=clean"])
KEEP = ColumnMapping.parse(fills=["text=keep"])


@pytest.fixture
def benchmark_with(store, write, people):
    def create(references, name="mill", mapping=KEEP):
        refs = [write("ref.txt", references)]
        outcome = store(plan_benchmark, name, refs=refs, metrics=["bleu"], mapping=mapping, owner=people["owner"])
        return with_roles(outcome.benchmark, people)

    return create


def bleu_of(benchmark):
    return {name: round(row["bleu"]["value"]) for name, row in leaderboard_of(benchmark).items()}


def test_the_choice_is_previewed_and_recorded_and_can_be_repeated(benchmark_with, store, write, client_of):
    benchmark = benchmark_with(PLAIN)
    files = [write("marked.txt", MARKED), write("plain.txt", PLAIN[::-1])]
    with pytest.raises(UndecodedTextError, match=r'marked\.txt: .* item "1"'):
        store(plan_outputs, benchmark, files)
    assert not System.objects.exists()

    preview = plan_outputs(benchmark, files, mapping=CLEAN)
    assert preview.rows[0][-1] == PLAIN[0]
    assert any(f'now reads "{PLAIN[0]}"' in note for note in preview.notes)
    store(plan_outputs, benchmark, files, mapping=CLEAN)
    store(plan_outputs, benchmark, files[:1], system="kept", mapping=KEEP)
    assert bleu_of(benchmark)["marked"] == 100 > bleu_of(benchmark)["kept"]
    listed = client_of("member").get("/api/benchmarks/mill/systems").json()
    assert [(row["text_choice"], row["undecoded"]) for row in listed] == [
        ("clean", 'BPE subword marks ("@@")'),
        ("", ""),
        ("keep", 'BPE subword marks ("@@")'),
    ]
    assert System.objects.get(name="marked").text_note.endswith('("@@"). They were cleaned.')

    assert plan_outputs(benchmark, files, mapping=CLEAN).store is None
    assert plan_outputs(benchmark, files[:1], system="kept", mapping=KEEP).store is None
    assert plan_outputs(benchmark, files[:1], system="kept").store is None


@pytest.mark.parametrize("undecoded", [MARKED, DECOMPOSED])
def test_uploaded_references_are_stopped_unless_they_are_stored(benchmark_with, store, write, undecoded):
    with pytest.raises(UndecodedTextError, match='reference set "ref"'):
        benchmark_with(undecoded, mapping=ColumnMapping())
    assert not Benchmark.objects.exists()
    assert stored_sets(benchmark_with(undecoded, "cleaned", CLEAN)) == {"ref": PLAIN}

    benchmark = benchmark_with(undecoded)
    assert plan_references(benchmark, [write("ref.txt", undecoded)]).store is None
    with pytest.raises(UndecodedTextError):
        plan_references(benchmark, [write("second.txt", undecoded[::-1])])
    store(plan_references, benchmark, [write("ref.txt", undecoded)], replace=True, mapping=CLEAN)
    assert stored_sets(Benchmark.objects.get(name="mill")) == {"ref": PLAIN}


@pytest.mark.parametrize("undecoded", [MARKED, DECOMPOSED])
def test_outputs_that_match_the_stored_references_keep_their_score(benchmark_with, store, write, undecoded):
    benchmark = benchmark_with(undecoded)
    store(plan_outputs, benchmark, [write("same.txt", undecoded)])
    store(plan_outputs, benchmark, [write("ended.txt", [f"{text}</s>" for text in undecoded])], mapping=CLEAN)
    assert bleu_of(benchmark) == {"same": 100, "ended": 100}


def test_plain_outputs_meet_undecoded_stored_references(benchmark_with, store, write):
    files = [write("out.txt", PLAIN)]
    assert any("never decoded" in warning for warning in plan_outputs(benchmark_with(MARKED), files).warnings)
    benchmark = benchmark_with(DECOMPOSED, "decomposed")
    with pytest.raises(UndecodedTextError, match="Unicode form"):
        plan_outputs(benchmark, files)
    store(plan_outputs, benchmark, files, mapping=CLEAN)
    assert bleu_of(benchmark) == {"out": 100}
    assert benchmark.systems.get().undecoded == "another Unicode form"


def test_a_submitter_is_told_the_same_whatever_the_references(benchmark_with, write, people):
    def answer(benchmark, texts, mapping):
        try:
            plan = plan_outputs(benchmark, [write("out.txt", texts)], submitter=people["submitter"], mapping=mapping)
        except UndecodedTextError as error:
            return str(error)
        return plan.rows, plan.notes, plan.warnings

    styles = [PLAIN, MARKED, DECOMPOSED]
    benchmarks = [benchmark_with(references, f"task{number}") for number, references in enumerate(styles)]
    for texts in styles:
        for mapping in (ColumnMapping(), CLEAN, KEEP):
            first, *others = (answer(benchmark, texts, mapping) for benchmark in benchmarks)
            assert others == [first, first]
            assert isinstance(first, str) == (texts != PLAIN and mapping.text is None)


def test_a_generators_outputs_are_never_stopped(benchmark_with, store):
    store(plan_systems, benchmark_with(PLAIN), [SystemOutputs("run", "the run", {"": list(MARKED)})])
    assert load_runs(System.objects.get(), 2) == [MARKED]


def test_an_archive_keeps_the_choice_and_an_older_one_has_none(benchmark_with, store, write, tmp_path):
    benchmark = benchmark_with(PLAIN)
    store(plan_outputs, benchmark, [write("out.txt", MARKED)], mapping=KEEP)
    with (tmp_path / "new.zip").open("wb") as file:
        write_archive(benchmark, file)
    with zipfile.ZipFile(tmp_path / "new.zip") as new, zipfile.ZipFile(tmp_path / "old.zip", "w") as old:
        for member in new.namelist():
            content = new.read(member)
            if member == "systems.jsonl":
                row = json.loads(content)
                del row["undecoded"], row["text_choice"]
                content = json.dumps(row)
            old.writestr(member, content)
    for name, choice in (("new", "keep"), ("old", "")):
        assert plan_archive(tmp_path / f"{name}.zip", name=name).store().systems.get().text_choice == choice
