"""The scans in the order in which they should be looked at."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mcnet.report.page import data_url

OUTLIER_SPREADS = 5
MIN_SCANS_FOR_OUTLIERS = 20
WATCHED = (
    *("head_fit", "icv_ml", "mask_to_icv", "template_fit", "grey_white_contrast", "grey_share"),
    *("likeness", "mismatch", "t1_fit", "mean_fd_mm"),
)
NOT_METRICS = {
    *("participant_id", "session_id", "modality", "status", "reason", "left_out", "file", "run"),
    *("picture", "verdict", "unusual", "urgency", "months", "aligned_to", "note", "task"),
}
EMBEDDED = 3
URGENCY = {"failed": 0, "flagged": 1, "outlier": 2, "left out": 3, "ok": 4}


def worst_first(scans: pd.DataFrame) -> pd.DataFrame:
    """Sort scans by urgency.

    This adds `unusual`: the most robust standard deviations that any metric lies from its peers'.
    """
    metrics = scans[[name for name in WATCHED if name in scans]]
    peers = metrics.groupby(scans["modality"])
    gaps = (metrics - peers.transform("median")).abs() if len(metrics.columns) else metrics
    scans = scans.assign(unusual=0.0)
    for name in gaps:
        spread = 1.4826 * gaps[name].groupby(scans["modality"]).transform("median")
        enough = peers[name].transform("count") >= MIN_SCANS_FOR_OUTLIERS
        distance = (gaps[name] / spread.where(spread > 0)).fillna(0)
        scans["unusual"] = np.maximum(scans["unusual"], distance.round(1))
        outlier = enough & (distance > OUTLIER_SPREADS) & (scans["verdict"] == "ok")
        scans["verdict"] = scans["verdict"].mask(outlier, "outlier")
        scans["reason"] = (
            scans["reason"].astype(object).mask(outlier, f"{name} is unusual in this cohort")
        )
    ordered = scans.assign(urgency=scans["verdict"].map(URGENCY))
    return ordered.sort_values(["urgency", "unusual"], ascending=[True, False], kind="stable")


def metrics_of(scan: dict[str, Any]) -> dict[str, float]:
    """Pick the QC metrics from a row of qc/scans.tsv."""
    return {
        name: value for name, value in scan.items() if name not in NOT_METRICS and value is not None
    }


def for_browser(scans: pd.DataFrame, with_pages: set[str]) -> dict[str, Any]:
    """Give the table as data.

    The page draws a few rows at a time, so that thousands open at once.
    """
    watched = [name for name in WATCHED if name in scans]
    table = scans[
        ["participant_id", "session_id", "modality", "verdict", "reason", "unusual", *watched]
    ]
    names = [name.removesuffix("_id").replace("_", " ") for name in table]
    rows = (
        table.round(2)
        .round({"icv_ml": 0})
        .astype(object)
        .where(table.notna(), None)
        .to_numpy()
        .tolist()
    )
    return {"columns": names, "rows": rows, "urgency": URGENCY, "linked": bool(with_pages)}


def worst_pictures(scans: pd.DataFrame) -> list[dict[str, Any]]:
    """Embed the first few pictures, so that the page can be sent on its own."""
    drawn = scans.dropna(subset="picture")
    worst = drawn.head(min(EMBEDDED, 1 + (drawn["verdict"] != "ok").sum())).to_dict("records")
    return [scan | {"picture": data_url(Path(scan["picture"]).read_bytes())} for scan in worst]
