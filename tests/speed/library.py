"""`metrics.score` against its peers: all systems, from strings to scores, checked to be equal where they should be."""

import json
from itertools import zip_longest

import bleuscore
import fast_rouge
import fastchrf
import numpy as np
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.tokenizers import tokenizer_13a, tokenizer_re, tokenizer_ter, tokenizer_zh

from evalhub.readers import read_items, read_outputs
from metrics import score
from metrics.overlap.sacre import forget_texts
from metrics.warm_up import warm_up
from tests.shared_data import DATA
from tests.speed.timing import duration, timed, times_faster

ROUGES = ["rouge1", "rouge2", "rougeL"]


def load(name):
    folder = DATA / name
    if (folder / "items.jsonl").exists():
        items, files = read_items(folder / "items.jsonl"), [folder / "outputs.jsonl"]
    else:
        items, files = read_items(refs=[folder / "refA.txt"]), sorted(folder.glob("systems/*.txt"))
    systems = {system.name: system.samples[""] for system in read_outputs(files, items.ids).systems}
    return systems, [[text for text in texts if text] for texts in items.references.texts]


def fresh(data, step=1, ascii_only=False):
    """New string objects, so that nobody profits from a hash or UTF-8 copy that an earlier run left on them."""
    forget_texts(
        tokenizer_13a.Tokenizer13a,
        tokenizer_re.TokenizerRegexp,
        tokenizer_ter.TercomTokenizer,
        tokenizer_zh.TokenizerZh,
    )
    text = json.dumps(
        [{name: outputs[::step] for name, outputs in data[0].items()}, data[1][::step]], ensure_ascii=False
    )
    return json.loads(text.encode("ascii", "replace") if ascii_only else text)


def sacrebleu(kind, **options):
    def run(systems, references):
        metric = kind(references=list(zip_longest(*references)), **options)
        return [metric.corpus_score(outputs, None).score for outputs in systems.values()]

    return run


def rouge_score(names):
    def run(systems, references):
        scorer = RougeScorer(names)
        rows = [
            [scorer.score_multi(*pair) for pair in zip(references, outputs, strict=True)]
            for outputs in systems.values()
        ]
        return [100 * np.mean([item[name].fmeasure for item in row]) for row in rows for name in names]

    return run


def run_bleuscore(systems, references):
    return [
        100 * bleuscore.compute(references, outputs, ref_len_method="closest")["bleu"] for outputs in systems.values()
    ]


def run_fastchrf(systems, references):
    # It has no corpus score, so its per-item scores are compared.
    scores = fastchrf.pairwise_chrf(list(zip(*systems.values(), strict=True)), references)
    return np.array([np.max(item, axis=1) for item in scores] if len(references[0]) > 1 else np.array(scores)[..., 0]).T


def run_rouge_rust(systems, references):
    flat = [text for texts in references for text in texts]
    outputs = [output for run in systems.values() for output, texts in zip(run, references, strict=True) for _ in texts]
    scores = fast_rouge.score_batch_flat(flat * len(systems), outputs)
    table = np.array([getattr(scores, f"{name}_fmeasure") for name in ROUGES]).reshape(3, len(systems), -1)
    starts = np.cumsum([0, *map(len, references[:-1])])
    return 100 * np.maximum.reduceat(table, starts, axis=2).mean(axis=2).T


def compare(data_name, title, names, peer_name, peer, *, step=1, ascii_only=False, per_item=False):
    data, inputs = load(data_name), []

    def renew():
        inputs[:] = fresh(data, step, ascii_only)

    options = {"rougeLsum": {"sentences": "lines"}} if "rougeLsum" in names else {}
    our_time, ours = timed(lambda: score(*inputs, names, options=options), renew)
    peer_time, theirs = timed(lambda: peer(*inputs), renew)
    values = [scores.per_item if per_item else scores.value for row in ours.values() for scores in row.values()]
    return {
        "Data": data_name + (f", every {step}th item" if step > 1 else "") + (", as ASCII" if ascii_only else ""),
        "Metric": title,
        "Peer": peer_name,
        "Peer's time": duration(peer_time),
        "Ours": duration(our_time),
        "Ratio": times_faster(peer_time, our_time),
        "Largest difference": f"{np.abs(np.ravel(values) - np.ravel(theirs)).max():.0e}",
    }


def rows():
    warm_up()
    for name, ter_step in [("wmt23-en-de", 20), ("mqm-ted-en-de", 5), ("summeval", 50)]:
        yield compare(name, "BLEU", ["bleu"], "sacrebleu", sacrebleu(BLEU, force=True))
        yield compare(name, "BLEU", ["bleu"], "bleuscore", run_bleuscore)
        yield compare(name, "chrF", ["chrf"], "sacrebleu", sacrebleu(CHRF))
        yield compare(name, "chrF", ["chrf"], "fastchrf", run_fastchrf, per_item=True)
        yield compare(name, "TER", ["ter"], "sacrebleu", sacrebleu(TER), step=ter_step)
        # Both peers drop other letters, so only ASCII text gives equal results.
        every = [*ROUGES, "rougeLsum"]
        yield compare(name, "ROUGE-1/2/L/Lsum", every, "rouge-score", rouge_score(every), step=5, ascii_only=True)
        yield compare(name, "ROUGE-1/2/L", ROUGES, "rouge-rust", run_rouge_rust, ascii_only=True)
    yield compare("wmt24-en-zh", "BLEU", ["bleu"], "sacrebleu", sacrebleu(BLEU, tokenize="zh"))
    yield compare("wmt24-en-zh", "chrF", ["chrf"], "sacrebleu", sacrebleu(CHRF))
