"""Baseline covariates as numbers, and how the table coded them."""

import re

import numpy as np
import pandas as pd

from mcnet.errors import InputError
from mcnet.study.sources.covariates import WORDS

NUMBERS = "numbers"
SEX = re.compile(r"(?i)(pt)?(sex|gender)")


def read_covariates(
    baselines: pd.DataFrame, names: list[str], trained: dict[str, str] | None = None
) -> tuple[np.ndarray, dict[str, str]]:
    """Turn text into (people, covariates), NaN where missing, and tell each one's coding.

    The index of `baselines` names the people. `trained` is a model's coding, which must be met.
    """
    values, codings = np.full((len(baselines), len(names)), np.nan), {}
    for index, name in enumerate(names):
        text = baselines[name].dropna().astype(str) if name in baselines else pd.Series()
        if text.empty:
            continue
        numbers, codings[name] = _as_numbers(text, name)
        if trained and name in trained and not _agrees(name, codings[name], trained[name]):
            raise InputError(
                f"The model learnt {name} coded as {trained[name]}, but the diagnosis table has "
                f"it as {codings[name]}. Code it as in the table that the model was trained on."
            )
        values[baselines[name].notna(), index] = numbers
    return values, codings


def coding_by_mean(name: str, mean: float) -> str | None:
    """Infer a covariate's coding from its training mean, for a model that stored none."""
    if SEX.fullmatch(name):
        return "1/2" if mean > 1 else "F/M/0/1"
    if name.casefold().startswith("apoe") and mean > 2:
        return "genotypes, which are now read as counts of ε4; train it again"
    return None


def _as_numbers(text: pd.Series, name: str) -> tuple[pd.Series, str]:
    readings = {coding: text.str.casefold().map(words) for coding, words in WORDS.items()}
    readings[NUMBERS] = pd.to_numeric(text, errors="coerce")
    coding = max(readings, key=lambda coding: readings[coding].count())
    numbers = readings[coding].astype(float)
    for person, cell in text[~np.isfinite(numbers.to_numpy())].head(1).items():
        raise InputError(
            f"The covariate {name} of {person} is '{cell}'. In the diagnosis table, write "
            "everyone's alike: as a number, as F or M, or as yes or no. Write n/a if it is unknown."
        )
    if coding == NUMBERS and (SEX.fullmatch(name) or set(numbers) <= {0, 1}):
        coding = "/".join(f"{code:g}" for code in sorted(set(numbers)))
    return numbers, coding


def _agrees(name: str, given: str, trained: str) -> bool:
    """Nobody can tell which of 0 and 1 is female, but 0 is always no."""
    if SEX.fullmatch(name) or "F/M" in (given, trained):
        return set(given.split("/")) <= set(trained.split("/"))
    if "no/yes" in (given, trained) or (trained == "0/1" and "apoe" not in name.casefold()):
        return {given, trained} <= {"no/yes", "0/1", "0", "1"}
    return not trained.startswith("genotypes")
