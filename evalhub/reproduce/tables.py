"""What each table of texts holds. No judging model guides or ranks any of its systems. @name is a helper model."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from evalhub.reproduce import data
from evalhub.site.demo import ITEMS
from generators.recipe import Settings
from generators.tasks import ABDUCTIVE_PROMPT, GPT2


class System(NamedTuple):
    """How a row's outputs are made."""

    generator: str
    settings: Settings


class Column(NamedTuple):
    """How the outputs are scored."""

    metric: str
    options: Settings


class Comparison(NamedTuple):
    """A paired test of two systems."""

    column: str
    a: str
    b: str


class Table(NamedTuple):
    """A leaderboard to build and print. Its first column orders it."""

    description: str
    # Its items, from the data folder and the split.
    rows: Callable[[Path, data.Split], list[data.Row]]
    task: str
    columns: dict[str, Column]
    systems: dict[str, System]
    comparisons: Sequence[Comparison] = ()


_JUDGE_LM = {"model": "HuggingFaceTB/SmolLM2-135M"}
_STRAP = {"model": "@formal-writer", "paraphrase_model": "@paraphraser", "prompt": "{source}"}
_FORMALITY_GUIDE = {"classifier.model": "@formality-guide"}
_ALL_CONSTRAINTS = _STRAP | _FORMALITY_GUIDE | {"constraints": "classifier,usim,wmd"}
_CHAT_MUCOCO = {"classifier.model": "@chat-guide", "precision": "bfloat16"}
_FORMALITY = Table(
    description="Informal sentences of Pavlick and Tetreault (2016) and Lahiri (2015), rewritten formally.",
    rows=data.informal_sentences,
    task="formality",
    columns={
        "transfer": Column("classifier", {"model": "@formality-judge", "label": "formal", "decide": True}),
        "usim": Column("usim", {}),
        "wsim": Column("wsim", {"model": "sentence-transformers/all-mpnet-base-v2"}),
        "perplexity": Column("perplexity", {"model": GPT2}),
    },
    systems={
        "strap": System("strap", _STRAP),
        "fudge": System("fudge", _STRAP | {"discriminator_model": "@formality-discriminator", "strength": 4}),
        "mucoco-formal": System("mucoco", _STRAP | _FORMALITY_GUIDE | {"constraints": "classifier"}),
        "mucoco-usim": System("mucoco", _STRAP | {"constraints": "usim"}),
        "mucoco-usim-wmd": System("mucoco", _STRAP | {"constraints": "usim,wmd"}),
        "mucoco-all": System("mucoco", _ALL_CONSTRAINTS),
        "mucoco-all-fixed-weights": System("mucoco", _ALL_CONSTRAINTS | {"fixed_weights": True}),
        "mucoco-all-no-steps": System("mucoco", _ALL_CONSTRAINTS | {"steps": 0}),
        "mix-and-match": System("mix-and-match", _FORMALITY_GUIDE),
        "chat-greedy": System("greedy", {"precision": "bfloat16"}),
        "chat-mucoco": System("mucoco", _CHAT_MUCOCO),
    },
    comparisons=[
        Comparison("transfer", "mucoco-all", "mucoco-all-no-steps"),
        Comparison("usim", "mucoco-all", "mucoco-all-no-steps"),
    ],
)

_COLD = {"reverse_model": "@story-reverse-lm", "right_to_left": 0.05}
_STORY_PROMPT = {"prompt": ABDUCTIVE_PROMPT}
_COHERENCE = _JUDGE_LM | {"left": "obs1", "right": "obs2"}
_ABDUCTIVE = Table(
    description="The sentence between two observations, on ART's development set (Bhagavatula et al. 2020).",
    rows=data.observations,
    task="abductive",
    columns={
        "bleu": Column("bleu", {}),
        "rougeL": Column("rougeL", {}),
        "cider": Column("cider", {}),
        "bertscore": Column("bertscore", {"rescale": True}),
        "perplexity": Column("perplexity", _JUDGE_LM),
        "coherence_left": Column("coherence_left", _COHERENCE),
        "coherence_right": Column("coherence_right", _COHERENCE),
        "coherence_overall": Column("coherence_overall", _COHERENCE),
    },
    systems={
        "left-only": System("left-only", {}),
        "greedy-with-prompt": System("greedy", _STORY_PROMPT),
        "delorean": System("delorean", {}),
        "cold": System("cold", _COLD),
        "cold-no-reverse": System("cold", {}),
        "cold-no-future": System("cold", _COLD | {"future.weight": 0, "future.rank": 0, "future.threshold": None}),
        "cold-no-top-k": System("cold", _COLD | {"top_k": 0}),
        "best-of-n": System("best-of-n", _STORY_PROMPT | {"samples": 26, "top_k": 10}),
    },
    comparisons=[
        Comparison("bertscore", "cold", "left-only"),
        Comparison("coherence_right", "cold", "left-only"),
        Comparison("bertscore", "cold", "greedy-with-prompt"),
        Comparison("coherence_right", "cold", "greedy-with-prompt"),
        Comparison("bertscore", "cold", "best-of-n"),
        Comparison("coherence_right", "cold", "best-of-n"),
    ],
)

