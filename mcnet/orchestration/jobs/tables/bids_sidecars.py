"""What makes the output valid BIDS: a sidecar for each image, and a list of the other files."""

import json
from pathlib import Path

from mcnet import paths
from mcnet.orchestration.jobs.job import Job
from mcnet.qc.status import Status
from mcnet.study.records import Scan, Study

OWN_FILES = ["/features", "/models", "/compare", "/qc", "/logs", "/edits", f"/{paths.REPORT}"]
NOT_YET_IN_BIDS = [
    "*_xfm.*",
    "*_boldref.*",
    "*_timeseries.tsv",
    "*_geometry.json",
    "*_volumes.json",
    "*_suvr.json",
]


def run(job: Job) -> None:
    """Write the images' sidecars and .bidsignore."""
    study = Study.declared(job.params["reads"])
    t1s = {(scan.participant, scan.session): scan for scan in study.used("T1w")}
    for scan in [] if study.tabular else study.used("T1w") + study.used("pet"):
        baseline = scan
        while baseline.anchor:
            baseline = t1s[scan.participant, baseline.anchor]
        _describe_images(scan, baseline)
    failed = sorted(f"/{path}" for path in Path().glob("sub-*/*/*/*") if not path.stat().st_size)
    job.outputs["ignore"].write_text("\n".join([*OWN_FILES, *NOT_YET_IN_BIDS, *failed, ""]))


def _describe_images(scan: Scan, baseline: Scan) -> None:
    """`baseline` is the T1 that defines the scan's AC-PC space."""
    is_stripped = bool(Status.load(Path(scan.files.verdict)).metrics.get("skull_stripped"))
    own = (Path(name) for name in vars(scan.files).values() if name.startswith(scan.files.stem))
    for image in (path for path in own if path.suffix == ".gz"):
        sidecar = paths.sidecar(image)
        if "_xfm" in image.name or not (image.exists() and image.stat().st_size):
            sidecar.unlink(missing_ok=True)
            continue
        stated: dict[str, object] = {"SkullStripped": is_stripped or "desc-brain_T1w" in image.name}
        if "space-ACPC" in image.name or "space-baseline" in image.name:
            stated["SpatialReference"] = f"bids::{baseline.files.head}"
        sidecar.write_text(json.dumps(stated, indent=2))
