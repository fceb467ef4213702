"""Fine-tunes a causal model on whole documents: with their latents, without, or to fill blanks."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from generators.runtime.drafts import ids_tensor, padded
from generators.time_control.attention import refuse_other_attention, widest_window
from generators.time_control.collection import Collection
from generators.time_control.lines import Line, Lines, Projection, fitting_ranges
from generators.time_control.options import DecoderOptions
from generators.time_control.planner import heading_marks
from generators.time_control.records import DecoderFacts
from generators.training.fitting import Fitting, Progress, mixed_precision
from generators.training.journal import Journal
from generators.training.language_models import UNSCORED, Learner
from generators.training.reports import Quality
from generators.training.splits import Splits
from metrics.neural.runtime.linear import speed_up
from metrics.neural.runtime.loading import device

# The sampled softmax (Jean et al. 2015) has the batch's tokens, the commonest, and a sample that stands for the rest.
_COMMON = 3000
_SAMPLED = 2000
# About so many tokens are scored for validation, and as many held out.
_EVALUATED_TOKENS = 10_000
# ILM learns to fill in this share of a window's sentences.
_BLANK_SHARE = 0.2


class Window(NamedTuple):
    """As many of a document's lines in a row as the model reads at once."""

    document: int
    lines: list[Line]
    # Each line's row among all the sentences.
    rows: list[int]
    # Whether it begins the document, and whether it ends it.
    opens: bool
    closes: bool


class _Example(NamedTuple):
    """For each position of a window: its token, the token to predict, and its sentence's row."""

    inputs: list[int]
    targets: list[int]
    sentences: list[int]


class TrainedDecoder(NamedTuple):
    """What a decoder's training found."""

    facts: DecoderFacts
    training_tokens: int
    perplexity: float


