"""How changes are read that were planted in real heads, along with a simulated rescan."""

import numpy as np
from common import FINE_HEADS, Bench, show, standard_volumes, volumes
from planted import RealHead

from mcnet.catalogue.standard_volumes import HIPPOCAMPI

bench = Bench(__doc__)
from rescan import rescan

heads, scans, truth = bench.open_heads(), {}, {}
for head in FINE_HEADS:
    scans[head] = {"baseline": bench.rescan(head, "1", 1), "rescan": bench.rescan(head, "2", 2)}
    scans[head]["smooth 5% loss"] = bench.rescan(head, "loss5", 3, loss=5)
    scans[head]["smooth 15% loss"] = bench.rescan(head, "loss15", 4, loss=15)
    real = RealHead(bench.t1(head), heads, f"sub-{head}")
    wide, truth[head] = real.with_wide_ventricles(0.3)
    planted = {
        "hippocampus scaled 10%": real.with_small_hippocampus(0.1),
        "hippocampus atrophied 10%": real.with_atrophied_hippocampus(0.1),
        "ventricles 30% larger": wide,
        "other contrast": real.with_other_contrast(),
    }
    for seed, (name, image) in enumerate(planted.items(), start=5):
        scans[head][name] = path = bench.work / "rescan" / f"{head}_planted{seed}.nii.gz"
        if not path.exists():
            rescan(image, seed, 0, np.zeros(3)).to_filename(path)

listed = [(h, months, path) for h in scans for months, path in enumerate(scans[h].values())]
for head in FINE_HEADS:
    listed += [(f"{head}swapped", 0, scans[head]["smooth 5% loss"])]
    listed += [(f"{head}swapped", 1, scans[head]["baseline"])]
output = bench.work / "precision"
bench.mcnet(bench.dataset("precision", listed), output, "features")


def row(head: str, case: str, ratio: np.ndarray) -> dict:
    change = 100 * (ratio - 1)
    figures = {"median": np.median(np.abs(change[:90])), "mean": change[:90].mean()}
    figures |= {"AAL left": change[36], "AAL right": change[37]}
    return {"case": case, "head": head, **figures, "left": change[90], "right": change[91]}


table, rows = volumes(output).join(standard_volumes(output)[HIPPOCAMPI]), []
for head in FINE_HEADS:
    first, *later = table.loc[f"sub-{head}"].to_numpy()[:, 1:]
    for case, found in zip(list(scans[head])[1:], later, strict=True):
        expected = np.append(truth[head], [np.nan] * 2) if "ventricles" in case else 1
        rows.append(row(head, case, found / first / expected))
    before, after = table.loc[f"sub-{head}swapped"].to_numpy()[:, 1:]
    rows.append(row(head, "smooth 5% loss, swapped and inverted", before / after))
show(
    "Percent change: over the regions, and of each hippocampus",
    sorted(rows, key=lambda r: r["case"]),
)
