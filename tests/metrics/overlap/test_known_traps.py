"""Mistakes that other tools have made."""

import numpy as np
import pytest

from metrics import InputError, engine, score
from metrics.base import Metric
from metrics.registry import metric_class
from tests.metrics.texts import OVERLAP_METRICS, A, B, X

REFERENCE_METRICS = [name for name in OVERLAP_METRICS if metric_class(name).needs == "references"]


def scored(name, outputs, references, **arguments):
    return score({"s": outputs}, references, [name], **arguments)["s"][name]


@pytest.mark.parametrize("references", [[A, B], [[A], [B]]])
def test_references_go_item_by_item(references):
    assert scored("bleu", [A, X], references).value == pytest.approx(50.0)
    assert scored("chrf", [A, X], references).value == pytest.approx(58.5467, abs=1e-4)


def test_references_nested_the_wrong_way_are_refused():
    with pytest.raises(InputError, match="item by item"):
        scored("bleu", [A, X], [[A, B]])


@pytest.mark.parametrize("padding", [[], [""], [None]])
def test_fewer_references_on_some_items(padding):
    ours = scored("bleu", [A, B], [[A, A], [B + " with a fair wind behind us", *padding]])
    assert ours.value == pytest.approx(54.8812, abs=1e-4)
    assert "nrefs:var" in ours.signature


def test_an_empty_output_is_scored_and_counted():
    assert scored("bleu", [A, ""], [A, B]).value == pytest.approx(36.7879, abs=1e-4)
    assert scored("ter", [A, ""], [A, B]).per_item.tolist() == [0, 100]


@pytest.mark.parametrize("name", REFERENCE_METRICS)
def test_an_item_whose_only_reference_is_empty_is_left_out(name):
    ours = scored(name, [A, X, X], [A, " ", B])
    assert np.isnan(ours.per_item).tolist() == [False, True, False]
    assert ours.value == pytest.approx(scored(name, [A, X], [A, B]).value)


@pytest.mark.parametrize("language", [None, "zh", "zh-CN", "zho_Hans"])
def test_chinese_gets_the_chinese_tokenizer(language):
    ours = scored("bleu", ["我今天想喝热茶"], ["我今天想喝绿茶"], language=language)
    assert ours.value == pytest.approx(64.3459, abs=1e-4)


def test_a_short_text_scores_100_against_itself():
    assert scored("bleu", ["good morning"], ["good morning"]).per_item == pytest.approx([100])


@pytest.mark.parametrize(
    ("output", "reference", "expected"),
    [
        ("кот спит", "кот спит", 100),
        ("猫 2024", "狗 2024", 50),
        ("КОТ ест", "кот спит", 50),
        ("ΟΔΟΣ", "οδος", 100),
        ("cafe\u0301", "café", 100),
        ("schön", "schon", 0),
        ("किताब", "कातिब", 0),
        ("قطة نائمة", "قطة سوداء", 50),
        ("我想喝茶", "我想吃饭", 50),
    ],
)
def test_rouge_reads_every_script(output, reference, expected):
    assert scored("rouge1", [output], [reference]).value == pytest.approx(expected)


@pytest.mark.parametrize("ending", [". ", "! ", " . ", '." ', "。", "\n"])
def test_rouge_lsum_finds_sentences_without_line_breaks(ending):
    output, reference = f"{A}{ending}{B}{ending}", f"{B}{ending}{A}{ending}"
    assert scored("rougeL", [output], [reference]).value == pytest.approx(50)
    assert scored("rougeLsum", [output], [reference]).value == pytest.approx(100)


@pytest.mark.parametrize("inside", ["Dr. ", "J. ", "u.s. ", "3.5 "])
def test_rouge_lsum_does_not_split_at_an_abbreviation(inside):
    pair = [f"{A} {inside}{B}"], [f"{B} {inside}{A}"]
    assert scored("rougeLsum", *pair).value == scored("rougeL", *pair).value


def test_rouge_is_the_plain_mean():
    assert {scored("rouge1", [A, A, X], [A, A, B]).value for _ in range(3)} == {200 / 3}


def test_cider_of_one_item_is_undefined():
    assert np.isnan(scored("cider", [A], [A]).value)


@pytest.mark.parametrize("name", OVERLAP_METRICS)
def test_scores_do_not_depend_on_batches_or_order(name, monkeypatch):
    outputs, references = [A, X, B + " " + A, "", A + " " + A], [[A], [B, X + " too"], [A], [X], [B, A]]
    keywords = [["fox"], ["cat", "dog"], ["sail"], ["nap"], ["red"]]
    whole = scored(name, outputs, references, keywords=keywords)
    monkeypatch.setattr(engine, "_SMALLEST_SHARE", 1)
    for kind in (Metric, metric_class(name)):
        monkeypatch.setattr(kind, "batch_characters", 1)
    systems = {"other": [B] * 5, "s": outputs[::-1]}
    chunked = score(systems, references[::-1], [name], keywords=keywords[::-1])["s"][name]
    assert chunked.value == pytest.approx(whole.value, abs=1e-12)
    assert chunked.per_item[::-1] == pytest.approx(whole.per_item, abs=1e-12, nan_ok=True)
