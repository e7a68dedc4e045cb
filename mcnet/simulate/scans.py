"""A small longitudinal BIDS study with known atrophy, hypometabolism and connectivity."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from mcnet.catalogue.atlases import AAL
from mcnet.imaging.image import Image
from mcnet.simulate import disease, scanner
from mcnet.simulate.head import Head, grey_left, shrinking
from mcnet.simulate.series import simulate_series
from mcnet.tables.own import write_table

GROUPS = ("pMCI", "sMCI", "CN", "pMCI", "sMCI", "CN", "pMCI", "sMCI", "CN", "AD")
# The share of the worst damage at baseline, and how much more comes in three years.
DAMAGE = {"CN": (0, 0.04), "sMCI": (0.15, 0.12), "pMCI": (0.35, 0.5), "AD": (0.7, 0.4)}
MONTHS = (0, 6, 12, 24, 36)
ON_THE_LEFT = np.array([name.endswith("_L") for name in AAL.cerebral])
VOLUMES, SECONDS = 96, 3.0


def simulate_scans(folder: Path, people: int = 10, seed: int = 0, voxel_mm: float = 2) -> None:
    """Write a simulated BIDS study.

    `folder` appears only once it is whole. sourcedata/truth.tsv holds what was planted.
    """
    draft = folder.with_name(f".{folder.name}.unfinished")
    shutil.rmtree(draft, ignore_errors=True)
    (draft / "sourcedata").mkdir(parents=True)
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as threads:
        truth = list(threads.map(partial(_person, draft, seed, voxel_mm), range(people)))
    write_table(pd.concat(truth), draft / "sourcedata" / "truth.tsv")
    description = {"Name": "Simulated by mcnet", "BIDSVersion": "1.10.0", "Simulated": True}
    (draft / "dataset_description.json").write_text(json.dumps(description))
    (draft / "task-rest_bold.json").write_text(json.dumps({"RepetitionTime": SECONDS}))
    draft.rename(folder)


def _person(root: Path, seed: int, voxel_mm: float, number: int) -> pd.DataFrame:
    rng = np.random.default_rng([seed, number])
    name, group, head = f"sub-{number + 1:02d}", GROUPS[number % len(GROUPS)], Head.draw(rng)
    side = np.where(ON_THE_LEFT ^ bool(number % 2), 1.0, 0.4)  # one side suffers more
    start, growth = DAMAGE[group] * rng.uniform(0.8, 1.2, 2)
    scanned = [0, *rng.choice(MONTHS[1:-1], rng.integers(0, 3), replace=False), MONTHS[-1]]
    converts_at, age = rng.choice(MONTHS[2:]), rng.normal(74, 6)

    visits, truth = [], []
    for months in MONTHS:
        demented = group == "AD" or (group == "pMCI" and months >= converts_at)
        diagnosis, session = "AD" if demented else group.lstrip("ps"), f"ses-M{months:03d}"
        visits.append((session, months, diagnosis, round(age + months / 12, 1)))
        if months not in scanned:
            continue
        damage = side * (start + growth * months / 36)
        atrophy = shrinking(damage * (disease.LIMBIC_ATROPHY + disease.CORTICAL_ATROPHY))
        to_template, deficit = (
            partial(head.to_template, atrophy=atrophy),
            damage * disease.HYPOMETABOLISM,
        )
        images = {"anat/{}_T1w": scanner.t1_image(to_template, rng, voxel_mm)}
        if (months == 0 and number % 4 != 3) or (months == 36 and number % 3 != 2):
            images["pet/{}_trc-18FFDG_pet"] = scanner.pet_image(to_template, deficit, rng)
        if months == 0 and number % 10 < 9 and number % 10 != 7:
            ill = group != "CN"
            series, _ = simulate_series(rng, VOLUMES, SECONDS, ill, 0.5 if ill else 1)
            motion = scanner.head_motion(VOLUMES, rng)
            images["func/{}_task-rest_bold"] = scanner.bold_image(to_template, series, motion, rng)
        for pattern, image in images.items():
            _save(image, root / name / session / f"{pattern.format(f'{name}_{session}')}.nii.gz")
        keys = {"participant_id": name, "session_id": session, "region": AAL.cerebral}
        truth.append(
            pd.DataFrame(keys | {"grey_left": grey_left(atrophy), "uptake_left": 1 - deficit})
        )

    sessions = pd.DataFrame(visits, columns=["session_id", "months", "diagnosis", "age"])
    write_table(sessions, root / name / f"{name}_sessions.tsv")
    return pd.concat(truth)


def _save(image: Image, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, step=1)
