"""Linear layers by the faster of torch's two float32 matrix products."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.pytorch_utils import Conv1D

# The default product leaves AVX-512 unused on AMD processors, where oneDNN's is faster. With only AVX2, the
# default is the faster. A rule, unlike a timing, gives the same digits on every run.
USE_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
_USUAL_ROWS = 1024


class FastLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.onednn = USE_ONEDNN and weight.is_cpu and weight.dtype == torch.float32
        self.weight = weight.contiguous()
        if self.onednn:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, _USUAL_ROWS)
        self.bias = None if bias is None else bias.data

    @classmethod
    def of(cls, *layers: nn.Linear) -> "FastLinear":
        """Several layers with one input, as one product."""
        return cls(torch.cat([layer.weight for layer in layers]), torch.cat([layer.bias for layer in layers]))

    def forward(self, inputs: Tensor, gelu: bool = False) -> Any:
        if self.onednn:
            activation: Any = ("gelu", [], "none") if gelu else ("none", [], "")
            return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, *activation)
        outputs = functional.linear(inputs, self.weight, self.bias)
        return torch.ops.aten.gelu_(outputs) if gelu else outputs


def speed_up(model: nn.Module) -> None:
    """Swap the linear layers in place. The model can then no longer be trained or saved."""
    for parent in list(model.modules()) if USE_ONEDNN else ():
        children: dict[str, Any] = dict(parent.named_children())
        for name, child in children.items():
            if type(child) is nn.Linear:
                setattr(parent, name, FastLinear(child.weight.data, child.bias))
            elif type(child) is Conv1D:
                setattr(parent, name, FastLinear(child.weight.data.T, child.bias))
