"""The table for a paper: what it shows, what its caption says, and how it prints."""

import random
from types import SimpleNamespace

import pytest
from lxml import html

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.reports.cells import Cell
from evalhub.reports.options import REPORTS
from evalhub.reports.paper.caption import caption
from evalhub.reports.paper.selection import Selection, by_shown_figure
from metrics.errors import InputError
from tests.evalhub.reports.conftest import AWKWARD
from tests.fixtures import leaderboard_of, report_of
from tests.pdflatex import ACL, printed


def cell(value, rank=None, rank_range=None, n=50, **more):
    ends = (value - 1, value + 1) if rank_range else (None, None)
    return Cell(value, *ends, rank, rank_range, None, n, None, {}, **more)


def standing(title, cells, kind="metric", basis="items", sign=1):
    column = SimpleNamespace(
        is_over_items=True,
        title=title,
        directed_title=title,
        kind=kind,
        decimals=1,
        sign=sign,
        higher_is_better=sign > 0,
    )
    is_adjusted = any(each.adjusted is not None for each in cells)
    return SimpleNamespace(
        column=column, cells=cells, basis=basis, adjusted=is_adjusted, new_documents=None, conditions=basis
    )


def selection_of(*standings, rows=None, intervals=True, ranks=True):
    ordered = by_shown_figure(standings[0], rows or range(len(standings[0].cells)))
    return Selection(standings, standings[0], ordered, intervals, ranks)


def test_every_report_prints_in_two_columns_and_the_best_group_is_bold(study, store, write, tmp_path):
    store(plan_outputs, study, [write("any.txt", ["„Кот“ 猫 🙂 αβγ " * 40] * 60)], system="τ=0.7")
    choices = {"comparison": {"a": "τ=0.7", "b": "twin"}, "search": {"q": "猫", "column": "chrf", "page": 2}}
    body = "\n".join(report_of(study, name, **choices.get(name, {})).file("tex").decode() for name in REPORTS)
    assert "[U+732B]" in printed(tmp_path, ACL, body).text

    paper = report_of(study, "paper", columns="chrf,ter")
    page = printed(tmp_path, ACL, paper.latex())
    cells = [cells[column] for cells in leaderboard_of(study).values() for column in ("chrf", "ter")]
    best = [f"{each['value']:.2f}" for each in cells if each["rank_range"][0] == 1]
    assert sorted(text.strip() for text in page.bold) == sorted(best) and 2 <= len(best) < len(cells)
    assert "τ=0.7" in page.text and all(signature in page.text for signature in paper.signatures().values())
    assert paper.latex().count(r"\begin{tabular}") == 1


def test_the_choices_decide_the_rows_the_columns_and_the_width(study):
    paper = report_of(study, "paper", columns="ter", systems="<b>, twin", intervals=False, ranks=False)
    (table,) = paper.tables()
    assert table.header == ["System", "TER ↓"] and [row[0] for row in table.rows] == ["twin", "<b>"]
    assert "2 of 5 systems" in paper.table.caption and "shown or not" in paper.table.caption
    assert "Brackets" not in paper.table.caption and "Rank" not in paper.table.caption
    assert r"\begin{table}" in paper.latex()
    assert r"\begin{table*}" in report_of(study, "paper", columns="ter", width="two").latex()
    assert r"\begin{table*}" in report_of(study, "paper").latex()
    assert list(report_of(study, "paper", columns="ter", column="chrf").signatures()) == ["chrf", "ter"]


def test_what_does_not_fit_is_left_out_by_default_and_refused_if_chosen(study, client_of):
    narrow = report_of(study, "paper", width="one", column="rouge1")
    assert "rouge1" in narrow.signatures() and "ter" not in narrow.signatures()
    assert narrow.document()["width"] == "one" and "TER" in narrow.footnotes()[0]
    choices = {"columns": "fluency,chrf,ter,rouge1", "width": "one"}
    with pytest.raises(InputError, match="too wide for one column"):
        report_of(study, "paper", **choices).file("tex")
    page = html.fromstring(client_of("owner").get("/b/study/paper/", choices).text)
    assert "too wide" in page.text_content() and not page.xpath("//textarea")
    assert len(page.xpath("//*[@data-list='columns']//input[@checked]")) == 4


def test_many_systems_give_the_first_and_a_name_may_hold_a_comma(toy, store, write, client_of):
    outputs = [write(f's{number}, "large".txt', [str(number)] * 4) for number in range(70)]
    store(plan_outputs, toy, outputs)
    paper = report_of(toy, "paper")
    assert len(paper.document()["systems"]) == 25 and "Scores of 25 of " in paper.latex()
    page = html.fromstring(client_of("owner").get("/b/toy/paper/").text)
    assert page.xpath("//textarea")[0].text == paper.latex()
    everything = report_of(toy, "paper", systems=",".join(page.xpath("//*[@data-list='systems']//input/@value")))
    assert everything.document()["systems"].keys() == leaderboard_of(toy).keys()
    assert "too long for a page" in everything.problem


