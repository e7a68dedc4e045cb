"""A page for each scanned person: overlays, motion, and regional change over time."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mcnet import paths
from mcnet.catalogue.atlases import AAL
from mcnet.report.page import write_page
from mcnet.report.quality import metrics_of
from mcnet.report.results import Results
from mcnet.tables.own import read_own_table

ALWAYS_SHOWN = {
    "mri": ["Hippocampus_L", "Hippocampus_R"],
    "pet": ["Cingulum_Post_L", "Cingulum_Post_R"],
}
MOST_CHANGED = 6


def write_people(
    results: Results, scans: pd.DataFrame, clinical: pd.DataFrame, folder: Path
) -> set[str]:
    """Write a page for each person, and return who got one.

    Features from a table have no images to show.
    """
    folder.mkdir()
    if "picture" not in scans or scans["picture"].isna().all():
        return set()
    visits = clinical[["participant_id", "session_id", "months"]].astype({"months": float})
    measures = {}
    for name, path in (("mri", paths.MRI), ("pet", paths.PET)):
        table = visits.dropna().merge(read_own_table(results.output / path))
        measures[name] = dict(list(table.groupby("participant_id")))
    scans = scans.merge(visits, how="left").sort_values(["months", "session_id", "modality"])
    by_person: dict[str, list[dict[str, Any]]] = {}
    for scan in scans.astype(object).where(scans.notna(), None).to_dict("records"):
        extra = {"metrics": metrics_of(scan), "motion": _motion(results.output, scan)}
        by_person.setdefault(scan["participant_id"], []).append(scan | extra)
    for person, own in by_person.items():
        changes = {name: _changes(table.get(person), name) for name, table in measures.items()}
        values = {"person": person, "scans": own, "simulated": results.provenance["Simulated"]}
        write_page("person.html", folder / f"{person}.html", changes=changes, **values)
    return set(by_person)


def _changes(visits: pd.DataFrame | None, modality: str) -> dict[str, Any] | None:
    """Percent since the first scan, for the usual regions and those that changed most."""
    if visits is None or len(visits) < 2:
        return None
    values = visits[AAL.cerebral].to_numpy(float)
    change = dict(zip(AAL.cerebral, (100 * (values / values[0] - 1)).T, strict=True))
    largest = sorted(change, key=lambda name: -abs(np.nan_to_num(change[name][-1])))
    shown = dict.fromkeys([*ALWAYS_SHOWN[modality], *largest[:MOST_CHANGED]])
    return {"months": visits["months"].tolist(), "regions": {n: change[n].tolist() for n in shown}}


def _motion(output: Path, scan: dict[str, Any]) -> list[float]:
    if scan["modality"] != "bold" or scan["left_out"]:
        return []
    entities = paths.bold_entities(scan["task"], scan["run"] or "")
    files = paths.BoldFiles(scan["participant_id"], scan["session_id"], entities)
    if (path := output / files.motion).stat().st_size == 0:
        return []
    return read_own_table(path)["framewise_displacement"].fillna(0).round(2).tolist()
