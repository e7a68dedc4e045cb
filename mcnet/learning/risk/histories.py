"""From the feature tables to each person's visits in order, with what became of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mcnet.learning.tasks.cohort import KEY, MIN_SHARE_WITH_ICV
from mcnet.learning.tasks.covariates import read_covariates
from mcnet.settings import Settings
from mcnet.study.labels import SEVERITY
from mcnet.study.sources.covariates import SCORES, is_readable
from mcnet.study.sources.diagnoses import STAGES
from mcnet.study.sources.region_columns import volume_columns
from mcnet.tables.spelling import plain

IMAGING = ("mri", "volumes", "pet")
ICV = "icv_mm3"


@dataclass(frozen=True)
class Reading:
    """How a study's tables were read, so that a trained model reads new people's alike."""

    regions: dict[str, list[str]]  # the measures of each view
    divided: list[str]  # the volumes that are over intracranial volume
    coding: dict[str, str]  # of each score in the user's table
    at_risk: list[str]  # the diagnoses that risk is predicted from
    sites: list[str]  # those that are learnt from
    normed: list[str]  # the volumes that get centiles


@dataclass(frozen=True)
class Histories:
    """Visits in order of person and time, as arrays with NaN for what is missing.

    `people` has a row for each visit. It holds what was known then:

    - `months`, `years` since the person's first visit, and `as_of_months`, which is later than
      `months` if the visit's diagnosis was made afterwards;
    - the latest `diagnosis`, `site`, `age`, `sex` and `icv_mm3`, and whether they are `at_risk`.

    It also holds the outcome, in years from the visit: they were last seen without dementia after
    `free_years`, and first with it after `demented_years`, which is infinite if they never were.
    """

    people: pd.DataFrame
    views: dict[str, np.ndarray]  # each (visits, measures): `scores`, and any of `IMAGING`
    volumes: pd.DataFrame  # (visits, volumes), as they were measured: those that get norms
    reading: Reading

    def take(self, rows: np.ndarray) -> "Histories":
        """Copy these visits."""
        views = {name: view[rows] for name, view in self.views.items()}
        people, volumes = (x.iloc[rows].reset_index(drop=True) for x in (self.people, self.volumes))
        return replace(self, people=people, views=views, volumes=volumes)

    def without_imaging(self) -> "Histories":
        """Keep the scores alone."""
        return replace(self, views={"scores": self.views["scores"]})

    @property
    def usable(self) -> np.ndarray:
        """Which visits are at risk and were followed up, so that they teach the hazard."""
        visits = self.people
        is_followed = (visits["free_years"] > 0) | np.isfinite(visits["demented_years"])
        return (visits["at_risk"] & is_followed).to_numpy()

    @property
    def regions(self) -> dict[str, list[str]]:
        """The measures of each view."""
        return self.reading.regions

    @cached_property
    def site(self) -> np.ndarray:
        """The number of each visit's site among those of the `reading`, or -1."""
        sites = pd.Index([site.casefold() for site in self.reading.sites], dtype="string")
        return sites.get_indexer(self.people["site"].str.casefold())

    @cached_property
    def person(self) -> np.ndarray:
        """The number of each visit's person, from 0."""
        return pd.factorize(self.people["participant_id"])[0]


def build_histories(
    tables: dict[str, pd.DataFrame],
    clinical: pd.DataFrame,
    settings: Settings,
    like: Reading | None = None,
) -> Histories:
    """Arrange `tables` of measures, one for each view, by the timed visits of `clinical`.

    They are read `like` a trained model's, if that is given.
    """
    visits = clinical.astype({"months": float, "diagnosis_months": float}).dropna(subset="months")
    visits = visits.drop_duplicates().sort_values(
        ["participant_id", "months"], kind="stable", ignore_index=True
    )
    scores, names, coding = _scores(visits, settings, like)
    at_visits = {name: _at_visits(table, visits) for name, table in tables.items()}
    at_visits["scores"] = scores

    diagnosis = visits["diagnosis"].map(lambda word: STAGES.get(plain(str(word))))
    has_mci = (diagnosis == "MCI").any()
    stages = like.at_risk if like else settings.risk.at_risk or ["MCI" if has_mci else "CN"]
    people = visits[[*KEY, "months"]].join(_outcomes(visits, diagnosis, stages))
    people = people.join(_facts(visits, at_visits, settings.mcnet.site_column))

    regions = {name: _measures(at_visits[name]) for name in tables} | {"scores": names}
    regions = like.regions if like else regions
    regions = {name: own for name, own in regions.items() if own or name == "scores"}
    structural = pd.concat([at_visits["mri"], at_visits["volumes"]], axis=1)
    people["has_t1w"] = structural.notna().any(axis=1)
    divided = like.divided if like else _to_divide(at_visits, regions, people)
    views = {}
    for name, columns in regions.items():
        at_visits[name] = at_visits[name].reindex(columns=columns)
        views[name] = at_visits[name].to_numpy(float, copy=True)
        if name in ("mri", "volumes"):
            views[name][:, np.isin(columns, divided)] /= people[[ICV]].to_numpy()
    sites = people["site"].dropna().drop_duplicates().sort_values()
    people["site"] = people["site"].str.casefold().map(spelled := {x.casefold(): x for x in sites})
    people["site"] = people["site"].astype("string")
    normed = regions.get("volumes") or volume_columns(at_visits["mri"][regions.get("mri", [])])
    outside = {site.casefold() for site in settings.mcnet.outside_sites}
    inside = [site for key, site in spelled.items() if key not in outside]
    reading = like or Reading(regions, divided, coding, [*stages], inside, normed)
    volumes = at_visits["volumes" if "volumes" in regions else "mri"]
    return Histories(people, views, volumes.reindex(columns=reading.normed), reading)


