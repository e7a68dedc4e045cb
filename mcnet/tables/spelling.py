"""How names, numbers and formulas are spelled in a table's cells."""

import re
from functools import lru_cache

NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
FORMULA = re.compile(rf"(?!{NUMBER.pattern}$)[-+=@\t\r].")


@lru_cache(100_000)
def plain(name: str) -> str:
    """Strip a name of what people vary: case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def unescaped(text: str) -> str:
    """Take off the apostrophe that `write_table` puts before a formula."""
    return text[1:] if text[:1] == "'" and FORMULA.match(text, 1) else text
