"""Where in a user's table something stands."""

from typing import NamedTuple


class Place(NamedTuple):
    """A file, and as much of the place in it as is known. As text, it is what a message says."""

    file: str
    sheet: str = ""
    line: int = 0
    column: str = ""

    @property
    def within(self) -> str:
        """The place without the file, as in `sheet 'later', line 3`."""
        parts = (f"sheet '{self.sheet}'", f"line {self.line}", f"column '{self.column}'")
        return ", ".join(part for part, known in zip(parts, self[1:], strict=True) if known)

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.file, self.within]))
