"""How good risks are when onsets are censored, with bootstrap intervals over people."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit

from mcnet.learning.evaluation.calibration import log_odds
from mcnet.learning.evaluation.metrics import auc, ratio, resample, with_interval

ONSET_POINTS = (np.arange(8) + 0.5) / 8  # an onset counts as spread evenly between its two visits
LEAST_REMAINING = 0.02  # so that no visit gets a weight of over 50
MOMENT = 1e-6
MIN_PEOPLE_TO_CALIBRATE = 5  # with dementia by the horizon, and as many without
AGE_GROUPS = {"under 70": 70, "70 to 79": 80, "80 and over": np.inf}
OF_THE_OUTCOME = ("observed_risk", "net_benefit_of_all")  # the same for every model
STEPS_A_YEAR = 4  # onsets within one step are tied, for the concordance


def outcome_weights(visits: pd.DataFrame, years: float) -> tuple[np.ndarray, np.ndarray]:
    """Weight each visit as a case, demented within `years`, and as a control.

    The weights are inverse probabilities of censoring, by Kaplan-Meier. Both are 0 for someone who
    left before, and both are positive if the horizon lies between the two visits around the onset.
    """
    free, demented = visits[["free_years", "demented_years"]].to_numpy(float).T
    is_seen = np.isfinite(demented)[:, None].repeat(len(ONSET_POINTS), axis=1)
    times = free[:, None] + np.nan_to_num(demented - free, posinf=0)[:, None] * ONSET_POINTS
    leaving = stats.ecdf(stats.CensoredData(times[~is_seen], right=times[is_seen] - MOMENT)).sf
    weights = 1 / leaving.evaluate(times.clip(max=years) - MOMENT).clip(LEAST_REMAINING)
    is_case = is_seen & (times <= years)
    is_control = ~is_case & (times >= years - MOMENT)
    return (weights * is_case).mean(axis=1), (weights * is_control).mean(axis=1)


def as_cases_and_controls(visits: pd.DataFrame, years: float) -> pd.DataFrame:
    """List the visits that count at a horizon, with `label`, `weight` and their `row`."""
    case, control = outcome_weights(visits, years)
    rows = np.arange(len(visits))
    table = pd.DataFrame({"row": np.tile(rows, 2), "label": np.repeat([1.0, 0.0], len(rows))})
    return table.assign(weight=np.append(case, control)).query("weight > 0")


def at_horizon(
    label: np.ndarray, risk: np.ndarray, weights: np.ndarray, thresholds: Sequence[float]
) -> dict[str, np.ndarray]:
    """Compute each metric for every row of `weights` (resamples, visits). Names hold `{}`."""
    total, margin = weights.sum(axis=1), log_odds(risk)
    metrics = {
        "brier_{}": ratio(weights @ (risk - label) ** 2, total),
        "observed_risk_{}": ratio(weights @ label, total),
        "calibration_slope_{}": _logistic(np.vander(margin, 2), 0, label, weights),
        "calibration_intercept_{}": _logistic(np.ones((len(risk), 1)), margin, label, weights),
    }
    for threshold in thresholds:
        cells = np.eye(4)[(2 * (risk >= threshold) + label).astype(int)]
        true_no, false_no, false_yes, true_yes = (weights @ cells).T
        odds = threshold / (1 - threshold)
        found = {
            "ppv": ratio(true_yes, true_yes + false_yes),
            "npv": ratio(true_no, true_no + false_no),
            "net_benefit": ratio(true_yes - odds * false_yes, total),
            "net_benefit_of_all": ratio(true_yes + false_no - odds * (false_yes + true_no), total),
        }
        metrics |= {f"{name}_{{}}_at_{threshold:g}": values for name, values in found.items()}
    return metrics


def concordance(
    visits: pd.DataFrame, risk: np.ndarray, counts: np.ndarray, years: float
) -> np.ndarray:
    """Give Harrell's C over the onsets within `years`, for each row of the bootstrap `counts`."""
    order = np.argsort(risk)
    free, demented = (
        STEPS_A_YEAR * visits[["free_years", "demented_years"]].to_numpy(float)[order].T
    )
    is_seen = np.isfinite(demented)
    step = np.where(is_seen, np.ceil((free + demented) / 2), np.floor(free))
    counts, risk, (wins, pairs) = counts[:, order], risk[order], np.zeros((2, len(counts)))
    for now in np.unique(step[is_seen & (step <= STEPS_A_YEAR * years)]):
        cases, later = is_seen & (step == now), step + ~is_seen > now
        below = np.pad(counts[:, later].cumsum(axis=1), ((0, 0), (1, 0)))
        left, right = (
            np.searchsorted(risk[later], risk[cases], side) for side in ("left", "right")
        )
        wins += (counts[:, cases] * (below[:, left] + below[:, right]) / 2).sum(axis=1)
        pairs += counts[:, cases].sum(axis=1) * below[:, -1]
    return ratio(wins, pairs)


