"""The other model metrics against their authors' package or, where there is none, the loop that people write."""

import numpy as np

from metrics.neural import nli as nli_metric
from tests.speed.models import batched_loop, ours, row
from tests.speed.rated_sets import rated_set

SENTENCES = "sentence-transformers/all-mpnet-base-v2"
STATIC = "sentence-transformers/all-MiniLM-L6-v2"
LANGUAGE_MODEL = "openai-community/gpt2"
NLI = "cross-encoder/nli-deberta-v3-small"


def compared(title, data, peer_name, peer, name, **options):
    return row(title, data, peer_name, peer, ours(data, name, **options), before=lambda: None)


def similarities(data):
    import torch
    from ot import emd2
    from sentence_transformers import SentenceTransformer
    from torch.nn.functional import cosine_similarity, normalize
    from transformers import AutoModel, AutoTokenizer

    model, sources = SentenceTransformer(SENTENCES), data.sources * len(data.systems)

    def usim():
        outputs, targets = (model.encode(texts, convert_to_tensor=True) for texts in (data.outputs, data.sources))
        return cosine_similarity(outputs, targets.repeat(len(data.systems), 1)).numpy()

    yield compared("USIM", data, "sentence-transformers", usim, "usim")
    table = AutoModel.from_pretrained(STATIC).get_input_embeddings().weight.detach().double()
    tokenizer = AutoTokenizer.from_pretrained(STATIC)

    def each_pair(compare):
        def rows(text):
            return table[tokenizer(text, add_special_tokens=False)["input_ids"]]

        return lambda: [compare(rows(a), rows(b)) for a, b in zip(data.outputs, sources, strict=True)]

    wsim = each_pair(lambda a, b: float(torch.cosine_similarity(a.mean(0), b.mean(0), dim=0)))
    yield compared("WSIM", data, "one pair at a time", wsim, "wsim")
    wmd = each_pair(lambda a, b: emd2([], [], (1 - normalize(a) @ normalize(b).T).clamp(min=0).numpy()))
    yield compared("WMD", data, "POT, one pair at a time", wmd, "wmd")


def likelihoods(data):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL),
        AutoTokenizer.from_pretrained(LANGUAGE_MODEL),
    )
    pairs = list(zip(data.sources * len(data.systems), data.outputs, strict=True))

    @torch.no_grad()
    def loss(context, text):
        context, text = [tokenizer.bos_token_id, *tokenizer.encode(context)], tokenizer.encode(text)
        return float(model(torch.tensor([context + text]), labels=torch.tensor([[-100] * len(context) + text])).loss)

    def perplexities(context):
        return lambda: [np.exp(loss(context(source), output.strip())) for source, output in pairs]

    def coherence():
        return [loss("", f" {b.strip()}") - loss(f" {a.strip()}", f" {b.strip()}") for a, b in pairs]

    yield compared("Perplexity", data, "one call each", perplexities(lambda source: ""), "perplexity")
    given_source = perplexities(lambda source: source.strip() + "\n")
    yield compared("Perplexity given source", data, "one call each", given_source, "perplexity_given_source")
    yield compared("Left coherence", data, "one call each", coherence, "coherence_left")


def nli(data):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model, tokenizer = AutoModelForSequenceClassification.from_pretrained(NLI), AutoTokenizer.from_pretrained(NLI)

    def loop():
        questions = [
            (index, premise, claim)
            for index, (output, source) in enumerate(zip(data.outputs, data.sources * len(data.systems), strict=True))
            for claim, claimed in nli_metric._sentences(output).items()
            for premise in nli_metric._premises(claimed, nli_metric._sentences(source))
        ]
        owners, premises, claims = map(list, zip(*questions, strict=True))
        entailed = batched_loop(model, tokenizer, premises, claims).softmax(1)[:, model.config.label2id["entailment"]]
        return np.bincount(owners[::2], entailed.view(-1, 2).amax(1)) / np.bincount(owners[::2])

    return compared("NLI", data, "the same pairs, batches of 32", loop, "nli")


def mauve(data):
    from mauve import compute_mauve
    from mauve.utils import featurize_tokens_from_model
    from transformers import AutoModel, AutoTokenizer

    from metrics import score

    model, tokenizer = AutoModel.from_pretrained(LANGUAGE_MODEL), AutoTokenizer.from_pretrained(LANGUAGE_MODEL)

    def features(texts):
        return featurize_tokens_from_model(model, [tokenizer.encode(text, return_tensors="pt") for text in texts], 1)

    def peer():
        references = features([texts[0] for texts in data.references]).numpy()
        return [compute_mauve(references, features(outputs).numpy()).mauve for outputs in data.systems.values()]

    def run():
        scores = score(data.systems, data.references, ["mauve"], options={"mauve": {"model": LANGUAGE_MODEL}})
        return np.array([system["mauve"].value for system in scores.values()])

    run()
    return row("MAUVE", data, "mauve-text", peer, run, before=lambda: None)


def rows():
    data = rated_set("webnlg2020", slice(None, None, 18))
    yield from similarities(data)
    yield from likelihoods(data)
    yield nli(rated_set("summeval", slice(None, None, 34)))
    data = rated_set("webnlg2020", slice(None, None, 3))
    yield mauve(data._replace(systems=dict([*data.systems.items()][:3]), title="webnlg2020, 60 × 3"))
