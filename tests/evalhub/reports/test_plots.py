"""Plots: their labels, their files, and their markup on a page."""

import io
import itertools
import os
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from matplotlib.font_manager import fontManager
from PIL import Image, ImageColor

from evalhub.common import plots
from evalhub.common.plots import PLOT_FORMATS, Mark, Plot, drawing, files
from evalhub.common.plots.names import short_names
from evalhub.common.plots.scales import scale_for
from metrics.errors import InputError
from tests.services import program

AWKWARD = ["$x^2$", r"\input{y}$", "<script>a</script>", "τ=0.7", "„Über“", "R&D_5%"]
# A letter of Tangut, which no usual font has.
RARE = "\U00017000"


def rows(names):
    marks = [
        Mark(30 - at / 10, 0, name, name, "", (29 - at / 10, 31 - at / 10), stands_out=at == 0)
        for at, name in enumerate(names)
    ]
    return Plot("BLEU", "", marks, in_rows=True, caption="Bars are 95% intervals.")


def scatter(names, seed=0):
    places = np.random.default_rng(seed).normal(size=(len(names), 2))
    return Plot("x", "y", [Mark(x, x + y / 2, name, name) for name, (x, y) in zip(names, places, strict=True)])


def found(svg, tag):
    return etree.fromstring(svg).findall(f".//{{*}}{tag}")


def texts(svg):
    return [text.text for text in found(svg, "text")]


def poppler(tool, pdf, *options):
    command = [program(tool), *options, "-", *(["-"] if tool == "pdftotext" else [])]
    return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()


def size_in_inches(pdf):
    width, height = re.search(r"Page size: +([\d.]+) x ([\d.]+)", poppler("pdfinfo", pdf)).groups()
    return float(width) / 72, float(height) / 72


def test_long_names_that_differ_in_the_middle_keep_the_words_that_differ():
    names = [f"meta-llama/Llama-Instruct-{size}-finetuned-on-news-and-talks" for size in ("8B", "70B", "405B")]
    for plot in (rows(names), scatter(names)):
        labels = [text for text in texts(plot.file("svg")) if text.startswith("meta")]
        assert sorted(re.search(r"\d+B", label)[0] for label in labels) == ["405B", "70B", "8B"]


@given(st.lists(st.text("ab-…#2 ", max_size=30), max_size=12), st.integers(6, 20))
def test_labels_fit_and_differ_whatever_the_names_and_their_order(names, room):
    labels = short_names(names, lambda text: len(text) <= room)
    assert len(set(labels.values())) == len(set(names))
    assert all(len(label) <= room for label in labels.values())
    assert all(labels[name] == name for name in names if len(name) <= room)
    assert labels == short_names(names[::-1], lambda text: len(text) <= room)


def test_names_that_differ_in_more_places_than_fit_are_numbered():
    names = ["-".join(words) for words in itertools.product(["alpha", "gamma"], repeat=5)]
    labels = short_names(names, lambda text: len(text) <= 10).values()
    assert len(set(labels)) == 32 and any("#2" in label for label in labels)


@pytest.mark.parametrize("make", [rows, scatter])
def test_names_stay_text(make):
    plot = make(AWKWARD)
    assert set(texts(plot.svg())) >= set(AWKWARD) and not found(plot.svg(), "script")
    printed = poppler("pdftotext", plot.file("pdf"))
    assert all(name in printed for name in AWKWARD)


def test_control_codes_do_not_break_the_markup():
    plot = Plot("a\x0cb", "y", [Mark(0, 0, "one\x0btwo", "n\x1bm")], caption="\ufffe")
    assert "n[001B]m" in texts(plot.file("svg"))
    assert [title.text for title in found(plot.svg(), "title")] == ["one two"]


