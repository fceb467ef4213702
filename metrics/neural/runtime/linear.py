"""Linear layers through oneDNN, whose float32 matrix product is faster than torch's default on many processors."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.pytorch_utils import Conv1D

_USUAL_ROWS = 1024


class FastLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.fused = weight.is_cpu and weight.dtype == torch.float32 and torch.backends.mkldnn.is_available()
        self.weight = (
            torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _USUAL_ROWS) if self.fused else weight
        )
        self.bias = None if bias is None else bias.data

    @classmethod
    def of(cls, *layers: nn.Linear) -> "FastLinear":
        """Several layers with one input, as one product."""
        return cls(torch.cat([layer.weight for layer in layers]), torch.cat([layer.bias for layer in layers]))

    def forward(self, inputs: Tensor) -> Tensor:
        if self.fused:
            return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")  # type: ignore[no-any-return]
        return functional.linear(inputs, self.weight, self.bias)

    def then_gelu(self, inputs: Tensor) -> Tensor:
        if self.fused:
            return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "gelu", [], "none")  # type: ignore[no-any-return]
        return functional.gelu(self(inputs))


def speed_up(model: nn.Module) -> None:
    """Swap the linear layers in place. The model can then no longer be trained or saved."""
    for parent in list(model.modules()):
        children: dict[str, Any] = dict(parent.named_children())
        for name, child in children.items():
            if type(child) is nn.Linear:
                setattr(parent, name, FastLinear(child.weight.data, child.bias))
            elif type(child) is Conv1D:
                setattr(parent, name, FastLinear(child.weight.data.T, child.bias))
