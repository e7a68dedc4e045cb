import errno

import pytest
import yaml

from mcnet.orchestration.jobs.__main__ import run
from mcnet.orchestration.jobs.job import Job
from mcnet.orchestration.launcher import snakemake_command
from mcnet.paths import PIPELINE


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