@pytest.mark.filterwarnings("error")
def test_a_letter_without_a_font_is_kept_in_svg_and_given_by_its_code_in_pdf():
    plot = rows([f"a{RARE}", "通义千问"])
    assert set(texts(plot.file("svg"))) >= {f"a{RARE}", "通义千问"}
    printed = poppler("pdftotext", plot.file("pdf"))
    assert "a[17000]" in printed and "A code in brackets" in printed


def test_a_font_of_the_server_fills_in(tmp_path, monkeypatch):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((400, 700))
    pen.lineTo((800, 0))
    pen.closePath()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "rare"])
    builder.setupCharacterMap({ord(RARE): "rare"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "rare": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (900, 0), "rare": (900, 0)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Rare", "styleName": "Regular", "psName": "Rare"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(tmp_path / "rare.ttf")
    monkeypatch.setattr(fontManager, "ttflist", list(fontManager.ttflist))
    fontManager.addfont(tmp_path / "rare.ttf")
    pdf = rows([f"a{RARE}"]).file("pdf")
    assert "+Rare" in poppler("pdffonts", pdf) and "17000" not in poppler("pdftotext", pdf)


@pytest.mark.parametrize(("count", "width"), [(1, 3.03), (50, 3.03), (100, 6.29)])
def test_a_pdf_fits_a_paper_and_embeds_truetype(count, width):
    names = [f"system-{number}" for number in range(count)]
    pdf = rows(names).file("pdf")
    assert size_in_inches(pdf)[0] == pytest.approx(width) and size_in_inches(pdf)[1] < 8.5
    fonts = poppler("pdffonts", pdf).splitlines()[2:]
    assert fonts and all(re.search(r"CID TrueType +\S+ +yes", font) for font in fonts)
    assert set(poppler("pdftotext", pdf).split()) >= set(names)
    assert "Bars are 95% intervals." in poppler("pdfinfo", pdf)


@pytest.mark.parametrize("count", [12, 40, 100])
def test_no_two_texts_overprint_and_none_leaves_the_figure(count):
    plot = scatter([f"team-{number}-submission" for number in range(count)], seed=count)
    plot.x_title = plot.y_title = "a-long-title " * 30
    # Poppler measures the words, as they stand in the file.
    boxes = poppler("pdftotext", plot.file("pdf"), "-bbox").encode()
    (page,), words = found(boxes, "page"), found(boxes, "word")
    edges = np.array([[float(word.get(side)) for side in ("xMin", "yMin", "xMax", "yMax")] for word in words])
    # Its boxes include the space between lines.
    edges += [0, 0.5, 0, -0.5]
    assert edges.min() >= 0 and (edges[:, 2:] <= [float(page.get("width")), float(page.get("height"))]).all()
    for a, b in itertools.combinations(edges, 2):
        assert (a[2:] <= b[:2]).any() or (b[2:] <= a[:2]).any()
    assert sum(word.text.startswith("team") for word in words) == (count if count <= 40 else 20)


def test_a_crowded_plot_names_what_stands_out_and_says_how_many_are_named():
    plot = scatter([f"s{number}" for number in range(100)])
    plot.marks[7].stands_out = True
    written = texts(plot.svg())
    labels = [text for text in written if re.fullmatch(r"s\d+", text)]
    assert "s7" in labels and f"There is room to name {len(labels)} of 100 points." in written


def test_the_two_colours_differ_in_grey():
    assert ImageColor.getcolor(drawing.GREEN, "L") - ImageColor.getcolor(drawing.BLUE, "L") > 50


def test_each_point_is_drawn_where_its_title_and_its_ticks_say():
    plot = Plot("x", "y", [Mark(10, 0.2, "low"), Mark(30, 0.6, "high", stands_out=True)])
    svg = plot.file("svg")
    image = Image.open(io.BytesIO(plot.file("png"))).convert("RGB")
    zoom = image.width / (3.03 * 72)
    ticks = {text.text: text for text in found(svg, "text")}
    expected = [("10", "0.2", drawing.BLUE), ("30", "0.6", drawing.GREEN)]
    for circle, (x_tick, y_tick, colour) in zip(found(svg, "circle"), expected, strict=True):
        x, y = float(circle.get("cx")), float(circle.get("cy"))
        assert image.getpixel((int(x * zoom), int(y * zoom))) == ImageColor.getrgb(colour)
        assert x == pytest.approx(float(ticks[x_tick].get("x")), abs=0.1)
        assert y == pytest.approx(float(ticks[y_tick].get("y")) - 2.5, abs=1)


@pytest.mark.parametrize("values", [[0], [5, 5], [1e-12, 3e-12], [1, 1 + 1e-8], [20230101, 20230105], [-1e15, 1e15]])
def test_ticks_differ_and_say_their_values(values):
    scale = scale_for(values)
    ticks = scale.ticks(8)
    assert len(set(ticks.values())) == len(ticks) > 1
    for value, text in ticks.items():
        assert abs(float(text.replace("−", "-").replace(",", "")) - value) < (scale.high - scale.low) / 1000


@pytest.mark.parametrize("in_rows", [False, True])
def test_marks_that_are_missing_or_not_finite_are_left_out(in_rows):
    marks = [Mark(1, 1, "kept", "a", x_bounds=(None, 2)), Mark(np.nan, 1, "", "b", x_bounds=(0, np.inf))]
    assert len(found(Plot("x", "y", marks, in_rows=in_rows).svg(), "circle")) == 1
    assert not found(Plot("x", "y", [], in_rows=in_rows).svg(), "circle")


def test_a_page_gets_a_title_and_a_link_for_each_of_thousands_of_points_and_no_styles():
    marks = [Mark(at % 61, at % 53, f"<output {at}>", url=f'/items/{at}/?a=1&b="') for at in range(3000)]
    plot = Plot("BLEU", "fluency", marks)
    svg = plot.svg()
    assert [(link.get("href"), link[0][0].text) for link in found(svg, "a")] == [(m.url, m.title) for m in marks]
    assert "style" not in svg and 'aria-label="fluency against BLEU"' in svg
    # A file is read elsewhere, where these addresses lead nowhere.
    assert not found(plot.file("svg"), "a")


def test_files_are_the_same_in_threads_in_another_process_and_under_other_settings(tmp_path):
    plot = scatter(AWKWARD)
    with matplotlib.rc_context({"axes.facecolor": "red"}), ThreadPoolExecutor(6) as pool:
        drawn = list(pool.map(plot.file, PLOT_FORMATS * 2))
    script = "import sys, pickle; plot = pickle.load(sys.stdin.buffer)\n"
    script += "plot.svg(); assert 'matplotlib' not in sys.modules\n"
    script += "for name in plot.formats: open(name, 'wb').write(plot.file(name))"
    plot.svg()
    environment = os.environ | {"SOURCE_DATE_EPOCH": "0", "PYTHONHASHSEED": "7"}
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps(plot), cwd=tmp_path, env=environment, check=True)
    assert drawn == [(tmp_path / name).read_bytes() for name in PLOT_FORMATS * 2]


def test_a_page_draws_again_only_what_changed_and_keeps_a_bounded_number(monkeypatch, tmp_path):
    drawn = []
    monkeypatch.setenv("EVALHUB_HOME", str(tmp_path))
    monkeypatch.setattr(files, "page_svg", lambda plot: drawn.append(plot) or plot.marks[0].label)
    monkeypatch.setitem(plots._CACHE_SETTINGS, "OPTIONS", {"MAX_ENTRIES": 6})
    assert [rows([name]).svg() for name in "abab"] == list("abab") and len(drawn) == 2
    for number in range(20):
        rows([str(number)]).svg()
    assert len(list((tmp_path / "plots").iterdir())) <= 6


def test_an_unknown_format_is_refused():
    with pytest.raises(InputError, match="svg, png, pdf"):
        rows(["a"]).file("eps")
