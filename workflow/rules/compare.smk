"""The papers' comparisons: a job for each method, and a table for each paper."""


rule compare:
    input:
        [paths.comparison(model) for model in TABLES],
        paths.REPORT,
    localrule: True


for model, modality in MODALITY_OF_MODEL.items():
    methods = list(dict.fromkeys([model, *settings["compare"][model]]))

    rule:
        name:
            f"{model}_compare_method"
        input:
            TABLES[model],
        output:
            folder=directory(paths.compared_method(model, "{method}")),
        log:
            paths.log(f"{model}/compare-{{method}}"),
        params:
            **plan.params(
                "compare_method",
                model=model,
                sections=plan.sections(model),
                trials=settings["compare"]["trials"],
            ),
        resources:
            **needs(megabytes=3000, minutes=60 * (1 + settings["compare"]["trials"])),
            **GPU,
        shell:
            JOB

    rule:
        name:
            f"{model}_compare_table"
        input:
            TABLES[model],
            [paths.compared_method(model, name) for name in methods if plan.is_diagnosed(modality)],
            paths.PROVENANCE,
        output:
            folder=directory(paths.comparison(model)),
        log:
            paths.log(f"{model}/compare"),
        params:
            **plan.params(
                "compare_table", model=model, methods=methods, sections=plan.compared(model)
            ),
        resources:
            **needs(megabytes=2000, minutes=20),
        shell:
            JOB
