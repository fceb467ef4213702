"""--map, --fill and --where, the layouts, the known formats and the shapes. All texts are model-written."""

import json
import random
from contextlib import suppress
from dataclasses import asdict

import pandas
import pytest

from evalhub.readers import (
    ColumnMapping,
    UnplacedColumnsError,
    UploadKind,
    describe_files,
    item_columns,
    read_fields,
    read_items,
    read_outputs,
    read_preferences,
    read_ratings,
    read_references,
    read_scores,
)
from metrics.errors import InputError

IDS = ["1", "2"]
MENU = "source,ref\nmill,A mill.\nmill,One mill.\ninn,An inn.\ninn,One inn.\n"
GROUPED = [["A mill.", "One mill."], ["An inn.", "One inn."]]


def said(maps="", fills="", where=""):
    return ColumnMapping.parse(maps.split(), fills.split(), where.split())


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def outputs_of(path, mapping, **options):
    return {each.name: each.samples[""] for each in read_outputs([path], IDS, mapping=mapping, **options).systems}


def ratings_of(path, mapping):
    rows = read_ratings(path, IDS, mapping=mapping).rows
    return [(row.line, row.system, row.rater, row.criterion, row.score) for row in rows]


def batch_result(custom_id, text, status=200):
    body = {"choices": [{"message": {"role": "assistant", "content": text}}]}
    return {"id": f"req_{custom_id}", "custom_id": custom_id, "response": {"status_code": status, "body": body}}


def test_a_mapping_survives_json():
    mapping = said("score=a score=b rater=", "system=x=y layout=item-rows header=a,b", "split= split=dev")
    assert ColumnMapping.from_json(json.loads(json.dumps(mapping.to_json()))) == mapping


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["output"], "not of the form ROLE=COLUMN"),
        (["outptu=a"], 'The roles are "id", "system", "sample", "output", "ignore"'),
        (["output=b"], 'no column or path "b", only "a", "n", "n.x"'),
        (["output=n.y"], 'no column or path "n.y", only "n", "n.x"'),
        (["output=a", "", "n.x=3"], 'Its values are "1", "2"'),
        (["output=a", "output=b"], "Keep one"),
        (["output=a", "layout=wide"], "The layout is one of"),
        (["output=a", "layout=item-rows"], "is for items and references"),
        (["output=a", "system=p system=q"], '"system" is repeated'),
        (["output=a output=n.x", "system=p system=q system=r"], "output 2 times and system 3 times"),
        (["output=a output=n.x", "system=p sample=q"], "Nothing tells the columns"),
    ],
)
def test_a_wrong_mapping_is_refused_with_what_there_is(write, refusal, options, message):
    path = write("o.jsonl", lines({"a": "s", "n": {"x": 1}}, {"a": "t", "n": {"x": 2}}))
    assert message in refusal(lambda: outputs_of(path, said(*options)))


def test_paths_lead_into_json_and_into_cells_that_spell_it(write):
    log = {"status": "ok", "samples": [{"id": at, "output": {"choices": [{"text": f"t{at}"}]}} for at in (2, 1)]}
    assert outputs_of(write("log.json", json.dumps(log)), said("output=output.choices.-1.text")) == {
        "log": ["t1", "t2"]
    }
    sheet = write("s.csv", "In.put\n\"{'a': [7]}\"\n\"{'a': ['x']}\"\n")
    assert outputs_of(sheet, said("output=In.put.a.0", "system=m")) == {"m": ["7", "x"]}


def test_a_star_makes_a_row_of_each_entry(write):
    path = write("g.json", json.dumps({"name": "m", "tasks": {"t": {"values": ["b", "a"], "keys": ["2", "1"]}}}))
    assert outputs_of(path, said("output=tasks.t.values.* id=tasks.t.keys.* system=name")) == {"m": ["a", "b"]}
    assert "tasks.t.values.*" in describe_files([path], UploadKind.OUTPUTS)[0].columns


