"""STRAP: style transfer as paraphrase generation (Krishna, Wieting and Iyyer 2020).

1. A paraphraser rewrites the source greedily, which removes its style. `LocalGenerator.prompt` does this.
2. An inverse paraphraser, which learned to restore one style, rewrites that paraphrase.
"""

from typing import TYPE_CHECKING

from pydantic import Field

from generators import helpers
from generators.decoding.local import LocalOptions
from generators.decoding.ordinary import Ordinary

if TYPE_CHECKING:
    from generators.runtime.picking import Sampling


class StrapOptions(LocalOptions):
    """STRAP's options."""

    top_p: float = Field(0, ge=0, le=1)
    """The size of the inverse paraphraser's nucleus. 0 is greedy, and more gives more style and less meaning."""


class Strap(Ordinary[StrapOptions]):
    """Paraphrase to wash the style out, then let one style's inverse paraphraser write (Krishna et al. 2020)."""

    title = "STRAP"
    options_type = StrapOptions
    presets = {
        "fast": {"": {"model": "", "prompt": "{source}"}},
        "paper": {"": {"model": "", "prompt": "{source}", "max_tokens": 50}},
    }

    def check(self) -> None:
        self.require_paraphraser()
        command = helpers.train_command("inverse-paraphraser", paraphraser=self.options.paraphrase_model)
        helpers.require_helper(self.checkpoints.get("model"), "inverse-paraphraser", "model", command)
        super().check()

    def sampling(self) -> "Sampling | None":
        from generators.runtime.picking import Sampling

        return Sampling(top_p=self.options.top_p) if self.options.top_p else None
