"""Keep the source's meaning. For gradients, the encoder's embeddings are carried over to the generator's tokens."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from generators.base import Constraint, ConstraintOptions, SoftLoss
from generators.decoding.constraints.metric import MetricScorer
from generators.tasks import Problem
from metrics.arrays import Floats
from metrics.neural.base import ModelName
from metrics.neural.similarity import sentence_similarity

if TYPE_CHECKING:
    from torch import Tensor

    from generators.runtime.drafts import Draft
    from generators.runtime.writer import Writer


class UsimOptions(ConstraintOptions):
    """The options of the constraint `usim`."""

    model: ModelName = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    """The sentence encoder whose embeddings are compared."""
    threshold: float | None = 0.25
    """The constraint is met at or below this distance."""


class WmdOptions(UsimOptions):
    """The options of the constraint `wmd`."""

    threshold: float | None = 0.4
    """The constraint is met at or below this distance."""


class Usim(Constraint[UsimOptions]):
    """1 less the cosine of the output's and the source's sentence embeddings."""

    options_type = UsimOptions
    needs = "source"
    costly = True

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        sources = [problem.source] * len(texts)
        return 1 - sentence_similarity(self.checkpoints["model"], list(texts), sources).values

    def tokens(self, problem: Problem, writer: "Writer") -> list[int]:
        return writer.continuation(problem.source)

    def soft(self, problem: Problem, writer: "Writer") -> SoftLoss:
        from torch import cat, cosine_similarity, stack

        from generators.runtime.guides import guide_for
        from metrics.neural.runtime.loading import load_cached
        from metrics.neural.runtime.sentences import SentenceEncoder

        guide = guide_for(writer, self.checkpoints["model"], classifies=False)
        encoder = load_cached(SentenceEncoder, self.checkpoints["model"])
        prompt = guide.model.get_input_embeddings().weight[encoder.prompt_ids]

        def sentence_embeddings(sequences: list["Tensor"]) -> "Tensor":
            output, present = guide.read([cat([prompt, sequence]) for sequence in sequences], encoder.longest)
            states = output.last_hidden_state.float()
            lengths = present.sum(1).tolist()
            return stack([encoder.embedding(row[:length]) for row, length in zip(states, lengths, strict=True)])

        source = sentence_embeddings([guide.table.rows[self.tokens(problem, writer)]])

        def loss(draft: "Draft") -> "Tensor":
            return 1 - cosine_similarity(sentence_embeddings(draft.sequences(guide.table)), source)

        return loss


class Wmd(Usim):
    """Word mover's distance from the source, between the encoder's static embeddings."""

    options_type = WmdOptions
    costly = False

    def losses(self, problem: Problem, texts: Sequence[str]) -> Floats:
        scorer = MetricScorer("wmd", {"model": self.options.model})
        return scorer.text_losses(problem, texts, self.checkpoints)

    def soft(self, problem: Problem, writer: "Writer") -> SoftLoss:
        import torch
        from ot import emd
        from torch.nn.functional import normalize

        from generators.runtime.guides import guide_for

        table = guide_for(writer, self.checkpoints["model"], classifies=False).table
        source = normalize(table.rows[self.tokens(problem, writer)].float())

        def distance(rows: "Tensor") -> "Tensor":
            # A token that is only a space has no embedding, and no direction to divide by.
            costs = 1 - normalize(rows.float(), eps=0.01) @ source.T
            # The optimal transport plan. The empty lists ask for uniform weights on both sides.
            plan = emd([], [], costs.detach().double().cpu().numpy())
            # At the optimum, the cost changes only through the matrix and not through the plan.
            return (costs * torch.as_tensor(plan).to(costs)).sum()

        def loss(draft: "Draft") -> "Tensor":
            return torch.stack([distance(rows) for rows in draft.sequences(table)])

        return loss
