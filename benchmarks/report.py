"""The report's share of a run, and how it copes with 7,000 scans. Needs Chromium and Playwright."""

import shutil
import time

from common import Bench, logged_seconds, show
from playwright.sync_api import sync_playwright

from mcnet import paths
from mcnet.catalogue.atlases import AAL
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.image import Image
from mcnet.imaging.pictures import draw_anatomy
from mcnet.simulate.tables import simulate_tables
from mcnet.tables.own import read_own_table, write_table

bench = Bench(__doc__)
heads = bench.open_heads("report")
real = read_own_table(heads / paths.QC).query("modality == 'T1w'")
files = paths.T1Files("sub-forrest", "ses-01")
head, lesions, hippocampus = (
    Image.load(heads / name) for name in (files.corrected, files.lesions, files.hippocampus)
)
anatomy = Anatomy.load(heads / files.labels, heads / files.tissues, AAL)
start = time.perf_counter()
draw_anatomy(
    head, anatomy.tissues, anatomy.labels, lesions, hippocampus, bench.work / "picture.webp"
)
row = {
    "pictures": (time.perf_counter() - start) * len(list(heads.glob("qc/pictures/*"))),
    "report": logged_seconds(heads, "report.log"),
    "all jobs": logged_seconds(heads, "**/*.log"),
}
show("Seconds for the real heads", [row])

# Simulated tables stand in for a large study, with the real heads' figures and pictures.
source, output = bench.fresh("many"), bench.fresh("many-out")
simulate_tables(source, 1301, seed=31)
quick = ["--config", "mcnet.epochs=[1, 1, 1]"]
bench.mcnet(source, output, *quick)
shutil.copytree(heads / "qc/pictures", output / "qc/pictures")
scans = read_own_table(output / paths.QC)
borrowed = real.sample(len(scans), replace=True, random_state=0).reset_index(drop=True)
own = ["participant_id", "session_id", "modality"]
write_table(borrowed.assign(**scans[own]), output / paths.QC)
bench.mcnet(source, output, "--forcerun", "report", "--allowed-rules", "report", "all", *quick)

with sync_playwright() as driver:
    page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    start = time.perf_counter()
    page.goto((output / paths.REPORT).as_uri())
    opened = time.perf_counter()
    page.click("#scans th >> text=participant")
    row = {
        "scans": len(scans),
        "MB": (output / paths.REPORT).stat().st_size / 1e6,
        "making": logged_seconds(output, "report.log"),
        "opening": opened - start,
        "sorting": time.perf_counter() - opened,
    }
show("Seconds for a large study", [row])
