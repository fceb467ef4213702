"""A user's documents, divided in the same way for every method and seed."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Literal

from generators.training.splits import split
from metrics.disk_cache import cache_key
from metrics.documents import Document, section_name
from metrics.errors import InputError

ItemTask = Literal["document", "continuation", "infilling"]
# A bridge needs a start, a middle and an end.
FEWEST_SENTENCES = 3
# In sentences: the limits on one document, and on all together.
LONGEST_DOCUMENT = 2_000
MOST_SENTENCES = 500_000


class Collection:
    """The documents that are long enough, with their sentences in one list, and their split.

    `held_out` is the share of the documents that are held out. As many again are for validation.
    """

    def __init__(self, documents: Sequence[Document], held_out: float) -> None:
        self.documents = [document for document in documents if len(document) >= FEWEST_SENTENCES]
        self.too_short = len(documents) - len(self.documents)
        self.sentences = [sentence for document in self.documents for sentence in document.sentences]
        lengths = [len(document) for document in self.documents]
        if len(self.sentences) > MOST_SENTENCES:
            raise InputError(f"There are {len(self.sentences):,} sentences, and the limit is {MOST_SENTENCES:,}.")
        longest = max(lengths, default=0)
        if longest > LONGEST_DOCUMENT:
            raise InputError(f"A document has {longest:,} sentences, and the limit is {LONGEST_DOCUMENT:,}. Divide it.")
        # Each document's rows among the sentences.
        self.spans = [slice(start, end) for start, end in pairwise(accumulate(lengths, initial=0))]

        texts = [" ".join(document.sentences) for document in self.documents]
        try:
            self.splits = split(texts, held_out, random.Random(0))
        except InputError as error:
            short = f" {self.too_short:,} more have under {FEWEST_SENTENCES} sentences." if self.too_short else ""
            raise InputError(f"{error}{short}") from None
        self.digest = cache_key(sorted(texts)).hex()

    @property
    def speakers(self) -> list[str]:
        """Everyone who has a turn in any dialogue."""
        return sorted({speaker for document in self.documents for speaker in document.speakers})

    def headings(self, most: int) -> list[str]:
        """The commonest of the headings that several training documents have."""
        document_counts: Counter[str] = Counter()
        for row in self.splits["train"]:
            names = dict.fromkeys(section_name(section) for section in self.documents[row].sections)
            document_counts.update(name for name in names if name)
        return [name for name, count in document_counts.most_common(most) if count > 1]

    def items(self, task: ItemTask, split_name: str = "held_out") -> list[dict[str, str]]:
        """A benchmark's items. Continuation gives the first sentence, and infilling all but the middle one."""
        items = []
        for number, row in enumerate(self.splits[split_name], start=1):
            item = {"id": str(number)}
            for field, lines in _item_fields(task, self.documents[row].lines()).items():
                item[field] = "\n".join(lines)
            items.append(item)
        return items


def _item_fields(task: ItemTask, lines: list[str]) -> dict[str, list[str]]:
    if task == "document":
        return {"reference": lines}
    if task == "continuation":
        return {"source": lines[:1], "reference": lines[1:]}
    middle = len(lines) // 2
    return {"left": lines[:middle], "right": lines[middle + 1 :], "reference": [lines[middle]]}
