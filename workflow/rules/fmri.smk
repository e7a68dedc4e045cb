"""Resting fMRI: motion, co-registration, regional signals, and cleaning, which reads no image."""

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
        **plan.params("fmri.motion", scan="bold"),
    resources:
        **needs(megabytes=1500, minutes=5),
    group:
        "person"
    shell:
        JOB


rule bold_register:
    input:
        unpack(if_dicom("bold", "nifti", "sidecar")),
        unpack(of_t1("bold", **TISSUES)),
        reference=bold.reference,
        status=bold.status("bold_motion"),
    output:
        rigid=bold.rigid,
        picture=bold.picture,
        status=bold.status("bold_register"),
    log:
        bold.log("bold_register"),
    params:
        **plan.params("fmri.register", scan="bold", doubtful_fit=LIMITS["bold/t1_fit"].usual[0]),
    resources:
        **needs(megabytes=1500, minutes=2),
    group:
        "person"
    shell:
        JOB


rule bold_signals:
    input:
        unpack(if_dicom("bold", "nifti", "sidecar")),
        unpack(of_t1("bold", **ANATOMY)),
        reference=bold.reference,
        motion=bold.motion,
        rigid=bold.rigid,
        status=bold.status("bold_motion"),
        fit_status=bold.status("bold_register"),
    output:
        confounds=bold.confounds,
        raw_series=bold.raw_series,
        status=bold.verdict,
    log:
        bold.log("bold_signals"),
    params:
        **plan.params("fmri.signals", scan="bold", atlas=AAL.name),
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
            "fmri.timeseries",
            ["fmri", "dfc.window_s"],
            reads=["bold"],
            limits=LIMITS["degrees_of_freedom"],
        ),
    resources:
        **needs(megabytes=1500, minutes=60),
    shell:
        JOB
