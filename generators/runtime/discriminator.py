"""FUDGE's discriminator: from a prefix, what the finished text will be like (Yang and Klein 2021)."""

from safetensors.torch import load_file
from torch import Tensor, nn

from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.loading import device, size_of
from metrics.neural.trained import config_of

WEIGHTS = "model.safetensors"
# The hidden state and the cell state, each [layer, sequence, width].
LstmState = tuple[Tensor, Tensor]


class Discriminator(nn.Module):
    """An LSTM over the generator's own embeddings. With no classes, it predicts which words the text will have."""

    def __init__(self, tokens: int, embedding: int, width: int, layers: int, classes: int) -> None:
        super().__init__()
        # The layers' names are the keys of the weights in a trained model's folder.
        self.embeddings = nn.Embedding(tokens, embedding).requires_grad_(False)
        # The input projection, from an embedding to the LSTM's width.
        self.narrow = nn.Sequential(nn.Dropout(0.2), nn.Linear(embedding, width))
        self.lstm = nn.LSTM(width, width, layers, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, classes or embedding))
        # A word's logit before anything has been read.
        self.prior = nn.Linear(embedding, 1)
        self.size = size_of(self)

    def forward(self, tokens: Tensor, state: LstmState | None = None) -> tuple[Tensor, LstmState]:
        """[sequence, position, class] logits, or the vectors that `word_logits` takes; and the LSTM's state."""
        outputs, next_state = self.lstm(self.narrow(self.embeddings(tokens)), state)
        return self.head(outputs), next_state

    def word_logits(self, vectors: Tensor, words: Tensor) -> Tensor:
        """[sequence, position, word]: whether each [sequence, word] token is this position's or still to come."""
        queries = self.embeddings(words)
        scaled_products: Tensor = (vectors @ queries.mT) / queries.shape[-1] ** 0.5
        priors: Tensor = self.prior(queries).mT
        return scaled_products + priors


def load_discriminator(checkpoint: Checkpoint) -> Discriminator:
    """The frozen model in a folder from `evalhub train discriminator`."""
    model = Discriminator(**config_of(checkpoint)["sizes"])
    model.load_state_dict(load_file(str(checkpoint.file(WEIGHTS))))
    return model.eval().requires_grad_(False).to(device())
