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
        **plan.params("fmri.connectivity", ["dfc"]),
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
        **plan.params("tables.clinical", reads=["visits"]),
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
        **plan.params("tables.qc", reads=["T1w", "pet", "bold", "ignored", "unused"], limits=LIMITS),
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
        **plan.params("tables.bids_sidecars", reads=["T1w", "pet"]),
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
        **plan.params("tables.provenance", provenance=plan.provenance, version=versions()["mcnet"]),
    localrule: True
    shell:
        JOB
