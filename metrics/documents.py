"""Long texts as sentences, with their sections or speakers."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

# Every repeat is bounded, or a long row of dots would take quadratic time.
SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|vs))(?<!\bMrs)[.!?]{1,20}[\"'”’)]*(?=\s)|[。！？]")
_HEADING = re.compile(
    r"^[ \t]*(?:"
    r"#{1,6}[ \t](?P<markdown>[^\n]{1,100})$"  # "# History"
    r"|={2,6}(?P<wiki>[^\n=]{1,100})={2,6}[ \t\r]*$"  # "== History =="
    r"|\[(?P<bracketed>[^\]\n]{1,100})\](?![(\[])"  # Our own "[history]", unless it is a Markdown link.
    r")"
    r"|\[ (?P<capitals>[A-Z][A-Z ]{0,98}) \]",  # "[ HISTORY ]", which Wang et al. (2022) put anywhere in a line.
    re.MULTILINE,
)
_TURN = re.compile(r"(?P<speaker>[^:\n]{1,30}):\s+(?P<text>\S.*)")
# A line break inside a sentence: no full stop comes before it, and a small letter follows.
_WRAPPED = re.compile(r"(?<=[^\s.!?…。！？])[ \t\r]{0,20}\n[ \t]{0,20}(?=[a-z])")
_LONGEST_SECTION_NAME = 100


class Section(NamedTuple):
    """A heading's name, and the text under it."""

    name: str
    body: str


class _Sentence(NamedTuple):
    text: str
    section: str
    speaker: str


def sentences(text: str) -> list[str]:
    """The text, cut after each full stop or the like that follows no initial or title."""
    ends = [match.end() for match in SENTENCE_END.finditer(text)]
    parts = [text[start:stop].strip() for start, stop in pairwise([0, *ends, len(text)])]
    return [part for part in parts if part]


def section_name(heading: str) -> str:
    """A heading without its markup, case and extra spaces, so that two spellings of it are equal."""
    bare = re.sub(r"[\[\]]", " ", heading).strip(" #:\t\r")
    return _single_spaced(bare.casefold())[:_LONGEST_SECTION_NAME]


def sections_of(text: str) -> list[Section]:
    """The text, cut at its headings. The first section has the name "", for what stands before any heading."""
    sections = []
    name = ""
    start = 0
    for match in _HEADING.finditer(text):
        next_name = section_name(match["markdown"] or match["wiki"] or match["bracketed"] or match["capitals"])
        is_footnote = match["bracketed"] and next_name.isdigit()
        if next_name and not is_footnote:
            sections.append(Section(name, text[start : match.start()]))
            name = next_name
            start = match.end()
    sections.append(Section(name, text[start:]))
    return sections


@dataclass(frozen=True)
class Document:
    """An article or a dialogue, sentence by sentence."""

    # In a dialogue, the turns. They hold no heading and no speaker.
    sentences: Sequence[str]
    # Each is empty, or has an entry for every sentence.
    sections: Sequence[str] = ()
    speakers: Sequence[str] = ()

    @classmethod
    def of(cls, text: str, speakers: Collection[str] = ()) -> "Document":
        """Parse a text, which is a dialogue if its lines are turns. `speakers` are those known to take part."""
        sections = sections_of(text)
        parsed = _dialogue_turns(sections, speakers)
        if parsed is None:
            parsed = _prose_sentences(sections)
        section_names = [sentence.section for sentence in parsed]
        speaker_names = [sentence.speaker for sentence in parsed]
        return cls(
            sentences=[_single_spaced(sentence.text) for sentence in parsed],
            sections=section_names if any(section_names) else (),
            speakers=speaker_names if any(speaker_names) else (),
        )

    def lines(self) -> list[str]:
        """A line for each sentence, with its speaker, and with the heading if it opens a section."""
        lines = [_single_spaced(sentence) for sentence in self.sentences]
        for index, speaker in enumerate(self.speakers):
            lines[index] = f"{speaker}: {lines[index]}"
        for span in self.spans():
            if name := section_name(self.sections[span.start]):
                lines[span.start] = f"[{name}] {lines[span.start]}"
        return lines

    @property
    def text(self) -> str:
        """The document as one text, which `of` can read back."""
        return "\n".join(self.lines())

    def spans(self) -> list[range]:
        """The sentences of each section."""
        spans = []
        start = 0
        for _, section in groupby(self.sections):
            stop = start + len(list(section))
            spans.append(range(start, stop))
            start = stop
        return spans

    def __len__(self) -> int:
        return len(self.sentences)


def _dialogue_turns(sections: list[Section], known_speakers: Collection[str]) -> list[_Sentence] | None:
    """The turns, if every line starts with a speaker, and one of those comes again or is known."""
    turns = []
    for section in sections:
        for line in _lines(section.body):
            turn = _TURN.fullmatch(line)
            if not turn:
                return None
            turns.append(_Sentence(turn["text"], section.name, turn["speaker"].strip()))
    speakers = {turn.speaker for turn in turns}
    if len(speakers) == len(turns) and speakers.isdisjoint(known_speakers):
        return None
    return turns


def _prose_sentences(sections: list[Section]) -> list[_Sentence]:
    found = []
    for section in sections:
        for line in _lines(_WRAPPED.sub(" ", section.body)):
            found += [_Sentence(text, section.name, speaker="") for text in sentences(line)]
    return found


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _single_spaced(text: str) -> str:
    return " ".join(text.split())
