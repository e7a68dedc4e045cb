"""Running the workflow: the launcher, the plan for Snakemake's rules, and the jobs."""
