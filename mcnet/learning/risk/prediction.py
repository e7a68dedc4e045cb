"""A trained risk model applied to new people, with all that qualifies the result."""

import numpy as np
import pandas as pd

from mcnet.errors import InputError
from mcnet.features.tables import FeatureTables, by_name
from mcnet.learning.ensemble import FAR_IN_ONE, FAR_OVERALL, TRAINED_ON
from mcnet.learning.risk.histories import ICV, IMAGING, Histories, Reading, build_histories
from mcnet.learning.risk.horizons import HORIZONS_YEARS, as_risks
from mcnet.learning.risk.norms import Norms
from mcnet.learning.risk.predictor import Predictor
from mcnet.learning.risk.state import from_state
from mcnet.learning.risk.views import Standard
from mcnet.learning.store import StoredModel, scan_digests
from mcnet.learning.tasks.cohort import KEY
from mcnet.learning.tasks.conversion_prediction import (
    MIN_REGIONS_TO_KNOW_A_SCAN,
    MIN_SHARE_OF_REGIONS,
    OUT_OF_RANGE,
)
from mcnet.settings import Settings

TITLES = {"mri": "MRI", "volumes": "volumes", "pet": "PET"}
ONE_VISIT = 1  # month: a scan and a test this near are not a visit and the one before
NO_CENTILES = (
    "No centiles: they need sex, intracranial volume, an age like the controls', and the units of "
    "the training study. "
)
ONLY_NORMS = "No prediction: the model's study had too few outcomes, so it has only norms. "


def unpack(model: StoredModel) -> tuple[Reading, Norms, list[Predictor]]:
    """Rebuild the parts of a stored model."""
    own = (model.particulars[name] for name in ("at_risk", "sites", "normed"))
    reading = Reading(model.regions, model.divided_by_icv, model.covariate_coding, *own)
    return (
        reading,
        from_state(Norms, model.shared),
        [from_state(Predictor, x) for x in model.states],
    )


def known_scans(data: Histories) -> pd.Series:
    """Digest each visit's MRI measures, if there are enough to know a scan by; else give ""."""
    mri = pd.DataFrame(data.views.get("mri", np.empty((len(data.people), 0))))
    mri = mri[mri.count(axis=1) >= MIN_REGIONS_TO_KNOW_A_SCAN]
    return pd.Series(scan_digests(mri), mri.index, object).reindex(data.people.index, fill_value="")


def predict_risk(model: StoredModel, tables: FeatureTables, settings: Settings) -> pd.DataFrame:
    """Predict each person in `tables` from their last visit, and from the one before it."""
    reading, norms, predictors = unpack(model)
    views = {name: _like_the_model(tables, name, reading) for name in IMAGING}
    data = build_histories(views, clinical := tables.table("clinical"), settings, reading)
    if (visits := data.people).empty:
        raise InputError(f"{tables.origin} has no visit with a time. Give each a date or months.")
    person = visits["participant_id"]
    is_earlier = visits["months"].groupby(person).transform("last") - visits["months"] > ONE_VISIT
    last, before = (
        x.drop_duplicates(keep="last").index.to_numpy() for x in (person, person[is_earlier])
    )
    horizons = model.particulars["horizons"]

    def risks_at(rows: np.ndarray, prefix: str) -> pd.DataFrame:
        table = visits.loc[rows, ["as_of_months"]].add_prefix(prefix).reset_index(drop=True)
        if predictors:
            each = [
                as_risks(x.log_odds(data, rows), horizons, f"{prefix}risk_") for x in predictors
            ]
            table = table.join(sum(each) / len(each))
        columns = [f"{prefix}risk_{name}" for name in HORIZONS_YEARS]
        return table.reindex(columns=[table.columns[0], *columns]).set_axis(person[rows])

    table = risks_at(last, "").join(risks_at(before, "previous_"))
    table["visits"], table["inputs"] = person.value_counts(), _listed(given := _given(data))
    table = table.join(_latest_centiles(data, norms)).join(norms.changes(data))
    faults, warnings = _judge(data, predictors[0]) if predictors else ("", "")
    faults = pd.Series(faults, table.index)
    table.loc[faults != "", table.columns.str.endswith(("_centile", "_per_year"))] = np.nan
    now = visits.loc[last].set_index("participant_id")
    faults[now["diagnosis"] == "AD"] += "No prediction: they have had a diagnosis of dementia. "
    faults[table["inputs"] == ""] += "No prediction: they have nothing that the model reads. "
    table.loc[faults != "", table.columns.str.contains("risk_")] = np.nan

    warnings = faults + warnings + _doubts(data, now, given) + ONLY_NORMS * (not predictors)
    warnings[known_scans(data).isin(model.training_scans).groupby(person).any()] += (
        f"{TRAINED_ON}. "
    )
    is_blank = table.filter(regex="_centile$").isna().all(axis=1) & np.isfinite(norms.mean).any()
    warnings[is_blank & (faults == "") & visits["has_t1w"].groupby(person).any()] += NO_CENTILES
    table = table.assign(warning=warnings).reindex(clinical["participant_id"].unique())
    table["warning"] = table["warning"].fillna("")
    untimed = clinical["participant_id"][clinical["months"].isna()].unique()
    table.loc[untimed, "warning"] += "Visits whose time is unknown are not used. "
    return table.astype({"visits": "Int64"}).rename_axis("participant_id").reset_index()


