"""Long texts as sentences, with their sections or speakers."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

# Every repeat is bounded, or a long row of dots would take quadratic time.
SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|vs))(?<!\bMrs)[.!?]{1,20}[\"'”’)]*(?=\s)|[。！？]")
# Markdown's, a wiki's, ours at the start of a line, and the capitals that Wang et al. put anywhere.
_HEADING = re.compile(
    r"^[ \t]*(?:#{1,6}[ \t]([^\n]{1,100})$|={2,6}([^\n=]{1,100})={2,6}[ \t\r]*$|\[([^\]\n]{1,100})\](?![(\[]))"
    r"|\[ ([A-Z][A-Z ]{0,98}) \]",
    re.MULTILINE,
)
_TURN = re.compile(r"([^:\n]{1,30}):\s+(\S.*)")
_WRAPPED = re.compile(r"(?<=[^\s.!?…。！？])[ \t\r]{0,20}\n[ \t]{0,20}(?=[a-z])")


def sentences(text: str) -> list[str]:
    ends = [0, *(match.end() for match in SENTENCE_END.finditer(text))]
    return [piece for start, stop in zip(ends, [*ends[1:], None], strict=True) if (piece := text[start:stop].strip())]


def section_name(heading: str) -> str:
    return " ".join(re.sub(r"[\[\]]", " ", heading).strip(" #:\t\r").casefold().split())[:100]


def sections_of(text: str) -> list[tuple[str, str]]:
    """Each heading's name and the text under it. The first name is "", for what stands before any heading."""
    found, start, name = [], 0, ""
    for match in _HEADING.finditer(text):
        # "[1]" is a footnote.
        if (following := section_name(match[match.lastindex or 0])) and not (match[3] and following.isdigit()):
            found.append((name, text[start : match.start()]))
            start, name = match.end(), following
    return [*found, (name, text[start:])]


@dataclass(frozen=True)
class Document:
    # In a dialogue, the turns. They hold no heading and no speaker.
    sentences: Sequence[str]
    # Each is empty, or has an entry for every sentence.
    sections: Sequence[str] = ()
    speakers: Sequence[str] = ()

    @classmethod
    def of(cls, text: str, speakers: Collection[str] = ()) -> "Document":
        """It is a dialogue if every line starts with a speaker, and one of them comes again or is known."""
        parts = sections_of(text)
        turns = [(name, _TURN.fullmatch(line)) for name, body in parts for line in _lines(body)]
        rows = [(turn[2], name, turn[1].strip()) for name, turn in turns if turn]
        who = {speaker for _, _, speaker in rows}
        if len(rows) < len(turns) or (len(who) == len(rows) and not who & set(speakers)):
            lines = [(name, line) for name, body in parts for line in _lines(_WRAPPED.sub(" ", body))]
            rows = [(sentence, name, "") for name, line in lines for sentence in sentences(line)]
        texts, *marks = ([row[column] for row in rows] for column in range(3))
        return cls([" ".join(text.split()) for text in texts], *(each if any(each) else () for each in marks))

    def lines(self) -> list[str]:
        """A line for each sentence, with its speaker, and with the heading if it opens a section."""
        lines = [" ".join(sentence.split()) for sentence in self.sentences]
        for at, speaker in enumerate(self.speakers):
            lines[at] = f"{speaker}: {lines[at]}"
        for span in self.spans():
            if name := section_name(self.sections[span.start]):
                lines[span.start] = f"[{name}] {lines[span.start]}"
        return lines

    @property
    def text(self) -> str:
        return "\n".join(self.lines())

    def spans(self) -> list[range]:
        """The sentences of each section."""
        groups = (list(group) for _, group in groupby(range(len(self.sections)), self.sections.__getitem__))
        return [range(group[0], group[-1] + 1) for group in groups]

    def __len__(self) -> int:
        return len(self.sentences)


def _lines(text: str) -> Iterator[str]:
    return filter(None, map(str.strip, text.split("\n")))
