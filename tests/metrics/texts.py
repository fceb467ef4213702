"""Strategies for small corpora that reach the tokenizers' and kernels' corners."""

from hypothesis import strategies as st

from metrics.registry import metric_class, metric_names

# The section metrics need headings, and have tests of their own.
OVERLAP_METRICS = [name for name in metric_names() if not (metric_class(name).uses_models or "section" in name)]
A, B, X = "the red fox jumps high", "we sail home at dawn", "cats nap all day long"

ASCII_PIECES = [*"abcABC019.,-'\"(!?$&;/", " ", " ", " ", " ", "  ", "\t", "\n", "-\n", "&amp;", "&quot;", "<skipped>"]
ASCII_PIECES += ["the ", "cat ", "cats ", "running ", "runs ", "'s "]
OTHER_PIECES = [*"我想茶。，“—éΣςİкот😀\u00a0\u2028\x1c\x85\u3000\U00020000", "e\u0301"]


def joined(pieces, most=25):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


ascii_texts = joined(ASCII_PIECES)
any_texts = joined(ASCII_PIECES + OTHER_PIECES)
plain_texts = joined(["a ", "b ", "c ", "d ", "e "], 14)


@st.composite
def corpora(draw, texts, fewest=1):
    """Two systems' outputs, and one to three references for each item."""
    items = draw(st.integers(fewest, 4))
    references = [draw(st.lists(texts.filter(str.strip), min_size=1, max_size=3)) for _ in range(items)]
    return {name: [draw(texts) for _ in range(items)] for name in "pq"}, references


def random_text(rng, length, vocabulary):
    return " ".join(f"w{rng.randrange(vocabulary)}" for _ in range(length))


def edited(rng, text, edits):
    words = text.split()
    for _ in range(edits):
        start = rng.randrange(len(words) + 1)
        phrase = words[start : start + rng.randint(1, 12)]
        del words[start : start + len(phrase)]
        place = rng.randrange(len(words) + 1)
        words[place:place] = rng.choice([phrase, phrase, [], ["new"], phrase * 2])
    return " ".join(words)
