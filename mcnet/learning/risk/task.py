"""When will someone become demented, given all their visits so far: the task `risk`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch

from mcnet.catalogue.tasks import RISK
from mcnet.features.tables import FeatureTables
from mcnet.learning.evaluation.folds import Design
from mcnet.learning.evaluation.metrics import CROSS_VALIDATION
from mcnet.learning.evaluation.splits import MIN_FOLDS, Split, fold_numbers, make_splits
from mcnet.learning.risk.held_out import predict_held_out
from mcnet.learning.risk.histories import IMAGING, Histories, build_histories
from mcnet.learning.risk.horizons import supported_horizons
from mcnet.learning.risk.metrics import score_risks
from mcnet.learning.risk.norms import Norms
from mcnet.learning.risk.prediction import known_scans, predict_risk, unpack
from mcnet.learning.risk.predictor import Predictor
from mcnet.learning.risk.state import to_state
from mcnet.learning.store import StoredModel
from mcnet.learning.tasks.base import Fold, Tables, Task
from mcnet.learning.tasks.cohort import KEY
from mcnet.settings import Settings

LEAVING_SITES_OUT = "leave-site-out"
MAX_SITE_FOLDS = 10  # more sites are left out several at a time
NORM_FOLDS = 10
GROUPS = CONVERTED, CENSORED, ONCE, NEVER = "converted", "censored", "no follow-up", "not at risk"


class Risk(Task[Histories]):
    """Predict the time to dementia from any visit at risk."""

    spec = RISK

    def read(self, tables: FeatureTables, settings: Settings) -> Design[Histories]:
        """Read all visits, keep `mcnet.outside_sites` apart, and deal the others by name alone."""
        views = {name: tables.table(name) for name in IMAGING}
        data = build_histories(views, tables.table("clinical"), settings)
        sites, apart, outside = (
            data.people["site"].str.casefold(),
            np.zeros(len(data.people), bool),
            {},
        )
        for site in settings.mcnet.outside_sites:
            there = sites.isin([site.casefold()]).groupby(data.person).transform("any").to_numpy()
            outside[site], apart = data.take(np.flatnonzero(there)), apart | there
        inside = data.take(np.flatnonzero(~apart))
        people = inside.people[["participant_id"]].assign(label=_groups(inside).map(_LABELS))
        splits = make_splits(people, settings.risk.rounds, settings.seed)
        return Design(data, inside, outside, [] if _lack(inside) else splits)

    def people(self, design: Design[Histories]) -> pd.DataFrame:
        """Give each person's group, first site, and number of visits."""
        data = design.everyone
        visits = data.people.assign(group=_groups(data)).groupby("participant_id", as_index=False)
        return visits.agg(
            group=("group", "first"),
            site=("site", "first"),
            visits=("months", "size"),
            visits_at_risk=("at_risk", "sum"),
        )

    def fit_fold(
        self, design: Design[Histories], number: int, settings: Settings, device: torch.device
    ) -> Fold:
        """Train the fold's model and a clinical one, and leave out its share of the sites."""
        data, split = design.inside, design.splits[number]
        training, horizons = _all_but(data, split.test), supported_horizons(data)
        models = {"": Predictor.fit(training)}
        if len(data.views) > 1:
            models["clinical_"] = Predictor.fit(training.without_imaging())
        tests = {CROSS_VALIDATION: data.take(split.test)}
        tests |= {f"site {site}": own for site, own in design.outside.items()}
        parts = [
            predict_held_out(models, training, own, horizons).assign(test_set=n)
            for n, own in tests.items()
        ]
        for split in _site_splits(data)[number :: len(design.splits)]:
            model = {"": Predictor.fit(rest := _all_but(data, split.test))}
            parts.append(predict_held_out(model, rest, data.take(split.test), horizons))
            parts[-1]["test_set"] = LEAVING_SITES_OUT
        table = pd.concat(parts).assign(round=number)
        return Fold(to_state(models[""]), {"predictions": table})

    def join(
        self, design: Design[Histories], of_folds: Callable[[str], pd.DataFrame], settings: Settings
    ) -> Tables:
        """Make the predictions, their metrics, and every scan's centiles."""
        tables = {"centiles": _centiles(design, settings)} if design.everyone.reading.normed else {}
        if not design.splits:
            return tables
        rows = of_folds("predictions").astype({"sex": "string"})
        outside = rows["test_set"].str.startswith("site ")
        visit = [rows[name] for name in ("test_set", "participant_id", "visit")]
        risks = (
            rows.filter(regex="risk_|score_").groupby(visit).transform("mean")
        )  # over the ensemble
        rows = rows.assign(**risks, round=rows["round"].mask(outside))
        rows = rows.drop_duplicates(["test_set", "participant_id", "visit"])
        rows = rows.sort_values(["test_set", "participant_id", "visit"], ignore_index=True)
        horizons = supported_horizons(design.inside)
        metrics = score_risks(rows, horizons, settings.risk.thresholds, settings.seed)
        rows["demented_years"] = rows["demented_years"].replace(np.inf, np.nan)
        return tables | {"predictions": rows, "metrics": metrics}

    def stored_facts(self, design: Design[Histories], tables: FeatureTables) -> dict[str, Any]:
        """Note how the tables were read, the horizons, the norms, and the scans learnt from."""
        data, reading = design.inside, design.inside.reading
        norms = Norms.fit(data)
        if not design.splits and not np.isfinite(norms.mean).any():
            return {}
        people = data.people.assign(group=_groups(data)).drop_duplicates("participant_id")
        return {
            "divided_by_icv": reading.divided,
            "covariate_coding": reading.coding,
            "training_scans": sorted(set(known_scans(data)) - {""}),
            "sample_size": people["group"].value_counts().to_dict()
            | {"people": len(people), "visits": len(data.people)}
            | {"visits learnt from": int(data.usable.sum())}
            | {"controls": int(norms.controls.max(initial=0))},
            "shared": to_state(norms),
            "particulars": {"at_risk": reading.at_risk, "sites": reading.sites}
            | {"normed": reading.normed, "horizons": supported_horizons(data)},
        }

    def check(self, model: StoredModel, settings: Settings) -> None:
        """Make sure that the description and the weights fit together."""
        reading, norms, predictors = unpack(model)
        shapes = [(norms.offsets, reading.normed)]
        for own in (predictor.features for predictor in predictors):
            shapes += [(view.offsets, reading.regions[name]) for name, view in own.imaging.items()]
            shapes += [
                (np.tile(own.scores.mean, (len(norms.offsets), 1)), reading.regions["scores"])
            ]
        if any(array.shape != (len(reading.sites) + 1, len(names)) for array, names in shapes):
            raise ValueError("its sites or measures are not those of its weights")

    def predict(
        self, model: StoredModel, tables: FeatureTables, settings: Settings
    ) -> pd.DataFrame:
        """Predict each person from their last visit."""
        return predict_risk(model, tables, settings)

    def trained_on(self, people: pd.DataFrame, settings: Settings) -> pd.Series:
        """Pick everyone but the outside sites."""
        outside = [site.casefold() for site in settings.mcnet.outside_sites]
        return ~people["site"].astype(str).str.casefold().isin(outside)

    def why_untrained(self, design: Design[Histories], settings: Settings) -> str:
        """Explain why there are no folds."""
        data = design.inside
        counts = _groups(data)[~data.people["participant_id"].duplicated()].value_counts()
        if min(counts.get(name, 0) for name in _LABELS) >= MIN_FOLDS:
            return _lack(data)
        return (
            f"Training needs at least {MIN_FOLDS} people who went from "
            f"{' or '.join(data.reading.at_risk)} to dementia, and {MIN_FOLDS} who were followed "
            f"and did not; there are {counts.get(CONVERTED, 0)} and {counts.get(CENSORED, 0)}."
        )


