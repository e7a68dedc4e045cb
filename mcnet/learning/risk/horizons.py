"""The horizons at which risk is given, and which of them a study's follow-up supports."""

import numpy as np
import pandas as pd

from mcnet.learning.risk.histories import Histories
from mcnet.models.risk.hazard import risks

HORIZONS_YEARS = {"1y": 1.0, "2y": 2.0, "3y": 3.0, "5y": 5.0}
EARLY_YEARS = 0.25  # a visit that is this early still stands for a horizon
PEOPLE_FOLLOWED = 10  # that long; in a small study, a tenth of them, and at least two


def supported_horizons(data: Histories) -> dict[str, float]:
    """List the horizons that enough people reached without dementia, and when each is judged."""
    visits = data.people[data.usable]
    followed = visits.groupby("participant_id")["free_years"].max().sort_values(ascending=False)
    needed = np.clip(len(followed) // 10, 2, PEOPLE_FOLLOWED)
    longest = float(followed.iloc[needed - 1]) if len(followed) >= needed else 0.0
    return {n: min(x, longest) for n, x in HORIZONS_YEARS.items() if x <= longest + EARLY_YEARS}


def as_risks(log_odds: np.ndarray, supported: dict[str, float], prefix: str) -> pd.DataFrame:
    """Turn log-odds (visits, periods) into a column for each horizon, NaN if it is unsupported."""
    years = np.array([x if name in supported else np.nan for name, x in HORIZONS_YEARS.items()])
    return pd.DataFrame(risks(log_odds, years), columns=list(HORIZONS_YEARS)).add_prefix(prefix)
