"""Refusing, cleaning or keeping undecoded texts, as the user chooses. Texts are cleaned in place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import NamedTuple

from evalhub.readers.errors import UndecodedTextError
from evalhub.readers.mapping import TextChoice
from evalhub.readers.parsed import Caution, References, SystemOutputs
from evalhub.readers.wording import quoted

from .findings import Example, Finding, find_marks, find_other_form, sample_form, sample_of, sample_positions
from .unicode_forms import Form, compose

_CAUSES_SHOWN = 5
_OTHER_FORM = "another Unicode form"
_CHARACTERS_BEFORE_MARK = 40


class ReferenceStyle(NamedTuple):
    """The marks and the Unicode form of the references that outputs will be scored against."""

    marks: frozenset[str] = frozenset()
    form: Form | None = None


@dataclass
class _Diagnosis:
    """What is undecoded in one system or reference set."""

    # Such as: out.txt: the system "out".
    subject: str
    ids: Sequence[str]
    # What stops the upload, in the order in which to clean it.
    causes: list[Finding] = field(default_factory=list)
    # What stays whatever the choice, since the references have it too.
    shared: list[Finding] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)

    def clean(self, text: str) -> str:
        for cause in self.causes:
            text = cause.clean(text)
        return text

    def sentence(self, findings: Sequence[Finding]) -> str:
        position, text = findings[0].example
        found = " and ".join(finding.name + finding.detail for finding in findings)
        return f"{self.subject} has {found}, as in item {quoted(self.ids[position])}: {_at_mark(findings[0], text)}."

    def notes(self, choice: TextChoice | None) -> list[str]:
        if not self.causes:
            return [*self.cautions]
        if choice is not TextChoice.CLEAN:
            return [Caution(f"{self.sentence(self.causes)} The texts are kept as they are."), *self.cautions]
        cleaned = self.clean(self.causes[0].example.text)
        outcome = f"The texts are cleaned, and that one now reads {quoted(cleaned)}."
        return [f"{self.sentence(self.causes)} {outcome}", *self.cautions]


def reference_style(rows: Sequence[Sequence[str]]) -> ReferenceStyle:
    """From the references of some items or of all, as [item][set]."""
    marks: set[str] = set()
    decoded: list[Example] = []
    for texts in zip(*(rows[at] for at in sample_positions(len(rows))), strict=True):
        findings, own = find_marks(sample_of([texts]))
        marks.update(mark for finding in findings if finding.is_widespread for mark in finding.marks)
        decoded += own
    return ReferenceStyle(frozenset(marks), sample_form(decoded))


def settle_references(
    references: References, ids: Sequence[str], choice: TextChoice | None, stored: Sequence[Sequence[str]] = ()
) -> list[str]:
    """Refuse, clean or keep uploaded references, and return notes for the preview.

    `stored` has the texts of each set that the benchmark holds already. Those are not refused when they come again.
    """
    diagnoses = _diagnose_references(references, ids, composes=[Form.DECOMPOSED])
    if choice is None:
        for index in list(diagnoses):
            if stored and [row[index] for row in references.texts] in stored:
                del diagnoses[index]
        _refuse(list(diagnoses.values()))
    return _apply_to_references(references, diagnoses, choice)


def settle_outputs(
    systems: Sequence[SystemOutputs],
    ids: Sequence[str],
    choice: TextChoice | None,
    style: ReferenceStyle | None,
    is_stored: Callable[[SystemOutputs], bool] = lambda system: False,
) -> list[str]:
    """Refuse, clean or keep each system's outputs, record that in the system, and return notes for the preview.

    Args:
        systems, ids: The outputs, and their items' ids.
        choice: What the user chose. With None, undecoded outputs raise `UndecodedTextError`.
        style: Of the references, which stay as they are. None for those that the user must learn nothing about.
        is_stored: Whether a system is stored already, just as it is. Such a one is not refused.
    """
    diagnoses = [_diagnose_system(system, ids, style) for system in systems]
    pairs = list(zip(systems, diagnoses, strict=True))
    if choice is None:
        advice = "" if style else " Keep them only if the task's instructions ask for them."
        _refuse([diagnosis for system, diagnosis in pairs if diagnosis.causes and not is_stored(system)], advice)
    notes = []
    for system, diagnosis in pairs:
        if diagnosis.causes and choice is TextChoice.CLEAN:
            for texts in system.samples.values():
                texts[:] = [diagnosis.clean(text) if text else text for text in texts]
            system.text_choice = TextChoice.CLEAN
            system.undecoded = _names(diagnosis.causes)
        elif diagnosis.causes or diagnosis.shared:
            system.text_choice = TextChoice.KEEP
            system.undecoded = _names([*diagnosis.shared, *diagnosis.causes])
        notes += diagnosis.notes(choice)
    return notes


def settle_together(
    systems: Sequence[SystemOutputs], references: References, ids: Sequence[str], choice: TextChoice | None
) -> list[str]:
    """For outputs and references that come together, so that one choice holds for both. Returns notes."""
    # Any form is right if all have it. Once they are cleaned, all have NFC.
    composes = [Form.DECOMPOSED, Form.NEITHER] if choice is TextChoice.CLEAN else []
    diagnoses = _diagnose_references(references, ids, composes)
    if choice is None:
        unmarked = ReferenceStyle(form=reference_style(references.texts).form)
        own = [_diagnose_system(system, ids, unmarked, references_stay=False) for system in systems]
        _refuse([*own, *diagnoses.values()])
    notes = _apply_to_references(references, diagnoses, choice)
    return notes + settle_outputs(systems, ids, choice, reference_style(references.texts))


def _diagnose_references(references: References, ids: Sequence[str], composes: Sequence[Form]) -> dict[int, _Diagnosis]:
    """By the index of each set. `composes` has the forms that count as undecoded."""
    diagnoses = {}
    for index, name in enumerate(references.set_names):
        diagnosis = _Diagnosis(f"The reference set {quoted(name)}", ids)
        findings, decoded = find_marks(sample_of([[row[index] for row in references.texts]]))
        _add_marks(diagnosis, findings)
        if sample_form(decoded) in composes and (other_form := find_other_form(decoded, Form.COMPOSED)):
            diagnosis.causes.append(other_form)
        diagnoses[index] = diagnosis
    return diagnoses


def _apply_to_references(
    references: References, diagnoses: dict[int, _Diagnosis], choice: TextChoice | None
) -> list[str]:
    notes = []
    for index, diagnosis in diagnoses.items():
        if diagnosis.causes and choice is TextChoice.CLEAN:
            for row in references.texts:
                row[index] = diagnosis.clean(row[index])
        notes += diagnosis.notes(choice)
    return notes


def _diagnose_system(
    system: SystemOutputs, ids: Sequence[str], style: ReferenceStyle | None, *, references_stay: bool = True
) -> _Diagnosis:
    diagnosis = _Diagnosis(f"{system.file}: the system {quoted(system.name)}", ids)
    findings, decoded = find_marks(sample_of([system.samples[name] for name in sorted(system.samples)]))
    reference_marks = style.marks if style else frozenset()
    diagnosis.shared = [finding for finding in findings if reference_marks.issuperset(finding.marks)]
    _add_marks(diagnosis, [finding for finding in findings if finding not in diagnosis.shared])
    if diagnosis.shared:
        warning = "They stay, since the references have them too, but metrics count them as text."
        diagnosis.cautions.append(Caution(f"{diagnosis.sentence(diagnosis.shared)} {warning}"))
    elif reference_marks:
        warning = f"is scored against references that were never decoded ({quoted(min(reference_marks))})"
        diagnosis.cautions.append(
            Caution(f"{diagnosis.subject} {warning}. Its scores are too low until they are cleaned.")
        )
    _add_form(diagnosis, decoded, style, references_stay=references_stay)
    return diagnosis


def _add_marks(diagnosis: _Diagnosis, findings: list[Finding]) -> None:
    """One widespread mark shows that the texts were never decoded, and then the rarer ones are no content either."""
    if any(finding.is_widespread for finding in findings):
        diagnosis.causes += findings
    elif findings:
        warning = "Most of its texts have none, so all are taken as they are."
        diagnosis.cautions.append(Caution(f"{diagnosis.sentence(findings)} {warning}"))


def _add_form(
    diagnosis: _Diagnosis, sample: list[Example], style: ReferenceStyle | None, *, references_stay: bool
) -> None:
    form = sample_form(sample)
    if style is None:
        # Hidden references are taken to be in NFC. Real texts of some languages are in neither form, though.
        if finding := find_other_form(sample, Form.COMPOSED):
            if form is Form.DECOMPOSED:
                diagnosis.causes.append(finding)
            else:
                diagnosis.cautions.append(Caution(f"{diagnosis.sentence([finding])} Most references are in NFC."))
        return
    if form is None or style.form is None or form is style.form:
        return
    comparison = f" than the references: {form} against {style.form}"
    if style.form is Form.NEITHER and references_stay:
        diagnosis.cautions.append(
            Caution(f"{diagnosis.subject} has {_OTHER_FORM}{comparison}. Equal words may not match.")
        )
        return
    finding = find_other_form(sample, style.form)
    if finding is None and style.form is Form.NEITHER:
        # It is the references that cleaning will change.
        finding = Finding(_OTHER_FORM, compose, next(example for example in sample if not example.text.isascii()))
    if finding:
        diagnosis.causes.append(replace(finding, name=_OTHER_FORM, detail=comparison))


def _refuse(diagnoses: Sequence[_Diagnosis], advice: str = "") -> None:
    sentences = [diagnosis.sentence(diagnosis.causes) for diagnosis in diagnoses if diagnosis.causes]
    if not sentences:
        return
    cause = " ".join(sentences[:_CAUSES_SHOWN])
    if len(sentences) > _CAUSES_SHOWN:
        cause += f" There are {len(sentences) - _CAUSES_SHOWN:,} more like them."
    raise UndecodedTextError(f"{cause} Scores of such texts are wrong.{advice}")


def _names(findings: Sequence[Finding]) -> str:
    return " and ".join(finding.name for finding in findings)


def _at_mark(finding: Finding, text: str) -> str:
    """The text in quotes, from shortly before the first place that cleaning changes."""
    pairs = zip_longest(text, finding.clean(text))
    first_change = next((at for at, (before, after) in enumerate(pairs) if before != after), 0)
    if first_change <= _CHARACTERS_BEFORE_MARK:
        return quoted(text)
    return quoted("..." + text[first_change - _CHARACTERS_BEFORE_MARK :])
