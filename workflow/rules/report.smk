"""The page to start from. It shows the comparisons if they exist, but never starts them."""

COMPARISONS = [paths.comparison(model) for model in TABLES]


def comparisons(wildcards):
    return COMPARISONS if "compare" in hooks.targets(workflow) else []


rule report:
    input:
        FEATURES,
        paths.model("mcnet"),
        paths.model("bilstm"),
        comparisons,
    output:
        page=paths.REPORT,
        people=directory(paths.PEOPLE),
    log:
        paths.log("report"),
    params:
        **plan.params(
            "report",
            sections={model: plan.compared(model) for model in TABLES},
            dfc=settings["dfc"],
            versions=versions(),
        ),
        compared=lambda wildcards: comparisons(wildcards) or plan.comparisons_digest(),
    localrule: True
    shell:
        JOB
