"""Text that was never decoded, without a database. The texts are model-written."""

import io
import json
import random
import re
from unicodedata import normalize

import pytest
import sentencepiece
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from evalhub.kinds.text.score_files import compute, read_inputs
from evalhub.readers import ColumnMapping, References, SystemOutputs, UndecodedTextError, read_items, read_outputs
from evalhub.readers.mapping import TextChoice
from evalhub.readers.undecoded import ReferenceStyle, findings, settle_outputs, settle_references, settle_together
from metrics.errors import InputError
from tests.shared_data import DATA, needs_data

PLAIN = ["the windmill creaked all night.", "we mended the orchard gate."]
SENTENCES = [
    *PLAIN,
    "Die Müllerin grüßt höflich, obwohl es stürmt.",
    "오늘 아침에 강가를 천천히 걸었다.",
    "Người thợ mộc đã sửa chiếc ghế cũ.",
    "我们明天早上去山里看日出。",
    "Prices rose by 3.5% (again) in 2019!",
    "https://example.org/a/long-path?x=1",
]


@pytest.fixture
def score(write):
    """Each system's scores, as `evalhub score` works them out."""

    def score(systems, references, metrics=("bleu",), choice=None):
        files = [write(f"{name}.txt", "\n".join(lines) + "\n") for name, lines in systems.items()]
        refs = [write("ref.txt", "\n".join(references) + "\n")] if references else []
        mapping = ColumnMapping.parse(fills=[f"text={choice}"] if choice else [])
        _, corpus, read = read_inputs(files, None, refs, None, "", False, mapping)
        _, results = compute(corpus, read, metrics, "general", [])
        return {name: [round(scores.value, 2) for scores in row.values()] for name, row in results.items()}

    return score


def settled(texts, choice=TextChoice.CLEAN, references=()):
    system = SystemOutputs("out", "out.txt", {"": list(texts)})
    stored = References(["ref"] if references else [], [[text] for text in references])
    settle_together([system], stored, [str(number + 1) for number in range(len(texts))], choice)
    return system.samples[""]


def test_subword_marks_and_special_tokens_are_named_and_then_cleaned_or_kept(score, refusal):
    systems = {
        "bpe": ["the wind@@ mill cre@@ aked all night .", "we men@@ ded the orch@@ ard gate ."],
        "special": ["<pad> the windmill creaked all night.</s><pad><pad>", "<pad> we mended the orchard gate.</s>"],
        "spm": ["▁the ▁wind mill ▁cre aked ▁all ▁night .", "▁we ▁mend ed ▁the ▁orchard ▁gate ."],
    }
    message = refusal(score, systems, PLAIN)
    for part in ("bpe.txt", '"@@"', 'item "1": "the wind@@', '"</s>"', '"▁"', "text=clean", "text=keep"):
        assert part in message
    assert score(systems, PLAIN, choice="clean") == {name: [100] for name in systems}
    assert all(bleu < 60 for [bleu] in score(systems, PLAIN, choice="keep").values())


def test_sentence_markers_become_sentence_breaks_in_outputs_and_references(score, refusal):
    rouge = ("rouge1", "rougeLsum")
    references = ["<t> bees left the hive </t> <t> rain came late </t>", "<t> taxes rose </t> <t> shops shut </t>"]
    unrelated = {"out": ["<t> a fiddler played </t> <t> nobody danced </t>", "<t> ice cracks </t> <t> geese fly </t>"]}
    assert '"<t>"' in refusal(score, unrelated, references, rouge)
    assert score(unrelated, references, rouge, "clean") == {"out": [0, 0]}
    assert score(unrelated, references, rouge, "keep")["out"][0] > 30

    references = ["bees left the hive<n>rain came late", "taxes rose in may<q>shops shut early"]
    swapped = {"out": ["rain came late<n>bees left the hive", "shops shut early<q>taxes rose in may"]}
    assert '"<n>", "<q>"' in refusal(score, swapped, references, rouge)
    assert score(swapped, references, rouge, "clean") == {"out": [100, 100]}


