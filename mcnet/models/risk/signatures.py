"""Ridge regressions that sum up a scan's regions in a few numbers that follow the disease."""

import numpy as np

PENALTIES = np.logspace(0, 5, 11)


def fit_signatures(
    regions: np.ndarray,
    kept: np.ndarray,
    stage: np.ndarray,
    fold: np.ndarray,
    n_folds: int,
    nuisance: np.ndarray,
) -> np.ndarray:
    """Regress the `stage` of each scan on its `regions` (scans, regions), beside `kept` covariates.

    Returns weights (n_folds + 1, regions): without each `fold` in turn, and then from all scans.
    The penalty is the one that predicts the folds best. `nuisance` is a covariance between regions
    that these scans lack and new ones may have, and which the weights should cancel.
    """
    if len(regions) < 2:
        return np.zeros((n_folds + 1, regions.shape[1]))
    design, both = np.column_stack([np.ones(len(kept)), kept]), np.column_stack([regions, stage])
    both = both - design @ np.linalg.lstsq(design, both)[0]
    parts = [both[fold == n].T @ both[fold == n] for n in range(n_folds)] + [
        0 * both[:1].T @ both[:1]
    ]
    total, weights = sum(parts), []
    for held_out in parts:
        gram = total - held_out
        strengths, axes = np.linalg.eigh(gram[:-1, :-1] + len(both) * nuisance)
        weights.append((gram[-1, :-1] @ axes / (strengths + PENALTIES[:, None])) @ axes.T)
    errors = sum(
        (w @ part[:-1, :-1] * w).sum(axis=1) - 2 * w @ part[-1, :-1]
        for w, part in zip(weights, parts, strict=True)
    )
    return np.array(weights)[:, np.argmin(errors)]
