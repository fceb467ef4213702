"""The refusal that a user can settle by saying which column is which."""

from metrics.errors import InputError


class UnplacedColumnsError(InputError):
    """The file's columns could not be given their roles. A page offers the menus of `describe_files` in its place."""

    def __init__(self, message: str, file: str = "") -> None:
        super().__init__(message)
        # As `FileShape.file` spells it.
        self.file = file
