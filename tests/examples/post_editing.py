"""A whole rating protocol, with post-editing.js. In the product, it would stand in annotation/protocols/."""

from difflib import SequenceMatcher

from annotation.protocols.scores import ScoringProtocol
from metrics.errors import InputError

LONGEST_EDIT = 20_000


class PostEditing(ScoringProtocol):
    """The rater corrects the text. Its score is the percentage of words that the two versions share."""

    name = "post-editing"
    title = "Post-editing"
    method = "corrected each output, which scored the percentage of words that it shared with its correction"
    seconds_per_question = 30
    guide = "Correct each text with as few changes as you can."
    anchor_list = None
    verdict_reads_texts = True
    exported_keys = ("edited",)

    def verdict(self, rubric, answer, texts, order):
        edited = answer.model_extra.get("edited")
        if not isinstance(edited, str) or len(edited) > LONGEST_EDIT:
            raise InputError("Please give the corrected text.")
        shared = SequenceMatcher(a=texts[0].split(), b=edited.split(), autojunk=False).ratio()
        return {"score": 100 * shared, "edited": edited}

    def tutorial(self, lessons):
        return []
