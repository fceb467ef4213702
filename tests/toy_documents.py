"""Documents whose sections have words of their own, so that a tiny model can learn their order."""

import random
from dataclasses import asdict

from metrics.documents import Document

WORDS = {"a": ["the", "we", "you", "my"], "b": ["to", "for", "in", "on"], "c": ["is", "was", "have", "will"]}


def documents(count=80):
    rng, found = random.Random(1), []
    for _ in range(count):
        sections = [name for name in WORDS for _ in range(rng.randint(2, 5))]
        found.append(Document([" ".join(rng.choices(WORDS[name], k=4)) + "." for name in sections], sections))
    return found


def rows(count=80):
    return [asdict(document) for document in documents(count)]
