"""Matching the participant and session names in a table to those of the scans."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from mcnet.errors import InputError
from mcnet.study.records import Visit
from mcnet.tables.place import Place
from mcnet.tables.spelling import plain

BETWEEN_DIGITS = re.compile(r"(?<=\d)[\W_]+(?=\d)")


class Names:
    """Finds a known name from another spelling: `7`, `007` and `SUB-007` all find `sub-007`."""

    def __init__(self, known: Iterable[str], written: Mapping[str, str] | None = None) -> None:
        """`written` holds how the user wrote a known name, if we have dropped its punctuation."""
        self.known, self.written = set(known), written or {}
        self.by_spelling: dict[tuple[int, str], set[str]] = defaultdict(set)
        for name in self.known:
            for spelling in enumerate(_spellings(self.written.get(name, name))):
                self.by_spelling[spelling].add(name)

    def candidates(self, name: str) -> list[str]:
        """List the known names that `name` may mean, by the strictest spelling that finds any."""
        if name in self.known:
            return [name]
        for spelling in enumerate(_spellings(name)):
            alike = self.by_spelling.get(spelling, ())
            if found := [each for each in alike if not differ(name, self.written.get(each, each))]:
                return sorted(found)
        return []

    def match(self, names: Iterable[str]) -> dict[str, str]:
        """Find the known name for each of `names` that has exactly one."""
        found = {name: self.candidates(name) for name in dict.fromkeys(names)}
        return {name: known[0] for name, known in found.items() if len(known) == 1}

    def refuse_doubts(self, places: Mapping[str, Place]) -> None:
        """Stop if it is unclear who is meant. `places` has one file's names, each with its line."""
        first_claims: dict[str, str] = {}
        for name, place in places.items():
            known = self.candidates(name)
            if len(known) > 1:
                raise InputError(
                    f"{place}: '{name}' may be {known[0]} or {known[1]}. Write it in full."
                )
            earlier = first_claims.setdefault(known[0], name) if known else name
            if exact_spelling(earlier) != exact_spelling(name):
                raise InputError(
                    f"{place}: both '{earlier}' and '{name}' may be {known[0]}. If they are one "
                    "person, spell the name one way; if two, rename the one without scans."
                )

    def pair(self, rows: list[Visit], field: str) -> list[tuple[str | None, Visit]]:
        """Pair each row with the known name for its `field`."""
        known = self.match(name for row in rows if (name := getattr(row, field)))
        return [(known.get(getattr(row, field)), row) for row in rows]


def refuse_near_twins(places: Mapping[str, Place]) -> None:
    """Stop at names in one list of scans that may be one person's, as `007` and `7`.

    Names written in full, as `sub-007` and `sub-7`, are two people, as they are in BIDS.
    """
    seen: dict[str, list[str]] = defaultdict(list)
    for name, place in places.items():
        for twin in seen[loose := _spellings(name)[-1]]:
            in_full = name.startswith("sub-") and twin.startswith("sub-")
            if not (in_full or differ(name, twin) or _label(name) == _label(twin)):
                raise InputError(
                    f"{place}: '{name}' and '{twin}' may be one person. If so, spell the name one "
                    "way; if not, write sub- before both."
                )
        seen[loose].append(name)


def differ(name: str, other: str) -> bool:
    """Tell whether punctuation splits their digits into other numbers, as in `1-11` and `11-1`."""
    labels = [_label(each).removesuffix(".0") for each in (name, other)]
    first, second = ([int(digits) for digits in re.findall(r"\d+", each)] for each in labels)
    return all(map(BETWEEN_DIGITS.search, labels)) and first != second


def exact_spelling(name: str) -> list[str]:
    """Strip a name of the differences that cannot tell two people apart."""
    parts = BETWEEN_DIGITS.split(_label(name).removesuffix(".0"))
    return [plain(part).removeprefix("adni") for part in parts]


def _label(name: str) -> str:
    return re.sub(r"(?i)^(sub|ses)[-_]", "", name)


@lru_cache(100_000)
def _spellings(name: str) -> list[str]:
    """From the strictest to the loosest."""
    label = _label(name)
    # Spreadsheets drop leading zeros, and Clinica puts ADNI before ADNI's names.
    loose = re.sub(r"(?<!\d)0+(?=\d)", "", plain(label.removesuffix(".0")).removeprefix("adni"))
    return [label, plain(label), loose]