def test_nested_references_do_not_stay_behind_as_a_field(write):
    path = write("i.jsonl", lines({"turns": ["Why?", "How?"], "key": ["Because.", "So."]}))
    items = read_items(path, mapping=said("source=turns.* reference=key.*"))
    assert items.references.texts == [["Because."], ["So."]] and "key" not in items.fields[0]


def test_any_mapping_is_followed_or_clearly_refused(write):
    rows = [{"id": at, "a": "x", "n": {"k": [at, None]}, "s": "[1, [2]]", "l": ["p", "q"]} for at in (1, 2)]
    files = [write("f.jsonl", lines(*rows)), write("f.csv", pandas.DataFrame(rows).to_csv()), write("f.txt", "a\n1\n")]
    columns = ["id", "a", "n", "n.k.0", "n.k.*", "s.1", "s.*", "l.*", "l.9", ""]
    readers = {
        "id source reference keywords field ignore": read_items,
        "id system sample output ignore": lambda path, mapping: read_outputs([path], IDS, mapping=mapping),
        "id system criterion rater score": lambda path, mapping: read_ratings(path, IDS, mapping=mapping),
    }
    generator = random.Random(0)
    followed = 0
    for _ in range(1500):
        roles, reader = generator.choice(list(readers.items()))
        maps = [f"{role}={generator.choice(columns)}" for role in generator.choices(roles.split(), k=3)]
        fill = f"{generator.choice(roles.split())}={generator.choice(['v', '{column}'])}"
        fills = generator.choice([[], [fill], [fill, fill], ["layout=reference-rows"], ["layout=reference-groups"]])
        with suppress(InputError):
            reader(generator.choice(files), mapping=ColumnMapping.parse(maps, fills))
            followed += 1
    assert followed > 20


def test_refusals_name_the_original_line_entry_and_column(write, refusal):
    rows = [{"id": 1, "ok": False, "p": 1, "q": 1}, {"id": 1, "ok": True, "p": 2, "q": "good"}]
    path = write("r.json", "[\n" + ",\n".join(map(json.dumps, rows)) + "]")
    mapping = said("score=p score=q", "system=m", "ok=true")
    assert 'r.json, line 3 (entry 2), column "q": "good"' in refusal(ratings_of, path, mapping)


def test_a_column_for_each_system_criterion_or_rater(write):
    path = write("w.csv", "id,p,q\n1,4,5\n")
    assert ratings_of(path, said("score=p score=q", "criterion=c")) == [(2, "p", "", "c", 4), (2, "q", "", "c", 5)]
    assert ratings_of(path, said("score=p score=q", "system=m")) == [(2, "m", "", "p", 4), (2, "m", "", "q", 5)]
    by_rater = [(2, "m", "p", "c", 4), (2, "m", "q", "c", 5)]
    assert ratings_of(path, said("score=p score=q", "system=m criterion=c")) == by_rater
    assert ratings_of(path, said("score=p score=q", "system=m criterion=c rater={column}")) == by_rater
    texts = write("t.csv", "id,p,q\n2,b,d\n1,a,c\n")
    assert outputs_of(texts, said("output=p output=q")) == {"p": ["a", "b"], "q": ["c", "d"]}
    assert outputs_of(texts, said("output=p output=q", "system=x system=y")) == {"x": ["a", "b"], "y": ["c", "d"]}


def test_repeated_roles_are_paired_in_their_order(write):
    path = write("b.csv", "WorkerId,In.id,In.s1,In.s2,Ans.1,Ans.2\nw,2,x,y,3,1\n")
    mapping = said("id=In.id system=In.s1 score=Ans.1 system=In.s2 score=Ans.2", "criterion=c")
    assert ratings_of(path, mapping) == [(2, "x", "w", "c", 3), (2, "y", "w", "c", 1)]