@pytest.mark.parametrize("sentence", SENTENCES[2:5])
@pytest.mark.parametrize(("output_form", "reference_form"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_one_line_in_another_unicode_form(score, refusal, sentence, output_form, reference_form):
    output = {"out": [normalize(output_form, sentence)]}
    reference = [normalize(reference_form, sentence)]
    assert "another Unicode form than the references" in refusal(score, output, reference)
    assert score(output, reference, ["bleu", "chrf"], "clean") == {"out": [100, 100]}
    assert score(output, reference, ["chrf"], "keep")["out"][0] < 90
    assert score({"out": reference}, reference, ["chrf"]) == {"out": [100]}


def test_vietnamese_with_separate_tone_marks_differs_from_both_forms(score, refusal):
    partly = ["Ngươ\u0300i thơ\u0323 mô\u0323c đa\u0303 sư\u0309a chiê\u0301c ghê\u0301 cu\u0303."]
    for form in ("NFC", "NFD"):
        whole = [normalize(form, partly[0])]
        for outputs, references in ((partly, whole), (whole, partly)):
            assert "neither NFC nor NFD" in refusal(score, {"out": outputs}, references)
            assert score({"out": outputs}, references, ["chrf"], "clean") == {"out": [100]}


def test_marked_references_stop_plain_outputs(score, refusal):
    references = ["the wind@@ mill creaked all night .", "we men@@ ded the orchard gate ."]
    assert 'reference set "ref"' in refusal(score, {"out": PLAIN}, references)
    assert score({"out": PLAIN}, references, choice="clean") == {"out": [100]}


@pytest.mark.parametrize("byte_fallback", [False, True])
def test_sentencepiece_is_decoded_as_by_its_own_decoder(byte_fallback):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SENTENCES),
        model_writer=model,
        vocab_size=400,
        hard_vocab_limit=False,
        byte_fallback=byte_fallback,
        num_threads=1,
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = processor.encode([*SENTENCES, *(["a zebra 🦓 ate"] if byte_fallback else [])], out_type=str)
    assert settled([" ".join(each) for each in pieces]) == [processor.decode(each) for each in pieces]


def test_byte_level_pieces_are_decoded_as_by_their_own_decoder():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(SENTENCES, trainers.BpeTrainer(vocab_size=420, initial_alphabet=alphabet))
    pieces = [tokenizer.encode(text).tokens for text in [*SENTENCES, "two lines\nof text"]]
    pieces.append(tokenizer.encode("cut off in 🦓").tokens[:-1])
    assert settled([" ".join(each) for each in pieces]) == [decoders.ByteLevel().decode(each) for each in pieces]
    assert settled([" ".join(pieces[5])]) == [SENTENCES[5]]


def test_wordpiece_is_decoded_as_by_its_own_decoder():
    tokenizer = Tokenizer(models.WordPiece())
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.train_from_iterator(SENTENCES, trainers.WordPieceTrainer(vocab_size=150))
    pieces = [tokenizer.encode(text).tokens for text in SENTENCES]
    expected = [decoders.WordPiece(cleanup=False).decode(each) for each in pieces]
    assert settled([" ".join(["[CLS]", *each, "[SEP]", "[PAD]"]) for each in pieces]) == expected


@pytest.mark.parametrize(
    ("marked", "clean"),
    [
        ("cut off in the mid@@", "cut off in the mid"),
        ("pas@@\xa0ted", "pasted"),
        ("</s><s>A boat sank.</s><pad>", "A boat sank."),
        ("</s>deu_Latn Ein Boot sank.</s>", "Ein Boot sank."),
        ("<|im_start|>assistant\nUse <s>old</s> here.<|im_end|>", "Use <s>old</s> here."),
        ("<|start_header_id|>assistant<|end_header_id|>\n\nYes.<|eot_id|>", "Yes."),
        ("Yes.<end_of_turn>\n<eos>", "Yes."),
        ("Yes.<|endoftext|>Then more.", "Yes. Then more."),
        ("Yes.<\uff5cend▁of▁sentence\uff5c>", "Yes."),
        ("<pad></s>", ""),
        ("<s> it sank . </s> <s> all swam . </s>", "it sank .\nall swam ."),
        ("<pad> ▁It ▁s ank . <n> ▁All ▁sw am . </s>", "It sank.\nAll swam."),
        ("<t> it s@@ ank . </t> <t> all sw@@ am . </t>", "it sank .\nall swam ."),
        ("it sank . [X_SEP] all swam .", "it sank .\nall swam ."),
        ("▁The boat sank near the old pier.", "The boat sank near the old pier."),
        ("▁ 我们 明天 早上 去 山里 看 日出", "我们明天早上去山里看日出"),
        ("<s> A Ġboat Ġs ank . </s>", "A boat sank."),
    ],
)
def test_cleaning(marked, clean):
    with pytest.raises(UndecodedTextError):
        settled([marked], None)
    assert settled([marked]) == [clean]
    assert settled([marked], TextChoice.KEEP) == [marked]


@pytest.mark.parametrize(
    "content",
    [
        "## Steps\nMix well.\n### Notes ##",
        "##Steps\nMix well.",
        "@@ -1,3 +1,4 @@ def main():",
        "SELECT @@version; @@count += 1",
        "#define JOIN(a, b) a ## b",
        "```c\nint x ##y; // z@@ w\n```",
        "She said <q>hello</q> and left.<q>Bye</q>",
        "<s>$20</s> now $15",
        "Now $15, was <s>$20</s>",
        "std::bitset<n> bits; List<t> items; run --jobs=<n>",
        'Models end with "<|endoftext|>" or `</s>`, and BERT puts [SEP] between texts.',
        "Sales: ▁▂▃▅▇ ▁▁▂",
        "Ġanni mar il-Ġermanja f'Ġunju.",
        "Il-Ġimgħa Ġorġ ġie d-dar.",
        "Ġorg kien hemm",
        "Zażółć gęślą jaźń, příliš žluťoučký kůň",
        "A rare <unk> word",
    ],
)
def test_marks_that_are_content_are_neither_refused_nor_cleaned(content):
    assert settled([content] * 30, None) == settled([content] * 30) == [content] * 30


def test_a_few_marked_lines_are_content_and_a_fifth_of_many_are_not():
    assert settled(["it ends with </s>", *PLAIN]) == ["it ends with </s>", *PLAIN]
    assert settled(["a rare wo@@ rd", *PLAIN, *PLAIN[:1]] * 20)[0] == "a rare word"
    stray_name = [normalize("NFD", "Zoë waved."), *PLAIN * 20]
    assert settled(stray_name, None, ["Zoë waved."] * 41) == stray_name


def test_one_widespread_mark_has_the_rarer_ones_cleaned_too():
    assert settled(["a rare wo@@ rd</s>", "plain words</s>"]) == ["a rare word", "plain words"]


def test_other_systems_of_the_upload_are_left_alone():
    other_texts = ["type wo@@ rd here ", " spaced  out", "plain"]
    marked = SystemOutputs("marked", "all.csv", {"a": ["wo@@ rd", None, ""], "b": ["wo@@ rd", "x@@ y", "z"]})
    other = SystemOutputs("other", "all.csv", {"": list(other_texts)})
    note, warning = settle_outputs([marked, other], ["1", "2", "3"], TextChoice.CLEAN, ReferenceStyle())
    assert marked.samples == {"a": ["word", None, ""], "b": ["word", "xy", "z"]}
    assert (other.samples[""], other.text_choice) == (other_texts, "")
    assert note.endswith('now reads "word".')
    assert warning.startswith('all.csv: the system "other" has BPE')


def test_only_a_sample_of_many_outputs_is_looked_at(monkeypatch):
    looked_at = []
    monkeypatch.setattr(findings, "_outside_code", lambda text: looked_at.append(text) or text)
    sparse = [None] * 200_000
    sparse[123_456] = "wo@@ rd"
    for texts in (["wo@@ rd", "wo@@ rd", "plain"] * 70_000, sparse):
        with pytest.raises(UndecodedTextError):
            settle_outputs([SystemOutputs("out", "out.txt", {"": texts})], ["id"] * len(texts), None, None)
    assert len(looked_at) < 10_000


def test_any_mix_of_marks_is_refused_clearly_or_gives_storable_text():
    marks = ["@@", "▁", "##", "Ġ", "Ā", "Ã", "<s>", "</s>", "<t>", "</t>", "<n>", "<q>", "<|x|>", "<0x00>", "<0xFF>"]
    parts = [*marks, "`", "```", "a", "bc", "한", "e\u0301", " ", " ", "\n"]
    rng = random.Random(0)
    for _ in range(500):
        outputs, references = (["".join(rng.choices(parts, k=rng.randint(0, 9))) for _ in range(2)] for _ in range(2))
        assert settled(outputs, TextChoice.KEEP, references) == outputs
        assert b"\0" not in "".join(settled(outputs, TextChoice.CLEAN, references)).encode()
        try:
            assert settled(outputs, None, references) == outputs
        except UndecodedTextError as error:
            assert str(error).isprintable()


def test_a_mapping_carries_the_choice():
    mapping = ColumnMapping.parse(["output=a"], ["text=keep"])
    parts = [ColumnMapping.from_json(mapping.to_json()), mapping.only([]), mapping.without(["output"])]
    assert {part.text for part in [*parts, mapping.over(ColumnMapping())]} == {TextChoice.KEEP}
    with pytest.raises(InputError, match='"clean", "keep"'):
        ColumnMapping.parse(fills=["text=tidy"])


def published_sets():
    """The items and the systems of every set that has texts."""
    for folder in sorted(DATA.iterdir()):
        if (folder / "outputs.jsonl").exists():
            items = read_items(folder / "items.jsonl")
            yield items, read_outputs([folder / "outputs.jsonl"], items.ids, partial=True).systems
        elif (folder / "systems").exists():
            items = read_items(refs=[folder / "refA.txt"], sources=folder / "source.txt")
            yield items, read_outputs(sorted((folder / "systems").iterdir()), items.ids).systems
    for path in DATA.glob("*/*.xml"):
        items = read_items(path)
        yield items, read_outputs([path], items.ids).systems


@needs_data
def test_no_published_set_is_stopped_or_warned_of():
    system_count = 0
    for items, systems in published_sets():
        assert settle_references(items.references, items.ids, None) == []
        assert settle_together(systems, items.references, items.ids, None) == []
        assert settle_outputs(systems, items.ids, None, None) == []
        system_count += len(systems)
    assert system_count >= 100


def strings_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for part in value for text in strings_in(part)]
    return [value] if isinstance(value, str) else []


