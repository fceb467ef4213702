"""What the files of a sentence-transformers model say, in every version's spelling. Anything else is refused."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeVar

from pydantic import ConfigDict, Field, ValidationError, field_validator

from metrics.base import Options
from metrics.neural.checkpoints import Checkpoint

PoolingMode = Literal["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]
_Embedding = Literal["sentence_embedding"]
_LIBRARY = "sentence_transformers."
_PLAIN_TEXT = {"method": "forward", "method_output_name": "last_hidden_state"}
# The library's first versions named this file after the model's family.
_FAMILIES = ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")


class _Module(Options):
    """An entry of modules.json. Its path cannot leave the model's folder."""

    model_config = ConfigDict(extra="ignore")
    path: str = Field(pattern=r"^(\w[\w.-]*)?$")
    type: str

    @property
    def name(self) -> str:
        """The class's name if it is the library's. A module of the model's own code may bear the same name."""
        return self.type.rpartition(".")[2] if self.type.startswith(_LIBRARY) else self.type


class Reading(Options):
    """How a text reaches the transformer."""

    max_seq_length: int | None = Field(default=None, ge=1)
    do_lower_case: bool = False
    transformer_task: Literal["feature-extraction"] = "feature-extraction"
    module_output_name: Literal["token_embeddings"] = "token_embeddings"
    modality_config: dict[str, Any] = {"text": _PLAIN_TEXT}
    # Further arguments to transformers could mean anything.
    processing_kwargs: dict[str, Any] = Field(default={}, max_length=0)
    model_args: dict[str, Any] = Field(default={}, max_length=0)
    tokenizer_args: dict[str, Any] = Field(default={}, max_length=0)
    config_args: dict[str, Any] = Field(default={}, max_length=0)
    # These concern speed, or the library's separate calls for queries and documents.
    unpad_inputs: bool | None = None
    query_length: int | None = None
    document_length: int | None = None

    @field_validator("modality_config")
    @classmethod
    def _takes_plain_text(cls, modalities: dict[str, Any]) -> dict[str, Any]:
        if "message" in modalities or modalities.get("text") != _PLAIN_TEXT:
            raise ValueError("texts must reach the model without a chat template")
        return modalities


class Pooling(Options):
    """How the tokens' states become one vector."""

    embedding_dimension: int | None = None
    include_prompt: bool = True
    pooling_mode: PoolingMode | tuple[PoolingMode, ...] = ()
    # The earlier spelling.
    word_embedding_dimension: int | None = None
    pooling_mode_cls_token: bool = False
    pooling_mode_max_tokens: bool = False
    pooling_mode_mean_tokens: bool = False
    pooling_mode_mean_sqrt_len_tokens: bool = False
    pooling_mode_weightedmean_tokens: bool = False
    pooling_mode_lasttoken: bool = False

    @property
    def modes(self) -> tuple[PoolingMode, ...]:
        """In the order in which their vectors are joined."""
        if self.pooling_mode:
            return (self.pooling_mode,) if isinstance(self.pooling_mode, str) else self.pooling_mode
        chosen: dict[PoolingMode, bool] = {
            "cls": self.pooling_mode_cls_token,
            "max": self.pooling_mode_max_tokens,
            "mean": self.pooling_mode_mean_tokens,
            "mean_sqrt_len_tokens": self.pooling_mode_mean_sqrt_len_tokens,
            "weightedmean": self.pooling_mode_weightedmean_tokens,
            "lasttoken": self.pooling_mode_lasttoken,
        }
        modes = tuple(mode for mode, used in chosen.items() if used)
        return modes or ("mean",)


class Step(Options):
    """A module that changes the pooled vector."""

    module_input_name: _Embedding = "sentence_embedding"
    module_output_name: _Embedding | None = None


class Dense(Step):
    """A linear layer and an activation."""

    in_features: int = Field(ge=1)
    out_features: int = Field(ge=1)
    bias: bool = True
    activation_function: str = Field(
        "torch.nn.Tanh", pattern=r"^torch\.nn\.([a-z.]+\.)?(Identity|Tanh|Sigmoid|ReLU|LeakyReLU|ELU|GELU|SiLU|Mish)$"
    )
    use_residual: bool = False


