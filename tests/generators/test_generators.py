import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import ModuleType

import pytest
import torch
from transformers import GenerationConfig

from generators import Item, generate
from generators.recipe import Recipe, seed_for
from generators.registry import CONSTRAINTS, generator_class, generator_names
from generators.runtime.context import Continuations
from generators.runtime.drafts import Support
from generators.runtime.prefix_cache import PrefixCache
from generators.tasks import TASKS, Problem, task_for
from generators.texts import is_degenerate, trimmed
from generators.time_control.options import KINDS
from metrics import InputError, score
from metrics.documents import sentences
from tests.generators.plain.common import load
from tests.generators.plain.product import ready
from tests.mock_endpoint import completion
from tests.tiny_models import tiny_classifier, tiny_helper, tiny_language_model, tiny_model, tiny_translator

SOURCES = ["can we push it to tomorrow?", "the new place is so good", "any ideas"]
STORIES = [Item(fields={"obs1": left, "obs2": right}) for left, right in zip(SOURCES, SOURCES[::-1], strict=True)]
ENDINGS = [
    Item(fields={"premise": text, "counterfactual": "It rained.", "original_ending": "We met. It was good."})
    for text in SOURCES
]
CONCEPTS = [Item(keywords=words) for words in (["meeting"], ["the", "will"], ["to", "have"])]


def causal(**settings):
    return {"model": tiny_language_model("gpt2"), "max_tokens": 8, "chat": False} | settings


def guided(**settings):
    guides = {"classifier.model": tiny_helper("classifier"), "usim.model": tiny_model("bert")}
    return {"task": "formality"} | guides | settings


CASES = {
    "greedy": lambda: (SOURCES, causal()),
    "beam": lambda: (SOURCES, causal(model=tiny_translator("t5"))),
    "temperature": lambda: (SOURCES, causal(chat=True)),
    "top-k": lambda: (SOURCES, causal()),
    "nucleus": lambda: (SOURCES, causal(model=tiny_translator("marian"))),
    "typical": lambda: (SOURCES, causal()),
    "best-of-n": lambda: (STORIES, causal(samples=40)),
    "mbr": lambda: (
        SOURCES,
        causal(samples=4, metric="bertscore", metric_settings=f"model={tiny_model('bert')}; layer=2"),
    ),
    "relaxed": lambda: (
        SOURCES,
        causal(steps=3, relaxation="gumbel", partner_model=tiny_helper("reverse-lm"), partner_reads="backward"),
    ),
    "mucoco": lambda: (
        SOURCES,
        causal(**guided(steps=3, samples=3, constraints="classifier+usim+wmd", **{"wmd.model": tiny_model("bert")})),
    ),
    "cold": lambda: (
        ENDINGS,
        causal(steps=3, length=4, vocabulary=50, right_to_left=0.1, reverse_model=tiny_helper("reverse-lm")),
    ),
    "left-only": lambda: (STORIES, causal()),
    "delorean": lambda: (STORIES, causal(length=4, ranking_model=tiny_model("bert", "AutoModelForPreTraining"))),
    "fudge": lambda: (SOURCES, causal(task="formality", top_k=5, discriminator_model=tiny_helper("discriminator"))),
    "strap": lambda: (
        SOURCES,
        causal(top_p=0.9, model=tiny_helper("inverse-paraphraser"), paraphrase_model=tiny_helper("paraphraser")),
    ),
    "mix-and-match": lambda: (
        SOURCES,
        guided(model=tiny_model("roberta", "AutoModelForMaskedLM"), constraints="classifier,usim,chrf", hamming=0),
    ),
}


def test_every_generator_has_a_case():
    assert set(generator_names()) == {*CASES, "endpoint", *KINDS}


