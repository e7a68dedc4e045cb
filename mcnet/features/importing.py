"""From a user's feature folder to our own tables and time series."""

from pathlib import Path

import pandas as pd

from mcnet.features.cleaning import clean
from mcnet.features.clinical import clinical_table
from mcnet.features.connectivity import write_connectivity
from mcnet.features.series import RUN_COLUMNS, save_series
from mcnet.features.tables import FeatureTables, by_name
from mcnet.settings import DfcSettings
from mcnet.study.records import Study
from mcnet.study.sources import feature_folder
from mcnet.tables.own import write_table

MAX_SCRUBBED_SHARE = 0.2


def import_tables(
    study: Study, regions: dict[str, list[str]], dfc: DfcSettings, scratch: Path
) -> FeatureTables:
    """Take from a user's feature folder what a model with these `regions` reads.

    Values are not judged here: the model does that, person by person.
    """
    parts: dict[str, Path | pd.DataFrame] = {"clinical": clinical_table(study)}
    for modality, name in feature_folder.TABLES.items():
        if "bold" not in regions:
            parts[name] = feature_folder.read_measures(study, modality, judged=False)
    parts["volumes"] = feature_folder.read_volumes(study, judged=False)
    if "bold" in regions:
        runs, series, windows = (scratch / name for name in ("runs.tsv", "timeseries", "dfc"))
        import_series(study, series, runs, dfc.window_s, regions["bold"])
        write_connectivity(runs, series, windows, dfc.model_dump())
        parts |= {"runs": runs, "timeseries": series, "dfc": windows}
    return FeatureTables(parts, study.root)


def import_series(
    study: Study, folder: Path, listing: Path, window_s: float, regions: list[str] | None = None
) -> None:
    """Copy a user's time series into `folder`, high-passed as ours are, and list them.

    With `regions`, those alone are taken, in that order.
    """
    folder.mkdir()
    motion, rows = feature_folder.read_motion(Path(study.root)), []
    for scan, series in feature_folder.read_series(study, judged=regions is None):
        name, repetition_time_s = scan.name, scan.sidecar["RepetitionTime"]
        series = by_name(series, regions, scan.path) if regions else series
        series, high_pass_hz = _bridged(series), scan.sidecar.get("HighPassHz", 0)
        if high_pass_hz < 1 / window_s and len(series) * repetition_time_s >= window_s:
            high_pass_hz = 1 / window_s
            series[:] = clean(series.to_numpy(), repetition_time_s, high_pass_hz)
        save_series(folder / name, series, repetition_time_s, high_pass_hz)
        rows.append((scan.participant, scan.session, name, repetition_time_s, motion.get(name)))
    write_table(pd.DataFrame(rows, columns=RUN_COLUMNS), listing)


def _bridged(series: pd.DataFrame) -> pd.DataFrame:
    """Scrubbed volumes are interpolated. A region that lacks too many is missing throughout."""
    kept = series.loc[:, series.isna().mean() <= MAX_SCRUBBED_SHARE].reset_index(drop=True)
    if kept.isna().any(axis=None):
        kept = kept.interpolate(limit_direction="both")
    return kept.reindex(columns=series.columns)