def test_a_system_with_no_ratings_comes_last_with_a_dash(study):
    paper = report_of(study, "paper", columns="fluency")
    last = paper.tables()[0].rows[-1]
    assert last[0] == AWKWARD[-1] and set(last[1:]) == {"–"}
    assert "People judged fluency. A score rests on 40 items." in paper.table.caption
    assert "among 4 systems" in paper.table.caption and "A dash" in paper.table.caption


def test_the_caption_names_the_split_and_not_where_the_site_has_the_ratings(study):
    study.private_items = "50%"
    study.save()
    text = report_of(study, "paper", split="public").table.caption
    assert "public items alone." in text and "People" not in text


def test_a_graphs_statistic_comes_with_the_columns_that_check_it(graph_benchmark):
    paper = report_of(graph_benchmark, "paper", columns="distance")
    assert list(paper.signatures()) == ["distance", "edge_overlap", "link_auc"]


def test_an_adjusted_figure_orders_the_table_with_the_plain_one_beside_it():
    lucky = cell(90, 2, [2, 2], adjusted=70, adjusted_low=68, adjusted_high=72)
    strong = cell(80, 1, [1, 1], adjusted=85, adjusted_low=83, adjusted_high=87)
    selection = selection_of(standing("esa", [lucky, strong], "human", "items and raters"))
    assert selection.header() == ["System", "Rank", "esa adjusted", "esa plain"]
    assert selection.figures() == [
        [("1", "", False), ("85.0", "[83.0, 87.0]", True), ("80.0", "", False)],
        [("2", "", False), ("70.0", "[68.0, 72.0]", False), ("90.0", "", False)],
    ]
    text = caption(selection, [], "Bold")
    assert "ordered by adjusted esa" in text and "intervals, over items and raters." in text


def test_no_test_is_claimed_where_there_was_none():
    imported = standing("comet", [cell(2, 1, n=None), cell(1, 2, n=None)])
    assert caption(selection_of(imported), [], "Bold") == (
        "Scores of 2 systems, ordered by comet. No difference is tested here. "
        "Rank is the place by comet among 2 systems."
    )
    # No test could exclude first place for a score that was given for the whole system.
    whole = cell(1, 3, [1, 3], n=None, has_tested_pair=False)
    mixed = standing("bleu", [cell(9, 1, [1, 2]), cell(5, 2, [2, 3]), whole], basis="5 documents")
    selection = selection_of(mixed)
    assert [(row[1].text, row[1].bold) for row in selection.figures()] == [
        ("9.0", True),
        ("5.0", False),
        ("1.0†", False),
    ]
    assert "†: not tested" in caption(selection, [], "Bold")


def random_standing(rng, title, count):
    sign = rng.choice([1, -1])
    values = rng.sample(range(100), count)
    is_tested = rng.random() < 0.7
    cells = []
    for value in values:
        rank = 1 + sum(sign * other > sign * value for other in values)
        rank_range = [rng.randint(1, rank), rng.randint(rank, count)] if is_tested else None
        cells.append(cell(value, rank, rank_range, rng.choice([40, 50])) if rng.random() < 0.9 else cell(None, n=0))
    return standing(title, cells, basis=rng.choice(["items", "5 documents"]), sign=sign)


def test_the_caption_explains_what_the_table_shows_and_nothing_else():
    rng = random.Random(0)
    for _ in range(300):
        count = rng.randint(1, 5)
        standings = [random_standing(rng, title, count) for title in ["AA", "BB"][: rng.randint(1, 2)]]
        rows = rng.sample(range(count), rng.randint(1, count))
        selection = selection_of(*standings, rows=rows, intervals=rng.random() < 0.5, ranks=rng.random() < 0.5)
        text, figures = caption(selection, [], "Bold"), [each for row in selection.figures() for each in row]
        assert ("Bold:" in text) == any(figure.bold for figure in figures)
        assert ("Brackets" in text) == any(figure.interval for figure in figures)
        assert ("Rank is" in text) == ("Rank" in selection.header())
        assert text.startswith(f"Scores of {len(rows)} of {count} systems") == (len(rows) < count)
        assert ("significantly" in text) == any(each.rank_range for one in standings for each in one.cells)
        first = [row[selection.header().index("AA") - 1].text for row in selection.figures()]
        numbers = [standings[0].column.sign * float(figure) for figure in first if figure != "–"]
        assert numbers == sorted(numbers, reverse=True)