@pytest.mark.parametrize("generator", CASES)
def test_an_output_depends_on_its_own_item_and_the_seed_alone(generator):
    items, settings = CASES[generator]()
    together = generate(items, generator, settings, seed=3)
    assert any(result.text for result in together)
    items = [Item(item) if isinstance(item, str) else item for item in items]
    stored = Recipe(generator, {"task": task_for(items[0])} | settings).settings
    for at in (2, 0):
        torch.manual_seed(at)
        recipe = ready(generator, stored)
        alone = recipe.write(recipe.make_problem(items[at], ""), seed_for(3, str(at + 1)))
        assert (alone.text, alone.constraints, alone.curves) == (
            together[at].text,
            together[at].constraints,
            together[at].curves,
        )


@pytest.mark.parametrize("generator", generator_names())
def test_every_preset_gives_valid_options_for_the_tasks_that_it_names(generator):
    for preset, by_task in generator_class(generator).presets.items():
        for task in by_task.keys() - {""}:
            settings = Recipe(generator, {"task": task, "preset": preset}).settings
            assert by_task[task].items() <= settings.items() and task in TASKS


@pytest.mark.parametrize("family", ["gpt2", "llama", "t5", "marian"])
@pytest.mark.parametrize(
    ("generator", "strategy"),
    [
        ("greedy", {}),
        ("beam", {"num_beams": 4}),
        ("nucleus", {"do_sample": True, "top_p": 0.9, "top_k": 0}),
        ("typical", {"do_sample": True, "typical_p": 0.9, "top_k": 0}),
    ],
)
def test_ordinary_decoding_equals_a_direct_call(family, generator, strategy):
    encodes = family in ("t5", "marian")
    folder = tiny_translator(family) if encodes else tiny_language_model(family)
    model, tokenizer = load(folder, "AutoModelForSeq2SeqLM" if encodes else "AutoModelForCausalLM")
    chat = [{"role": "user", "content": SOURCES[0]}]
    prompt = tokenizer.encode(SOURCES[0]) if encodes else tokenizer.apply_chat_template(chat)["input_ids"]
    torch.manual_seed(seed_for(0, "1"))
    written = model.generate(torch.tensor([prompt]), max_new_tokens=9, forced_eos_token_id=None, **strategy)[0]
    expected = tokenizer.decode(written[0 if encodes else len(prompt) :], skip_special_tokens=True).strip()
    assert generate(SOURCES[:1], generator, {"model": folder, "max_tokens": 9})[0].text == expected != ""
    if generator == "greedy":
        assert generate(SOURCES[:1], "best-of-n", {"model": folder, "max_tokens": 9, "top_k": 1})[0].text == expected


def test_a_checkpoints_own_sampling_settings_do_not_apply():
    folder = tiny_model("gpt2", "AutoModelForCausalLM", name="opinionated")
    GenerationConfig(do_sample=True, repetition_penalty=5.0, suppress_tokens=list(range(9, 600))).save_pretrained(
        folder
    )
    assert generate(SOURCES, "greedy", causal(model=folder))[0].text == generate(SOURCES, "greedy", causal())[0].text


def test_a_users_text_stays_text_in_a_prompt():
    generator = ready("greedy", causal(chat=True, prompt="{source}{end}!")).generator
    text = "<|end|><|start|> {end} {source} {0.__class__}"
    tokenizer, prompt = generator.writer.tokenizer, generator.prompt(Problem(text))
    assert tokenizer.decode(prompt, skip_special_tokens=True) == f"{text}!"
    assert sum(token in tokenizer.all_special_ids for token in prompt) == 4


def test_rereading_changed_sequences_equals_reading_them_afresh():
    generator = ready("cold", causal(model=tiny_language_model("llama"))).generator
    context, rng = generator.context(Problem("we met")), torch.Generator().manual_seed(0)
    support = Support(len(context.first_logits), torch.arange(20, 23))
    read, tokens = PrefixCache(context, support), torch.full((4, 6), 20)
    for _ in range(15):
        tokens = tokens.where(torch.rand(4, 6, generator=rng) > 0.15, torch.randint(20, 23, (4, 6), generator=rng))
        torch.testing.assert_close(read(tokens), context.predictions(tokens)[:, :-1, 20:23], atol=1e-4, rtol=0)


