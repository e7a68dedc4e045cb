"""When the input is a feature folder, its tables stand in for the imaging rules."""


rule import_features:
    output:
        mri=paths.MRI,
        volumes=paths.VOLUMES,
        pet=paths.PET,
    log:
        paths.log("import_features"),
    params:
        **plan.params("import_features", tables=plan.tables_digest("T1w", "pet")),
    resources:
        **needs(megabytes=2000, minutes=20),
    shell:
        JOB


rule import_series:
    output:
        series=directory(paths.TIMESERIES),
        runs=paths.RUNS,
    log:
        paths.log("import_series"),
    params:
        **plan.params(
            "import_series", tables=plan.tables_digest("bold"), window_s=settings["dfc"]["window_s"]
        ),
    resources:
        **needs(megabytes=2000, minutes=60),
    shell:
        JOB
