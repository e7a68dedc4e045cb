"""The methods without a neural network that `compare` runs."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from mcnet.learning.classical import STRENGTHS, Classical, Describe, baseline_measures
from mcnet.learning.tasks.cohort import Cohort
from mcnet.learning.tasks.runs import Runs

STATES, WINDOWS_TO_CLUSTER = 5, 3000
SEVERITY = {"CN": 0, "sMCI": 1, "censored": 4 / 3, "pMCI": 2, "AD": 3}


def svms() -> list[SVC]:
    """Make linear support vector machines of several strengths."""
    return [SVC(kernel="linear", C=c / 10, class_weight="balanced") for c in STRENGTHS]


def svm(describe: Describe) -> Classical:
    """Build a linear support vector machine on what `describe` gives."""
    return Classical(describe, svms())


def boosting() -> Classical:
    """Build gradient-boosted trees on the baseline's measures, with a choice of shapes."""
    shapes = [(1, 100), (1, 300), (2, 50), (2, 150), (3, 50), (3, 150), (5, 80)]
    options = {
        "learning_rate": 0.05,
        "max_features": 0.3,
        "min_samples_leaf": 10,
        "random_state": 0,
    }
    trees = (
        HistGradientBoostingClassifier(max_depth=depth, max_iter=count, max_bins=32, **options)
        for depth, count in shapes
    )
    return Classical(baseline_measures, trees)


class OrdinalRidge(Classical[Cohort]):
    """A linear model that learns from controls and patients too, as MCNet does."""

    def __init__(self) -> None:
        super().__init__(baseline_measures, (Ridge(10 / c) for c in STRENGTHS))

    def targets(self, training: Cohort) -> np.ndarray:
        """Give each person's severity, from CN to AD."""
        return training.people["group"].map(SEVERITY).to_numpy(float)


class StateOccupancy(Classical[Runs]):
    """The share of a run's windows in each of the training runs' k-means states."""

    def __init__(self) -> None:
        super().__init__(self.occupancy, (SVC(kernel="linear", C=10 * c) for c in STRENGTHS))

    def fit(self, training: Runs, validation: Runs) -> None:
        """Cluster the training windows into states, then fit the classifier."""
        runs = [training.connectivity(row) for row in range(len(training.people))]
        step = 1 + sum(map(len, runs)) // WINDOWS_TO_CLUSTER
        windows = np.concatenate([run[::step] for run in runs])
        self.mean = np.ma.masked_invalid(windows).mean(axis=0).filled(0).astype(np.float32)
        self.states = KMeans(min(STATES, len(windows)), random_state=0).fit(self._centred(windows))
        super().fit(training, validation)

    def occupancy(self, runs: Runs) -> np.ndarray:
        """Give each run's share of windows in each state, as (runs, states)."""
        windows = (self._centred(runs.connectivity(row)) for row in range(len(runs.people)))
        return np.array([np.eye(STATES)[self.states.predict(run)].mean(axis=0) for run in windows])

    def _centred(self, windows: np.ndarray) -> np.ndarray:
        return np.nan_to_num(windows - self.mean)


def variability(runs: Runs) -> Classical:
    """Build an SVM on each edge's fluctuation over time.

    It uses the twentieth of the edges that differ most, by a t-test.
    """

    def describe(runs: Runs) -> np.ndarray:
        return np.array([runs.connectivity(row).std(axis=0) for row in range(len(runs.people))])

    count = 1 + runs.connectivity(0).shape[1] // 20
    # For two groups, the F-test that SelectKBest uses is the t-test.
    return Classical(describe, (make_pipeline(SelectKBest(k=count), each) for each in svms()))


def motion_and_timing(runs: Runs) -> np.ndarray:
    """Describe each run by its motion and repetition time alone, which show a confound."""
    return runs.people[["mean_fd_mm", "repetition_time"]].to_numpy(float)
