"""Values in a user's feature table that no brain has, and rows that are copies."""

import re

import numpy as np
import pandas as pd

from mcnet.catalogue.atlases import AAL
from mcnet.errors import InputError
from mcnet.tables.spreadsheets import Table

NEGATIVE_CODES = (-1, -4, -7, -8, -9, -99, -999, -9999)
POSITIVE_CODES = (999, 9999, 99999, 999999)
FAR_SPREADS = 4  # robust standard deviations
OTHER_UNIT = 100  # times the column's median, or a hundredth of it
ICV_LITRES = (0.5, 3)
ICV_UNITS = {"mm³": 1e6, "ml": 1e3, "litres": 1}  # each in a litre
# Two rows that agree in this many digits, beyond each value's predictable first 1.5, are copies.
DIGITS_BEYOND_CHANCE = 12
# So are two that mostly agree to this share of a standard deviation, in this many columns.
NEAR_SPREADS, NEAR_COLUMNS = 0.01, 18


def missing_codes(values: pd.Series) -> pd.Series:
    """Tell which values stand for 'missing', as -4 or 999 do among values nothing like them."""
    negative, positive = values.isin(NEGATIVE_CODES), values.isin(POSITIVE_CODES)
    others = values[~negative & ~positive].dropna()
    negative &= not (others < 0).any()
    if positive.any() and len(others):
        middle, spread = _middle_and_spread(others)
        positive &= (values - middle).abs() > FAR_SPREADS * max(spread, 0.1 * abs(middle))
    return negative | positive


def refuse_impossible_measures(table: Table, measures: pd.DataFrame, is_own: bool) -> None:
    """Stop at the first value that cannot be a measure.

    `measures` has a column for each region, and lines for an index.

    In a table that `is_own` from an earlier run, a tiny value is what was measured.
    """
    negative = (measures < 0) & ~measures.isin(NEGATIVE_CODES)
    is_scored = negative.sum().sum() > 0.25 * measures.count().sum()  # they are z-scores
    for name, values in measures.items():
        wrong = values.abs().isin(POSITIVE_CODES) if is_scored else missing_codes(values)
        if not is_own and not is_scored:
            wrong |= _unlike_a_size(values, name in AAL.regions)
        for line in values.index[wrong][:1]:
            cause = f"{name} is {values[line]:g}, which cannot be a measure like the others. "
            raise table.fault(line, cause + "Correct it or its unit, or write n/a.")


def refuse_impossible_icv(table: Table, icv: pd.Series) -> None:
    """Stop at an intracranial volume that no head has.

    Any unit will do, if it is the same throughout.
    """
    fits = {unit: (icv / size).between(*ICV_LITRES) for unit, size in ICV_UNITS.items()}
    unit = max(fits, key=lambda unit: fits[unit].sum())
    for line in icv.index[icv.notna() & ~fits[unit]][:1]:
        cause = f"{icv.name} is {icv[line]:g}, which is no head's volume in {unit}. "
        raise table.fault(line, cause + "Give all in one unit, or write n/a.")


def refuse_copied_rows(table: Table, measures: pd.DataFrame, people: pd.Series) -> None:
    """Stop at two people with the very same measures.

    One person under two names would be tested on after being trained on.
    """
    copies = measures[measures.duplicated(keep=False)]
    first_lines: dict[bytes, int] = {}
    for line, values in zip(copies.index, copies.to_numpy(), strict=True):
        first = first_lines.setdefault(values.tobytes(), line)
        digits = sum(len(re.sub(r"\D", "", f"{v:.7g}")) - 1.5 for v in values[np.isfinite(values)])
        if people[line] != people[first] and digits >= DIGITS_BEYOND_CHANCE:
            raise _copy_fault(table, people, first, line)


def refuse_near_copies(table: Table, measures: pd.DataFrame, people: pd.Series) -> None:
    """Stop at a copied row that was rounded, or has lost a few values."""
    from scipy.spatial import KDTree  # slow to import

    varied = measures[measures.nunique().nlargest(NEAR_COLUMNS).index]
    if varied.shape[1] < NEAR_COLUMNS:
        return
    scores = (varied / varied.std()).to_numpy()
    for block in np.split(scores, 3, axis=1):
        rows = np.flatnonzero(np.isfinite(block).all(axis=1))
        for pair in sorted(KDTree(block[rows]).query_pairs(NEAR_SPREADS, p=np.inf)):
            first, line = measures.index[(both := rows[list(pair)])]
            agreeing = np.mean(np.abs(np.diff(scores[both], axis=0)) < NEAR_SPREADS)
            if people[line] != people[first] and agreeing >= 0.8:
                raise _copy_fault(table, people, first, line)


def _copy_fault(table: Table, people: pd.Series, first: int, line: int) -> InputError:
    cause = f"{people[line]} has the same measures as {people[first]} ({table.where(first)}). "
    return table.fault(line, cause + "Keep one row, or exclude one of the two people.")


def _unlike_a_size(values: pd.Series, is_aal: bool) -> pd.Series:
    """Zero, negative or in another unit, in a column that otherwise keeps well above zero."""
    positive = values[values > 0]
    if len(positive) < max(1, values.count() / 2):
        return (values <= 0) & is_aal
    middle, spread = _middle_and_spread(positive)
    is_size = is_aal or middle > FAR_SPREADS * spread
    return ((values < middle / OTHER_UNIT) | (values > middle * OTHER_UNIT)) & is_size


def _middle_and_spread(values: pd.Series) -> tuple[float, float]:
    middle = values.quantile(0.5, interpolation="higher")
    return middle, 1.4826 * (values - middle).abs().median()
