"""What is made for the whole study, whatever its source."""


rule connectivity:
    input:
        series=paths.TIMESERIES,
        runs=paths.RUNS,
    output:
        folder=directory(paths.DFC),
    log:
        paths.log("connectivity"),
    params:
        **plan.params("connectivity", dfc=settings["dfc"]),
    resources:
        **needs(megabytes=1500, minutes=30),
    shell:
        JOB


rule clinical_table:
    output:
        table=paths.CLINICAL,
    log:
        paths.log("clinical_table"),
    params:
        **plan.params("clinical_table", visits=plan.visits_digest),
    localrule: True
    shell:
        JOB


rule qc_table:
    input:
        plan.results("T1w", "verdict"),
        plan.results("pet", "verdict"),
        **({} if plan.study.tabular else {"runs": paths.RUN_VERDICTS}),
    output:
        table=paths.QC,
        ignored=paths.IGNORED,
        unused=paths.UNUSED,
    log:
        paths.log("qc_table"),
    params:
        **plan.params("qc_table", scans=plan.scans_digest),
    localrule: True
    shell:
        JOB


rule bids_sidecars:
    input:
        paths.QC,
    output:
        ignore=paths.BIDS_IGNORE,
    log:
        paths.log("bids_sidecars"),
    params:
        **plan.params("bids_sidecars"),
    localrule: True
    shell:
        JOB


rule provenance:
    output:
        provenance=paths.PROVENANCE,
        description=paths.DESCRIPTION,
    log:
        paths.log("provenance"),
    params:
        **plan.params("provenance", provenance=plan.provenance, version=versions()["mcnet"]),
    localrule: True
    shell:
        JOB
