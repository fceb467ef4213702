"""The built-in criteria, worded for raters of any language and task."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rubric:
    """One criterion. `anchors` describe the scores from 1 up, each as "Short label: one observable sentence"."""

    name: str
    question: str
    guidance: str
    anchors: tuple[str, ...]
    shows_source: bool


# None of these shows the source: each is a quality of the text alone, and seeing the source draws raters into
# judging faithfulness as well.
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
        shows_source=False,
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
        shows_source=False,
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
        shows_source=False,
    ),
)

RUBRICS: dict[str, Rubric] = {rubric.name: rubric for rubric in _BUILT_IN}
