"""What each setting may be. The defaults and their meanings stand in config.yaml alone."""

import difflib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic import NonNegativeFloat as NotNegative
from pydantic import PositiveFloat as Positive
from pydantic import PositiveInt as Count

from mcnet.errors import InputError
from mcnet.paths import PIPELINE

PATH_SETTINGS = ("input", "output", "clinical", "hd_bet_weights")

PREPROCESSING = ("brain_extraction", "t1", "pet", "fmri")  # what decides a feature's value

Share = Annotated[float, Field(ge=0, lt=1)]
Rounds = Annotated[int, Field(ge=3, le=100)]  # one subset to test, one to validate, one to train


class Section(BaseModel):
    """A group of settings that refuses unknown names."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """Copy the section with `changes`, which are checked as a user's would be."""
        return self.model_validate(self.model_dump() | dict(changes))


def _require(condition: bool, demand: str) -> None:
    if not condition:
        raise ValueError(demand)


class StudySettings(Section):
    """The visits, the horizon, and which scans and columns count."""

    visit_months: Annotated[list[NotNegative], Field(min_length=2, max_length=50)]
    visit_tolerance_months: NotNegative
    horizon_months: Positive
    horizon_tolerance_months: NotNegative
    diagnosis_tolerance_days: NotNegative | None
    t1_tolerance_days: NotNegative
    diagnosis_names: dict[str, str | None]
    exclude: list[str]
    extra_regions: list[str]
    modalities: Annotated[list[Literal["T1w", "pet", "bold"]], Field(min_length=1)]
    baseline_only: bool
    without_scans: bool
    needs_diagnoses: bool

    @model_validator(mode="after")
    def _check(self) -> Self:
        months = self.visit_months
        _require(months[0] == 0 and months == sorted(set(months)), "visit_months must rise from 0")
        return self


class T1Settings(Section):
    """How T1 scans are measured."""

    longitudinal: bool
    voxel_mm: Annotated[float, Field(ge=0.7, le=2)]
    warp_mm: Annotated[float, Field(ge=1, le=4)]


class PetSettings(Section):
    """How PET scans are measured."""

    window_minutes: tuple[NotNegative, Positive]
    reference: Literal["cerebellum", "global", "none"]
    grey_matter_only: bool
    smooth_to_fwhm_mm: Annotated[float, Field(gt=0, le=30)] | None
    scanner_fwhm_mm: NotNegative
    level: Literal["raw", "dynamic", "averaged", "standardised", "6mm", "8mm"] | None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require(self.window_minutes[0] < self.window_minutes[1], "window_minutes must rise")
        return self


class FmriSettings(Section):
    """How fMRI runs are cleaned and judged."""

    task: str
    band_hz: tuple[NotNegative, Positive]
    motion_terms: int
    max_mean_fd_mm: Positive
    max_moving_share: Annotated[float, Field(gt=0, le=1)]
    min_seconds: NotNegative

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require(self.motion_terms in (6, 12, 24), "motion_terms must be 6, 12 or 24")
        return self


class DfcSettings(Section):
    """The windows of dynamic functional connectivity."""

    window_s: Annotated[float, Field(ge=20)]
    stride_s: Annotated[float, Field(ge=0.5)]
    tapered: bool


class TrainingSettings(Section):
    """The settings that every network has."""

    rounds: Rounds
    hidden: Annotated[int, Field(ge=1, le=4096)]
    layers: Annotated[int, Field(ge=1, le=16)]
    dropout: Share
    learning_rate: Positive
    weight_decay: NotNegative
    batch_size: Count
    patience: Count


class McnetSettings(TrainingSettings):
    """MCNet, and the networks that it is compared with."""

    covariates: list[str]
    site_column: str
    outside_sites: list[str]
    min_visits: Count
    modality_heads: Count
    visit_heads: Count
    attention: bool
    imputation: Literal["multi-view", "forward", "linear", "none"]
    input_dropout: Share
    visit_task_weight: NotNegative
    ordinal_weight: NotNegative
    estimation_weight: NotNegative
    adversarial_weight: NotNegative
    prediction_weight: Positive
    focal_weight: Annotated[float, Field(gt=0, lt=1)]
    focal_gamma: NotNegative
    epochs: tuple[Count, Count, Count]

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require(self.hidden % self.modality_heads == 0, "modality_heads must divide hidden")
        _require(2 * self.hidden % self.visit_heads == 0, "visit_heads must divide twice hidden")
        return self


class BilstmSettings(TrainingSettings):
    """The Full-BiLSTM."""

    groups: tuple[str, str]
    static: bool
    bidirectional: bool
    all_steps: bool
    augment: bool
    crop_windows: Count
    l1: NotNegative
    epochs: Count

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require(self.groups[0].casefold() != self.groups[1].casefold(), "groups must differ")
        return self


class RiskSettings(Section):
    """The model of risk over time."""

    scores: Annotated[list[str], Field(max_length=50)] | None
    at_risk: Annotated[list[Literal["CN", "MCI"]], Field(min_length=1)] | None
    thresholds: Annotated[list[Annotated[float, Field(gt=0, lt=1)]], Field(max_length=20)]
    rounds: Rounds


class CompareSettings(Section):
    """The methods that the target `compare` runs."""

    mcnet: list[str]
    bilstm: list[str]
    trials: Annotated[int, Field(ge=0, le=1000)]


