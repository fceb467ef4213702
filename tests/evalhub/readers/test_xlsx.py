import datetime
import zipfile

import pytest

from evalhub.readers import limits, read_items, read_outputs, read_ratings

ROWS = [["id", "output"], [1.0, "a"], [2, "b"]]


def test_numeric_cells_read_as_they_were_typed(write_xlsx, texts):
    assert texts(write_xlsx([["id", "output"], [2.0, 1.5], [1.0, 7]])) == ["7", "1.5"]


def test_a_table_may_sit_below_a_title_and_beside_an_empty_column(write_xlsx):
    items = read_items(write_xlsx([["Run 3"], [], [None, "id", "source"], [None, 1, "007"], [], [None, 2, True]]))
    assert (items.ids, items.sources, items.fields) == (["1", "2"], ["007", "TRUE"], [{}, {}])


def test_an_empty_cell_is_an_empty_output(write_xlsx, texts):
    assert texts(write_xlsx([["id", "output"], [1, None], [2, "b"]])) == ["", "b"]


def test_a_sheet_of_remarks_is_named_in_the_notes(write_xlsx):
    outputs = read_outputs([write_xlsx([["Made on Monday"]], [], ROWS)], ["1", "2"])
    assert outputs.systems[0].samples == {"": ["a", "b"]}
    assert outputs.notes[-1].endswith('no known column names: "S1".')


def test_two_tables_are_refused(write_xlsx, texts, refusal):
    assert '"S1", "S2" each hold a table' in refusal(texts, write_xlsx(ROWS, ROWS))


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (datetime.date(2024, 1, 2), 'line 3: "output" is a date'),
        ("#NAME?", 'line 3: "output" is a spreadsheet error'),
        ("=so to speak", "cell B3: the formula has no saved value"),
    ],
)
def test_a_cell_whose_text_is_lost_is_refused(write_xlsx, texts, refusal, cell, cause):
    assert cause in refusal(texts, write_xlsx([*ROWS[:2], [2, cell]]))


def test_a_placeholder_for_a_formula_is_refused(write_xlsx, write_zip, texts, refusal):
    with zipfile.ZipFile(write_xlsx([*ROWS[:2], [2, "=x"]])) as book:
        parts = {name: book.read(name).replace(b"<v></v>", b"<v>0</v>") for name in book.namelist()}
    assert b"<v>0</v>" in parts["xl/worksheets/sheet1.xml"]
    assert "no saved value" in refusal(texts, write_zip(parts, "s.xlsx"))


def test_merged_cells_are_refused(write_xlsx, texts, refusal):
    assert "cells are merged" in refusal(texts, write_xlsx(ROWS, edit=lambda sheet: sheet.merge_cells("B2:B3")))


def test_numbers_in_a_sheet_are_never_ambiguous(write_xlsx):
    rows = [["id", "system", "criterion", "score"], *([1, "s", "c", score] for score in (1.234, "#N/A", "2,5"))]
    assert [(row.line, row.score) for row in read_ratings(write_xlsx(rows), ["1"]).rows] == [(2, 1.234), (4, 2.5)]


def test_a_far_stray_cell_is_refused_before_loading(write_xlsx, texts, refusal):
    assert "a sheet spans more than" in refusal(texts, write_xlsx(ROWS, edit=lambda sheet: sheet.cell(10**6, 9999, 1)))


def test_the_unpacked_size_counts(write_xlsx, texts, refusal, monkeypatch):
    path = write_xlsx(ROWS)
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", path.stat().st_size + 1)
    assert "larger than the limit" in refusal(texts, path)


def test_other_files_named_xlsx_are_refused(write, write_zip, texts, refusal):
    assert "not a .xlsx file" in refusal(texts, write("s.xlsx", "id,output\n"))
    assert "not a readable workbook" in refusal(texts, write_zip({"a.txt": "a"}, "s.xlsx"))
