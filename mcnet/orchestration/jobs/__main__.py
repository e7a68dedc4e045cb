"""Runs one job: python -m mcnet.orchestration.jobs STEP JSON LOG"""

import contextlib
import importlib
import json
import os
import resource
import sys
import time
import traceback
from pathlib import Path

from mcnet import paths
from mcnet.errors import InputError, ScanError
from mcnet.orchestration.jobs.job import Job
from mcnet.qc.status import Status

# One thread a job: scans run side by side instead, and ITK's results only repeat with one.
THREAD_LIMITS = (
    *("ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"),
    *("MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
)


def run(step: str, job: Job) -> None:
    """Run the module `step` on `job`.

    A scan's own fault is recorded and passed on. Any other fault must fail the job.
    """
    if "status" in job.inputs:
        job.status = Status.load(job.inputs["status"])
    try:
        if not job.status.failure:
            importlib.import_module(f"mcnet.orchestration.jobs.{step}").run(job)
    except ScanError as error:
        if "status" not in job.outputs:
            raise
        job.status.failure = str(error)
    if job.status.failure:
        print(f"The scan failed: {job.status.failure}")
        for path in job.outputs.values():
            path.touch()  # Snakemake wants every output; no later step reads them
    if "status" in job.outputs:
        job.status.save(job.outputs["status"])


def main(step: str, description: str, log_file: str) -> None:
    """Run one job on one thread, with its output in `log_file`."""
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
    given = json.loads(description)
    inputs, outputs = ({k: Path(v) for k, v in given[key].items()} for key in ("input", "output"))
    start = time.perf_counter()
    with Path(log_file).open("w", 1) as log, contextlib.redirect_stdout(log):
        try:
            with contextlib.redirect_stderr(log):
                run(step, Job(inputs, outputs, given["params"], given["context"]))
        except InputError as error:
            print(error)
            Path(paths.FAULT).write_text(str(error))
            sys.exit(f"mcnet: {error}")
        except Exception:
            traceback.print_exc(file=log)
            raise
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e6)
        print(f"{step} took {time.perf_counter() - start:.1f} s and {gigabytes:.2f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])
