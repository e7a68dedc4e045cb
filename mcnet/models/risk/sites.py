"""Each site's offset in each measure, by a linear model with a random effect of the site."""

import numpy as np
import pandas as pd

ITERATIONS = 5
RIDGE = 1e-6  # a covariate that never varies gets no effect


def fit_site_offsets(
    values: np.ndarray, kept: np.ndarray, site: np.ndarray, n_sites: int
) -> tuple[np.ndarray, np.ndarray]:
    """Estimate the offsets (sites, measures), and their variance between sites (measures,).

    `values` (people, measures) may hold NaN. The effects of `kept` (people, covariates), such as
    age, sex and disease, are fitted along and are no part of an offset. `site` numbers each
    person's site, with -1 for unknown. A small site's offset is shrunk, and an empty one's is 0.
    """
    values, kept, site = values[site >= 0], kept[site >= 0], site[site >= 0]
    if len(present := np.unique(site)) < 2:
        return np.zeros((n_sites, values.shape[1])), np.zeros(values.shape[1])
    design = np.column_stack([np.ones(len(kept)), kept])
    seen, y = np.isfinite(values).astype(float), np.nan_to_num(values)

    def by_site(rows: np.ndarray) -> np.ndarray:
        return pd.DataFrame(rows).groupby(site).sum().to_numpy()

    count, y_sums = by_site(seen), by_site(y)
    x_sums = np.stack([by_site(seen * x[:, None]) for x in design.T], axis=2)
    gram = np.tensordot(seen, design[:, :, None] * design[:, None], axes=(0, 0))
    gram += RIDGE * np.eye(design.shape[1])
    sites, people = (count > 0).sum(axis=0), count.sum(axis=0).clip(1)
    shrink = count / (count + 1)
    for _ in range(ITERATIONS):  # generalised least squares, then the variances by moments
        weighted = x_sums * (shrink / count.clip(1))[..., None]
        left = gram - np.einsum("smi,smj->mij", weighted, x_sums)
        right = y.T @ design - np.einsum("smi,sm->mi", weighted, y_sums)
        residual = seen * (y - design @ np.linalg.solve(left, right[..., None])[..., 0].T)
        means = by_site(residual) / count.clip(1)
        explained = (count * means**2).sum(axis=0)
        within = ((residual**2).sum(axis=0) - explained) / (people - sites).clip(1)
        effective = (people - (count**2).sum(axis=0) / people).clip(1)
        apart = explained - residual.sum(axis=0) ** 2 / people
        between = ((apart - (sites - 1) * within) / effective).clip(0) * (people > sites + 1)
        shrink = count * between / (count * between + within + 1e-12)
    offsets = np.zeros((n_sites, values.shape[1]))
    offsets[present] = shrink * means
    return offsets, between
