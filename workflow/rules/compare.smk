"""The papers' comparisons: a job for each method, and a table for each task."""

COMPARISONS = [paths.comparison(model) for model in COMPARED]


rule compare:
    input:
        COMPARISONS,
        paths.REPORT,
    localrule: True


for model, task in COMPARED.items():
    methods = list(dict.fromkeys([model, *getattr(plan.settings.compare, model)]))
    trained = methods if plan.may_train(task) else []

    rule:
        name:
            f"{model}_compare_method"
        input:
            **task.tables,
        output:
            folder=directory(paths.compared_method(model, "{method}")),
        log:
            paths.log(f"{model}/compare-{{method}}"),
        params:
            **plan.params("training.compare_method", [*task.settings, "compare.trials"], task=model),
        resources:
            **needs(megabytes=3000, minutes=60 * (1 + plan.settings.compare.trials)),
            **GPU,
        shell:
            JOB

    rule:
        name:
            f"{model}_compare_table"
        input:
            [paths.compared_method(model, name) for name in trained],
            **task.tables,
            provenance=paths.PROVENANCE,
        output:
            folder=directory(paths.comparison(model)),
        log:
            paths.log(f"{model}/compare"),
        params:
            **plan.params(
                "training.compare_table",
                task.settings,
                task=model,
                methods=methods,
                compared=plan.compared(task),
            ),
        resources:
            **needs(megabytes=2000, minutes=20),
        shell:
            JOB
