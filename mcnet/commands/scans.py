"""One person's scans, given as files, as an input for the workflow."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mcnet.errors import InputError
from mcnet.tables.own import write_table

type PathLike = str | os.PathLike[str]


def list_one_person(
    t1: PathLike, followups: Sequence[PathLike], pet: PathLike | None, folder: Path
) -> Path:
    """Write a scan list into `folder`, and return it. The person is named after the file `t1`."""
    scans = [(visit, "T1", path) for visit, path in enumerate([t1, *followups])]
    scans += [(0, "FDG", pet)] if pet else []
    for missing in (path for *_, path in scans if not Path(path).exists()):
        raise InputError(f"The scan {missing} does not exist. Check its path.")
    file = Path(t1).name
    name = file.split("_")[0] if file.startswith("sub-") else file.split(".")[0]
    # The visits' months only put them in order.
    rows = [(name, f"{n + 1:02d}", n, kind, Path(path).absolute()) for n, kind, path in scans]
    table = pd.DataFrame(
        rows, columns=["participant_id", "session_id", "months", "modality", "path"]
    )
    write_table(
        table if followups else table.drop(columns=["session_id", "months"]), folder / "scans.tsv"
    )
    return folder / "scans.tsv"
