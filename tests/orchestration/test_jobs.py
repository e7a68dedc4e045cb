import errno

import pytest
import yaml

from mcnet.orchestration.jobs.__main__ import run
from mcnet.orchestration.jobs.job import Job
from mcnet.orchestration.launcher import snakemake_command
from mcnet.paths import PIPELINE
from mcnet.settings import load_settings
from mcnet.study.records import Scan, Study


def test_a_full_disk_fails_the_job_and_is_not_recorded_as_the_scans_fault(tmp_path, monkeypatch):
    def full(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("nibabel.load", lambda path, **_: full(path))
    with pytest.raises(OSError, match="No space"):
        run("t1.acpc", Job({}, {"status": tmp_path / "status"}, {}, {"scans": ["scan.nii"]}))
    assert not (tmp_path / "status").exists()


def test_settings_and_targets_may_come_in_any_order(tmp_path):
    options = [
        "--config",
        "seed=1",
        "features",
        "-c2",
        "--config",
        "fmri.task=a",
        "--profile=slurm",
    ]
    command = snakemake_command(tmp_path, tmp_path, options)
    assert command[3:10] == [
        *("--rerun-incomplete", "--workflow-profile", "none"),
        "features",
        "-c2",
        "--profile",
        str(PIPELINE / "workflow/profiles/slurm"),
    ]
    assert command[-5:-2] == ["--config", "seed=1", "fmri={task: a}"]


def test_the_conda_environment_has_the_pinned_requirements():
    conda = yaml.safe_load((PIPELINE / "envs/environment.yaml").read_text())
    pins = (PIPELINE / "envs/requirements.txt").read_text().splitlines()[1:]
    assert conda["dependencies"][-1]["pip"] == pins


def test_a_job_sees_the_settings_that_its_rule_declared_and_no_others():
    declared = load_settings({"t1": {"warp_mm": 3}}).pick(["t1.warp_mm", "dfc"])
    settings = Job({}, {}, {"settings": declared}, {}).settings
    assert (settings.t1.warp_mm, settings.dfc.window_s) == (3, 90)
    for section, name in ((settings, "seed"), (settings, "mcnet"), (settings.t1, "voxel_mm")):
        with pytest.raises(AttributeError, match=name):
            getattr(section, name)


def test_and_so_it_is_with_the_study():
    scans = [Scan("sub-1", "ses-1", modality, "") for modality in ("T1w", "pet")]
    part = Study(scans, [], "", False, {}, {}).part(["pet", "visits"])
    assert part.scans == part.used("pet") == scans[1:] and part.visits == []
    with pytest.raises(LookupError, match="does not declare"):
        part.used("T1w")
    assert not any(hasattr(part, name) for name in ("provenance", "ignored", "unused", "regions"))
