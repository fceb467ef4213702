"""What each table holds. No judging model guides or ranks any of its systems. @name is a helper model."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from evalhub.reproduce import data
from evalhub.site.demo import ITEMS
from generators.tasks import ABDUCTIVE_PROMPT, GPT2
from generators.time_control.options import KINDS

Settings = dict[str, Any]


class Table(NamedTuple):
    description: str
    # From the data folder and the share.
    rows: Callable[[Path, str], list[data.Row]]
    task: str
    # By name: the metric and its options.
    columns: dict[str, tuple[str, Settings]]
    # By name: the generator and its settings.
    systems: dict[str, tuple[str, Settings]]
    # Paired tests to print: the column, and two systems.
    comparisons: tuple[tuple[str, str, str], ...] = ()


_READER = {"model": "HuggingFaceTB/SmolLM2-135M"}
_STRAP = {"model": "@formal-writer", "paraphrase_model": "@paraphraser", "prompt": "{source}"}
_FORMAL = {"classifier.model": "@formality-guide"}
_ALL = _STRAP | _FORMAL | {"constraints": "classifier,usim,wmd"}
_COLD = {"reverse_model": "@story-reverse-lm", "right_to_left": 0.05}
_STORY_PROMPT = {"prompt": ABDUCTIVE_PROMPT}
_SIDES = _READER | {"left": "obs1", "right": "obs2"}
_CHAT_MUCOCO = {"classifier.model": "@chat-guide", "precision": "bfloat16"}
_CITIES = {"model": "@city-time-control", "precision": "bfloat16", "batch_size": 32}
TABLES = {
    "formality": Table(
        "Informal sentences of Pavlick and Tetreault (2016) and Lahiri (2015), rewritten formally.",
        data.informal_sentences,
        "formality",
        {
            "transfer": ("classifier", {"model": "@formality-judge", "label": "formal", "decide": True}),
            "usim": ("usim", {}),
            "wsim": ("wsim", {"model": "sentence-transformers/all-mpnet-base-v2"}),
            "perplexity": ("perplexity", {"model": GPT2}),
        },
        {
            "strap": ("strap", _STRAP),
            "fudge": ("fudge", _STRAP | {"discriminator_model": "@formality-discriminator", "strength": 4}),
            "mucoco-formal": ("mucoco", _STRAP | _FORMAL | {"constraints": "classifier"}),
            "mucoco-usim": ("mucoco", _STRAP | {"constraints": "usim"}),
            "mucoco-usim-wmd": ("mucoco", _STRAP | {"constraints": "usim,wmd"}),
            "mucoco-all": ("mucoco", _ALL),
            "mucoco-all-fixed-weights": ("mucoco", _ALL | {"fixed_weights": True}),
            "mucoco-all-no-steps": ("mucoco", _ALL | {"steps": 0}),
            "mix-and-match": ("mix-and-match", _FORMAL),
            "chat-greedy": ("greedy", {"precision": "bfloat16"}),
            "chat-mucoco": ("mucoco", _CHAT_MUCOCO),
        },
        (("transfer", "mucoco-all", "mucoco-all-no-steps"), ("usim", "mucoco-all", "mucoco-all-no-steps")),
    ),
    "abductive": Table(
        "The sentence between two observations, on ART's development set (Bhagavatula et al. 2020).",
        data.observations,
        "abductive",
        {
            "bleu": ("bleu", {}),
            "rougeL": ("rougeL", {}),
            "cider": ("cider", {}),
            "bertscore": ("bertscore", {"rescale": True}),
            "perplexity": ("perplexity", _READER),
            **{f"coherence_{side}": (f"coherence_{side}", _SIDES) for side in ("left", "right", "overall")},
        },
        {
            "left-only": ("left-only", {}),
            "greedy-with-prompt": ("greedy", _STORY_PROMPT),
            "delorean": ("delorean", {}),
            "cold": ("cold", _COLD),
            "cold-no-reverse": ("cold", {}),
            "cold-no-future": ("cold", _COLD | {"future.weight": 0, "future.rank": 0, "future.threshold": None}),
            "cold-no-top-k": ("cold", _COLD | {"top_k": 0}),
            "best-of-n": ("best-of-n", _STORY_PROMPT | {"samples": 26, "top_k": 10}),
        },
        tuple(
            (column, "cold", other)
            for other in ("left-only", "greedy-with-prompt", "best-of-n")
            for column in ("bertscore", "coherence_right")
        ),
    ),
    "keywords": Table(
        "Sentences from sets of concepts, on CommonGen's development set (Lin et al. 2020).",
        data.concept_sets,
        "keywords",
        {"coverage": ("coverage", {}), "bleu": ("bleu", {}), "perplexity": ("perplexity", _READER)},
        {"greedy": ("greedy", {}), "cold": ("cold", {}), "best-of-n": ("best-of-n", {"samples": 40, "top_k": 10})},
    ),
    "documents": Table(
        "Articles on cities, written from nothing. The references are from Wikisection (Arnold et al. 2019).",
        data.unseen_documents(data.CITIES, "document"),
        "document",
        {
            "section_order": ("section_order", {}),
            "section_lengths": ("section_lengths", {}),
            "bridge_coherence": ("bridge_coherence", {"model": "@city-judge"}),
            "repetition": ("repetition", {}),
        },
        {
            "time-control": ("time-control", _CITIES),
            "time-control-steered": ("time-control", _CITIES | {"write_headings": False}),
            "time-control-latents-alone": ("time-control", _CITIES | {"model": "@city-latents-alone"}),
            "time-control-shuffled": ("time-control", _CITIES | {"shuffle_plan": True, "write_headings": False}),
            "document-lm": ("document-lm", _CITIES | {"model": "@city-document-lm"}),
        },
        tuple(
            (column, f"time-control{own}", other)
            for own, other in [("", "document-lm"), ("-steered", "document-lm"), ("-steered", "time-control-shuffled")]
            for column in ("section_order", "section_lengths")
        ),
    ),
    "infilling": Table(
        "The third of five sentences, in ROCStories (Mostafazadeh et al. 2016).",
        data.unseen_documents("stories", "infilling"),
        "infilling",
        {"bleu": ("bleu", {}), "bertscore": ("bertscore", {"rescale": True})},
        {kind: (kind, {"model": f"@story-{kind}"}) for kind in KINDS},
        tuple((column, "time-control", other) for other in ("document-lm", "ilm") for column in ("bleu", "bertscore")),
    ),
    "demo": Table(
        "The demo's items.",
        lambda folder, share: data.read(ITEMS),
        "formality",
        {"bleu": ("bleu", {}), "perplexity": ("perplexity", {"model": GPT2})},
        {
            "strap": ("strap", _STRAP),
            "greedy": ("greedy", {"precision": "bfloat16"}),
            "mucoco": ("mucoco", _CHAT_MUCOCO | {"samples": 7, "steps": 3}),
        },
    ),
}
