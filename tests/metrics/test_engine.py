import numpy as np
import pytest
from sacrebleu import corpus_bleu

from metrics import Corpus, InputError, Metric, registry, score, score_systems
from metrics.language import language_by_script, language_code
from metrics.rubrics import RUBRICS
from tests.metrics.texts import A, B, X


def test_a_missing_output_is_not_zero():
    scores = score({"s": [A, None]}, [A, B], ["chrf"])["s"]["chrf"]
    assert (scores.value, scores.count, np.isnan(scores.per_item[1])) == (100, 1, True)


def test_samples_whose_mean_length_is_a_fraction():
    corpus, runs = Corpus([A, B]), [[A, "we sail home"], [A, "we sail home at"]]
    scores = score_systems(registry.create_metrics(["bleu"], {}, corpus.facts), corpus, {"s": runs})["s"]["bleu"]
    assert scores.value == pytest.approx(corpus_bleu(runs[0] + runs[1], [[A, B] * 2]).score, abs=1e-9)


@pytest.mark.parametrize("systems", [[A, B], {"s": "ab"}, {"s": [A, float("nan")]}, {"s": [A.split(), B.split()]}])
def test_outputs_of_the_wrong_shape_are_refused(systems):
    with pytest.raises(InputError, match="outputs"):
        score(systems, [A, B])


def test_the_signature_follows_options_and_references_but_not_outputs():
    def signature(outputs, references, **options):
        return score({"s": outputs}, references, ["bleu"], options={"bleu": options})["s"]["bleu"].signature

    usual = signature([A, B], [A, B])
    assert usual == signature([X, X], [[A, ""], [B]], tokenize="13a")
    others = [signature([A, B], [A, X]), signature([A, B], [B, A]), signature([A, B], [A, B], order=3)]
    assert len({usual, *others}) == 4


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        (["The word 茶 means tea, and is common on signs."], ""),
        (["我在 GitHub 上看到了 Python 代码"], "zh"),
        (["東京は日本の首都です"], "ja"),
        (["“Grüße” — привет"], ""),
        ([], ""),
    ],
)
def test_the_language_that_a_script_implies(texts, language):
    assert language_by_script(texts) == language


def test_language_tags():
    assert [language_code(tag) for tag in ("pt-BR", "ZH_tw", "jpn_Jpan", "")] == ["pt", "zh", "ja", ""]
    for mistake in ("Chinese", "cn", "en-zh"):
        with pytest.raises(InputError, match=mistake):
            language_code(mistake)


class Shouting(Metric):
    name = title = "shouting"
    needs = None

    def statistics(self, batch):
        return np.array([text.isupper() for text in batch.outputs], float).reshape(batch.runs, batch.items, 1)


def test_an_installed_plug_in_is_found_by_name(tmp_path, monkeypatch, request):
    folder = tmp_path / "loud-1.0.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text("Name: loud\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text(f"[evalhub.metrics]\nshouting = {__name__}:Shouting\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry._plug_ins.cache_clear()
    request.addfinalizer(registry._plug_ins.cache_clear)
    assert score({"s": ["HEY", "hey"]}, None, ["shouting"])["s"]["shouting"].value == 0.5


def test_each_rubric_anchors_five_scores_with_a_label_and_a_sentence():
    assert {len(rubric.anchors) for rubric in RUBRICS.values()} == {5}
    assert all(len(anchor.split(": ", 1)) == 2 for rubric in RUBRICS.values() for anchor in rubric.anchors)
