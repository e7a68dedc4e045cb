"""The report's charts, each as an image that is embedded in the page."""

import io
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mcnet.learning.evaluation.metrics import calibration_bins, resample, roc_curves
from mcnet.report.page import data_url

COLOURS = ("#1f5fa8", "#d9822b", "#3a9457", "#b23b3b", "#7b5aa6", "#8a6a4f", "#c95fa5", "#6b7280")
BAND_RESAMPLES = 200


def embedded(figure: Figure) -> str:
    """Turn a figure into a data URL for a page."""
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="webp", dpi=110, pil_kwargs={"quality": 90})
    return data_url(buffer.getvalue())


def roc_and_calibration(predictions: pd.DataFrame, methods: Mapping[str, str]) -> str:
    """Draw ROC and calibration curves, as a data URL.

    `methods` gives each one's prefix of `probability` and `score`.
    Bands and bars are 95% bootstrap intervals.
    """
    figure = Figure((9, 4), layout="constrained")
    roc, calibration = figure.subplots(1, 2)
    label, weight = predictions["label"].to_numpy(), predictions["weight"].to_numpy()
    counts = resample(predictions["participant_id"], 0, BAND_RESAMPLES)
    rates = np.linspace(0, 1, 201)
    for (name, prefix), colour in zip(methods.items(), COLOURS, strict=False):
        probability, score = predictions[[f"{prefix}probability", f"{prefix}score"]].to_numpy().T
        curves = roc_curves(label, score, counts, rates)
        roc.plot([0, *rates], [0, *curves[0]], color=colour, label=name)
        roc.fill_between(
            rates, *np.nanpercentile(curves, [2.5, 97.5], 0), color=colour, alpha=0.13, lw=0
        )

        bins = (
            calibration_bins(probability, int(np.clip(len(label) // 25, 2, 10))) * weight[:, None]
        )
        bins = bins[:, bins.any(axis=0)]
        sizes = counts @ bins
        observed = (counts * label) @ bins / np.where(sizes > 0, sizes, np.nan)
        expected = probability @ bins / sizes[0]
        calibration.plot(expected, observed[0], "o-", color=colour)
        calibration.vlines(
            expected, *np.nanpercentile(observed, [2.5, 97.5], 0), color=colour, alpha=0.5
        )
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], ":", color="grey")
    roc.set(title="ROC", xlabel="1 − specificity", ylabel="Sensitivity")
    roc.legend(frameon=False, loc="lower right")
    calibration.set(title="Calibration", xlabel="Predicted probability", ylabel="Observed share")
    return embedded(figure)


def many_rocs(predictions: pd.DataFrame, title: str) -> Figure:
    """Draw a curve for each `method` in a long table."""
    figure = Figure((8, 4.6), layout="constrained")
    axes, rates = figure.subplots(), np.linspace(0, 1, 201)
    for index, (method, rows) in enumerate(predictions.groupby("method", sort=False)):
        label, score = rows["label"].to_numpy(), rows["score"].to_numpy()
        (curve,) = roc_curves(label, score, np.ones((1, len(rows))), rates)
        colour, dashes, width = (
            COLOURS[index % 8],
            ("-", "--", ":")[index // 8 % 3],
            1 if index else 2.5,
        )
        axes.plot([0, *rates], [0, *curve], dashes, color=colour, lw=width, label=method)
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect=1, title=title)
    figure.legend(frameon=False, loc="outside right center")
    return figure


def training_curves(history: pd.DataFrame) -> str:
    """Draw the losses of each stage, with a line for each fold."""
    panels = [(stage, "loss") for stage in history["stage"].unique()]
    panels.append((panels[-1][0], "validation_loss"))
    figure = Figure((2.3 * max(3, len(panels)), 2.4), layout="constrained")
    for axes, (stage, column) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        for _, rows in history[history["stage"] == stage].groupby("round"):
            axes.plot(rows["epoch"], rows[column], color=COLOURS[column != "loss"], lw=0.8)
        axes.set(title="validation" if column != "loss" else stage, xlabel="Epoch")
    figure.axes[0].set_ylabel("Loss")
    return embedded(figure)