def test_control_rows_and_timings_can_be_left_out(write):
    path = write("a.csv", "who,system,itemId,kind,fit,secs\nu,m,1,1,90,8\nu,m,1,0,5,3\n")
    expected = [(2, "m", "u", "fit", 90)]
    assert ratings_of(path, said("rater=who score=fit", "", "kind=1")) == expected
    assert ratings_of(path, said("rater=who ignore=secs", "", "kind=1")) == expected


def test_every_other_reader_takes_a_mapping(write):
    path = write("x.jsonl", lines({"n": 2, "m": {"v": 0.5, "w": "a", "t": "two"}}, {"n": 1, "m": {"v": 1, "t": "one"}}))
    scores = read_scores(path, IDS, mapping=said("id=n score=m.v", "system=s metric=q")).rows
    assert [(row.position, row.score) for row in scores] == [(1, 0.5), (0, 1)]
    [choice] = read_preferences(path, IDS, mapping=said("id=n winner=m.w", "system_a=p system_b=q")).rows
    assert (choice.position, choice.systems, choice.score) == (1, ("p", "q"), 1)
    assert read_references([path], IDS, mapping=said("id=n reference=m.t")).texts == [["one"], ["two"]]
    assert read_fields(path, IDS, mapping=said("id=n field=m.t ignore=m")).values == {"m.t": {0: "one", 1: "two"}}
    assert read_items(path, mapping=said("reference=m.t reference=n")).references.texts == [["two", "2"], ["one", "1"]]


def test_a_row_for_each_reference(write, refusal):
    path = write("menu.csv", MENU)
    items = read_items(path)
    assert (items.sources, items.references.texts) == (["mill", "inn"], GROUPED)
    per_row = write("o.txt", "a\na\nb\nb\n")
    assert "layout=item-rows" in refusal(read_outputs, [per_row], items.ids, columns=item_columns(items))
    assert len(read_items(path, mapping=said("", "layout=item-rows")).ids) == 4
    by_id = write("r.csv", "id,ref\n2,An inn.\n1,A mill.\n2,One inn.\n1,One mill.\n")
    assert read_references([by_id], IDS, mapping=said("", "layout=reference-rows")).texts == GROUPED
    clash = write("c.csv", "id,source,ref\n1,a,x\n1,b,y\n")
    assert 'line 3: "source" differs' in refusal(read_items, clash, mapping=said("", "layout=reference-rows"))


def test_a_source_that_is_repeated_now_and_then_stays_two_items(write):
    assert len(read_items(write("i.csv", "source,ref\na,1\na,2\nb,3\nc,4\n")).ids) == 4


def test_references_in_groups_between_blank_lines(write, refusal):
    refs = [write("r.txt", "A mill.\nOne mill.\n\nAn inn.\nOne inn.\n")]
    assert read_items(refs=refs, mapping=said("", "layout=reference-groups")).references.texts == GROUPED
    items = read_items(refs=refs)
    assert "2 groups" in refusal(read_outputs, [write("o.txt", "a\nb\n")], items.ids, columns=item_columns(items))
    assert "2 groups" in refusal(read_references, refs, IDS)


def test_a_table_under_the_name_txt(write, refusal):
    path = write("o.txt", "id\toutput\n1\ta\n2\tb\n".encode("utf-16"))
    assert "Every line has a tab" in refusal(outputs_of, path, said())
    assert outputs_of(path, said("output=output")) == {"o": ["a", "b"]}


def test_equal_file_names_give_way_to_their_folders(write):
    files = [write("x/out.txt", "a\n"), write("y/out.txt", "b\n"), write("y/other.txt", "c\n")]
    systems = read_outputs(files, ["1"]).systems
    assert [(each.name, each.file) for each in systems] == [
        ("x", "x/out.txt"),
        ("y", "y/out.txt"),
        ("other", "other.txt"),
    ]


def test_the_folders_of_staged_uploads_name_no_system(write, refusal):
    files = [write(f"{digit * 32}/out.txt", "a\n") for digit in "01"]
    assert 'the system "out" is also in out.txt' in refusal(read_outputs, files, ["1"])


