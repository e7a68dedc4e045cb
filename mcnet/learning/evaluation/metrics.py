"""How good predictions are, with bootstrap intervals over people."""

import numpy as np
import pandas as pd

CROSS_VALIDATION = "cross-validation"


def resample(people: pd.Series, seed: int, resamples: int = 1000) -> np.ndarray:
    """Draw bootstrap counts (1 + resamples, rows) by person.

    The first row is the data as they are.
    """
    codes, names = pd.factorize(people)
    chances = np.full(len(names), 1 / len(names))
    counts = np.random.default_rng(seed).multinomial(len(names), chances, resamples)
    return np.vstack([np.ones(len(codes)), counts[:, codes]])


def auc(labels: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Give the chance that a positive scores above a negative, for each row of `counts`."""
    positive, negative = _by_score(labels, scores, counts)
    wins = (positive * (negative.cumsum(axis=1) - negative / 2)).sum(axis=1)
    return ratio(wins, positive.sum(axis=1) * negative.sum(axis=1))


def roc_curves(
    labels: np.ndarray, scores: np.ndarray, counts: np.ndarray, rates: np.ndarray
) -> np.ndarray:
    """Give the sensitivity at each of the false-positive `rates`, for each row of `counts`."""
    above = (np.pad(n.cumsum(axis=1), ((0, 0), (1, 0))) for n in _by_score(labels, -scores, counts))
    true, false = (ratio(n, n[:, -1:]) for n in above)
    return np.array([np.interp(rates, x, y) for x, y in zip(false, true, strict=True)])


def calibration_bins(probability: np.ndarray, bins: int = 10) -> np.ndarray:
    """Sort people into equally full bins, as membership (rows, bins)."""
    edges = np.quantile(probability, np.linspace(0, 1, bins + 1)[1:-1])
    return np.eye(bins)[np.searchsorted(edges, probability)]


def all_metrics(predictions: pd.DataFrame, counts: np.ndarray) -> dict[str, np.ndarray]:
    """Compute each metric for every row of the bootstrap `counts`."""
    columns = ("label", "probability", "threshold", "weight")
    label, probability, threshold, weight = (predictions[name].to_numpy(float) for name in columns)
    right = (probability >= threshold) == label

    def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return ratio(counts @ (values * weights), counts @ weights)

    sensitivity, specificity = mean(right, label), mean(right, 1 - label)
    gaps = counts @ (calibration_bins(probability) * (weight * (probability - label))[:, None])
    return {
        "auc": auc(label, predictions["score"].to_numpy(), counts),
        "accuracy": mean(right, np.ones_like(label)),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "brier": mean((probability - label) ** 2, weight),
        "calibration_error": ratio(np.abs(gaps).sum(axis=1), counts @ weight),
    }


def with_interval(values: np.ndarray) -> dict[str, float]:
    """Give the value and its 95% interval, from a metric over the rows of `resample`."""
    drawn = values[1:][np.isfinite(values[1:])]
    low, high = np.percentile(drawn, [2.5, 97.5]) if len(drawn) else (np.nan, np.nan)
    return {"value": values[0], "low": low, "high": high}


def score_predictions(predictions: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Make a row for each test set and metric, with its interval."""
    rows = []
    for test_set, group in predictions.groupby("test_set"):
        people = group["participant_id"]
        for metric, values in all_metrics(group, resample(people, seed)).items():
            row = {"test_set": test_set, "metric": metric, **with_interval(values)}
            rows.append(row | {"n": people.nunique()})
    return pd.DataFrame(rows)


def score_imputation(errors: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Score the imputation, from each person's `count` and `absolute` and `squared` errors."""
    rows = []
    for (what, how), group in errors.groupby(["what", "how"], sort=False):
        sums = (
            resample(group["participant_id"], seed)
            @ group[["count", "absolute", "squared"]].to_numpy()
        )
        means = {"mae": sums[:, 1] / sums[:, 0], "rmse": np.sqrt(sums[:, 2] / sums[:, 0])}
        for name, values in means.items():
            metric = f"{what}_{name}" + ("" if how == "imputed" else f"_{how}")
            rows.append({"test_set": "imputation", "metric": metric, **with_interval(values)})
            rows[-1]["n"] = len(group)
    return pd.DataFrame(rows)


def _by_score(labels: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    """How many positives, and how many negatives, have each distinct score, from the lowest."""
    order = np.argsort(scores)
    ties = np.unique(scores[order], return_index=True)[1]
    return [np.add.reduceat((counts * (labels == y))[:, order], ties, axis=1) for y in (1, 0)]


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Divide, with NaN where `bottom` is zero."""
    return top / np.where(bottom > 0, bottom, np.nan)
