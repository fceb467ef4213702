"""LaTeX of awkward texts and tables, with pdfLaTeX as the judge."""

import random
import re

import pytest

from evalhub.common.tables import Table
from evalhub.common.typeset import latex
from evalhub.common.typeset.glyphs import glyph
from evalhub.common.typeset.latex_text import escaped, macros_for, width_of
from evalhub.common.typeset.paper_table import Figure, PaperTable
from evalhub.common.typeset.tabular import wrapped
from tests.pdflatex import ACL, BARE, printed

NAMES = ["τ=0.7", "„Größe“", "Ёжик", "猫-7B", "🙂", "Ελλάδα", "Wałęsa", "[x]", "*y", "a--b,,c", "W" * 60, r"\x{$#%&_^~"]
# All that can be set in some way, and not only by its number.
KNOWN = [chr(code) for code in range(0x21, 0x2300) if chr(code).isprintable() and "[U+" not in glyph(chr(code)).code]


def leaderboard(names, column_count):
    header = ["System", "Rank", *(f"metric-{column} ↑" for column in range(column_count))]
    return Table(header, [[name, "10–12", *["-12.34 [-13.45, -11.23]"] * column_count] for name in names])


@pytest.mark.parametrize("preamble", [ACL, BARE], ids=["acl", "bare"])
def test_awkward_reports_stay_on_the_page_and_lose_nothing(tmp_path, preamble):
    outputs = [["1", "Er sagte „nein“. " * 400 + "END1", "我想喝茶" * 150 + "END2", "https://" + "W" * 300, "1.0"]]
    tables = [
        leaderboard(NAMES, 5),
        leaderboard(NAMES[:2], 20),
        leaderboard([f"system{number}." for number in range(70)], 1),
        Table(["Item", "A", "B", "C", "Score"], outputs, "Where „τ=0.7“ wins", labels=4),
        Table(["Item", "System", "Output"], [["W" * 100] * 3], labels=3),
        Table(["Nothing"], []),
    ]
    body = latex(NAMES, tables, [" ".join(KNOWN)], {"bleu": "nrefs:1|" + "W" * 90})
    text = printed(tmp_path, preamble, body).text
    # With no package, „ can come from a bitmap font, which Poppler does not read.
    assert text.count("„nein“" if preamble == ACL else "nein“") == 400
    assert text.count("[U+8336]") == 150 and "END1" in text and "END2" in text
    assert all(part in text for part in ["τ=0.7", "[U+732B]-7B", "[U+1F642]", "[x]", "*y", "a--b,,c", "metric-19"])
    assert "nrefs:1|W" in text
    assert all(f"system{number}." in text for number in range(70))
    assert text.count("−12.34") == 5 * len(NAMES) + 20 * 2 + 70


def test_a_wide_report_can_stand_in_a_float_and_leaves_the_document_as_it_was(tmp_path):
    report = latex([], [leaderboard(["a"], 5)], [], {})
    body = rf"\begin{{table*}}{report}\end{{table*}}{report}\typeout{{SIZE \csname f@size\endcsname, \the\rightskip}}"
    assert "SIZE 10.95, 0.0pt\n" in printed(tmp_path, ACL, body).log


def test_more_wide_tables_than_latex_can_hold_back(tmp_path):
    assert printed(tmp_path, ACL, latex([], [leaderboard(["a"], 3)] * 70, [], {})).text.count("metric-2") == 70


@pytest.mark.parametrize(("column_count", "table_count"), [(1, 1), (5, 1), (6, 1), (12, 2)])
def test_a_table_is_cut_only_where_it_could_not_be_read(column_count, table_count):
    assert latex([], [leaderboard(NAMES, column_count)], [], {}).count(r"\begin{tabular}") == table_count


def test_no_character_is_wider_in_times_than_its_stated_width(tmp_path):
    body = "\n".join(rf"\sbox0{{\scriptsize {escaped(each)}}}\typeout{{WIDTH \the\wd0}}" for each in [*KNOWN, "猫"])
    log = printed(tmp_path, ACL, "\n".join([*macros_for(body), body, "x"])).log
    widths = zip([*KNOWN, "猫"], map(float, re.findall(r"WIDTH ([\d.]+)pt", log)), strict=True)
    assert {each: points / 8 for each, points in widths if not 0 < points / 8 <= width_of(each) + 0.001} == {}


def test_other_scripts_stay_in_the_source_for_engines_that_can_set_them():
    assert escaped("猫 τ") == r"\evalhubtext{猫}{[U+732B]\allowbreak } $\tau$"
    assert escaped("e\u0301\u200d") == "é\\evalhubtext{\u200d}{[U+200D]\\allowbreak }"


def test_wrapping_keeps_every_character_within_the_width():
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(rng.choices("aW- /[],=↑猫1", k=rng.randint(0, 60)))
        lines = [line.text for line in wrapped(text, 6)]
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
        assert max(map(width_of, lines)) <= 6


def test_any_paper_table_that_is_said_to_fit_does(tmp_path):
    rng = random.Random(0)
    floats, ways, refused = [], set(), 0
    for number in range(60):
        names = rng.choices(NAMES[: rng.choice([3, None])], k=rng.choice([1, 12, 25, 35, 50]))
        headings = rng.choices(["BLEU ↑", "Связность ↓", "informativeness@experts adjusted"], k=rng.randint(1, 8))
        figure = Figure("-12.34", rng.choice(["", "[-13.45, -11.23]"]), bold=True)
        caption = " ".join(rng.choices(NAMES, k=12))
        signatures = ["chrf|" + "nrefs:1|" * 12] * len(headings)
        table = PaperTable(["System", *headings], names, [[figure] * len(headings)] * len(names), caption, signatures)
        if layout := table.layout(["one", "two"]):
            floats.append(table.latex(layout, f"tab:{number}") + r"\clearpage")
            ways.add((layout.span, layout.size))
        else:
            refused += 1
    assert len(ways) == 4 and 0 < refused < 40
    assert printed(tmp_path, ACL, "\n".join(floats)).text.count("System") == len(floats)
