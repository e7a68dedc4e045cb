"""What every task's data offer, so that methods and cross-validation are written once."""

from typing import Protocol, Self

import numpy as np
import pandas as pd


class Rows(Protocol):
    """Rows to learn from: a `Cohort` of people, the `Runs` of a study, or `Histories` of visits."""

    @property
    def people(self) -> pd.DataFrame:
        """A row for each, with at least `participant_id`."""

    @property
    def regions(self) -> dict[str, list[str]]:
        """The regions of each view, such as `mri`."""

    @property
    def usable(self) -> np.ndarray:
        """Which rows may be trained on."""

    def take(self, rows: np.ndarray) -> Self:
        """Copy these rows."""


class Data(Rows, Protocol):
    """Rows to classify, whose `people` have a `group` and a `label`."""

    def at_baseline(self) -> Self:
        """Hide all that a prediction must not see."""

    def variants(self) -> dict[str, Self]:
        """Give what test rows are scored from: all under "", and less under other names."""
