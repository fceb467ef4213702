"""Text that was never decoded: a tokenizer's marks, and Unicode forms that differ between outputs and references.

Such text gives wrong scores that look plausible, so it is refused until the user chooses to clean it or to keep it.
"""

from .findings import sample_positions
from .settling import ReferenceStyle, reference_style, settle_outputs, settle_references, settle_together

__all__ = [
    "ReferenceStyle",
    "reference_style",
    "sample_positions",
    "settle_outputs",
    "settle_references",
    "settle_together",
]
