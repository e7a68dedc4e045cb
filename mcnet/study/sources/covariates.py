"""The covariates of a diagnosis table: which are copied, and which values cannot be."""

import re
from collections.abc import Mapping

import pandas as pd

from mcnet.settings import Settings
from mcnet.study.sources.impossible_values import missing_codes
from mcnet.tables.spelling import NUMBER, plain
from mcnet.tables.spreadsheets import Table

APOE = ("APOE4", "APOE", "APOE_genotype")
# What `risk` takes by default, each with the other names that it is found under.
SCORES = {
    "age": (),
    "sex": ("gender", "PTGENDER"),
    "education": ("PTEDUCAT", "educ", "education_years", "years_of_education"),
    "APOE4": APOE,
    "MMSE": (),
    "MoCA": (),
    "CDRSB": ("CDRSUM", "CDRSOB"),
    "ADAS11": ("ADAS_Cog11", "ADAS_Cog", "ADAS"),
    "ADAS13": ("ADAS_Cog13",),
    "FAQ": ("FAQTOTAL",),
    "RAVLT_immediate": ("RAVLT",),
    "LDELTOTAL": (),
    "TRABSCOR": (),
    "DIGITSCOR": (),
}
WORDS = {
    "F/M": {"f": 0, "female": 0, "m": 1, "male": 1},
    "no/yes": {"no": 0, "false": 0, "yes": 1, "true": 1},
}
RANGES = {"age": (0, 120), "mmse": (0, 30), "apoe4": (0, 2)}
GENOTYPE = re.compile(r"(?i)(?:apoe)?\s*[eε]?([234])[\s/_,|-]*[eε]?([234])(?:\.0)?")
# These do not change, so a later visit may tell them.
TRAITS = re.compile(
    r"(pt)?(sex|gender|apoe.*|(years(of)?)?educ.*|rac(e|cat)|eth(nicity|cat)|hand(edness)?)"
)


def wanted_covariates(settings: Settings) -> list[str]:
    """List the columns that are copied to the outputs. The others may identify people."""
    scores = SCORES if settings.risk.scores is None else settings.risk.scores
    usual = ("age", "sex", "MMSE", "APOE4", settings.mcnet.site_column)
    return list({plain(n): n for n in (*usual, *scores, *settings.mcnet.covariates)}.values())


def is_readable(name: str, text: str) -> bool:
    """Tell whether the text of one of the usual `SCORES` is a number, or stands for one."""
    words = {"sex": WORDS["F/M"], "APOE4": WORDS["no/yes"]}.get(name, {})
    return bool(NUMBER.fullmatch(text)) or text.casefold() in words


def has_scores(covariates: Mapping[str, str], settings: Settings) -> bool:
    """Tell whether a visit holds anything that its person's other visits do not imply."""
    return any(plain(name) != "age" and not is_trait(name, settings) for name in covariates)


def is_trait(name: str, settings: Settings) -> bool:
    """Tell whether a covariate stays the same from visit to visit."""
    return name == settings.mcnet.site_column or bool(TRAITS.fullmatch(plain(name)))


def read_covariate(table: Table, name: str, settings: Settings, is_own: bool) -> Mapping[int, str]:
    """Read a covariate's text by line, with decimal points, and APOE as the count of ε4.

    A table that `is_own` was written by an earlier run, and is judged only where a model reads it.
    """
    is_apoe, is_modelled = plain(name) in map(plain, APOE), name in settings.mcnet.covariates
    is_modelled |= plain(name) in map(plain, settings.risk.scores or ())
    if not (column := table.find([name, *(APOE if is_apoe else SCORES.get(name, ()))])):
        return {}
    text = table.cells[column]
    if name == settings.mcnet.site_column:
        return text.to_dict()
    if is_apoe:
        text = text.map(_e4_alleles)
    elif text.str.contains(r"\d,\d").any():
        text = table.numbers(column).dropna().map("{:.10g}".format)
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    if is_apoe and plain(column) != plain(name) and not is_modelled:
        return text[numbers.between(0, 2)].to_dict()  # we only guess that it is the genotype
    if is_modelled or not is_own:
        _refuse_impossible(table, column, numbers, "APOE4" if is_apoe else name)
    return text.to_dict()


def _e4_alleles(text: str) -> str:
    return str(alleles.groups().count("4")) if (alleles := GENOTYPE.fullmatch(text)) else text


def _refuse_impossible(table: Table, column: str, numbers: pd.Series, name: str) -> None:
    if limits := RANGES.get(plain(name)):
        wrong = numbers.notna() & ~numbers.between(*limits)
        cause = f"outside {limits[0]} to {limits[1]}"
    else:
        is_signed = set(numbers.dropna()) <= {-1, 0, 1} and (name == "sex" or name not in SCORES)
        wrong, cause = missing_codes(numbers) & (not is_signed), "a code for a missing value"
    for line in numbers.index[wrong][:1]:
        cell = table.cells[column][line]
        raise table.fault(line, f"{column} is {cell}, which is {cause}. Correct it, or write n/a.")
