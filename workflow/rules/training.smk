"""MCNet and the Full-BiLSTM: a job for each round, and one that joins them into a model folder."""

TABLES = {
    "mcnet": [paths.MRI, paths.PET, paths.CLINICAL],
    "bilstm": [paths.RUNS, paths.TIMESERIES, paths.DFC, paths.CLINICAL],
}
GPU = {} if settings["device"] == "cpu" else {"gpu": 1}

for model, modality in MODALITY_OF_MODEL.items():
    rounds = range(settings[model]["rounds"] if plan.is_diagnosed(modality) else 0)

    rule:
        name:
            f"{model}_round"
        input:
            TABLES[model],
        output:
            folder=directory(paths.training_round(model, "{number}")),
        log:
            paths.log(f"{model}/round-{{number}}"),
        params:
            **plan.params("train_round", model=model, sections=plan.sections(model)),
        resources:
            **needs(megabytes=3000, minutes=60),
            **GPU,
        shell:
            JOB

    rule:
        name:
            f"{model}_model"
        input:
            TABLES[model],
            [paths.training_round(model, number) for number in rounds],
            provenance=paths.PROVENANCE,
        output:
            folder=directory(paths.model(model)),
        log:
            paths.log(f"{model}/model"),
        params:
            **plan.params(
                "train_finish",
                model=model,
                sections=plan.sections(model),
                stored=plan.stored_with(model),
            ),
        resources:
            **needs(megabytes=2000, minutes=20),
        shell:
            JOB