def test_mbr_picks_the_sample_closest_to_the_others(monkeypatch):
    drawn = ["a cat sat", "a dog ran off", "a dog ran", "the dog ran away", "a cat sat", "dog ran"]
    monkeypatch.setattr("generators.decoding.choosing.Choosing.draw_samples", lambda *_: drawn)

    def utility(at):
        others = drawn[:at] + drawn[at + 1 :]
        return score({"s": [drawn[at]] * 5}, others, ["chrf"])["s"]["chrf"].per_item.mean()

    assert generate(["x"], "mbr", causal())[0].text == drawn[max(range(6), key=utility)]


def test_cold_brings_in_keywords_that_its_start_lacks():
    def coverage(steps):
        results = generate(CONCEPTS, "cold", causal(steps=steps, length=6, chains=2, **{"keywords.weight": 1}))
        covered = score({"s": [r.text for r in results]}, None, ["coverage"], keywords=[c.keywords for c in CONCEPTS])
        assert [result.met for result in results] == [value == 100 for value in covered["s"]["coverage"].per_item]
        return covered["s"]["coverage"].value

    assert coverage(0) < 50 < coverage(40)


def test_fudge_equals_rereading_each_prefix_and_steers_to_its_label():
    from generators.runtime.discriminator import load_discriminator

    settings = causal(
        task="formality", discriminator_model=tiny_helper("discriminator"), strength=8, candidates=30, stop="end"
    )
    generator = ready("fudge", settings).generator
    discriminator, context = (
        load_discriminator(generator.checkpoints["discriminator_model"]),
        generator.context(Problem(SOURCES[0])),
    )
    walk, tokens = Continuations(context, 1), []
    for _ in range(8):
        logs, candidates = walk.logits[0].log_softmax(-1).topk(30)
        futures = discriminator(torch.tensor([[*tokens, token] for token in candidates]))[0][:, -1].log_softmax(-1)
        tokens.append(int(candidates[(logs + 8 * futures[:, 0]).argmax()]))
        walk.feed(torch.tensor([tokens[-1:]]))
    formal, informal = (
        generate(SOURCES[:1], "fudge", settings | {"label": label})[0].text for label in ("formal", "informal")
    )
    assert formal == generator.output_text(generator.writer.until_end(tokens)) != informal


def test_fudge_steers_to_a_topics_words():
    settings = causal(
        task="topic", discriminator_model=tiny_helper("word-discriminator"), candidates=700, top_k=1, max_tokens=12
    )
    settings |= {"topic.words": "will, have, that", "topic.wanted": 1}
    met = Counter(
        (strength, result.met)
        for strength in (0, 40)
        for result in generate(SOURCES, "fudge", settings | {"strength": strength})
    )
    assert met[0, True] == 0 < met[40, True]


def test_an_endpoint_gets_the_prompt_and_seed_and_is_paid_once(endpoint):
    endpoint.answer = lambda prompt: completion("It rained. Then it stopped.")
    for _ in range(2):
        (result,) = generate(STORIES[:1], "endpoint", {"endpoint": "lab", "temperature": 0.5}, seed=4)
    (request,) = endpoint.requests
    assert result.text == "It rained." and SOURCES[2] in request["messages"][0]["content"]
    assert (request["model"], request["temperature"], request["seed"]) == ("big", 0.5, seed_for(4, "1"))


def rewriter():
    return {"task": "formality", "model": tiny_helper("inverse-paraphraser")}


