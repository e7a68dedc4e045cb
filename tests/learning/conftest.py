import numpy as np
import pandas as pd
import pytest

from mcnet.learning.tasks.cohort import Cohort


@pytest.fixture(scope="session")
def make_cohort():
    """People with MCI. Converters differ in two regions: by `now` at baseline, by `later` after."""

    def make(people, now, later, seed=0):
        rng = np.random.default_rng(seed)
        label = np.arange(people) % 2.0
        mri, pet = rng.normal(size=(2, people, 1, 6)) + 0.3 * rng.normal(size=(2, people, 3, 6))
        mri[:, :, :2] -= label[:, None, None] * np.array([now, later, later])[:, None]
        pet[rng.random((people, 3)) < 0.3] = np.nan
        table = pd.DataFrame(
            {"participant_id": [f"sub-{n:04d}" for n in range(people)], "label": label}
        )
        table = table.assign(
            group=np.where(label, "pMCI", "sMCI"), followed_months=36, icv_mm3=np.nan
        )
        names = {"mri": list("abcdef"), "pet": list("abcdef")}
        return Cohort(
            table,
            {"mri": mri, "pet": pet},
            np.zeros((people, 0)),
            np.outer(label, [0, 1, 1]),
            names,
            [0, 12, 36],
        )

    return make
