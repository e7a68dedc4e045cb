"""The predictors that `risk` was tried against. Each `fit`s histories, and gives `log_odds`."""

import numpy as np
import pandas as pd
import torch
from sklearn.ensemble import HistGradientBoostingRegressor
from torch import nn

from mcnet.learning.risk.predictor import Features
from mcnet.learning.risk.views import Standard, site_offsets
from mcnet.models.mcnet.minimal_rnn import MinimalCell
from mcnet.models.risk.hazard import BASIS, Onsets, fit_hazard, linear_log_odds

PERIODS = BASIS.shape[1]


def onsets_of(data) -> Onsets:
    return Onsets.of(*data.people[data.usable][["free_years", "demented_years"]].to_numpy().T)


class Measures:
    """Every measure as a z-score, the scans' without their site."""

    def __init__(self, data) -> None:
        self.standards = {n: Standard.fit(x, n != "scores") for n, x in data.views.items()}
        self.offsets = {
            n: site_offsets(x(data.views[n]), data)[0] * (n != "scores")
            for n, x in self.standards.items()
        }

    def __call__(self, data) -> np.ndarray:
        parts = self.standards.items()
        return np.hstack([x(data.views[n]) - self.offsets[n][data.site] for n, x in parts])


class LatestValues:
    """A ridge-penalised hazard on every measure's latest value."""

    def __init__(self, data) -> None:
        self.measures = Measures(data)
        features, fold = self.describe(data)[data.usable], data.person[data.usable] % 5
        self.weights = fit_hazard(features, onsets_of(data), fold)

    def describe(self, data) -> np.ndarray:
        return pd.DataFrame(self.measures(data)).groupby(data.person).ffill().fillna(0).to_numpy()

    def log_odds(self, data, rows) -> np.ndarray:
        return linear_log_odds(self.weights, self.describe(data)[rows])


class MeansAndSlopes(LatestValues):
    """The same with every measure's mean and slope so far."""

    def describe(self, data) -> np.ndarray:
        y = pd.DataFrame(self.measures(data))
        t = y.notna().mul(data.people["years"], axis=0)
        terms = (y.notna() * 1.0, t, t**2, y.fillna(0), t * y.fillna(0))
        n, t, tt, y, ty = (term.groupby(data.person).cumsum().to_numpy() for term in terms)
        slope = (ty - t * y / n.clip(1)) / (tt - t**2 / n.clip(1) + 1)
        return np.hstack([super().describe(data), y / n.clip(1), 3 * slope])


class Boosting:
    """Boosted trees for the hazard in each period, on the features of `risk`."""

    def __init__(self, data) -> None:
        (self.features, values), onsets = Features.fit(data), onsets_of(data)
        share = onsets.between / onsets.between.sum(axis=1, keepdims=True).clip(1e-9)
        years = (onsets.free + onsets.between * (1 - share.cumsum(axis=1) + share / 2)).ravel()
        rows, rate = self.by_period(values)[years > 0], share.ravel()[years > 0] / years[years > 0]
        held = (data.person[data.usable] % 5 == 0).repeat(PERIODS)[years > 0]
        weight = years[years > 0]
        self.trees = HistGradientBoostingRegressor(
            "poisson",
            learning_rate=0.05,
            max_iter=600,
            max_depth=3,
            min_samples_leaf=50,
            max_features=0.3,
            early_stopping=True,
            n_iter_no_change=30,
            random_state=0,
        ).fit(
            rows[~held],
            rate[~held],
            weight[~held],
            X_val=rows[held],
            y_val=rate[held],
            sample_weight_val=weight[held],
        )

    @staticmethod
    def by_period(values: np.ndarray) -> np.ndarray:
        periods = np.tile(np.arange(PERIODS), len(values))
        return np.column_stack([values.repeat(PERIODS, axis=0), periods])

    def log_odds(self, data, rows) -> np.ndarray:
        hazard = self.trees.predict(self.by_period(self.features(data, rows)))
        return np.log(np.expm1(hazard)).reshape(-1, PERIODS)


class Recurrent(nn.Module):
    """MCNet's recurrent imputer, told the time between visits, with a hazard head."""

    def __init__(self, data, hidden: int = 64) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.measures = Measures(data)
        size = sum(view.shape[1] for view in data.views.values())
        self.cell, self.dropout = MinimalCell(2 * size + 1, hidden), nn.Dropout(0.3)
        self.change, self.head = nn.Linear(hidden, size), nn.Linear(hidden, len(BASIS))
        optimiser, best = (
            torch.optim.AdamW(self.parameters(), 0.003, weight_decay=0.1),
            (np.inf, {}),
        )
        onsets, held = onsets_of(data), data.person[data.usable] % 5 == 0
        for _ in range(120):
            optimiser.zero_grad()
            log_odds, error = self.train()(data)
            own = log_odds[data.usable][~held]
            gradient = torch.tensor(onsets.take(~held).loss(own.detach().numpy())[1])
            ((own * gradient).sum() / len(own) + error).backward()
            optimiser.step()
            loss = onsets.take(held).loss(self.log_odds(data, data.usable)[held])[0]
            if loss < best[0]:
                best = loss, {name: x.clone() for name, x in self.state_dict().items()}
        self.load_state_dict(best[1])

    def forward(self, data) -> tuple[torch.Tensor, torch.Tensor]:
        values = torch.tensor(self.measures(data), dtype=torch.float32)
        gaps = torch.tensor(data.people["years"].diff().to_numpy()[:, None], dtype=torch.float32)
        turn = data.people.groupby("participant_id").cumcount().to_numpy()
        states, errors, order, h = [], [], [], None
        for rows in (np.flatnonzero(turn == number) for number in range(turn.max() + 1)):
            given, gap = values[rows], gaps[rows] if order else torch.zeros(len(rows), 1)
            if order:
                stayed = np.searchsorted(order[-1], rows - 1)
                x = x[stayed] + gap * self.change(h := h[stayed])  # noqa: F821
                errors.append((x[given.isfinite()] - given[given.isfinite()]).abs())
            x = torch.where(given.isfinite(), given, x if order else 0)
            h = self.cell(torch.cat([self.dropout(x), given.isfinite(), gap], 1), h)
            states.append(h)
            order.append(rows)
        terms = self.head(torch.cat(states)[np.argsort(np.concatenate(order))])
        return terms.double() @ torch.tensor(BASIS.copy()) - 2, torch.cat(errors).mean()

    @torch.no_grad()
    def log_odds(self, data, rows) -> np.ndarray:
        return self.eval()(data)[0].numpy()[rows]


MEMBERS = {
    "ridge on latest values": LatestValues,
    "with means and slopes": MeansAndSlopes,
    "boosting": Boosting,
    "recurrent": Recurrent,
}
