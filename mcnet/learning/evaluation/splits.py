"""Rotating folds, by participant: everyone is tested once, and validates once."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

MIN_FOLDS = 3  # one subset to test, one to validate, one to train


@dataclass(frozen=True)
class Split:
    """The row numbers of one fold's three sets."""

    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def class_sizes(people: pd.DataFrame) -> tuple[int, int]:
    """Count the people with label 0, and with label 1. Someone with both counts for their first."""
    labels = people.drop_duplicates("participant_id")["label"]
    return int((labels == 0).sum()), int((labels == 1).sum())


def fold_numbers(names: pd.Series, folds: int, seed: int) -> np.ndarray:
    """Give each row a fold by its person's name alone, so that it stays as a study grows."""
    codes, unique = pd.factorize(names)
    return _leanings(unique, folds, seed).argmax(axis=1)[codes]


def _leanings(names: pd.Index, folds: int, seed: int) -> np.ndarray:
    """Hash each name with each fold, as (names, folds). One fold more then moves few people."""
    digests = (hashlib.shake_128(f"{seed} {name}".encode()).digest(4 * folds) for name in names)
    return np.frombuffer(b"".join(digests), "<u4").reshape(-1, folds)


def make_splits(people: pd.DataFrame, folds: int, seed: int) -> list[Split]:
    """Deal people into folds by their names, with both labels in each.

    A small class lowers the number of folds. A fold that would lack a label takes one person.
    """
    folds = min(folds, *class_sizes(people))
    if folds < MIN_FOLDS:
        return []
    first = people.drop_duplicates("participant_id")
    names = pd.Index(first["participant_id"])
    fold = (leanings := _leanings(names, folds, seed)).argmax(axis=1)
    for members in (np.flatnonzero(first["label"] == label) for label in (0, 1)):
        for empty in np.setdiff1d(np.arange(folds), fold[members]):
            spare = members[np.bincount(fold[members])[fold[members]] > 1]
            fold[spare[leanings[spare, empty].argmax()]] = empty
    subset, splits = fold[names.get_indexer(people["participant_id"])], []
    for number in range(folds):
        test, validation = subset == number, subset == (number + 1) % folds
        splits.append(Split(*map(np.flatnonzero, (~test & ~validation, validation, test))))
    return splits
