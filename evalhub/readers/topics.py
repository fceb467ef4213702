"""Lists of words by topic."""

from pathlib import Path

from . import cells
from .formats import read_table
from .names import names
from .schemas import TOPICS
from .uploads import Budget, open_one_file
from .wording import quoted


def read_topics(file: Path) -> dict[str, list[str]]:
    """Each topic's words, from a table with a row for each topic."""
    table = read_table(open_one_file(file, Budget()), TOPICS)
    topics: dict[str, list[str]] = {}
    for row, topic in enumerate(names(table, "topic")):
        if topic in topics:
            raise table.refusal(row, f"the topic {quoted(topic)} comes twice. Keep one.")
        topics[topic] = cells.word_list(table, row, table.column("words"))
        if not topics[topic]:
            raise table.refusal(row, f"the topic {quoted(topic)} has no words.")
    return topics
