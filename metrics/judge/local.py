"""A judge on this machine."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from metrics.errors import InputError
from metrics.judge.prompts import Prompt
from metrics.judge.replies import ALTERNATIVES, Reply
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.causal import LanguageModel, Query
from metrics.neural.runtime.loading import device, load_cached
from metrics.neural.runtime.tokenizing import chat_prompt

# Room for the beginning of the verdict.
_CUE_TOKENS = 16
# Each round of shortening keeps at most this share of the longest text, so that the rounds come to an end.
_MOST_KEPT = 0.9


class _BegunReply(NamedTuple):
    """A reply up to where its verdict comes."""

    text: str
    # The prompt and that text.
    query: Query
    truncated: bool


class LocalJudge:
    """The reply is begun for it, up to the verdict, so that one step gives every answer's probability."""

    def __init__(self, checkpoint: Checkpoint, reasoning_tokens: int) -> None:
        self._checkpoint = checkpoint
        self._reasoning_tokens = reasoning_tokens

    def ask(self, prompts: Sequence[Prompt]) -> list[Reply]:
        """A reply to each prompt, which ends with the likeliest answer."""
        model = load_cached(LanguageModel, self._checkpoint)
        if not model.tokenizer.chat_template:
            raise InputError(
                f"The model {self._checkpoint.name!r} has no chat template. A judge must follow instructions."
            )
        begun = [self._begin_reply(model, prompt) for prompt in prompts]

        def likeliest(query: Query, predictions: torch.Tensor) -> list[tuple[str, float]]:
            log_probabilities, ids = predictions[0].topk(ALTERNATIVES)
            tokens = [model.tokenizer.decode([token_id]) for token_id in ids.tolist()]
            return list(zip(tokens, log_probabilities.exp().tolist(), strict=True))

        next_tokens = model.read([beginning.query for beginning in begun], likeliest)
        replies = []
        for prompt, beginning, alternatives in zip(prompts, begun, next_tokens, strict=True):
            likeliest_token, _ = alternatives[0]
            answer = likeliest_token.strip()
            reply = Reply(
                text=beginning.text + answer,
                tokens=[(beginning.text, ()), (answer, alternatives)],
                # A score in the reasoning must not stand in for a verdict that never came.
                finished=answer in prompt.answers,
                truncated=beginning.truncated,
            )
            replies.append(reply)
        return replies

    def usage(self) -> str:
        """A local model costs nothing that is worth saying."""
        return ""

    def _begin_reply(self, model: LanguageModel, prompt: Prompt) -> _BegunReply:
        ids, truncated = self._fitted(model, prompt)
        lead = self._reasons(model, ids, prompt.cue) + prompt.cue
        # Some tokenizers join the space to the answer, and some do not.
        beginnings = {tuple(model.ids(f"{lead} {answer}")[:-1]) for answer in prompt.answers}
        if len(beginnings) > 1:
            raise InputError(f"The model {self._checkpoint.name!r} does not spell each answer as one token.")
        ids += beginnings.pop()
        return _BegunReply(f"{lead} ", Query(tuple(ids), first=len(ids) - 1), truncated)

    def _fitted(self, model: LanguageModel, prompt: Prompt) -> tuple[list[int], bool]:
        """The prompt's tokens, and whether it had to be shortened.

        The longest quoted text is cut until the prompt fits, so that rubric and request stay whole.
        """
        room = model.longest - self._reasoning_tokens - _CUE_TOKENS
        whole = prompt
        while True:
            chat = chat_prompt(model.tokenizer, prompt.text)
            ids = list(model.tokenizer(chat, add_special_tokens=False)["input_ids"])
            if len(ids) <= room:
                return ids, prompt != whole
            longest = max(len(text) for _, text in prompt.quoted)
            if not longest:
                raise InputError(f"The rubric alone is too long for the model {self._checkpoint.name!r}.")
            kept = int(longest * min(_MOST_KEPT, room / len(ids)))
            prompt = prompt._replace(quoted=tuple((tag, text[:kept]) for tag, text in prompt.quoted))

    @torch.inference_mode()
    def _reasons(self, model: LanguageModel, ids: list[int], cue: str) -> str:
        """What the model writes before its verdict, if it is to explain itself."""
        if not self._reasoning_tokens:
            return ""
        inputs = torch.tensor([ids], device=device())
        written = model.model.generate(
            inputs, attention_mask=torch.ones_like(inputs), max_new_tokens=self._reasoning_tokens, do_sample=False
        )
        reply: str = model.tokenizer.decode(written[0, len(ids) :], skip_special_tokens=True)
        reasons = reply.partition(cue)[0].strip()
        return f"{reasons}\n" if reasons else ""
