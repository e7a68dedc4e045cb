"""Who will convert from MCI to dementia: MCNet's task."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from mcnet.catalogue.tasks import CONVERSION
from mcnet.features.tables import FeatureTables
from mcnet.learning.classical import Classical, baseline_measures, logistic
from mcnet.learning.evaluation.folds import Design
from mcnet.learning.evaluation.metrics import score_imputation
from mcnet.learning.fitting import Method
from mcnet.learning.store import StoredModel, scan_digests
from mcnet.learning.tasks import insight
from mcnet.learning.tasks.base import Tables
from mcnet.learning.tasks.classification import Classification
from mcnet.learning.tasks.cohort import ANCHOR, TRAINABLE, Cohort, build_cohort
from mcnet.learning.tasks.conversion_network import ConversionNetwork
from mcnet.learning.tasks.conversion_prediction import predict_conversion
from mcnet.settings import Settings


class Conversion(Classification[Cohort]):
    """Predict conversion within the horizon, from a baseline's MRI, PET and covariates."""

    spec = CONVERSION

    def read(self, tables: FeatureTables, settings: Settings) -> Design[Cohort]:
        """Read the cohort, and keep `mcnet.outside_sites` apart."""
        views, own = {name: tables.table(name) for name in insight.MODALITIES}, settings.mcnet
        cohort = build_cohort(views, tables.table("clinical"), settings)
        return Design.of(cohort, own.rounds, settings.seed, own.outside_sites)

    def build(self, data: Cohort, settings: Settings) -> ConversionNetwork:
        """Build an untrained MCNet."""
        return ConversionNetwork(data, settings.mcnet)

    def linear(self) -> Classical[Cohort]:
        """Build a logistic regression on the baseline's measures."""
        return logistic(baseline_measures)

    def class_names(self, settings: Settings) -> tuple[str, str]:
        """Name the stable and the progressing."""
        return "sMCI", "pMCI"

    def nobody(self, model: StoredModel, settings: Settings) -> Cohort:
        """Make an empty cohort with the model's regions, visits and covariates."""
        months, people = settings.study.visit_months, pd.DataFrame({"group": [], "label": []})
        views = {n: np.zeros((0, len(months), len(x))) for n, x in model.regions.items()}
        covariates = np.zeros((0, len(settings.mcnet.covariates)))
        return Cohort(people, views, covariates, np.zeros((0, len(months))), model.regions, months)

    def predict(
        self, model: StoredModel, tables: FeatureTables, settings: Settings
    ) -> pd.DataFrame:
        """Predict each person from their baseline."""
        return predict_conversion(model, tables, settings)

    def trained_on(self, people: pd.DataFrame, settings: Settings) -> pd.Series:
        """Pick those with a known course, but for the outside sites."""
        return people["group"].isin(TRAINABLE) & ~people["site"].isin(settings.mcnet.outside_sites)

    def insights(self, method: Method[Cohort], test: Cohort, in_full: bool) -> Tables:
        """Give a network's errors of imputation and, in full, its gradients and courses."""
        if not isinstance(method, ConversionNetwork):
            return {}
        errors = insight.imputation_errors(method, test)
        tables = {"errors": pd.concat(errors)} if errors else {}
        if in_full:
            tables["gradients"] = insight.region_gradients(method, test)
            tables |= {f"imputed_{n}": x for n, x in insight.trajectories(method, test).items()}
        return tables

    def join_insights(self, of_folds: Callable[[str], pd.DataFrame], seed: int) -> Tables:
        """Score the imputation, rank the regions, and join the imputed courses."""
        courses = (f"imputed_{name}" for name in insight.MODALITIES)
        return {
            "metrics": score_imputation(of_folds("errors"), seed),
            "importance": insight.rank_regions(of_folds("gradients")),
        } | {name: of_folds(name).sort_values(["participant_id", "months"]) for name in courses}

    def subsets(self, data: Cohort) -> dict[str, pd.Series]:
        """Pick those with a baseline PET, as the paper does."""
        return {"with PET": data.people.query("has_pet")["participant_id"]}

    def stored_facts(self, design: Design[Cohort], tables: FeatureTables) -> dict[str, Any]:
        """Note how the measures and covariates were read, and which scans were learnt from."""
        if not (facts := super().stored_facts(design, tables)):
            return {}
        data, mri = design.inside, tables.table(ANCHOR)
        own = mri.loc[
            mri["participant_id"].isin(data.people["participant_id"]), data.regions[ANCHOR]
        ]
        facts |= {"divided_by_icv": data.divided, "covariate_coding": data.coding}
        return facts | {"training_scans": sorted(scan_digests(own))}
