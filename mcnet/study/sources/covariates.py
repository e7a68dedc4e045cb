"""The covariates of a diagnosis table: which are copied, and which values cannot be."""

import re
from collections.abc import Mapping

import pandas as pd

from mcnet.settings import Settings
from mcnet.study.sources.impossible_values import missing_codes
from mcnet.tables.spelling import plain
from mcnet.tables.spreadsheets import Table

RANGES = {"age": (0, 120), "mmse": (0, 30), "apoe4": (0, 2)}
APOE = ("APOE4", "APOE", "APOE_genotype")
GENOTYPE = re.compile(r"(?i)(?:apoe)?\s*[eε]?([234])[\s/_,|-]*[eε]?([234])(?:\.0)?")
# These do not change, so a later visit may tell them.
TRAITS = re.compile(
    r"(pt)?(sex|gender|apoe.*|(years(of)?)?educ.*|rac(e|cat)|eth(nicity|cat)|hand(edness)?)"
)


def wanted_covariates(settings: Settings) -> list[str]:
    """List the columns that are copied to the outputs. The others may identify people."""
    usual = ("age", "sex", "MMSE", "APOE4", settings.mcnet.site_column)
    return list({plain(name): name for name in (*usual, *settings.mcnet.covariates)}.values())


def is_trait(name: str, settings: Settings) -> bool:
    """Tell whether a covariate stays the same from visit to visit."""
    return name == settings.mcnet.site_column or bool(TRAITS.fullmatch(plain(name)))


def read_covariate(table: Table, name: str, settings: Settings, is_own: bool) -> Mapping[int, str]:
    """Read a covariate's text by line, with decimal points, and APOE as the count of ε4.

    A table that `is_own` was written by an earlier run, and is judged only where a model reads it.
    """
    is_apoe, is_modelled = plain(name) in map(plain, APOE), name in settings.mcnet.covariates
    if not (column := table.find([name, *APOE] if is_apoe else [name])):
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
        _refuse_impossible(table, column, numbers, RANGES.get("apoe4" if is_apoe else plain(name)))
    return text.to_dict()


def _e4_alleles(text: str) -> str:
    return str(alleles.groups().count("4")) if (alleles := GENOTYPE.fullmatch(text)) else text


def _refuse_impossible(
    table: Table, column: str, numbers: pd.Series, limits: tuple[int, int] | None
) -> None:
    if limits:
        wrong = numbers.notna() & ~numbers.between(*limits)
        cause = f"outside {limits[0]} to {limits[1]}"
    else:
        is_signed = set(numbers.dropna()) <= {-1, 0, 1}
        wrong, cause = missing_codes(numbers) & (not is_signed), "a code for a missing value"
    for line in numbers.index[wrong][:1]:
        cell = table.cells[column][line]
        raise table.fault(line, f"{column} is {cell}, which is {cause}. Correct it, or write n/a.")
