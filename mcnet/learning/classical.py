"""Methods made of a way to describe each row by numbers, and a scikit-learn estimator."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.special import logit
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from mcnet.learning.data import Data
from mcnet.learning.fitting import validation_loss
from mcnet.learning.scaling import Scaling, without_wild
from mcnet.learning.tasks.cohort import Cohort
from mcnet.learning.tasks.runs import Runs

type Describe[D] = Callable[[D], np.ndarray]  # from data to (rows, numbers)
STRENGTHS = np.logspace(-3, 0, 7)


class Classical[D: Data]:
    """A method without a network: a description of each row, and an estimator.

    Of the `candidates`, the one that does best on the validation people is kept.
    """

    def __init__(self, describe: Describe[D], candidates: Iterable[BaseEstimator]) -> None:
        self.describe, self.candidates = describe, list(candidates)

    def targets(self, training: D) -> np.ndarray:
        """Give what is learnt for each row; NaN for a row that is not trained on."""
        return training.people["label"].to_numpy()

    def fit(self, training: D, validation: D) -> None:
        """Fit every candidate, and keep the best on `validation`."""
        training = training.take(np.flatnonzero(np.isfinite(self.targets(training))))
        values = self.describe(training)
        self.scaling = Scaling(values.shape[1]).fit([without_wild(values)])
        values, targets = self._scaled(values), self.targets(training)
        held_out = self._scaled(self.describe(validation))
        for candidate in self.candidates:
            seeds = (
                n for n, x in candidate.get_params().items() if "random_state" in n and x is None
            )
            candidate.set_params(**dict.fromkeys(seeds, 0))
        self.estimator = min(
            (candidate.fit(values, targets) for candidate in self.candidates),
            key=lambda fitted: validation_loss(_scores(fitted, held_out), validation.people),
        )

    def score(self, data: D) -> np.ndarray:
        """Give the estimator's decision value for each row."""
        return _scores(self.estimator, self._scaled(self.describe(data)))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        """Scale, and give what is missing the training mean."""
        return self.scaling(values).nan_to_num().double().numpy()


def _scores(estimator: BaseEstimator, values: np.ndarray) -> np.ndarray:
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(values)
    if hasattr(estimator, "predict_proba"):  # a forest's may be 0 or 1, so they are softened
        return logit(0.01 + 0.98 * estimator.predict_proba(values)[:, 1])
    return estimator.predict(values)  # a regression


def baseline_measures(cohort: Cohort) -> np.ndarray:
    """Describe each person by their baseline's views and covariates, as (people, numbers)."""
    return np.hstack([*(view[:, 0] for view in cohort.views.values()), cohort.covariates])


def whole_run_connectivity(runs: Runs) -> np.ndarray:
    """Describe each run by its static connectivity, as (runs, edges)."""
    return np.array([runs.static_connectivity(row) for row in range(len(runs.people))])


def logistic[D: Data](describe: Describe[D]) -> Classical[D]:
    """Build a ridge logistic regression, with a choice of `STRENGTHS`."""
    return Classical(describe, (LogisticRegression(alpha=1 / c, max_iter=1000) for c in STRENGTHS))
