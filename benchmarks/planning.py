"""How long Snakemake takes to plan a large study, and a cluster job to start."""

import resource
import sys
from pathlib import Path

from common import Bench, show, timed

from mcnet.paths import PIPELINE, STUDY
from mcnet.settings import load_settings
from mcnet.study.load import load_study

bench, rows = Bench(__doc__, real_data=False), []
for people in (150, 1500):
    source, output = bench.fresh(f"planning-{people}"), bench.fresh(f"planning-{people}-out")
    for person in (f"sub-{number}" for number in range(people)):
        for session in (f"ses-M{months:03d}" for months in (0, 6, 12, 24, 36)):
            for scan in ["anat/{}_T1w"] + ["pet/{}_trc-FDG_pet"] * (
                session in ("ses-M000", "ses-M024")
            ):
                path = source / person / session / (scan.format(f"{person}_{session}") + ".nii.gz")
                path.parent.mkdir(parents=True)
                path.touch()
    seconds = bench.mcnet(source, output, "--dry-run", "--quiet")
    gigabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6

    folders = ["--config", f"input={source}", f"output={output}"]
    finish = ["-s", Path(__file__).with_name("as_if_finished.smk"), "-d", output, "-n", "all"]
    timed([sys.executable, "-m", "snakemake", *finish, *folders])
    load_study(source, load_settings()).save(output / STUDY)
    again = bench.mcnet(source, output)  # any job would fail on these empty files

    # What the SLURM plugin runs on a node, up to the point where the work would start.
    job = [
        "--target-jobs",
        "t1_acpc:participant=sub-1,session=ses-M000",
        "--allowed-rules",
        "t1_acpc",
    ]
    job += [
        "--mode",
        "remote",
        "--cores",
        "1",
        "--nolock",
        "--force",
        "--no-hooks",
        *folders,
    ]
    start = timed(
        [sys.executable, "-m", "snakemake", "-s", PIPELINE / "Snakefile", "-d", output, *job]
    )
    rows.append(
        {
            "people": people,
            "planning seconds": seconds,
            "with all done": again,
            "GB": gigabytes,
            "a cluster job's seconds": start,
        }
    )
show("Five visits and two PETs a person", rows)
