"""NetGAN (Bojchevski et al. 2018): a Wasserstein GAN over walks.

1. The generator, an LSTM that starts from noise, writes walks. Straight-through Gumbel-softmax lets gradients pass.
2. The critic, another LSTM, learns to score real walks above those, under a gradient penalty (Gulrajani et al. 2017).
3. They take turns, until the link prediction on the validation edges stops improving.
4. The generator's walks are summed into a score matrix, and graphs are assembled from it.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from generators.graphs.base import Generated, GraphProblem, Scorer
from generators.graphs.matrices import Visits
from generators.graphs.options import NetGanOptions
from generators.graphs.sampling import Sampled, draw_nodes, generate_from_walks, score_matrix
from generators.graphs.stopping import train_until_best
from generators.graphs.walks import sample_walks
from metrics.arrays import Ints
from metrics.neural.runtime.linear import FastLinear

# These are the authors' settings.
_NOISE_WIDTH = 16
_EMBEDDING_WIDTH = 128
_GENERATOR_WIDTH = 40
_CRITIC_WIDTH = 30
_CRITIC_STEPS = 3
_GRADIENT_PENALTY = 10
_ADAM_BETAS = (0.5, 0.9)
_GENERATOR_DECAY = 1e-7
_CRITIC_DECAY = 5e-5
_FIRST_TEMPERATURE = 5
_LAST_TEMPERATURE = 0.5
_ANNEALING_RATE = 5e-5


def _embedding_table(nodes: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(nodes, _EMBEDDING_WIDTH)))


class _Generator(nn.Module):
    def __init__(self, nodes: int, length: int) -> None:
        super().__init__()
        self.length = length
        width = _GENERATOR_WIDTH
        # From the noise to the LSTM's hidden state and cell state.
        self.start = nn.Sequential(nn.Linear(_NOISE_WIDTH, width), nn.Tanh(), nn.Linear(width, 2 * width), nn.Tanh())
        self.lstm = nn.LSTMCell(_EMBEDDING_WIDTH, width)
        self.head = nn.Linear(width, nodes)
        self.embeddings = _embedding_table(nodes)

    def _first_state(self, count: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        noise = torch.from_numpy(rng.normal(size=(count, _NOISE_WIDTH))).float()
        hidden, cell = self.lstm(torch.zeros(count, _EMBEDDING_WIDTH), self.start(noise).chunk(2, dim=1))
        return hidden, cell

    def relaxed(self, count: int, temperature: float, critic_embeddings: Tensor, rng: np.random.Generator) -> Tensor:
        """Differentiable walks, as [position, walk, width] in the critic's embeddings."""
        hidden, cell = self._first_state(count, rng)
        # Side by side, so that one product serves both models.
        tables = torch.cat([self.embeddings, critic_embeddings], dim=1)
        by_position = []
        for _ in range(self.length):
            logits = self.head(hidden)
            # Add Gumbel noise, -log(-log u). torch's own gumbel_softmax draws it several times as slowly.
            perturbed = logits - torch.rand_like(logits).clamp_(min=1e-20).log_().neg_().log_()
            soft = (perturbed / temperature).softmax(1) @ tables.detach()
            straight_through = functional.embedding(perturbed.argmax(1), tables) + soft - soft.detach()
            for_generator, for_critic = straight_through.chunk(2, dim=1)
            hidden, cell = self.lstm(for_generator, (hidden, cell))
            by_position.append(for_critic)
        return torch.stack(by_position)

    @torch.no_grad()
    def sample(self, starts: Ints, rng: np.random.Generator) -> Sampled:
        """As many walks as there are `starts`. It chooses their first nodes itself."""
        hidden, cell = self._first_state(len(starts), rng)
        head = FastLinear(self.head.weight.data, self.head.bias)
        nodes = []
        states = []
        log_totals = []
        for _ in range(self.length):
            drawn, log_total = draw_nodes(head, hidden, rng)
            nodes.append(drawn)
            states.append(hidden)
            log_totals.append(log_total)
            hidden, cell = self.lstm(self.embeddings[drawn], (hidden, cell))
        # The step from a node is the draw of the node after it.
        visits = Visits(
            self.head.weight.data,
            self.head.bias.data,
            nodes=np.concatenate(nodes[:-1]),
            states=torch.cat(states[1:]),
            log_totals=torch.cat(log_totals[1:]),
        )
        return Sampled(np.stack(nodes, axis=1), [visits])


