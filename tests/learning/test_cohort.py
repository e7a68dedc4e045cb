import numpy as np
import pandas as pd
import pytest

from mcnet.errors import InputError
from mcnet.learning.scaling import Scaling, without_wild
from mcnet.learning.tasks.cohort import KEY, NO_ICV, build_cohort
from mcnet.learning.tasks.covariates import read_covariates
from mcnet.settings import load_settings


def cohort_of(settings, visits, mri, pet=()):
    """One person. `visits` are (months, diagnosis); `mri` and `pet` are the scans' months."""
    clinical = pd.DataFrame(visits, columns=["months", "diagnosis"])
    clinical = clinical.assign(participant_id="p", session_id=clinical["months"].astype(str))
    clinical = clinical.assign(diagnosis_months=None, has_t1w=True)
    tables = (
        pd.DataFrame([("p", str(m), 100.0 + m) for m in x], columns=[*KEY, "a"]) for x in (mri, pet)
    )
    return build_cohort(
        {"mri": next(tables).assign(icv_mm3=10.0), "pet": next(tables)}, clinical, settings
    )


def test_scans_fall_on_the_nearest_visit_and_are_divided_by_head_size(settings):
    visits = [(-1, "MCI"), (0, "MCI"), (10, "MCI"), (13, "MCI"), (18, "MCI"), (35, "AD")]
    cohort = cohort_of(settings, visits, mri=[0, 10, 13, 18, 35], pet=[-1])
    np.testing.assert_allclose(cohort.views["mri"][0, :, 0], [10, np.nan, 11.3, np.nan, 13.5])
    np.testing.assert_allclose(cohort.changed[0], [0, np.nan, 0, np.nan, 1])
    assert cohort.views["pet"][0, 0, 0] == 99
    assert cohort.people.loc[0, ["group", "label"]].tolist() == ["pMCI", 1]


def test_no_scan_stands_in_for_a_failed_baseline(settings):
    cohort = cohort_of(settings, [(0, "MCI"), (2, "MCI"), (36, "MCI")], mri=[2, 36])
    assert cohort.people["group"].item() == "no baseline MRI"
    assert not cohort.usable.any()


@pytest.mark.parametrize("stripped", [0, 1, 2, 3, 9, 10])
def test_divided_and_undivided_volumes_never_meet(settings, stripped):
    clinical = pd.DataFrame({"participant_id": list("abcdefghij"), "session_id": "0", "months": 0})
    clinical = clinical.assign(diagnosis="CN", diagnosis_months=0, has_t1w=True)
    mri = clinical[KEY].assign(icv_mm3=[np.nan] * stripped + [10.0] * (10 - stripped), x=50.0)
    cohort = build_cohort({"mri": mri}, clinical, settings)
    is_divided = stripped <= 2
    assert set(cohort.views["mri"][cohort.usable, 0, 0]) == {5 if is_divided else 50}
    assert (cohort.people["group"] == NO_ICV).sum() == stripped * is_divided
    assert cohort.people["icv_mm3"].notna().any() == is_divided


def test_an_outside_site_is_known_in_any_letter_case():
    clinical = pd.DataFrame({"participant_id": ["a", "b", "c"], "site": ["Oslo", "OSLO", "Bern"]})
    clinical = clinical.assign(
        session_id="0", months=0, diagnosis="CN", diagnosis_months=0, has_t1w=True
    )
    mri, settings = (
        clinical[KEY].assign(x=1.0),
        load_settings({"mcnet": {"outside_sites": ["oslo"]}}),
    )
    cohort = build_cohort({"mri": mri}, clinical, settings)
    assert list(cohort.people["site"]) == ["oslo", "oslo", "Bern"]


def test_a_visit_without_any_scan_does_not_spoil_the_scaling():
    values = np.random.default_rng(0).normal(5, 2, (30, 2))
    scaling = Scaling(2).fit([values * np.nan, values, values * np.nan])
    np.testing.assert_allclose(
        [scaling.mean, scaling.spread], [values.mean(0), values.std(0)], 1e-6
    )


def test_a_few_wild_values_do_not_move_the_scaling():
    clean = np.random.default_rng(0).normal(100, 10, (1301, 3))
    clean[:, 2] = np.arange(1301) % 50 == 0  # a rare category is not wild
    np.testing.assert_array_equal(without_wild(clean), clean)
    spoilt = clean.copy()
    spoilt[:10, :2] *= 1000
    found, expected = (Scaling(3).fit([without_wild(each)])(clean) for each in (spoilt, clean))
    np.testing.assert_allclose(found, expected, atol=0.03)


@pytest.mark.parametrize(
    ("name", "trained", "given", "expected"),
    [
        ("sex", "1 2", "F", None),
        ("sex", "F M", "1", None),
        ("sex", "1 2", "0", None),
        ("sex", "F M", "male", 1),
        ("sex", "1 2", "2", 2),
        ("smoker", "0 1", "yes", 1),
        ("smoker", "1 2", "yes", None),
        ("APOE4", "0 1", "2", 2),
    ],
)
def test_a_covariate_is_read_only_as_the_model_learnt_it(name, trained, given, expected):
    coding = read_covariates(pd.DataFrame({name: trained.split()}), [name])[1]
    if expected is None:
        with pytest.raises(InputError, match=f"learnt {name} coded as"):
            read_covariates(pd.DataFrame({name: [given]}), [name], coding)
    else:
        assert read_covariates(pd.DataFrame({name: [given]}), [name], coding)[0].item() == expected
