"""A user's documents, divided in the same way for every method and seed."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, Literal

from generators.training.splits import split
from metrics.disk_cache import cache_key
from metrics.documents import Document, section_name
from metrics.errors import InputError

ItemTask = Literal["document", "continuation", "infilling"]
# A bridge needs a start, a middle and an end.
FEWEST_SENTENCES, MOST_SENTENCES, LONGEST_DOCUMENT = 3, 500_000, 2_000


class Collection:
    def __init__(self, documents: Sequence[Document], held_out: float) -> None:
        self.documents = [document for document in documents if len(document) >= FEWEST_SENTENCES]
        self.too_short = len(documents) - len(self.documents)
        self.sentences = list(chain.from_iterable(document.sentences for document in self.documents))
        if len(self.sentences) > MOST_SENTENCES:
            raise InputError(f"There are {len(self.sentences):,} sentences, and the limit is {MOST_SENTENCES:,}.")
        if (longest := max(map(len, documents), default=0)) > LONGEST_DOCUMENT:
            raise InputError(f"A document has {longest:,} sentences, and the limit is {LONGEST_DOCUMENT:,}. Divide it.")
        # Each document's rows among the sentences.
        self.spans = [slice(*ends) for ends in pairwise(accumulate(map(len, self.documents), initial=0))]
        try:
            texts = [" ".join(document.sentences) for document in self.documents]
            self.parts = split(texts, held_out, random.Random(0))
        except InputError as error:
            short = f" {self.too_short:,} more have under {FEWEST_SENTENCES} sentences." if self.too_short else ""
            raise InputError(f"{error}{short}") from None
        self.digest = cache_key(sorted(texts)).hex()

    @property
    def speakers(self) -> list[str]:
        return sorted({speaker for document in self.documents for speaker in document.speakers})

    def headings(self, most: int) -> list[str]:
        """The commonest of those that several training documents have."""
        own = (dict.fromkeys(map(section_name, self.documents[row].sections)) for row in self.parts["train"])
        counts = Counter(filter(None, chain.from_iterable(own)))
        return [name for name, count in counts.most_common(most) if count > 1]

    def items(self, task: ItemTask, part: str = "held_out") -> list[dict[str, Any]]:
        """A benchmark's items. Continuation gives the first sentence, and infilling all but the middle one."""
        items = []
        for number, row in enumerate(self.parts[part], 1):
            lines = self.documents[row].lines()
            middle = len(lines) // 2
            pieces = {
                "document": {"reference": lines},
                "continuation": {"source": lines[:1], "reference": lines[1:]},
                "infilling": {"left": lines[:middle], "right": lines[middle + 1 :], "reference": [lines[middle]]},
            }
            items.append({"id": str(number)} | {name: "\n".join(piece) for name, piece in pieces[task].items()})
        return items