class _Critic(nn.Module):
    def __init__(self, nodes: int) -> None:
        super().__init__()
        self.embeddings = _embedding_table(nodes)
        self.lstm = nn.LSTMCell(_EMBEDDING_WIDTH, _CRITIC_WIDTH)
        self.head = nn.Linear(_CRITIC_WIDTH, 1)

    def forward(self, embedded: Tensor) -> Tensor:
        """A score for each of the [position, walk, width] walks."""
        hidden, cell = self.lstm(embedded[0])
        for position in embedded[1:]:
            hidden, cell = self.lstm(position, (hidden, cell))
        scores: Tensor = self.head(hidden)
        return scores[:, 0]

    def loss(self, real: Ints, fake: Ints) -> Tensor:
        """The Wasserstein loss, with a penalty on the gradient at mixtures of one-hot walks.

        If g is the gradient at the embeddings, that at the one-hot walks is g·Eᵀ, whose norm needs only EᵀE.
        """
        embedded = functional.embedding(torch.from_numpy(np.concatenate([real, fake]).T), self.embeddings)
        embedded_real, embedded_fake = embedded.chunk(2, dim=1)
        mixed = torch.lerp(embedded_real, embedded_fake, torch.rand(len(real), 1))
        (gradient,) = torch.autograd.grad(self(mixed).sum(), mixed, create_graph=True)
        gram = self.embeddings.T @ self.embeddings
        norms = (gradient @ gram * gradient).sum([0, 2]).clamp(min=1e-12).sqrt()
        real_score, fake_score = self(embedded).view(2, -1).mean(1)
        loss: Tensor = fake_score - real_score + _GRADIENT_PENALTY * (norms - 1).square().mean()
        return loss


def _adam(model: nn.Module, learning_rate: float, weight_decay: float) -> torch.optim.Adam:
    return torch.optim.Adam(model.parameters(), learning_rate, _ADAM_BETAS, weight_decay=weight_decay, fused=True)


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def netgan(problem: GraphProblem, options: NetGanOptions) -> Generated:
    """Train the generator against the critic, and generate from its best state."""
    torch.manual_seed(problem.seed)
    graph = problem.training
    rng = problem.rng("walks")
    generator = _Generator(graph.size, options.length)
    critic = _Critic(graph.size)
    generator_optimiser = _adam(generator, options.learning_rate, _GENERATOR_DECAY)
    critic_optimiser = _adam(critic, options.learning_rate, _CRITIC_DECAY)

    def step(number: int) -> None:
        temperature = max(_LAST_TEMPERATURE, _FIRST_TEMPERATURE * math.exp(-_ANNEALING_RATE * number))
        relaxed_walks = generator.relaxed(options.batch_size, temperature, critic.embeddings.data, rng)
        _descend(generator_optimiser, -critic(relaxed_walks).mean())

        starts = rng.integers(graph.size, size=_CRITIC_STEPS * options.batch_size)
        real = sample_walks(graph, starts, options.length, rng, options.p, options.q)
        fake = generator.sample(starts, rng).walks
        for real_batch, fake_batch in zip(np.split(real, _CRITIC_STEPS), np.split(fake, _CRITIC_STEPS), strict=True):
            _descend(critic_optimiser, critic.loss(real_batch, fake_batch))

    def scorer() -> Scorer:
        return score_matrix(problem, options, generator.sample, "Checking")

    with problem.timing("training"):
        train_until_best(problem, options, "NetGAN", generator, step, scorer)
    return generate_from_walks(problem, options, generator.sample)