class DocumentLearner(Learner):
    """A decoder in training. With `blanks`, it learns infilling as ILM does (Donahue et al. 2020)."""

    def __init__(self, options: DecoderOptions, *, blanks: bool = False) -> None:
        super().__init__(options.decoder_model)
        self.lines = Lines(self)
        refuse_other_attention(self.checkpoint, self.model)
        self.window = min(options.window, widest_window(self.model.config))
        self.projection: Projection | None = None
        self._options = options
        self._blanks = blanks
        self._latent_noise = getattr(options, "latent_noise", 0)
        self._common_tokens = torch.zeros(0, dtype=torch.long)

    def learn_documents(
        self,
        collection: Collection,
        latents: Tensor | None,
        headings: Sequence[str],
        progress: Progress,
        journal: Journal,
    ) -> TrainedDecoder:
        """Fine-tune the model. Given a latent for each sentence, it also learns the `projection` of plans."""
        options = self._options
        windows = self._windows(collection)
        splits = self._splits(collection, windows)
        training_windows = [windows[row] for row in splits["train"]]
        lines = [line for window in training_windows for line in window.lines]
        counts = Counter(token for line in lines for token in (self.lines.newline, *line))
        self._common_tokens = torch.tensor([token for token, _ in counts.most_common(_COMMON)])

        tokens_per_window = counts.total() / len(training_windows)
        batch_size = max(round(options.batch_tokens / tokens_per_window), 1)
        loop_options = options.for_loop(options.decoder_epochs, options.decoder_learning_rate, batch_size)
        # With the splits given, the loop reads only the texts' lengths.
        stand_in_texts = ["x" * sum(len(line) for line in window.lines) for window in windows]
        fitting = Fitting(stand_in_texts, loop_options, progress, splits)

        learned = nn.ModuleList([self.model])
        plans = None
        if latents is not None:
            width = self.model.get_input_embeddings().embedding_dim
            self.projection = Projection(latents.shape[1], len(headings), width).to(device())
            learned.append(self.projection)
            marks = torch.tensor(heading_marks(collection.documents, headings), dtype=latents.dtype)
            plans = torch.cat([latents, marks], dim=1).to(device())

        def loss(rows: list[int]) -> Tensor:
            seed = int(torch.randint(2**31, ()))
            return self.surprisals([windows[row] for row in rows], seed, plans, exact=False).mean()

        def quality(rows: list[int]) -> Quality:
            surprisals = []
            for start in range(0, len(rows), batch_size):
                batch = [windows[row] for row in rows[start : start + batch_size]]
                surprisals.append(self.surprisals(batch, seed=start, plans=plans, exact=True))
            return {"loss": torch.cat(surprisals).mean().item()}

        self._prepare_model()
        report = fitting.fit(learned, loss, quality, lower_is_better=True, journal=journal, stage="Decoder")
        held_out_loss = report["held_out"]["loss"]
        assert held_out_loss is not None

        facts = DecoderFacts(window=self.window, sentence_tokens=counts.total() / len(lines))
        # A model hardly tells its first position's tokens apart, so it would also begin as the later windows do.
        if not all(window.opens for window in training_windows):
            facts["openings"] = sorted({window.lines[0][0] for window in training_windows if window.opens})
        return TrainedDecoder(facts, counts.total(), perplexity=math.exp(held_out_loss))

    def _prepare_model(self) -> None:
        self.unfreeze()
        speed_up(self.model, trainable=True)
        for name, module in self.model.named_modules():
            # In attention, dropout rules out the fused kernel. In a single epoch, nothing is seen twice.
            if isinstance(module, nn.Dropout) and (name.endswith("attn_dropout") or self._options.decoder_epochs == 1):
                module.p = 0

    def _windows(self, collection: Collection) -> list[Window]:
        # Blanks lengthen a window.
        room = self.window * 3 // 4 if self._blanks else self.window - 1
        windows = []
        for number, (document, span) in enumerate(zip(collection.documents, collection.spans, strict=True)):
            lines = [self.lines.tokenize(line)[: room - 1] for line in document.lines()]
            for part in fitting_ranges(lines, room):
                rows = [span.start + line for line in part]
                own_lines = lines[part.start : part.stop]
                windows.append(Window(number, own_lines, rows, opens=part.start == 0, closes=part.stop == len(lines)))
        return windows

    def _splits(self, collection: Collection, windows: Sequence[Window]) -> Splits:
        """The windows of whole documents in a random order, as far as each split's budget of tokens goes."""
        rows_by_document = defaultdict(list)
        for row, window in enumerate(windows):
            rows_by_document[window.document].append(row)
        training_budget = self._options.decoder_tokens or math.inf
        splits: Splits = {}
        for name, documents in collection.splits.items():
            budget = training_budget if name == "train" else _EVALUATED_TOKENS
            splits[name] = []
            for document in random.Random(0).sample(documents, len(documents)):
                if budget <= 0:
                    break
                rows = rows_by_document[document]
                splits[name] += rows
                budget -= sum(len(line) + 1 for row in rows for line in windows[row].lines)
        return splits

    def _example(self, window: Window, seed: int) -> _Example:
        lines = window.lines
        if self._blanks:
            blanked = random.Random(seed).sample(range(len(lines)), math.ceil(_BLANK_SHARE * len(lines)))
            answers = [lines[line] for line in sorted(blanked)]
            lines = self.lines.with_blanks(lines, blanked) + answers
        # The empty line adds the break that ends the last one.
        inputs, line_numbers = self.lines.inputs([*lines, []], opening=window.opens or self._blanks)
        targets = [*inputs[1:], self.end if window.closes else UNSCORED]
        last_line = len(window.rows) - 1
        sentences = [window.rows[min(line, last_line)] for line in line_numbers]
        return _Example(inputs[: self.window], targets[: self.window], sentences[: self.window])

    def surprisals(self, windows: Sequence[Window], seed: int, plans: Tensor | None, *, exact: bool) -> Tensor:
        """The negative log-probability of each of the windows' targets. `seed` chooses the blanks.

        Unless they are `exact`, the softmax is sampled, and the plans' latents get their noise.
        """
        examples = [self._example(window, seed + number) for number, window in enumerate(windows)]
        targets = padded([example.targets for example in examples], UNSCORED)
        scored = targets != UNSCORED
        labels = targets[scored]

        candidates: Tensor | slice = slice(None)
        log_weights: Tensor | float = 0
        if not exact:
            vocabulary_size = len(self.model.get_output_embeddings().weight)
            candidates, log_weights = self._sample_candidates(labels, vocabulary_size)
            column_of_token = labels.new_zeros(vocabulary_size)
            column_of_token[candidates] = ids_tensor(range(len(candidates)))
            labels = column_of_token[labels]

        with ExitStack() as stack, mixed_precision():
            if self.projection and plans is not None:
                # Each sentence is projected once, so that all its tokens get the same noise.
                sentences, index = padded([example.sentences for example in examples]).unique(return_inverse=True)
                additions = self.projection(plans[sentences], noise=0 if exact else self._latent_noise)
                stack.enter_context(self._adding(additions[index]))
            stack.enter_context(self._head_limited_to(scored, candidates))
            logits = self.model(input_ids=padded([example.inputs for example in examples]), use_cache=False).logits
        return functional.cross_entropy(logits.float() + log_weights, labels, reduction="none")

    def _sample_candidates(self, labels: Tensor, vocabulary_size: int) -> tuple[Tensor, Tensor]:
        """The tokens of the sampled softmax, and the log of how many tokens each stands for."""
        certain = torch.cat([labels.cpu(), self._common_tokens]).unique()
        others = torch.ones(vocabulary_size).index_fill(0, certain, 0).nonzero()[:, 0]
        drawn = others[torch.randperm(len(others))[:_SAMPLED]]
        drawn_weights = torch.ones(len(drawn)) * len(others) / len(drawn)
        log_weights = torch.cat([torch.zeros(len(certain)), drawn_weights.log()])
        return torch.cat([certain, drawn]).to(device()), log_weights.to(device())

    @contextmanager
    def _adding(self, additions: Tensor) -> Iterator[None]:
        """Within this block, a projected plan is added to the tokens' embeddings and to their last states."""
        to_embeddings, to_states = additions.chunk(2, dim=-1)
        embedding = self.model.get_input_embeddings()
        head = self.model.get_output_embeddings()
        with (
            embedding.register_forward_hook(lambda layer, ids, embedded: embedded + to_embeddings),
            head.register_forward_pre_hook(lambda layer, states: states[0] + to_states),
        ):
            yield

    @contextmanager
    def _head_limited_to(self, positions: Tensor, tokens: Tensor | slice) -> Iterator[None]:
        """Within this block, the output layer computes only these tokens' logits at these positions."""
        head = self.model.get_output_embeddings()
        bias = None if head.bias is None else head.bias[tokens]
        head.forward = lambda states: functional.linear(states[positions], head.weight[tokens], bias)
        try:
            yield
        finally:
            del head.forward
