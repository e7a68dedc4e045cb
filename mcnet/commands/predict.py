"""A trained model applied to new people: `mcnet predict`, and `mcnet.predict` in Python."""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mcnet import paths
from mcnet.catalogue.atlases import AAL
from mcnet.catalogue.method_version import MEASURING_METHOD, measuring_method
from mcnet.catalogue.tasks import TASK_SPECS
from mcnet.commands.new_people import as_file, as_input
from mcnet.commands.scans import PathLike
from mcnet.errors import InputError
from mcnet.features.clinical import unused_table
from mcnet.features.importing import import_tables
from mcnet.features.tables import FeatureTables
from mcnet.learning.ensemble import TRAINED_ON
from mcnet.learning.store import StoredModel
from mcnet.learning.tasks.registry import TASKS, open_model
from mcnet.orchestration.launcher import as_options, run_or_raise, separate_settings
from mcnet.orchestration.outputs.folders import claim_work_folder
from mcnet.report.page import write_page
from mcnet.settings import load_settings, merged, read_overrides
from mcnet.study.load import check_input, is_tabular, load_study
from mcnet.study.timeline.choice import NOT_BASELINE, OTHER_MODALITY
from mcnet.tables.own import read_own_table, write_table

REGIONAL = ("mri", "pet", "bold")
RESEARCH = "For research only."
SIMULATED = "TRAINED ON SIMULATED DATA: this says nothing about a real person."
NAMESAKE = "Someone of this name was in the training set. "


def predict(
    model: PathLike,
    source: PathLike | pd.DataFrame,
    pet: PathLike | pd.DataFrame | None = None,
    clinical: PathLike | pd.DataFrame | None = None,
    work: PathLike | None = None,
    options: Sequence[str] | None = None,
    cores: int | str = "all",
    **keywords: Any,
) -> pd.DataFrame:
    """Apply the trained `model` to new people, and return a row for each.

    `source` is a feature folder, a dataset of scans, one T1, or a table like mri.tsv (for `risk`,
    also one of scores). `pet` is the
    FDG scan that goes with one T1, or a table like pet.tsv that goes with a table. `clinical` holds
    the model's covariates, if it has any. Scans are measured in `work` (by default a temporary
    folder), on `cores`, and with settings as `keywords`, or else with Snakemake's `options`.
    """
    options = (
        [*(options or ()), *as_options(cores, keywords)] if keywords or options is None else options
    )
    stored = open_model(Path(model))
    task = TASKS[stored.name]
    with tempfile.TemporaryDirectory() as folder:
        scratch, notes = Path(folder), {}
        source = as_input(source, pet, scratch, stored)
        overrides = _overrides(stored, as_file(clinical, scratch / "diagnoses.tsv"), options)
        if task.spec.modality is None and clinical is None:  # the folder's own table
            overrides["study"]["without_scans"] = True
        settings = load_settings(overrides)
        check_input(source)
        if is_tabular(source):
            study = load_study(source, settings)
            provenance = study.provenance
            if study.scans:
                _check_method(stored, Path(model), measuring_method(provenance), source)
            else:  # scores are not preprocessed
                provenance = stored.provenance
            tables = import_tables(study, stored.regions, settings.dfc, scratch)
            unused = unused_table(study)
        else:
            _check_method(stored, Path(model), MEASURING_METHOD, source)
            claim_work_folder(output := Path(work or scratch / "work").absolute())
            _measure(stored, source, output, overrides, options)
            provenance = json.loads((output / paths.PROVENANCE).read_text())
            parts = {name: output / path for name, path in task.spec.tables.items()}
            tables, notes = FeatureTables(parts, str(source)), _qc_notes(output)
            unused = read_own_table(output / paths.UNUSED)
        table = task.predict(stored, tables, settings)
    if task.spec.modality is None:  # every row of theirs counts
        table = _with_unused(table, unused)

    people = table["participant_id"]
    warnings = table["warning"] + people.map(notes).fillna("")
    if (listing := Path(model) / "people.tsv").exists():  # a name proves less than a scan does
        known = read_own_table(listing)
        names = known["participant_id"][task.trained_on(known, load_settings(stored.settings))]
        warnings[people.isin(names) & ~warnings.str.contains(TRAINED_ON)] += NAMESAKE
    warnings += _preprocessing_warning(stored, provenance)
    note = f"{SIMULATED} {RESEARCH}" if stored.provenance["Simulated"] else RESEARCH
    table = table.assign(warning=warnings.str.strip().replace("", None), note=note)
    table = table.astype(dict.fromkeys(table.filter(["predicted"]), "Int64"))
    return table.sort_values("participant_id", ignore_index=True)


