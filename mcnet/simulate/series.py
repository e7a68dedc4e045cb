"""Regional BOLD signals that pass through connectivity states."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from mcnet.catalogue.atlases import AAL
from mcnet.features.series import save_series
from mcnet.tables.own import write_table

STATES, NETWORKS = 3, 5
# The network of each region in each state. Left and right twins stay together.
MEMBERSHIP = np.random.default_rng(116).integers(0, NETWORKS, (STATES, 58)).repeat(2, axis=1)
DEFAULT_MODE = ("Cingulum_Post", "Precuneus", "Angular", "Frontal_Sup_Medial", "Frontal_Med_Orb")
IN_DEFAULT_MODE = np.array([name.startswith(DEFAULT_MODE) for name in AAL.regions])


def simulate_series(
    rng: np.random.Generator,
    volumes: int,
    seconds: float,
    backwards: bool = False,
    default_mode: float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Simulate z-scored signals (volumes, 116), and give the state at each volume.

    States last about 70 s and follow one another in a ring, from anywhere in it. Going `backwards`
    changes no static connectivity; the strength of the `default_mode` network changes only that.
    """
    changes = np.cumsum(rng.uniform(50, 90, 3 + int(volumes * seconds / 50))) - rng.uniform(0, 70)
    passed = np.searchsorted(changes, np.arange(volumes) * seconds)
    states = (rng.integers(STATES) + (-passed if backwards else passed)) % STATES

    noise = rng.normal(size=(volumes, NETWORKS + 1 + len(AAL.regions)))
    smooth = gaussian_filter1d(noise, 2 / seconds, axis=0)
    networks, shared, own = np.split(smooth, [NETWORKS, NETWORKS + 1], axis=1)
    loadings = rng.normal(1, 0.15, len(AAL.regions))
    series = own + loadings * np.take_along_axis(networks, MEMBERSHIP[states], axis=1)
    series += shared * IN_DEFAULT_MODE * default_mode * rng.lognormal(0, 0.15)
    return (series - series.mean(axis=0)) / series.std(axis=0), states


def simulate_runs(
    folder: Path, people: int = 200, seed: int = 0, difference: str = "both", visits: int = 1
) -> None:
    """Write a feature folder of CN and MCI, who differ in `order`, `static`, `both` or `none`."""
    rng, rows = np.random.default_rng([seed, 2]), []
    (folder / "timeseries").mkdir(parents=True, exist_ok=True)
    for person, ill in enumerate(rng.permutation(people) % 2 == 1):
        backwards = ill and difference in ("order", "both")
        strength = 0.5 if ill and difference in ("static", "both") else 1.0
        for months in range(0, 12 * visits, 12):
            volumes, seconds = ((137, 3.0), (187, 3.0), (600, 0.6))[
                rng.choice(3, p=[0.6, 0.3, 0.1])
            ]
            series, _ = simulate_series(rng, volumes, seconds, backwards, strength)
            rows.append(
                (f"sub-{person + 1:05d}", f"ses-M{months:03d}", months, "MCI" if ill else "CN")
            )
            stem = folder / "timeseries" / "_".join(rows[-1][:2])
            save_series(stem, pd.DataFrame(series.round(3), columns=AAL.regions), seconds)
    columns = ["participant_id", "session_id", "months", "diagnosis"]
    write_table(pd.DataFrame(rows, columns=columns), folder / "clinical.tsv")
    (folder / "provenance.json").write_text(json.dumps({"Simulated": True}))
