"""Models that the released `evalhub train` wrote, and others saved by its libraries, give what they gave then."""

import json
import tarfile
from pathlib import Path

import pytest

from evalhub.training.kinds import KINDS
from metrics.neural.checkpoints import resolve
from metrics.neural.trained import kind_of
from tests.release.trained import uses

FOLDER = Path(__file__).parent / "trained"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(FOLDER / "models.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "models"


@pytest.fixture(autouse=True)
def _named_folders(models, policy):
    policy(uses.folders_policy(models))


def within_rounding(expected):
    return expected | {"figures": pytest.approx(expected["figures"], abs=1e-5, rel=1e-5, nan_ok=True)}


def test_every_kind_of_training_has_a_model_that_is_used():
    kinds = {kind_of(resolve(name)) for name in [*EXPECTED["scorings"], *EXPECTED["runs"]]}
    assert kinds >= set(KINDS)


@pytest.mark.parametrize("name", EXPECTED["scorings"])
def test_a_released_model_gives_the_same_scores_under_the_same_signature(name):
    assert uses.scored(name) == within_rounding(EXPECTED["scorings"][name])


@pytest.mark.parametrize("name", EXPECTED["runs"])
def test_a_released_model_writes_the_same_outputs_under_the_same_pins(name):
    assert uses.generated(name) == within_rounding(EXPECTED["runs"][name])
