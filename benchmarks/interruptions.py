"""The demo, killed five times and then changed, ends with the tables of a run from scratch."""

import hashlib
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from common import Bench, show

from mcnet.paths import PIPELINE
from mcnet.simulate.scans import simulate_scans

bench, rng = Bench(__doc__, real_data=False), random.Random(8)
DEMO = ["--configfile", str(PIPELINE / "workflow" / "demo.yaml")]
CHANGED = ["--config", "pet.reference=global", "dfc.window_s=60", "mcnet.learning_rate=0.001"]


def checksums(folder: Path, *patterns: str) -> dict[str, str]:
    files = (path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    return {
        str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in files
    }


source, output = bench.fresh("study"), bench.fresh("disturbed")
simulate_scans(source)
# At first one visit has not yet come, and one person is there who later goes.
late = source / "sub-03" / "ses-M036"
shutil.move(late, bench.fresh("late"))
before = checksums(source, "**/*")
command = [
    Path(sys.executable).with_name("mcnet"),
    "run",
    source,
    output,
    "-c",
    str(bench.cores),
    *DEMO,
]
for _ in range(5):
    run = subprocess.Popen(
        command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL, start_new_session=True
    )
    time.sleep(rng.uniform(5, 60))
    assert run.poll() is None, "the run ended before it was killed"
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
bench.mcnet(source, output, *DEMO)
untouched = checksums(source, "**/*") == before

shutil.move(bench.work / "late", late)
shutil.rmtree(source / "sub-10")
table = source / "sub-03" / "sub-03_sessions.tsv"
table.write_text(table.read_text().replace("36\tCN", "36\tMCI"))
shutil.rmtree(output / ".snakemake")
bench.mcnet(source, output, *DEMO, *CHANGED)
bench.mcnet(source, bench.fresh("undisturbed"), *DEMO, *CHANGED)
ours, theirs = (
    checksums(each, "features/**/*", "qc/**/*", "models/*/*", "sub-*/**/*", "report.html")
    for each in (output, bench.work / "undisturbed")
)
differing = sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))
show(
    "After kills and changes",
    {"input untouched": untouched, "files": len(theirs), "differing": differing},
)
sys.exit(bool(differing) or not untouched)
