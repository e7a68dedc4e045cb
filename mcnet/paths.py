"""Every path under the output folder. Rules build them with wildcards, jobs with real labels."""

import re
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
DATA = PACKAGE / "data"
# A wheel carries the Snakefile, workflow/ and config.yaml; a checkout has them beside the package.
PIPELINE = PACKAGE / "pipeline" if (PACKAGE / "pipeline").is_dir() else PACKAGE.parent
LAUNCH_FOLDER = "MCNET_LAUNCH_DIR"  # the environment variable: where relative settings start
FAULT_FOR_CALLER = "MCNET_FAULT_FILE"  # another: where a Python caller awaits a fault's message

REPORT = "report.html"
QC = "qc/scans.tsv"
IGNORED = "qc/ignored.tsv"
UNUSED = "qc/unused.tsv"
FEATURES = "features"
MRI = "features/mri.tsv"
VOLUMES = "features/volumes.tsv"
PET = "features/pet.tsv"
CLINICAL = "features/clinical.tsv"
TIMESERIES = "features/timeseries"
DFC = "features/dfc"
RUNS = "features/runs.tsv"
PROVENANCE = "features/provenance.json"
RUN_VERDICTS = ".mcnet/status/runs.json"
DESCRIPTION = "dataset_description.json"
BIDS_IGNORE = ".bidsignore"
STUDY = ".mcnet/study.json"
SETTINGS = "logs/settings.json"
PEOPLE = "qc/people"
EDITS = "edits"  # what the user has changed by hand
INTERIM = ".mcnet/interim"
LEDGER = ".mcnet/ledger.jsonl"
CHECKSUMS = ".mcnet/checksums.json"
REMEMBERED = ".mcnet/remembered.json"
WORK_MARK = ".mcnet/prediction"  # in a folder where `mcnet predict` measures scans
LOCK = ".mcnet/lock"
FAULT = ".mcnet/fault.txt"  # the message of a job that the input stopped
HIPPODEEP = ".mcnet/hippodeep.pt"  # a copy, so that losing the cache loses no measure
PACKAGE_LINK = ".mcnet/package"
MADE_FROM = ".made_from"  # in a comparison's folder: a digest of its data and settings
DEMO_INPUT = "sourcedata/demo"
MODEL_DESCRIPTION = "model.json"  # in a model's folder
NOT_TRAINED = "not_trained.txt"  # in a model's folder, in place of the model


def model(name: str) -> str:
    """Name a model's folder."""
    return f"models/{name}"


def training_fold(name: str, number: int | str) -> str:
    """Name the folder of one fold of a model."""
    return f".mcnet/rounds/{name}/{number}"


def comparison(name: str) -> str:
    """Name the folder of a model's comparison."""
    return f"compare/{name}"


def compared_method(name: str, method: str) -> str:
    """Name the folder of one method's results in that comparison."""
    return f".mcnet/compare/{name}/{method}"


def edited(name: str) -> str:
    """Name the kept copy of an output that was edited by hand."""
    return f"{EDITS}/{name}"


def sidecar(image: Path) -> Path:
    """Name an image's JSON sidecar."""
    return image.with_name(image.name.replace(".nii.gz", ".json"))


def write_whole(file: Path, text: str) -> None:
    """Replace `file` in one step, so that a killed run never leaves half of it."""
    file.with_suffix(".new").write_text(text)
    file.with_suffix(".new").replace(file)


def log(step: str) -> str:
    """Name a job's log."""
    return f"logs/{step}.log"


def bold_entities(task: str, run: str) -> str:
    """Join the task, which BIDS wants in every functional name, and what tells runs apart."""
    return f"_task-{task}" + re.sub(r"_task-[^_]+", "", run)


class ScanFiles:
    """The paths of one scan's files.

    `run` holds a BOLD run's entities, as in `_task-rest_run-2`.
    """

    def __init__(self, participant: str, session: str, run: str, folder: str) -> None:
        self.participant = participant
        self.name = f"{participant}_{session}{run}"
        self.stem = f"{participant}/{session}/{folder}/{self.name}"

    def status(self, step: str) -> str:
        """Name the QC status after a step."""
        return f".mcnet/status/{self.participant}/{self.name}_{step}.json"

    def interim(self, name: str) -> str:
        """Name an image that only a later step reads."""
        return f"{INTERIM}/{self.participant}/{self.name}_{name}.nii.gz"

    def log(self, step: str) -> str:
        """Name the log of a step."""
        return log(f"{self.participant}/{self.name}_{step}")


