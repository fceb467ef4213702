"""The built-in criteria, worded for raters of any language and task."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Rubric:
    """One criterion. `anchors` describe the scores from 1 up, each as "Short label: one observable sentence".

    `context` is what is shown beside the text: "source", "reference", or the "left" and "right" of a gap.
    """

    # A judge's signature holds a digest of this record's repr, so the class and its fields keep their names.
    name: str
    question: str
    guidance: str
    anchors: tuple[str, ...]
    context: tuple[str, ...] = ()


def _gap_rubric(name: str, question: str, context: tuple[str, ...]) -> Rubric:
    """A criterion for a text that fills a gap in a story."""
    return Rubric(
        name=name,
        question=question,
        guidance="Judge the events and who takes part in them, not the grammar. Give 1 to an empty text.",
        anchors=(
            "No fit: They contradict each other, or have nothing to do with each other.",
            "Poor fit: They share a person or topic, but hardly make a story.",
            "Possible: They make a story only if you assume something unlikely, or the text merely repeats.",
            "Good fit: They make a story, with a small gap or oddity.",
            "Natural: They read as one story, in which each event leads to the next.",
        ),
        context=context,
    )


# A quality of the text alone has no context, because seeing the source draws raters into judging faithfulness as well.
_BUILT_IN = (
    Rubric(
        name="fluency",
        question="How well formed and natural is the language of this text?",
        guidance=(
            "Look at grammar, word choice, word order and spelling within each sentence. Casual language can be fully "
            "fluent, if a proficient writer would use it in a casual setting. Do not judge whether the text is true, "
            "complete or well organised. Give 1 to an empty text."
        ),
        anchors=(
            "Unreadable: Errors leave you unable to tell what most of the text says.",
            "Hard to read: Errors are frequent or serious, and you must reread or guess to follow the text.",
            "Flawed: There are clear errors or unnatural phrases, but you understand the text on the first reading.",
            "Nearly natural: There are only occasional small slips or awkward phrases, which do not slow you down.",
            "Natural: You find no errors, and a proficient writer of the language could have worded it this way.",
        ),
    ),
    Rubric(
        name="coherence",
        question="How well do the parts of this text fit together as a whole?",
        guidance=(
            "Check that the ideas come in a sensible order, that you can tell who or what is meant, and that nothing "
            "is contradicted or needlessly repeated. In a single sentence, judge how its parts fit together. Ignore "
            "errors of language unless they hide the connections, and do not judge style or truth. Give 1 to an empty "
            "text."
        ),
        anchors=(
            "Incoherent: The parts are unrelated or contradict each other, and you can find no overall message.",
            "Disjointed: You can tell the topic, but jumps, contradictions or repetition often make you lose track.",
            "Partly connected: You can follow the main message, but must work out a missing link or a misplaced part.",
            "Mostly connected: The ideas follow in order, apart from an abrupt step or a small needless repetition.",
            "Coherent: Every part follows from or adds to the rest, and it is always clear who or what is meant.",
        ),
    ),
    Rubric(
        name="formality",
        question="How formal is the style of this text?",
        guidance=(
            "Go by the conventions of the text's language: its vocabulary, forms of address and politeness, shortened "
            "forms and punctuation. A higher score means more formal, not better. Do not judge the topic or whether "
            "the text is true, and do not count accidental errors as informality. Give 3 to a text that shows no "
            "style at all, such as an empty one."
        ),
        anchors=(
            "Very informal: Slang, chat spellings or playful punctuation run through it, as between close friends.",
            "Informal: It uses conversational words or familiar forms of address, as in a relaxed note to a colleague.",
            "Neutral: It uses plain standard language that is neither chatty nor official, or mixes the two evenly.",
            "Formal: The wording is careful and polite, with hardly any casual forms, as in a business letter.",
            "Very formal: The wording is precise and reserved or ceremonious throughout, as in an official document.",
        ),
    ),
    Rubric(
        name="meaning",
        question="How much of the source's meaning does this text keep?",
        guidance=(
            "Look for anything that is left out, added or changed. Other wording, another style or another language "
            "is no fault, and errors of language count only where they change the meaning. Give 1 to an empty text."
        ),
        anchors=(
            "Unrelated: Nothing of the source's message is left, or the text says the opposite.",
            "Same topic: The text is about the same thing, but the main point is lost or changed.",
            "Main point: The main point is there, but an important detail is missing, added or wrong.",
            "Nearly the same: Only a small detail or shade of meaning differs.",
            "The same: A reader learns just what the source says, and nothing else.",
        ),
        context=("source",),
    ),
    Rubric(
        name="quality",
        question="How good is this text as an output for its source?",
        guidance="Weigh errors of meaning and of language by how far they would mislead or hinder a reader.",
        anchors=(
            "Useless: Hardly anything is right, or the text is empty.",
            "Poor: Some parts are right, but serious errors spoil the whole.",
            "Fair: It serves its purpose, although it has a serious error or many small ones.",
            "Good: It has only small errors, which mislead nobody.",
            "Flawless: You would change nothing.",
        ),
        context=("source",),
    ),
    Rubric(
        name="grammar",
        question="How grammatical is this text?",
        guidance="Judge only how the sentences are built, not whether they make sense. Give 1 to an empty text.",
        anchors=(
            "Broken: The words do not form a sentence.",
            "Poor: You can find a sentence in it, but it has several errors or stops short.",
            "Flawed: There is one clear error of grammar.",
            "Nearly correct: There is only a slip of punctuation or a clumsy construction.",
            "Correct: It is complete, and has no error of grammar.",
        ),
    ),
    _gap_rubric("left_coherence", "How well does this text follow from the text before it?", ("left",)),
    _gap_rubric("right_coherence", "How well does this text lead to the text after it?", ("right",)),
    _gap_rubric("overall_coherence", "How well does this text join the texts before and after it?", ("left", "right")),
)

RUBRICS: dict[str, Rubric] = {rubric.name: rubric for rubric in _BUILT_IN}


def context_text(field: str, source: str, fields: Mapping[str, Any]) -> str:
    """An item's source, or the text in one of its other fields."""
    text = source if field == "source" else fields.get(field)
    return text.strip() if isinstance(text, str) else ""