def _scores(
    visits: pd.DataFrame, settings: Settings, like: Reading | None
) -> tuple[pd.DataFrame, list[str], dict[str, str]]:
    """Read age, sex and the scores as numbers. Also list the scores, and how each was coded."""
    chosen = settings.risk.scores
    spelled = {plain(name): name for name in (*(chosen or ()), *SCORES)}
    names = [*dict.fromkeys(spelled[plain(n)] for n in (SCORES if chosen is None else chosen))]
    columns, text = {plain(name): name for name in visits}, pd.DataFrame(index=visits.index)
    taken = visits["diagnosis_months"].fillna(visits["months"])
    for name in ("age", "sex", *(like.regions["scores"] if like else names)):
        cells = visits.get(columns.get(plain(name)), pd.Series(np.nan, visits.index))
        # Unless the user chose the column, an odd cell is missing, as qc/unused.tsv says.
        is_chosen = chosen is not None and name in names
        readable = [x for x in cells.dropna().unique() if is_chosen or is_readable(name, x)]
        # A second scan of one visit has borrowed its scores, which were taken only once.
        is_repeat = pd.concat([visits["participant_id"], taken, cells], axis=1).duplicated()
        text[name] = cells.where(cells.isin(readable) & ~is_repeat)
    text = text.set_axis(visits["participant_id"])
    values, coding = read_covariates(text, list(text), like.coding if like else None)
    return pd.DataFrame(values, columns=text.columns), [n for n in names if n in coding], coding


def _at_visits(table: pd.DataFrame, visits: pd.DataFrame) -> pd.DataFrame:
    return visits[KEY].astype(object).merge(table, how="left").drop(columns=KEY).astype(float)


def _measures(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name != ICV and table[name].notna().any()]


def _to_divide(
    tables: dict[str, pd.DataFrame], regions: dict[str, list[str]], people: pd.DataFrame
) -> list[str]:
    """List the volumes, if nearly every scan has an intracranial volume. Z-scores are none."""
    if not people[ICV][people["has_t1w"]].notna().mean() >= MIN_SHARE_WITH_ICV:
        return []
    standard = [name for name in regions.get("volumes", []) if tables["volumes"][name].min() >= 0]
    return volume_columns(tables["mri"][regions.get("mri", [])]) + standard


def _facts(visits: pd.DataFrame, tables: dict[str, pd.DataFrame], site: str) -> pd.DataFrame:
    """Carry what does not change forward, never back. The age is the first one, counted on."""
    person, scores = visits["participant_id"], tables["scores"]
    years = (visits["months"] - visits["months"].groupby(person).transform("first")) / 12
    icv = [tables[name].get(ICV, years * np.nan) for name in ("mri", "volumes")]
    born = years - scores["age"]
    facts = pd.DataFrame({ICV: icv[0].fillna(icv[1]), "sex": scores["sex"]})
    facts["born"] = born.where(born.notna().groupby(person).cumsum() == 1)
    facts["site"] = visits.get(site, pd.Series(index=visits.index)).astype("string")
    facts = facts.groupby(person).ffill()
    return facts.assign(years=years, age=years - facts["born"]).drop(columns="born")


def _outcomes(visits: pd.DataFrame, diagnosis: pd.Series, stages: Sequence[str]) -> pd.DataFrame:
    person, months = visits["participant_id"], visits["months"]
    made = visits["diagnosis_months"].fillna(months)
    as_of = np.maximum(months, made).groupby(person).cummax()
    demented = made.where(diagnosis == "AD").groupby(person).transform("min").fillna(np.inf)
    free = made.where(diagnosis.notna() & (made < demented)).groupby(person).transform("max")
    latest = diagnosis.map(SEVERITY).groupby(person).ffill()
    has_been_demented = (diagnosis == "AD").groupby(person).cummax()
    return pd.DataFrame(
        {
            "as_of_months": as_of,
            "diagnosis": latest.mask(has_been_demented, 2).map(dict(enumerate(SEVERITY))),
            "at_risk": diagnosis.isin(stages) & (as_of < demented),
            "free_years": (free - as_of).clip(0).fillna(0) / 12,
            "demented_years": (demented - as_of) / 12,
        }
    )
