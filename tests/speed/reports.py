"""The statistics against their peers, and the reports at size."""

import json
import random
import tempfile
import time
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest
from scipy import stats

from evalhub.readers import read_items, read_outputs
from metrics import score
from metrics.corpus import Corpus
from metrics.registry import create_metric
from metrics.stats import correlation
from metrics.stats.jackknife import Sample
from metrics.stats.meta import STATISTICS, Side, evaluate
from metrics.stats.resampling_tests import approximate_randomisation, paired_bootstrap
from metrics.stats.significance import paired_tests
from tests.metrics.texts import edited, random_text
from tests.services import Instance, wait_for
from tests.shared_data import DATA
from tests.speed.rated_sets import rated_set
from tests.speed.timing import duration, timed, times_faster

SYSTEMS, ITEMS = 100, 10_000
METRICS = "bleu,chrf,chrf++,ter,rouge1,rouge2,rougeL,rougeLsum,repetition,length"


def significance_rows():
    items = read_items(refs=[DATA / "wmt23-en-de" / "refA.txt"])
    read = read_outputs(sorted((DATA / "wmt23-en-de").glob("systems/*")), items.ids).systems
    # The first is the baseline. One from the middle of the field has close rivals.
    read.sort(key=lambda system: system.name != "ONLINE-A")
    systems, references = {system.name: system.samples[""] for system in read}, items.references.texts
    for name, oracle in {"bleu": BLEU, "chrf": CHRF}.items():
        aggregate = create_metric(name, {}, Corpus(references).facts).aggregate
        scoring, results = timed(lambda name=name: score(systems, references, [name]))
        arguments = np.stack([row[name].statistics for row in results.values()]), aggregate
        for title, kind, test in [
            ("bootstrap", "bs", paired_bootstrap),
            ("randomisation", "ar", approximate_randomisation),
        ]:
            scorer = {name: oracle(references=[[texts[0] for texts in references]])}
            peer, (_, found) = timed(PairedTest(list(systems.items()), scorer, None, kind))
            ours, p_values = timed(lambda test=test, arguments=arguments: test(Sample(*arguments), 0))
            theirs = [result.p_value for result in list(found.values())[1][1:]]
            yield {
                "Test": f"{name}, {title}",
                "sacrebleu": duration(peer),
                "Ours": duration(ours),
                "Ratio": times_faster(peer, ours),
                "With scoring": times_faster(peer, ours + scoring),
                "All 66 pairs": duration(timed(lambda test=test, arguments=arguments: test(Sample(*arguments)))[0]),
                "By jackknife": duration(timed(lambda arguments=arguments: paired_tests(Sample(*arguments)))[0]),
                "Largest gap in p": f"{np.abs(p_values[0, 1:] - theirs).max():.3f}",
            }


def by_scipy(metric, human):
    """Three coefficients at three levels, with each item's worked out only once."""
    rng, measures = np.random.default_rng(0), (stats.pearsonr, stats.spearmanr, stats.kendalltau)
    varied = [(x, y) for x, y in zip(metric.T, human.T, strict=True) if np.ptp(x) and np.ptp(y)]
    per_item = np.array([[measure(x, y)[0] for measure in measures] for x, y in varied])
    for _ in range(1000):
        rows, columns = (rng.integers(count, size=count) for count in metric.shape)
        x, y = metric[:, columns], human[:, columns]
        for measure in measures:
            measure(x.ravel(), y.ravel())
            measure(x.mean(axis=1)[rows], y.mean(axis=1)[rows])
        rng.choice(per_item, len(per_item)).mean(axis=0)


