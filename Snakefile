"""From raw scans to a prediction. Settings stand in config.yaml, the rules in workflow/rules/."""

from mcnet import paths
from mcnet.catalogue.atlases import AAL
from mcnet.catalogue.tasks import COMPARED, TASK_SPECS
from mcnet.catalogue.tracers import FDG
from mcnet.orchestration import hooks, snakemake_internals
from mcnet.orchestration.hooks import needs
from mcnet.orchestration.outputs.fingerprint import versions
from mcnet.qc.limits import LIMITS

plan = hooks.prepare(workflow, config)


workdir: plan.settings.output


wildcard_constraints:
    participant=r"sub-[^/]+",
    session=r"ses-[^/_]+",
    run=r"(_[a-z]+-[a-zA-Z0-9]+)*",
    number=r"\d+",


JOB = "{params.command} {log:q}"
FEATURES = [paths.MRI, paths.VOLUMES, paths.PET, paths.CLINICAL, paths.RUNS, paths.TIMESERIES]
FEATURES += [paths.DFC, paths.PROVENANCE, paths.QC, paths.UNUSED, paths.BIDS_IGNORE]


rule all:
    input:
        FEATURES,
        paths.REPORT,
    localrule: True


rule features:
    input:
        FEATURES,
    localrule: True


if plan.study.tabular:

    include: "workflow/rules/import.smk"

else:

    include: "workflow/rules/dicom.smk"
    include: "workflow/rules/t1.smk"
    include: "workflow/rules/followup.smk"
    include: "workflow/rules/pet.smk"
    include: "workflow/rules/fmri.smk"


include: "workflow/rules/tables.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/compare.smk"
include: "workflow/rules/report.smk"


if plan.in_conda:
    snakemake_internals.run_in_conda(workflow, paths.PIPELINE / "envs" / "environment.yaml")


onstart:
    hooks.begin(workflow, plan)


onsuccess:
    hooks.finish(workflow, plan)


onerror:
    hooks.explain_failure(plan)
