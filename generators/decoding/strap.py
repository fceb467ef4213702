from typing import Any

from pydantic import Field

from generators import helpers
from generators.decoding.local import LocalOptions
from generators.decoding.ordinary import Ordinary


class StrapOptions(LocalOptions):
    top_p: float = Field(0, ge=0, le=1)
    """The nucleus of the second step. 0 is greedy. More gives more style and keeps less meaning."""


class Strap(Ordinary[StrapOptions]):
    """Paraphrase to wash the style out, then let one style's inverse paraphraser write (Krishna et al. 2020)."""

    title = "STRAP"
    options_type = StrapOptions
    presets = {
        "fast": {"": {"model": "", "prompt": "{source}"}},
        "paper": {"": {"model": "", "prompt": "{source}", "max_tokens": 50}},
    }

    def check(self) -> None:
        option, paraphraser = "paraphrase_model", self.options.paraphrase_model
        helpers.require_helper(
            self.checkpoints.get(option), "paraphraser", option, helpers.train_command("paraphraser")
        )
        command = helpers.train_command("inverse-paraphraser", paraphraser=paraphraser)
        helpers.require_helper(self.checkpoints.get("model"), "inverse-paraphraser", "model", command)
        super().check()

    def sampling(self) -> dict[str, Any] | None:
        return {"top_p": self.options.top_p} if self.options.top_p else None
