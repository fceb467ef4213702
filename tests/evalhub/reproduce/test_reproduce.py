"""`evalhub reproduce`, on made-up data and with a tiny model under each hub name.

The tables are the real ones, with fewer steps, samples and seeds.
"""

import json
import random
import re
import shutil
from functools import cache
from pathlib import Path
from statistics import fmean

import pytest

from evalhub.benchmarks.models import Benchmark
from evalhub.generation.runs import start_runs
from evalhub.jobs.models import Job
from evalhub.reproduce import data, graphs, helpers, ordering, texts
from evalhub.reproduce.commands import reproduce
from evalhub.reproduce.tables import TABLES, Column
from evalhub.training.files import train
from evalhub.training.kinds import KINDS
from generators.graphs.generators import GRAPH_GENERATORS
from generators.registry import generator_class
from metrics.errors import InputError
from metrics.home import home_folder
from tests import toy_documents
from tests.fixtures import leaderboard_of
from tests.tiny_models import tiny_language_model, tiny_model
from tests.toy_graphs import communities

WORDS = ["we", "you", "it", "the", "to", "and", "have", "will", "meeting", "time", "work", "please"]
# Each replaces a larger value, wherever there is such an option.
SMALL_TRAINING = {"epochs": 1, "width": 8, "decoder_tokens": 600}
SMALL_RUN = {"max_tokens": 4, "steps": 1, "samples": 2, "chains": 1, "length": 3, "passes": 1, "sweeps": 1}
SMALL_GRAPH_RUN = {"steps": 2, "check_every": 1, "graphs": 1, "length": 6, "batch_size": 8, "walks": 200, "fits": 1}
SMALL_GRAPH_RUN |= {"width": 32, "slow_layers": 2, "dimensions": 4, "walks_per_node": 1, "window": 2}


@cache
def _seventeen_layers():
    """bert-score compares that layer of roberta-large."""
    from transformers import AutoModel

    folder = tiny_model("roberta", name="deep")
    AutoModel.from_pretrained(folder, num_hidden_layers=17).save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True)
def _tiny_models(policy):
    causal = ["openai-community/gpt2", "distilbert/distilgpt2", "google/flan-t5-small"]
    causal += ["HuggingFaceTB/SmolLM2-135M", "HuggingFaceTB/SmolLM2-360M-Instruct"]
    encoders = ["sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2"]
    encoders += ["google-bert/bert-base-uncased", "albert/albert-base-v2"]
    folders = dict.fromkeys(causal, tiny_language_model("gpt2")) | dict.fromkeys(encoders, tiny_model("bert"))
    folders["distilbert/distilroberta-base"] = tiny_model("roberta", "AutoModelForMaskedLM")
    folders["google-bert/bert-base-cased"] = tiny_model("bert", "AutoModelForPreTraining")
    folders["roberta-large"] = _seventeen_layers()
    policy("[folders]\n" + "".join(f'"{name}" = "{folder}"\n' for name, folder in folders.items()))


def shrunk(settings, small, options_type):
    limits = {option: value for option, value in small.items() if option in options_type.model_fields}
    return settings | {option: min(value, settings.get(option, value)) for option, value in limits.items()}


