"""The PET tracers, and telling them apart by what headers, names and users say."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Tracer:
    """A PET tracer: how it is named, how it looks, and how it is measured."""

    name: str
    spellings: re.Pattern[str]
    contrast: tuple[float, float, float]  # rough uptake in CSF, grey and white matter
    blur_mm: float  # the sigma of its images' own blur
    section: str  # of the settings, with its `window_minutes` and its `reference` region


FDG = Tracer("FDG", re.compile("(?i)fdg|deoxy.*glucose"), (0, 1, 0.3), blur_mm=2.5, section="pet")
TRACERS = {FDG.name: FDG}
OTHERS = re.compile(
    r"av[-_ ]?(45|1451|133)|florbeta|flute|flortau|amyvid|neuraceq|vizamyl|tauvid|amyloid|t807"
    r"|pittsburgh|mk[-_ ]?6240|pi[-_ ]?2620|nav[-_ ]?4694|ucb[-_ ]?j|dopa|raclopride|methionine"
    r"|^coded as|thymidine|tyrosine|choline|flumazenil|fallypride|psma|dota|ammonia"
    r"|(?<![a-z])[cf]?(pib|fbb|fbp|fmm|ftp|fet|flt|fmiso|naf|tau|water)(?![a-z])"
    r"|(?<![a-z\d])(11[-_ ]?c|c[-_ ]?11)(?![a-z\d])",
    re.IGNORECASE,
)
COMPOUND = re.compile(r"(?<![a-z])[a-z]{2,4}-?(?!18)\d{2,}", re.IGNORECASE)  # as RO948 or PBR28


def is_fdg(tracer: str) -> bool:
    """Tell whether a statement names FDG and no other tracer."""
    return bool(FDG.spellings.search(tracer)) and not OTHERS.search(tracer)


def is_other(tracer: str) -> bool:
    """Tell whether it names another tracer; "F-18" or "Solution" names none."""
    return not is_fdg(tracer) and bool(OTHERS.search(tracer) or COMPOUND.search(tracer))


def tracer_in(description: str) -> str:
    """Find the tracer that a series' name mentions, if any."""
    match = OTHERS.search(description) or FDG.spellings.search(description)
    return match[0].upper() if match else ""


def stated_tracer(statements: list[str]) -> str:
    """Pick the statement that settles the tracer. Between two tracers, the doubt is against FDG."""
    ranked = (filter(test, statements) for test in (is_other, is_fdg, bool))
    return next((each for found in ranked for each in found), "")
