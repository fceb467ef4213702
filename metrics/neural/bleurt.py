"""BLEURT (Sellam et al. 2020; Pu et al. 2021), through bleurt-pytorch."""

from metrics.neural.base import Compared, ComparingMetric, DefaultModels, ModelOptions


class Bleurt(ComparingMetric[ModelOptions]):
    """A model's estimate of a human rating, against the best reference. It can lie outside 0 to 1."""

    name = "bleurt"
    title = "BLEURT"
    libraries = ("torch", "transformers", "bleurt-pytorch")
    default_models = {"model": DefaultModels("lucadiliello/BLEURT-20", "lucadiliello/BLEURT-20")}

    def compare(self, outputs: list[str], targets: list[str]) -> Compared:
        from metrics.neural.runtime.bleurt_port import BleurtClassifier
        from metrics.neural.runtime.loading import load_cached

        model = load_cached(BleurtClassifier, self.checkpoint)
        # BLEURT was trained with the reference first.
        pairs = model.encode(targets, outputs)
        return Compared(model.logits(pairs)[:, 0].numpy(), [pair.truncated for pair in pairs])
