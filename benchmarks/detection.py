"""The Full-BiLSTM and its rivals on simulated and real runs; its speed and memory."""

import os

from common import ONE_THREAD, Bench, peak_gigabytes, show

os.environ.update(ONE_THREAD)

import time

import numpy as np
import pandas as pd
import torch

from mcnet.catalogue.atlases import AAL
from mcnet.features.series import save_series
from mcnet.models.bilstm import crops, lstm_over_crops
from mcnet.simulate.series import simulate_runs
from mcnet.tables.own import read_own_table

bench = Bench(__doc__)

lstm, rows = torch.nn.LSTM(6670, 32, bidirectional=True, batch_first=True), {}
inputs, windows = torch.randn(16 * 54, 6670) / 20, crops([54] * 16, 30)[0]
ways = {
    "nn.LSTM": lambda: lstm(inputs[windows])[0],
    "mcnet": lambda: lstm_over_crops(lstm, inputs, windows),
}
for name, way in ways.items():
    way().sum().backward()
    start = time.perf_counter()
    for _ in range(5):
        (outputs := way()).sum().backward()
    rows[name] = time.perf_counter() - start, outputs.detach()
(plain, expected), (ours, found) = rows.values()
row = {
    "nn.LSTM": plain,
    "mcnet": ours,
    "ratio": plain / ours,
    "largest gap in millionths": 1e6 * float((found - expected).abs().max()),
}
show("Seconds for an epoch over all crops of 80 runs", [row])


def compare(name: str, *settings: str) -> None:
    output = bench.work / f"{name}-out"
    bench.mcnet(bench.work / name, output, "compare/bilstm", "--config", *settings)
    show(
        name,
        read_own_table(output / "compare/bilstm/table.tsv").filter(
            regex="method|^auc(_low|_high)?$|^p$"
        ),
    )


for difference in ("order", "static"):
    if not (bench.work / difference).exists():
        simulate_runs(bench.work / difference, 120, seed=23, difference=difference)
    compare(difference, "compare.bilstm=[static-svm]")

real, folder = bench.heads.parent / "cni2019", bench.work / "cni2019"
if not folder.exists():
    (folder / "timeseries").mkdir(parents=True)
    for name, series in np.load(real / "timeseries_aal116.npz").items():
        save_series(folder / "timeseries" / name, pd.DataFrame(series, columns=AAL.regions), 2.5)
compare("cni2019", f"clinical={real / 'participants.tsv'}", "bilstm.groups=[CN, ADHD]")

if not (bench.work / "large").exists():
    simulate_runs(bench.work / "large", 500, seed=22)
bench.mcnet(bench.work / "large", bench.work / "large-out", ".mcnet/rounds/bilstm/0")
show("Peak GB with 500 runs", peak_gigabytes(bench.work / "large-out"))