class Settings(Section):
    """Every setting, checked."""

    input: str | None
    output: str
    clinical: str | None
    brain_extraction: Literal["hd-bet", "deepbet"]
    hd_bet_weights: str | None
    device: Literal["auto", "cpu", "cuda"]
    seed: Annotated[int, Field(ge=0, lt=2**31)]
    study: StudySettings
    t1: T1Settings
    pet: PetSettings
    fmri: FmriSettings
    dfc: DfcSettings
    mcnet: McnetSettings
    bilstm: BilstmSettings
    risk: RiskSettings
    compare: CompareSettings

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require(
            self.high_pass_hz < self.fmri.band_hz[1],
            "fmri.band_hz must end above both its start and 1 / dfc.window_s",
        )
        return self

    def pick(self, names: Iterable[str]) -> dict[str, Any]:
        """Give the settings `names`, such as `seed` or `t1.voxel_mm`, nested as in config.yaml."""
        values = self.model_dump(mode="json")
        picked: dict[str, Any] = {}
        for section, dot, key in (name.partition(".") for name in names):
            picked = merged(
                picked, {section: {key: values[section][key]} if dot else values[section]}
            )
        return picked

    @property
    def shortest_run_s(self) -> float:
        """The length below which an fMRI run fails."""
        return max(self.fmri.min_seconds, self.dfc.window_s)

    @property
    def high_pass_hz(self) -> float:
        """The low edge of the fMRI filter.

        Anything slower than a window would show as a spurious change in connectivity.
        """
        return max(self.fmri.band_hz[0], 1 / self.dfc.window_s)


def load_settings(
    overrides: Mapping[str, Any] | None = None, cwd: Path | None = None, demo: bool = False
) -> Settings:
    """Read config.yaml with `overrides` on top, check it, and make its paths absolute.

    With `demo`, the demo's settings lie between the two if there is no input.
    """
    values = _read_yaml(PIPELINE / "config.yaml")
    if demo and merged(values, overrides or {}).get("input") is None:
        values = merged(values, _read_yaml(PIPELINE / "workflow" / "demo.yaml"))
    try:
        settings = Settings.model_validate(merged(values, overrides or {}))
    except ValidationError as error:
        raise InputError("\n".join(_explain(fault) for fault in error.errors())) from None
    for name in PATH_SETTINGS:
        if (path := getattr(settings, name)) is not None:
            setattr(settings, name, str(((cwd or Path()) / Path(path).expanduser()).resolve()))
    return settings


def declared_settings(values: Mapping[str, Any]) -> Settings:
    """Make settings that hold only `values`, from `Settings.pick`. Reading another one fails."""

    def keep(section: Section, names: Mapping[str, Any]) -> None:
        for name, value in list(vars(section).items()):
            if name not in names:
                del vars(section)[name]
            elif isinstance(value, Section):
                keep(value, names[name])

    keep(settings := load_settings(values), values)
    return settings


def read_overrides(file: Path | None, pairs: list[str]) -> dict[str, Any]:
    """Read a --configfile and the KEY=VALUE pairs of --config, as Snakemake would join them."""
    overrides = _read_yaml(file) if file else {}
    for pair in pairs:
        key, _, text = for_snakemake(pair).partition("=")
        try:
            overrides = merged(overrides, {key: yaml.load(text, yaml.BaseLoader)})
        except yaml.YAMLError:
            raise InputError(f"The setting {pair} cannot be read. Check its brackets.") from None
    return overrides


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(path.read_bytes()) or {})
    except (OSError, ValueError, TypeError, yaml.YAMLError) as error:
        raise InputError(f"{path} is no YAML file of settings; correct it:\n{error}") from None


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Lay `overrides` over `base`, section by section."""
    result = dict(base)
    for key, value in overrides.items():
        if isinstance(value, Mapping):
            value = merged(base[key] if isinstance(base.get(key), Mapping) else {}, value)
        # --config hands YAML's null over as text.
        result[key] = None if value in ("null", "None") else value
    return result


def _explain(fault: Any) -> str:
    name = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        known = list(Settings.model_fields)
        for section, field in Settings.model_fields.items():
            known += [f"{section}.{key}" for key in getattr(field.annotation, "model_fields", ())]
        misplaced = [each for each in known if each.split(".")[-1] == fault["loc"][-1]]
        nearest = misplaced or difflib.get_close_matches(name, known, n=1, cutoff=0)
        return f"There is no setting '{name}'. Did you mean '{nearest[0]}'? See config.yaml."
    if fault["type"] == "value_error":
        return f"Wrong {name or 'combination of'} settings: {fault['ctx']['error']}."
    if fault["type"] == "missing":
        return f"The setting '{name}' is missing. Put it back into config.yaml."
    return f"The setting '{name}' is {fault['input']!r}. {fault['msg']}."


def for_snakemake(setting: str) -> str:
    """Spell a KEY=VALUE pair for Snakemake's --config.

    Snakemake reads a value as YAML, once it has stripped its quotes, and takes no dotted key.
    """
    key, _, value = setting.partition("=")
    if key in PATH_SETTINGS:
        return f"{key}= {json.dumps(value, ensure_ascii=False)} "
    section, dot, name = key.partition(".")
    return f"{section}={{{name}: {value}}}" if dot else setting
