"""PET and BOLD that come as DICOM are converted first. A T1's first step does that itself."""

converted = paths.ConvertedFiles("{participant}", "{session}", "{run}", "{modality}")


rule convert_dicom:
    input:
    output:
        nifti=temp(converted.nifti),
        sidecar=converted.sidecar,
        status=converted.verdict,
    log:
        converted.log("convert_{modality}"),
    params:
        **plan.params("convert_dicom", scan="{modality}"),
    wildcard_constraints:
        modality="pet|bold",
    resources:
        **needs(megabytes=2000, minutes=2),
    group:
        "person"
    shell:
        JOB


def if_dicom(modality, *names):
    """The inputs that stand in for a raw scan which is DICOM."""

    def inputs(wildcards):
        scan = plan.scan(modality, wildcards)
        files = paths.ConvertedFiles(scan.participant, scan.session, scan.entities, modality)
        every = {"nifti": files.nifti, "sidecar": files.sidecar, "status": files.verdict}
        return {name: every[name] for name in names or every} if scan.is_dicom else {}

    return inputs
