"""The risk model on simulated patients and on Paquid; its site step and its norms on real scans."""

import os

from common import ONE_THREAD, Bench, show

os.environ.update(ONE_THREAD)

import numpy as np
import pandas as pd
from risk_common import (
    auc_at,
    cross_validate,
    folds,
    onsets_after_last_visit,
    read,
    risks_at_last_visit,
)
from risk_members import MEMBERS
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from mcnet.learning.evaluation.calibration import log_odds
from mcnet.learning.evaluation.splits import fold_numbers
from mcnet.learning.risk.horizons import HORIZONS_YEARS
from mcnet.learning.risk.predictor import Predictor
from mcnet.learning.risk.views import Standard, site_offsets
from mcnet.learning.tasks.registry import TASKS
from mcnet.settings import load_settings
from mcnet.simulate.histories import simulate_histories
from mcnet.tables.own import read_own_table, write_table

bench = Bench(__doc__)
FITS = {"risk": Predictor.fit, **MEMBERS}
PAQUID_SCORES = ("age", "male", "CEP", "MMSE", "BVRT", "IST", "HIER", "CESD")


def study(name: str, scores: tuple[str, ...] | None = None, **tables: pd.DataFrame):
    (folder := bench.fresh(name)).mkdir()
    for kind, table in tables.items():
        write_table(table, folder / f"{kind}.tsv")
    return read("risk", folder, scores)


def fcon1000() -> None:
    table = pd.read_csv(bench.data / "tables/fcon1000.csv").rename(columns={"sub_id": "id"})
    mri = table.filter(regex="^id$|thickness$|^(Left|Right)-(?!vessel|WM|non)")
    mri = mri.mask(mri == 0)
    data = study(
        "fcon", mri=mri, clinical=table[["id", "age", "sex", "site"]].assign(dx="CN")
    ).inside
    fold, column = fold_numbers(data.people["participant_id"], 5, 0), "Left-Hippocampus"
    guesses, values = np.empty((2, len(fold))), np.empty((2, *data.views["mri"].shape))
    for test in (fold == number for number in range(5)):
        training = data.take(np.flatnonzero(~test))
        z = Standard.fit(training.views["mri"], logarithmic=True)(data.views["mri"])
        for step, x in enumerate((z, z - site_offsets(z[~test], training)[0][data.site])):
            guesser = LogisticRegression(max_iter=2000).fit(np.nan_to_num(x[~test]), training.site)
            guesses[step, test], values[step, test] = (
                guesser.predict(np.nan_to_num(x[test])),
                x[test],
            )
    rows = []
    for name, guess, x in zip(("as measured", "without the site"), guesses, values, strict=True):
        pair = data.people[["age"]].assign(z=x[:, data.regions["mri"].index(column)])
        within = pair - pair.groupby(data.site).transform("mean")
        accuracy, r = balanced_accuracy_score(data.site, guess), within.corr().iloc[0, 1]
        rows.append({"measures": name, "site guessed": accuracy, "r with age within sites": r})
        rows[-1]["and across them"] = pair.corr().iloc[0, 1]
    show("fcon1000", rows)


def oasis() -> None:
    table = pd.read_csv(bench.data / "tables/oasis1_freesurfer.csv")
    table = table[table["scan"].str.endswith("MR1", na=False)].assign(id=lambda x: x["scan"])
    volumes = table[["id"]].assign(icv_mm3=table["ICV"])
    for side in ("left", "right"):
        volumes[f"hippocampus_{side}_mm3"] = table[f"{side.title()}-Hippocampus VOLUME"]
    dx = np.select([table["CDR"] >= 1, table["CDR"] > 0], ["AD", "MCI"], "CN")
    design = study("oasis", volumes=volumes, clinical=table[["id", "Age", "Gender"]].assign(dx=dx))
    centiles = TASKS["risk"].join(design, None, load_settings())["centiles"]
    low = (centiles.filter(like="_centile") < 5).groupby(centiles["diagnosis"])
    show("OASIS-1: share below the 5th centile", low.mean().assign(n=low.size()).reset_index())


