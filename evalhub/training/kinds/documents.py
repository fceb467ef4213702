"""The kinds that learn from whole documents: Time Control (Wang et al. 2022) and its two baselines."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast, get_args

from evalhub.common.figures import shown
from evalhub.common.wording import counted
from evalhub.readers.long_texts import read_long_texts
from evalhub.training.kinds.base import (
    Figure,
    ModelOption,
    Observer,
    OptionGroup,
    Report,
    TrainingKind,
    Use,
)
from evalhub.training.kinds.language_models import check_causal
from generators.time_control.collection import Collection, ItemTask
from generators.time_control.options import DecoderOptions, TimeControlOptions, default_models
from generators.time_control.records import ProbeResult
from metrics.documents import Document
from metrics.neural.checkpoints import Checkpoint

_EITHER_PRESET = ModelOption(defaults=sorted(default_models()))


class DocumentModel(TrainingKind[DecoderOptions, Document]):
    """A causal model that writes documents to no plan."""

    name = "document-lm"
    title = "Document model"
    summary = "Fine-tune Time Control's decoder without latents, as a baseline."
    file_help = (
        "A table with text, or with sentences and perhaps sections or speakers. "
        "Or plain text with an empty line between documents, or a zip with a file for each."
    )
    options_type: type[DecoderOptions] = DecoderOptions
    example_type = Document
    examples_title = "Documents"
    model_options = {"decoder_model": _EITHER_PRESET}
    main_options: Sequence[str] = ("preset",)
    item_tasks = get_args(ItemTask)

    def models(self, options: DecoderOptions) -> dict[str, str]:
        return options.models()

    def default_text(self, option: str) -> str:
        """Under either preset, since the page stays as it is when one is chosen."""
        small = getattr(self.parse({}), option)
        paper = getattr(self.parse({"preset": "paper"}), option)
        if small == paper or option == "preset":
            return str(small)
        return f"{small}, or {paper} with the preset paper"

    def option_groups(self) -> list[OptionGroup]:
        options = [option for option in DecoderOptions.model_fields if option not in self.main_options]
        return [OptionGroup("Options of the decoder and the split", options)]

    def read(self, file: Path, options: DecoderOptions) -> list[Document]:
        documents = read_long_texts(file)
        # It refuses too few documents, and too many sentences.
        Collection(documents, options.held_out)
        return documents

    def check_model(self, option: str, checkpoint: Checkpoint) -> None:
        if option == "decoder_model":
            check_causal(checkpoint)

    def train(self, examples: Sequence[Document], out: Path, options: DecoderOptions, observer: Observer) -> Report:
        from generators.time_control.training import train

        return cast(Report, train(self.name, examples, out, options, observer.on_progress, observer.on_curves))

    def uses(self, report: Report, options: DecoderOptions) -> list[Use]:
        return [Use("generator", self.name, "model", {"task": "document"})]

    def held_out_items(self, examples: Sequence[Document], share: float, task: ItemTask) -> list[dict[str, str]]:
        return Collection(examples, share).items(task)


class InfillingModel(DocumentModel):
    """ILM: a causal model that writes the missing sentences after the document that lacks them."""

    name = "ilm"
    title = "ILM"
    summary = "Fine-tune a model that fills in missing sentences."

    def uses(self, report: Report, options: DecoderOptions) -> list[Use]:
        return [Use("generator", self.name, "model", {"task": "infilling"})]


class TimeControl(DocumentModel):
    """An encoder of sentences into a Brownian bridge, and a decoder that writes to a plan of such latents."""

    name = "time-control"
    title = "Time Control"
    summary = "Train Time Control. It learns how documents move from start to end, and writes to such a plan."
    options_type = TimeControlOptions
    model_options = {"model": _EITHER_PRESET, "decoder_model": _EITHER_PRESET}

    def option_groups(self) -> list[OptionGroup]:
        options = [option for option in TimeControlOptions.model_fields if option not in DecoderOptions.model_fields]
        return [OptionGroup("Options of Time Control's encoder", options), *super().option_groups()]

    def figures(self, report: Report) -> list[Figure]:
        held_out = report["held_out"]
        probes = report["order_probe"]
        figures = [_order_figure(distance, probes[distance]) for distance in sorted(probes, key=int)]
        above_shuffled = shown(held_out["above_shuffled"], 1)
        figures.append(Figure("Above a shuffled copy", f"{above_shuffled}%, in bridge coherence"))
        if _has_decoder(report):
            figures.append(
                Figure("Perplexity", f"{shown(held_out['perplexity'], 2)}, given each sentence's own latent")
            )
        return figures

    def uses(self, report: Report, options: DecoderOptions) -> list[Use]:
        coherence = Use("metric", "bridge_coherence", "model")
        if _has_decoder(report):
            return [*super().uses(report, options), coherence]
        return [coherence]


def _has_decoder(report: Report) -> bool:
    return "perplexity" in report["held_out"]


def _order_figure(distance: str, probe: ProbeResult) -> Figure:
    title = f"Order, {distance} apart"
    if not probe["pairs"]:
        return Figure(title, "", "No unseen pair lies that far apart.")
    text = f"{shown(probe['accuracy'], 1)}% of {counted(probe['pairs'], 'pair')}"
    if probe["high"] is None:
        return Figure(title, text)
    return Figure(title, text, f"[{shown(probe['low'], 1)}, {shown(probe['high'], 1)}]")
