"""NetGAN (Bojchevski et al. 2018): a Wasserstein GAN over walks."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from generators.graphs.base import Generated, Task
from generators.graphs.flowgen import generated_by
from generators.graphs.matrices import Visits
from generators.graphs.options import NetGanOptions
from generators.graphs.stopping import train_until_best
from generators.graphs.walks import sample_walks
from generators.graphs.writing import Written, draw_nodes, score_matrix
from metrics.arrays import Ints
from metrics.neural.runtime.linear import FastLinear

_NOISE, _EMBEDDING, _WRITER_WIDTH, _CRITIC_WIDTH = 16, 128, 40, 30
_CRITIC_STEPS, _PENALTY = 3, 10


class _Walker(nn.Module):
    def __init__(self, nodes: int, length: int) -> None:
        super().__init__()
        self.length, width = length, _WRITER_WIDTH
        self.start = nn.Sequential(nn.Linear(_NOISE, width), nn.Tanh(), nn.Linear(width, 2 * width), nn.Tanh())
        self.cell, self.head = nn.LSTMCell(_EMBEDDING, width), nn.Linear(width, nodes)
        self.embeddings = nn.Parameter(nn.init.xavier_uniform_(torch.empty(nodes, _EMBEDDING)))

    def _first_state(self, count: int, rng: np.random.Generator) -> Any:
        noise = torch.from_numpy(rng.normal(size=(count, _NOISE))).float()
        return self.cell(torch.zeros(count, _EMBEDDING), self.start(noise).chunk(2, 1))

    def relaxed(self, count: int, temperature: float, critic: Tensor, rng: np.random.Generator) -> Tensor:
        """[position, walk, width] in the critic's embeddings, by straight-through Gumbel-softmax."""
        state, seen, tables = self._first_state(count, rng), [], torch.cat([self.embeddings, critic], 1)
        for _ in range(self.length):
            # torch's own gumbel_softmax draws its noise several times as slowly.
            logits = self.head(state[0])
            logits = logits - torch.rand_like(logits).clamp_(min=1e-20).log_().neg_().log_()
            soft = (logits / temperature).softmax(1) @ tables.detach()
            own, theirs = (functional.embedding(logits.argmax(1), tables) + soft - soft.detach()).chunk(2, 1)
            state = self.cell(own, state)
            seen.append(theirs)
        return torch.stack(seen)

    @torch.no_grad()
    def write(self, first: Ints, rng: np.random.Generator) -> Written:
        """It chooses its own first nodes."""
        state, steps = self._first_state(len(first), rng), []
        head = FastLinear(self.head.weight.data, self.head.bias)
        for _ in range(self.length):
            nodes, totals = draw_nodes(head, state[0], rng)
            steps.append((nodes, state[0], totals))
            state = self.cell(self.embeddings[nodes], state)
        walks, states, all_totals = zip(*steps, strict=True)
        visits = np.concatenate(walks[:-1]), torch.cat(states[1:]), torch.cat(all_totals[1:])
        return Written(np.stack(walks, 1), [Visits(self.head.weight.data, self.head.bias.data, *visits)])


class _Critic(nn.Module):
    def __init__(self, nodes: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(nn.init.xavier_uniform_(torch.empty(nodes, _EMBEDDING)))
        self.cell, self.verdict = nn.LSTMCell(_EMBEDDING, _CRITIC_WIDTH), nn.Linear(_CRITIC_WIDTH, 1)

    def forward(self, embedded: Tensor) -> Any:
        state: Any = None
        for nodes in embedded:
            state = self.cell(nodes, state)
        return self.verdict(state[0])[:, 0]

    def loss(self, real: Ints, fake: Ints) -> Any:
        """The penalty is on the gradient at mixed one-hot walks. That is g·Eᵀ, whose norm needs only EᵀE."""
        both = functional.embedding(torch.from_numpy(np.concatenate([real, fake]).T), self.embeddings)
        mixed = torch.lerp(*both.chunk(2, 1), torch.rand(len(real), 1))  # type: ignore[call-overload]
        (slopes,) = torch.autograd.grad(self(mixed).sum(), mixed, create_graph=True)
        norms = (slopes @ (self.embeddings.T @ self.embeddings) * slopes).sum([0, 2]).clamp(min=1e-12).sqrt()
        real_value, fake_value = self(both).view(2, -1).mean(1)
        return fake_value - real_value + _PENALTY * (norms - 1).square().mean()


def netgan(task: Task, options: NetGanOptions) -> Generated:
    torch.manual_seed(task.seed)
    graph, rng, size = task.training, task.rng("walks"), options.batch_size
    walker, critic = _Walker(graph.size, options.length), _Critic(graph.size)
    writing, judging = (
        torch.optim.Adam(model.parameters(), options.learning_rate, (0.5, 0.9), weight_decay=decay, fused=True)
        for model, decay in ((walker, 1e-7), (critic, 5e-5))
    )

    def improve(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    def step(done: int) -> None:
        temperature = max(0.5, 5 * math.exp(-5e-5 * done))
        improve(writing, -critic(walker.relaxed(size, temperature, critic.embeddings.data, rng)).mean())
        first = rng.integers(graph.size, size=_CRITIC_STEPS * size)
        real, fake = (
            sample_walks(graph, first, options.length, rng, options.p, options.q),
            walker.write(first, rng).walks,
        )
        for batch in zip(np.split(real, _CRITIC_STEPS), np.split(fake, _CRITIC_STEPS), strict=True):
            improve(judging, critic.loss(*batch))

    with task.timing("training"):
        train_until_best(
            task, options, "NetGAN", walker, step, lambda: score_matrix(task, options, walker.write, "Checking")
        )
    return generated_by(task, options, walker.write)
