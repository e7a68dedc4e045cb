"""Rotating folds, by participant: everyone is tested once, and validates once."""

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


def make_splits(people: pd.DataFrame, folds: int, seed: int) -> list[Split]:
    """Deal people into folds, stratified by `group`.

    A small class lowers the number of folds, so that every subset has both.
    """
    folds = min(folds, *class_sizes(people))
    if folds < MIN_FOLDS:
        return []
    first = people.drop_duplicates("participant_id").sort_values("participant_id")
    shuffled = first.iloc[np.random.default_rng(seed).permutation(len(first))]
    dealt = shuffled.sort_values("group", kind="stable")["participant_id"]
    subset = people["participant_id"].map(
        dict(zip(dealt, np.arange(len(dealt)) % folds, strict=True))
    )
    splits = []
    for number in range(folds):
        test, validation = subset == number, subset == (number + 1) % folds
        splits.append(Split(*map(np.flatnonzero, (~test & ~validation, validation, test))))
    return splits
