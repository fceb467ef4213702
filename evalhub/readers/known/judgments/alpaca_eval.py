"""AlpacaEval's annotations. Most are a model's. People's, from AlpacaFarm, have an "annotator_index"."""

from evalhub.common.controls import column_control, fill_control

from ...errors import UnplacedColumnsError
from ...machine_judges import machine_refusal, names_a_model
from ...mapping import NO_MAPPING, ColumnMapping
from ...schemas import PREFERENCES, UploadKind
from ...table import Table
from ...wording import quoted
from ..description import KnownFormat
from .rows import word

# 0 is a tie in the older files.
_WINNERS = {"1": "system_a", "2": "system_b", "1.5": "tie", "0": "tie", "": ""}
_REPLY_COLUMNS = ("raw_completion", "preference_raw_completion")
# Annotators that come with AlpacaEval, and whose names show no model's version.
_OWN_ANNOTATORS = ("longest", "claude", "claude_ranking", "cohere", "guanaco_33b", "oasst_pythia_12b")
_PEOPLE = ("human", "humans")


def _imply(table: Table, kind: UploadKind, given: ColumnMapping) -> ColumnMapping:
    _refuse_models(table)
    implied = {"id": "instruction", "system_a": "generator_1", "system_b": "generator_2", "rater": "annotator_index"}
    if any(PREFERENCES.is_name_of("id", column) for column in table.header):
        del implied["id"]
    columns = {role: [column] for role, column in implied.items() if column in table.header}
    says_people = all(word(row, "annotator").lower() in _PEOPLE for row in table.rows)
    if "rater" not in {*columns, *given.roles} and not says_people:
        raise UnplacedColumnsError(
            f"{table.file}: nothing shows that people made these choices, and a model's are not imported. If people "
            f"did, name them with {column_control('rater')} or {fill_control('rater', 'NAME')}.",
            table.file,
        )
    has_systems = any(PREFERENCES.is_name_of("system_a", column) for column in table.header)
    if "system_a" not in {*columns, *given.roles} and not has_systems:
        raise UnplacedColumnsError(
            f"{table.file}: it does not say which systems wrote the outputs. Name them with "
            f"{fill_control('system_a', 'NAME')} and {fill_control('system_b', 'NAME')}.",
            table.file,
        )
    table.add_column("preference", [_winner(table, row) for row in range(len(table.rows))])
    return ColumnMapping(columns | {"winner": ["preference"]})


def _refuse_models(table: Table) -> None:
    for number, row in enumerate(table.rows):
        annotator = word(row, "annotator")
        has_reply = any(row.get(column) for column in _REPLY_COLUMNS)
        if has_reply or names_a_model(annotator) or annotator in _OWN_ANNOTATORS:
            raise machine_refusal(table, number, annotator or "unnamed", "Import people's annotations in its place.")


def _winner(table: Table, row: int) -> str:
    preference = word(table.rows[row], "preference")
    if preference not in _WINNERS:
        raise table.refusal(
            row,
            f"the preference {quoted(preference)} is not 1, 2 or 1.5 for a tie. A value between them is a model's "
            "probability or a mean of votes, and no person's choice.",
        )
    return _WINNERS[preference]


def _has_numbered_preferences(table: Table) -> bool:
    preferences = (word(row, "preference") for row in table.rows)
    return next(filter(None, preferences), "")[:1] in ("0", "1", "2")


ANNOTATIONS = KnownFormat(
    name="annotations of AlpacaEval",
    maker="Tatsu Lab",
    columns=("instruction", "output_1", "output_2", "preference"),
    mappings={UploadKind.PREFERENCES: NO_MAPPING},
    confirm=_has_numbered_preferences,
    imply=_imply,
)
