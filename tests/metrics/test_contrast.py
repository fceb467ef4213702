import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metrics.contrast import telling_ngrams, word_differences


def test_only_the_differing_words_are_marked():
    first, second = word_differences("the red fox, 我喝茶", "the big old fox, 我喝水")
    assert [[text for text, differs in side if differs] for side in (first, second)] == [
        ["red", "茶"],
        ["big old", "水"],
    ]


@given(st.text(), st.text())
def test_the_stretches_are_the_whole_texts(first, second):
    assert ["".join(text for text, _ in side) for side in word_differences(first, second)] == [first, second]


@pytest.mark.parametrize("with_references", [False, True])
def test_the_counts_equal_a_plain_count(with_references):
    rng = random.Random(0)
    first, second, *sets = ([" ".join(rng.choices("abcd", k=rng.randrange(7))) for _ in range(40)] for _ in range(4))
    references = list(zip(*sets, strict=True))

    def grams(*texts):
        return {
            " ".join(w[at : at + n]) for w in map(str.split, texts) for n in (1, 2, 3) for at in range(len(w) - n + 1)
        }

    a, b = (
        Counter(
            gram
            for text, right in zip(side, references, strict=True)
            for gram in grams(text)
            if gram in grams(*right) or not with_references
        )
        for side in (first, second)
    )
    ahead, behind = telling_ngrams(first, second, references if with_references else None, 1000)
    assert set(ahead) == {(gram, a[gram], b[gram]) for gram in a - b} and set(behind) == {
        (gram, a[gram], b[gram]) for gram in b - a
    }
    assert telling_ngrams([], [], None, 5) == telling_ngrams([""], [""], [[]], 5) == ([], [])
