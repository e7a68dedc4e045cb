"""Pictures of what the models work from: the regions that count, and connectivity over time."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mcnet import paths
from mcnet.catalogue.atlases import AAL
from mcnet.imaging.templates import bundled
from mcnet.report.charts import COLOURS, embedded
from mcnet.report.results import Results

TOP = 10
RUNS_AVERAGED = 100  # a group; more would only slow the report


def top_regions(results: Results) -> list[dict[str, Any]]:
    """Show each modality's top regions as a table and on brains, as the MCNet paper's Figure 3."""
    if (importance := results.table("mcnet", "importance")) is None:
        return []
    found = []
    for modality, rows in importance[importance["rank"] <= TOP].groupby("modality"):
        names = rows.pivot(index="rank", columns="months", values="region")
        table = names.rename(columns=lambda months: f"month {months:g}").reset_index()
        picture = _brains(rows) if rows["region"].isin(AAL.regions).all() else None
        found.append({"modality": modality.upper(), "table": table, "picture": picture})
    return found


def _brains(rows: pd.DataFrame) -> str:
    """See-through views from above and from the right."""
    atlas, brain = bundled("aal").data[::2, ::2, ::2], bundled("colin27_mask").data[::2, ::2, ::2]
    visits = rows.groupby("months")
    figure = Figure((1.9 * max(3, len(visits)) + 0.8, 3.6), layout="constrained")
    columns = figure.subplots(2, len(visits), squeeze=False, height_ratios=(1.2, 1)).T
    for column, (months, top) in zip(columns, visits, strict=True):
        weights = np.zeros(len(AAL.regions) + 1)
        labels = [1 + AAL.regions.index(name) for name in top["region"]]
        weights[labels] = top["importance"] / (top["importance"].max() or 1)
        for axes, along in zip(column, (2, 0), strict=True):
            axes.imshow(brain.sum(along).T, "Greys", vmax=350, origin="lower")
            seen = np.ma.masked_equal(weights[atlas].max(along).T, 0)
            image = axes.imshow(seen, "YlOrRd", vmin=0, vmax=1, origin="lower")
            axes.axis("off")
        column[0].set_title(f"month {months:g}")
        column[0].text(0, 95, "L")
    figure.colorbar(image, ax=columns, shrink=0.7, label="Share of the top region's gradient")
    return embedded(figure)


def connectivity_over_time(results: Results, stride_s: float) -> str | None:
    """Draw one run's windows, and how fast each group's connectivity drifts."""
    runs = results.table("bilstm", "people")
    if runs is None or runs.empty:
        return None

    def load(name: str) -> np.ndarray:
        return np.nan_to_num(np.load(results.output / paths.DFC / f"{name}.npy"))

    if len(windows := load(runs["name"].iloc[0])) < 2 or windows.shape[1] < 3:
        return None
    figure = Figure((10, 2.6), layout="constrained")
    *panels, drift = figure.subplots(1, 4, width_ratios=(1, 1, 1, 1.4))
    regions = int(1 + np.sqrt(2 * windows.shape[1]))
    for axes, index in zip(panels, np.linspace(0, len(windows) - 1, 3).astype(int), strict=True):
        matrix = np.zeros((regions, regions))
        matrix[np.triu_indices(regions, 1)] = windows[index]
        image = axes.imshow(matrix + matrix.T, "RdBu_r", vmin=-1.2, vmax=1.2)
        axes.set(title=f"from {index * stride_s:g} s", xticks=[], yticks=[])
    figure.colorbar(image, ax=panels, label="Fisher z")
    for (group, members), colour in zip(runs.groupby("group"), COLOURS, strict=False):
        curves = [pd.Series(_likeness(load(name))) for name in members["name"][:RUNS_AVERAGED]]
        mean = pd.concat(curves, axis=1).mean(axis=1)
        drift.plot(mean.index * stride_s, mean, color=colour, label=str(group).replace("$", r"\$"))
    drift.set(xlabel="Seconds between windows", ylabel="Correlation")
    drift.legend(frameon=False)
    return embedded(figure)


def _likeness(windows: np.ndarray) -> list[float]:
    matrix = np.corrcoef(windows) if len(windows) > 1 else np.ones((1, 1))
    return [np.diagonal(matrix, lag).mean() for lag in range(min(len(matrix), 40))]
