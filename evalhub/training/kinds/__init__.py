"""The kinds of training. A new one is a subclass of `TrainingKind`, and a line here.

Nothing in this package needs Django, and only `TrainingKind.train` loads torch.
"""

from typing import Any

from evalhub.training.kinds.base import TrainingKind
from evalhub.training.kinds.classifiers import Classifier, Discriminator
from evalhub.training.kinds.documents import DocumentModel, InfillingModel, TimeControl
from evalhub.training.kinds.language_models import InverseParaphraser, Paraphraser, ReverseModel
from metrics.errors import InputError

AnyKind = TrainingKind[Any, Any]

_ALL: list[AnyKind] = [
    Classifier(),
    Discriminator(),
    ReverseModel(),
    Paraphraser(),
    InverseParaphraser(),
    TimeControl(),
    DocumentModel(),
    InfillingModel(),
]
KINDS = {kind.name: kind for kind in _ALL}
# For a request that names none.
DEFAULT_KIND = TimeControl.name


def find_kind(name: str) -> AnyKind:
    """An unknown name is refused, with the known ones."""
    if name not in KINDS:
        raise InputError(f"There is no kind of model {name!r}. The kinds are {', '.join(KINDS)}.")
    return KINDS[name]