class LayerNorm(Step):
    """A layer normalisation with learned weights."""

    dimension: int = Field(ge=1)


class Normalize(Step):
    """Scales the vector to length 1."""


_STEPS: dict[str, type[Step]] = {"Dense": Dense, "LayerNorm": LayerNorm, "Normalize": Normalize}


class _General(Options):
    """The file config_sentence_transformers.json."""

    model_type: Literal["SentenceTransformer"] = "SentenceTransformer"
    prompts: dict[str, str | None] = {}
    default_prompt_name: str | None = None
    truncate_dim: int | None = Field(default=None, ge=1)
    versions: Any = Field(None, alias="__version__")
    # USIM is a cosine, whatever the model was trained for.
    similarity_fn_name: str | None = None


@dataclass(frozen=True)
class SentenceSettings:
    """All that turns a text into its embedding, besides the transformer itself."""

    reading: Reading
    pooling: Pooling
    # By the folder that has each one's weights, in order.
    steps: dict[str, Step]
    # It stands before every text.
    prompt: str = ""
    # How many of the vector's first entries count. None: all.
    dimensions: int | None = None


SettingsT = TypeVar("SettingsT", bound=Options)


@cache
def sentence_settings(checkpoint: Checkpoint) -> SentenceSettings:
    """A model's settings. One without sentence-transformers' files is pooled by the mean."""
    if not checkpoint.file("modules.json"):
        return SentenceSettings(Reading(), Pooling(), {})
    general = _read(_General, checkpoint, "config_sentence_transformers.json", optional=True)
    if general.default_prompt_name and general.default_prompt_name not in general.prompts:
        raise checkpoint.not_understood("default_prompt_name", "config_sentence_transformers.json")
    pooling_folder, step_types = _modules(checkpoint)
    return SentenceSettings(
        reading=_reading(checkpoint),
        pooling=_read(Pooling, checkpoint, f"{pooling_folder}/config.json"),
        steps={
            folder: _read(kind, checkpoint, f"{folder}/config.json", optional=kind is Normalize)
            for folder, kind in step_types.items()
        },
        prompt=general.prompts.get(general.default_prompt_name or "") or "",
        dimensions=general.truncate_dim,
    )


def _reading(checkpoint: Checkpoint) -> Reading:
    for family in _FAMILIES:
        file = f"sentence_{family}_config.json"
        if checkpoint.file(file):
            return _read(Reading, checkpoint, file)
    return Reading()


def _modules(checkpoint: Checkpoint) -> tuple[str, dict[str, type[Step]]]:
    """The pooling's folder, and the kinds of the later modules by their folders."""
    listed = checkpoint.json("modules.json")
    if not isinstance(listed, list):
        raise checkpoint.unreadable("modules.json")
    modules = [_parsed(_Module, entry, checkpoint, "modules.json") for entry in listed]
    names = [module.name for module in modules]
    if names[:2] != ["Transformer", "Pooling"] or modules[0].path:
        raise checkpoint.not_understood(f"the modules {', '.join(names) or 'none'}", "modules.json")
    steps = {}
    for module, name in zip(modules[2:], names[2:], strict=True):
        if name in _STEPS:
            steps[module.path] = _STEPS[name]
        elif name != "Dropout":
            raise checkpoint.not_understood(f"the module {name}", "modules.json")
    return modules[1].path, steps


def _read(kind: type[SettingsT], checkpoint: Checkpoint, file: str, *, optional: bool = False) -> SettingsT:
    if optional and not checkpoint.file(file):
        return kind()
    return _parsed(kind, checkpoint.json(file), checkpoint, file)


def _parsed(kind: type[SettingsT], values: Any, checkpoint: Checkpoint, file: str) -> SettingsT:
    if not isinstance(values, dict):
        raise checkpoint.unreadable(file)
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        raise checkpoint.not_understood(f"{key} = {values.get(key)!r:.200}", file) from None
