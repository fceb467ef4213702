"""Writes many documents at once.

Every step has the same number of rows, and each row attends to its own cache alone, so a document comes out the same
whichever others are written with it.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from generators.base import BatchOutput
from generators.runtime.context import LAST
from generators.runtime.drafts import ids_tensor
from generators.runtime.writer import Writer
from generators.time_control.attention import ATTENTION, Cache, extending, refuse_other_attention, widest_window
from generators.time_control.lines import PROJECTION_FILE, Line, Lines, Projection, last_that_fit
from generators.time_control.records import DecoderFacts
from metrics.arrays import Floats
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.loading import device
from metrics.neural.trained import training_of

# A draw first chooses among blocks of so many tokens.
_BLOCK = 256
# A line is broken off after so many tokens.
_LONGEST_LINE = 200


@dataclass
class DocumentState:
    """A document that is being written."""

    # Which of the problems it answers.
    index: int
    rng: np.random.Generator
    # The prompt's, and then the new ones. The last is the one being written.
    lines: list[Line]
    # A row for each line. Past its end, the last one stays.
    plan: Floats | None = None
    # How many lines to write. With 0, the model ends the document.
    count: int = 0
    # By line, the tokens of its heading. Where this is set, no other line has one.
    headings: dict[int, Line] | None = None
    seconds: float = 0
    tokens_written: int = 0
    cache: Cache = field(default_factory=Cache)
    projected_plan: Tensor | None = None

    def __post_init__(self) -> None:
        self.prompt_lines = len(self.lines)
        self.lines = [*self.lines, []]

    @property
    def lines_written(self) -> int:
        """How many new lines are complete."""
        return len(self.lines) - 1 - self.prompt_lines

    @property
    def current_heading(self) -> Line:
        """The tokens that the current line must begin with, if any."""
        if self.headings is None:
            return []
        return self.headings.get(len(self.lines) - 1, [])


def nucleus(probabilities: Floats, top_p: float, rng: np.random.Generator) -> int:
    """Draw until the token is in the nucleus, which is exact and needs no sorting."""
    # A block is drawn first, since sums are many times as fast as running sums.
    padding = -len(probabilities) % _BLOCK
    blocks = np.pad(probabilities, (0, padding)).reshape(-1, _BLOCK)
    block_masses = blocks.sum(1)

    def draw(weights: Floats) -> int:
        cumulative = weights.cumsum(dtype=float)
        return int(cumulative.searchsorted(rng.random() * cumulative[-1], side="right"))

    while True:
        block = draw(block_masses)
        token = block * _BLOCK + draw(blocks[block])
        mass_of_likelier = probabilities[probabilities > probabilities[token]].sum()
        if mass_of_likelier < top_p * block_masses.sum():
            return token


class DocumentWriter(Writer):
    """A decoder from `evalhub train`, with its projection of plans if it has one."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint, chats=False)
        refuse_other_attention(checkpoint, self.model)
        self.model.set_attn_implementation(ATTENTION)
        self.lines = Lines(self)
        facts: DecoderFacts = training_of(checkpoint)["decoder"]
        self.window = min(facts["window"], widest_window(self.model.config))
        self._openings = facts.get("openings")
        path = checkpoint.file(PROJECTION_FILE)
        if path:
            weights = load_file(path)
            dimensions = weights["early.weight"].shape[1]
            headings, width = weights["marks"].shape
            self._projection = Projection(dimensions, headings, width).to(device())
            self._projection.load_state_dict(weights)
        self._heading_bracket = self.lines.tokenize("[a]")[0]
        # A line ends with the one token that training used, and no other.
        self._barred = self.blank.clone()
        self._barred[[self.lines.newline, self.end]] = False

    def write(
        self,
        documents: Iterable[DocumentState],
        on_step: Callable[[], None],
        *,
        batch_size: int,
        temperature: float,
        top_p: float,
        min_tokens: int,
        max_tokens: int,
    ) -> Iterator[BatchOutput]:
        """Yield each document as it is finished. Its row of the batch then goes to the next one."""
        waiting = iter(documents)
        batch: list[DocumentState] = []
        while True:
            started = time.perf_counter()
            batch += islice(waiting, batch_size - len(batch))
            if not batch:
                return
            on_step()
            with torch.inference_mode():
                logits = self._next_logits(batch, batch_size) / temperature
                goes_on = [
                    self._advance(document, logits[row], top_p, min_tokens) for row, document in enumerate(batch)
                ]
            seconds_each = (time.perf_counter() - started) / len(batch)

            unfinished = []
            for row, document in enumerate(batch):
                document.seconds += seconds_each
                if goes_on[row] and document.tokens_written < max_tokens:
                    unfinished.append(document)
                else:
                    yield BatchOutput(document.index, self._new_text(document), document.seconds)
            batch = unfinished

    def _new_text(self, document: DocumentState) -> str:
        texts = [self.text(line).strip() for line in document.lines[document.prompt_lines :]]
        return "\n".join(text for text in texts if text)

    def _next_logits(self, batch: Sequence[DocumentState], batch_size: int) -> Tensor:
        inputs = torch.stack([self._next_input(document) for document in batch])
        # Rows of zeros keep the batch's size, and with it the rounding, always the same.
        spare_rows = batch_size - len(batch)
        logits = self._feed(batch, functional.pad(inputs, (0, 0, 0, 0, 0, spare_rows)))
        return logits.masked_fill_(self._barred, -torch.inf)

    def _next_input(self, document: DocumentState) -> Tensor:
        """The input for the document's last token. A new one first reads its prompt, and a full one its later half."""
        current_line = len(document.lines) - 1
        if 0 < document.cache.length < self.window:
            last_token = document.lines[-1][-1] if document.lines[-1] else self.lines.newline
            return self._embed(document, [last_token], [current_line])

        is_new = document.cache.length == 0
        lines = last_that_fit(document.lines, room=self.window * 3 // 4 if is_new else self.window // 2)
        first_line = len(document.lines) - len(lines)
        tokens, line_numbers = self.lines.inputs(lines, opening=first_line == 0)
        inputs = self._embed(document, tokens, [first_line + number for number in line_numbers])
        document.cache.length = 0
        if len(tokens) > 1:
            self._feed([document], inputs[None, :-1])
        return inputs[-1:]

    def _embed(self, document: DocumentState, tokens: Sequence[int], line_numbers: Sequence[int]) -> Tensor:
        """Each token's embedding, and beside it what is added to its last state."""
        width = self.inputs.rows.shape[1]
        inputs = functional.pad(self.inputs.rows[ids_tensor(tokens)], (0, width))
        if document.plan is None:
            return inputs
        if document.projected_plan is None:
            plan = torch.tensor(document.plan, device=device()).float()
            document.projected_plan = self._projection(plan).to(inputs.dtype)
        plan_rows = ids_tensor(line_numbers).clamp(max=len(document.plan) - 1)
        return inputs + document.projected_plan[plan_rows]

    def _feed(self, documents: Sequence[DocumentState], inputs: Tensor) -> Tensor:
        """Extend each document's cache by its row of the inputs, and return the logits of its next token."""
        rows, count, _ = inputs.shape
        starts = [document.cache.length for document in documents] + [0] * (rows - len(documents))
        positions = ids_tensor(starts)[:, None] + ids_tensor(range(count))
        embeddings, to_states = inputs.chunk(2, dim=-1)
        with (
            extending([document.cache for document in documents], self.window, count),
            self._head.register_forward_pre_hook(lambda layer, states: states[0] + to_states),
        ):
            logits: Tensor = self.run(embeddings, LAST, position_ids=positions).logits
        return logits[: len(documents), 0].float()

    def _advance(self, document: DocumentState, logits: Tensor, top_p: float, min_tokens: int) -> bool:
        """Add a token, and say whether the document goes on."""
        line = document.lines[-1]
        heading = document.current_heading
        if len(line) < len(heading):
            token = heading[len(line)]
        elif len(line) >= min(_LONGEST_LINE, self.window // 2 - 1):
            token = self.lines.newline
        else:
            probabilities = self._allowed_logits(document, logits, min_tokens).softmax(0)
            token = nucleus(probabilities.cpu().numpy(), top_p, document.rng)
        document.tokens_written += 1

        if token == self.lines.newline:
            document.lines.append([])
            has_all_lines = 0 < document.count <= document.lines_written
            return not has_all_lines or document.tokens_written < min_tokens
        if token == self.end:
            return False
        line.append(token)
        return True

    def _allowed_logits(self, document: DocumentState, logits: Tensor, min_tokens: int) -> Tensor:
        """Rule out the tokens that would break the layout. This may change `logits`."""
        begins_line = not document.lines[-1]
        begins_document = not document.prompt_lines and not document.tokens_written
        is_long_enough = document.lines_written > 0 and document.tokens_written >= min_tokens
        may_end = begins_line and is_long_enough and not document.count
        if not may_end:
            logits[self.end] = -torch.inf
        if begins_line:
            logits[self.lines.newline] = -torch.inf
        if begins_document and self._openings:
            openings = ids_tensor(self._openings)
            logits = torch.full_like(logits, -torch.inf).index_put((openings,), logits[openings])
        # A planned heading is written in, and never drawn. All of a document's openings may be headings, though.
        if document.headings is not None and begins_line and not begins_document:
            logits[self._heading_bracket] = -torch.inf
        return logits
