"""Telling FDG from other PET tracers, by what headers, names and users say."""

import re

FDG = re.compile("fdg|deoxy.*glucose", re.IGNORECASE)
OTHERS = re.compile(
    r"av[-_ ]?(45|1451|133)|florbeta|flute|flortau|amyvid|neuraceq|vizamyl|tauvid|amyloid|t807"
    r"|pittsburgh|mk[-_ ]?6240|pi[-_ ]?2620|nav[-_ ]?4694|ucb[-_ ]?j|dopa|raclopride|methionine"
    r"|(?<![a-z])[cf]?(pib|fbb|fbp|fmm|ftp|fet|tau|water)(?![a-z])"
    r"|(?<!\d)(11[-_ ]?c|c[-_ ]?11(?!\d))",
    re.IGNORECASE,
)


def is_fdg(tracer: str) -> bool:
    return bool(FDG.search(tracer)) and not OTHERS.search(tracer)


def stated_tracer(statements: list[str]) -> str:
    """The statement that settles it. Free text, such as "F-18", yields to one that names a tracer.

    Where two name different tracers, the doubt counts against FDG.
    """
    stated = [each for each in statements if each]
    ranked = (filter(OTHERS.search, stated), filter(FDG.search, stated), stated)
    return next((each for found in ranked for each in found), "")
