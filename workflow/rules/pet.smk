"""FDG-PET: co-registration and regional uptake."""

pet = paths.PetFiles("{participant}", "{session}")


rule pet_register:
    input:
        unpack(if_dicom("pet")),
        unpack(of_t1("pet", **TISSUES)),
    output:
        average=pet.average,
        rigid=pet.rigid,
        picture=pet.picture,
        status=pet.status("pet_register"),
    log:
        pet.log("pet_register"),
    params:
        **plan.params(
            "pet.register",
            [f"{FDG.section}.window_minutes"],
            scan="pet",
            tracer=FDG.name,
            doubtful_fit=LIMITS["pet/t1_fit"].usual[0],
        ),
    resources:
        **needs(megabytes=1500, minutes=2),
    group:
        "person"
    shell:
        JOB


rule pet_uptake:
    input:
        unpack(of_t1("pet", **ANATOMY)),
        average=pet.average,
        rigid=pet.rigid,
        status=pet.status("pet_register"),
    output:
        image=pet.image,
        measures=pet.measures,
        status=pet.verdict,
    log:
        pet.log("pet_uptake"),
    params:
        **plan.params("pet.uptake", [FDG.section], scan="pet", tracer=FDG.name, atlas=AAL.name),
    resources:
        **needs(megabytes=1500, minutes=1),
    group:
        "person"
    shell:
        JOB


rule pet_table:
    input:
        plan.results("pet", "measures", "verdict"),
    output:
        pet=paths.PET,
    log:
        paths.log("pet_table"),
    params:
        **plan.params("tables.features", reads=["pet"], atlas=AAL.name),
    localrule: True
    shell:
        JOB
