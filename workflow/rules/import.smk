"""When the input is a feature folder, its tables stand in for the imaging rules."""


rule import_features:
    output:
        mri=paths.MRI,
        volumes=paths.VOLUMES,
        pet=paths.PET,
    log:
        paths.log("import_features"),
    params:
        **plan.params(
            "tables.import_features",
            reads=["T1w", "pet", "regions", "provenance"],
            volumes=plan.checksum_of_table("volumes"),
        ),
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
            "tables.import_series",
            ["dfc.window_s"],
            reads=["bold"],
            runs=plan.checksum_of_table("runs"),
        ),
    resources:
        **needs(megabytes=2000, minutes=60),
    shell:
        JOB
