import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metrics import score
from metrics.documents import Document
from metrics.errors import InputError

REFERENCE = "[intro] one two\n[history] one two three four"


@pytest.mark.parametrize(
    "text",
    [
        "# Intro\nIt is old. It is small.\n\n## Land Use:\nIt is flat.",
        "== Intro ==\r\nIt is\r\nold.\r\nIt is small.\r\n=== land use ===\r\nIt is flat.\r\n",
        "[ INTRO ] It is old. It is small. [ LAND USE ] It is flat.",
        "[intro] It\xa0is  old.\nIt is small.\n[land use] It is flat.",
    ],
)
def test_each_style_of_heading_gives_the_same_document(text):
    assert Document.of(text) == Document(["It is old.", "It is small.", "It is flat."], ["intro", "intro", "land use"])


def test_footnotes_links_and_a_lone_colon_are_text():
    lines = ["Note: it is old [citation needed].", "[1] A source.", "[A link](x) follows.", "#hashtag"]
    assert Document.of("\n".join(lines)) == Document(lines)
    assert Document.of("user: Hi. Two seats.") == Document(["user: Hi.", "Two seats."])
    assert Document.of("user: Hi. Two seats.", ["user"]) == Document(["Hi. Two seats."], (), ["user"])


@given(st.lists(st.tuples(st.sampled_from("xy"), st.sampled_from(["Ann", "Bo"])), min_size=3), st.booleans())
def test_a_documents_text_reads_back_as_that_document(marks, spoken):
    sections, speakers = map(list, zip(*marks, strict=True))
    document = Document([f"Line {at} is here." for at in range(len(marks))], sections, speakers if spoken else ())
    assert Document.of(document.text) == document


def test_section_order_wants_each_heading_once_and_in_order():
    outputs = {
        "# Intro\na\n## Early days\nb\n# History\nc": 100,
        "[history] a\n[intro] b": 0,
        "[intro] a": 0,
        "[intro] a\n[history] b\n[history] c": 0,
        "": 0,
    }
    found = score({"s": [*outputs, "[intro] a"]}, [REFERENCE] * 5 + ["no headings"], ["section_order"])
    np.testing.assert_equal(found["s"]["section_order"].per_item, [*outputs.values(), np.nan])
    named = score(
        {"s": list(outputs)}, None, ["section_order"], options={"section_order": {"sections": "History, Intro"}}
    )
    assert named["s"]["section_order"].per_item.tolist() == [0, 100, 0, 0, 0]


def test_section_lengths_compare_the_means_of_each_section():
    systems = {
        "even": ["[intro] a\n[history] a b\n[more] c d", "[intro] a b c\n[history] a b c d"],
        "cut": ["[intro] a b c", ""],
    }
    found = score(systems, [REFERENCE, [REFERENCE, REFERENCE]], ["section_lengths"])
    assert found["even"]["section_lengths"].value == 0
    assert found["even"]["section_lengths"].per_item.tolist() == [25, 25]
    assert found["cut"]["section_lengths"].value == pytest.approx((100 * 0.5 / 2 + 100) / 2)
    with pytest.raises(InputError, match="share no heading"):
        score({"s": ["a"]}, ["plain"], ["section_lengths"])
