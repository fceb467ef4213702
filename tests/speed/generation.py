"""The gradient and energy decoders against their plain transcriptions, and every default preset's time."""

import json
import statistics
import time

from evalhub.reproduce import data
from evalhub.reproduce.helpers import with_helpers
from generators import Item, generate
from generators.tasks import GPT2, TASKS, Problem
from metrics.home import home_folder
from tests.generators.plain import product
from tests.generators.plain.cold import cold
from tests.generators.plain.common import load
from tests.generators.plain.mix_and_match import mix_and_match
from tests.generators.plain.mucoco import mucoco
from tests.shared_data import DATA
from tests.speed.timing import duration, times_faster

REWRITE = Problem(source="i don't pay attention to that stuff.")


def helped(settings):
    """The helpers are those of `evalhub reproduce`, trained now if they are not there."""
    (folder := home_folder() / "reproduce").mkdir(exist_ok=True)
    return with_helpers(settings, DATA, folder)


def once(action, *arguments):
    start = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - start, result


def warmed(generator, settings, brief, plain, ours, problem):
    """Both sides have loaded their models and run a step."""
    recipe = product.ready(generator, helped(settings | brief))
    plain(recipe.settings, problem), ours(recipe, problem)
    recipe = product.ready(generator, helped(settings))
    return once(plain, recipe.settings, problem), once(ours, recipe, problem)


def row(method, described, plain, ours, agreement):
    times = {"Plain": duration(plain), "Ours": duration(ours), "Ratio": times_faster(plain, ours)}
    return {"Method": method, "Settings": described} | times | {"Agreement": agreement}


def cold_row(title, noise):
    problem = TASKS["abductive"].make_problem(Item(fields=data.observations(DATA, "judge")[0]))
    settings = {"task": "abductive", "preset": "paper", "reverse_model": "@story-reverse-lm", "steps": 20, "chains": 8}
    settings["noise"] = noise
    (plain, (_, expected)), (ours, (_, tokens)) = warmed(
        "cold", settings, {"steps": 1, "chains": 1}, lambda *a: cold(*a, 0), lambda *a: product.cold(*a, 0), problem
    )
    return row(
        "COLD", f"20 steps, 8 chains, {title}", plain, ours, f"{(tokens == expected).float().mean():.0%} of tokens"
    )


def mucoco_row():
    settings = {"task": "formality", "preset": "paper", "model": GPT2, "prompt": "{source} In other words:"}
    settings |= {
        "stop": "end",
        "classifier.model": "@formality-judge",
        "usim.model": "sentence-transformers/all-distilroberta-v1",
    }
    settings |= {"length_spread": 1, "steps": 50, "warm_up": 20}
    (plain, expected), (ours, visited) = warmed(
        "mucoco", settings, {"steps": 1}, lambda *a: mucoco(*a, [9, 10, 11]), lambda *a: product.mucoco(*a, 10), REWRITE
    )
    shared = len(visited.keys() & expected.keys()) / len(visited.keys() | expected.keys())
    return row("MuCoCO", "50 steps, 3 lengths", plain, ours, f"{shared:.0%} of sequences")


def mix_and_match_row():
    settings = {"task": "style", "preset": "paper", "chains": 4, "sweeps": 2}
    settings |= {"classifier.model": "@formality-judge", "classifier.label": "formal"}
    problem, brief = REWRITE, {"chains": 1, "sweeps": 1}
    load("google-bert/bert-base-uncased", "AutoModelForMaskedLM")
    (plain, expected), (ours, result) = warmed(
        "mix-and-match", settings, brief, lambda *a: mix_and_match(*a, 0), lambda r, p: r.write(p, 0), problem
    )
    return row(
        "Mix and Match", "2 sweeps, 4 chains", plain, ours, "same text" if result.text == expected else "other text"
    )


def rows():
    yield cold_row("the first steps' noise", "1")
    yield cold_row("the whole noise schedule, shortened", "1 <1 0.5 <5 0.1 <10 0.05 <15 0.01")
    yield mucoco_row()
    yield mix_and_match_row()


def ordinary_rows():
    """Against transformers' `generate` on left-padded batches of 32. Only greedy texts can be compared."""
    model, tokenizer = load(GPT2, "AutoModelForCausalLM")
    tokenizer.pad_token, tokenizer.padding_side = tokenizer.eos_token, "left"
    prompts = [row["obs1"] for row in data.observations(DATA, "judge")[:96]]
    sampling = {"do_sample": True, "top_k": 0}
    strategies = {"greedy": {}, "nucleus": sampling | {"top_p": 0.9}, "typical": sampling | {"typical_p": 0.9}}

    def theirs(strategy):
        texts = []
        for start in range(0, len(prompts), 32):
            batch = [tokenizer.bos_token + prompt for prompt in prompts[start : start + 32]]
            inputs = tokenizer(batch, padding=True, return_tensors="pt")
            written = model.generate(**inputs, max_new_tokens=40, pad_token_id=tokenizer.eos_token_id, **strategy)
            texts += tokenizer.batch_decode(written[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        return [text.strip() for text in texts]

    generate(prompts[:1], "greedy", settings := {"task": "plain", "max_tokens": 40})
    for name, strategy in strategies.items():
        (plain, expected), (ours, results) = once(theirs, strategy), once(generate, prompts, name, settings)
        same = sum(text == result.text for text, result in zip(expected, results, strict=True))
        yield row(name, "96 prompts, 40 tokens", plain, ours, "" if strategy else f"{same} texts")


def preset_rows():
    """The generators and tasks that `evalhub reproduce` does not time with their defaults."""
    stories = [Item(fields=row) for row in data.observations(DATA, "judge")[:3]]
    sentences = [row["text"] for row in data.informal_sentences(DATA, "tuning")[:3]]
    endings = [
        Item(fields=json.loads(line)) for line in (DATA / "tasks/counterfactual.jsonl").read_text().splitlines()[:3]
    ]
    cases = [(name, "abductive", stories, {}) for name in ("beam", "nucleus", "mbr", "relaxed")]
    cases += [(name, "counterfactual", endings, {}) for name in ("cold", "delorean")]
    cases += [("mucoco", "formality", sentences, {"classifier.model": "@chat-guide"})]
    for generator, task, items, settings in cases:
        seconds = [result.seconds for result in generate(items, generator, helped(settings | {"task": task}))]
        yield {
            "Generator": generator,
            "Task": task,
            "Median": duration(statistics.median(seconds)),
            "Longest": duration(max(seconds)),
        }
