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
        anchor_status=of_baseline("verdict"),
    output:
        corrected=followup.corrected,
        rigid=followup.rigid,
        geometry=followup.geometry,
        status=followup.status("followup_align"),
    log:
        followup.log("followup_align"),
    params:
        **plan.params("followup_align", scan="T1w"),
    resources:
        **needs(megabytes=2000, minutes=2),
    group:
        "person"
    shell:
        JOB


rule followup_change:
    input:
        baseline=of_baseline("corrected"),
        baseline_labels=of_baseline("labels"),
        baseline_tissues=of_baseline("tissues"),
        baseline_ventricles=of_baseline("ventricles"),
        baseline_hippocampus=of_baseline("hippocampus"),
        baseline_measures=of_baseline("measures"),
        to_template=of_baseline("to_template"),
        corrected=followup.corrected,
        geometry=followup.geometry,
        status=followup.status("followup_align"),
    output:
        change=followup.change,
        labels=followup.labels,
        tissues=followup.tissues,
        lesions=followup.lesions,
        hippocampus=followup.hippocampus,
        measures=followup.measures,
        picture=followup.picture,
        status=followup.verdict,
    log:
        followup.log("followup_change"),
    params:
        **plan.params("followup_change"),
    resources:
        **needs(megabytes=2000, minutes=2),
    group:
        "person"
    shell:
        JOB


def anatomy_for(modality):
    """The inputs that a PET or BOLD job takes from its T1."""

    def inputs(wildcards):
        if not (anchor := plan.anchor(modality, wildcards)):
            return {}
        return {"labels": anchor.labels, "tissues": anchor.tissues, "anchor_status": anchor.verdict}

    return inputs


rule mri_table:
    input:
        plan.results("T1w", "measures", "verdict"),
    output:
        mri=paths.MRI,
        volumes=paths.VOLUMES,
    log:
        paths.log("mri_table"),
    params:
        **plan.params("feature_table", modality="T1w"),
    localrule: True
    shell:
        JOB