@pytest.fixture(autouse=True)
def _little_work(monkeypatch):
    def train_briefly(kind, file, out, settings, progress):
        return train(kind, file, out, shrunk(settings, SMALL_TRAINING, KINDS[kind].options_type), progress)

    def start_short_runs(benchmark, generator, settings, **others):
        if benchmark.kind == "graph":
            settings = shrunk(settings, SMALL_GRAPH_RUN, GRAPH_GENERATORS[generator].options_type)
        else:
            settings = shrunk(settings, SMALL_RUN, generator_class(generator).options_type)
        return start_runs(benchmark, generator, settings, **others)

    monkeypatch.setattr(helpers, "train", train_briefly)
    monkeypatch.setattr(texts, "start_runs", start_short_runs)
    monkeypatch.setattr(graphs, "start_runs", start_short_runs)
    monkeypatch.setattr("evalhub.common.home.start_django", lambda: None)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Files in the layout of the public ones, with random words."""
    rng = random.Random(0)

    def sentence():
        return " ".join(rng.choices(WORDS, k=5)).capitalize() + "."

    files = {
        "tasks/formality": [{"text": sentence(), "score": rng.choice([-2, 1, 2])} for _ in range(160)],
        "tasks/shakespeare": [
            {"source": sentence(), "reference": sentence(), "source_style": "original"} for _ in range(30)
        ],
        "webnlg2020/items": [{"references": [sentence(), sentence()]} for _ in range(10)],
        "tasks/abductive": [{"obs1": sentence(), "obs2": sentence(), "references": [sentence()]} for _ in range(60)],
        "tasks/commongen": [{"concepts": rng.sample(WORDS, 2), "references": [sentence()]} for _ in range(40)],
        "documents/stories": [{"sentences": [sentence() for _ in range(5)]} for _ in range(30)],
        f"documents/{data.CITIES}": toy_documents.rows(30),
        "documents/tickettalk_prefixes": [{"sentences": [sentence() for _ in range(7)]} for _ in range(30)],
    }
    root = tmp_path_factory.mktemp("data")
    for name, rows in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        data.write(rows, root / f"{name}.jsonl")
    (root / "graphs").mkdir()
    graph = communities(3)
    edges = ["source\ttarget", *(f"{first}\t{second}" for first, second in graph.edges)]
    (root / "graphs/cora_ml.edges.tsv").write_text("\n".join(edges))
    labels = ["node\tlabel", *(f"{node}\t{node // 20}" for node in range(graph.size))]
    (root / "graphs/cora_ml.labels.tsv").write_text("\n".join(labels))
    yield root
    shutil.rmtree(home_folder() / "reproduce", ignore_errors=True)


@pytest.fixture
def printed(db, folder, capsys):
    def run(tables):
        reproduce(folder, tables, items=2)
        return capsys.readouterr().out

    return run


def tables_in(markdown):
    """Each as its rows by their first cell, and each row as its cells by their heading."""
    tables = []
    for block in re.findall(r"(?:^\|.*\n)+", markdown, re.MULTILINE):
        header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in block.splitlines())
        tables.append({row[0]: dict(zip(header, row, strict=True)) for row in rows})
    return tables


@pytest.mark.parametrize("name", TABLES)
def test_a_table_of_texts_has_every_system_column_and_test(printed, name):
    table, output = TABLES[name], printed(name)
    benchmark = Benchmark.objects.get(name=f"{name}-test-2")
    leaderboard = leaderboard_of(benchmark)
    (rows,) = tables_in(output)
    # One more row needs no generator.
    assert rows.keys() == leaderboard.keys() > table.systems.keys()
    assert all(leaderboard[system].keys() >= table.columns.keys() for system in table.systems)
    assert all(run.outputs.count() == 2 for run in benchmark.runs.all())
    assert len(re.findall(rf"^(?:{'|'.join(table.columns)}): ", output, re.MULTILINE)) == len(table.comparisons)
    assert output.count("\nFor: ") == 2


def test_the_printed_scores_are_the_leaderboards_and_a_second_run_does_no_work(printed):
    first = printed("keywords")
    (rows,) = tables_in(first)
    for system, cells in leaderboard_of(Benchmark.objects.get()).items():
        (cell,) = (cell for heading, cell in rows[system].items() if heading.lower().startswith("perplexity"))
        assert float(cell.split()[0]) == pytest.approx(cells["perplexity"]["value"], abs=0.05)
    runs = list(Job.objects.exclude(kind="score").values_list("pk", "attempt"))
    assert printed("keywords") == first
    assert list(Job.objects.exclude(kind="score").values_list("pk", "attempt")) == runs != []


def test_a_model_that_guided_a_system_may_not_judge_it(printed, monkeypatch):
    monkeypatch.setitem(TABLES["keywords"].columns, "perplexity", Column("perplexity", {}))
    with pytest.raises(InputError, match="column perplexity also guided a system"):
        printed("keywords")


def test_the_ordering_table_gives_the_mean_over_the_seeds(printed, monkeypatch):
    monkeypatch.setattr(ordering, "SEEDS", range(2))
    (rows,) = tables_in(printed("ordering"))
    assert list(rows) == list(ordering.ENCODERS)

    def accuracy(encoder, seed):
        config = Path(home_folder(), "reproduce", f"{data.CITIES}-{encoder}-{seed}", "config.json")
        return json.loads(config.read_text())["evalhub"]["report"]["order_accuracy"]["5"]

    mean = fmean(accuracy("vae-16", seed) for seed in range(2))
    assert rows["vae-16"]["Wikisection, k = 5"].startswith(f"{mean:.1f} ± ")
    # There are too few documents for an interval, and no dialogue has turns that are ten apart.
    assert rows["raw-bert"]["Wikisection, k = 5"] == f"{accuracy('raw-bert', 0):.1f}"
    assert {row["TicketTalk, k = 10"] for row in rows.values()} == {"–"}


def test_the_graph_tables_give_the_mean_over_the_splits(printed, monkeypatch):
    monkeypatch.setattr(graphs, "GRAPHS", {"cora_ml": "Cora-ML"})
    monkeypatch.setitem(graphs.SEEDS, "test", [1, 2])
    links, structure, speed = tables_in(printed("graphs"))
    assert list(links) == list(graphs.SYSTEMS)
    splits = [leaderboard_of(benchmark) for benchmark in Benchmark.objects.all()]
    mean = fmean(split["cell"]["link_auc"]["value"] for split in splits)
    assert len(splits) == 2 and links["cell"]["Cora-ML"].startswith(f"{mean:.4f} ± ")
    assert "±" not in links["netgan"]["Cora-ML"]
    assert "cell" in structure and "adamic-adar" not in structure
    assert re.fullmatch(r"[\d.]+ s, [\d.]+", speed["flowgen"]["Cora-ML"])


def test_no_sentence_is_in_two_splits(folder):
    splits = [data.rated_sentences(folder, split) for split in ("tuning", "test", "guides", "judge")]
    found = sorted(row["text"] for rows in splits for row in rows)
    assert all(splits) and found == sorted({row["text"] for row in data.read(folder / "tasks/formality.jsonl")})


def test_an_unknown_table_and_a_missing_file_are_named(printed, tmp_path):
    with pytest.raises(InputError, match="no table 'tone'"):
        printed("keywords,tone")
    assert not Benchmark.objects.exists()
    with pytest.raises(InputError, match=r"There is no .*commongen\.jsonl"):
        reproduce(tmp_path, "keywords")
