"""A PET or BOLD series from DICOM to NIfTI."""

import json

from mcnet.imaging.dicom_conversion import convert
from mcnet.orchestration.jobs.job import Job


def run(job: Job) -> None:
    """Write the series as NIfTI, with a sidecar."""
    sidecar, warnings = convert(job.scan, job.outputs["nifti"])
    job.status.warnings += warnings
    job.outputs["sidecar"].write_text(json.dumps(sidecar))
