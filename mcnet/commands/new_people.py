"""What a prediction is given, as an input that a study can be read from."""

from pathlib import Path

import pandas as pd

from mcnet.commands.scans import PathLike, list_one_person
from mcnet.errors import InputError
from mcnet.learning.store import StoredModel
from mcnet.study.headers.image_header import IMAGE_SUFFIX, voxel_file
from mcnet.tables.spelling import plain


def as_input(
    source: PathLike | pd.DataFrame,
    pet: PathLike | pd.DataFrame | None,
    scratch: Path,
    model: StoredModel,
) -> Path:
    """Turn tables into a feature folder, and one person's scans into a scan list."""
    if isinstance(source, pd.DataFrame) and (pet is None or isinstance(pet, pd.DataFrame)):
        (folder := scratch / "tables").mkdir()
        columns, kinds = {plain(str(name)) for name in source}, ("mri", "volumes")
        held = [kind for kind in kinds if columns & {*map(plain, model.regions.get(kind, []))}]
        for name in held or ["clinical" if "scores" in model.regions else "mri"]:
            as_file(source, folder / f"{name}.tsv")
        if held == ["volumes"]:  # an MRI table's own scores are read with it
            as_file(source, folder / "clinical.tsv")
        as_file(pet, folder / "pet.tsv")
        return folder
    if isinstance(source, pd.DataFrame) or isinstance(pet, pd.DataFrame):
        raise InputError("Give MRI and PET both as tables, or both as scans.")
    if IMAGE_SUFFIX.search(voxel_file(source := Path(source).absolute()).name):
        return list_one_person(source, (), pet, scratch)
    if pet:
        raise InputError(
            f"A PET goes with one T1 file, but {source} is none. Put it in the dataset."
        )
    return source


def as_file(table: PathLike | pd.DataFrame | None, file: Path) -> str | None:
    """Give a table's path, after writing it to `file` if it is a DataFrame."""
    if not isinstance(table, pd.DataFrame):
        return str(Path(table).absolute()) if table else None
    table.to_csv(file, sep="\t", index=any(table.index.names))
    return str(file)
