"""Each task's main model: a job for each fold, and one that joins them into a model folder."""

GPU = {} if plan.settings.device == "cpu" else {"gpu": 1}

for model, task in TASK_SPECS.items():
    folds = range(getattr(plan.settings, model).rounds if plan.may_train(task) else 0)

    rule:
        name:
            model
        input:
            paths.model(model),
        localrule: True

    rule:
        name:
            f"{model}_round"
        input:
            **task.tables,
        output:
            folder=directory(paths.training_fold(model, "{number}")),
        log:
            paths.log(f"{model}/round-{{number}}"),
        params:
            **plan.params("training.fold", task.settings, task=model),
        resources:
            **needs(megabytes=3000, minutes=60),
            **(GPU if task.uses_gpu else {}),
        shell:
            JOB

    rule:
        name:
            f"{model}_model"
        input:
            [paths.training_fold(model, number) for number in folds],
            **task.tables,
            provenance=paths.PROVENANCE,
        output:
            folder=directory(paths.model(model)),
        log:
            paths.log(f"{model}/model"),
        params:
            **plan.params("training.model", task.settings + task.reading, task=model),
        resources:
            **needs(megabytes=3000, minutes=20),
        shell:
            JOB