_LABELS = {CENSORED: 0.0, CONVERTED: 1.0}


def _groups(data: Histories) -> pd.Series:
    """Give each visit its person's group."""
    visits = data.people.assign(usable=data.usable)
    visits["converts"] = visits["usable"] & np.isfinite(visits["demented_years"])
    ever = visits[["converts", "usable", "at_risk"]].groupby(data.person).transform("any")
    return pd.Series(np.select(list(ever.to_numpy(bool).T), GROUPS[:-1], NEVER), dtype=object)


def _lack(data: Histories) -> str:
    """Say what forbids training, if anything, however many people there are."""
    if not any(data.regions.values()):
        return "The study has neither scans nor scores. Name columns in the setting risk.scores."
    return "" if supported_horizons(data) else "Too few people were followed for a year."


def _all_but(data: Histories, rows: np.ndarray) -> Histories:
    return data.take(np.setdiff1d(np.arange(len(data.people)), rows))


def _site_splits(data: Histories) -> list[Split]:
    """Leave out each site, with all who were ever there first, if enough remain to train on."""
    first = pd.Series(data.site).where(data.site >= 0).groupby(data.person).transform("first")
    fold, groups = first.rank(method="dense") % MAX_SITE_FOLDS, _groups(data)
    splits = []
    for number in np.unique(fold.dropna()):
        rest = data.people["participant_id"][fold != number].groupby(groups).nunique()
        if first.nunique() > 1 and min(rest.get(name, 0) for name in _LABELS) >= MIN_FOLDS:
            splits.append(Split(*map(np.flatnonzero, (fold != number, [], fold == number))))
    return splits


def _centiles(design: Design[Histories], settings: Settings) -> pd.DataFrame:
    """Give each scan its centiles by norms that never saw its person."""
    data = design.inside
    fold = fold_numbers(data.people["participant_id"], NORM_FOLDS, settings.seed)
    parts = [(data.take(np.flatnonzero(fold == n)), fold != n) for n in range(NORM_FOLDS)]
    parts += [(own, fold >= 0) for own in design.outside.values()]
    tables = []
    for own, rest in parts:
        centiles = Norms.fit(data.take(np.flatnonzero(rest))).centiles(own)
        tables.append(
            own.people[[*KEY, "diagnosis"]].join(centiles)[own.volumes.notna().any(axis=1)]
        )
    return pd.concat(tables).sort_values("participant_id", kind="stable")
