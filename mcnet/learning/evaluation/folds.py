"""One fold of cross-validation, the same for every method."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy.special import expit

from mcnet.learning.data import Data, Rows
from mcnet.learning.evaluation.calibration import (
    Calibration,
    calibrate,
    censoring_weights,
    log_odds,
    validation_weights,
)
from mcnet.learning.evaluation.metrics import CROSS_VALIDATION
from mcnet.learning.evaluation.splits import Split, make_splits
from mcnet.learning.fitting import Method


@dataclass(frozen=True)
class Design[D: Rows]:
    """A study's division: who is trained on, in which folds, and who is kept outside."""

    everyone: D  # with those who cannot be used
    inside: D
    outside: dict[str, D]  # by site
    splits: list[Split]  # rows of `inside`; none if there are too few people

    @classmethod
    def of(cls, data: D, folds: int, seed: int, outside_sites: list[str]) -> "Design[D]":
        """Set the outside sites apart, and deal the others into at most this many `folds`."""
        usable, sites = data.usable, data.people.get("site", pd.Series("", data.people.index))
        inside = data.take(np.flatnonzero(usable & ~sites.isin(outside_sites)))
        outside = {
            site: data.take(np.flatnonzero(usable & (sites == site))) for site in outside_sites
        }
        return cls(data, inside, outside, make_splits(inside.people, folds, seed))


def run_fold[D: Data](
    method: Method[D], design: Design[D], number: int
) -> tuple[Calibration, pd.DataFrame]:
    """Fit and calibrate `method`, and predict everyone labelled whom it has not seen."""
    data, split = design.inside, design.splits[number]
    validation = _labelled(data.take(split.validation)).at_baseline()
    method.fit(data.take(split.training), validation)
    known = data.people.drop(index=split.test)
    weights = validation_weights(validation.people, known)
    calibration = calibrate(
        method.score(validation), validation.people["label"].to_numpy(), weights
    )

    # Each fold's calibration is noisy in its own way, so people of different folds are ranked by
    # their scores' distance from the middle between the two groups that it knows.
    seen = _labelled(data.take(np.append(split.training, split.validation))).at_baseline()
    reference = pd.Series(method.score(seen), dtype=float)
    middle, spread = reference.groupby(seen.people["label"]).mean().mean(), reference.std() + 1e-9

    tests = [(CROSS_VALIDATION, data.take(split.test), data.people)]
    tests += [(f"site {site}", group, group.people) for site, group in design.outside.items()]
    tables = []
    for name, group, peers in tests:
        for variant, view in (x for x in _labelled(group).variants().items() if len(x[1].people)):
            probability, is_inside = calibration(scores := method.score(view)), peers is data.people
            table = view.people[["participant_id", "label"]].assign(
                probability=probability,
                threshold=calibration.threshold,
                weight=censoring_weights(view.people, peers),
                test_set=", ".join(filter(None, [name, variant])),
                round=number if is_inside else np.nan,
                score=(scores - middle) / spread if is_inside else log_odds(probability),
                variant=variant,
            )
            tables.append(table)
    return calibration, pd.concat(tables)


def pool(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Average to one row for each person and test set: over their runs, or over the ensemble."""
    rows = pd.concat(tables)
    rows["probability"] = log_odds(rows["probability"].to_numpy())
    pooled = rows.groupby(["test_set", "participant_id", "label", "variant"]).mean().reset_index()
    pooled["probability"] = expit(pooled["probability"].to_numpy())
    return pooled[tables[0].columns]


def _labelled[D: Data](data: D) -> D:
    return data.take(np.flatnonzero(data.people["label"].notna()))


def seed_fold(seed: int, number: int) -> None:
    """Seed torch for one fold, so that it trains alike in whichever job it runs."""
    torch.manual_seed(1000 * seed + number)
