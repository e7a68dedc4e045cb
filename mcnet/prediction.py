"""A trained model applied to new people: `mcnet predict`, and `mcnet.predict` in Python."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mcnet import features, paths
from mcnet.errors import InputError
from mcnet.folders import claim_work_folder
from mcnet.launcher import run_workflow, separate_settings
from mcnet.learning.cohort import KEY, NO_ICV, TRAINABLE, build_cohort
from mcnet.learning.ensemble import apply_bilstm, apply_mcnet, open_model
from mcnet.learning.runs import TOO_EMPTY, TOO_SHORT, read_runs
from mcnet.learning.store import StoredModel, scan_digests
from mcnet.method_version import MEASURING_METHOD, measuring_method
from mcnet.regions import ALL_REGIONS
from mcnet.report.page import write_page
from mcnet.settings import Settings, load_settings, read_overrides
from mcnet.study import feature_folder
from mcnet.study.header import IMAGE_SUFFIX, voxel_file
from mcnet.study.load import load_study
from mcnet.study.records import Study
from mcnet.tables import read_own_table, write_table

RESEARCH = "For research only."
SIMULATED = "TRAINED ON SIMULATED DATA: this says nothing about a real person."
TRAINED_ON = "This person was in the training set, so the prediction is no test of the model"
MIN_REGIONS_TO_KNOW_A_SCAN = 5
PathLike = str | os.PathLike[str]


def predict(
    model: PathLike,
    source: PathLike,
    pet: PathLike | None = None,
    clinical: PathLike | None = None,
    work: PathLike | None = None,
    options: Sequence[str] = (),
) -> pd.DataFrame:
    """A row for each person in `source`, from their baseline alone.

    `source` is a feature folder, a dataset of scans, or one T1 with an optional FDG `pet`. Scans
    are measured in `work` (by default a temporary folder), with Snakemake's `options`. `clinical`
    is a table with the model's covariates, if it has any.
    """
    stored, source = open_model(Path(model)), Path(source).absolute()
    overrides: dict[str, Any] = stored.settings | {
        "clinical": clinical and str(Path(clinical).absolute())
    }
    own = read_overrides(None, separate_settings(options)[0]).get("study", {})
    overrides["study"] = overrides["study"] | own | {"baseline_only": stored.name == "mcnet"}
    overrides["study"]["extra_regions"] = [
        *stored.regions.get("mri", []),
        *stored.regions.get("pet", []),
    ]
    if stored.name == "mcnet":
        overrides["mcnet"] = overrides["mcnet"] | {"outside_sites": [], "min_visits": 1}
    if pet and not _is_image(source):
        raise InputError(
            f"A PET goes with one T1 file, but {source} is none. Put it in the dataset."
        )

    with contextlib.ExitStack() as stack:
        scratch, notes = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        if not (source.is_dir() and feature_folder.is_feature_folder(source)):
            _check_method(stored, Path(model), MEASURING_METHOD, source)
            output = Path(work or scratch / "work").absolute()
            claim_work_folder(output)
            listed = _list_one_person(source, pet, scratch) if _is_image(source) else source
            _measure(stored, listed, output, overrides, options)
            source, notes, overrides["clinical"] = output / paths.FEATURES, _qc_notes(output), None
            overrides["study"]["exclude"] = []  # that is done
        settings = load_settings(overrides)
        study = load_study(source, settings)
        _check_method(stored, Path(model), measuring_method(study.provenance), source)
        if stored.name == "mcnet":
            table = _predict_conversion(stored, study, settings)
        else:
            table = _predict_group(stored, study, settings, scratch)

    everyone = sorted({*table["participant_id"], *notes})
    table = table.set_index("participant_id").reindex(everyone).reset_index()
    warnings = table["warning"].fillna("") + table["participant_id"].map(notes).fillna("")
    warnings += _namesake_warnings(table, warnings, stored, Path(model))
    table["warning"] = (
        (warnings + _preprocessing_warning(stored, study)).str.strip().replace("", None)
    )
    note = f"{SIMULATED} {RESEARCH}" if stored.provenance["Simulated"] else RESEARCH
    return table.astype({"predicted": "Int64"}).assign(note=note)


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
    write_page("prediction.html", out.with_suffix(".html"), people=people, **values)


def _namesake_warnings(
    table: pd.DataFrame, warnings: pd.Series, stored: StoredModel, model: Path
) -> pd.Series:
    """A name proves less than a scan does: every study has a sub-01."""
    names: set[str] = set()
    if (model / "people.tsv").exists():
        people = read_own_table(model / "people.tsv")
        if stored.name == "mcnet":
            outside = people["site"].isin(stored.settings["mcnet"]["outside_sites"])
            names = set(people["participant_id"][people["group"].isin(TRAINABLE) & ~outside])
        else:
            names = set(people["participant_id"][people["label"].notna()])
    is_namesake = table["participant_id"].isin(names) & ~warnings.str.contains(TRAINED_ON)
    return is_namesake.map({True: "Someone of this name was in the training set. ", False: ""})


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


def _is_image(path: Path) -> bool:
    return bool(IMAGE_SUFFIX.search(voxel_file(path).name))


def _list_one_person(t1: Path, pet: PathLike | None, folder: Path) -> Path:
    scans = {"T1": t1} | ({"FDG": Path(pet).absolute()} if pet else {})
    for missing in (path for path in scans.values() if not path.exists()):
        raise InputError(f"The scan {missing} does not exist. Check its path.")
    name = t1.name.split("_")[0] if t1.name.startswith("sub-") else t1.name.split(".")[0]
    listed = pd.DataFrame({"participant_id": name, "modality": list(scans), "path": scans.values()})
    write_table(listed, folder / "scans.tsv")
    return folder / "scans.tsv"


def _measure(
    model: StoredModel,
    source: Path,
    output: Path,
    overrides: dict[str, Any],
    options: Sequence[str],
) -> None:
    """Through the same rules as the training data, with the same settings."""
    if not all(set(names) <= set(ALL_REGIONS) for names in model.regions.values()):
        raise InputError(
            "The model's regions are not AAL's. Give a feature folder with its regions."
        )
    modalities = ["T1w"] + [name for name in ("pet", "bold") if model.regions.get(name)]
    config = model.provenance.get("Preprocessing", {}) | overrides
    config["study"] = config["study"] | {"modalities": modalities}
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch) / "model.json").write_text(json.dumps(config))
        if run_workflow(source, output, ["features", "--configfile", str(file), *options]):
            raise InputError(f"The scans in {source} could not be measured; the cause is above.")


def _qc_notes(output: Path) -> dict[str, str]:
    scans = read_own_table(output / paths.QC)
    notes = dict.fromkeys(scans["participant_id"], "")
    for scan in scans[scans["status"] != "ok"].itertuples():
        if not scan.left_out or "tracer" in scan.reason:
            notes[scan.participant_id] += f"{scan.modality} {scan.status}: {scan.reason}. "
    return notes


def _preprocessing_warning(model: StoredModel, study: Study) -> str:
    theirs, ours = (each.provenance.get("Preprocessing") for each in (model, study))
    if ours and not theirs:
        return "The model's features were not measured by mcnet, so these may not be comparable."
    used = ("brain_extraction", "t1", "pet") if model.name == "mcnet" else ("fmri",)
    differing = [name for name in used if ours and theirs and ours[name] != theirs[name]]
    return (
        f"The model's features had other settings for {', '.join(differing)}." if differing else ""
    )


def _predict_conversion(model: StoredModel, study: Study, settings: Settings) -> pd.DataFrame:
    mri, pet = (feature_folder.read_measures(study, kind, judged=False) for kind in ("T1w", "pet"))
    if mri.empty:
        raise InputError(f"{study.root} has no usable T1, which MCNet needs.")
    columns = [*KEY, *["icv_mm3"] * bool(model.divided_by_icv), *model.regions["mri"]]
    mri = features.by_name(mri, columns, f"The MRI table in {study.root}")
    if pet.empty:  # a row without values keeps the regions
        pet = mri[KEY][:1].reindex(columns=[*KEY, *model.regions["pet"]])
    pet = features.by_name(pet, [*KEY, *model.regions["pet"]], f"The PET table in {study.root}")
    clinical = features.clinical_table(study)
    cohort = build_cohort(
        mri, pet, clinical, settings, model.divided_by_icv, model.covariate_coding
    ).at_baseline()

    table = apply_mcnet(model, cohort, settings)
    groups, names = cohort.people["group"], np.array(settings.mcnet.covariates)
    table.loc[groups.isin(["CN", "AD"]), "warning"] += "The model is for MCI, not " + groups + ". "
    table["warning"] += [
        f"The training mean stood in for {', '.join(names[missing])}. " if missing.any() else ""
        for missing in np.isnan(cohort.covariates)
    ]
    for kind, values in (("MRI", cohort.mri), ("PET", cohort.pet)):
        table["warning"] += [
            f"{missing.sum()} of {len(missing)} {kind} regions are missing. "
            if missing.any() and not missing.all()
            else ""
            for missing in np.isnan(values[:, 0])
        ]
    known = pd.Series(scan_digests(mri[model.regions["mri"]])).isin(model.training_scans)
    known &= len(model.regions["mri"]) >= MIN_REGIONS_TO_KNOW_A_SCAN
    later = clinical["participant_id"][clinical["months"].astype(float) > 0]
    people = cohort.people["participant_id"]
    table.loc[people.isin(mri["participant_id"][known]), "warning"] += f"{TRAINED_ON}. "
    table.loc[people.isin(later), "warning"] += "This model does not use their later visits. "
    table = table.mask(groups.isin(["no baseline MRI", NO_ICV]))
    table.loc[groups == NO_ICV, "warning"] = (
        "No prediction: the model divides by intracranial volume, which this person lacks, "
        "as a skull-stripped scan does. Give the whole head. "
    )
    return _with_people(table, cohort.people, "no baseline MRI")


def _predict_group(
    model: StoredModel, study: Study, settings: Settings, folder: Path
) -> pd.DataFrame:
    """From a person's first session with fMRI; several runs in it are averaged."""
    series, listing = folder / "timeseries", folder / "runs.tsv"
    features.import_series(study, series, listing, settings.dfc.window_s, model.regions["bold"])
    features.write_connectivity(listing, series, folder / "dfc", settings.dfc.model_dump())
    write_table(clinical := features.clinical_table(study), folder / "clinical.tsv")

    runs = read_runs(folder, settings.bilstm)
    usable = runs.people[~runs.people["group"].isin([TOO_SHORT, TOO_EMPTY])]
    first = clinical[KEY].merge(usable[KEY]).drop_duplicates("participant_id")
    chosen = runs.take(usable.reset_index().merge(first)["index"].to_numpy())
    if chosen.people.empty:
        raise InputError(
            f"{study.root} has no usable fMRI run of {settings.bilstm.crop_windows} windows."
        )
    means = apply_bilstm(model, chosen, settings)
    people = clinical[["participant_id"]].drop_duplicates(ignore_index=True)
    means = means.reindex(people["participant_id"]).reset_index(drop=True)
    return _with_people(means, people, "no fMRI run that is long and complete enough")


def _with_people(table: pd.DataFrame, people: pd.DataFrame, lack: str) -> pd.DataFrame:
    table["warning"] = table["warning"].fillna(f"No prediction: there is {lack}. ")
    return people[["participant_id"]].join(table)
