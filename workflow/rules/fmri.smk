"""Resting fMRI: motion, regional signals, and cleaning. Only the first two read images."""

bold = paths.BoldFiles("{participant}", "{session}", "{run}")


rule bold_motion:
    input:
        unpack(if_dicom("bold")),
    output:
        reference=bold.reference,
        motion=bold.motion,
        status=bold.status("bold_motion"),
    log:
        bold.log("bold_motion"),
    params:
        **plan.params("bold_motion", scan="bold"),
    resources:
        **needs(megabytes=1500, minutes=5),
    group:
        "person"
    shell:
        JOB


rule bold_signals:
    input:
        unpack(if_dicom("bold", "nifti", "sidecar")),
        unpack(anatomy_for("bold")),
        reference=bold.reference,
        motion=bold.motion,
        status=bold.status("bold_motion"),
    output:
        rigid=bold.rigid,
        confounds=bold.confounds,
        raw_series=bold.raw_series,
        picture=bold.picture,
        status=bold.verdict,
    log:
        bold.log("bold_signals"),
    params:
        **plan.params("bold_signals", scan="bold"),
    resources:
        **needs(megabytes=1500, minutes=5),
    group:
        "person"
    shell:
        JOB


rule timeseries:
    input:
        plan.results("bold", "raw_series", "confounds", "verdict"),
    output:
        folder=directory(paths.TIMESERIES),
        runs=paths.RUNS,
        verdicts=paths.RUN_VERDICTS,
    log:
        paths.log("timeseries"),
    params:
        **plan.params(
            "timeseries",
            fmri=settings["fmri"],
            high_pass_hz=plan.settings.high_pass_hz,
            min_seconds=plan.settings.shortest_run_s,
        ),
    resources:
        **needs(megabytes=1500, minutes=60),
    shell:
        JOB
