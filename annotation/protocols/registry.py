"""The protocols that a campaign can choose from."""

from annotation.protocols.base import Protocol
from annotation.protocols.comparisons import BestWorst, Pairwise, Ranking
from annotation.protocols.error_spans import ESA, MQM
from annotation.protocols.scores import Likert, Slider

# In the order of the campaign form.
_LISTED = [
    Likert(),
    Slider(),
    Pairwise(),
    Ranking(),
    BestWorst(),
    ESA(),
    MQM(),
]
PROTOCOLS: dict[str, Protocol] = {protocol.name: protocol for protocol in _LISTED}
DEFAULT_PROTOCOL = Likert.name