class ConvertedFiles(ScanFiles):
    """A DICOM series as NIfTI."""

    def __init__(self, participant: str, session: str, run: str, modality: str) -> None:
        super().__init__(participant, session, run, "")
        self.nifti = f".mcnet/converted/{self.name}_{modality}.nii"
        self.sidecar = f".mcnet/converted/{self.name}_{modality}.json"
        self.verdict = self.status(f"convert_{modality}")


class T1Files(ScanFiles):
    """A follow-up lies in its baseline's space, and has only some of these files."""

    def __init__(self, participant: str, session: str, followup: bool = False) -> None:
        super().__init__(participant, session, "", "anat")
        space = "baseline" if followup else "ACPC"
        self.head = f"{self.stem}_space-{space}_T1w.nii.gz"
        self.rigid = f"{self.stem}_from-T1w_to-{space}_mode-image_xfm.txt"
        self.geometry = f"{self.stem}_space-{space}_geometry.json"
        self.corrected = f"{self.stem}_space-{space}_desc-preproc_T1w.nii.gz"
        self.mask = f"{self.stem}_space-{space}_desc-brain_mask.nii.gz"
        self.to_brain = f"{self.stem}_from-{space}_to-MNIColin27_mode-image_xfm.nii.gz"
        self.to_template = f"{self.stem}_from-MNIColin27_to-{space}_mode-image_xfm.nii.gz"
        self.in_template = f"{self.stem}_space-MNIColin27_desc-brain_T1w.nii.gz"
        self.change = f"{self.stem}_space-{space}_desc-change_xfm.nii.gz"
        self.tissues = f"{self.stem}_space-{space}_probseg.nii.gz"
        self.ventricles = f"{self.stem}_space-{space}_label-ventricles_probseg.nii.gz"
        self.lesions = f"{self.stem}_space-{space}_label-lesions_probseg.nii.gz"
        self.hippocampus = f"{self.stem}_space-{space}_label-hippocampus_probseg.nii.gz"
        self.labels = f"{self.stem}_space-{space}_atlas-AAL_dseg.nii.gz"
        self.measures = f"{self.stem}_space-{space}_atlas-AAL_volumes.json"
        self.picture = f"qc/pictures/{self.name}_space-{space}_T1w.webp"
        self.imaged = self.interim(f"space-{space}_imaged")
        self.growth, self.infarct = self.interim("growth"), self.interim("infarct")
        self.to_baseline = self.interim("to_baseline")
        # The status of the last step that knows no atlas, and of the very last.
        self.segmented = self.status("followup_change" if followup else "t1_segment")
        self.verdict = self.status("followup_volumes" if followup else "t1_volumes")


class PetFiles(ScanFiles):
    """The paths of a PET's files."""

    def __init__(self, participant: str, session: str) -> None:
        super().__init__(participant, session, "", "pet")
        self.image = f"{self.stem}_space-ACPC_pet.nii.gz"
        self.rigid = f"{self.stem}_from-pet_to-ACPC_mode-image_xfm.txt"
        self.measures = f"{self.stem}_atlas-AAL_suvr.json"
        self.picture = f"qc/pictures/{self.name}_pet.webp"
        self.average = self.interim("pet")
        self.verdict = self.status("pet_uptake")


class BoldFiles(ScanFiles):
    """The paths of a BOLD run's files."""

    def __init__(self, participant: str, session: str, run: str = "_task-rest") -> None:
        super().__init__(participant, session, run, "func")
        self.reference = f"{self.stem}_boldref.nii.gz"
        self.motion = f"{self.stem}_desc-motion_timeseries.tsv"
        self.rigid = f"{self.stem}_from-boldref_to-ACPC_mode-image_xfm.txt"
        self.confounds = f"{self.stem}_desc-confounds_timeseries.tsv"
        self.raw_series = f"{self.stem}_atlas-AAL_desc-raw_timeseries.tsv"
        self.picture = f"qc/pictures/{self.name}_bold.webp"
        self.verdict = self.status("bold_signals")