def test_items_go_with_references_and_sources(write, refusal):
    documents = write("pair.docs", "news\td1\nchat\td2\n")
    others = {"refs": [write("refA.txt", "x\ny\n")], "sources": write("s.txt", "a\nb\n")}
    items = read_items(documents, **others, mapping=said("", "header=domain,doc"))
    assert (items.sources, items.references.texts) == (["a", "b"], [["x"], ["y"]])
    assert items.fields[1] == {"domain": "chat", "doc": "d2"}
    assert "header=domain,doc" in refusal(read_items, documents, others["refs"])
    both = read_items(write("i.csv", "id,ref\np,1\nq,2\n"), [write("more.csv", "id,ref\nq,4\np,3\n")])
    assert (both.references.set_names, both.references.texts) == (["ref1", "more"], [["1", "3"], ["2", "4"]])


def test_numbered_and_qualified_column_names(write):
    items = read_items(write("i.csv", "source (en),Reference #1,Reference #2,ref no. 3\na,b,c,d\n"))
    assert (items.sources, items.references.texts) == (["a"], [["b", "c", "d"]])
    with pytest.raises(UnplacedColumnsError, match="could each be the reference"):
        read_items(write("j.csv", "source,reference,reference (edited)\na,b,c\n"))


def test_batch_results_are_matched_by_custom_id(write, refusal):
    path = write("b.jsonl", lines(batch_result("2", "Wax."), batch_result("1", "A pear.")))
    read = read_outputs([path], IDS)
    assert read.systems[0].samples[""] == ["A pear.", "Wax."] and "OpenAI" in read.notes[0]
    assert outputs_of(path, said("output=response.body.choices.0.message.role")) == {"b": ["assistant"] * 2}
    failed = write("f.jsonl", lines(batch_result("2", "Wax."), batch_result("1", None, 429)))
    assert "line 2: the generation failed" in refusal(outputs_of, failed, said())
    assert outputs_of(failed, said("", "", "response.status_code=200"), partial=True) == {"f": [None, "Wax."]}


def test_an_unknown_table_has_one_shape_in_every_format(write, write_xlsx, tmp_path):
    rows = [["Frage", "Antwort"], ["f", "a"], ["g", "b"]]
    pandas.DataFrame(rows[1:], columns=rows[0]).to_parquet(tmp_path / "u.parquet")
    files = [write("u.csv", "Frage;Antwort\nf;a\ng;b\n"), write_xlsx(rows), tmp_path / "u.parquet"]
    shapes = describe_files(files, UploadKind.OUTPUTS)
    assert len({shape.digest for shape in shapes}) == 1
    for path, shape in zip(files, shapes, strict=True):
        assert (shape.columns, shape.rows, shape.guesses) == (rows[0], rows[1:], {})
        with pytest.raises(UnplacedColumnsError) as caught:
            outputs_of(path, said())
        assert caught.value.file == shape.file
        assert outputs_of(path, said("output=Antwort", "system=m")) == {"m": ["a", "b"]}
    assert describe_files(files[:1], UploadKind.ITEMS)[0].digest != shapes[0].digest


def test_a_shape_guesses_what_it_can_from_the_first_rows(write):
    batch = write("b.jsonl", lines(*(batch_result(str(at), "Wax.") for at in range(30))) + "broken")
    unclear = write("c.csv", "id,output,prediction\n1,a,b\n")
    known, guessed, plain = describe_files([batch, unclear, write("p.txt", "a\n")], UploadKind.OUTPUTS)
    text = "response.body.choices.0.message.content"
    assert known.guesses == {"custom_id": "id", "output": "output"}
    assert known.rows[0][known.columns.index(text)] == "Wax."
    assert json.loads(json.dumps(asdict(known)))["known_format"] == "batch results"
    assert (guessed.guesses, plain.columns) == ({"id": "id"}, [])
