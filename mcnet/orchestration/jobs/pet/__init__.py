"""The jobs of workflow/rules/pet.smk."""
