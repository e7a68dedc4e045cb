"""The prediction tasks, as the workflow and the report know them. `learning.tasks` runs them."""

from dataclasses import dataclass, field
from typing import Any, Literal

from mcnet import paths


@dataclass(frozen=True)
class TaskSpec:
    """A task's names, and what it depends on. Settings are named as for `Settings.pick`."""

    name: str  # of its main model, its target, and its section of the settings
    title: str
    question: str  # what its probability is of; it is filled in from the model's settings
    modality: Literal["T1w", "bold"] | None  # the scans without which it has nobody
    tables: dict[str, str]  # the parts of the feature folder that it reads
    settings: tuple[str, ...]  # those that shape the model, so that no others retrain it
    reading: tuple[str, ...]  # those that it needs besides, to read new people as it read these
    preprocessing: tuple[str, ...]  # those that decide its features' values
    for_new_people: dict[str, Any] = field(default_factory=dict)  # overrides for a prediction
    page: str = "prediction.html"  # the template of a prediction's page
    uses_gpu: bool = True


DIAGNOSES = ("study.diagnosis_names", "bilstm.groups")
CONVERSION = TaskSpec(
    name="mcnet",
    title="MCNet",
    question="Probability of conversion from MCI to dementia within "
    "{study[horizon_months]:g} months",
    modality="T1w",
    tables={"mri": paths.MRI, "pet": paths.PET, "clinical": paths.CLINICAL},
    settings=(
        *("seed", "mcnet", "study.visit_months", "study.visit_tolerance_months"),
        *("study.horizon_months", "study.horizon_tolerance_months"),
    ),
    reading=DIAGNOSES,
    preprocessing=("brain_extraction", "t1", "pet"),
    for_new_people={
        "study": {"baseline_only": True, "needs_diagnoses": False},
        "mcnet": {"outside_sites": [], "min_visits": 1},
    },
)
DETECTION = TaskSpec(
    name="bilstm",
    title="Full-BiLSTM",
    question="Probability of {bilstm[groups][1]} rather than {bilstm[groups][0]}",
    modality="bold",
    tables={
        "runs": paths.RUNS,
        "timeseries": paths.TIMESERIES,
        "dfc": paths.DFC,
        "clinical": paths.CLINICAL,
    },
    settings=("seed", "bilstm"),
    reading=(*DIAGNOSES, "dfc"),
    preprocessing=("fmri",),
    for_new_people={"study": {"baseline_only": False}},
)
RISK = TaskSpec(
    name="risk",
    title="Risk over time",
    question="Risk of dementia after the last visit",
    modality=None,
    tables={
        "mri": paths.MRI,
        "volumes": paths.VOLUMES,
        "pet": paths.PET,
        "clinical": paths.CLINICAL,
    },
    settings=("seed", "risk", "mcnet.site_column", "mcnet.outside_sites"),
    reading=(*DIAGNOSES, "study.diagnosis_tolerance_days"),
    preprocessing=CONVERSION.preprocessing,
    for_new_people={"study": {"needs_diagnoses": False}, "mcnet": {"outside_sites": []}},
    page="risk_prediction.html",
    uses_gpu=False,
)
COMPARED = {spec.name: spec for spec in (CONVERSION, DETECTION)}  # with their papers' methods
TASK_SPECS = COMPARED | {RISK.name: RISK}
