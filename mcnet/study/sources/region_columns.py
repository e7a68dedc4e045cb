"""Which columns of a user's feature table are regions, and which of those are volumes."""

import re

import pandas as pd

from mcnet.catalogue.atlases import AAL
from mcnet.study.sources.diagnoses import DATE, DIAGNOSIS, MONTHS
from mcnet.tables.spelling import plain
from mcnet.tables.spreadsheets import PARTICIPANT, SESSION, Table

ICV = ("icv_mm3", "icv", "tiv", "etiv", "EstimatedTotalIntraCranialVol")
KNOWN = {plain(name) for name in (*PARTICIPANT, *SESSION, *DATE, *MONTHS, *DIAGNOSIS, *ICV)}
AAL_SPELLINGS = {plain(name): name for name in AAL.regions}
# Each of these patterns is tried on every word of a column's name.
CLINICAL = re.compile(
    r"conver.*|progress.*|outcome|event|label|group|class|status|target|dx.*|diagnos.*|dement.*"
    r"|[ps]?mci|cdr.*|mmse|moca|adas.*|faq|ravlt|gds|npi|time|delay|(day|month|year)s?|follow.*"
    r"|age|(pt)?(sex|gender|educ.*)|ses|apoe.*|hand|site|scanner|tesla|qc|unnamed|fold"
    r"|events|censor.*|cognit.*|cdglobal|scores?|ace"
)
ANATOMICAL = re.compile(
    r"[lr]h|l|r|left|right|cc|[gw]m[vh]?|n?wbv|csf|roi|pons|(lat|sub|para|pre|post|mid|supra|whole)?"
    r"(vol|thick|area|surf|suv|brain|cort|cereb|gr[ae]y|white|vent|verm|chiasm|callos|hippoc|amygd"
    r"|thalam|caudat|putam|pallid|accumb|entorhinal|fusiform|temp|front|pariet|occip|cingul|cuneus"
    r"|insula|lingual|central|lesion|gyr|sulc|lob|pole|planum|nucle|stem|opercul|heschl|calcar"
    r"|orbit|marginal|capsul|fornix|subic|plexus).*"
)
VOLUME = re.compile(r".*vol.*|mm|ml|cm|hippoc.*|amygd.*|accumb.*|.*ventric.*")
NOT_VOLUME = re.compile(r".*(thick|curv|gyrif|suv|holes).*|fa|md|ratio|percent|pct|e?tiv|icv|index")
# Tried on the whole name. Some regions are called areas, as Supp_Motor_Area and Brodmann's are.
SURFACE = re.compile(r"(?<!motor)(?<!callosal)(?<!olfactory)(?<!tegmental)area(?!\d)|surf")
MAX_THICKNESS_MM = 5
TYPICAL_ML = 200  # a table whose usual region is smaller is in millilitres
FEW_VALUES, MANY_ROWS = 12, 50


def sort_columns(table: Table, extra_regions: list[str]) -> tuple[list[str], dict[str, str]]:
    """List the columns of regions, and the other columns of numbers with why each is none."""
    named = [name for name in table.cells if plain(name) not in KNOWN]
    numeric = [name for name in named if not _holds_remarks(table.cells[name])]
    certain = {*AAL_SPELLINGS, *map(plain, extra_regions)}
    doubtful = [name for name in numeric if plain(name) not in certain]
    doubtful = [name for name in doubtful if not re.fullmatch(r"label\d+", plain(name))]
    others = {name: "it is a clinical value" for name in doubtful if _has_word(name, CLINICAL)}
    candidates = len(numeric) - len(others)
    is_aal = sum(plain(name) in AAL_SPELLINGS for name in numeric) >= candidates / 2
    unlike = [n for n in doubtful if n not in others and (is_aal or not _has_word(n, ANATOMICAL))]
    mostly_anatomical = is_aal or len(unlike) <= candidates / 5
    for name in unlike:
        if mostly_anatomical:
            others[name] = "it is not named like the table's regions"
        elif _holds_categories(table.cells[name]):
            others[name] = "it holds a few categories, not a measure"
    return [name for name in numeric if name not in others], others


def volume_columns(measures: pd.DataFrame) -> list[str]:
    """List the regions that grow with the head: by their names or, failing that, by their sizes."""
    sizes = measures[[name for name in measures if not _has_word(name, NOT_VOLUME)]].median()
    named = [name for name in sizes.index if _has_word(name, VOLUME)]
    if len(named) < len(sizes):  # AAL's hippocampus is then what its other regions are
        named = [name for name in named if name not in AAL.regions]
    unnamed = sizes.drop(named)
    large = unnamed[unnamed > MAX_THICKNESS_MM]
    in_ml = len(large) >= len(unnamed) / 4 and large.median() < TYPICAL_ML
    return [
        name
        for name, size in sizes.items()
        if name in named
        or (not SURFACE.search(plain(name)) and (in_ml or not size <= MAX_THICKNESS_MM))
    ]


def _has_word(name: str, pattern: re.Pattern[str]) -> bool:
    """Words end at anything but a letter, and also as in `lhCortexVol`."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return any(map(pattern.fullmatch, re.findall(r"[a-z]+", f"{name} {apart}".casefold())))


def _holds_remarks(cells: pd.Series) -> bool:
    is_wordy = any(cells) and not any(re.match(r"\W*\d", cell) for cell in cells)
    return is_wordy and plain(cells.name) not in AAL_SPELLINGS


def _holds_categories(cells: pd.Series) -> bool:
    given = cells[cells != ""]
    return len(given) >= MANY_ROWS and given.nunique() <= FEW_VALUES
