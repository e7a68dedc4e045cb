"""The jobs of workflow/rules/training.smk and compare.smk."""