_KEYWORDS = Table(
    description="Sentences from sets of concepts, on CommonGen's development set (Lin et al. 2020).",
    rows=data.concept_sets,
    task="keywords",
    columns={
        "coverage": Column("coverage", {}),
        "bleu": Column("bleu", {}),
        "perplexity": Column("perplexity", _JUDGE_LM),
    },
    systems={
        "greedy": System("greedy", {}),
        "cold": System("cold", {}),
        "best-of-n": System("best-of-n", {"samples": 40, "top_k": 10}),
    },
)

_CITIES = {"model": "@city-time-control", "precision": "bfloat16", "batch_size": 32}
_DOCUMENTS = Table(
    description="Articles on cities, written from nothing. The references are from Wikisection (Arnold et al. 2019).",
    rows=data.unseen_documents(data.CITIES, "document"),
    task="document",
    columns={
        "section_order": Column("section_order", {}),
        "section_lengths": Column("section_lengths", {}),
        "bridge_coherence": Column("bridge_coherence", {"model": "@city-judge"}),
        "repetition": Column("repetition", {}),
    },
    systems={
        "time-control": System("time-control", _CITIES),
        "time-control-steered": System("time-control", _CITIES | {"write_headings": False}),
        "time-control-latents-alone": System("time-control", _CITIES | {"model": "@city-latents-alone"}),
        "time-control-shuffled": System("time-control", _CITIES | {"shuffle_plan": True, "write_headings": False}),
        "document-lm": System("document-lm", _CITIES | {"model": "@city-document-lm"}),
    },
    comparisons=[
        Comparison("section_order", "time-control", "document-lm"),
        Comparison("section_lengths", "time-control", "document-lm"),
        Comparison("section_order", "time-control-steered", "document-lm"),
        Comparison("section_lengths", "time-control-steered", "document-lm"),
        Comparison("section_order", "time-control-steered", "time-control-shuffled"),
        Comparison("section_lengths", "time-control-steered", "time-control-shuffled"),
    ],
)

_INFILLING = Table(
    description="The third of five sentences, in ROCStories (Mostafazadeh et al. 2016).",
    rows=data.unseen_documents("stories", "infilling"),
    task="infilling",
    columns={"bleu": Column("bleu", {}), "bertscore": Column("bertscore", {"rescale": True})},
    systems={
        "time-control": System("time-control", {"model": "@story-time-control"}),
        "document-lm": System("document-lm", {"model": "@story-document-lm"}),
        "ilm": System("ilm", {"model": "@story-ilm"}),
    },
    comparisons=[
        Comparison("bleu", "time-control", "document-lm"),
        Comparison("bertscore", "time-control", "document-lm"),
        Comparison("bleu", "time-control", "ilm"),
        Comparison("bertscore", "time-control", "ilm"),
    ],
)

_DEMO = Table(
    description="The demo's items.",
    rows=lambda folder, split: data.read(ITEMS),
    task="formality",
    columns={"bleu": Column("bleu", {}), "perplexity": Column("perplexity", {"model": GPT2})},
    systems={
        "strap": System("strap", _STRAP),
        "greedy": System("greedy", {"precision": "bfloat16"}),
        "mucoco": System("mucoco", _CHAT_MUCOCO | {"samples": 7, "steps": 3}),
    },
)

TABLES = {
    "formality": _FORMALITY,
    "abductive": _ABDUCTIVE,
    "keywords": _KEYWORDS,
    "documents": _DOCUMENTS,
    "infilling": _INFILLING,
    "demo": _DEMO,
}