def score_risks(
    predictions: pd.DataFrame, horizons: dict[str, float], thresholds: Sequence[float], seed: int
) -> pd.DataFrame:
    """Make a row for each test set, subgroup and metric, with the clinical model's beside it.

    `horizons` gives the years at which each, such as `3y`, is judged.
    """
    rows = []
    is_followed = (predictions["free_years"] > 0) | np.isfinite(predictions["demented_years"])
    for test_set, visits, in_full in _test_sets(predictions[is_followed]):
        counts = resample(visits["participant_id"], seed)
        sizes = {"n": visits["participant_id"].nunique(), "visits": len(visits)}
        own, clinical = (
            _metrics(visits, prefix, counts, horizons, thresholds if in_full else None)
            for prefix in ("", "clinical_")
        )
        for metric, values in own.items():
            rows.append({"test_set": test_set, "metric": metric} | with_interval(values) | sizes)
            if metric in clinical and not metric.startswith(OF_THE_OUTCOME):
                rows[-1] |= {f"clinical_{k}": x for k, x in with_interval(clinical[metric]).items()}
                gain = with_interval(values - clinical[metric])
                rows[-1] |= {f"difference_{k}": x for k, x in gain.items()}
    return pd.DataFrame(rows, columns=None if rows else ["test_set", "metric", "value"])


def _test_sets(predictions: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, bool]]:
    """Yield each test set and then its subgroups, and whether it is scored in full."""
    for name, visits in predictions.groupby("test_set", sort=False):
        yield name, visits, True
        yield f"{name}, first visit", visits.drop_duplicates("participant_id"), True
        ages = pd.cut(visits["age"], [0, *AGE_GROUPS.values()], right=False, labels=[*AGE_GROUPS])
        for kind, groups in (("sex", visits["sex"]), ("age", ages), ("site", visits["site"])):
            for group, own in visits.groupby(groups, observed=True) if groups.nunique() > 1 else ():
                yield f"{name}, {kind} {group}", own, False


def _metrics(
    visits: pd.DataFrame,
    prefix: str,
    counts: np.ndarray,
    horizons: dict[str, float],
    thresholds: Sequence[float] | None,
) -> dict[str, np.ndarray]:
    metrics: dict[str, np.ndarray] = {}
    for name, years in horizons.items():
        own = visits.reindex(columns=[f"{prefix}risk_{name}", f"{prefix}score_{name}"])
        if own.isna().any(axis=None):
            return {}
        (risk, score), known = own.to_numpy().T, as_cases_and_controls(visits, years)
        row, label = known["row"].to_numpy(), known["label"].to_numpy()
        if label.all():  # nobody was followed that far, so the cases alone would count
            continue
        weights = counts[:, row] * known["weight"].to_numpy()
        found = {"auc_{}": auc(label, score[row], weights)}
        found |= at_horizon(label, risk[row], weights, thresholds or ())
        people = visits["participant_id"].to_numpy()[row]
        if min(len(set(people[label == y])) for y in (0, 1)) < MIN_PEOPLE_TO_CALIBRATE:
            found = {key: x * np.nan if "calibration" in key else x for key, x in found.items()}
        metrics |= {key.format(name): values for key, values in found.items()}
    if thresholds is not None and horizons:
        metrics["concordance"] = concordance(visits, score, counts, years)
    return metrics


def _logistic(
    design: np.ndarray, offset: np.ndarray | float, label: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Give a logistic regression's first coefficient for each row of `weights`.

    A resample's is one Newton step from that of the data as they are, which are the first row.
    """

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        margin = offset + design @ line
        gradient = design.T @ (weights[0] * (expit(margin) - label))
        return weights[0] @ np.logaddexp(0, (1 - 2 * label) * margin), gradient

    line = minimize(loss, np.zeros(size := design.shape[1]), jac=True).x
    fitted = expit(offset + design @ line)[:, None]
    products = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
    curvature = (weights @ (products * fitted * (1 - fitted))).reshape(-1, size, size)
    gradient = weights @ (design * (label[:, None] - fitted))
    steps = np.linalg.solve(curvature + MOMENT * np.eye(size), gradient[..., None])
    return line[0] + steps[:, 0, 0]
