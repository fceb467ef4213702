"""The public data sets beside the checkout. Tests that read them skip where they are absent."""

from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
NO_DATA = "the shared data folder is absent"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=NO_DATA)
