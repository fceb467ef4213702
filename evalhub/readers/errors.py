"""The refusals that a user can settle with a mapping."""

from evalhub.common.controls import control
from metrics.errors import InputError


class UnplacedColumnsError(InputError):
    """The file's columns could not be given their roles. A page offers the menus of `describe_files` in its place."""

    def __init__(self, message: str, file: str = "") -> None:
        super().__init__(message)
        # As `FileShape.file` spells it.
        self.file = file


class UndecodedTextError(InputError):
    """The texts still carry a tokenizer's marks, or another Unicode form. `ColumnMapping.text` settles it."""

    def __init__(self, cause: str) -> None:
        choice = control(
            "Choose --fill text=clean to decode the texts, or --fill text=keep to take them as they are.",
            on_page="Choose below whether to decode the texts, or to take them as they are.",
        )
        super().__init__(f"{cause} {choice}")
        self.cause = cause
