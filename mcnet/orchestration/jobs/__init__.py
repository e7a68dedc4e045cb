"""A module for each Snakemake rule: it reads the rule's inputs, calls the science, and writes."""
