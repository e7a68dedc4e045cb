"""Writing the parts of a feature folder that need no image."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mcnet.errors import InputError
from mcnet.imaging.connectivity import sliding_connectivity
from mcnet.series import RUN_COLUMNS, save_series
from mcnet.study import feature_folder
from mcnet.study.records import Study
from mcnet.tables import plain, read_own_table, write_table

MAX_SCRUBBED_SHARE = 0.2


def clinical_table(study: Study) -> pd.DataFrame:
    """A row for each visit, scanned or not. It holds months, never dates."""
    return pd.DataFrame(
        {
            "participant_id": visit.participant,
            "session_id": visit.session,
            "months": visit.months,
            "diagnosis": visit.diagnosis,
            "diagnosis_months": visit.diagnosis_months,
            "has_t1w": visit.has_t1w,
        }
        | visit.covariates
        for visit in study.visits
    )


def unused_table(study: Study) -> pd.DataFrame:
    """A row for each row, column and sheet of the user's tables that has no effect."""
    rows = [
        (each.table, each.place, each.participant or None, each.reason) for each in study.unused
    ]
    return pd.DataFrame(rows, columns=["table", "place", "participant_id", "reason"])


def import_series(
    study: Study, folder: Path, listing: Path, window_s: float, regions: list[str] | None = None
) -> None:
    """Copy a user's time series into `folder`, high-passed as ours are, and list them.

    With `regions`, those alone are taken, in that order.
    """
    folder.mkdir()
    motion, rows = feature_folder.read_motion(Path(study.root)), []
    for scan, series in feature_folder.read_series(study, judged=regions is None):
        name, seconds = scan.name, scan.sidecar["RepetitionTime"]
        series = by_name(series, regions, scan.path) if regions else series
        series, high_pass_hz = _bridged(series), scan.sidecar.get("HighPassHz", 0)
        if high_pass_hz < 1 / window_s and len(series) * seconds >= window_s:
            from mcnet.imaging.cleaning import clean  # slow to import

            high_pass_hz = 1 / window_s
            series[:] = clean(series.to_numpy(), seconds, high_pass_hz)
        save_series(folder / name, series, seconds, high_pass_hz)
        rows.append((scan.participant, scan.session, name, seconds, motion.get(name)))
    write_table(pd.DataFrame(rows, columns=RUN_COLUMNS), listing)


def by_name(table: pd.DataFrame, wanted: list[str], where: str) -> pd.DataFrame:
    """The model's regions in the model's order, however the table spells and orders them."""
    names = {plain(name): name for name in table}
    if missing := [name for name in wanted if plain(name) not in names]:
        raise InputError(
            f"{where} lacks {len(missing)} of the model's columns, such as {missing[0]}. "
            "Name them as in the model's model.json."
        )
    return table[[names[plain(name)] for name in wanted]].set_axis(wanted, axis=1)


def _bridged(series: pd.DataFrame) -> pd.DataFrame:
    """Scrubbed volumes are interpolated. A region that lacks too many is missing throughout."""
    kept = series.loc[:, series.isna().mean() <= MAX_SCRUBBED_SHARE].reset_index(drop=True)
    if kept.isna().any(axis=None):
        kept = kept.interpolate(limit_direction="both")
    return kept.reindex(columns=series.columns)


def write_connectivity(listing: Path, series: Path, folder: Path, dfc: dict[str, Any]) -> None:
    folder.mkdir()
    for name in read_own_table(listing)["name"]:
        signals = read_own_table(series / f"{name}.tsv").to_numpy(float)
        seconds = json.loads((series / f"{name}.json").read_text())["RepetitionTime"]
        np.save(folder / f"{name}.npy", sliding_connectivity(signals, seconds, **dfc))
