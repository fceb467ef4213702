import pytest

from evalhub.readers import RatingRow, ScoreRow, read_ratings, read_scores

IDS = ["x", "y"]


@pytest.fixture
def scores(write):
    def scores(*cells, delimiter=","):
        rows = [["id", "system", "criterion", "score"], *(["x", "s", "c", f'"{cell}"'] for cell in cells)]
        return [row.score for row in read_ratings(write("r.csv", "\n".join(map(delimiter.join, rows))), IDS).rows]

    return scores


def test_ratings_keep_repeats_and_skip_gaps(write):
    path = write(
        "r.csv",
        "ID,Model,Seed,Annotator,Aspect,Rating\ny,s,,r,c,4\ny,s,,r,c,0\nx,s,,r,c,\nx,s,,r,c,NA\nx,t,2,q,c,-1\n",
    )
    ratings = read_ratings(path, IDS)
    assert ratings.rows == [
        RatingRow(2, 1, "s", None, "r", "c", 4),
        RatingRow(3, 1, "s", None, "r", "c", 0),
        RatingRow(6, 0, "t", "2", "q", "c", -1),
    ]
    assert "r.csv: Skipped 2 missing scores." in ratings.notes


def test_json_ratings_without_a_rater(write):
    row = '{"id": "x", "system": "s", "criterion": "c", "score": %s}'
    path = write("r.json", f"[\n{row % 'null'},\n{row % '1.234'}]")
    assert read_ratings(path, IDS).rows == [RatingRow(3, 0, "s", None, "", "c", 1.234)]


def test_raters_who_look_alike_are_pointed_out(write):
    ratings = read_ratings(write("r.csv", "id,system,rater,criterion,score\nx,s,aB,c,1\nx,s,Ab,c,2\n"), IDS)
    assert [row.rater for row in ratings.rows] == ["aB", "Ab"]
    assert "look alike" in ratings.notes[-1]


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        (["4.5", " -.5 ", "1e-3", "−2", "+3"], ",", [4.5, -0.5, 0.001, -2, 3]),
        (["4,5", "0,123", "1,234"], ";", [4.5, 0.123, 1.234]),
        (["1.234"], ",", [1.234]),
        (["1.234", "0.5"], ";", [1.234, 0.5]),
        (["1,234.5", "1.234,5", "1\xa0234,5", "1,234,567"], ",", [1234.5, 1234.5, 1234.5, 1234567]),
    ],
)
def test_numbers(scores, cells, delimiter, expected):
    assert scores(*cells, delimiter=delimiter) == expected


@pytest.mark.parametrize(
    ("cells", "delimiter"), [(["1,234"], ","), (["1.234"], ";"), (["1,234", "4.5"], ","), (["1.234", "4,5"], ",")]
)
def test_ambiguous_numbers_are_refused(scores, refusal, cells, delimiter):
    message = refusal(scores, *cells, delimiter=delimiter)
    assert f'line 2: "{cells[0]}" in "score" could mean 1.234 or 1234' in message


@pytest.mark.parametrize("cell", ["nan", "inf", "1e999", "good", "1_0", "4/5", "50%", "4 5", "1,2,3", "#DIV/0!"])
def test_what_is_no_finite_number_is_refused(scores, refusal, cell):
    assert f'line 3: "{cell}" in "score" is not a finite number' in refusal(scores, "1", cell)


@pytest.mark.parametrize("value", ["NaN", "-Infinity", "1e999", "true", "[1]"])
def test_json_scores_are_finite_numbers(write, refusal, value):
    path = write("r.jsonl", f'{{"system": "s", "metric": "m", "score": {value}}}')
    assert "Write a plain number" in refusal(read_scores, path, IDS)


def test_the_wide_form(write):
    path = write("r.csv", ",id,system,rater,fluency,adequacy,comment\n0,x,s,r,4,5,nice\n1,y,s,r,,3,\n")
    ratings = read_ratings(path, IDS)
    found = [(row.position, row.criterion, row.score) for row in ratings.rows]
    assert found == [(0, "fluency", 4), (0, "adequacy", 5), (1, "adequacy", 3)]
    assert 'r.csv: Ignored: "column 1", "comment".' in ratings.notes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,system,criterion,score\nz,s,c,1\n", 'line 2: the id "z" is not in the benchmark'),
        ("id,system,criterion,score\n,s,c,1\n", "line 2: the id is empty"),
        ("id,system,rater,criterion,score\nx,s,,c,1\n", "line 2: the rater is empty"),
        ("id,system,criterion,score\nx,s,c,1\nx,s,C,1\n", 'line 3: the criterion "C" is nearly the same'),
        ("id,system,criterion,score\nx,s,c,\n", "every score is empty"),
        ("id,system,score\nx,s,1\n", "no criterion column"),
        ("id,criterion,score\nx,c,1\n", "no system column"),
        ("id,system,rater1,rater2\nx,s,1,2\n", '"rater1" does not name a criterion'),
        ("id,system,fluency\nx,s,1\ny,s,good\n", 'line 3: "good" in "fluency"'),
        ("id,system,comment\nx,s,good\n", "holds scores"),
    ],
)
def test_refused_ratings(write, refusal, content, cause):
    assert cause in refusal(read_ratings, write("r.csv", content), IDS)


def test_plain_text_is_no_table(write, refusal):
    assert "needs to be a table" in refusal(read_ratings, write("r.txt", "4\n5\n"), IDS)


def test_a_score_without_an_id_is_the_whole_systems(write):
    mixed = write("s.csv", "id,system,metric,score\ny,s,m,1\n,s,m,2\n")
    assert read_scores(mixed, IDS).rows == [ScoreRow(2, 1, "s", "m", 1), ScoreRow(3, None, "s", "m", 2)]
    wide = write("s.csv", "system;BLEU;chrF\ns;30,5;61,234\n")
    assert read_scores(wide, IDS).rows == [ScoreRow(2, None, "s", "BLEU", 30.5), ScoreRow(2, None, "s", "chrF", 61.234)]


@pytest.mark.parametrize("item_id", ["x", ""])
def test_a_repeated_score_is_refused(write, refusal, item_id):
    path = write("s.csv", "id,system,metric,score\n" + f"{item_id},s,m,1\n" * 2)
    message = refusal(read_scores, path, IDS)
    assert message.startswith("s.csv, line 3")
    assert "is repeated; it is also on line 2" in message