def paquid() -> None:
    table = pd.read_csv(bench.data / "tables/paquid.csv")
    seen = table[(table["dem"] == 0) | (table["age"] < table["agedem"])].assign(dx="CN")
    ends = seen.drop_duplicates("ID", keep="last").query("agedem > age + 0.01")
    ends = ends[["ID"]].assign(age=ends["agedem"], dx=np.where(ends["dem"], "AD", "CN"))
    visits = pd.concat([seen, ends], ignore_index=True)
    visits["months"] = 12 * (visits["age"] - visits.groupby("ID")["age"].transform("min"))
    design = study("paquid", PAQUID_SCORES, clinical=visits[["ID", "months", "dx", *PAQUID_SCORES]])
    tested = {name: cross_validate(design, fit)[0] for name, fit in FITS.items()}
    risks = []
    for training, test in folds(design):
        x, new = (
            pd.DataFrame(d.views["scores"]).groupby(d.person).ffill() for d in (training, test)
        )
        x, new = (((each - x.mean()) / x.std()).fillna(0) for each in (x, new))
        ill = training.people["demented_years"] <= 5
        known = training.usable & (ill | (training.people["free_years"] >= 5))
        risks += [*LogisticRegression().fit(x[known], ill[known]).predict_proba(new[test.usable])]
    tested["landmark logistic regression"] = tested["risk"].assign(risk_5y=np.array(risks)[:, 1])
    both = (tested["risk"]["risk_5y"] + tested["boosting"]["risk_5y"]) / 2
    tested["risk and boosting"] = tested["risk"].assign(risk_5y=both)
    rows = []
    for name, own in tested.items():
        known = own[(ill := own["demented_years"] <= 5) | (own["free_years"] >= 5)]
        plain = roc_auc_score(ill[known.index], known["risk_5y"])
        rows.append({"method": name, "5-year AUC": auc_at(own, "risk_5y", 5), "unweighted": plain})
    show(f"Paquid: {len(own)} visits of {own['participant_id'].nunique()} people", rows)


def simulated() -> None:
    simulate_histories(fresh := bench.work / "patients", 6000, 70, patients=True)
    patients, truth = read("risk", fresh).everyone, read_own_table(fresh / "truth.tsv")
    onsets, rows = onsets_after_last_visit(fresh, patients), []
    for seed in (71, 72, 73):  # the defaults were chosen on others
        simulate_histories(bench.work / f"cohort-{seed}", 1301, seed)
        design = read("risk", bench.work / f"cohort-{seed}")
        each = [risks_at_last_visit(x, patients, design) for x in cross_validate(design)[1]]
        found = {"best possible": truth.rename(columns=lambda name: name.removeprefix("best_"))}
        found["risk"] = sum(each) / len(each)
        fits = MEMBERS | {"scores alone": lambda data: Predictor.fit(data.without_imaging())}
        for name, fit in fits.items() if seed == 71 else ():
            found[name] = risks_at_last_visit(fit(design.inside), patients, design)
        if "boosting" in found:
            found["risk and boosting"] = (found["risk"] + found["boosting"]) / 2
        for name, risks in found.items():
            rows.append({"seed": seed, "method": name})
            rows[-1]["3-year AUC"] = roc_auc_score(onsets <= 3, risks["risk_3y"])
            for horizon, years in HORIZONS_YEARS.items():
                margin = log_odds(risks[[f"risk_{horizon}"]].to_numpy())
                line = LogisticRegression(alpha=1e-6).fit(margin, onsets <= years)
                rows[-1][f"slope {horizon}"] = line.coef_[0, 0]
    show(f"{len(onsets)} simulated patients", rows)


def speed() -> None:
    seconds = {}
    for people in (1301, 13010):
        simulate_histories(source := bench.work / f"speed-{people}", people, 74)
        seconds[people] = round(bench.mcnet(source, bench.fresh(f"speed-{people}-out"), "risk"))
    show("Seconds for mcnet run … risk", seconds)


if __name__ == "__main__":
    for part in (fcon1000, oasis, paquid, simulated, speed):
        part()
