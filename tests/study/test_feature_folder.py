import numpy as np
import pandas as pd
import pytest

from mcnet.errors import InputError
from mcnet.features.clinical import clinical_table
from mcnet.features.importing import import_series
from mcnet.features.series import save_series
from mcnet.settings import load_settings
from mcnet.study.load import load_study
from mcnet.study.sources.feature_folder import read_measures, read_volumes
from mcnet.tables.own import read_own_table


def test_remarks_totals_and_the_order_of_columns_change_nothing(tmp_path, settings):
    (tmp_path / "mri.csv").write_text(
        "ID;precuneus l;Remarks;Hippocampus_L;age\n01;9,5;checked;3,5;71,5\n"
        "02;8;;4;80\nTotal;17,5;;7,5\n"
    )
    (tmp_path / "clinical.csv").write_text("ID;dx;age\n01;MCI;71,5\n02;CN;80\n")
    study = load_study(tmp_path, settings)
    table = read_measures(study, "T1w").set_index("participant_id").drop(columns="session_id")
    assert list(table) == ["Hippocampus_L", "Precuneus_L"]
    assert table.T.to_dict("list") == {"sub-01": [3.5, 9.5], "sub-02": [4, 8]}
    assert list(clinical_table(study)["age"].dropna()) == ["71.5", "80"]


def test_standard_volumes_follow_the_scans_that_are_used(tmp_path):
    (tmp_path / "mri.csv").write_text("id,visit,icv_mm3,a\n01,M000,n/a,3\n01,M012,n/a,2\n")
    (tmp_path / "volumes.csv").write_text("id;visit;Grey_mm3\n01;M012;6,5\n01;M000;7,5\n")
    study = load_study(tmp_path, load_settings({"study": {"baseline_only": True}}))
    (row,) = read_volumes(study).itertuples()
    assert (row.session_id, row.grey_mm3) == ("ses-M000", 7.5)
    assert np.isnan(row.icv_mm3)


def test_a_table_without_rows_is_refused(tmp_path, settings):
    (tmp_path / "mri.csv").write_text("ID,Hippocampus_L\n")
    with pytest.raises(InputError, match="has no row"):
        load_study(tmp_path, settings)


def test_baseline_only_holds_for_tables_too(tmp_path):
    (tmp_path / "mri.csv").write_text("id,visit,a\n01,M000,3\n01,M012,2\n")
    study = load_study(tmp_path, load_settings({"study": {"baseline_only": True}}))
    assert list(read_measures(study, "T1w")["a"]) == [3]


def imported(folder, series, settings):
    (folder / "timeseries").mkdir(parents=True)
    save_series(folder / "timeseries/sub-01_ses-01", series, 3)
    import_series(load_study(folder, settings), folder / "out", folder / "list.tsv", 90)
    return read_own_table(folder / "out/sub-01_ses-01.tsv")


def test_a_scrubbed_volume_is_bridged_and_drift_is_removed(tmp_path, settings):
    whole = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 3)), columns=list("abc"))
    spoilt = whole + np.arange(150)[:, None] / 10
    spoilt.loc[70], spoilt.loc[100:, "c"] = np.nan, np.nan
    expected, found = (
        imported(tmp_path / n, x, settings) for n, x in (("x", whole), ("y", spoilt))
    )
    assert (found.drop(70).corrwith(expected)[["a", "b"]] > 0.98).all()
    assert found["c"].isna().all() and found["a"].notna().all()


def test_an_empty_row_does_not_shift_time(tmp_path, settings):
    (tmp_path / "timeseries").mkdir()
    (tmp_path / "timeseries/sub-01.tsv").write_text("a\tb\n1\t2\n\t\n3\t1\n")
    (tmp_path / "timeseries/sub-01.json").write_text('{"RepetitionTime": 3}')
    with pytest.raises(InputError, match="line 3: the row is empty"):
        import_series(load_study(tmp_path, settings), tmp_path / "out", tmp_path / "list.tsv", 90)
