"""A baseline T1, or any T1 that is processed on its own: six steps, and the hippocampus."""

t1 = paths.T1Files("{participant}", "{session}")


rule t1_acpc:
    output:
        head=t1.head,
        rigid=t1.rigid,
        geometry=t1.geometry,
        imaged=t1.imaged,
        status=t1.status("t1_acpc"),
    log:
        t1.log("t1_acpc"),
    params:
        **plan.params("t1.acpc", ["t1.voxel_mm"], scan="T1w"),
    resources:
        **needs(megabytes=2000, minutes=2),
    group:
        "person"
    shell:
        JOB


rule t1_n4:
    input:
        head=t1.head,
        geometry=t1.geometry,
        status=t1.status("t1_acpc"),
    output:
        corrected=t1.corrected,
        status=t1.status("t1_n4"),
    log:
        t1.log("t1_n4"),
    params:
        **plan.params("t1.n4"),
    resources:
        **needs(megabytes=1000, minutes=1),
    group:
        "person"
    shell:
        JOB


rule t1_skullstrip:
    input:
        unpack(plan.edited_mask),
        corrected=t1.corrected,
        geometry=t1.geometry,
        status=t1.status("t1_n4"),
    output:
        mask=t1.mask,
        status=t1.status("t1_skullstrip"),
    log:
        t1.log("t1_skullstrip"),
    params:
        **plan.params("t1.skullstrip", ["brain_extraction"]),
    resources:
        **needs(megabytes=3000, minutes=3),
    group:
        "person"
    shell:
        JOB


rule t1_register:
    input:
        corrected=t1.corrected,
        mask=t1.mask,
        geometry=t1.geometry,
        status=t1.status("t1_skullstrip"),
    output:
        to_brain=t1.to_brain,
        to_template=t1.to_template,
        in_template=t1.in_template,
        status=t1.status("t1_register"),
    log:
        t1.log("t1_register"),
    params:
        **plan.params("t1.register", ["t1.warp_mm"]),
    resources:
        **needs(megabytes=1000, minutes=2),
    group:
        "person"
    shell:
        JOB


rule t1_segment:
    input:
        corrected=t1.corrected,
        mask=t1.mask,
        to_template=t1.to_template,
        status=t1.status("t1_register"),
    output:
        tissues=t1.tissues,
        ventricles=t1.ventricles,
        lesions=t1.lesions,
        status=t1.status("t1_segment"),
    log:
        t1.log("t1_segment"),
    params:
        **plan.params("t1.segment"),
    resources:
        **needs(megabytes=1000, minutes=1),
    group:
        "person"
    shell:
        JOB


rule t1_hippocampus:
    input:
        corrected=t1.corrected,
        tissues=t1.tissues,
        geometry=t1.geometry,
        status=t1.status("t1_segment"),
    output:
        hippocampus=t1.hippocampus,
        status=t1.status("t1_hippocampus"),
    log:
        t1.log("t1_hippocampus"),
    params:
        **plan.params("t1.hippocampus", has_weights=plan.has_hippodeep),
    resources:
        **needs(megabytes=1000, minutes=1),
    group:
        "person"
    shell:
        JOB


rule t1_volumes:
    input:
        corrected=t1.corrected,
        tissues=t1.tissues,
        ventricles=t1.ventricles,
        lesions=t1.lesions,
        hippocampus=t1.hippocampus,
        to_template=t1.to_template,
        geometry=t1.geometry,
        imaged=t1.imaged,
        status=t1.status("t1_hippocampus"),
    output:
        labels=t1.labels,
        measures=t1.measures,
        picture=t1.picture,
        status=t1.verdict,
    log:
        t1.log("t1_volumes"),
    params:
        **plan.params("t1.volumes", atlas=AAL.name),
    resources:
        **needs(megabytes=1000, minutes=1),
    group:
        "person"
    shell:
        JOB
