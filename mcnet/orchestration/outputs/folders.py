"""Whether the folders and files that the user names can be written to without loss."""

import re
from pathlib import Path

from mcnet import paths
from mcnet.errors import InputError
from mcnet.study.load import check_input

OWN_FOLDERS = ("features", "models", "compare", "qc", "logs")
INPUT_TABLES = ("mri", "pet", "volumes", "clinical", "runs", "scans", "participants")
PREDICTION_HEADER = re.compile(
    rb"\Aparticipant_id.(probability.spread|as_of_months.risk_1y).*warning.note\r?\n"
)
PREDICTION_PAGE = re.compile(rb"(?s)<title>(Probability|Risk) of.*For research only")


def check_folders(source: Path, output: Path) -> None:
    """Stop if the run would write into its input, or over another dataset."""
    if source != output / paths.DEMO_INPUT:
        check_input(source)
    if source == output or any(source.is_relative_to(output / own) for own in OWN_FOLDERS):
        raise InputError(f"The output {output} would overwrite the input. Choose another folder.")
    if output.exists() and not output.is_dir():
        raise InputError(f"The output {output} is a file. Choose a folder.")
    ours = (output / paths.STUDY).exists() or (output / paths.REMEMBERED).exists()
    names = (paths.DESCRIPTION, "features", "models", paths.SETTINGS)
    taken = [name for name in names if (output / name).exists()]
    if taken and not ours:
        raise InputError(
            f"The output {output} holds {taken[0]} from elsewhere, which would be overwritten. "
            "Choose a new folder."
        )


def is_work_folder(output: Path) -> bool:
    """Tell whether `mcnet.predict` or `mcnet.measure` has measured scans in this folder."""
    return (output / paths.WORK_MARK).exists()


def claim_work_folder(work: Path) -> None:
    """Mark the folder in which a prediction measures scans. It must not be a study's results."""
    has_run = (work / paths.STUDY).exists()
    # Release 0.1.0 left no mark, but named the folder so.
    is_early = work.name.endswith("_work") and not (work / paths.LEDGER).exists()
    is_work = is_work_folder(work) or is_early
    if has_run and (not is_work or (work / "models").exists()):
        raise InputError(
            f"--work is {work}, which holds a study's results that would be replaced. "
            "Choose another folder."
        )
    try:
        (work / paths.WORK_MARK).parent.mkdir(parents=True, exist_ok=True)
        (work / paths.WORK_MARK).touch()
    except OSError as error:
        raise InputError(f"Cannot write to {work} ({error.strerror}). Choose another.") from None


def check_prediction_file(out: Path, source: Path) -> None:
    """Stop if `out` or its page would replace anything but an earlier prediction."""
    if out.is_dir() or out.suffix.lower() not in (".tsv", ".txt", ".csv"):
        raise InputError(f"--out is {out}. Give the name of a .tsv or .csv file.")
    if out.resolve().parent == source.resolve() and out.stem.lower() in INPUT_TABLES:
        raise InputError(
            f"--out is {out}, which would be a table of the input. Choose another name."
        )
    for file, mark in ((out, PREDICTION_HEADER), (out.with_suffix(".html"), PREDICTION_PAGE)):
        if file.is_file() and file.stat().st_size and not mark.search(file.read_bytes()):
            raise InputError(
                f"--out would replace {file}, which is not an earlier prediction as mcnet wrote "
                "it. Choose another name."
            )


def refuse_to_lose_model(folder: Path, why: str) -> None:
    """Stop if `folder` holds a trained model, now that none can be trained because of `why`."""
    if (folder / paths.MODEL_DESCRIPTION).exists() and not (folder / paths.NOT_TRAINED).exists():
        raise InputError(
            f"The trained model in {folder} would be replaced by none. {why} If that is meant, "
            "move the model away, and run again."
        )