@needs_data
def test_no_field_of_the_other_published_files_is_stopped():
    paths = [*DATA.glob("tasks/*.jsonl"), *DATA.glob("documents/*.jsonl"), *DATA.glob("mtbench-turns/*.jsonl")]
    assert len(paths) >= 13
    for path in paths:
        rows = [json.loads(line) for line in path.read_bytes().splitlines()]
        for name in rows[0]:
            texts = strings_in([row.get(name) for row in rows])
            assert settle_references(References([name], [[text] for text in texts]), texts, None) == []


@needs_data
def test_cleaning_closes_the_gap_that_sentence_tags_open_in_published_summaries(score):
    def tagged(texts):
        return [" ".join(f"<t> {sentence} </t>" for sentence in re.split(r"(?<=[.!?]) +", text)) for text in texts]

    items = read_items(DATA / "summeval" / "items.jsonl")
    references = [" ".join(texts[0].split()) for texts in items.references.texts]
    summaries = read_outputs([DATA / "summeval" / "outputs.jsonl"], items.ids).systems[0].samples[""]
    [plain] = score({"out": summaries}, references, ["rouge1"])["out"]
    [kept] = score({"out": tagged(summaries)}, tagged(references), ["rouge1"], "keep")["out"]
    [cleaned] = score({"out": tagged(summaries)}, tagged(references), ["rouge1"], "clean")["out"]
    assert kept > plain + 5
    assert cleaned == plain
