"""FDG-PET: co-registration and regional uptake."""

pet = paths.PetFiles("{participant}", "{session}")


rule pet_uptake:
    input:
        unpack(if_dicom("pet")),
        unpack(anatomy_for("pet")),
    output:
        image=pet.image,
        rigid=pet.rigid,
        measures=pet.measures,
        picture=pet.picture,
        status=pet.verdict,
    log:
        pet.log("pet_uptake"),
    params:
        **plan.params("pet_uptake", scan="pet", pet=settings["pet"]),
    resources:
        **needs(megabytes=1500, minutes=2),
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
        **plan.params("feature_table", modality="pet"),
    localrule: True
    shell:
        JOB
