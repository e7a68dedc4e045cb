"""A follow-up T1: aligned to the baseline, whose mask, tissues and labels it takes over."""

followup = paths.T1Files("{participant}", "{session}", followup=True)


def of_baseline(name):
    return lambda wildcards: getattr(plan.anchor("T1w", wildcards), name)


rule followup_align:
    input:
        baseline=of_baseline("corrected"),
        baseline_head=of_baseline("head"),
        mask=of_baseline("mask"),
        baseline_geometry=of_baseline("geometry"),
        anchor_status=of_baseline("segmented"),
    output:
        corrected=followup.corrected,
        rigid=followup.rigid,
        geometry=followup.geometry,
        imaged=followup.imaged,
        status=followup.status("followup_align"),
    log:
        followup.log("followup_align"),
    params:
        **plan.params("t1.followup_align", scan="T1w"),
    resources:
        **needs(megabytes=2000, minutes=2),
    group:
        "person"
    shell:
        JOB


rule followup_change:
    input:
        baseline=of_baseline("corrected"),
        baseline_tissues=of_baseline("tissues"),
        baseline_hippocampus=of_baseline("hippocampus"),
        to_template=of_baseline("to_template"),
        corrected=followup.corrected,
        status=followup.status("followup_align"),
    output:
        change=followup.change,
        to_baseline=followup.to_baseline,
        growth=followup.growth,
        tissues=followup.tissues,
        lesions=followup.lesions,
        hippocampus=followup.hippocampus,
        infarct=followup.infarct,
        status=followup.segmented,
    log:
        followup.log("followup_change"),
    params:
        **plan.params("t1.followup_change"),
    resources:
        **needs(megabytes=2000, minutes=2),
    group:
        "person"
    shell:
        JOB


rule followup_volumes:
    input:
        baseline_labels=of_baseline("labels"),
        baseline_tissues=of_baseline("tissues"),
        baseline_ventricles=of_baseline("ventricles"),
        baseline_hippocampus=of_baseline("hippocampus"),
        baseline_measures=of_baseline("measures"),
        anchor_status=of_baseline("verdict"),
        corrected=followup.corrected,
        geometry=followup.geometry,
        imaged=followup.imaged,
        to_baseline=followup.to_baseline,
        growth=followup.growth,
        tissues=followup.tissues,
        lesions=followup.lesions,
        hippocampus=followup.hippocampus,
        infarct=followup.infarct,
        status=followup.segmented,
    output:
        labels=followup.labels,
        measures=followup.measures,
        picture=followup.picture,
        status=followup.verdict,
    log:
        followup.log("followup_volumes"),
    params:
        **plan.params("t1.followup_volumes", atlas=AAL.name),
    resources:
        **needs(megabytes=1000, minutes=1),
    group:
        "person"
    shell:
        JOB


def of_t1(modality, **names):
    """The inputs that a PET or BOLD job takes from its T1, if it has one."""

    def inputs(wildcards):
        anchor = plan.anchor(modality, wildcards)
        return {role: getattr(anchor, name) for role, name in names.items() if anchor}

    return inputs


TISSUES = {"tissues": "tissues", "anchor_status": "segmented"}  # a new atlas leaves these alone
ANATOMY = {"tissues": "tissues", "labels": "labels", "anchor_status": "verdict"}


rule mri_table:
    input:
        plan.results("T1w", "measures", "verdict"),
    output:
        mri=paths.MRI,
        volumes=paths.VOLUMES,
    log:
        paths.log("mri_table"),
    params:
        **plan.params("tables.features", reads=["T1w"], atlas=AAL.name),
    localrule: True
    shell:
        JOB