def save_prediction(table: pd.DataFrame, model: Path, out: Path | None) -> None:
    """Write the table, and beside it a page for each person. Without `out`, print the table."""
    if out is None:
        write_table(table, sys.stdout)
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    write_table(table, out, separator="," if out.suffix.lower() == ".csv" else "\t")
    stored = StoredModel.load(model)
    people = table.astype(object).where(table.notna(), None).to_dict("records")
    values = {"question": stored.question, "simulated": stored.provenance["Simulated"]}
    write_page(TASK_SPECS[stored.name].page, out.with_suffix(".html"), people=people, **values)


def _overrides(model: StoredModel, clinical: str | None, options: Sequence[str]) -> dict[str, Any]:
    """Make the settings that read new people as the model's own were read."""
    own = read_overrides(None, separate_settings(options)[0]).get("study", {})
    regions = [region for name in REGIONAL for region in model.regions.get(name, [])]
    overrides = model.settings | {"clinical": clinical}
    overrides["study"] = overrides["study"] | own | {"extra_regions": regions}
    return merged(overrides, TASK_SPECS[model.name].for_new_people)


def _check_method(model: StoredModel, folder: Path, method: int | None, source: Path) -> None:
    """Refuse measures that were made in another way than the model's: they are shifted."""
    if None in (method, model.measuring_method) or method == model.measuring_method:
        return
    remedy = (
        "Train it again with this release (mcnet run SCANS OUTPUT, on its training study). "
        "Until then it predicts from feature tables of the release that trained it."
        if method == MEASURING_METHOD
        else "Give the scans themselves, so that they are measured anew."
    )
    raise InputError(
        f"The model {folder} knows measuring method {model.measuring_method}, but {source} is "
        f"measured by method {method}, which gives other numbers. {remedy}"
    )


def _measure(
    model: StoredModel,
    source: Path,
    output: Path,
    overrides: dict[str, Any],
    options: Sequence[str],
) -> None:
    """Through the same rules as the training data, with the same settings."""
    if not all(set(model.regions.get(name, [])) <= set(AAL.regions) for name in REGIONAL):
        raise InputError(
            "The model's regions are not AAL's. Give a feature folder with its regions."
        )
    modalities = ["T1w"] + [name for name in ("pet", "bold") if model.regions.get(name)]
    config = model.provenance.get("Preprocessing", {}) | overrides
    config["study"] = config["study"] | {"modalities": modalities}
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch) / "model.json").write_text(json.dumps(config))
        run_or_raise(source, output, ["features", "--configfile", str(file), *options])


def _with_unused(table: pd.DataFrame, unused: pd.DataFrame) -> pd.DataFrame:
    """Tell each person what of their rows had no effect, even if nothing else is left of them."""
    own = unused.dropna(subset="participant_id").astype(str)
    told = (
        (own["table"] + ", " + own["place"] + ": " + own["reason"] + ". ")
        .groupby(own["participant_id"])
        .sum()
    )
    table = table.set_index("participant_id")
    table = table.reindex(table.index.union(told.index))
    warning = table["warning"].fillna("No risk. ") + told.reindex(table.index, fill_value="")
    return table.assign(warning=warning).rename_axis("participant_id").reset_index()


def _qc_notes(output: Path) -> dict[str, str]:
    scans = read_own_table(output / paths.QC)
    notes = dict.fromkeys(scans["participant_id"], "")
    with_pet = set(scans.query("modality == 'pet' and not left_out")["participant_id"])
    as_meant = [f"left out: {reason}" for reason in (NOT_BASELINE, OTHER_MODALITY)]
    for scan in scans[scans["status"] != "ok"].itertuples():
        is_lost_pet = scan.modality == "pet" and scan.participant_id not in with_pet
        if not scan.left_out or (is_lost_pet and scan.reason not in as_meant):
            notes[scan.participant_id] += f"{scan.modality} {scan.status}: {scan.reason}. "
    return notes


def _preprocessing_warning(model: StoredModel, provenance: dict[str, Any]) -> str:
    theirs, ours = (each.get("Preprocessing") for each in (model.provenance, provenance))
    if ours and not theirs:
        return "The model's features were not measured by mcnet, so these may not be comparable."
    used = TASK_SPECS[model.name].preprocessing
    differing = [name for name in used if ours and theirs and ours[name] != theirs[name]]
    return (
        f"The model's features had other settings for {', '.join(differing)}." if differing else ""
    )