def _like_the_model(tables: FeatureTables, name: str, reading: Reading) -> pd.DataFrame:
    table = tables.table(name)
    regions = reading.regions.get(name, []) if len(table) else []
    where = f"The {TITLES[name]} table in {tables.origin}"
    return by_name(table, [*KEY, *[ICV] * (ICV in table), *regions], where)


def _given(data: Histories) -> pd.DataFrame:
    """Tell which scores and kinds of scan each person has ever had, as (people, names)."""
    given = pd.DataFrame(np.isfinite(data.views["scores"]), columns=data.regions["scores"])
    for name in (name for name in TITLES if name in data.views):
        given[TITLES[name]] = np.isfinite(data.views[name]).any(axis=1)
    return given.groupby(data.people["participant_id"]).any()


def _listed(marks: pd.DataFrame) -> pd.Series:
    names = marks.columns.to_numpy()
    return pd.Series([", ".join(names[row]) for row in marks.to_numpy(bool)], marks.index, object)


def _latest_centiles(data: Histories, norms: Norms) -> pd.DataFrame:
    scanned = data.volumes.notna().any(axis=1)
    centiles = norms.centiles(data).set_axis(data.people["participant_id"])[scanned.to_numpy()]
    return centiles[~centiles.index.duplicated(keep="last")]


def _judge(data: Histories, predictor: Predictor) -> tuple[pd.Series, pd.Series]:
    """Find for each person what forbids a prediction, and what casts doubt on it."""
    person, features = data.people["participant_id"], predictor.features
    standards: dict[str, Standard] = {name: x.standard for name, x in features.imaging.items()}
    faults, warnings = (pd.Series("", person.unique(), object) for _ in range(2))

    def of_people(marks: np.ndarray, name: str) -> pd.Series:
        listed = _listed(pd.DataFrame(marks, columns=data.regions[name]).groupby(person).any())
        return listed.str.replace(r"^((?:[^,]+, ){4}[^,]+),.*", r"\1 and more", regex=True)

    for name, standard in (standards | {"scores": features.scores}).items():
        z = np.abs(standard(values := data.views[name], np.inf))
        is_far, title = z > FAR_IN_ONE, TITLES.get(name, name)
        if name != "scores":
            is_out = is_far & (z * standard.spread > np.log(OUT_OF_RANGE)) & (standard.unit > 0)
            out = of_people(is_out, name)
            faults[out != ""] += (
                f"No prediction: {title} out of range (" + out + "); check the units. "
            )
            share, overall = (
                np.isfinite(values).mean(axis=1),
                pd.DataFrame(z**2).mean(axis=1) ** 0.5,
            )
            is_far |= (overall.to_numpy()[:, None] > FAR_OVERALL) & (z > FAR_OVERALL)
            is_thin = pd.Series((share > 0) & (share < MIN_SHARE_OF_REGIONS)).groupby(person).any()
            warnings[is_thin] += f"Most {title} measures of a visit are missing. "
        far = of_people(is_far, name)
        is_doubtful = (far != "") & (faults == "")
        warnings[is_doubtful] += "Far outside the training data: " + far + "; do not rely on this. "
    return faults, warnings


def _doubts(data: Histories, now: pd.DataFrame, given: pd.DataFrame) -> pd.Series:
    """Tell each person what the model expects and they lack."""
    reading = data.reading
    person, doubts = data.people["participant_id"], pd.Series("", now.index, object)
    is_other = now["diagnosis"].notna() & ~now["diagnosis"].isin([*reading.at_risk, "AD"])
    doubts[is_other] += f"The model is for {' and '.join(reading.at_risk)}, not their diagnosis. "
    lacking = _listed(~given[reading.regions["scores"]])
    doubts[lacking != ""] += "Inferred from the rest: " + lacking + ". "
    doubts[now["diagnosis"].isna()] += f"They are taken to have {' or '.join(reading.at_risk)}. "
    if reading.divided:
        undivided = (data.people["has_t1w"] & data.people[ICV].isna()).groupby(person).any()
        doubts[undivided] += "Volumes without an intracranial volume are not used. "
    if reading.sites:
        has_scans = given.filter(TITLES.values()).any(axis=1)
        is_new = pd.Series(data.site < 0).groupby(person).last() & has_scans
        is_new &= now["site"].notna() | (len(reading.sites) > 1)
        doubts[is_new] += "Their site is unknown to the model, so no offset was taken out. "
    return doubts