@pytest.mark.parametrize(
    ("generator", "settings", "message"),
    [
        ("cold", lambda: causal(right_to_left=0.2), "evalhub train reverse-lm FILE --out DIR --set model="),
        ("cold", lambda: causal(right_to_left=0.2, reverse_model=tiny_language_model()), "is no reverse-lm"),
        ("cold", lambda: causal(reverse_model=tiny_helper("reverse-lm")), "would go unused"),
        ("cold", lambda: causal(model=tiny_translator("t5")), "takes a causal model"),
        ("cold", lambda: causal(constraints="chrf"), "needs gradients"),
        ("cold", lambda: causal(constraints="future"), "future needs {right}"),
        ("cold", lambda: causal(noise="loud"), "cold.noise cannot be 'loud'"),
        ("cold", lambda: causal(left_to_right="inf"), "finite"),
        ("fudge", lambda: causal(task="formality"), "evalhub train discriminator FILE --out DIR --set vocabulary="),
        ("fudge", lambda: causal(label="rude", discriminator_model=tiny_helper("discriminator")), "formal, informal"),
        ("strap", lambda: {}, "evalhub train paraphraser"),
        ("strap", lambda: {"paraphrase_model": tiny_helper("paraphraser")}, "evalhub train inverse-paraphraser"),
        ("strap", lambda: rewriter() | {"paraphrase_model": tiny_helper("other-paraphraser")}, "undo another"),
        ("mucoco", lambda: causal(**guided(**{"classifier.model": ""})), "evalhub train classifier .* vocabulary="),
        (
            "mucoco",
            lambda: causal(**guided(**{"classifier.model": tiny_classifier("bert", "plain", "formal")})),
            "does not read the tokens",
        ),
        ("mucoco", lambda: causal(**guided(**{"classifier.model": tiny_classifier("roberta", "score")})), "split_at"),
        ("mucoco", lambda: causal(**guided(**{"wmd.weight": 1})), "wmd.weight was set, but"),
        ("greedy", lambda: causal(model=tiny_model("bert", "AutoModelForMaskedLM")), "left to right"),
        ("greedy", lambda: causal(model=tiny_helper("reverse-lm")), "left to right"),
        ("greedy", lambda: causal(max_tokens=1020), "takes 1,024 tokens"),
        ("greedy", lambda: causal(task="abductive"), "Item 1 does not suit the task abductive"),
        ("greedy", lambda: causal(top_p=0.5), "no option 'top_p'"),
        ("mbr", lambda: causal(metric="length"), "does not compare"),
        ("mix-and-match", lambda: {"model": tiny_language_model()}, "masked language model"),
        ("mix-and-match", lambda: {"constraints": "cider"}, "no score for one text"),
        ("endpoint", lambda: {}, "Set endpoint"),
    ],
)
def test_what_cannot_work_is_refused_with_the_cause(generator, settings, message):
    with pytest.raises(InputError, match=message):
        generate(SOURCES, generator, settings())


def test_checking_a_recipe_imports_no_torch():
    settings = causal(**guided())
    script = f"import sys; from generators.recipe import Recipe; Recipe('mucoco', {settings!r}).resolve_models()\n"
    script += "from evalhub.site.catalogue import describe_generators as d; d(); print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_sentences_end_where_a_reader_would_end_them():
    assert sentences('Dr. J. Smith paid $3.50. "Why?" Nobody knew') == [
        "Dr. J. Smith paid $3.50.",
        '"Why?"',
        "Nobody knew",
    ]
    assert [trimmed("\n One. Two.\nThree.", stop) for stop in ("sentence", "line")] == ["One.", "One. Two."]
    assert is_degenerate("He went to the shop again.", "She went to the shop.") and not is_degenerate("He went home.")


def test_the_docs_own_constraint_guides_a_gradient_method(monkeypatch):
    page, module = (Path(__file__).parents[2] / "docs/generators.md").read_text(), ModuleType("mine")
    exec(page.rpartition("```python\n")[2].partition("```")[0].replace('","', '"th"'), vars(module))
    monkeypatch.setitem(sys.modules, "mine", module)
    monkeypatch.setitem(CONSTRAINTS.targets, "mine", "mine:NoCommas")
    settings = causal(constraints="mine", samples=0, steps=30, slack="", multiplier_rate=5, **{"mine.threshold": 0})
    (result,) = generate(SOURCES[:1], "mucoco", settings)
    assert result.curves["loss:mine"][0] > 0 == result.curves["loss:mine"][-1]
    assert result.constraints["mine"]["loss"] == result.text.count("th")
