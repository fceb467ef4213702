"""Writes many documents at once. Every step has the same number of rows, and each row attends to its own cache alone,
so a document comes out the same whichever others are written with it."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from generators.runtime.context import LAST
from generators.runtime.drafts import ids_tensor
from generators.runtime.writer import Writer
from generators.time_control.attention import ATTENTION, Cache, extending, refuse_other_attention, widest_window
from generators.time_control.lines import PROJECTION_FILE, Line, Lines, Projection, stretches
from metrics.arrays import Floats
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.loading import device
from metrics.neural.trained import training_of

_BLOCK = 256
_LONGEST_LINE = 200


@dataclass
class DocumentState:
    index: int
    rng: np.random.Generator
    # The prompt's, and then the new ones.
    lines: list[Line]
    # A row for each line. Past its end, the last one stays.
    plan: Floats | None = None
    # How many lines to write. With 0, the model ends the document.
    count: int = 0
    # By line, the tokens of its heading. Where this is set, no other line has one.
    headings: dict[int, Line] | None = None
    seconds: float = 0
    written: int = 0
    cache: Cache = field(default_factory=Cache)
    additions: Tensor | None = None

    def __post_init__(self) -> None:
        self.given = len(self.lines)
        self.lines = [*self.lines, []]


def nucleus(weights: Floats, top_p: float, rng: np.random.Generator) -> int:
    """Draws until the token is in the nucleus, which is exact and needs no sorting."""
    # A block is drawn first, since sums are many times as fast as running sums.
    blocks = np.pad(weights, (0, -len(weights) % _BLOCK)).reshape(-1, _BLOCK)
    masses = blocks.sum(1)

    def draw(among: Floats) -> int:
        totals = among.cumsum(dtype=float)
        return int(totals.searchsorted(rng.random() * totals[-1], "right"))

    while True:
        token = (block := draw(masses)) * _BLOCK + draw(blocks[block])
        if weights[weights > weights[token]].sum() < top_p * masses.sum():
            return token


class DocumentWriter(Writer):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint, chats=False)
        refuse_other_attention(checkpoint, self.model)
        self.model.set_attn_implementation(ATTENTION)
        facts = training_of(checkpoint)["decoder"]
        self.lines, self._openings = Lines(self), facts.get("openings")
        self.window: int = min(facts["window"], widest_window(self.model.config))
        if path := checkpoint.file(PROJECTION_FILE):
            state = load_file(path)
            self._projection = Projection(state["early.weight"].shape[1], *state["marks"].shape).to(device())
            self._projection.load_state_dict(state)
        self._bracket = self.lines.of("[a]")[0]
        # A line ends with the one token that training used, and no other.
        self._barred = self.blank.clone()
        self._barred[[self.lines.newline, self.end]] = False

    def _embedded(self, row: DocumentState, tokens: Sequence[int], lines: Sequence[int]) -> Tensor:
        """Each token's embedding, and beside it what is added to its last state."""
        embedded = functional.pad(self.inputs.rows[ids_tensor(tokens)], (0, self.inputs.rows.shape[1]))
        if row.plan is None:
            return embedded
        if row.additions is None:
            row.additions = self._projection(torch.tensor(row.plan, device=device()).float()).to(embedded.dtype)
        return embedded + row.additions[ids_tensor(lines).clamp(max=len(row.plan) - 1)]

    def _feed(self, rows: Sequence[DocumentState], inputs: Tensor) -> Tensor:
        starts = ids_tensor([row.cache.length for row in rows] + [0] * (len(inputs) - len(rows)))
        positions = starts[:, None] + ids_tensor(range(inputs.shape[1]))
        embedded, late = inputs.chunk(2, -1)
        with (
            extending([row.cache for row in rows], self.window, inputs.shape[1]),
            self._head.register_forward_pre_hook(lambda layer, states: states[0] + late),
        ):
            logits = self.run(embedded, LAST, position_ids=positions).logits
        return logits[: len(rows), 0].float()  # type: ignore[no-any-return]

    def _next_input(self, row: DocumentState) -> Tensor:
        """A new row first reads its prompt, and one whose window is full reads its later half again."""
        last = len(row.lines) - 1
        if 0 < row.cache.length < self.window:
            return self._embedded(row, row.lines[-1][-1:] or [self.lines.newline], [last])
        room = self.window // 2 if row.cache.length else self.window * 3 // 4
        first = last + 1 - len(next(stretches(row.lines[::-1], room)))
        tokens, owners = self.lines.inputs(row.lines[first:], not first)
        embedded, row.cache.length = self._embedded(row, tokens, [first + owner for owner in owners]), 0
        if len(tokens) > 1:
            self._feed([row], embedded[None, :-1])
        return embedded[-1:]

    def _advance(self, row: DocumentState, logits: Tensor, top_p: float, min_tokens: int) -> bool:
        """Add a token, and say whether the document goes on."""
        line, newline, finished = row.lines[-1], self.lines.newline, len(row.lines) - 1 - row.given
        if line or row.count or not finished or row.written < min_tokens:
            logits[self.end] = -torch.inf
        if not line:
            logits[newline] = -torch.inf
        if self._openings and not row.given and not row.written:
            logits = torch.full_like(logits, -torch.inf).index_put(
                (ids_tensor(self._openings),), logits[self._openings]
            )
        heading = (row.headings or {}).get(len(row.lines) - 1, [])
        if row.headings is not None and not line and not heading and (row.given or row.written):
            logits[self._bracket] = -torch.inf
        too_long = len(line) >= min(_LONGEST_LINE, self.window // 2 - 1)
        if len(line) < len(heading):
            token = heading[len(line)]
        else:
            token = newline if too_long else nucleus(logits.softmax(0).cpu().numpy(), top_p, row.rng)
        row.written += 1
        if token == newline:
            row.lines.append([])
            return not row.count or finished + 1 < row.count or row.written < min_tokens
        line += [token] * (token != self.end)
        return token != self.end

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
    ) -> Iterator[tuple[int, str, float]]:
        """A finished document's row goes to the next one."""
        waiting, rows = iter(documents), list[DocumentState]()
        while True:
            started = time.perf_counter()
            if not (rows := [*rows, *islice(waiting, batch_size - len(rows))]):
                return
            on_step()
            with torch.inference_mode():
                inputs = torch.stack([self._next_input(row) for row in rows])
                logits = self._feed(rows, functional.pad(inputs, (0, 0, 0, 0, 0, batch_size - len(rows))))
                logits = logits.masked_fill_(self._barred, -torch.inf) / temperature
                going = [self._advance(row, own, top_p, min_tokens) for row, own in zip(rows, logits, strict=True)]
            share, stepped, rows = (time.perf_counter() - started) / len(rows), rows, []
            for row, goes_on in zip(stepped, going, strict=True):
                row.seconds += share
                if goes_on and row.written < max_tokens:
                    rows.append(row)
                else:
                    texts = (self.text(line).strip() for line in row.lines[row.given :])
                    yield row.index, "\n".join(filter(None, texts)), row.seconds
