"""The page to start from. It shows the comparisons if they exist, but never starts them."""


def comparisons(wildcards):
    return COMPARISONS if "compare" in snakemake_internals.targets(workflow) else []


rule report:
    input:
        FEATURES,
        [paths.model(model) for model in TASK_SPECS],
        comparisons,
    output:
        page=paths.REPORT,
        people=directory(paths.PEOPLE),
    log:
        paths.log("report"),
    params:
        **plan.params(
            "report",
            [*(name for task in TASK_SPECS.values() for name in task.settings), "dfc"],
            compared={model: plan.compared(task) for model, task in COMPARED.items()},
            versions=versions(),
        ),
        comparisons=lambda wildcards: comparisons(wildcards) or plan.comparisons_digest(),
    localrule: True
    shell:
        JOB
