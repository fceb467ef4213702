import random
from itertools import zip_longest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF, TER

from metrics import Corpus, score
from metrics.registry import create_metric
from tests.metrics.texts import any_texts, corpora, edited, plain_texts, random_text


def assert_equal_scores(name, options, systems, references, oracle, item_oracle=None, language="en"):
    results = score(systems, references, [name], options={name: options}, language=language)
    metric = create_metric(name, options, Corpus(references, language=language).facts)
    for system, outputs in systems.items():
        ours = results[system][name]
        expected = oracle.corpus_score(outputs, list(zip_longest(*references))).score
        per_item = [
            (item_oracle or oracle).sentence_score(*pair).score for pair in zip(outputs, references, strict=True)
        ]
        assert ours.value == pytest.approx(expected, abs=1e-9)
        assert ours.per_item == pytest.approx(per_item, abs=1e-9)
        # The formula that resampling uses.
        assert metric.aggregate(ours.statistics.mean(axis=0), len(outputs)) == pytest.approx(expected, abs=1e-9)
        assert set(str(oracle.get_signature()).split("|")[1:-1]) <= set(ours.signature.split("|"))


@pytest.mark.parametrize("tokenize", ["13a", "zh", "intl", "char", "none"])
@given(corpora(any_texts | plain_texts), st.booleans(), st.sampled_from(["exp", "none"]), st.integers(1, 5))
def test_bleu(tokenize, corpus, lowercase, smooth, order):
    options = {"tokenize": tokenize, "lowercase": lowercase, "smooth": smooth, "order": order}
    same = {"tokenize": tokenize, "lowercase": lowercase, "smooth_method": smooth, "max_ngram_order": order}
    assert_equal_scores("bleu", options, *corpus, BLEU(**same), BLEU(**same, effective_order=True))


@pytest.mark.parametrize(
    ("language", "output", "reference"),
    [
        ("ja", "私は今日、熱いお茶が飲みたいです。", "私は今日、緑のお茶が飲みたいです。"),
        ("ko", "나는 오늘 뜨거운 차를 마시고 싶다.", "나는 오늘 녹차를 마시고 싶다."),
    ],
)
def test_bleu_picks_sacrebleus_tokenizer_from_the_script(language, output, reference):
    oracles = BLEU(trg_lang=language), BLEU(trg_lang=language, effective_order=True)
    assert_equal_scores("bleu", {}, {"s": [output]}, [[reference]], *oracles, language=None)


@pytest.mark.parametrize(("name", "word_order"), [("chrf", 0), ("chrf++", 2)])
@given(corpora(any_texts | plain_texts), st.booleans(), st.integers(1, 7), st.integers(1, 3))
def test_chrf(name, word_order, corpus, lowercase, order, beta):
    options = {"lowercase": lowercase, "order": order, "beta": beta}
    assert_equal_scores(name, options, *corpus, CHRF(order, word_order, beta, lowercase))


@given(
    corpora(any_texts | plain_texts),
    st.fixed_dictionaries(dict.fromkeys(["case_sensitive", "normalized", "asian_support", "no_punct"], st.booleans())),
)
def test_ter(corpus, options):
    assert_equal_scores("ter", options, *corpus, TER(**options))


def test_ter_where_the_beam_and_the_limits_on_moves_decide():
    rng = random.Random(0)
    pairs = [(random_text(rng, n, 9), random_text(rng, m, 9)) for n, m in [(1, 130), (2, 200), (90, 3), (20, 80)]]
    pairs += [(random_text(rng, 40, 3), random_text(rng, 45, 3))]
    for length, vocabulary in [(30, 8), (60, 40), (70, 500), (90, 300), (110, 900)] * 2:
        reference = random_text(rng, length, vocabulary)
        pairs.append((edited(rng, reference, 3), reference))
    pairs.append((random_text(rng, 40, 900) + " " + pairs[-1][1][:300], pairs[-1][1]))
    outputs, references = zip(*pairs, strict=True)
    ours = score({"s": outputs}, references, ["ter"])["s"]["ter"].per_item
    np.testing.assert_allclose(ours, [TER().sentence_score(output, [ref]).score for output, ref in pairs], atol=1e-9)


def test_ter_splits_chinese_by_default():
    oracle = TER(normalized=True, asian_support=True)
    assert_equal_scores("ter", {}, {"s": ["我今天想喝热茶"]}, [["我今天想喝绿茶"]], oracle, language=None)


def test_ter_edits_characters_in_thai():
    ours = score({"s": ["แมวนอน"]}, ["แมวนอก"], ["ter"])["s"]["ter"]
    assert ours.value == pytest.approx(100 / 6)
    assert "unit:char" in ours.signature
