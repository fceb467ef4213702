"""Linear layers by the faster of torch's two matrix products."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from metrics.neural.runtime.architectures import is_recurrent

# The default product leaves AVX-512 unused on AMD processors, where oneDNN's is faster. With only AVX2, it is faster
# just on the few rows of a decoding step. A rule, unlike a timing, gives the same digits on every run.
_INSTRUCTIONS = torch.backends.cpu.get_cpu_capability() if torch.backends.mkldnn.is_available() else None
USE_ONEDNN = _INSTRUCTIONS == "AVX512"
_FOR_FEW_ROWS = _INSTRUCTIONS == "AVX2"
# Private in torch: whether the processor multiplies bfloat16 itself.
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
_ONEDNN_TYPES = (torch.float32, torch.bfloat16) if _HAS_BFLOAT16 else (torch.float32,)
# oneDNN lays a weight out for inputs of about this many rows.
_USUAL_ROWS = 1024


def _uses_onednn(few_rows: bool) -> bool:
    return USE_ONEDNN or (few_rows and _FOR_FEW_ROWS)


class FastLinear(nn.Module):
    """A linear layer whose weights are fixed, but through which gradients pass.

    Args:
        weight: [outputs, inputs], as in `nn.Linear`.
        bias: [outputs], if there is one.
        few_rows: Whether the inputs will be as few as those of a decoding step.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None, few_rows: bool = False) -> None:
        super().__init__()
        self.onednn = _uses_onednn(few_rows) and weight.is_cpu and weight.dtype in _ONEDNN_TYPES
        self.weight = weight
        if self.onednn:
            # Private in torch: packs the weight for `_linear_pointwise`.
            self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _USUAL_ROWS)
        self.bias = None if bias is None else bias.data

    @classmethod
    def of(cls, *layers: nn.Linear) -> "FastLinear":
        """Several layers with one input, as one product."""
        return cls(torch.cat([layer.weight for layer in layers]), torch.cat([layer.bias for layer in layers]))

    @cached_property
    def transposed(self) -> "FastLinear":
        """The layer that carries a gradient back through this one."""
        return FastLinear(self.weight.to_dense().T, few_rows=True)

    def forward(self, inputs: Tensor, gelu: bool = False) -> Any:
        """The layer's outputs. With `gelu` they pass through that activation, which oneDNN does in the same pass."""
        if self.onednn and not inputs.requires_grad:
            # Private in torch: oneDNN's product, as torch's own compiler calls it. The last three arguments are an
            # activation's name, its scalars and its approximation.
            if gelu:
                return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "gelu", [], "none")
            return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")
        outputs = _Product.apply(inputs, self) if self.onednn else functional.linear(inputs, self.weight, self.bias)
        # Not in torch's documented API: `functional.gelu` cannot work in place.
        return torch.ops.aten.gelu_(outputs) if gelu else outputs


class _Product(torch.autograd.Function):
    """oneDNN's product has no gradient of its own."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: FastLinear) -> Any:
        context.layer = layer
        return layer(inputs.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        return context.layer.transposed(gradient.contiguous()), None


def speed_up(model: nn.Module, *, trainable: bool = False, few_rows: bool = False) -> None:
    """Swap layers for faster equals, in place. Unless `trainable`, the model can then no longer be trained or saved."""
    # Recurrent models, such as Mamba, read their layers' weights themselves.
    swaps_linear = _uses_onednn(few_rows) and not trainable and not is_recurrent(model.config)
    for parent in list(model.modules()):
        children: dict[str, Any] = dict(parent.named_children())
        for name, child in children.items():
            if type(child) is NewGELUActivation:
                setattr(parent, name, nn.GELU("tanh"))
            elif swaps_linear and type(child) is nn.Linear:
                setattr(parent, name, FastLinear(child.weight.data, child.bias, few_rows=few_rows))
            elif swaps_linear and type(child) is Conv1D:
                setattr(parent, name, FastLinear(child.weight.data.T, child.bias, few_rows=few_rows))
