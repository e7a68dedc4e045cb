"""The jobs of workflow/rules/t1.smk and followup.smk."""