def correlation_rows():
    for name, criterion in {"summeval": "coherence", "mqm-ted-en-de": "mqm"}.items():
        data = rated_set(name, slice(None))
        human = data.ratings[criterion]
        metric = np.array([row["chrf"].per_item for row in score(data.systems, data.references, ["chrf"]).values()])

        def sides(both=(metric, human)):
            return [Side(scores.mean(axis=1), Sample(scores[..., None]).whole.replicates(), scores) for scores in both]

        def coefficients(sides=sides):
            x, y = sides()
            correlation.system_level(x.values, y.values, x.replicates, y.replicates)
            return correlation.pooled(x.per_item, y.per_item), correlation.item_level(x.per_item, y.per_item)

        def everything(sides=sides):
            both = sides()
            return [evaluate(level, *both, None) for level in STATISTICS]

        everything()
        peer, ours, whole = (
            timed(run)[0] for run in (lambda x=metric, y=human: by_scipy(x, y), coefficients, everything)
        )
        yield {
            "Data": data.title,
            "SciPy": duration(peer),
            "Ours": duration(ours),
            "Ratio": times_faster(peer, ours),
            "With the accuracies": duration(whole),
        }


def large_benchmark(instance, folder):
    rng = random.Random(0)
    references = [random_text(rng, 10, 35) for _ in range(ITEMS)]
    versions = [[edited(rng, text, edits) for text in references] for edits in range(8)]
    for name, lines in {"refs": references, "sources": references[::-1]}.items():
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")
    for system in range(SYSTEMS + 1):
        weights = [1 + (system / 50 - 1) * (edits - 3.5) / 5 for edits in range(8)]
        lines = (chosen[at] for at, chosen in enumerate(rng.choices(versions, weights, k=ITEMS)))
        (folder / f"s{system}.txt").write_text("\n".join(lines) + "\n")
    files = "--refs", folder / "refs.txt", "--sources", folder / "sources.txt"
    instance.run("add", "benchmark", "large", *files, "--metrics", METRICS, "--public")
    instance.run("add", "outputs", "large", *(folder / f"s{system}.txt" for system in range(SYSTEMS)))
    instance.run("shell", "--command", "User.objects.create_superuser('owner')")
    return instance.run("add", "token", "owner").stdout.strip()


def size_rows(folder=None):
    with tempfile.TemporaryDirectory() as scratch:
        instance = Instance((folder := folder or Path(scratch)) / "home")
        token = large_benchmark(instance, folder)
        with instance.serve("--no-demo") as server:
            yield from page_rows(server.address, token, folder / f"s{SYSTEMS}.txt")
            server.log = str


def page_rows(address, token, file):
    def get(path, **request):
        headers = {"Authorization": f"Bearer {token}"} | request.pop("headers", {})
        return urlopen(Request(address + path, headers=headers, **request)).read()

    get("/b/large/")
    head = f'--x\r\nContent-Disposition: form-data; name="files"; filename="{file.name}"\r\n\r\n'
    body, start = head.encode() + file.read_bytes() + b"\r\n--x--\r\n", time.perf_counter()
    reply = get("/api/benchmarks/large/outputs", data=body, headers={"Content-Type": "multipart/form-data; boundary=x"})
    job = json.loads(reply)["jobs"][0]["id"]
    wait_for(lambda: json.loads(get(f"/api/benchmarks/large/jobs/{job}"))["state"] == "done")
    scored = time.perf_counter() - start
    assert file.stem.encode() in get("/b/large/") and get("/b/large/compare/")
    yield {"Step": "Upload a system, until it is scored", "First": duration(scored), "Then": ""}
    yield {
        "Step": "Until the leaderboard and the matrix show it",
        "First": duration(time.perf_counter() - start),
        "Then": "",
    }
    time.sleep(8)
    pages = {
        "Leaderboard": "",
        "Head to head": "compare/?column=chrf",
        "Two systems": "compare/pair/?column=chrf&a=s3&b=s70",
    }
    pages |= {
        "N-grams": "compare/ngrams/",
        "Trade-off": "compare/trade-off/",
        "Search": "items/search/?q=the&system=s5",
    }
    for title, path in pages.items():
        first, then = (timed(lambda path=path: get(f"/b/large/{path}"), budget=budget)[0] for budget in (1e-9, 2))
        yield {"Step": f"{title} page", "First": duration(first), "Then": duration(then)}
