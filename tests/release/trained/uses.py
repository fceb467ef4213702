"""One use or more of each model, by its name in models.toml."""

import unicodedata

from generators import Item
from generators.recipe import Recipe
from metrics import score

TEXTS = [
    "The baker opened the shop. We bought warm bread. The day ended well.",
    "  hey the cook lost my keys lol ",
    "Zoë's café — 東京, №5!\nA second  line follows. It is short.",
    "",
    "The pilot found a map. " * 40,
    # Tokenizers differ on such characters.
    unicodedata.normalize("NFD", "café 한국어") + " ΣΟΦΟΣ ﬁne\u00a0 ½ ① in 1999, a\x85b </s> end",
]
REFERENCES = [f"The cook sold a coat. {text[:20]}" for text in TEXTS]
SOURCES = [Item("hey the baker sold a cake lol"), Item("The  pilot found the café's map.")]
GAPS = [Item(fields={"left": "The baker sold a cake.", "right": "The nurse found a coat."})]

# The metric and its options.
SCORINGS = {
    "classifier": ("classifier", {"model": "classifier", "label": "formal"}),
    "regressor": ("classifier", {"model": "regressor"}),
    "guiding-classifier": ("formality", {"model": "guiding-classifier"}),
    "time-control": ("bridge_coherence", {"model": "time-control"}),
    "document-lm": ("perplexity", {"model": "document-lm"}),
    # These are not trained. They stand for published models, each with another kind of tokenizer.
    "bert": ("bertscore", {"model": "bert", "layer": 1}),
    "cased-bert": ("bertscore", {"model": "cased-bert", "layer": 1}),
    "roberta": ("bertscore", {"model": "roberta", "layer": 1}),
    "xlm-roberta": ("bertscore", {"model": "xlm-roberta", "layer": 1}),
    "t5": ("wsim", {"model": "t5", "against": "references"}),
    "bleurt-word-pieces": ("bleurt", {"model": "bleurt-word-pieces"}),
    "bleurt-sentence-pieces": ("bleurt", {"model": "bleurt-sentence-pieces"}),
    "digits": ("perplexity", {"model": "digits"}),
}

_PLAIN = {"task": "plain", "model": "gpt2", "prompt": "{source}", "max_tokens": 8}
_FORMAL = _PLAIN | {"task": "formality"}
_GUIDED = {"constraints": "classifier", "classifier.model": "guiding-classifier", "steps": 3, "samples": 2}
_STORY = _PLAIN | {"task": "abductive", "prompt": "{left}"}
_REVERSED = {"steps": 3, "length": 4, "right_to_left": 0.1, "reverse_model": "reverse-lm"}
_STRAP = {"model": "inverse-paraphraser", "paraphrase_model": "paraphraser", "top_p": 0.9}
_DOCUMENT = {"task": "document", "max_tokens": 40}

# The generator, its items and its settings.
RUNS = {
    "guiding-classifier": ("mucoco", SOURCES, _FORMAL | _GUIDED),
    "discriminator": ("fudge", SOURCES, _FORMAL | {"constraints": "", "discriminator_model": "discriminator"}),
    "reverse-lm": ("cold", GAPS, _STORY | _REVERSED),
    "paraphraser": ("beam", SOURCES, _PLAIN | {"model": "paraphraser"}),
    "inverse-paraphraser": ("strap", SOURCES, _PLAIN | _STRAP),
    "time-control": ("time-control", [Item(), Item()], _DOCUMENT | {"model": "time-control"}),
    "document-lm": ("document-lm", [Item(), Item()], _DOCUMENT | {"model": "document-lm"}),
    "ilm": ("ilm", GAPS, {"task": "infilling", "max_tokens": 20, "model": "ilm"}),
}


def folders_policy(models):
    """The text of a models.toml that names each folder in `models`."""
    return "[folders]\n" + "".join(f"{folder.name} = '{folder}'\n" for folder in models.iterdir())


def scored(name):
    metric, options = SCORINGS[name]
    results = score({"system": TEXTS}, REFERENCES, [metric], options={metric: options}, language="en")
    scores = results["system"][metric]
    return {
        "signature": scores.signature,
        "flags": {flag: sorted(items) for flag, items in scores.remarks.flags.items()},
        "figures": [scores.value, *scores.per_item.tolist()],
    }


def generated(name):
    generator, items, settings = RUNS[name]
    recipe = Recipe(generator, settings)
    pins = recipe.resolve_models()
    recipe.load()
    problems = {str(number): recipe.make_problem(item, str(number)) for number, item in enumerate(items)}
    written = dict(recipe.write_all(problems, seed=1))
    results = [written[key] for key in problems]
    losses = [verdict["loss"] for result in results for verdict in result.constraints.values()]
    curves = [point for result in results for curve in result.curves.values() for point in curve]
    return {
        "pins": pins,
        "version": recipe.generator.version,
        "outputs": [result.text for result in results],
        "figures": losses + curves,
    }
