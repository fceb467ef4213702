"""Fine-tunes a causal model on whole documents: with their latents, without, or to fill blanks."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from generators.runtime.drafts import ids_tensor, padded
from generators.time_control.attention import refuse_other_attention, widest_window
from generators.time_control.collection import Collection
from generators.time_control.lines import Line, Lines, Projection, stretches
from generators.time_control.options import DecoderOptions
from generators.time_control.planner import heading_marks
from generators.training.fitting import Fitting, Progress, Quality, mixed_precision
from generators.training.journal import Journal
from generators.training.language_models import UNSCORED, Learner
from generators.training.splits import Parts
from metrics.neural.runtime.linear import speed_up
from metrics.neural.runtime.loading import device

# The sampled softmax (Jean et al. 2015) has the batch's tokens, the commonest, and a sample that stands for the rest.
_COMMON, _SAMPLED = 3000, 2000
_EVALUATED_TOKENS = 10_000
_BLANK_SHARE = 0.2


class Window(NamedTuple):
    document: int
    lines: list[Line]
    # Each line's row among all the sentences.
    rows: list[int]
    opens: bool
    closes: bool


class DocumentLearner(Learner):
    def __init__(self, options: DecoderOptions, *, blanks: bool = False) -> None:
        super().__init__(options.decoder_model)
        self.lines, self._options, self._blanks = Lines(self), options, blanks
        refuse_other_attention(self.checkpoint, self.model)
        self.window = min(options.window, widest_window(self.model.config))
        self.projection: Projection | None = None
        self._common, self._noise = torch.zeros(0, dtype=torch.long), getattr(options, "latent_noise", 0)

    def _windows(self, collection: Collection) -> list[Window]:
        windows = []
        # Blanks lengthen a window.
        room = self.window * 3 // 4 if self._blanks else self.window - 1
        for number, (document, span) in enumerate(zip(collection.documents, collection.spans, strict=True)):
            lines = [self.lines.of(line)[: room - 1] for line in document.lines()]
            for own in stretches(lines, room):
                rows = [span.start + at for at in own]
                windows.append(Window(number, lines[own.start : own.stop], rows, not own.start, own.stop == len(lines)))
        return windows

    def _parts(self, collection: Collection, windows: Sequence[Window]) -> Parts:
        """Whole documents in a random order, as far as each part's tokens go."""
        by_document, parts = defaultdict(list), dict[str, list[int]]()
        for at, window in enumerate(windows):
            by_document[window.document].append(at)
        for name, documents in collection.parts.items():
            parts[name], room = [], (self._options.decoder_tokens or math.inf) if name == "train" else _EVALUATED_TOKENS
            for document in random.Random(0).sample(documents, len(documents)):
                if room > 0:
                    parts[name] += by_document[document]
                    room -= sum(len(line) + 1 for at in by_document[document] for line in windows[at].lines)
        return parts

    def _example(self, window: Window, seed: int) -> tuple[list[int], list[int], list[int]]:
        """The inputs, the targets, and each position's sentence."""
        lines, rows = window.lines, window.rows
        if self._blanks:
            chosen = random.Random(seed).sample(range(len(lines)), math.ceil(_BLANK_SHARE * len(lines)))
            lines = self.lines.blanked(lines, chosen) + [lines[at] for at in sorted(chosen)]
        inputs, owners = self.lines.inputs([*lines, []], window.opens or self._blanks)
        targets = [*inputs[1:], self.end if window.closes else UNSCORED]
        sentences = [rows[min(owner, len(rows) - 1)] for owner in owners]
        return inputs[: self.window], targets[: self.window], sentences[: self.window]

    def _candidates(self, targets: Tensor, size: int) -> tuple[Tensor, Tensor]:
        """Tokens, and the log of how many tokens each stands for."""
        certain = torch.cat([targets.cpu(), self._common]).unique()
        rest = torch.ones(size).index_fill(0, certain, 0).nonzero()[:, 0]
        drawn = rest[torch.randperm(len(rest))[:_SAMPLED]]
        weights = torch.cat([torch.zeros(len(certain)), (torch.ones(len(drawn)) * len(rest) / len(drawn)).log()])
        return torch.cat([certain, drawn]).to(device()), weights.to(device())

    def surprisals(self, windows: Sequence[Window], seed: int, latents: Tensor | None, *, exact: bool) -> Tensor:
        inputs, targets, sentences = zip(
            *(self._example(each, seed + at) for at, each in enumerate(windows)), strict=True
        )
        labels, head = padded(targets, UNSCORED), self.model.get_output_embeddings()
        labels, scored = labels[labels != UNSCORED], labels != UNSCORED
        tokens: Any = slice(None)
        weights: Any = 0
        if not exact:
            tokens, weights = self._candidates(labels, len(head.weight))
            columns = labels.new_zeros(len(head.weight)).index_put((tokens,), ids_tensor(range(len(tokens))))
            labels = columns[labels]
        with ExitStack() as undo, mixed_precision():
            if self.projection and latents is not None:
                rows, places = padded(sentences).unique(return_inverse=True)
                early, late = self.projection(latents[rows], 0 if exact else self._noise)[places].chunk(2, -1)
                embedding = self.model.get_input_embeddings()
                undo.enter_context(embedding.register_forward_hook(lambda layer, ids, embedded: embedded + early))
                undo.enter_context(head.register_forward_pre_hook(lambda layer, states: states[0] + late))
            undo.callback(delattr, head, "forward")
            bias = None if head.bias is None else head.bias[tokens]
            head.forward = lambda states: functional.linear(states[scored], head.weight[tokens], bias)
            logits = self.model(input_ids=padded(inputs), use_cache=False).logits
        return functional.cross_entropy(logits.float() + weights, labels, reduction="none")

    def learn_documents(
        self,
        collection: Collection,
        latents: Tensor | None,
        headings: Sequence[str],
        progress: Progress,
        journal: Journal,
    ) -> dict[str, Any]:
        options, windows = self._options, self._windows(collection)
        parts = self._parts(collection, windows)
        lines = [line for at in parts["train"] for line in windows[at].lines]
        counts = Counter(token for line in lines for token in (self.lines.newline, *line))
        self._common = torch.tensor([token for token, _ in counts.most_common(_COMMON)])
        usual = counts.total() / len(parts["train"])
        stage = options.stage(
            options.decoder_epochs, options.decoder_learning_rate, max(round(options.batch_tokens / usual), 1)
        )
        fitting = Fitting(["x" * sum(map(len, each.lines)) for each in windows], stage, progress, parts)
        if latents is not None:
            width, marks = (
                self.model.get_input_embeddings().embedding_dim,
                heading_marks(collection.documents, headings),
            )
            self.projection = Projection(latents.shape[1], len(headings), width).to(device())
            latents = torch.cat([latents, torch.tensor(marks, dtype=latents.dtype)], 1).to(device())

        def loss(rows: list[int]) -> Tensor:
            seed = int(torch.randint(2**31, ()))
            return self.surprisals([windows[row] for row in rows], seed, latents, exact=False).mean()

        def quality(rows: list[int]) -> Quality:
            kept, size = [windows[row] for row in rows], stage.batch_size
            each = [self.surprisals(kept[at : at + size], at, latents, exact=True) for at in range(0, len(kept), size)]
            return {"loss": torch.cat(each).mean().item()}

        self.unfreeze()
        speed_up(self.model, trainable=True)
        for name, module in self.model.named_modules():
            # In attention, dropout rules out the fused kernel. In a single epoch, nothing is seen twice.
            if isinstance(module, nn.Dropout) and (name.endswith("attn_dropout") or options.decoder_epochs == 1):
                module.p = 0
        together = nn.ModuleList([self.model, *filter(None, [self.projection])])
        report = fitting.fit(together, loss, quality, lower_is_better=True, journal=journal, stage="Decoder")
        facts: dict[str, Any] = {
            "window": self.window,
            "tokens": counts.total(),
            "sentence_tokens": counts.total() / len(lines),
        }
        # A model hardly tells its first position's tokens apart, so it would also begin as the later windows do.
        if not all(windows[at].opens for at in parts["train"]):
            facts["openings"] = sorted({windows[at].lines[0][0] for at in parts["train"] if windows[at].opens})
        return facts | {"perplexity": math.exp(report["held_out"]["loss"])}
