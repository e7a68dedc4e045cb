"""report.html, and a page for each person."""

import json
from functools import partial
from pathlib import Path

from mcnet import paths
from mcnet.catalogue.tasks import COMPARED, CONVERSION
from mcnet.orchestration.jobs.job import Job
from mcnet.orchestration.jobs.training.staleness import made_from
from mcnet.report import learned
from mcnet.report.models import describe_comparison, describe_model
from mcnet.report.page import write_page
from mcnet.report.person import write_people
from mcnet.report.quality import for_browser, worst_first, worst_pictures
from mcnet.report.results import Results
from mcnet.report.risk import describe_risk
from mcnet.report.study import (
    describe_division,
    people_by_group,
    scans_by_visit,
    unused_by_reason,
    why_not_used,
)
from mcnet.report.summary import findings
from mcnet.tables.own import read_own_table


def run(job: Job) -> None:
    """Write the report and the people's pages."""
    results, settings, compared = Results(Path()), job.settings, job.params["compared"]
    clinical, scans = read_own_table(Path(paths.CLINICAL), text=True), worst_first(results.scans)
    people, runs = (read_own_table(Path(paths.model(name)) / "people.tsv") for name in COMPARED)
    schedule = settings.study.visit_months, settings.study.visit_tolerance_months
    with_pages = write_people(results, scans, clinical, job.outputs["people"])
    write_page(
        "report.html",
        job.outputs["page"],
        simulated=results.provenance["Simulated"],
        findings=findings(results),
        groups=people_by_group(people, clinical),
        visits=scans_by_visit(scans[scans["status"] != "failed"], clinical, *schedule),
        not_used=why_not_used(people, runs, scans),
        unused=unused_by_reason(read_own_table(Path(paths.UNUSED))),
        scans=for_browser(scans, with_pages),
        pictures=worst_pictures(scans),
        models={model: describe_model(results, model) for model in COMPARED},
        risk=describe_risk(results, settings.risk.thresholds),
        comparisons={
            model: describe_comparison(results, model, partial(made_from, task, compared[model]))
            for model, task in COMPARED.items()
        },
        regions=learned.top_regions(results),
        connectivity=learned.connectivity_over_time(results, settings.dfc.stride_s),
        used=set(scans["modality"][scans["status"] != "failed"]),
        division=_division(),
        provenance=results.provenance,
        versions=job.params["versions"],
        settings=job.params["settings"],
    )


def _division() -> str:
    if not (path := Path(paths.model(CONVERSION.name)) / paths.MODEL_DESCRIPTION).exists():
        return ""
    model = json.loads(path.read_text())
    return describe_division(model["regions"]["mri"], model["divided_by_icv"])
