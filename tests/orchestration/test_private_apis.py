"""These fail when a library changes a private part that mcnet leans on."""

import inspect
import re

import numpy as np
import pytest
from snakemake import api, common, rules  # noqa: F401 (the others import only after api)
from snakemake.jobs import Job
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.workflow import DAG, Workflow

from mcnet.imaging.ants_internals import run_ants
from mcnet.imaging.image import Image


@pytest.mark.parametrize(
    ("caller", "uses"),
    [
        (Workflow.execute, ["self._build_dag()"]),
        (DAG.update_needrun, [".output_mintime", ".has_metadata(", ".has_outdated_metadata("]),
        (
            DAG.update_needrun,
            [f".{x}_changed(" for x in ("params", "input", "code", "software_stack")],
        ),
        (JobScheduler.schedule, ["self.run(", "self.subsample", "self.job_rate_limiter"]),
        (JobScheduler._finish_jobs, ["job.postprocess(", "error=True"]),
        (rules.Rule.apply_input_function, [" get_function_params("]),
        (common.get_input_function_aux_params, [" get_function_params("]),
    ],
)
def test_snakemake_still_calls_what_we_replace(caller, uses):
    assert [use for use in uses if use not in inspect.getsource(caller)] == []


def test_snakemake_has_no_trigger_that_the_ledger_does_not_answer():
    asked = set(re.findall(r"persistence\.(\w+)\(", inspect.getsource(DAG.update_needrun)))
    changes = {f"{what}_changed" for what in ("params", "input", "code", "software_stack")}
    assert asked == changes | {"has_metadata", "has_outdated_metadata", "input_checksums"}


def test_what_we_wrap_takes_the_same_arguments():
    assert list(inspect.signature(JobScheduler.run).parameters) == ["self", "jobs", "executor"]
    assert "error" in inspect.signature(Job.postprocess).parameters
    assert inspect.iscoroutinefunction(Job.output_mintime.fget)


def test_ants_programs_run_from_its_library_and_report_failure():
    head = Image(np.random.default_rng(0).uniform(90, 110, (12, 12, 12)).astype("f4"), np.eye(4))
    with run_ants(
        "N4BiasFieldCorrection", "-d 3 -i head.nii -s 1 -c [2] -o even.nii", head=head
    ) as folder:
        np.testing.assert_allclose(Image.load(folder / "even.nii").data, head.data, rtol=0.1)
    with pytest.raises(RuntimeError, match="failed"), run_ants("N4BiasFieldCorrection", "-d 3"):
        pass
