"""Who is in the study: Tables 1 and 2 of the MCNet paper, for these data."""

import pandas as pd

from mcnet.study.labels import visit_slot

GROUP_ORDER = ["CN", "sMCI", "pMCI", "censored", "AD"]
SHOWN_PLACES = 10
MODALITY_NAMES = {"T1w": "MRI", "pet": "PET", "bold": "fMRI"}


def people_by_group(people: pd.DataFrame, clinical: pd.DataFrame) -> pd.DataFrame:
    """Count the people in each group, with their age, sex and MMSE at baseline where known."""
    first = clinical[pd.to_numeric(clinical["months"]) == 0].drop_duplicates("participant_id")
    table = people[["participant_id", "group"]].merge(first, how="left")
    rows = {}
    for group, members in table.groupby("group"):
        row: dict[str, object] = {"people": len(members)}
        if "sex" in table and table["sex"].astype(str).str.match("(?i)[fm]").any():
            letters = members["sex"].astype(str).str[0].str.upper()
            row["female / male"] = f"{(letters == 'F').sum()} / {(letters == 'M').sum()}"
        for name in (name for name in ("age", "MMSE") if name in members):
            values = pd.to_numeric(members[name], errors="coerce")
            row[name] = f"{values.mean():.1f} ± {values.std():.1f}".replace(" ± nan", "").replace(
                "nan", ""
            )
        rows[group] = row
    order = sorted(rows, key=lambda name: GROUP_ORDER.index(name) if name in GROUP_ORDER else 99)
    return pd.DataFrame([{"group": group} | rows[group] for group in order])


def scans_by_visit(
    scans: pd.DataFrame, clinical: pd.DataFrame, schedule: list[float], tolerance: float
) -> pd.DataFrame:
    """Count the `scans` that stand for each scheduled visit, by modality."""
    names = [f"month {months:g}" for months in schedule] + ["other"]

    def name(months: float) -> str:
        slot = visit_slot(months, schedule, tolerance)
        return names[-1 if slot is None else slot]

    timed = scans.merge(clinical[["participant_id", "session_id", "months"]], how="left")
    visits = pd.to_numeric(timed["months"]).map(name)
    counts = pd.crosstab(timed["modality"].map(MODALITY_NAMES), visits)
    return counts.reindex(columns=names, fill_value=0).rename_axis(columns=None).reset_index()


def unused_by_reason(unused: pd.DataFrame) -> pd.DataFrame:
    """Summarise what had no effect in the user's tables, a row for each table and reason."""
    rows = []
    for (table, reason), own in unused.groupby(["table", "reason"], sort=False):
        places = "; ".join(own["place"][:SHOWN_PLACES]) + " …" * (len(own) > SHOWN_PLACES)
        rows.append({"table": table, "how many": len(own), "why": reason, "where": places})
    return pd.DataFrame(rows)


def describe_division(regions: list[str], divided: list[str]) -> str:
    """Say which MRI measures are divided by intracranial volume."""
    others = [name for name in regions if name not in divided]
    if not divided or not others:
        return f"{'All' if divided else 'No'} MRI measures are divided by intracranial volume."
    return (
        f"{len(divided)} of {len(regions)} MRI measures are volumes, and are divided by "
        f"intracranial volume: {', '.join(divided)}."
    )


def why_not_used(people: pd.DataFrame, runs: pd.DataFrame, scans: pd.DataFrame) -> pd.DataFrame:
    """List the people and runs that the models do without, and the scans that reach no table."""
    left = people[~people["group"].isin(GROUP_ORDER)]
    failed = scans[scans["status"] == "failed"]
    # Without the names and figures, like causes fall together.
    causes = failed["reason"].astype(str).str.replace(r" \(.*?\)", "", regex=True)
    causes = causes.str.replace(r"\S+\.nii\S*|(?<=: ).* (?=was chosen)", "a file ", regex=True)
    rows = []
    idle = runs[runs["label"].isna()]
    for what, names, reasons in (
        ("people, by MCNet", left, left["group"]),
        ("runs, by the Full-BiLSTM", idle, idle["group"]),
        ("scans", failed, causes),
    ):
        for reason, own in names["participant_id"].groupby(reasons):
            some = ", ".join(own.unique()[:5]) + (" …" if own.nunique() > 5 else "")
            rows.append({"what": what, "how many": len(own), "why": reason, "who": some})
    return pd.DataFrame(rows)
